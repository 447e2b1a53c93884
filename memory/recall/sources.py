"""Reference documents. Background work indexes them, and they are recalled under their names."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory.recall import pieces
from memory.recall.embedding import latest_space
from memory.recall.models import Document, Piece, Shelf
from stories.erasing import erase
from stories.models import Story


@dataclass(frozen=True)
class Progress:
    """Shares of a text, from 0 to 1."""

    indexed: float  # Found by keywords.
    embedded: float  # Found by meaning too. It stays at 0 with no embedding model.


def add(story: Story, name: str, text: str) -> Document:
    text = text.replace("\0", " ")  # SQLite takes one for the end of the text.
    return Document.objects.create(story=story, name=name, length=len(text), text=text)


def of(story_id: int) -> QuerySet[Document]:
    """A story's documents without their texts, each with how many characters are `indexed`."""
    ends = Piece.objects.filter(document=OuterRef("pk")).order_by("-end").values("end")
    documents = Document.objects.filter(story=story_id).defer("text").order_by("pk")
    return documents.annotate(indexed=Coalesce(Subquery(ends[:1]), 0))


def progress(document: Document) -> Progress:
    own = Piece.objects.filter(document=document)
    indexed = (own.order_by("-end").values_list("end", flat=True).first() or 0) / (
        document.length or 1
    )
    listed = Piece.objects.filter(story=document.story_id, listed=True)
    counts = listed.filter(shelf__range=_shelves(document)).aggregate(
        all=Count("pk"), embedded=Count("pk", filter=Q(space=latest_space(document.story_id) or -1))
    )
    return Progress(indexed, indexed * counts["embedded"] / (counts["all"] or 1))


@transaction.atomic
def remove(document: Document) -> None:
    Shelf.objects.filter(story=document.story_id, number__range=_shelves(document)).delete()
    erase(Document.objects.filter(pk=document.pk))


def _shelves(document: Document) -> tuple[int, int]:
    first = -document.pk * pieces.SHELVES_A_DOCUMENT
    return first - pieces.SHELVES_A_DOCUMENT + 1, first
