import django.db.models.deletion
import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Interval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("turns", models.PositiveSmallIntegerField(help_text="0 turns reviews off.")),
                (
                    "story",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.story",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.comparison.Coalesce("story", 0),
                        name="one_household_interval",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "anchor",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("depth", models.PositiveIntegerField()),
                (
                    "asked",
                    models.BooleanField(
                        default=False, help_text="Whether the player asked for it."
                    ),
                ),
                (
                    "directions",
                    models.JSONField(
                        blank=True,
                        help_text="Null until the model answers; empty if that was no use.",
                        null=True,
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
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["story", "depth"], name="suggestions_by_depth")],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "anchor",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("depth", models.PositiveIntegerField()),
                (
                    "direction",
                    models.CharField(
                        blank=True, help_text="Empty if it was dismissed.", max_length=200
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
                (
                    "of_take",
                    models.BooleanField(
                        default=False,
                        help_text="Whether it tells of this take, and so holds for no other.",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["story", "depth"], name="answers_by_depth")],
            },
        ),
    ]
