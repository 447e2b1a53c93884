"""The memories in the Memory panel."""

from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory.recall import memories, progress, words
from memory.recall.forms import AddForm, EditForm, SearchForm
from memory.recall.models import Memory
from stories.access import MemberRequest, playable
from stories.history.change import current
from stories.history.line import snapshot

PER_PAGE = 20
MARKS = {
    "pin": {"pinned": True},
    "unpin": {"pinned": False},
    "forget": {"forgotten": True, "pinned": False},
    "restore": {"forgotten": False},
}


@require_safe
def panel(request: MemberRequest, story_id: int, template: str) -> HttpResponse:
    playable(request, story_id)
    return _listing(request, story_id, template, SearchForm(request.GET))


@require_safe
def status(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    with snapshot():
        context = {"progress": progress.of(current(story_id).line)}
    return render(request, "recall/progress.html", context)


@require_safe
def close(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    return render(request, "recall/editor.html")


@require_http_methods(["GET", "POST"])
def add(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    form = AddForm(request.POST if request.method == "POST" else None)
    with transaction.atomic():
        now = current(story_id)
        if form.is_valid():
            typed = form.cleaned_data
            anchor = now.line.find(typed["anchor"]) if typed["anchor"] else None
            if anchor or not typed["anchor"]:
                memories.save(
                    Memory(story=story, anchor=anchor, text=typed["text"], pinned=typed["pinned"])
                )
                return _saved(request)
            form.add_error(None, _("The story has moved, so check where this holds from."))
    return render(request, "recall/editor.html", {"form": form, "here": now.head.passage})


@require_http_methods(["GET", "POST"])
@transaction.atomic
def edit(request: MemberRequest, story_id: int, memory_id: int) -> HttpResponse:
    story = playable(request, story_id)
    if request.method == "GET":
        memory = get_object_or_404(story.memories, pk=memory_id)
        form = EditForm(initial={name: getattr(memory, name) for name in EditForm.base_fields})
        return render(request, "recall/editor.html", {"form": form, "memory": memory})
    stored = story.memories.filter(pk=memory_id).first()
    if stored is None:
        new = AddForm(request.POST)
        new.add_error(None, _("That memory has been replaced. Save again to keep this as new."))
        here = current(story_id).head.passage
        return render(request, "recall/editor.html", {"form": new, "here": here, "local": True})
    # A stale form now names the stored version, so that saving it again is a choice.
    typed = request.POST.copy()
    typed["version"] = str(stored.version)
    form = EditForm(typed)
    is_stale = request.POST.get("version") != typed["version"]
    if is_stale or not form.is_valid():
        context = {"form": form, "memory": stored, "is_stale": is_stale}
        return render(request, "recall/editor.html", context)
    _change(stored, form.cleaned_data | {"forgotten": False})
    return _saved(request)


@require_POST
def mark(request: MemberRequest, story_id: int, memory_id: int, action: str) -> HttpResponse:
    story = playable(request, story_id)
    with transaction.atomic():
        if memory := story.memories.filter(pk=memory_id).first():
            _change(memory, MARKS[action])
    return _listing(request, story_id, "recall/list.html", SearchForm(request.POST))


def _change(memory: Memory, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setattr(memory, name, value)
    memory.version += 1
    memories.save(memory)


def _saved(request: MemberRequest) -> HttpResponse:
    response = render(request, "recall/editor.html", {"saved": True})
    response["HX-Trigger"] = "memory-saved"
    return response


def _listing(
    request: MemberRequest, story_id: int, template: str, form: SearchForm
) -> HttpResponse:
    wanted = form.wanted()
    with snapshot():
        line = current(story_id).line
        found = memories.holding(line).filter(forgotten=wanted["show"] == "forgotten")
        if wanted["show"] == "pinned":
            found = found.filter(pinned=True)
        if asked := wanted["q"]:
            # SQLite ignores case in ASCII only, and the index's terms do so in every script.
            terms = Q(*(Q(pieces__terms__contains=term) for term in words.terms(asked)))
            found = found.filter(Q(text__icontains=asked) | terms)
        first = wanted["page"] * PER_PAGE
        rows = list(found.annotate(turn=F("anchor__turn")).order_by("-pk")[first:][: PER_PAGE + 1])
    context = {"memories": rows[:PER_PAGE], "has_older": len(rows) > PER_PAGE, "search": form}
    return render(request, template, context | wanted)
