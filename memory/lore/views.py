"""The Lore panel. The search and the page go along in the address, so editing keeps the place."""

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from memory.lore import cards
from memory.lore.forms import CardForm
from memory.lore.models import Card
from stories import limits
from stories.access import MemberRequest, playable
from stories.models import Story

PER_PAGE = 20
LISTED = ("title", "kind", "keys", "enabled", "always_on")


@require_safe
def panel(request: MemberRequest, story_id: int, template: str = "lore/panel.html") -> HttpResponse:
    return _list(request, playable(request, story_id), template=template)


@require_http_methods(["GET", "POST"])
def edit(request: MemberRequest, story_id: int, card_id: int | None = None) -> HttpResponse:
    story = playable(request, story_id)
    if request.method != "GET":
        return _save(request, story, card_id)
    card = story.cards.filter(pk=card_id).first() if card_id else Card(story=story)
    if card is None:
        return _list(request, story, _("That card has been deleted."))
    return render(request, "lore/edit.html", {"form": CardForm(instance=card)})


@require_POST
def delete(request: MemberRequest, story_id: int, card_id: int) -> HttpResponse:
    story = playable(request, story_id)
    story.cards.filter(pk=card_id).delete()
    return _list(request, story, _("The card is deleted."))


@transaction.atomic
def _save(request: MemberRequest, story: Story, card_id: int | None) -> HttpResponse:
    card = story.cards.filter(pk=card_id).first() if card_id else None
    is_gone = bool(card_id) and card is None
    is_stale = card is not None and request.POST.get("version") != str(card.version)
    form = CardForm(request.POST, instance=card or Card(story=story))
    if is_gone or is_stale or not form.is_valid():
        # The form now names what is stored, so that saving it again is a choice.
        context = {"form": form, "is_gone": is_gone, "is_stale": is_stale}
        return render(request, "lore/edit.html", context)
    cards.save(form.instance)
    return _list(request, story, _("Saved “%(title)s”.") % {"title": form.instance.title})


def _list(
    request: MemberRequest, story: Story, news: str = "", template: str = "lore/panel.html"
) -> HttpResponse:
    query = request.GET.get("q", "")[: limits.NAME]
    found = cards.search(story, query).only(*LISTED).annotate(glimpse=Left("text", 160))
    page = Paginator(found, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, template, {"page": page, "query": query, "news": news})
