"""The import page, and downloads."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from itertools import chain, islice

from django.conf import settings
from django.http import (
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from bundles.document import BadFile, Opened
from bundles.exporting import Export, export_story
from bundles.files import LARGEST_UPLOAD
from bundles.forms import ExportForm
from bundles.importing import Arrival, import_files
from stories.access import MemberRequest, playable, readable
from stories.models import Story

STORIES_OFFERED = 200

_doing: dict[int, str] = {}  # What each member's import is doing now.


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def import_page(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        return _import(request)
    stories = Story.objects.playable_by(request.user).order_by("-head__played_at")
    context = {
        "stories": stories.only("title")[:STORIES_OFFERED],
        "most_bytes": LARGEST_UPLOAD,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "bundles/import.html", context)


def _import(request: MemberRequest) -> HttpResponse:
    chosen, member = request.POST.get("lore_into", ""), request.user
    lore_into = playable(request, int(chosen[:20])) if chosen.isdecimal() else None
    files = [Opened(sent.name or "", sent) for sent in request.FILES.getlist("files")]

    def progress(doing: str) -> None:
        _doing[member.pk] = doing

    try:
        results = list(import_files(files, member, lore_into=lore_into, progress=progress))
    finally:
        _doing.pop(member.pk, None)
    context = {
        "refusals": [result for result in results if isinstance(result, BadFile)],
        "arrivals": [result for result in results if isinstance(result, Arrival)],
    }
    return render(request, "bundles/_results.html", context)


@never_cache
@require_safe
def import_progress(request: MemberRequest) -> HttpResponse:
    return HttpResponse(_doing.get(request.user.pk, ""), "text/plain; charset=utf-8")


@never_cache
@require_safe
def export(request: MemberRequest, story_id: int) -> HttpResponseBase:
    story = readable(request, story_id)
    form = ExportForm(request.GET or None, may_play=story.may_play)
    if not request.GET:
        name = "_export" if "HX-Request" in request.headers else "export"
        return render(request, f"bundles/{name}.html", {"story": story, "form": form})
    if not form.is_valid():
        return HttpResponseBadRequest(_("There is no such format."), "text/plain; charset=utf-8")
    chosen = form.cleaned_data
    return download(export_story(story, chosen["format"], inputs=not chosen["without_inputs"]))


def download(file: Export) -> HttpResponseBase:
    """One that comes in several pieces is sent as it is made, and so with no length."""
    headers = {"Content-Disposition": content_disposition_header(True, file.name)}
    pieces = iter(file.pieces())
    begun = list(islice(pieces, 2))
    if len(begun) == 1:
        return HttpResponse(begun[0], file.media_type, headers=headers)
    return StreamingHttpResponse(_made(chain(begun, pieces)), file.media_type, headers=headers)


async def _made(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Django would make a list of an ordinary iterator before sending any of it."""
    while piece := await asyncio.to_thread(next, pieces, b""):
        yield piece
