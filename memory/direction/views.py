"""The card under the story, and the setting for how often it comes."""

import zlib

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory.direction import situation
from memory.direction.chores import OFFERED
from memory.direction.forms import AnswerForm, IntervalForm
from memory.direction.models import DIRECTION_LENGTH
from stories.access import MemberRequest, playable
from stories.history.change import current
from stories.history.line import Line, snapshot
from stories.models import Passage

CARD = "direction/card.html"


@require_safe
def card(request: MemberRequest, story_id: int) -> HttpResponse:
    with snapshot():
        return _card(request, _head(request, story_id))


@require_POST
@transaction.atomic
def suggest(request: MemberRequest, story_id: int) -> HttpResponse:
    head = _head(request, story_id)
    situation.ask(head)
    return _card(request, head)


@require_POST
@transaction.atomic
def answer(request: MemberRequest, story_id: int) -> HttpResponse:
    head = _head(request, story_id)
    form = AnswerForm(request.POST)
    typed = request.POST.get("direction", "")
    if _is_stale(request, head):
        problem = _("The story has changed somewhere else, so nothing was chosen. Choose again.")
        return _card(request, head, problem=problem, typed=typed)
    if "dismiss" in request.POST:
        situation.answer(head, "")
    elif form.is_valid():
        situation.answer(head, form.cleaned_data["direction"])
    else:
        return _card(request, head, problem=str(form.errors["direction"][0]), typed=typed)
    return _card(request, head)


@require_http_methods(["GET", "POST"])
def story_interval(request: MemberRequest, story_id: int) -> HttpResponse:
    return _interval(request, playable(request, story_id).pk)


@require_http_methods(["GET", "POST"])
def household_interval(request: HttpRequest) -> HttpResponse:
    """Whoever mounts it decides who may change the household's settings."""
    return _interval(request, None)


def _interval(request: HttpRequest, story_id: int | None) -> HttpResponse:
    data = {"was": request.POST.get("was")} if "clear" in request.POST else request.POST
    form = IntervalForm(data if request.method == "POST" else None, story_id)
    if saved := form.commit():
        form = IntervalForm(None, story_id)
    return render(request, "direction/interval.html", {"form": form, "saved": saved})


def _head(request: MemberRequest, story_id: int) -> Passage:
    return current(playable(request, story_id).pk).head.passage


def _is_stale(request: HttpRequest, head: Passage) -> bool:
    """Whether the card was answered elsewhere. Playing on under it does not make it stale."""
    return request.POST.get("after") != situation.on(Line.to(head)).name


def _card(
    request: HttpRequest, head: Passage, *, problem: str = "", typed: str = ""
) -> HttpResponse:
    line = Line.to(head)
    now = situation.on(line)
    directions = now.suggestion.directions if now.suggestion else None
    is_fresh = now.is_new or bool(now.suggestion and now.suggestion.pk == head.pk)
    is_narrating = now.is_open and current(head.story_id).narration is not None
    context = {
        "now": now,
        "is_open": now.is_open,
        # If the player plays on, it folds to one line and leaves the screen to the story.
        "is_unfolded": is_fresh and not is_narrating,
        "is_blank": not head.depth,
        "directions": directions,
        # Until the model has answered, or if it can't, the threads themselves are offered.
        "threads": situation.threads(line)[:OFFERED] if now.is_open and not directions else [],
        "longest": DIRECTION_LENGTH,
    }
    place = f"{head.pk if now.is_open else 0}:"
    mark = place + str(zlib.crc32(render_to_string(CARD, context).encode()))
    shown = request.GET.get("shown", "")
    if mark == shown:
        return HttpResponse(status=204)  # Redrawing would fold it, and take the focus away.
    # An unfolded card sends its field. News from the model must not fold it under the player.
    if "direction" in request.GET and shown.startswith(place) and not is_narrating:
        context["is_unfolded"] = True
    if request.method == "POST":
        is_open = now.is_open or bool(typed)
        context |= {"is_open": is_open, "is_unfolded": True, "problem": problem, "typed": typed}
    return render(request, CARD, context | {"mark": mark})
