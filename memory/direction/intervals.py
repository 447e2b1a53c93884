"""How many turns pass between reviews."""

from django.db.models import Q, QuerySet

from memory.direction.models import Interval
from stories.prepared import prepared

DEFAULT = 30
SHORTEST, LONGEST = 3, 200
OFF = 0


def in_force(story_id: int | None) -> int:
    """The story's own, or else the household's."""
    turns = dict(_chosen(story_id or 0))
    return turns.get(story_id, turns.get(None, DEFAULT))


@prepared
def _chosen(story_id: int) -> QuerySet[Interval, tuple[int | None, int]]:
    return Interval.objects.filter(Q(story=None) | Q(story=story_id)).values_list("story", "turns")


def chosen(story_id: int | None) -> int | None:
    return Interval.objects.filter(story=story_id).values_list("turns", flat=True).first()


def choose(story_id: int | None, turns: int | None) -> None:
    if turns is None:
        Interval.objects.filter(story=story_id).delete()
    else:
        Interval.objects.update_or_create({"turns": turns}, story_id=story_id)  # type: ignore[misc]
