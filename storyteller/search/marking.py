"""Showing where a search matched."""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise

from django.utils.safestring import SafeString

from memory import sentences
from stories.templatetags.prose import render
from storyteller.search.query import Span

SNIPPET = 200  # Characters, or half as many in a script that says more with each.
EXCERPT = 4000

# Noncharacters, which carry the marks through escaping and Markdown.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_EMPHASIS = re.compile(r"\*+|\b_+|_+\b")
_BREAK = re.compile(rf"{sentences.GAP}(?![a-z])|\n")


def snippet(text: str, spans: Sequence[Span]) -> SafeString:
    """A few lines of plain text."""
    near = text[spans[0][0] : spans[0][0] + SNIPPET]
    room = SNIPPET // 2 if len(near.encode()) > 2.5 * len(near) else SNIPPET
    return _tagged(escape(_EMPHASIS.sub("", _around(text, spans, room))))


def excerpt(text: str, spans: Sequence[Span]) -> SafeString:
    """As prose: all of a passage, unless it is as long as a chapter."""
    html = _tagged(render(_around(text, spans, EXCERPT)))
    # A dialog scrolls to what it gives the focus.
    return SafeString(html.replace("<mark>", '<mark tabindex="-1" autofocus>', 1))


def _around(text: str, spans: Sequence[Span], room: int) -> str:
    """The stretch that shows the most different matches, from the start of a sentence if it can."""

    def variety(at: int) -> int:
        near = (s for s in spans[at : at + 8] if s[1] <= spans[at][0] + room * 2 // 3)
        return len({text[start:end].lower() for start, end in near})

    first, last = spans[max(range(len(spans)), key=variety)] if spans else (0, 0)
    start, opening = max(0, first - room // 3) if len(text) > room else 0, ""
    if start:
        if (sentence := _BREAK.search(text, start, first + 1)) and sentence.end() <= first:
            start = sentence.end()
        else:
            start, opening = text.find(" ", start, first) + 1 or start, "…"
    end = max(start + room, last)
    if end < len(text):
        end = sentences.cut(text, max(last, end - room // 5), end, [r"\s"])
    edges = [start, *(min(at, end) for span in spans if start <= span[0] < end for at in span), end]
    pieces = [text[a:b].replace(_OPEN, "").replace(_CLOSE, "") for a, b in pairwise(edges)]
    pieces[1::2] = [_OPEN + piece + _CLOSE for piece in pieces[1::2]]
    return opening + "".join(pieces).rstrip() + ("…" if end < len(text) else "")


def _tagged(html: str) -> SafeString:
    return SafeString(html.replace(_OPEN, "<mark>").replace(_CLOSE, "</mark>"))
