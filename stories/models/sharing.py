"""Who besides its owner may open a story or a scenario, and whom each player plays."""

from typing import Any

from django.conf import settings
from django.db import models

from stories import limits


class Share(models.Model):
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    may_play = models.BooleanField(default=False, help_text="Otherwise they only read.")

    class Meta:
        abstract = True


class StoryShare(Share):
    story = models.ForeignKey("Story", models.CASCADE, related_name="shares", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint("story", "member", name="one_story_share")]

    def __str__(self) -> str:
        return f"Story {self.story_id} with {self.member_id}"


class ScenarioShare(Share):
    scenario = models.ForeignKey("Scenario", models.CASCADE, related_name="shares", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint("scenario", "member", name="one_scenario_share")]

    def __str__(self) -> str:
        return f"Scenario {self.scenario_id} with {self.member_id}"


class Character(models.Model):
    """Apart from the share, since the owner has one too and it outlasts a change of access.

    With no member, it came in a bundle or was left behind, and any player may take it up.
    """

    story = models.ForeignKey("Story", models.CASCADE, related_name="characters", db_index=False)
    member = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="characters"
    )
    played_by = models.CharField(
        max_length=limits.NAME, blank=True, help_text="Its last player’s name, if it has no member."
    )
    name = models.CharField(max_length=limits.NAME)
    description = models.TextField(max_length=limits.SETUP, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("story", "member", name="one_character")]

    def __str__(self) -> str:
        return self.name


def open_to[Rows: models.QuerySet[Any]](
    rows: Rows, shares: models.QuerySet[Any], member_id: int
) -> Rows:
    """The rows that a member owns or was given, marked `is_mine` and `may_play`.

    `shares` are those of the outer row.
    """
    mine, given = models.Q(owner=member_id), shares.filter(member=member_id)
    return rows.filter(mine | models.Exists(given)).annotate(
        is_mine=mine, may_play=mine | models.Q(models.Exists(given.filter(may_play=True)))
    )
