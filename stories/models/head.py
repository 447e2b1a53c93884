"""Where a story is being read and written."""

from django.db import models
from django.utils import timezone

from stories.models.story import Story
from stories.models.tree import Passage


class Head(models.Model):
    story = models.OneToOneField(Story, models.CASCADE, primary_key=True)
    passage = models.ForeignKey(Passage, models.DO_NOTHING, related_name="+")
    version = models.PositiveIntegerField(default=0, help_text="Rises with each command.")
    revision = models.PositiveIntegerField(
        default=0, help_text="Rises with each change, so that a view knows if it has missed one."
    )
    played_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Head of {self.story}"


class LineStep(models.Model):
    """The current line, one row a depth: an index that parents and last-read marks can rebuild."""

    passage = models.OneToOneField(Passage, models.CASCADE, primary_key=True, related_name="step")
    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    depth = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "depth"], name="one_step_a_depth")]

    def __str__(self) -> str:
        return f"Depth {self.depth}"


class Narration(models.Model):
    """A reply that is under way, or that failed. It becomes story only when it is accepted."""

    head = models.OneToOneField(Head, models.CASCADE)
    parent = models.ForeignKey(Passage, models.CASCADE, related_name="+")
    replaces = models.ForeignKey(Passage, models.CASCADE, null=True, blank=True, related_name="+")
    asked_at = models.ForeignKey(Passage, models.CASCADE, related_name="+")
    text = models.TextField(blank=True, help_text="The words so far.")
    failure = models.TextField(blank=True, help_text="The cause and the cure.")

    def __str__(self) -> str:
        return f"Narration {self.pk}"
