"""Bringing files in. Each story or scenario stands or falls alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import OperationalError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from bundles import bundle, document, storing
from bundles.document import BadFile, File, Opened, Reading
from bundles.files import LARGEST_FILE, too_large
from stories.models import Scenario, Story
from stories.pictures import cleaning, holders
lazy from bundles import foreign

Progress = Callable[[str], None]  # Is told what is being done.


@dataclass(frozen=True)
class Arrival:
    file: str
    format: str
    target: Story | Scenario
    outcome: str
    account: str  # What came in.
    notes: list[str]  # What could not.


def import_files(
    files: Sequence[File | Opened],
    owner: User,
    *,
    lore_into: Story | None = None,
    progress: Progress = lambda doing: None,
) -> Iterator[Arrival | BadFile]:
    progress(_("Reading…"))
    for reading in _read(files):
        if isinstance(reading, BadFile):
            yield reading
            continue
        account = _account(reading.content)
        facts = {"file": reading.file, "account": account}
        progress(_("Checking and saving %(file)s: %(account)s…") % facts)
        try:
            target, outcome = _store(reading, owner, lore_into)
        except BadFile as error:
            yield BadFile(error.cause, error.place, reading.file)
        except (OperationalError, OSError) as error:  # A full disk, or a database that stays busy.
            cause = _("It could not be saved (%s). Check that the disk has room.") % error
            yield BadFile(cause, file=reading.file)
        else:
            account = _account(reading.content)  # A picture may have been left out.
            yield Arrival(reading.file, reading.format, target, outcome, account, reading.notes)
        progress(_("Reading…"))


def _read(files: Sequence[File | Opened]) -> Iterator[Reading | BadFile]:
    others = []
    for file in files:
        try:
            if not (reading := bundle.read(file)):
                others.append(_whole(file))
        except BadFile as error:
            yield BadFile(error.cause, error.place, file.name)
            continue
        if reading:
            yield reading
    if others:
        yield from foreign.read(others)


def _whole(file: File | Opened) -> File:
    if isinstance(file, Opened):
        file.stream.seek(0)
        file = File(file.name, file.stream.read(LARGEST_FILE + 1))
    if len(file.data) > LARGEST_FILE:
        raise too_large(LARGEST_FILE)
    return file


def _store(reading: Reading, owner: User, lore_into: Story | None) -> tuple[Story | Scenario, str]:
    content = reading.content
    if isinstance(content, document.Story):
        if any(character.player for character in content.characters):
            note = _("Nobody plays its characters yet. Take one up under “Your character”.")
            reading.notes.append(note)
        story = storing.store_story(content, owner, reading.pictures)
        stored = holders.held_by(Story.objects.filter(pk=story.pk))
        _note_lost_pictures(reading, len(content.digests()) - len(stored))
        return story, _("New story")
    if isinstance(content, document.Lore):
        if lore_into:
            storing.join_lore(content, lore_into)
            return lore_into, _("Lore added")
        content = document.Scenario(title=content.title, lore=content.cards)
    if content.picture:
        try:
            content.picture = cleaning.carried(content.picture)
        except cleaning.BadPicture as error:
            content.picture = None
            reading.notes.append(_("The picture was left out. %(why)s") % {"why": error})
    scenario = storing.store_scenario(content, owner, reading.pictures)
    faces = zip(content.cast, scenario.cast, strict=True)
    _note_lost_pictures(
        reading, sum(bool(was.portrait) and "portrait" not in now for was, now in faces)
    )
    return scenario, _("New scenario")


def _note_lost_pictures(reading: Reading, lost: int) -> None:
    if lost:
        note = ngettext(
            "%s picture was left out, since its file is missing or cannot be read.",
            "%s pictures were left out, since their files are missing or cannot be read.",
            lost,
        )
        reading.notes.append(note % lost)


def _account(content: document.Content) -> str:
    counts: list[tuple[int, str]] = []
    if isinstance(content, document.Story):
        counts += [
            (n := len(content.passages) - 1, ngettext("%s passage", "%s passages", n)),
            (n := len(content.characters), ngettext("%s character", "%s characters", n)),
            (n := len(content.branches), ngettext("%s storyline", "%s storylines", n)),
            (n := len(content.save_points), ngettext("%s save point", "%s save points", n)),
            (n := len(content.summaries), ngettext("%s summary", "%s summaries", n)),
            (n := len(content.memories), ngettext("%s memory", "%s memories", n)),
            (n := len(content.documents), ngettext("%s document", "%s documents", n)),
            (n := len(content.digests()), ngettext("%s picture", "%s pictures", n)),
        ]
        lore, trackers = content.lore, content.world.trackers
    elif isinstance(content, document.Scenario):
        counts += [
            (n := len(content.openings), ngettext("%s opening", "%s openings", n)),
            (
                n := bool(content.picture) + len(content.digests()),
                ngettext("%s picture", "%s pictures", n),
            ),
        ]
        lore, trackers = content.lore, content.trackers
    else:
        lore, trackers = content.cards, ()
    counts += [
        (n := len(lore), ngettext("%s lore card", "%s lore cards", n)),
        (n := len(trackers), ngettext("%s tracker", "%s trackers", n)),
    ]
    return ", ".join(words % f"{n:,}" for n, words in counts if n) or _("only its set-up")
