"""What recall tells the narrator."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from django.db import connection
from django.utils.translation import gettext as _

from memory.recall import ranking, words
from memory.recall.search import Found, search
from memory.scene import Choice, Cost, Note, Scene
from stories.history.line import Line
from stories.models import Kind, Story
from stories.models.tree import INPUTS
from stories.players import Player, maker

KINDS: tuple[str, ...] = ("recall", "memory")


def standing(story: Story, budget: int, cost: Cost) -> Choice:
    return _fit(_pins(story.pk, "m.anchor_id IS NULL", []), budget, cost)


def choose(scene: Scene) -> Choice:
    held = {note.key for note in scene.held}
    pins = _pins(scene.story.pk, *scene.line.holds_sql("m.anchor_id"))
    choice = _fit((note for note in pins if note.key not in held), scene.room, scene.cost)
    text = (scene.move or (scene.passages[-1].text if scene.passages else ""))[-words.ASKED :]
    if not text.strip():
        return choice
    found = search(scene, text)
    ranked = ranking.rank(found, scene.move)
    told = [note for note in (*scene.held, *choice.chosen) if note.kind in KINDS]
    known = [set(words.terms(note.text)) for note in told] if ranked.worthy else []
    typed = {n.key for n, turns in scene.held.items() if turns == 0 and n not in scene.told_here}
    spent = list(choice.chosen)
    for score, piece in ranked.worthy:
        note = _note(piece, score, _why(piece), scene.players)
        if note.key in typed:  # The draft called it up, so the move must not spend its room again.
            spent.append(note)
        terms = set(words.terms(note.text))
        # However alike two sentences are, one is no repeat if only it has what the move names.
        named = piece.terms & found.terms if scene.move else frozenset()
        if note.key in held or any(named <= old and words.repeats(terms, old) for old in known):
            continue
        if scene.cost_of([*spent, note]) <= scene.room:
            spent.append(note)
            choice.chosen.append(note)
        elif len(choice.left_out) < ranking.MISSES:
            choice.left_out.append(_without_room(note))
    misses = (
        _note(p, score, _("Not relevant enough."), scene.players) for score, p in ranked.misses
    )
    return choice + Choice(left_out=[note for note in misses if note.key not in held])


def outdated(line: Line, held: Collection[Note]) -> set[Note]:
    ids = {
        kind: [int(n.key.split(":")[1]) for n in held if n.kind == kind] or [0] for kind in KINDS
    }
    marks = {kind: ", ".join(["%s"] * len(ids[kind])) for kind in KINDS}
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT 'recall:' || id FROM recall_piece WHERE id IN ({marks['recall']}) UNION ALL "
            "SELECT 'memory:' || id || ':' || version FROM recall_memory "
            f"WHERE id IN ({marks['memory']}) AND NOT forgotten",
            [*ids["recall"], *ids["memory"]],
        )
        current = {key for (key,) in cursor.fetchall()}
    return {note for note in held if note.key not in current}


def _pins(story_id: int, where: str, parameters: list[int]) -> list[Note]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT m.id, m.version, m.text, m.anchor_id, coalesce(anchor.depth, 0) "
            "FROM recall_memory m INDEXED BY pinned_memories "
            "LEFT JOIN stories_passage anchor ON anchor.id = m.anchor_id "
            f"WHERE m.story_id = %s AND m.pinned AND NOT m.forgotten AND {where} ORDER BY m.id",
            [story_id, *parameters],
        )
        return [
            Note(f"memory:{pk}:{version}", _("Memory"), text, _("Pinned."), None, anchor, depth)
            for pk, version, text, anchor, depth in cursor.fetchall()
        ]


def _fit(notes: Iterable[Note], room: int, cost: Cost) -> Choice:
    choice = Choice()
    for note in notes:
        if (tokens := cost(note.text)) <= room:
            choice.chosen.append(note)
            room -= tokens
        else:
            choice.left_out.append(_without_room(note))
    return choice


def _without_room(note: Note) -> Note:
    return replace(note, why=_("There is no room for it."))


def _note(piece: Found, score: float, why: str, players: Sequence[Player]) -> Note:
    key, text = f"recall:{piece.id}", " ".join(piece.words.split())
    if piece.memory_id:
        key, label = f"memory:{piece.memory_id}:{piece.version}", _("Memory")
    elif piece.document is not None:
        label = _("Document: %(name)s") % {"name": piece.document}
        text = f"From {piece.document[:40]}: {text}"
    else:
        label = _("Recalled from turn %(turn)d") % {"turn": piece.turn}
        text = f"Earlier{_whose(piece, players)}: {text}"
    return Note(key, label, text, why, round(score, 2), piece.passage_id, piece.depth)


def _whose(piece: Found, players: Sequence[Player]) -> str:
    if piece.kind not in INPUTS:
        return ""
    if not players:
        return ", the player"
    name = maker(piece, players).name
    return f", {name}'s player" if piece.kind == Kind.STORY else f", {name}"


def _why(piece: Found) -> str:
    if piece.nearness is None:
        return _("It shares telling words.")
    return (
        _("It is close in meaning and wording.") if piece.shared else _("It is close in meaning.")
    )
