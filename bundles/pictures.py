"""A story's pictures, cast and cover, between the database and a document."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from django.utils import timezone
from msgspec.structs import asdict

from bundles import document
from stories.models import CastMember, Character, Picture, Portrait, Story
from stories.pictures import cast, cleaning, files, holders

Sources = Mapping[str, Callable[[], bytes]]  # By digest. Each is read and verified when needed.


def load_cast(story: Story, characters: Sequence[document.Character]) -> list[document.CastMember]:
    places = {character.name: place for place, character in enumerate(characters)}
    is_shared = any(character.player for character in characters)
    played = {
        someone: places.get(player.name)
        for player, someone in cast.parts(story).items()
        if is_shared or someone.character_id
    }
    return [
        document.CastMember(
            someone.name,
            someone.appearance,
            someone.is_persona and not (is_shared and played.get(someone) is not None),
            played.get(someone),
            someone.portrait,
            [
                document.Portrait(each.digest, each.prompt, each.seed, each.created_at)
                for each in sorted(someone.portraits.all(), key=lambda each: each.pk)
            ],
        )
        for someone in story.cast.order_by("pk").prefetch_related("portraits")
    ]


class Brought:
    """The files that came with a story. A digest with no file names nothing, whatever is stored.

    Otherwise anyone who knew a picture's hash could import it.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.kept: dict[str, str] = {}  # For each digest in the document, the stored file's.

    def keep(self, digest: str) -> None:
        if digest in self._sources:
            with suppress(cleaning.BadPicture):  # The story is worth having without it.
                picture = cleaning.carried(self._sources[digest](), is_intact=True)
                self.kept[digest] = files.keep(picture)

    def confirm(self) -> None:
        """Inside the transaction that names them: something else may have just let go of one."""
        for digest, stored in list(self.kept.items()):
            if not files.path(stored).exists():
                self.keep(digest)

    def store(
        self, story: Story, source: document.Story, first_id: int, characters: Sequence[Character]
    ) -> None:
        """Inside the transaction that writes the story."""
        self.confirm()
        story.cover = self.kept.get(source.cover, "")
        story.save(update_fields=["cover"])
        rows = [Picture(story=story, **each) for each in self._fields(source.pictures, first_id)]
        shown = {row.passage_id: row for row in sorted(rows, key=lambda row: row.shown)}
        for row in rows:
            row.shown = shown[row.passage_id] is row
        Picture.objects.bulk_create(rows)
        for someone in source.cast:
            own = list(self._fields(someone.portraits))
            digests = [each["digest"] for each in own] or [""]
            chosen = self.kept.get(someone.portrait)
            stored_one = CastMember.objects.create(
                story=story,
                name=someone.name,
                appearance=someone.appearance,
                is_persona=someone.is_persona,
                character=None if someone.character is None else characters[someone.character],
                portrait=chosen if chosen and chosen in digests else digests[-1],
            )
            Portrait.objects.bulk_create(Portrait(of=stored_one, **each) for each in own)

    def _fields(
        self, parts: Sequence[document.Portrait], first_id: int = 0
    ) -> Iterator[dict[str, Any]]:
        for part in parts:
            if part.digest in self.kept:
                fields: dict[str, Any] = asdict(part) | {"digest": self.kept[part.digest]}
                fields["created_at"] = part.created_at or timezone.now()
                if "passage" in fields:
                    fields["passage_id"] = first_id + fields.pop("passage")
                yield fields


def own_files(source: document.Story | document.Scenario) -> Sources:
    """For a document that was made from the database, and never for one from a file."""
    return {digest: partial(_own_file, digest) for digest in source.digests()}


def _own_file(digest: str) -> bytes:
    return files.sound(digest) or b""


@contextmanager
def bringing(source: document.Story | document.Scenario, sources: Sources) -> Iterator[Brought]:
    """Check and keep the files one at a time, before the database is locked."""
    brought = Brought(sources)
    try:
        for digest in source.digests():
            brought.keep(digest)
        yield brought
    except BaseException:
        holders.release(*brought.kept.values())
        raise
