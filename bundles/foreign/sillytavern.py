"""SillyTavern's chats. A branch or checkpoint is a file of its own, which repeats its parent."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from django.utils.translation import gettext as _

from bundles.document import (
    INPUTS,
    MOST_PASSAGES,
    BadFile,
    CastMember,
    Kind,
    Passage,
    Portrait,
    Reading,
    Scenario,
    Story,
)
from bundles.files import parse_json
from bundles.foreign import character_card, dates, lore, macros
from bundles.foreign.fields import Account, Fields, label, passage_text
from bundles.foreign.tree import Step, Take, Tree, story_so_far

SIGNS = ("mes", "chat_metadata", "user_name")  # A first line has one of these.
KIND = "storyteller_kind"  # In a message's `extra`, so that Say and Story come back as such.

_LINE = re.compile(rb"\S[^\r\n]*")


@dataclass
class Chat:
    account: Account
    parent: str = ""
    authors_note: str = ""
    player: str = ""
    character: str = ""
    takes: int = 0
    steps: list[Step] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)  # One a step; blank for the player.
    # These two are by how many steps they follow.
    checkpoints: dict[int, str] = field(default_factory=dict)
    summaries: dict[int, str] = field(default_factory=dict)

    @property
    def played_at(self) -> float:
        times = (take.created_at for step in self.steps for take in step.takes)
        return max((time.timestamp() for time in times if time), default=0)


def is_chat(data: bytes) -> bool:
    first = _LINE.search(data)
    try:
        return first is not None and Fields.parse(first[0]).has(*SIGNS)
    except BadFile:
        return False


def parse(rows: Iterable[Fields], account: Account) -> Chat:
    chat = Chat(account)
    for position, row in enumerate(rows):
        if max(position, chat.takes) > MOST_PASSAGES:
            raise BadFile(
                _("It has more than %(most)s messages and swipes.") % {"most": MOST_PASSAGES}
            )
        if row.has("mes", "is_user"):
            _message(row, chat)
        elif position == 0:
            metadata = row.part("chat_metadata")
            chat.parent, chat.authors_note = (
                metadata.text("main_chat"),
                metadata.text("note_prompt"),
            )
            if any(metadata.part("variables").values.values()):
                account.say(_("Its script variables were left out."))
            # Newer files have this word in place of both names.
            if (named := label(row.text("character_name"))) != "unused":
                chat.character, chat.player = named, label(row.text("user_name"))
        else:
            raise BadFile(_("It is not a message, since it has no “mes”."), row.place)
    return chat


def lines(data: bytes) -> Iterator[Fields]:
    number, start = 1, 0
    for line in _LINE.finditer(data):
        number += data.count(b"\n", start, line.start()) or data.count(b"\r", start, line.start())
        start, place = line.end(), f"line {number}"
        yield Fields(parse_json(line[0], place=place), place)


def _message(row: Fields, chat: Chat) -> None:
    extra, name, by_player = row.part("extra"), label(row.text("name")), row.flag("is_user")
    if extra.get("isSmallSys") or extra.get("type") not in (None, "narrator", "assistant_message"):
        chat.account.say(_("A comment or system notice was left out."))
        return
    kind: Kind = "narration"
    if by_player:
        kind = extra.get(KIND) if extra.get(KIND) in INPUTS else "do"
    if step := _step(row, kind, chat.account):
        speaker = "" if by_player or extra.get("type") == "narrator" else name
        chat.steps.append(step)
        chat.takes += len(step.takes)
        chat.speakers.append(speaker)
        chat.character = chat.character or speaker
        chat.player = chat.player or (name if by_player else "")
        if row.flag("is_system"):
            chat.account.say_once(_("Messages that were hidden from the model are story here."))
    if link := extra.text("bookmark_link"):
        chat.checkpoints[len(chat.steps)] = link
    if chat.steps and (summary := extra.text("memory")):
        chat.summaries[len(chat.steps)] = summary
    if extra.get("reasoning", "image", "media", "file"):
        chat.account.say_once(_("The model’s reasoning and any attachments were left out."))


def _step(row: Fields, kind: Kind, account: Account) -> Step | None:
    texts = [passage_text(text, row.at("swipes")) for text in row.texts("swipes")]
    shown, chosen = row.text("mes"), row.whole("swipe_id")
    if chosen is None or not 0 <= chosen < len(texts):
        chosen = texts.index(shown) if shown in texts else len(texts)
    # An edit changes the message, and not always its swipe.
    texts[chosen : chosen + 1] = [shown or "".join(texts[chosen : chosen + 1])]
    sent = {n: info.get("send_date") for n, info in enumerate(row.rows("swipe_info"))}
    kept = [position for position, text in enumerate(texts) if text]
    takes = []
    for position in kept:
        text = texts[position]
        if kind == "say" and len(text) > 2 and text[0] == text[-1] == '"':
            text = text[1:-1]
        takes.append(
            Take(kind, text, dates.parse(sent.get(position) or row.get("send_date"), account))
        )
    return Step(takes, kept.index(chosen) if texts[chosen] else len(kept) - 1) if kept else None


def families(chats: Sequence[Chat]) -> list[list[Chat]]:
    """The chats that make each story, parents first."""
    children: dict[str, list[Chat]] = defaultdict(list)
    ordered = sorted(chats, key=lambda chat: chat.account.stem)
    for chat in ordered:
        children[chat.parent].append(chat)
    dropped = {chat.account.stem for chat in chats}
    found = [[chat] for chat in children.pop("", [])]
    found += [children.pop(parent) for parent in list(children) if parent not in dropped]

    def gather(family: list[Chat]) -> list[Chat]:
        for chat in family:  # It grows as it is read.
            family += children.pop(chat.account.stem, [])
        return family

    found = [gather(family) for family in found]
    while children:  # Renaming can leave chats that are each other's parents.
        found.append(gather(children.pop(next(iter(children)))))
    return found


def read(family: Sequence[Chat], cards: Sequence[Scenario]) -> Reading:
    """A character card that was dropped with the chat supplies the premise and the lore."""
    main = family[0]
    account = Account(", ".join(chat.account.file for chat in family))
    for note in (note for chat in family for note in chat.account.notes):
        account.say_once(note)
    if main.parent:
        note = _("It was branched from “%(chat)s”. Drop the two together to make one story.")
        account.say(note % {"chat": label(main.parent)})
    player = main.player or _("the player")

    def fill(text: str) -> str:
        return macros.fill(text, main.character, player, account)

    def short(name: str) -> str:
        return name.removeprefix(f"{main.parent or main.account.stem} - ")

    tree, paths = Tree(account), []
    summaries, checkpoints = dict[int, str](), dict[str, int]()
    is_group = len({speaker for chat in family for speaker in chat.speakers if speaker}) > 1
    for chat in family:
        steps = (
            list(map(_with_name, chat.steps, chat.speakers, strict=False))
            if is_group
            else chat.steps[:]
        )
        if steps:  # Greetings are stored as the card has them.
            takes = [t._replace(text=fill(t.text) or t.text) for t in steps[0].takes]
            steps[0] = Step(takes, steps[0].chosen)
        path = tree.merge(steps, short(chat.account.stem) if chat.parent else "")
        paths.append(path)
        summaries |= {path[step]: text for step, text in chat.summaries.items()}
        checkpoints = {name: path[step] for step, name in chat.checkpoints.items()} | checkpoints
    for chat, path in zip(family, paths, strict=True):
        # A chat that another carries on has no storyline of its own to be found by.
        if path[-1] in tree.continued or (chat.parent and "Checkpoint #" in chat.account.stem):
            checkpoints.setdefault(chat.account.stem, path[-1])
    for name, passage in checkpoints.items():
        tree.mark(passage, short(name))

    latest = max(range(len(family)), key=lambda position: family[position].played_at)
    story = tree.story(
        main.account.title(main.character),
        head=paths[latest][-1] or None,
        persona=main.player and _("My name is %(name)s.") % {"name": main.player},
        authors_note=account.fit(fill(family[latest].authors_note)),
        save_points=tree.save_points,
        summaries=[story_so_far(text, passage) for passage, text in summaries.items()],
    )
    pictures = {}
    if card := next((card for card in cards if card.title == main.character), None):
        _set_up(story, card, player, account)
        pictures = _portrait(story, card)
    return Reading(account.file, _("SillyTavern chat"), story, account.notes, pictures)


def _portrait(story: Story, card: Scenario) -> dict[str, Callable[[], bytes]]:
    if not (picture := card.picture):
        return {}
    story.cover = digest = hashlib.sha256(picture).hexdigest()
    if card.portrait_of:
        story.cast = [CastMember(card.portrait_of, portraits=[Portrait(digest)])]
    return {digest: lambda: picture}


def _with_name(step: Step, speaker: str) -> Step:
    takes = [take._replace(text=f"{speaker}: {take.text}") for take in step.takes]
    return Step(takes, step.chosen) if speaker else step


def _set_up(story: Story, card: Scenario, player: str, account: Account) -> None:
    fill_in = character_card.player()

    def named(text: str) -> str:
        return account.fit(text.replace(fill_in, player))

    story.premise, story.instructions = named(card.premise), named(card.instructions)
    story.authors_note = story.authors_note or named(card.authors_note)
    entries = (
        msgspec.structs.replace(entry, text=named(entry.text), keys=list(map(named, entry.keys)))
        for entry in card.lore
    )
    story.lore = lore.fitted(entries, account)
    account.say(_("Its premise and lore come from the character card that was dropped with it."))


def write(story: Story, *, inputs: bool = True) -> bytes:
    """The story up to the head, with the other takes of each passage as its swipes."""
    takes = defaultdict(list)
    for passage in story.passages:
        if passage.kind != "adjustment":
            takes[passage.parent, passage.kind if passage.kind in INPUTS else ""].append(passage)
    you = _("You")
    header = {
        "user_name": you,
        "character_name": story.title,
        "create_date": _sent(story.created_at),
        "chat_metadata": {"note_prompt": story.authors_note},
    }
    rows: list[dict[str, Any]] = [header]
    for passage in story.transcript():
        by_player = passage.kind in INPUTS
        if passage.kind == "adjustment" or (by_player and not inputs):
            continue
        swipes = takes[passage.parent, passage.kind if by_player else ""]
        extra = {KIND: passage.kind} if by_player else {}
        rows.append(
            {
                "name": (story.maker(passage) or you) if by_player else story.title,
                "is_user": by_player,
                "is_system": False,
                "send_date": _sent(passage.created_at),
                "mes": _shown(passage),
                "extra": extra,
                "swipe_id": [take.id for take in swipes].index(passage.id),
                "swipes": list(map(_shown, swipes)),
                "swipe_info": [{"send_date": _sent(t.created_at), "extra": extra} for t in swipes],
            }
        )
    # With no newline at the end, as SillyTavern's own files have none.
    return b"\n".join(map(msgspec.json.encode, rows))


def _shown(passage: Passage) -> str:
    return f'"{passage.text}"' if passage.kind == "say" else passage.text


def _sent(moment: datetime | None) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z") if moment else ""
