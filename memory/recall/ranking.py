"""Which of the pieces found are worth their tokens. The figures come from the tuning sets."""

import re
from dataclasses import dataclass

from memory.recall import words
from memory.recall.search import Found, Search
from stories.models import Kind

WORDS_BESIDE_MEANING = 0.05
WORDS_AGAINST_MEANING = 0.55  # For what the model misses: a made-up name, another language.
NUDGE = 0.05  # For a memory, and against an old move, which is like a new one just by its form.
QUESTION_MARK = re.compile("[?？؟]")
# In English, a move that puts a question in other words.
SEEKS = re.compile(
    r"\b(wonder|recall|recollect|remember|think|find|fetch|retrieve|seek|need"
    r"|(look|search|hunt)\w* (\w+ )?for|(ask|tell)\w* (\w+ ){0,2}about)\b",
    re.IGNORECASE,
)
SMALL_TALK = 0.6  # A question whose terms weigh less, such as "Who are you?", names nothing.
MISSES = 3


@dataclass(frozen=True)
class Appetite:
    least: float
    behind_best: float  # So that a clear winner comes alone.
    most: int


QUESTION = Appetite(least=0.05, behind_best=0.27, most=24)
# Such words are common, and each piece is read before the first word and fills the window.
SEEKING = Appetite(least=0.05, behind_best=0.27, most=7)
MOVE = Appetite(least=0.3, behind_best=0.1, most=2)
NO_MOVE = Appetite(least=0.5, behind_best=0, most=1)


@dataclass(frozen=True)
class Ranked:
    """Pieces with their scores, best first."""

    worthy: list[tuple[float, Found]]
    misses: list[tuple[float, Found]]


def rank(search: Search, move: str) -> Ranked:
    appetite = _appetite(move, search.weight)
    is_asking = appetite in (QUESTION, SEEKING)
    scored = [
        (_score(piece), piece)
        for piece in search.found
        if not _is_old_move(piece) or (is_asking and not piece.terms <= search.terms)
    ]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].depth, pair[1].id))
    ranked = Ranked([], [])
    for score, piece in scored:
        if any(words.repeats(piece.terms, p.terms) for _, p in (*ranked.worthy, *ranked.misses)):
            continue
        least = max(appetite.least, scored[0][0] - appetite.behind_best)
        is_worthy = score >= least and len(ranked.worthy) < appetite.most
        (ranked.worthy if is_worthy else ranked.misses).append((score, piece))
        if len(ranked.misses) == MISSES:
            break
    return ranked


def _appetite(move: str, weight: float) -> Appetite:
    if weight >= SMALL_TALK and QUESTION_MARK.search(move):
        return QUESTION
    if weight >= SMALL_TALK and SEEKS.search(move):
        return SEEKING
    return MOVE if move else NO_MOVE


def _score(piece: Found) -> float:
    score = piece.shared * min(piece.rarity, 1)
    if piece.nearness is not None:
        both = piece.nearness + WORDS_BESIDE_MEANING * piece.shared
        score = max(both, WORDS_AGAINST_MEANING * score)
    nudge = NUDGE * (bool(piece.memory_id) - _is_old_move(piece))
    return score + nudge - piece.charge / 100


def _is_old_move(piece: Found) -> bool:
    return piece.kind == Kind.DO and not piece.memory_id
