"""Counting tokens without a tokenizer, which Ollama does not offer."""

import math
import string
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from django.db.models import QuerySet

from stories.prepared import first, prepared
from storyteller.engines.protocol import Message
from storyteller.narration.models import Calibration

PER_MESSAGE = 5  # A chat template's own tokens.
LETTERS = (string.ascii_letters + " ").encode()
ASCII = bytes(range(128))
TOO_FEW_TO_LEARN_FROM = 150
USUAL_PICTURE = 300


@dataclass(frozen=True)
class Meter:
    """Digits and punctuation count one each. The rest starts high, and follows the server."""

    per_letter: float = 0.25
    per_other_byte: float = 1.0  # No tokenizer spends more than a token on a byte.
    per_picture: int | None = None  # Measured on its own, so that it does not blur those rates.

    @classmethod
    def of(cls, story_id: int, model: str) -> Self:
        return cls(*first(_rates(story_id, model)) or ())

    def save(self, story_id: int, model: str) -> None:
        Calibration.objects.update_or_create(story_id=story_id, model=model, defaults=asdict(self))

    @property
    def picture(self) -> int:
        return self.per_picture or USUAL_PICTURE

    def cost(self, text: str) -> int:
        letters, marks, other = _bytes_by_kind(text)
        return math.ceil(letters * self.per_letter + marks + other * self.per_other_byte)

    def total(self, prompt: Sequence[Message]) -> int:
        pictures = sum(len(message.pictures) for message in prompt) * self.picture
        return pictures + sum(self.cost(message.content) + PER_MESSAGE for message in prompt)

    def corrected(self, prompt: Sequence[Message], counted: int) -> Self:
        """Agree with the server's count of a prompt, by changing the rate that weighs most."""
        error = counted - self.total(prompt)
        if counted < TOO_FEW_TO_LEARN_FROM or abs(error) < counted / 200:
            return self
        letters, _, other = _bytes_by_kind("".join(message.content for message in prompt))
        if other * self.per_other_byte > letters * self.per_letter / 2:
            return replace(self, per_other_byte=_plausible(self.per_other_byte + error / other))
        return replace(self, per_letter=_plausible(self.per_letter + error / letters))

    def tail(self, text: str, tokens: int) -> int:
        """How many of the last characters cost at most `tokens`."""
        length = min(len(text), max(tokens, 0) * 10)
        while length and (cost := self.cost(text[-length:])) > tokens:
            length = min(length - 1, length * tokens // cost)
        return length


@prepared
def _rates(story_id: int, model: str) -> QuerySet[Calibration, tuple[float, float, int | None]]:
    rates = Calibration.objects.filter(story=story_id, model=model)
    return rates.values_list("per_letter", "per_other_byte", "per_picture")


def _bytes_by_kind(text: str) -> tuple[int, int, int]:
    encoded = text.encode()
    not_letters = encoded.translate(None, LETTERS)
    other = len(not_letters.translate(None, ASCII))
    return len(encoded) - len(not_letters), len(not_letters) - other, other


def _plausible(rate: float) -> float:
    return min(max(rate, 0.1), 1.0)
