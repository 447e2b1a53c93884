"""Finding wording that a narration has taken from those before it. It knows no language."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from memory import words
from stories.letters import fold

PHRASE = 4  # Words. Shorter runs are shared by any two pages of one language.
CHARACTERS_A_WORD = 2  # In scripts without spaces.
QUOTED = 160

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Echo:
    """A run of words that came before."""

    quote: str
    phrases: frozenset[Phrase]
    length: int  # In words.


@dataclass(frozen=True)
class Wording:
    text: str
    spans: Sequence[tuple[int, int]]  # Where each word is in the text.
    phrases: Sequence[Phrase]  # The one that starts at each word.

    def echoes(self, earlier: set[Phrase]) -> Iterator[Echo]:
        runs: list[list[int]] = []
        for start, phrase in enumerate(self.phrases):
            if phrase not in earlier:
                continue
            if runs and start < runs[-1][1]:
                runs[-1][1] = start + len(phrase)
            else:
                runs.append([start, start + len(phrase)])
        for start, end in runs:
            quote = self.text[self.spans[start][0] : self.spans[end - 1][1]]
            quote = quote[:QUOTED] + "…" * (len(quote) > QUOTED)
            yield Echo(quote, frozenset(self.phrases[start:end]) & earlier, end - start)

    def share(self, echoes: Sequence[Echo]) -> float:
        return sum(echo.length for echo in echoes) / max(len(self.spans), 1)


@lru_cache(maxsize=16)  # Each narration is looked at again after every change.
def wording(text: str) -> Wording:
    found = [word for word in words.pattern().finditer(text) if word[0][0].isalnum()]
    folded = [fold(word[0]) for word in found]
    weights = [1 if _is_character(word) else CHARACTERS_A_WORD for word in folded]
    phrases: list[Phrase] = []
    end = weight = 0
    for start in range(len(folded)):
        while weight < PHRASE * CHARACTERS_A_WORD and end < len(folded):
            weight += weights[end]
            end += 1
        # A narration that is shorter than a phrase counts as one.
        if weight < PHRASE * CHARACTERS_A_WORD and phrases:
            break
        phrases.append(tuple(folded[start:end]))
        weight -= weights[start]
    return Wording(text, [word.span() for word in found], phrases)


def _is_character(word: str) -> bool:
    """Whether it is one letter of a script without case, with any marks on it."""
    return unicodedata.category(word[0]) in ("Lo", "Lm") and sum(map(str.isalpha, word)) == 1
