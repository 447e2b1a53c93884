"""Which rows name which files, and removing the files that none names."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from stories.models import Picture, Portrait, Scenario, Story, WaitingPicture
from stories.pictures import files

# Each model that names a file for a story: the column, and the way to the story.
IN_STORIES: list[tuple[Any, str, str]] = [
    (Story, "cover", "pk"),
    (Picture, "digest", "story"),
    (Portrait, "digest", "of__story"),
    (WaitingPicture, "digest", "story"),
]


def held_by(stories: QuerySet[Story]) -> set[str]:
    digests: set[str] = set()
    for model, column, way in IN_STORIES:
        rows = model.objects.filter(**{f"{way}__in": stories.values("pk")})
        digests.update(rows.values_list(column, flat=True))
    return digests - {""}


def held_by_scenarios(scenarios: QuerySet[Scenario]) -> set[str]:
    digests: set[str] = set()
    for picture, cast in scenarios.values_list("picture", "cast"):
        digests.update([picture, *(someone.get("portrait", "") for someone in cast)])
    return digests - {""}


def holds(story_id: int, digest: str) -> bool:
    return any(
        model.objects.filter(**{way: story_id, column: digest}).exists()
        for model, column, way in IN_STORIES
    )


def release(*digests: str) -> None:
    """Remove those of these files that no row names, once this transaction has committed."""
    if wanted := set(digests) - {""}:
        transaction.on_commit(lambda: _remove_unnamed(wanted), robust=True)


@transaction.atomic  # The write lock keeps out anyone who is about to name one again.
def _remove_unnamed(digests: Iterable[str]) -> None:
    unnamed = set(digests) - held_by_scenarios(Scenario.objects.all())
    for model, column, _way in IN_STORIES:
        unnamed.difference_update(model.objects.values_list(column, flat=True))
    for digest in unnamed:
        files.remove(digest)
