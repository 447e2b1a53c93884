"""Copying, exporting, sharing, deleting and hiding a scenario."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from msgspec.structs import replace

from bundles.exporting import as_bundle
from bundles.pictures import own_files
from bundles.storing import store_scenario
from bundles.views import download
from stories import limits, sharing
from stories.access import MemberRequest
from stories.models import Scenario
from stories.pictures import holders
from storyteller.scenarios import access


@require_POST
def copy(request: MemberRequest, **which: Any) -> HttpResponse:
    content = access.content_of(access.playable(request, **which))
    ending = _(" (copy)")
    title = content.title[: limits.NAME - len(ending)] + ending
    made = store_scenario(replace(content, title=title), request.user, own_files(content))
    messages.success(request, _("This copy is yours to change."))
    return redirect("scenarios:edit", made.pk)


@never_cache
@require_safe
def export(request: MemberRequest, **which: Any) -> HttpResponseBase:
    return download(as_bundle(access.content_of(access.playable(request, **which))))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def share(request: MemberRequest, scenario_id: int) -> HttpResponse:
    return sharing.share(request, access.owned(request, scenario_id))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: MemberRequest, scenario_id: int) -> HttpResponse:
    if request.method != "POST":
        scenario = access.owned(request, scenario_id)
        return render(request, "scenarios/delete.html", {"scenario": scenario})
    with transaction.atomic():
        scenario = access.owned(request, scenario_id)
        holders.release(*holders.held_by_scenarios(Scenario.objects.filter(pk=scenario.pk)))
        scenario.delete()
    messages.info(request, _("“%(title)s” is deleted.") % {"title": scenario.title})
    return redirect("scenarios:shelf")


@require_POST
def hide(request: MemberRequest, shipped: str) -> HttpResponse:
    title = access.content_of(access.included(shipped)).title
    request.user.hidden_scenarios.get_or_create(name=shipped)
    messages.info(request, _("“%(title)s” is hidden, for you only.") % {"title": title})
    return redirect("scenarios:shelf")


@require_POST
def show_hidden(request: MemberRequest) -> HttpResponse:
    request.user.hidden_scenarios.all().delete()
    return redirect("scenarios:shelf")
