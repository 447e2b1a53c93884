"""A review is worked out from the line, never stored. Only what came of it is."""

from typing import Self

from django.db import models
from django.db.models.functions import Coalesce

from stories.history.line import Line
from stories.models import Passage, Story

DIRECTION_LENGTH = 200  # Characters: about what direction's share of a small prompt holds.


class Anchored(models.Model):
    anchor = models.OneToOneField(Passage, models.CASCADE, primary_key=True, related_name="+")
    # The anchor's own, repeated so that the newest on a line is one look-up.
    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    depth = models.PositiveIntegerField()

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["story", "depth"], name="%(class)ss_by_depth")]

    @classmethod
    def on(cls, line: Line, first: int = 0) -> models.QuerySet[Self]:
        """Those that apply, from depth `first` on, newest first."""
        return cls._default_manager.filter(
            line.holds("anchor"), story=line.story_id, depth__range=(first, line.depth)
        ).order_by("-depth")


class Answer(Anchored):
    """The player's answer to a review, anchored where the head was."""

    direction = models.CharField(
        max_length=DIRECTION_LENGTH, blank=True, help_text="Empty if it was dismissed."
    )
    of_take = models.BooleanField(
        default=False, help_text="Whether it tells of this take, and so holds for no other."
    )

    def __str__(self) -> str:
        return self.direction


class Suggestion(Anchored):
    asked = models.BooleanField(default=False, help_text="Whether the player asked for it.")
    directions = models.JSONField(
        null=True, blank=True, help_text="Null until the model answers; empty if that was no use."
    )

    def __str__(self) -> str:
        return f"Suggestion at depth {self.depth}"


class Interval(models.Model):
    """How many turns pass between reviews. The row with no story is the household's."""

    story = models.OneToOneField(Story, models.CASCADE, null=True, blank=True, related_name="+")
    turns = models.PositiveSmallIntegerField(help_text="0 turns reviews off.")

    class Meta:
        constraints = [
            models.UniqueConstraint(Coalesce("story", 0), name="one_household_interval"),
        ]

    def __str__(self) -> str:
        return f"Every {self.turns} turns"
