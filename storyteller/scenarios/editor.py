"""The editor's page."""

from typing import Any

import msgspec
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_http_methods, require_POST

from bundles import document, scenarios
from bundles.checking import check
from bundles.loading import load_scenario
from bundles.storing import store_scenario
from stories.access import MemberRequest
from stories.addresses import number
from stories.models import Scenario
from stories.pictures import holders
from stories.pictures.covers import set_cover
from storyteller.scenarios.access import owned
from storyteller.scenarios.forms import TEXTS, ScenarioForm, mark_of

# Checked each time, but stored, so that Back brings back what was typed.
revalidated = cache_control(private=True, no_cache=True)


@revalidated
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: MemberRequest) -> HttpResponse:
    blank = document.Scenario(title="")
    form = _form(request, blank)
    if form.is_valid():
        content = form.applied_to(blank)
        content.picture = form.cleaned_data["cover"]
        try:
            return _saved(request, store_scenario(content, request.user), form)
        except document.BadFile as error:
            form.add_error(None, str(error))
    return page(request, form, blank)


@revalidated
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: MemberRequest, scenario_id: int) -> HttpResponse:
    if request.method == "POST" and _is_gone(request, scenario_id):
        return _rescue(request)
    scenario = owned(request, scenario_id)
    content = load_scenario(scenario, picture=False)
    form, version = _form(request, content), _version(scenario)
    is_stale = form.is_bound and request.POST.get("version") != version
    if form.is_valid() and not is_stale:  # The cover is decoded here, outside the transaction.
        try:
            edited = check(form.applied_to(content))
        except document.BadFile as error:
            form.add_error(None, str(error))
        else:
            if _store(request, scenario_id, version, edited, form):
                return _saved(request, scenario, form)
            return edit(request, scenario_id)  # Another save came first, so now this is stale.
    # The form now names the stored version, so that saving it again is a choice.
    return page(request, form, content, scenario=scenario, version=version, is_stale=is_stale)


@require_POST
def fill_ins(request: MemberRequest, scenario_id: int = 0) -> HttpResponse:
    """Those of the form as it is being typed."""
    content = document.Scenario(title="")
    if scenario_id:
        content = load_scenario(owned(request, scenario_id), picture=False)
    found = _fill_ins(ScenarioForm(request.POST, None, content, number(request, "from")), content)
    return render(request, "scenarios/_fill_ins.html", {"fill_ins": found})


def page(
    request: MemberRequest, form: ScenarioForm, content: document.Scenario, **context: Any
) -> HttpResponse:
    context |= {
        "form": form,
        "fill_ins": _fill_ins(form, content),
        "openings": len(content.openings),
        "lost_cover": bool(request.FILES) and "cover" not in form.errors,
    }
    return render(request, "scenarios/editor.html", context)


def _form(request: MemberRequest, content: document.Scenario) -> ScenarioForm:
    data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    return ScenarioForm(data, files, content, number(request, "from"))


def _fill_ins(form: ScenarioForm, content: document.Scenario) -> list[tuple[str, str]]:
    form.is_valid()
    return list(scenarios.fill_ins(form.applied_to(content) if form.is_bound else content).items())


def _version(scenario: Scenario) -> str:
    """Of what the form shows, so that saving a card does not make it stale."""
    shown = (*TEXTS, "openings", "picture", "cast")
    return str(mark_of(*(getattr(scenario, name) for name in shown)))


@transaction.atomic
def _store(
    request: MemberRequest, pk: int, version: str, edited: document.Scenario, form: ScenarioForm
) -> bool:
    scenario = Scenario.objects.defer("lore").filter(pk=pk, owner=request.user).first()
    if scenario is None or _version(scenario) != version:
        return False
    fields = {name: getattr(edited, name) for name in (*TEXTS, "openings")}
    cast, row = edited.cast, Scenario.objects.filter(pk=pk)
    cover_changes = form.cleaned_data["cover"] or form.cleaned_data["no_cover"]
    if cover_changes and scenario.portrait_of and scenario.picture:
        # A card's character keeps their face, and does not take the new cover for it.
        cast = [*cast, document.Sitter(scenario.portrait_of, portrait=scenario.picture)]
        fields["portrait_of"] = ""
    holders.release(*(one.portrait for one in form.cast if one not in cast))
    row.update(**fields, cast=msgspec.to_builtins(cast))
    if cover_changes:
        set_cover(scenario, form.cleaned_data["cover"])
    return True


def _is_gone(request: MemberRequest, scenario_id: int) -> bool:
    return not request.user.scenarios.filter(pk=scenario_id).exists()


def _rescue(request: MemberRequest) -> HttpResponse:
    """Offers back only what was sent, so it tells nothing of anyone else's scenario."""
    blank = document.Scenario(title="")
    response = page(request, _form(request, blank), blank, is_gone=True)
    response.status_code = 404
    return response


def _saved(request: MemberRequest, scenario: Scenario, form: ScenarioForm) -> HttpResponse:
    messages.success(request, _("Saved. Stories that have already begun are not changed."))
    address = reverse("scenarios:edit", args=[scenario.pk])
    return redirect(address + (f"?from={form.first}" if form.first else ""))
