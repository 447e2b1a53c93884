"""The import page, downloads, and the scenarios in the library."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf
from django.http import HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from bundles import scenarios
from bundles.document import BadFile, File
from bundles.exporting import Export, export_scenario, export_story
from bundles.files import LARGEST_FILE
from bundles.forms import ExportForm, StartForm
from bundles.importing import Arrival, import_files
from bundles.loading import load_scenario
from bundles.storing import store_story
from stories import sharing
from stories.access import MemberRequest, playable, readable
from stories.models import Scenario, Story
from stories.pictures import holders

STORIES_OFFERED = 200
SCENARIOS_A_PAGE = 12

_doing: dict[int, str] = {}  # What each member's import is doing now.


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def import_page(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        return _import(request)
    stories = Story.objects.playable_by(request.user).order_by("-head__played_at")
    context = {
        "stories": stories.only("title")[:STORIES_OFFERED],
        "most_bytes": LARGEST_FILE,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "bundles/import.html", context)


def _import(request: MemberRequest) -> HttpResponse:
    chosen, member = request.POST.get("lore_into", ""), request.user
    lore_into = playable(request, int(chosen[:20])) if chosen.isdecimal() else None
    files = [File(sent.name or "", sent.read()) for sent in request.FILES.getlist("files")]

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
def export(request: MemberRequest, story_id: int) -> HttpResponse:
    story = readable(request, story_id)
    form = ExportForm(request.GET or None, may_play=story.may_play)
    if not request.GET:
        name = "_export" if "HX-Request" in request.headers else "export"
        return render(request, f"bundles/{name}.html", {"story": story, "form": form})
    if not form.is_valid():
        return HttpResponseBadRequest(_("There is no such format."), "text/plain; charset=utf-8")
    chosen = form.cleaned_data
    return _download(export_story(story, chosen["format"], inputs=not chosen["without_inputs"]))


@never_cache
@require_safe
def list_scenarios(request: MemberRequest) -> HttpResponse:
    shelf = Scenario.objects.readable_by(request.user).order_by("-pk")
    words = Coalesce(NullIf("description", Value("", TextField())), "premise")
    listed = shelf.only("title", "picture").annotate(
        words=Left(words, 160), owner_name=F("owner__username")
    )
    page = Paginator(listed, SCENARIOS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "bundles/_scenarios.html", {"page": page})


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def show_scenario(request: MemberRequest, scenario_id: int) -> HttpResponse:
    scenario = (_playable if request.method == "POST" else _readable)(request, scenario_id)
    content = load_scenario(scenario, picture=False)
    form = StartForm(request.POST if request.method == "POST" else None, content)
    if form.is_valid():
        try:
            begun = scenarios.begin(content, form.answers, form.cleaned_data["opening"] or 0)
            story = store_story(begun, request.user)
        except BadFile as error:
            form.add_error(None, str(error))
        else:
            return redirect(story.get_absolute_url() + ("" if content.openings else "#begin"))
    return render(request, "bundles/scenario.html", {"scenario": scenario, "form": form})


@never_cache
@require_safe
def download_scenario(request: MemberRequest, scenario_id: int) -> HttpResponse:
    return _download(export_scenario(_playable(request, scenario_id)))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def share_scenario(request: MemberRequest, scenario_id: int) -> HttpResponse:
    return sharing.share(request, _owned(request, scenario_id))


@require_POST
def delete_scenario(request: MemberRequest, scenario_id: int) -> HttpResponse:
    with transaction.atomic():
        scenario = _owned(request, scenario_id)
        scenario.delete()
        holders.release(scenario.picture)
    messages.info(request, _("“%(title)s” is deleted.") % {"title": scenario.title})
    return redirect("stories:library")


def _readable(request: MemberRequest, scenario_id: int) -> Scenario:
    return get_object_or_404(Scenario.objects.readable_by(request.user), pk=scenario_id)


def _playable(request: MemberRequest, scenario_id: int) -> Scenario:
    scenario = _readable(request, scenario_id)
    if not scenario.may_play:
        raise PermissionDenied(_("This scenario is shared with you to read, not to play."))
    return scenario


def _owned(request: MemberRequest, scenario_id: int) -> Scenario:
    return get_object_or_404(Scenario, owner=request.user, pk=scenario_id)


def _download(file: Export) -> HttpResponse:
    disposition = content_disposition_header(True, file.name)
    return HttpResponse(file.data, file.media_type, headers={"Content-Disposition": disposition})
