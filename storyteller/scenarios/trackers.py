"""A scenario's trackers, in the World panel's own form."""

import secrets
from collections.abc import Iterable

import msgspec
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from memory.world import describing
from memory.world.forms import TrackerForm, version_of
from memory.world.trackers import Tracker
from stories.access import MemberRequest
from stories.history.line import snapshot
from stories.models import Scenario
from storyteller.scenarios.access import owned


@require_safe
def panel(request: MemberRequest, scenario_id: int) -> HttpResponse:
    return _list(request, _trackers(request, scenario_id).values())


@require_http_methods(["GET", "POST"])
def edit(request: MemberRequest, scenario_id: int) -> HttpResponse:
    key = request.GET.get("key", "") or secrets.token_hex(4)
    with transaction.atomic() if request.method == "POST" else snapshot():
        trackers = _trackers(request, scenario_id)
        stored = trackers.get(key)
        form = TrackerForm(request.POST if request.method == "POST" else None, key, stored)
        if (wanted := form.among(trackers)) is not None:
            Scenario.objects.filter(pk=scenario_id).update(trackers=msgspec.to_builtins(wanted))
            return _list(request, wanted, saved=True)
    context = {"form": form, "stored": stored, "version": version_of(stored)}
    return render(request, "scenarios/_tracker.html", context)


def _trackers(request: MemberRequest, scenario_id: int) -> dict[str, Tracker]:
    stored = msgspec.convert(owned(request, scenario_id).trackers, list[Tracker])
    return {tracker.key: tracker for tracker in stored}


def _list(request: MemberRequest, trackers: Iterable[Tracker], saved: bool = False) -> HttpResponse:
    rows = [(each, describing.value(each, each.start)) for each in trackers]
    return render(request, "scenarios/_trackers.html", {"trackers": rows, "saved": saved})
