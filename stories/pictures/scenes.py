"""The pictures of passages. Of a passage's pictures, one is shown and the others are kept."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from stories import limits
from stories.history.line import Line
from stories.models import Passage, Picture, Wording
from stories.pictures import files, holders, news


@transaction.atomic
def attach(
    passage: Passage,
    picture: bytes,
    *,
    alt: str = "",
    prompt: str = "",
    seed: int | None = None,
    asked_at: datetime | None = None,
) -> Picture:
    """Show a picture from `clean` with a passage, wherever the head has gone since.

    One with a prompt counts as painted. It dates from when it was asked for, so it gives way to
    one that was chosen while it was being painted.
    Raises `Passage.DoesNotExist` if the passage has been discarded.
    """
    passage = Passage.objects.only("story_id").get(pk=passage.pk)
    digest = files.keep(picture)
    is_newest = not (asked_at and passage.pictures.filter(created_at__gt=asked_at).exists())
    if is_newest:
        passage.pictures.update(shown=False)
    news.tell(passage.story_id, passage.pk)
    return passage.pictures.create(
        story_id=passage.story_id,
        digest=digest,
        alt=alt[: limits.ALT],
        prompt=prompt,
        seed=seed,
        shown=is_newest,
        created_at=asked_at or timezone.now(),
    )


@transaction.atomic
def show(picture: Picture) -> None:
    Picture.objects.filter(passage=picture.passage_id).update(shown=False)
    Picture.objects.filter(pk=picture.pk).update(shown=True)
    news.tell(picture.story_id, picture.passage_id)


@transaction.atomic
def describe(picture: Picture, alt: str) -> None:
    Picture.objects.filter(pk=picture.pk).update(alt=alt)
    news.tell(picture.story_id, picture.passage_id)


@transaction.atomic
def remove(picture: Picture) -> None:
    """The newest of the passage's other pictures takes its place."""
    others = Picture.objects.filter(passage=picture.passage_id)
    others.filter(pk=picture.pk).delete()
    if not others.filter(shown=True).exists() and (newest := others.order_by("pk").last()):
        others.filter(pk=newest.pk).update(shown=True)
    holders.release(picture.digest)
    news.tell(picture.story_id, picture.passage_id)


def carry_over(old: Passage, rewritten: Passage) -> None:
    """A player's own picture follows a Rewrite. A painted one stays with the old words."""
    for own in old.pictures.filter(shown=True, prompt=""):
        rewritten.pictures.create(story_id=own.story_id, digest=own.digest, alt=own.alt)


def is_outdated(picture: Picture) -> bool:
    """Whether it was painted from a wording that has since been corrected."""
    corrections = Wording.objects.filter(passage=picture.passage_id)
    return picture.is_painted and corrections.filter(replaced_at__gt=picture.created_at).exists()


def shown_on(line: Line) -> QuerySet[Picture]:
    """The picture of each passage of the line that has one, oldest first."""
    pictures = Picture.objects.filter(line.holds("passage"), story=line.story_id, shown=True)
    return pictures.order_by("passage__step__depth")
