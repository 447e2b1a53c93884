"""Which letters count as the same, in any script."""

import re
import unicodedata
from itertools import accumulate

lazy import regex

# Nothing marks where a word ends in these scripts, so each character stands as one.
# Korean has spaces, but joins its particles to the noun.
UNSPACED_SCRIPTS = (
    r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
    r"\p{Myanmar}\p{Tibetan}]"
)
# What differs only by keyboard or by case: apostrophes, Turkish i, and invisible hints.
_ALIKE = {"’": "'", "ʼ": "'", "ı": "i", "i\u0307": "i", "\u00ad": "", "\ufe0f": "", "\0": " "}
_ANY_ALIKE = re.compile("|".join(_ALIKE))

# Marks that people leave out as they type: accents, Hebrew points, Arabic vowels and stretching.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_PLAINER = str.maketrans("øłđðħٱىیکةךםןףץ", "olddhاييكهכמנפצ") | str.maketrans(
    {"æ": "ae", "œ": "oe"}
)
_NARROW_KANA = re.compile("[\uff66-\uff9f]+")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_ASCII = bytes(
    code if code > 127 else ord(chr(code).lower() if chr(code).isalnum() else " ")
    for code in range(256)
)


def fold(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _ANY_ALIKE.sub(lambda found: _ALIKE[found[0]], folded)


def composed(text: str) -> str:
    """The same text to the eye, with each letter in one character so that it can be spelled."""
    if text.isascii():
        return text
    wide = _NARROW_KANA.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", wide)


def spell(text: str) -> str:
    """A composed text as it is searched: no case or accents, and spaces for its punctuation.

    A character that stands as a word by itself has a tab on each side.
    """
    plain = text.encode().translate(_ASCII).decode()
    if plain.isascii():
        return plain
    return _BEYOND_ASCII.sub(lambda run: run[0].translate(_spellings), plain)


def spelled_ends(text: str) -> range | list[int]:
    """Where each character of a text ends in its spelling."""
    if text.isascii():
        return range(1, len(text) + 1)
    return list(accumulate(map(len, map(_spellings.__getitem__, map(ord, text)))))


class _Spellings(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = fold(chr(code))
        if letter != "й":  # A letter of its own, where ё is often typed as е.
            bare = _OPTIONAL.sub("", unicodedata.normalize("NFD", letter))
            letter = unicodedata.normalize("NFC", bare).translate(_PLAINER)
        spelled = self[code] = "".join(map(_placed, letter)) if code > 127 else spell(chr(code))
        return spelled


def _placed(letter: str) -> str:
    kind = unicodedata.category(letter)
    if kind[0] in "LMN":
        return f"\t{letter}\t" if regex.match(UNSPACED_SCRIPTS, letter) else letter
    return {"So": f"\t{letter}\t", "Cf": ""}.get(kind, " ")  # Emoji; invisible hints.


_spellings = _Spellings()


def printable(text: object) -> str:
    """One line that cannot steer a terminal, and has no NUL or half of a character."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
