"""Reading what is chosen on the map, without going there."""

from itertools import groupby
from operator import attrgetter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, playable
from stories.addresses import number
from stories.history import line, storylines
from stories.history.change import current
from stories.history.comparing import Pair, compare
from stories.history.line import Line, snapshot
from stories.models import Branch, Head
from storyteller.map import labels

TURNS = 10  # On a page.
LAST_WORDS = 160  # Characters shown of what both lines share.
LONGEST = 20_000  # Characters shown of one passage.


@require_safe
def storyline(request: MemberRequest, story_id: int, storyline_id: int = 0) -> HttpResponse:
    """A kept storyline, or the current line, which that may have become since it was chosen."""
    story = playable(request, story_id)
    with snapshot():
        head = current(story_id).head
        context = {"story": story, "head": head, "longest": LONGEST}
        turn = number(request, "turn")
        if branch := storylines.kept(story_id).filter(pk=storyline_id).first():
            context |= _kept(branch, turn, both="compare" in request.GET)
        elif not storyline_id or story.branches.filter(pk=storyline_id).exists():
            context |= _current(head, turn)
        else:
            return render(request, "map/gone.html")
    return render(request, "map/storyline.html", context)


@require_safe
def save_point(request: MemberRequest, story_id: int, pk: int) -> HttpResponse:
    story = playable(request, story_id)
    with snapshot():
        head = current(story_id).head
        point = story.save_points.select_related("passage").filter(pk=pk).first()
    context = {"story": story, "head": head, "point": point, "longest": LONGEST}
    return render(request, "map/save_point.html" if point else "map/gone.html", context)


def _kept(branch: Branch, turn: int, *, both: bool) -> dict[str, Any]:
    told = storylines.described(branch)
    comparison = compare(branch.story_id, told.end_id)
    first, last = comparison.first_turn, told.last_turn
    label = labels.of_storyline(told, first)
    if both:
        # The current line may answer a move that the kept storyline left unanswered.
        first = min([first, *(passage.turn for passage in line.after(comparison.shared, 1))])
        last = max(last, comparison.tip.turn)
    page = _page(first, last, turn)
    return {
        "label": label,
        "storyline": told,
        "pk": branch.pk,
        "address": f"map/storylines/{branch.pk}/",
        "both": both,
        "page": page,
        "tip_turn": comparison.tip.turn,
        "shared": _last_words(comparison.shared.text) if page["start"] == first else "",
        "pairs": comparison.pairs(page["start"], page["end"], both=both),
    }


def _last_words(text: str) -> str:
    text = text.strip()
    if len(text) <= LAST_WORDS:
        return text
    # From the start of a word, in a script that has spaces.
    return "…" + text[-LAST_WORDS:].split(maxsplit=1)[-1]


def _current(head: Head, turn: int) -> dict[str, Any]:
    tip = line.tip(head.story_id)
    page = _page(1, tip.turn, turn or head.passage.turn)
    passages = Line.to(tip).turns(page["start"], page["end"])
    return {
        "label": labels.Label(labels.of_line(tip.branch.name), labels.turns(1, tip.turn)),
        "pk": tip.branch_id,
        "address": "map/line/",
        "page": page,
        "pairs": [Pair(n, [], list(each)) for n, each in groupby(passages, attrgetter("turn"))],
    }


def _page(first: int, last: int, turn: int) -> dict[str, Any]:
    """The page that holds `turn`, and a turn on each page around it."""
    turn = max(first, min(turn, last))
    start = turn - (turn - first) % TURNS
    end = min(start + TURNS - 1, last)
    return {
        "turn": turn,
        "start": start,
        "end": end,
        "turns": labels.turns(start, end),
        "first": first if start > first else None,
        "earlier": start - TURNS if start > first else None,
        "later": end + 1 if end < last else None,
        "last": last if end < last else None,
    }
