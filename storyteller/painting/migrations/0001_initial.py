import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("stories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Art",
            fields=[
                (
                    "story",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="art",
                        serialize=False,
                        to="stories.story",
                    ),
                ),
                ("style", models.CharField(blank=True, max_length=1000, verbose_name="art style")),
                (
                    "gap",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The fewest turns between the narrator’s pictures. With none, it chooses none.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(200),
                        ],
                    ),
                ),
                (
                    "told_of",
                    models.CharField(
                        blank=True,
                        help_text="The server that was said to take no portraits.",
                        max_length=521,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Commission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "prompt",
                    models.TextField(blank=True, help_text="The last that a player typed for it."),
                ),
                ("alt", models.CharField(blank=True, max_length=1000)),
                (
                    "mark",
                    models.CharField(
                        blank=True, help_text="Set while it is under way.", max_length=16
                    ),
                ),
                (
                    "passage",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.passage",
                    ),
                ),
                (
                    "someone",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stories.castmember",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PictureServer",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("comfyui", "ComfyUI"),
                            ("automatic1111", "AUTOMATIC1111’s API"),
                            ("flux-worker", "Open Dungeon’s FLUX worker"),
                        ],
                        max_length=20,
                        verbose_name="picture server",
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500, verbose_name="address")),
                ("ca_file", models.CharField(blank=True, max_length=1000, verbose_name="CA file")),
                ("api_key", models.CharField(blank=True, max_length=1000, verbose_name="API key")),
                ("model", models.CharField(blank=True, max_length=1000, verbose_name="model")),
                ("workflow", models.TextField(blank=True, verbose_name="workflow")),
                (
                    "folder",
                    models.CharField(blank=True, max_length=1000, verbose_name="output folder"),
                ),
                (
                    "size",
                    models.PositiveIntegerField(
                        choices=[
                            (512, "Small, for Stable Diffusion 1.5"),
                            (768, "Medium"),
                            (1024, "Large, for SDXL and FLUX"),
                        ],
                        default=768,
                        verbose_name="size",
                    ),
                ),
                (
                    "negative",
                    models.CharField(blank=True, max_length=5000, verbose_name="negative prompt"),
                ),
                (
                    "steps",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(150),
                        ],
                        verbose_name="steps",
                    ),
                ),
                (
                    "guidance",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(30),
                        ],
                        verbose_name="guidance",
                    ),
                ),
                ("sampler", models.CharField(blank=True, max_length=100, verbose_name="sampler")),
                (
                    "minutes",
                    models.PositiveIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                        verbose_name="longest wait, in minutes",
                    ),
                ),
                (
                    "sends_portraits",
                    models.BooleanField(default=True, verbose_name="Send portraits as references"),
                ),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_picture_server")
                ],
            },
        ),
    ]
