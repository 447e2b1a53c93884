"""What can be recalled. Memories and documents are the story's; pieces and shelves are an index."""

from django.db import models

from stories import limits
from stories.models import Passage, Story

MEMORY_LENGTH = 500
ID_BITS = 36
BITS = 3  # For each dimension of a vector.


class Memory(models.Model):
    """One short fact, drawn from a stretch of story by the model or written by a player."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="memories")
    anchor = models.ForeignKey(
        Passage,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="memories",
        help_text="It holds from here on. With no anchor, it holds for the whole story.",
    )
    first_depth = models.PositiveIntegerField(default=0, help_text="Where its stretch begins.")
    version = models.PositiveIntegerField(default=1, help_text="Rises with each edit.")
    pinned = models.BooleanField(default=False)
    forgotten = models.BooleanField(default=False)
    indexed = models.BooleanField(default=False, help_text="One stored in bulk is indexed later.")
    drawn = models.TextField(blank=True, help_text="The model’s wording. Blank if a player’s own.")
    text = models.TextField(max_length=MEMORY_LENGTH)

    class Meta:
        verbose_name_plural = "memories"
        indexes = [
            models.Index(fields=["story"], condition=models.Q(pinned=True), name="pinned_memories"),
            models.Index(fields=["story"], condition=models.Q(indexed=False), name="new_memories"),
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def in_players_words(self) -> bool:
        return self.text != self.drawn


class Document(models.Model):
    """Reference text, which holds for the whole story."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="documents")
    name = models.CharField(max_length=limits.NAME)
    length = models.PositiveIntegerField(help_text="In characters.")
    # Last, so that SQLite reaches the other columns without reading through it.
    text = models.TextField()

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    """A sentence or so of a passage or a document, or one memory.

    Triggers keep the terms of the listed pieces in the FTS5 table `recall_words`. A migration that
    remakes this table must make them again.
    """

    story = models.ForeignKey(Story, models.CASCADE, related_name="+")
    # Its source, or its memory's anchor.
    passage = models.ForeignKey(Passage, models.CASCADE, null=True, related_name="+")
    memory = models.ForeignKey(
        Memory, models.CASCADE, null=True, related_name="pieces", db_index=False
    )
    document = models.ForeignKey(
        Document, models.CASCADE, null=True, related_name="pieces", db_index=False
    )
    depth = models.PositiveIntegerField(help_text="0 if the window never holds its words.")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    listed = models.BooleanField(help_text="Whether it is searched. Kept storylines are not.")
    shelf = models.IntegerField()
    space = models.IntegerField(default=0, help_text="That of its vector, or 0.")
    charge = models.PositiveSmallIntegerField(help_text="Against its score, in hundredths.")
    terms = models.TextField()
    copy = models.TextField(help_text="Its words, unless its source is a short passage.")
    vector = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(
                fields=["story", "shelf", "depth"],
                condition=models.Q(listed=True),
                name="pieces_by_shelf",
            ),
            models.Index(
                fields=["story", "space", "-shelf"],
                condition=models.Q(listed=True),
                name="pieces_by_space",
            ),
            models.Index(
                fields=["memory"], condition=models.Q(memory__isnull=False), name="memory_pieces"
            ),
            models.Index(
                fields=["document", "end"],
                condition=models.Q(document__isnull=False),
                name="document_pieces",
            ),
        ]

    def __str__(self) -> str:
        return f"Piece {self.pk}"


class Shelf(models.Model):
    """The signs of the vectors of a few hundred listed pieces, so that a scan reads few rows."""

    story = models.ForeignKey(Story, models.CASCADE, related_name="+", db_index=False)
    number = models.IntegerField()
    space = models.IntegerField()
    slots = models.BinaryField(help_text="Each piece’s depth and id, as in `recall_words`.")
    charges = models.BinaryField()
    signs = models.BinaryField()

    class Meta:
        verbose_name_plural = "shelves"
        constraints = [
            models.UniqueConstraint(fields=["story", "number"], name="shelves_are_numbered")
        ]

    def __str__(self) -> str:
        return f"Shelf {self.number}"
