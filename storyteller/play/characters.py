"""The dialog in which each player says whom they play."""

import hashlib

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from stories.access import MemberRequest, playable
from stories.history.change import changing
from stories.models import Character
from stories.players import Player, players_of
from storyteller.play import audience, fragments
from storyteller.play.forms import CharacterForm


@require_http_methods(["GET", "POST"])
def character(request: MemberRequest, story_id: int) -> HttpResponse:
    if request.method == "GET":
        me, others = _players(request, story_id)
        stored = {"name": me.name, "description": me.description, "was": _mark(me)}
        return _dialog(request, CharacterForm(initial=stored), others)
    with transaction.atomic():
        me, others = _players(request, story_id)
        # A stale form now names what is stored, so that saving it again is a choice.
        form = CharacterForm(request.POST.dict() | {"was": _mark(me)})
        if form.is_valid():
            name, description = form.cleaned_data["name"], form.cleaned_data["description"]
            if name.casefold() in (other.name.casefold() for other in others):
                form.add_error("name", _("Another player’s character has that name."))
            elif request.POST.get("was") != _mark(me):
                stale = _("Your character was changed somewhere else. Save again to use this one.")
                form.add_error(None, stale)
        if form.errors:
            return _dialog(request, form, others)
        Character.objects.update_or_create(
            {"name": name, "description": description}, story_id=story_id, member=request.user
        )
        # Not a command: it must not make a move that is on its way stale.
        with changing(story_id) as change:
            change.redraw(1)
            update = fragments.update(change)
    audience.tell(story_id, update)
    return trigger_client_event(HttpResponse(status=204), "dialog-done")


def _players(request: MemberRequest, story_id: int) -> tuple[Player, list[Player]]:
    players = players_of(playable(request, story_id))
    me = next(player for player in players if player.member_id == request.user.pk)
    return me, [player for player in players if player is not me]


def _mark(player: Player) -> str:
    return hashlib.sha256(f"{player.name}\n{player.description}".encode()).hexdigest()[:16]


def _dialog(request: MemberRequest, form: CharacterForm, others: list[Player]) -> HttpResponse:
    return render(request, "play/character.html", {"form": form, "others": others})
