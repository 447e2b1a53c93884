from memory.recall.embedding import unembedded
from memory.recall.indexing import index, reindex
from memory.recall.memories import UNTOUCHED
from memory.recall.models import Memory
from stories.history.tree import beneath
from stories.models import Passage

__all__ = ["after_correction", "index", "unembedded"]


def after_correction(passage: Passage) -> None:
    reindex(passage)
    later = Memory.objects.filter(UNTOUCHED, anchor__in=beneath(passage))
    for memory in later.filter(first_depth__lte=passage.depth):
        memory.delete()
