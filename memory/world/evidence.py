"""What a passage itself shows about a claim. All of it works on names and punctuation."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from memory import sentences
from memory.words import split
from memory.world.small_words import ARTICLES, DOUBTS, LINKS, PRONOUNS

SPEECH = re.compile(r'"[^"\n]*"?|„[^“”\n]*[“”]?|“[^”\n]*”?|«[^»\n]*»?|「[^」\n]*」?|^—.*', re.M)
LONGEST_QUOTE = 240  # Characters. The model must read it again.
ENDING = 2  # Letters that a grammatical ending may change.


def words_of(text: str) -> list[str]:
    """Those that carry its meaning."""
    return [w for w in split(text) if w[0].isalnum() and w not in ARTICLES and w not in LINKS]


def share_in(name: str, words: Iterable[str]) -> float:
    """How much of a name is among these words, from 0 to 1."""
    own, others = words_of(name), set(words)
    found = sum(word in others or any(_alike(word, other) for other in others) for word in own)
    return found / len(own) if own else 0


def _alike(word: str, other: str) -> bool:
    stem = max(len(word), len(other)) - ENDING
    return stem >= 4 and word[:stem] == other[:stem]


def tidy_name(name: str) -> str:
    """Without its article. A pronoun names nothing."""
    words = name.strip(" .,;:!。").split()
    if len(words) > 1 and words[0].casefold() in ARTICLES:
        del words[0]
    tidied = " ".join(words)
    return "" if set(words_of(tidied)) <= PRONOUNS else tidied


def known_as(name: str, known: Iterable[str]) -> str | None:
    """The one known name that this is a longer or a shorter form of."""
    own = set(words_of(name))
    forms = {each: set(words_of(each)) for each in known}
    same = [each for each, words in forms.items() if words == own]
    alike = same or [each for each, words in forms.items() if words <= own or own <= words]
    return alike[0] if own and (same or len(alike) == 1) else None


@dataclass(frozen=True)
class Mention:
    share: float  # Of the name's words.
    sentence: str
    quote: str  # With the sentence after it, which often tells how things turned out.
    is_plain: bool  # Narrated in full: not spoken, asked about, denied or doubted.
    comes_first: bool = False


class Text:
    """A passage, sentence by sentence."""

    def __init__(self, text: str) -> None:
        # Blanked, not cut, so that a speech of several sentences keeps its place.
        narrated = SPEECH.sub(lambda speech: " " * len(speech[0]), text)
        ends = accumulate(map(len, sentences.split(text)), initial=0)
        spans = [(start, end) for start, end in pairwise(ends) if text[start:end].strip()]
        self.sentences = [text[start:end].strip() for start, end in spans]
        self.narrated = [narrated[start:end] for start, end in spans]
        self._words = [set(split(sentence)) for sentence in self.sentences]
        self.words = set().union(*self._words)

    def mention(self, name: str) -> Mention:
        """The sentence that names it best. Of equals, the first that is narrated."""
        if not (whole := share_in(name, self.words)):
            return Mention(whole, "", "", False)
        shares = [
            (share_in(name, words), share_in(name, split(narrated)), -index)
            for index, (words, narrated) in enumerate(zip(self._words, self.narrated, strict=True))
        ]
        share, told, place = max(shares)
        around = slice(-place, 2 - place)
        doubted = DOUBTS.intersection(split(" ".join(self.narrated[around])))
        asked = any(mark in self.narrated[-place] for mark in "?？؟")
        quote = " ".join(self.sentences[around])[:LONGEST_QUOTE]
        sentence = self.sentences[-place][:LONGEST_QUOTE]
        opens = share_in(name, words_of(sentence)[:1]) > 0
        return Mention(share, sentence, quote, told == 1 and not doubted and not asked, opens)
