"""A scenario's cards, in the Lore panel's own form and templates.

A card's address is the mark of its content. So a form for one that has changed finds no card, and
can never overwrite another.
"""

from typing import Any

import msgspec
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event
from msgspec.structs import asdict

from bundles import document
from bundles.checking import check
from memory.lore import cards
from memory.lore.forms import CardForm
from memory.lore.models import Card
from memory.lore.views import PER_PAGE
from stories import limits
from stories.access import MemberRequest
from stories.letters import fold
from stories.models import Scenario
from storyteller.scenarios.access import owned
from storyteller.scenarios.forms import card_from, mark_of

GLIMPSE = 160


@require_safe
def panel(
    request: MemberRequest, scenario_id: int, template: str = "lore/panel.html"
) -> HttpResponse:
    return _list(request, _cards(owned(request, scenario_id)), template=template)


@require_http_methods(["GET", "POST"])
def edit(request: MemberRequest, scenario_id: int, card_id: int | None = None) -> HttpResponse:
    if request.method != "GET":
        return _save(request, scenario_id, card_id)
    lore = _cards(owned(request, scenario_id))
    at = _position(lore, card_id)
    if card_id and at is None:
        return _list(request, lore, _("That card has been changed or deleted somewhere else."))
    return render(request, "lore/edit.html", {"form": _form(None, lore, at)})


@require_POST
@transaction.atomic
def delete(request: MemberRequest, scenario_id: int, card_id: int) -> HttpResponse:
    lore = _cards(owned(request, scenario_id))
    if (at := _position(lore, card_id)) is None:
        return _list(request, lore, _("That card has been changed or deleted somewhere else."))
    del lore[at]
    return _store(request, scenario_id, lore, _("The card is deleted."))


@transaction.atomic
def _save(request: MemberRequest, scenario_id: int, card_id: int | None) -> HttpResponse:
    scenario = owned(request, scenario_id)
    lore = _cards(scenario)
    at = _position(lore, card_id)
    form = _form(request.POST, lore, at)
    if card_id and at is None:
        stale = _(
            "This card was changed or deleted somewhere else, so this was not saved. "
            "What you typed is still here: save again to keep it as a new card."
        )
        form.add_error(None, stale)
    elif at is None and len(lore) >= document.MOST_CARDS:
        form.add_error(None, _("A scenario can have %d cards.") % document.MOST_CARDS)
    if form.is_valid():
        card = card_from(form)
        lore[slice(len(lore), None) if at is None else slice(at, at + 1)] = [card]
        try:
            check(document.Lore(scenario.title, lore))
        except document.BadFile as error:
            form.add_error(None, str(error))
        else:
            news = _("Saved “%(title)s”.") % {"title": card.title}
            return _store(request, scenario_id, lore, news)
    return render(request, "lore/edit.html", {"form": form})


def _cards(scenario: Scenario) -> list[document.Card]:
    return msgspec.convert(scenario.lore, list[document.Card])


def _position(lore: list[document.Card], mark: int | None) -> int | None:
    return next((n for n, card in enumerate(lore) if mark and mark_of(card) == mark), None)


def _form(data: Any, lore: list[document.Card], at: int | None) -> CardForm:
    return CardForm(data, instance=Card() if at is None else _as_row(lore[at]))


def _as_row(card: document.Card) -> Card:
    """Never saved."""
    return Card(pk=mark_of(card), **asdict(card))


def _store(request: MemberRequest, pk: int, lore: list[document.Card], news: str) -> HttpResponse:
    Scenario.objects.filter(pk=pk).update(lore=msgspec.to_builtins(lore))
    return trigger_client_event(_list(request, lore, news), "lore-changed")


def _list(
    request: MemberRequest,
    lore: list[document.Card],
    news: str = "",
    template: str = "lore/panel.html",
) -> HttpResponse:
    query = request.GET.get("q", "")[: limits.NAME]
    if terms := cards.terms(query):
        searched = zip(lore, map(cards.searched, lore), strict=True)
        lore = [card for card, text in searched if all(term in text for term in terms)]
    in_order = sorted(lore, key=lambda card: fold(card.title))
    page: Any = Paginator(in_order, PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = [
        asdict(card) | {"pk": mark_of(card), "glimpse": card.text[:GLIMPSE]} for card in page
    ]
    return render(request, template, {"page": page, "query": query, "news": news})
