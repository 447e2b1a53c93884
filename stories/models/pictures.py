"""Rows that name picture files. Change them through `stories.pictures`."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.models.story import Story
from stories.models.tree import Passage


class Likeness(models.Model):
    digest = models.CharField(max_length=64, help_text="The SHA-256 of its file.")
    prompt = models.TextField(blank=True, help_text="What it was painted from, if it was.")
    seed = models.BigIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def is_painted(self) -> bool:
        return bool(self.prompt)


class Picture(Likeness):
    story = models.ForeignKey(Story, models.CASCADE, related_name="pictures", db_index=False)
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="pictures")
    shown = models.BooleanField(default=True)
    alt = models.CharField(max_length=limits.ALT, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("passage", condition=models.Q(shown=True), name="one_is_shown")
        ]
        indexes = [models.Index(fields=["story", "digest"], name="pictures_by_file")]

    def __str__(self) -> str:
        return self.alt or f"Picture {self.pk}"


class WaitingPicture(models.Model):
    """Chosen for a move that its player has yet to send."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint("story", "member", name="one_picture_waits")]

    def __str__(self) -> str:
        return f"Picture waiting in story {self.story_id}"


class CastMember(models.Model):
    """Someone in a story. The persona is the owner's character, and may have no name."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="cast")
    name = models.CharField(_("name"), max_length=limits.NAME, blank=True)
    appearance = models.TextField(_("appearance"), max_length=limits.APPEARANCE, blank=True)
    portrait = models.CharField(max_length=64, blank=True, help_text="The one that is shown.")
    is_persona = models.BooleanField(default=False)
    member = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The guest who plays them.",
    )
    character = models.OneToOneField(
        "Character",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Set once it has been parted from its first player.",
    )
    version = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint("story", "member", name="one_part_a_guest"),
            models.UniqueConstraint(
                "story", condition=models.Q(is_persona=True), name="one_persona"
            ),
        ]

    def __str__(self) -> str:
        return self.name or str(_("The player"))

    @property
    def is_player(self) -> bool:
        return self.is_persona or self.member_id is not None


class Portrait(Likeness):
    of = models.ForeignKey(CastMember, models.CASCADE, related_name="portraits")

    def __str__(self) -> str:
        return f"Portrait {self.pk}"
