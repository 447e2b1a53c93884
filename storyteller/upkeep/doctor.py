"""Every check of the data folder. Each yields problems, with a repair where one is safe."""

import asyncio
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from memory.recall import checking as search
from memory.recall.models import Piece, Shelf
from memory.world import state
from memory.world.models import Snapshot
from stories.history import checking as history
from stories.history.line import snapshot
from stories.models import Head, LineStep, Scenario, Story
from stories.pictures import files, holders
from storyteller import engines
from storyteller.home import BACKUPS, exposed, make_private
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import combine
from storyteller.search import checking as finding
from storyteller.upkeep import archive, automatic
from storyteller.upkeep.backup import room_needed

REPAIR = "Stop Storyteller, and run `storyteller doctor --repair`."
RESTORE = "Export the stories that still open, then bring back a backup: `storyteller restore`."
DERIVED = {model._meta.db_table for model in (LineStep, Piece, Shelf, Snapshot)}
WORD_INDEXES = re.compile("recall_words|search_words")
OVERDUE = timedelta(days=3)


@dataclass(frozen=True)
class Problem:
    what: str
    cure: str = REPAIR
    repair: Callable[[], object] | None = None


Check = Callable[[Path], Iterator[Problem]]


def database(home: Path) -> Iterator[Problem]:
    faults = _faults("integrity_check")
    if faults and not _faults("quick_check"):  # Which skips the indexes.
        yield Problem(f"An index is wrong: {faults[0]}.", repair=partial(_ask, "REINDEX"))
    elif faults:
        yield Problem(f"It is damaged: {faults[0]}.", RESTORE)


def _faults(pragma: str) -> list[str]:
    """Newer SQLites also look into the word indexes, which have their own checks and repairs."""
    found = (fault for (fault,) in _ask(f"PRAGMA {pragma}"))
    return [fault for fault in found if fault != "ok" and not WORD_INDEXES.search(fault)]


def references(home: Path) -> Iterator[Problem]:
    orphans = 'SELECT "table", count(DISTINCT rowid) FROM pragma_foreign_key_check GROUP BY 1'
    for table, count in _ask(orphans):
        what = f"Rows of {table} that belong to something missing: {count}."
        if table in DERIVED:
            theirs = f"SELECT k.rowid FROM pragma_foreign_key_check('{table}') k"
            delete = f"DELETE FROM {table} WHERE rowid IN ({theirs})"
            yield Problem(what, repair=partial(_ask, delete))
        else:
            yield Problem(what, RESTORE)


def stories(home: Path) -> Iterator[Problem]:
    for story_id, name in _stories():
        with snapshot():
            faults = history.faults(story_id)
        if faults:
            what = f"{name}: {'; '.join(fault.what for fault in faults)}."
            if all(fault.is_derived for fault in faults):
                yield Problem(what, repair=partial(history.rebuild, story_id))
            else:
                yield Problem(what, RESTORE)


def word_index(home: Path) -> Iterator[Problem]:
    with snapshot():
        is_sound = search.words_are_sound()
    if not is_sound:
        yield Problem("It does not match the stories' words.", repair=search.rebuild_words)


def search_index(home: Path) -> Iterator[Problem]:
    with snapshot():
        is_sound = finding.is_sound()
    if not is_sound:
        yield Problem("It does not match the stories' passages.", repair=finding.rebuild)


def memory(home: Path) -> Iterator[Problem]:
    for story_id, name in _stories():
        for what, is_sound, repair in (
            ("its search index has gaps", search.pieces_are_sound, search.rebuild_pieces),
            ("its search by meaning has gaps", search.shelves_are_sound, search.rebuild_shelves),
            ("its world's cache is unreadable", state.snapshots_are_sound, state.rebuild_snapshots),
        ):
            with snapshot():
                is_broken = not is_sound(story_id)
            if is_broken:
                yield Problem(f"{name}: {what}.", repair=partial(repair, story_id))


def media(home: Path) -> Iterator[Problem]:
    named = []
    for pk, title in Scenario.objects.values_list("pk", "title"):
        held = holders.held_by_scenarios(Scenario.objects.filter(pk=pk))
        named += [(f"A picture of “{title}”", digest) for digest in sorted(held)]
    for pk, title in Story.objects.values_list("pk", "title"):
        held = holders.held_by(Story.objects.filter(pk=pk))
        named += [(f"A picture in “{title}”", digest) for digest in sorted(held)]
    for name, digest in named:
        if not files.sound(digest):
            yield Problem(
                f"{name} is {'damaged' if files.path(digest).exists() else 'missing'}.",
                f"Copy files/pictures/{digest}.webp out of a backup, which is a zip, "
                "or remove or replace the picture.",
            )
    # A newer one may belong to an import that is under way.
    if strays := files.kept_before(timezone.now() - timedelta(days=1)) - {d for _, d in named}:
        yield Problem(
            f"Picture files that nothing uses: {len(strays)}.",
            repair=partial(holders.release, *strays),
        )


def disk(home: Path) -> Iterator[Problem]:
    free, needed = shutil.disk_usage(home).free, room_needed(home) + archive.SPARE_BYTES
    if free < needed:
        yield Problem(
            f"Only {filesizeformat(free)} is free, and a backup needs {filesizeformat(needed)}.",
            f"Free some space. Old files in {home / BACKUPS} can move to another disk.",
        )


def permissions(home: Path) -> Iterator[Problem]:
    for path in exposed(home):
        yield Problem(
            f"Other users can open {path}.",
            "Run `chmod go=` on it as its owner, or keep the data in a folder of your own.",
            partial(make_private, home),
        )


def backups(home: Path) -> Iterator[Problem]:
    """Measured against play, since a machine that is off needs none."""
    played = Head.objects.order_by("-played_at").values_list("played_at", flat=True).first()
    newest = next(iter(automatic.listed(home).values()), None)
    if played and newest and played - newest.made_at > OVERDUE:
        yield Problem(
            f"The newest is from {newest.made_at:%Y-%m-%d}, and you have played since.",
            "Run `storyteller backup`, which says why if it can't make one.",
        )


def narrator(home: Path) -> Iterator[Problem]:
    household = HouseholdNarrator.objects.first()
    if household is None:
        yield Problem("None is chosen.", "Choose one in Settings, or with `storyteller narrator`.")
        return
    chosen = combine(household)
    for role, choice, embedding in (
        ("narrate", chosen.choice, False),
        ("embed", chosen.embedding, True),
        ("summarise", chosen.summariser, False),
    ):
        if choice:
            try:
                asyncio.run(_try(choice, embedding))
            except engines.EngineError as error:
                yield Problem(f"{choice.model} can't {role}.", str(error))


async def _try(choice: engines.Choice, embedding: bool) -> None:
    try:
        await engines.check(choice, embedding=embedding)
    finally:
        await engines.shut_down()


def _stories() -> list[tuple[int, str]]:
    titles = Story.objects.order_by("pk").values_list("pk", "title")
    return [(pk, f"Story {pk}, “{title}”") for pk, title in titles]


def _ask(sql: str) -> list[tuple[str, ...]]:
    with connection.cursor() as cursor:
        return list(cursor.execute(sql).fetchall())


# In the order of repair: each relies on those before it. Deleting a piece needs a sound word index.
CHECKS: dict[str, Check] = {
    "Permissions": permissions,
    "Disk space": disk,
    "Database": database,
    "Word index": word_index,
    "Search": search_index,
    "References": references,
    "Stories": stories,
    "Memory": memory,
    "Pictures": media,
    "Backups": backups,
    "Narrator": narrator,
}
