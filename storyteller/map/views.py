"""The map and its list. Looking changes nothing, but it shows more than a reader may see."""

import re
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, playable
from stories.addresses import number
from stories.history import storylines, survey
from stories.history.change import current
from stories.history.line import snapshot
from stories.models import Branch
from stories.prepared import prepared
from storyteller.map import drawing, labels
from storyteller.map.choosing import Mark, choose
from storyteller.map.layout import Row, Stop, lay_out

PER_PAGE = 20
DEEPEST_ZOOM = 20

_WINDOW = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


@require_safe
def story_map(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    # Each zoom adds its turns to the address, so that zooming out retraces it.
    zooms = [(int(a), int(b)) for a, b in _WINDOW.findall(request.GET.get("turns", ""))]
    zooms = zooms[-DEEPEST_ZOOM:]
    window = zooms[-1] if zooms else None
    with snapshot():
        head = current(story_id).head
        found = survey.survey(story_id)
        marks: list[Mark] = [*found.forks.values(), *survey.save_points(story_id, found)]
        within = (
            [mark for mark in marks if window[0] <= mark.turn <= window[1]] if window else marks
        )
        wanted = found.forks.get(number(request, "show"))
        choice = choose(within, page=number(request, "page", 1), wanted=wanted)
        layout = lay_out(found, head.passage.turn, choice)

    length = max(1, layout.rows[-1].turn, *(mark.turn for mark in marks))
    rows = zip(layout.rows, drawing.slices(layout), strict=True)
    context = {
        "revision": head.revision,
        "rows": [_shown(row, found, zooms) | {"svg": svg} for row, svg in rows],
        "overview": drawing.overview(marks, head.passage.turn, found.last_turn, length, window),
        "length": f"{length:,}",
        "kept": len(found.forks),
        "kept_count": f"{len(found.forks):,}",
        "window": window and labels.turns(*window),
        "address": _address(zooms),
        "wider": _address(zooms[:-1]),
        "wanted": wanted,
        "choice": choice,
    }
    return render(request, "map/drawing.html", context)


def _address(zooms: list[tuple[int, int]]) -> str:
    return "map/?turns=" + ",".join(f"{first}-{last}" for first, last in zooms)


def _shown(row: Row, found: survey.Survey, zooms: list[tuple[int, int]]) -> dict[str, Any]:
    kind, line_id = row.stop.name.lower(), row.strands[0].pk
    shown = labels.of_row(row, found)._asdict() | {"kind": kind, "turn": f"{row.turn or 1:,}"}
    if row.stretch:
        zoom = _address([*zooms, (row.stretch.first, row.stretch.last)])
        return shown | {"id": f"stretch-{row.turn}", "zoom": zoom, "look": ""}
    if row.saved:
        look = f"map/save-points/{row.saved.pk}/"
        return shown | {"id": f"save-{row.saved.pk}", "zoom": "", "look": look}
    look = f"map/storylines/{line_id}/" if line_id else "map/line/"
    # A storyline opens where it parts, and any other place at its own turn.
    look += "" if row.stop == Stop.END else f"?turn={row.turn or 1}"
    return shown | {"id": f"{kind}-{line_id}", "zoom": "", "look": look}


@prepared
def _kept_before(story_id: int, pk: int) -> QuerySet[Branch, tuple[int, int]]:
    """Each with the depth at which it forks."""
    kept = storylines.kept(story_id).filter(pk__lt=pk)
    return kept.values_list("pk", Coalesce("forked_from__depth", 0))[: PER_PAGE + 1]


@require_safe
def listed(request: MemberRequest, story_id: int, kind: str | None = None) -> HttpResponse:
    """Save points and kept storylines, newest first, or the next page of one of the two."""
    story = playable(request, story_id)
    before = number(request, "before", 2**63 - 1)
    save_points = story.save_points.select_related("passage").filter(pk__lt=before).order_by("-pk")
    with snapshot():
        page = dict(_kept_before(story_id, before))
        forks = survey.survey(story_id, min(page.values())).forks if page else {}
        described = storylines.describe({pk: forks[pk].first_depth for pk in page})
        context = {
            "story": story,
            "size": PER_PAGE,
            "save_points": save_points[: PER_PAGE + 1],
            "storylines": [
                (described[pk], labels.of_storyline(described[pk], forks[pk].turn)) for pk in page
            ],
        }
        return render(request, f"play/{kind or 'saved'}.html", context)
