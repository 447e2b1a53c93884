"""The World panel, its dialogs, and the tracker editor."""

import secrets
from typing import Any

from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory import cast
from memory.world import describing, events, recording, state
from memory.world.folding import State, key_of
from memory.world.forms import TrackerForm, version_of
from memory.world.models import Status, World
from memory.world.trackers import Tracker
from stories.access import MemberRequest, playable
from stories.history.change import current
from stories.history.line import Line, snapshot

RECENT = 20  # Passages whose suggestions are listed. Older ones stay under their turns.
SHOWN = 8  # Entries of a section, before "Show all".
TITLES = {
    "places": gettext_lazy("Where you are"),
    "people": gettext_lazy("A character"),
    "items": gettext_lazy("Something you carry"),
    "facts": gettext_lazy("A fact"),
    "threads": gettext_lazy("Something unresolved"),
}


@require_safe
def panel(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    return _panel(request, story_id)


@require_POST
def switch(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    World.objects.update_or_create(story=story, defaults={"extracts": "extracts" in request.POST})
    return _panel(request, story_id)


@require_safe
def entry(request: MemberRequest, story_id: int, section: str) -> HttpResponse:
    playable(request, story_id)
    if section not in TITLES:
        raise Http404
    with snapshot():
        change = current(story_id)
        found = state.at(change.line).section(section).get(key_of(request.GET.get("name", "")))
    context = {"head": change.head, "section": section, "title": TITLES[section], "entry": found}
    if found and section == "people":
        context["in_cast"] = cast.meant(story_id, [found.name]).get(found.name)
    return render(request, "world/entry.html", context)


@require_safe
def value(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    with snapshot():
        world, change = World.of(story_id), current(story_id)
        tracker = world.trackers.get(request.GET.get("key", ""))
        if tracker is None:
            raise Http404
        held = state.at(change.line, world).value(tracker)
    context = {"head": change.head, "tracker": tracker, "value": held}
    return render(request, "world/value.html", context)


@require_safe
def trackers(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    return _trackers(request, World.of(story_id))


@require_http_methods(["GET", "POST"])
def tracker(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    key = request.GET.get("key", "") or secrets.token_hex(4)
    with transaction.atomic() if request.method == "POST" else snapshot():
        world = World.of(story_id)
        stored = world.trackers.get(key)
        form = TrackerForm(request.POST if request.method == "POST" else None, key, stored)
        if (wanted := form.among(world.trackers)) is not None:
            recording.define(world, wanted)
            return _trackers(request, world)
    context = {"form": form, "stored": stored, "version": version_of(stored)}
    return render(request, "world/tracker.html", context)


def _trackers(request: MemberRequest, world: World) -> HttpResponse:
    rows = [(each, describing.value(each, each.start)) for each in world.trackers.values()]
    return render(request, "world/trackers.html", {"trackers": rows})


def _panel(request: MemberRequest, story_id: int) -> HttpResponse:
    with snapshot():
        world, line = World.of(story_id), current(story_id).line
        now = state.at(line, world)
        recent = _recent(line, world, now)
    people = list(now.people.values())[::-1]
    in_cast = cast.meant(story_id, (person.name for person in people))
    sections = [
        ("places", _("Where you are"), list(now.places.values()), _("Not known yet.")),
        ("people", _("Who is here"), [p for p in people if p.present], _("Nobody so far.")),
        ("items", _("What you carry"), list(now.items.values())[::-1], _("Nothing so far.")),
        ("threads", _("Unresolved"), list(now.threads.values())[::-1], _("No loose ends.")),
        ("facts", _("Facts"), list(now.facts.values())[::-1], _("None so far.")),
    ]
    if away := [person for person in people if not person.present]:
        sections.append(("people", _("Met earlier"), away, ""))
    context = {
        "world": world,
        "sections": sections,
        "story_id": story_id,
        "faces": [(name, someone.portrait) for name, someone in in_cast.items()],
        "trackers": [_reading(each, now) for each in world.trackers.values()],
        "shown": None if "all" in request.GET else SHOWN,
    }
    return render(request, "world/panel.html", context | recent)


def _reading(each: Tracker, now: State) -> dict[str, Any]:
    held, reading = now.value(each), now.readings.get(each.key)
    return {
        "tracker": each,
        "value": held,
        "text": describing.value(each, held),
        "origin": reading and reading.origin,
    }


def _recent(line: Line, world: World, now: State) -> dict[str, Any]:
    passages = line.passages(line.depth - RECENT + 1).filter(world_record__isnull=False).reverse()
    rows = passages.values_list("pk", "turn", "world_record__suggestions", "world_record__status")
    suggestions = {
        # The same person may be suggested on several turns, but each change of a number counts.
        (event, pk if isinstance(event, events.Changed) else None): {
            "passage_id": pk,
            "turn": turn,
            "mark": recording.mark_of(event),
            "text": describing.event(event, world.trackers),
        }
        for pk, turn, offered, _status in rows
        for event in events.decode(offered)
        if now.would_change(event, world.trackers)
    }
    return {
        "suggestions": list(suggestions.values()),
        "unreadable": [turn for _pk, turn, _offered, status in rows if status == Status.UNREADABLE],
    }
