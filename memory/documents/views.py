"""The Documents panel. Only a file's text is kept, and recall indexes it in the background."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from memory.documents import limits, reading
from memory.documents.problems import FIGURES, Refused
from memory.recall import sources
from stories.access import MemberRequest, playable
from stories.limits import NAME
from stories.models import Story


@require_safe
def panel(request: MemberRequest, story_id: int) -> HttpResponse:
    context = {
        "accept": ",".join(reading.SUFFIXES),
        "limits": FIGURES,
        "largest": str(limits.FILE),
        "too_large": _refusal(_("That file"), Refused("large")),
    }
    return render(request, "documents/panel.html", context | _listed(playable(request, story_id)))


@require_safe
def listed(request: MemberRequest, story_id: int) -> HttpResponse:
    return render(request, "documents/list.html", _listed(playable(request, story_id)))


@require_POST
def attach(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    outcomes = [_outcome(story, upload) for upload in request.FILES.getlist("file")]
    return _report(request, story, outcomes or [("error", str(Refused("missing")))])


@require_POST
def remove(request: MemberRequest, story_id: int, document_id: int) -> HttpResponse:
    story = playable(request, story_id)
    if document := sources.of(story.pk).filter(pk=document_id).first():
        sources.remove(document)
    return _report(request, story, [("success", _("The document is removed."))])


def _outcome(story: Story, upload: UploadedFile[bytes]) -> tuple[str, str]:
    name = (upload.name or "")[-NAME:]
    try:
        if (upload.size or 0) > limits.FILE:
            raise Refused("large")
        _add(story, name, reading.read(name, upload.read()))
    except Refused as refused:
        return "error", _refusal(f"“{name}”", refused)
    return "success", _("“%(name)s” is attached.") % {"name": name}


@transaction.atomic
def _add(story: Story, name: str, text: str) -> None:
    if story.documents.filter(length=len(text), text=text).exists():
        raise Refused("twice")
    if story.documents.count() >= limits.DOCUMENTS:
        raise Refused("many")
    sources.add(story, name, text)


def _refusal(name: str, refused: Refused) -> str:
    return _("%(name)s was not attached. %(why)s") % {"name": name, "why": refused}


def _report(request: MemberRequest, story: Story, outcomes: list[tuple[str, str]]) -> HttpResponse:
    return render(request, "documents/report.html", {"outcomes": outcomes} | _listed(story))


def _listed(story: Story) -> dict[str, Any]:
    # Its first words show at a glance whether a file was read properly.
    documents = sources.of(story.pk).annotate(glimpse=Left("text", 160)).reverse()
    rows = [(document, sources.progress(document)) for document in documents]
    return {
        "documents": rows,
        "is_indexing": any(p.indexed < 1 or 0 < p.embedded < 1 for _document, p in rows),
        "may_embed": any(p.embedded < 1 for _document, p in rows),
    }
