import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="world_snapshot",
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("state", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="World",
            fields=[
                (
                    "story",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="world",
                        serialize=False,
                        to="stories.story",
                    ),
                ),
                (
                    "extracts",
                    models.BooleanField(
                        default=True, help_text="Whether the model reads each turn."
                    ),
                ),
                (
                    "definitions",
                    models.TextField(default="[]", help_text="Trackers, from `trackers.encode`."),
                ),
                (
                    "corrected",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The depth of each correction that withdrew events.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="world_record",
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("events", models.TextField(default="[]")),
                ("suggestions", models.TextField(default="[]")),
                (
                    "claims",
                    models.TextField(
                        db_default="[]", default="[]", help_text="Proposed, and unchecked."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("read", "Read"),
                            ("unread", "Unread"),
                            ("unchecked", "Unchecked"),
                            ("unreadable", "Unreadable"),
                        ],
                        default="read",
                        max_length=10,
                    ),
                ),
                (
                    "sound",
                    models.BooleanField(
                        blank=True,
                        help_text="Whether all that the model said here stood up.",
                        null=True,
                    ),
                ),
                (
                    "owed",
                    models.BooleanField(
                        default=False, help_text="Corrected, so due however old it is."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("owed", True)), fields=["passage"], name="readings_owed"
                    )
                ],
            },
        ),
    ]
