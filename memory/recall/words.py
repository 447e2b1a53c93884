"""Cutting text into pieces, and pieces into the terms that they are found by."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Set

import regex
import Stemmer

from memory import sentences
from stories.letters import UNSPACED_SCRIPTS

SHORTEST, LONGEST = 40, 280  # A piece, in bytes of UTF-8, which tokens follow more than letters.
SAME_FACT = 0.75
ASKED = 1000  # Characters, from the end of the move or of the newest passage.

_SENTENCE_END = re.compile(rf"{sentences.GAP}(?![a-z])|\n\s*\n\s*|\n(?=[-*#>|])")
_PAUSES = (r"[;:]\s|[—；\n]", r",\s|[，、]", r"\s")
_UNSPACED = rf"[{UNSPACED_SCRIPTS}&&[\p{{L}}\p{{M}}\p{{N}}]]"
_RUN = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_PLAIN_WORD = re.compile("[a-z0-9]+")
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
# In other languages, rarity alone decides what a word is worth.
_GRAMMAR = """
    a about after again against all also am an and any are as at be because been before being both
    but by can could d did didn do does doesn don down each else ever for from had has have he her
    here hers him himself his how i if in into is isn it its itself just ll m may me might more most
    much must my myself no nor not now of off on once only onto or other our out over own re s shall
    she should so some such t than that the their them then there these they this those though
    through to too until up upon us ve very was wasn we were what when where whether which while who
    whom whose why will with would yet you your yourself
"""
_UNTELLING = frozenset(_GRAMMAR.split())
_english, _russian = Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")
_stemming = threading.Lock()  # A stemmer has state.


def split(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each piece starts and ends, with no gaps. Even an empty text has one."""
    while True:
        ahead = text[start : start + LONGEST].encode()[:LONGEST].decode(errors="ignore")
        end = start + _first_piece(ahead, is_all=start + len(ahead) == len(text))
        yield start, end
        if (start := end) == len(text):
            return


def _first_piece(text: str, *, is_all: bool) -> int:
    for found in _SENTENCE_END.finditer(text):
        if len(text[: found.end()].encode()) >= SHORTEST:
            return found.end()
    return len(text) if is_all else sentences.cut(text, len(text) // 3, len(text), _PAUSES)


def terms(text: str) -> list[str]:
    """Stems, without case or accents, each once. Scripts without spaces give pairs of letters."""
    pairs: list[str] = []
    if text.isascii():
        words = _PLAIN_WORD.findall(text.lower())
    else:
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        words = []
        for run, word in _RUN.findall(unicodedata.normalize("NFC", bare)):
            if word:
                words.append(word)
            else:
                pairs += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
                pairs += _HAN.findall(run)  # One character is often a whole word.
    telling = [word[:40] for word in words if word not in _UNTELLING]
    with _stemming:
        stems = [(_english if word.isascii() else _russian).stemWord(word) for word in telling]
    return list(dict.fromkeys(stems + pairs))


def gist(text: str) -> str:
    """What is embedded of a move. With its mark, a question would be near to every other."""
    return text[-ASKED:].strip().rstrip(".?？。؟") or text


def repeats(these: Set[str], those: Set[str]) -> bool:
    """Whether two sets of terms tell much the same fact."""
    return len(these & those) >= SAME_FACT * len(these | those)
