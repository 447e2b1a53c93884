"""Who narrates, for the household and for one story; and what is kept to let people in."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from storyteller.options import Kind, Sampling, Vision

KINDS = [
    (Kind.BUILT_IN.value, _("Built-in")),
    (Kind.OLLAMA.value, _("Ollama")),
    (Kind.OPENAI.value, _("llama.cpp, LM Studio or vLLM")),
]
VISIONS = [
    (Vision.ASKED.value, _("If its server says that it can see")),
    (Vision.TRUSTED.value, _("Also if its server does not say")),
    (Vision.NEVER.value, _("Never")),
]
DEFAULT_CONTEXT = 4096
DEFAULT_REPLY_LENGTH = 200
LEAST_CONTEXT = 512


def between(least: float, most: float) -> list[Any]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Tuning(models.Model):
    """What both the household and a story may set. An empty field takes the default."""

    model = models.CharField(_("model"), max_length=1000, blank=True)
    context = models.PositiveIntegerField(
        _("context length"), null=True, blank=True, validators=between(LEAST_CONTEXT, 2**20)
    )
    reply_length = models.PositiveIntegerField(
        _("reply length"), null=True, blank=True, validators=between(16, 4096)
    )
    temperature = models.FloatField(
        _("temperature"), null=True, blank=True, validators=between(0, 2)
    )
    top_p = models.FloatField(_("top P"), null=True, blank=True, validators=between(0.01, 1))
    top_k = models.PositiveIntegerField(
        _("top K"), null=True, blank=True, validators=between(0, 1000)
    )
    min_p = models.FloatField(_("min P"), null=True, blank=True, validators=between(0, 1))
    repeat_penalty = models.FloatField(
        _("repeat penalty"), null=True, blank=True, validators=between(1, 2)
    )
    # What the model was trained for, if its server says. Kept so that Send need not ask.
    trained_context = models.PositiveIntegerField(null=True, editable=False)
    # Counts saves, so that a form can tell that it is stale.
    version = models.PositiveIntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    def sampling_over(self, default: Sampling) -> Sampling:
        own = {name: getattr(self, name) for name in vars(default)}
        return Sampling(**vars(default) | {k: v for k, v in own.items() if v is not None})


class HouseholdNarrator(Tuning):
    """The one row of household settings. There is none until a narrator is chosen."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    kind = models.CharField(_("server"), max_length=20, choices=KINDS, default=Kind.OLLAMA.value)
    url = models.CharField(_("address"), max_length=500, blank=True)
    ca_file = models.CharField(_("CA file"), max_length=1000, blank=True)
    api_key = models.CharField(_("API key"), max_length=1000, blank=True)
    vision = models.CharField(
        _("show pictures to the narrator"),
        max_length=9,
        choices=VISIONS,
        default=Vision.ASKED.value,
    )

    embedding_kind = models.CharField(max_length=20, choices=KINDS[:2], blank=True)
    embedding_url = models.CharField(_("address"), max_length=500, blank=True)
    embedding_model = models.CharField(_("model"), max_length=1000, blank=True)

    summary_kind = models.CharField(max_length=20, choices=KINDS, blank=True)
    summary_url = models.CharField(_("address"), max_length=500, blank=True)
    summary_api_key = models.CharField(_("API key"), max_length=1000, blank=True)
    summary_model = models.CharField(_("model"), max_length=1000, blank=True)
    summary_trained_context = models.PositiveIntegerField(null=True, editable=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_household")]

    def __str__(self) -> str:
        return self.model

    @property
    def server(self) -> str:
        return f"{self.kind} {self.url}"


class StoryNarrator(Tuning):
    story = models.OneToOneField(
        "stories.Story", models.CASCADE, primary_key=True, related_name="narrator"
    )
    # Where `model` was chosen. Its name means nothing on another server.
    server = models.CharField(max_length=521, blank=True, editable=False)

    def __str__(self) -> str:
        return self.model


class Invitation(models.Model):
    """Deleted as it is used."""

    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation {self.pk}"


class WrongPassword(models.Model):
    """Kept for a few minutes, and in the database, so that a reset from the terminal clears it."""

    name = models.TextField()
    source = models.TextField(help_text="Such as the address that it came from.")
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
