"""The first run: from nothing to a narrator in one click."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from stories.models import Story
from storyteller import engines
from storyteller.engines import EMBEDDER, SUGGESTED_EMBEDDER, EngineError, Kind, Offer
from storyteller.household import downloads
from storyteller.household.downloads import Step
from storyteller.household.household_form import BUILT_IN, OFFERS, SERVER
from storyteller.household.models import HouseholdNarrator
from storyteller.household.owner import owner_only
from storyteller.household.servers import Survey, lan_notice, survey
from storyteller.household.views import built_in_offers

SKIPPED = "storyteller_skipped_welcome"


def until_chosen(library: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Send a newcomer to the first-run page, in place of the home page.

    Someone who already has stories has been past it, and gets their shelf.
    """

    @wraps(library)
    def view(request: HttpRequest) -> HttpResponse:
        may_choose = request.method == "GET" and request.user.is_superuser
        newcomer = may_choose and SKIPPED not in request.COOKIES
        if newcomer and not HouseholdNarrator.objects.exists() and not Story.objects.exists():
            return redirect("household:welcome")
        return library(request)

    return view


@owner_only
@require_POST
def skip(request: HttpRequest) -> HttpResponse:
    response = redirect("/")
    response.set_cookie(SKIPPED, "yes", httponly=True, samesite="Lax")
    return response


@owner_only
@require_http_methods(["GET", "POST"])
def welcome(request: HttpRequest) -> HttpResponse:
    url = engines.default_ollama_url()
    ollama = survey(url, kind=Kind.OLLAMA)
    if request.method == "POST":
        try:
            steps = _begin(request, url, ollama)
        except EngineError as error:
            messages.error(request, str(error))
            return redirect("household:welcome")
        if not steps:
            downloads.dismiss()
            return redirect("/")
        downloads.start(steps)
        return redirect("household:welcome")
    download = downloads.current
    context = built_in_offers() | {
        "url": url,
        "ollama": ollama,
        "lan_notice": lan_notice(url) if ollama.kind else "",
        "suggestions": engines.SUGGESTED_MODELS,
        "ollama_embedder": _embedder_beside(ollama),
        "download": download if download and download.state != "done" else None,
        "chosen": HouseholdNarrator.objects.exists(),
    }
    return render(request, "household/welcome.html", context)


def _begin(request: HttpRequest, url: str, ollama: Survey) -> list[Step]:
    """Choose what is already here, and return what must be fetched.

    The narrator comes first, so that play never depends on the embedding model's download.
    """
    source, _, name = request.POST.get("narrator", "").partition(":")
    suggestions = {offer.name: offer for offer in engines.SUGGESTED_MODELS}
    on_ollama = {"source": SERVER, "url": url, "model": name}
    steps = []
    if source == BUILT_IN and name in OFFERS:
        if problem := engines.runtime_problem():
            raise EngineError(problem)
        steps.append(downloads.built_in(OFFERS[name], {"source": BUILT_IN, "size": name}))
    elif source == "pull" and name in suggestions:
        steps.append(Step(suggestions[name], partial(engines.pull, url, name), on_ollama))
    elif source == "ollama":
        downloads.choose(on_ollama)
    else:
        raise BadRequest
    if "embedding" not in request.POST:
        return steps

    def embedding(model: str) -> dict[str, Any]:
        return {"embedding_kind": Kind.OLLAMA.value, "embedding_url": url, "embedding_model": model}

    offer = EMBEDDER if source == BUILT_IN else _embedder_beside(ollama)
    if offer == EMBEDDER:
        return [*steps, downloads.built_in(offer, {"embedding_kind": BUILT_IN})]
    if offer:
        return [*steps, Step(offer, partial(engines.pull, url, offer.name), embedding(offer.name))]
    if steps:
        changes = on_ollama | embedding(ollama.embedders[0].name)
        return [Step(steps[0].offer, steps[0].fetch, changes)]
    downloads.choose(embedding(ollama.embedders[0].name))
    return []


def _embedder_beside(ollama: Survey) -> Offer | None:
    """The embedding model to fetch for an Ollama narrator, unless Ollama already has one."""
    if ollama.embedders:
        return None
    # Ours can never push the narrator's model out of Ollama's memory.
    return SUGGESTED_EMBEDDER if engines.runtime_problem() else EMBEDDER
