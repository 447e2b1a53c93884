from typing import Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models.functions import Coalesce, Left, NullIf
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.models.sharing import StoryShare, open_to


class StoryQuerySet(models.QuerySet["Story"]):
    def readable_by(self, member: User) -> Self:
        shares = StoryShare.objects.filter(story=models.OuterRef("pk"))
        return open_to(self.filter(binned_at=None), shares, member.pk)

    def playable_by(self, member: User) -> Self:
        return self.readable_by(member).filter(may_play=True)

    def binned_by(self, member: User) -> Self:
        return self.filter(owner=member, binned_at__isnull=False)

    def with_bookmark(self) -> Self:
        """For a list: where each story is being read, and none of its long texts."""
        blank = models.Value("", models.TextField())
        told = models.Case(
            # An adjustment of the world is no glimpse of the story.
            models.When(head__passage__kind="adjustment", then="head__passage__parent__text"),
            default="head__passage__text",
        )
        return self.only("title", "cover", "binned_at").annotate(
            played_at=models.F("head__played_at"),
            turn=models.F("head__passage__turn"),
            words=Left(Coalesce(NullIf(told, blank), "premise"), 240),
        )


class Story(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="stories")
    title = models.CharField(_("title"), max_length=limits.NAME)
    premise = models.TextField(_("premise"), max_length=limits.SETUP, blank=True)
    instructions = models.TextField(_("narrator instructions"), max_length=limits.SETUP, blank=True)
    persona = models.TextField(_("persona"), max_length=limits.SETUP, blank=True)
    authors_note = models.TextField(_("author’s note"), max_length=limits.SETUP, blank=True)
    # Empty for whichever the story is written in. See `stories.languages`.
    language = models.CharField(_("language"), max_length=12, blank=True)
    # Rises with each save of the fields above, so that a stale form can be refused.
    version = models.PositiveIntegerField(default=0)
    cover = models.CharField(max_length=64, blank=True, help_text="The SHA-256 of its file.")
    created_at = models.DateTimeField(default=timezone.now)
    binned_at = models.DateTimeField(null=True, blank=True)

    # For the member whom `readable_by` found it for.
    is_mine: bool
    may_play: bool
    has_pictures: bool  # From `players.with_players`.

    objects = StoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "stories"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/stories/{self.pk}/"
