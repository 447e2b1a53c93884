"""Keeping a move the player's own.

Told "I take the key", the smallest models have someone else take it about half the time, however
they are asked. They keep to the player if their reply has to begin with "you".
"""

import re
from collections.abc import Sequence

from stories.models import Kind, Passage, Story

OPENINGS = ("You ", "As you ", "When you ")
OWN_DEED = re.compile(r"\s*I[ '’]", re.IGNORECASE)
# A single quote also ends "the boys’", so it closes speech only after a mark.
SPEECH = re.compile(
    r"""“[^”]*”?|"[^"]*"?|«[^»]*»?|(?<!\w)['‘].*?(\W['’]|$)|^[—–-].*""", re.MULTILINE
)
YOU = re.compile(r"\byour?\b", re.IGNORECASE)
TOLD_OTHERWISE = re.compile(
    r"""\b(first|third|1st|3rd)[- ]person\b|(never|not|n['’]t) [\w ]{0,30}["“'‘]you\W""",
    re.IGNORECASE,
)
RECENT, SAMPLE = 12, 1000  # Passages, and characters of each.


def openings(story: Story, passages: Sequence[Passage]) -> Sequence[str]:
    """How the reply to the last passage may begin, if it is a deed in a story told to "you"."""
    if not (passages and passages[-1].kind == Kind.DO and OWN_DEED.match(passages[-1].text)):
        return ()
    set_up = (story.instructions, story.premise, story.persona, story.authors_note)
    if any(map(TOLD_OTHERWISE.search, set_up)):
        return ()
    told = [passage.text[:SAMPLE] for passage in passages[-RECENT:] if not passage.is_input]
    addressed = sum(bool(YOU.search(SPEECH.sub("", text))) for text in told)
    return OPENINGS if addressed * 2 > len(told) else ()
