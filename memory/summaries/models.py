from typing import Self

from django.db import models

from stories.history.line import Line
from stories.history.tree import beneath
from stories.models import Passage, Story


class Rebuild(models.TextChoices):
    NO = ""
    DUE = "due"  # Its story was corrected, or is only partly read.
    ASKED = "asked"  # By a player, who is waiting for it.


class SummaryQuerySet(models.QuerySet["Summary"]):
    def on(self, line: Line, last: int | None = None) -> Self:
        """Newest first, from depth `last` back."""
        depth = line.depth if last is None else last
        rows = self.filter(line.holds("anchor"), story=line.story_id, depth__lte=depth)
        return rows.order_by("-depth")

    def covering(self, passage: Passage) -> Self:
        """Those that tell of the passage, on every storyline."""
        return self.filter(anchor__in=beneath(passage), first_depth__lte=passage.depth)

    def stretches(self) -> Self:
        return self.filter(is_rollup=False)

    def rollups(self) -> Self:
        return self.filter(is_rollup=True)

    def rebuildable(self) -> Self:
        """A roll-up is made from stretches that end where it does. An imported one has none."""
        stretch = Summary.objects.filter(anchor=models.OuterRef("anchor"), is_rollup=False)
        return self.filter(models.Exists(stretch))


class Summary(models.Model):
    """What happened in one stretch of story or, for a roll-up, from the opening on.

    One with no text is kept too, so that a failed or deleted summary is not made again.
    """

    story = models.ForeignKey(Story, models.CASCADE, related_name="summaries", db_index=False)
    anchor = models.ForeignKey(Passage, models.CASCADE, related_name="summaries", db_index=False)
    is_rollup = models.BooleanField(default=False)
    # Copied from the passages, where they never change, so that one index finds a place.
    first_depth = models.PositiveIntegerField()
    depth = models.PositiveIntegerField()
    first_turn = models.PositiveIntegerField()
    turn = models.PositiveIntegerField()
    edited = models.BooleanField(default=False, help_text="A player wrote or deleted its text.")
    flagged = models.BooleanField(default=False, help_text="What it was made from has changed.")
    rebuild = models.CharField(max_length=5, choices=Rebuild, blank=True)
    read_to = models.PositiveIntegerField(
        default=0, help_text="Characters done, while a long stretch is read in parts."
    )
    version = models.PositiveIntegerField(default=0, help_text="Rises with each change.")
    text = models.TextField(blank=True)

    objects = SummaryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "summaries"
        constraints = [
            models.UniqueConstraint(fields=["anchor", "is_rollup"], name="one_summary_an_anchor")
        ]
        indexes = [
            models.Index(fields=["story", "depth"]),
            models.Index(
                fields=["story", "depth"], condition=models.Q(is_rollup=True), name="rollups"
            ),
            models.Index(
                fields=["story", "depth"], condition=~models.Q(rebuild=""), name="summaries_to_redo"
            ),
        ]

    def __str__(self) -> str:
        return f"Summary of turns {self.first_turn} to {self.turn}"

    def flag_later_rollups(self) -> None:
        later = Summary.objects.covering(self.anchor).rollups().exclude(pk=self.pk)
        later.update(flagged=True)
