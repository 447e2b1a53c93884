"""The settings page, a story's narrator panel, and the download's progress."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from stories.access import MemberRequest, playable
from storyteller import background, engines
from storyteller.engines import EngineError, Kind
from storyteller.household import downloads
from storyteller.household.household_form import SERVER, HouseholdForm
from storyteller.household.models import HouseholdNarrator
from storyteller.household.owner import owner_only
from storyteller.household.servers import Survey, lan_notice, survey
from storyteller.household.story_form import StoryForm
from storyteller.narration import lifetime

get_or_post = require_http_methods(["GET", "POST"])


def built_in_offers() -> dict[str, Any]:
    names = [offer.name for offer in (*engines.SIZES, engines.EMBEDDER)]
    return {
        "sizes": engines.SIZES,
        "recommended": engines.recommended_size(),
        "embedder": engines.EMBEDDER,
        "installed": list(filter(engines.is_installed, names)),
        "runtime_problem": engines.runtime_problem(),
    }


@owner_only
@never_cache
@get_or_post
def settings(request: HttpRequest) -> HttpResponse:
    form = HouseholdForm(request.POST if request.method == "POST" else None)
    if form.is_valid() and form.missing:
        if not form.refuse_if_stale():
            downloads.start(downloads.steps_for(form))
            return redirect("household:settings")
    elif form.commit():
        lifetime.settings_changed()
        messages.success(request, " ".join([_("Saved."), *form.notes]))
        return redirect("household:settings")
    download = downloads.current
    context = built_in_offers() | {
        "form": form,
        "embedding_notice": lan_notice(form.saved.embedding_url),
        "summary_notice": lan_notice(form.saved.summary_url),
        "suggestions": engines.SUGGESTED_MODELS if form.saved.kind == Kind.OLLAMA else (),
        "download": download if download and download.state != "done" else None,
    }
    return render(request, "household/settings.html", context)


@owner_only
@require_POST
def connection(request: HttpRequest) -> HttpResponse:
    """Test the address that is typed, and list its models. Nothing is saved."""
    form = HouseholdForm(request.POST)
    if form["source"].value() != SERVER:
        return HttpResponse(status=204)
    try:
        url, ca_file, api_key = form.server()
    except EngineError as error:
        found, notice = Survey(problem=str(error)), ""
    else:
        found, notice = survey(url, ca_file, api_key), lan_notice(url)
    chosen = form["model"].value()
    context = {
        "survey": found,
        "notice": notice,
        "chosen": chosen,
        "unlisted": chosen and all(model.name != chosen for model in found.narrators),
    }
    return render(request, "household/_connection.html", context)


@owner_only
@require_POST
def pull(request: HttpRequest) -> HttpResponse:
    """Have the household's Ollama fetch a suggested model, and narrate with it."""
    row = HouseholdNarrator.objects.filter(kind=Kind.OLLAMA).first()
    offer = {offer.name: offer for offer in engines.SUGGESTED_MODELS}.get(
        request.POST.get("model", "")
    )
    if row is None or offer is None:
        raise BadRequest
    fetch = partial(engines.pull, row.url, offer.name, row.ca_file, row.api_key)
    changes = {"source": SERVER, "url": row.url, "model": offer.name}
    downloads.start([downloads.Step(offer, fetch, changes)])
    return redirect("household:settings")


@owner_only
@get_or_post
def download(request: HttpRequest) -> HttpResponse:
    current, action = downloads.current, request.POST.get("action")
    if action == "cancel":
        downloads.dismiss()
    if current is None or action == "cancel":
        return HttpResponseClientRefresh()
    if action in ("pause", "resume"):
        background.wait_for(current.pause() if action == "pause" else current.resume())
    first_run = "first-run" in request.GET
    if first_run and current.state == "done":
        return HttpResponseClientRedirect("/")
    # While it runs, only the figures are replaced, so the buttons keep their focus.
    if request.method == "GET" and current.state == "running":
        response = render(request, "household/_progress.html", {"download": current})
        response["HX-Retarget"], response["HX-Reswap"] = "#progress", "innerHTML"
        return response
    context = {"download": current, "first_run": first_run}
    return render(request, "household/_download.html", context)


@get_or_post
def story_narrator(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    household = HouseholdNarrator.objects.first()
    context: dict[str, Any] = {"story": story}
    if household:
        data: Any = request.POST if request.method == "POST" else None
        if "clear" in request.POST:
            data = {"version": request.POST.get("version")}
        form = StoryForm(data, story.pk, household, is_owner=request.user.is_superuser)
        if form.commit():
            lifetime.settings_changed()
            context["saved"] = " ".join([_("Saved."), *form.notes])
            form = StoryForm(None, story.pk, household, is_owner=request.user.is_superuser)
        context["form"] = form
    return render(request, "household/_story_narrator.html", context)
