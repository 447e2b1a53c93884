import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Card",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200, verbose_name="title")),
                ("kind", models.CharField(blank=True, max_length=100, verbose_name="kind")),
                ("enabled", models.BooleanField(default=True, verbose_name="switched on")),
                ("always_on", models.BooleanField(default=False, verbose_name="always on")),
                ("priority", models.IntegerField(default=0, verbose_name="priority")),
                ("version", models.PositiveIntegerField(default=0)),
                ("keys", models.JSONField(blank=True, default=list, verbose_name="keys")),
                (
                    "secondary_keys",
                    models.JSONField(blank=True, default=list, verbose_name="secondary keys"),
                ),
                (
                    "logic",
                    models.CharField(
                        choices=[
                            ("any", "any of them is mentioned"),
                            ("all", "all of them are mentioned"),
                            ("none", "none of them is mentioned"),
                            ("not_all", "at least one is not mentioned"),
                        ],
                        default="any",
                        max_length=7,
                        verbose_name="only when",
                    ),
                ),
                ("sort_title", models.TextField(default="", editable=False)),
                ("text", models.TextField(blank=True, max_length=50000, verbose_name="text")),
                (
                    "notes",
                    models.TextField(blank=True, max_length=50000, verbose_name="private notes"),
                ),
                ("searched", models.TextField(default="", editable=False)),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cards",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lead", models.TextField(help_text="The key’s first word or two.")),
                ("phrase", models.TextField()),
                (
                    "card",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triggers",
                        to="lore.card",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.story",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="card",
            index=models.Index(fields=["story", "sort_title"], name="cards_by_title"),
        ),
        migrations.AddIndex(
            model_name="card",
            index=models.Index(fields=["story"], name="cards_in_order"),
        ),
        migrations.AddIndex(
            model_name="card",
            index=models.Index(
                condition=models.Q(("notes", ""), _negated=True),
                fields=["story", "notes"],
                name="cards_with_notes",
            ),
        ),
        migrations.AddIndex(
            model_name="card",
            index=models.Index(
                condition=models.Q(("always_on", True), ("enabled", True)),
                fields=["story", "-priority"],
                name="cards_always_on",
            ),
        ),
        migrations.AddIndex(
            model_name="trigger",
            index=models.Index(fields=["story", "lead", "phrase", "card"], name="triggers_by_lead"),
        ),
    ]
