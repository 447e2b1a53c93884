import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="PromptRecord",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("references", models.BinaryField(help_text="Packed.")),
                ("model", models.TextField()),
                ("context", models.PositiveIntegerField()),
                ("per_letter", models.FloatField()),
                ("per_other_byte", models.FloatField()),
                ("per_picture", models.PositiveIntegerField(null=True)),
                ("prompt_tokens", models.PositiveIntegerField(null=True)),
                ("cached_tokens", models.PositiveIntegerField(null=True)),
                ("cached_is_estimate", models.BooleanField()),
                ("first_word_seconds", models.FloatField(null=True)),
                ("tokens_per_second", models.FloatField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                (
                    "passage",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="stories.passage",
                    ),
                ),
                ("context", models.PositiveIntegerField()),
                ("start_depth", models.PositiveIntegerField()),
                ("start_tail", models.PositiveIntegerField(null=True)),
                (
                    "notes",
                    models.BinaryField(
                        help_text="Packed. Told before an input, or after any other passage."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Calibration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.TextField()),
                ("per_letter", models.FloatField()),
                ("per_other_byte", models.FloatField()),
                ("per_picture", models.PositiveIntegerField(null=True)),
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
                "constraints": [
                    models.UniqueConstraint(fields=("story", "model"), name="one_calibration")
                ],
            },
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField()),
                ("part", models.BinaryField(help_text="Packed.")),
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
                "constraints": [
                    models.UniqueConstraint(fields=("story", "digest"), name="one_piece")
                ],
            },
        ),
    ]
