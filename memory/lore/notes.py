"""Lore in the prompt. Private notes are never even loaded here."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from memory import sentences
from memory.lore import matching
from memory.lore.models import Card
from memory.scene import Choice, Cost, Note, Scene
from stories.history.line import Line
from stories.letters import fold
from stories.models import Story
from stories.prepared import prepared

KINDS: tuple[str, ...] = ("lore",)

RECENT_PASSAGES = 4
RECENT_CHARACTERS = 2000
LONG_AGO = 12  # Turns, after which a card that is still in the window is told again.
CONSIDERED = 12  # Cards loaded for one turn. The inspector shows those that miss.
CONSIDERED_ALWAYS = 100
TOLD = ("title", "keys", "text", "version", "priority")


class Told(NamedTuple):
    """What a note's key says: whose words it holds, and where in them it stopped."""

    card_id: int
    version: int
    end: int
    length: int

    @classmethod
    def of(cls, note: Note) -> Told:
        return cls(*map(int, note.key.split(":")[1:]))


def choose(scene: Scene) -> Choice:
    called = matching.called_up(scene.story.pk, _recent(scene))
    starts = _untold(scene, called)
    wanted = list(starts)[:CONSIDERED]
    cards = Card.objects.only(*TOLD).in_bulk(wanted)
    choice, room = Choice(), scene.room
    # What the story alone calls up was offered while reading ahead. More would delay the reply.
    read_ahead = sum(
        scene.cost(note.text)
        for note, turns in scene.held.items()
        if note.kind in KINDS and turns == 0 and note not in scene.told_here
    )
    for card in map(cards.__getitem__, wanted):
        key, place = called[card.pk]
        why = _("“%(key)s” is in the move.") if place == 0 else _("“%(key)s” was just mentioned.")
        why %= {"key": matching.as_typed(card, key)}
        free = room - (read_ahead if place else 0)
        if note := _what_fits(card, starts[card.pk], free, scene.budget // 8, scene.cost):
            if (told := Told.of(note)).end < told.length:
                why += " " + _("It is too long for one turn; the rest follows while it matters.")
            choice.chosen.append(replace(note, why=why))
            room -= scene.cost(note.text)
        else:
            why += " " + _("Lore’s share of this turn is spent; higher priority goes first.")
            choice.left_out.append(_missed(card, why))
    return choice


def standing(story: Story, budget: int, cost: Cost) -> Choice:
    choice, room = Choice(), budget
    for card in _always_on(story.pk):
        if note := _what_fits(card, 0, room, budget // 4, cost):
            why = _("Always on.")
            if (told := Told.of(note)).end < told.length:
                why += " " + _("Only its start fits: shorten it, or raise the context length.")
            choice.chosen.append(replace(note, why=why))
            room -= cost(note.text)
        else:
            why = _("The room for always-on lore is spent. Raise its priority, or use keys.")
            choice.left_out.append(_missed(card, why))
    return choice


@prepared
def _always_on(story_id: int) -> QuerySet[Card]:
    cards = Card.objects.filter(story=story_id, always_on=True, enabled=True).exclude(text="")
    return cards.only(*TOLD).order_by("-priority", "pk")[:CONSIDERED_ALWAYS]


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    told = {note: Told.of(note) for note in held}
    cards = Card.objects.filter(pk__in=[t.card_id for t in told.values()])
    versions = dict(cards.values_list("pk", "version"))
    return {note for note, t in told.items() if versions.get(t.card_id) != t.version}


def _recent(scene: Scene) -> list[str]:
    """The move, then the passages before it, newest first."""
    is_sent = scene.passages and scene.passages[-1].is_input
    before = scene.passages[:-1] if is_sent else scene.passages
    texts, left = [scene.move], RECENT_CHARACTERS
    for passage in reversed(before[-RECENT_PASSAGES:]):
        if len(passage.text) > left:
            # The cut may fall inside a word, whose end must not pass for a key.
            texts.append(passage.text[-left - 1 :].partition(" ")[2] or passage.text[-left - 1 :])
            break
        texts.append(passage.text)
        left -= len(passage.text)
    return texts


def _untold(scene: Scene, called: Collection[int]) -> dict[int, int]:
    """Those of the cards that have something to tell now, and where in their text it starts."""
    newest: dict[int, tuple[int, Told]] = {}
    for note, turns in sorted(scene.held.items(), key=lambda held: -held[1]):
        if note.kind in KINDS:
            told = Told.of(note)
            newest[told.card_id] = turns, told
    starts = {}
    for card_id in called:
        if card_id not in newest or newest[card_id][0] > LONG_AGO:
            starts[card_id] = 0
            continue
        age, told = newest[card_id]
        if told.end < told.length and age > 0:
            starts[card_id] = told.end
    return starts


def _what_fits(card: Card, start: int, room: int, least: int, cost: Cost) -> Note | None:
    """The rest of the card, or as much of it as fits if there are `least` tokens for that."""
    rest, worded = card.text[start:], partial(_worded, card)
    if len(rest) <= room * sentences.LONGEST_TOKEN and cost(worded(rest)) <= room:
        length = len(rest)
    elif room < least or not (length := sentences.fitting(rest, room, lambda t: cost(worded(t)))):
        return None
    text = worded(rest[:length])
    return _note(card, start + length, text, "") if cost(text) <= room else None


def _worded(card: Card, text: str) -> str:
    text, title = text.strip(), card.title.strip()
    is_named = fold(text[: len(title)]) == fold(title)
    return text if is_named else f"{title}: {text}"


def _missed(card: Card, why: str) -> Note:
    # Each narration's record keeps its misses, so they hold only a glimpse.
    return _note(card, 0, card.text[:80] + "…" * (len(card.text) > 80), why)


def _note(card: Card, end: int, text: str, why: str) -> Note:
    key = f"lore:{card.pk}:{card.version}:{end}:{len(card.text)}"
    return Note(key, _("Lore: %(title)s") % {"title": card.title}, text, why)
