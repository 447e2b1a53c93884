"""Reading a model's answer, which may be cut short, or not be what was asked for."""

import re
from dataclasses import dataclass

from memory import sentences
from memory.answers import line_of, salvage
from memory.summaries import questions
from memory.summaries.grounding import grounded

# A summary may put things in its own words. A memory is told to the narrator as true, by itself.
SUMMARY_SHARE = 0.5
FACT_SHARE = 0.75
LONGEST_FACT = 300  # Characters.
# Recalled many turns later, it would be taken for whoever is in that scene.
NAMELESS = re.compile(r"(He|She|They|His|Her|Their) [a-z]")


@dataclass(frozen=True)
class Answer:
    summary: str = ""
    facts: tuple[str, ...] = ()


def read(answer: str, source: str) -> Answer:
    """As much of the answer as is whole, and is borne out by `source`."""
    whole, begun = salvage(answer), salvage(answer, cut_strings=True)
    told: list[str] = []
    for key in ("summary", *questions.STEPS):
        found = sentences.split(f"{line_of(begun.get(key))} ".lstrip())
        told += found if key in whole else filter(sentences.is_finished, found)
    listed = whole.get("facts")
    facts = [line_of(fact).rstrip(",;") for fact in listed] if isinstance(listed, list) else []
    facts = grounded((fact for fact in facts if len(fact) <= LONGEST_FACT), source, FACT_SHARE)
    summary = "".join(grounded(told, source, SUMMARY_SHARE)).strip()
    new = [fact for fact in facts if not (_is_copied(fact, source) or NAMELESS.match(fact))]
    return Answer(summary or " ".join(facts), tuple(new[: questions.FACTS]))


def _is_copied(fact: str, source: str) -> bool:
    """Recall has the story's own words already, and out of its place "He is my father" misleads."""
    return re.search(re.escape(fact.rstrip(".!。！")) + r"[^\w\s]", source) is not None
