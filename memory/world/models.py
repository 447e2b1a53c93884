from django.db import models

from memory.world import trackers
from memory.world.trackers import Tracker
from stories.models import Passage, Story
from stories.prepared import first, prepared


class World(models.Model):
    """How a story's world is kept. A story with no row has these defaults."""

    story = models.OneToOneField(Story, models.CASCADE, primary_key=True, related_name="world")
    extracts = models.BooleanField(default=True, help_text="Whether the model reads each turn.")
    definitions = models.TextField(default="[]", help_text="Trackers, from `trackers.encode`.")
    corrected = models.JSONField(
        default=list, blank=True, help_text="The depth of each correction that withdrew events."
    )

    def __str__(self) -> str:
        return f"World of story {self.pk}"

    @classmethod
    def of(cls, story_id: int) -> World:
        return first(_world(story_id)) or cls(story_id=story_id)

    @property
    def trackers(self) -> dict[str, Tracker]:
        return trackers.decode(self.definitions)


@prepared
def _world(story_id: int) -> models.QuerySet[World]:
    return World.objects.filter(pk=story_id)


class Status(models.TextChoices):
    READ = "read"
    UNREAD = "unread"
    UNCHECKED = "unchecked"  # Some claims still wait for the second question.
    UNREADABLE = "unreadable"  # The model's answer was malformed, cut or empty.


class Record(models.Model):
    """What one passage did to the world.

    In bulk, `Record(passage_id=..., events=events.encode(...))` is all that a row needs.
    """

    passage = models.OneToOneField(
        Passage, models.CASCADE, primary_key=True, related_name="world_record"
    )
    events = models.TextField(default="[]")
    suggestions = models.TextField(default="[]")
    claims = models.TextField(default="[]", db_default="[]", help_text="Proposed, and unchecked.")
    status = models.CharField(max_length=10, choices=Status, default=Status.READ)
    sound = models.BooleanField(
        null=True, blank=True, help_text="Whether all that the model said here stood up."
    )
    owed = models.BooleanField(default=False, help_text="Corrected, so due however old it is.")

    class Meta:
        indexes = [
            models.Index(fields=["passage"], condition=models.Q(owed=True), name="readings_owed")
        ]

    def __str__(self) -> str:
        return f"Events of passage {self.pk}"


class Snapshot(models.Model):
    """The state after a passage. Only a cache: bundles leave it behind."""

    passage = models.OneToOneField(
        Passage, models.CASCADE, primary_key=True, related_name="world_snapshot"
    )
    state = models.BinaryField()

    def __str__(self) -> str:
        return f"State after passage {self.pk}"
