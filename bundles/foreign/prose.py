"""Turning running text, and the inputs written into it, into passages."""

import re
from collections.abc import Iterator

from bundles.document import Kind
from memory import sentences

READABLE = 1500  # Characters: about a screen on a phone, and a small part of a small window.

Piece = tuple[Kind, str]

_BREAKS = (r"\n[ \t]*\n", r"\n", sentences.GAP, r"\s")
_SAID = re.compile(r'You say,? ["“](.*)["”]', re.DOTALL)


def split(text: str, most: int = READABLE) -> Iterator[str]:
    """Cut between paragraphs where possible, then between lines, sentences and words."""
    start = 0
    while start < len(text):
        end = start + most
        if end < len(text):
            end = sentences.cut(text, start + most // 3, end, _BREAKS)
        if piece := text[start:end].strip():
            yield piece
        start = end


def narrated(text: str) -> Iterator[Piece]:
    return (("narration", piece) for piece in split(text))


def as_typed(kind: Kind, text: str) -> Piece:
    """Take AI Dungeon's `> You …` and `> You say "…"` off an input, since we frame our own."""
    if not text.startswith(">") or not (move := text[1:].lstrip()):
        return kind, text
    if said := _SAID.fullmatch(move):
        return "say", said[1].strip() or move
    return "do", move.removeprefix("You ").lstrip()


def played(text: str, cue: str = ">") -> Iterator[Piece]:
    """Text in which each line that starts with the cue is the player's."""
    start = 0
    for move in re.finditer(f"(?m)^{re.escape(cue)}(.*)", text):
        yield from narrated(text[start : move.start()])
        if typed := move[1].strip():
            yield as_typed("do", f"> {typed}") if cue == ">" else ("do", typed)
        start = move.end()
    yield from narrated(text[start:])
