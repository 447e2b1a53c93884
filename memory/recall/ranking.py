"""Which of the pieces found are worth their tokens."""

from dataclasses import dataclass

from memory.recall import words
from memory.recall.search import Found

WORDS = 0.2
LEAST = 0.35
LEAST_BY_WORDS = 0.3
MOST = 5


@dataclass(frozen=True)
class Ranked:
    """Pieces with their scores, best first."""

    worthy: list[tuple[float, Found]]
    rest: list[tuple[float, Found]]


def rank(found: list[Found], text: str, *, is_move: bool) -> Ranked:
    distinct: list[tuple[float, Found]] = []
    for piece in sorted(found, key=lambda piece: (-_score(piece), -piece.depth, piece.id)):
        if not any(words.repeats(piece.terms, other.terms) for _, other in distinct):
            distinct.append((_score(piece), piece))
    count = sum(score >= LEAST for score, _ in distinct[:MOST])
    return Ranked(distinct[:count], distinct[count:])


def _score(piece: Found) -> float:
    return piece.shared if piece.nearness is None else piece.nearness + WORDS * piece.shared
