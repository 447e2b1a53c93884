from typing import Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from stories import limits
from stories.models.sharing import ScenarioShare, open_to


class ScenarioQuerySet(models.QuerySet["Scenario"]):
    def readable_by(self, member: User) -> Self:
        shares = ScenarioShare.objects.filter(scenario=models.OuterRef("pk"))
        return open_to(self, shares, member.pk)


class Scenario(models.Model):
    """A reusable start. A story copies what it needs, so no change here reaches one in progress."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="scenarios")
    title = models.CharField(max_length=limits.NAME)
    created_at = models.DateTimeField(default=timezone.now)
    picture = models.CharField(max_length=64, blank=True, help_text="The SHA-256 of its file.")
    portrait_of = models.CharField(
        max_length=limits.NAME, blank=True, help_text="Whom the picture shows, as on a card."
    )
    tags = models.JSONField(default=list, blank=True)
    description = models.TextField(max_length=limits.SETUP, blank=True)
    premise = models.TextField(max_length=limits.SETUP, blank=True)
    instructions = models.TextField(max_length=limits.SETUP, blank=True)
    persona = models.TextField(max_length=limits.SETUP, blank=True)
    authors_note = models.TextField(max_length=limits.SETUP, blank=True)
    openings = models.JSONField(default=list, blank=True)
    lore = models.JSONField(default=list, blank=True, help_text="Cards, as a bundle has them.")
    trackers = models.JSONField(default=list, blank=True)
    language = models.CharField(max_length=12, blank=True)
    art_style = models.CharField(max_length=limits.ART_STYLE, blank=True)
    cast = models.JSONField(default=list, blank=True, help_text="As a bundle has them.")

    # For the member whom `readable_by` found it for.
    is_mine: bool
    may_play: bool

    objects = ScenarioQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/scenarios/{self.pk}/"


class HiddenScenario(models.Model):
    """A scenario that comes with Storyteller, which this member has put away."""

    member = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="hidden_scenarios", db_index=False
    )
    name = models.SlugField(db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint("member", "name", name="hidden_once")]

    def __str__(self) -> str:
        return self.name
