import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_rollup", models.BooleanField(default=False)),
                ("first_depth", models.PositiveIntegerField()),
                ("depth", models.PositiveIntegerField()),
                ("first_turn", models.PositiveIntegerField()),
                ("turn", models.PositiveIntegerField()),
                (
                    "edited",
                    models.BooleanField(
                        default=False, help_text="A player wrote or deleted its text."
                    ),
                ),
                (
                    "flagged",
                    models.BooleanField(
                        default=False, help_text="What it was made from has changed."
                    ),
                ),
                (
                    "rebuild",
                    models.CharField(
                        blank=True,
                        choices=[("", "No"), ("due", "Due"), ("asked", "Asked")],
                        max_length=5,
                    ),
                ),
                (
                    "read_to",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Characters done, while a long stretch is read in parts.",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=0, help_text="Rises with each change."),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "anchor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="stories.passage",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="stories.story",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "summaries",
                "indexes": [
                    models.Index(fields=["story", "depth"], name="summaries_s_story_i_cc7459_idx"),
                    models.Index(
                        condition=models.Q(("is_rollup", True)),
                        fields=["story", "depth"],
                        name="rollups",
                    ),
                    models.Index(
                        condition=models.Q(("rebuild", ""), _negated=True),
                        fields=["story", "depth"],
                        name="summaries_to_redo",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("anchor", "is_rollup"), name="one_summary_an_anchor"
                    )
                ],
            },
        ),
    ]
