"""What a player typed, as words and phrases. Nothing but quotation marks has a meaning."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import islice

from django.utils.translation import gettext as _

from memory.recall.words import terms as telling_words
from stories.letters import composed, spell, spelled_ends
from storyteller.search.index import couples, pairs

LONGEST = 300  # Characters.
SHORTEST_START = 3  # A shorter word starts too many others.
MOST_MARKS = 200  # For each word, in one passage.

_PART = re.compile(r'["“”„«»「『]([^"“”„«»「」『』]*)["“”«»」』]?|([^\s"“”„«»「『、，]+)')
_GAP = re.compile(r"(\s+)")
# These scripts write "the", "and", "in" and the like as part of the next word.
_JOINED = {
    "ARABIC": "ال و وال ب بال ل لل ف فال كال",
    "HEBREW": "ה ו ב ל מ ש כ וה וב ול מה שה שב",
}

Span = tuple[int, int]


class TooLong(Exception):
    def __init__(self) -> None:
        super().__init__(_("Search for at most %(most)d characters.") % {"most": LONGEST})


@dataclass(frozen=True)
class Part:
    """A word or a phrase."""

    match: str  # For the index, which knows a passage's words but not their order.
    pattern: re.Pattern[str]  # For a passage's spelling, which settles it.


class Query:
    """A passage must have every part."""

    def __init__(self, typed: str) -> None:
        if len(typed) > LONGEST:
            raise TooLong
        found = dict.fromkeys(_PART.findall(composed(typed)))
        spelled = ((spell(phrase or word), bool(phrase)) for phrase, word in found)
        self.parts = [_part(words, is_exact) for words, is_exact in spelled if words.strip()]
        self.match = " AND ".join(part.match for part in self.parts)

    def __bool__(self) -> bool:
        return bool(self.parts)

    def spans(self, text: str) -> list[Span]:
        """Where it is in a composed text, in order. Nowhere, unless every part is there."""
        spelled = f" {spell(text)} "
        found: list[Span] = []
        for part in self.parts:
            if not (match := part.pattern.search(spelled)):
                return []
            matches = part.pattern.finditer(spelled, match.start())
            found += (each.span() for each in islice(matches, MOST_MARKS))
        ends = spelled_ends(text)
        spans: list[Span] = []
        for first, last in sorted(found):
            start, end = bisect_right(ends, first - 1), bisect_left(ends, last - 1) + 1
            while end < len(text) and unicodedata.category(text[end])[0] == "M":
                end += 1  # A mark stays with its letter.
            if spans and start <= spans[-1][1]:
                start, before = spans.pop()
                end = max(end, before)
            spans.append((start, end))
        return spans


def _part(spelled: str, is_exact: bool) -> Part:
    words = spelled.split()
    # Characters that touch must touch in the passage too. Any other gap is as good as another.
    pattern = _GAP.sub(lambda gap: gap[0] if gap[0] == "\t\t" else r"\s+", spelled.strip())
    # Spelling leaves nothing that means anything to FTS5 or in a pattern.
    terms = [f'"{term}"' for term in words + pairs(spelled) + (couples(words) if is_exact else [])]
    last = words[-1]
    if not is_exact and len(last) >= SHORTEST_START and telling_words(last):
        terms[len(words) - 1] += "*"
        pattern += r"\S*"
    script = unicodedata.name(words[0][0], "").partition(" ")[0]
    if not is_exact and len(words[0]) > 1 and script in _JOINED:
        joined = _JOINED[script].split()
        terms[0] = "({})".format(" OR ".join(f'"{each}{terms[0][1:]}' for each in ["", *joined]))
        pattern = rf"(?<=\s)(?:{'|'.join(joined)})?{pattern}"
    else:
        # A pattern that opens with plain letters is found several times as fast.
        pattern = pattern.replace(words[0], rf"{words[0]}(?<=\s{words[0]})", 1)
    return Part(" AND ".join(dict.fromkeys(terms)), re.compile(rf"{pattern}(?=\s)"))
