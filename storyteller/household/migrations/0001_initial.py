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
            name="StoryNarrator",
            fields=[
                ("model", models.CharField(blank=True, max_length=1000, verbose_name="model")),
                (
                    "context",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(512),
                            django.core.validators.MaxValueValidator(1048576),
                        ],
                        verbose_name="context length",
                    ),
                ),
                (
                    "reply_length",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(16),
                            django.core.validators.MaxValueValidator(4096),
                        ],
                        verbose_name="reply length",
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                        verbose_name="temperature",
                    ),
                ),
                (
                    "top_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="top P",
                    ),
                ),
                (
                    "top_k",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="top K",
                    ),
                ),
                (
                    "min_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="min P",
                    ),
                ),
                (
                    "repeat_penalty",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2),
                        ],
                        verbose_name="repeat penalty",
                    ),
                ),
                ("trained_context", models.PositiveIntegerField(editable=False, null=True)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "story",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="narrator",
                        serialize=False,
                        to="stories.story",
                    ),
                ),
                ("server", models.CharField(blank=True, editable=False, max_length=521)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="WrongPassword",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("at", models.DateTimeField()),
                ("source", models.TextField(help_text="Such as the address that it came from.")),
            ],
        ),
        migrations.CreateModel(
            name="HouseholdNarrator",
            fields=[
                ("model", models.CharField(blank=True, max_length=1000, verbose_name="model")),
                (
                    "context",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(512),
                            django.core.validators.MaxValueValidator(1048576),
                        ],
                        verbose_name="context length",
                    ),
                ),
                (
                    "reply_length",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(16),
                            django.core.validators.MaxValueValidator(4096),
                        ],
                        verbose_name="reply length",
                    ),
                ),
                (
                    "temperature",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(2),
                        ],
                        verbose_name="temperature",
                    ),
                ),
                (
                    "top_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.01),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="top P",
                    ),
                ),
                (
                    "top_k",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="top K",
                    ),
                ),
                (
                    "min_p",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="min P",
                    ),
                ),
                (
                    "repeat_penalty",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2),
                        ],
                        verbose_name="repeat penalty",
                    ),
                ),
                ("trained_context", models.PositiveIntegerField(editable=False, null=True)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("built-in", "Built-in"),
                            ("ollama", "Ollama"),
                            ("openai", "llama.cpp, LM Studio or vLLM"),
                        ],
                        default="ollama",
                        max_length=20,
                        verbose_name="server",
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500, verbose_name="address")),
                ("ca_file", models.CharField(blank=True, max_length=1000, verbose_name="CA file")),
                ("api_key", models.CharField(blank=True, max_length=1000, verbose_name="API key")),
                (
                    "embedding_kind",
                    models.CharField(
                        blank=True,
                        choices=[("built-in", "Built-in"), ("ollama", "Ollama")],
                        max_length=20,
                    ),
                ),
                (
                    "embedding_url",
                    models.CharField(blank=True, max_length=500, verbose_name="address"),
                ),
                (
                    "embedding_model",
                    models.CharField(blank=True, max_length=1000, verbose_name="model"),
                ),
                (
                    "summary_kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("built-in", "Built-in"),
                            ("ollama", "Ollama"),
                            ("openai", "llama.cpp, LM Studio or vLLM"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "summary_url",
                    models.CharField(blank=True, max_length=500, verbose_name="address"),
                ),
                (
                    "summary_api_key",
                    models.CharField(blank=True, max_length=1000, verbose_name="API key"),
                ),
                (
                    "summary_model",
                    models.CharField(blank=True, max_length=1000, verbose_name="model"),
                ),
                ("summary_trained_context", models.PositiveIntegerField(editable=False, null=True)),
                (
                    "vision",
                    models.CharField(
                        choices=[
                            ("asked", "If its server says that it can see"),
                            ("trusted", "Also if its server does not say"),
                            ("never", "Never"),
                        ],
                        default="asked",
                        max_length=9,
                        verbose_name="show pictures to the narrator",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_household")
                ],
            },
        ),
    ]
