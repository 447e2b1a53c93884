"""The tree of passages, which only grows."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.models.story import Story


class Kind(models.TextChoices):
    ROOT = "root"  # Hidden, so that openings are takes like any other.
    OPENING = "opening", _("Opening")
    DO = "do", _("Do")
    SAY = "say", _("Say")
    STORY = "story", _("Story")
    NARRATION = "narration", _("Narration")
    ADJUSTMENT = "adjustment", _("Adjustment")


INPUTS = (Kind.DO, Kind.SAY, Kind.STORY)


class Branch(models.Model):
    """A run of passages written one after another, with the lone takes beside them."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="branches")
    forked_from = models.ForeignKey["Passage | None"](
        "Passage", models.DO_NOTHING, null=True, blank=True, related_name="+"
    )
    name = models.CharField(max_length=limits.NAME, blank=True)
    depth = models.PositiveIntegerField(default=0, help_text="How deep it runs.")
    # The departure mark is for people and for clean-up: no rule reads it.
    left_at = models.DateTimeField(null=True, blank=True)
    left_depth = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "branches"

    def __str__(self) -> str:
        return self.name or f"Branch {self.pk}"


class Passage(models.Model):
    story = models.ForeignKey(Story, models.CASCADE, related_name="passages")
    # CASCADE would recurse once for each generation, and fail on a long story.
    parent = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, blank=True, related_name="children", db_index=False
    )
    branch = models.ForeignKey(Branch, models.DO_NOTHING, related_name="passages", db_index=False)
    depth = models.PositiveIntegerField()
    turn = models.PositiveIntegerField(help_text="An input and its reply share a turn.")
    take = models.PositiveIntegerField(default=1, help_text="Its place among its siblings.")
    last_read = models.BooleanField(default=False)
    continued = models.BooleanField(default=False, help_text="Whether it is any passage’s parent.")
    # Not on the branch: lines that end on different takes of one branch each have their own.
    read_depth = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text="Where the head was when a line ending here was left.",
    )
    kind = models.CharField(max_length=10, choices=Kind)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
    )
    made_by = models.CharField(
        max_length=limits.NAME, blank=True, help_text="Its author’s name, if that is no member."
    )
    made_as = models.ForeignKey(
        "Character",
        models.DO_NOTHING,
        null=True,
        blank=True,
        related_name="moves",
        db_index=False,
        help_text="Whose move it is. With none, it is that of whomever its author now plays.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    extent = models.PositiveBigIntegerField(
        default=0, help_text="Bytes of story from the opening to here, as first worded."
    )
    wording = models.PositiveIntegerField(default=1, help_text="Rises with each correction.")
    # Last, so that SQLite reaches the other columns without reading through a long text.
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["parent", "take"], name="takes_are_numbered"),
            models.UniqueConstraint(
                fields=["parent"], condition=models.Q(last_read=True), name="one_take_is_last_read"
            ),
        ]
        indexes = [
            models.Index(fields=["branch", "depth"]),
            # So that Correct finds unseen story without reading every turn and lone retry.
            models.Index(
                fields=["story", "depth"],
                condition=models.Q(continued=True, last_read=False),
                name="futures_set_aside",
            ),
            models.Index(
                fields=["made_as"], condition=models.Q(made_as__isnull=False), name="moves_made_as"
            ),
        ]

    def __str__(self) -> str:
        return _("%(kind)s in turn %(turn)d") % {"kind": self.get_kind_display(), "turn": self.turn}

    @property
    def is_input(self) -> bool:
        return self.kind in INPUTS

    def answers(self, parent: Passage) -> bool:
        return self.kind == Kind.NARRATION and parent.is_input

    def follow(self, parent: Passage) -> None:
        """Fill in all that follows from coming after `parent`."""
        self.story_id = parent.story_id
        self.parent = parent
        self.depth = parent.depth + 1
        self.turn = parent.turn + (not self.answers(parent))
        self.extent = parent.extent + len(self.text.encode())


class Wording(models.Model):
    """How a passage read before a correction. A numbered wording never changes."""

    passage = models.ForeignKey(
        Passage, models.CASCADE, related_name="earlier_wordings", db_index=False
    )
    number = models.PositiveIntegerField()
    replaced_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["passage", "number"], name="wordings_are_numbered")
        ]

    def __str__(self) -> str:
        return f"Wording {self.number}"


class SavePoint(models.Model):
    story = models.ForeignKey(Story, models.CASCADE, related_name="save_points")
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="save_points")
    name = models.CharField(max_length=limits.NAME)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
