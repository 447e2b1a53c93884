"""The dialog in which each player says whom they play."""

import hashlib

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from stories.access import MemberRequest, playable
from stories.characters import take_up
from stories.history.change import changing
from stories.models import Character, Story
from stories.pictures import cast
from stories.players import Player, must_choose, players_of
from storyteller.play import audience, fragments
from storyteller.play.forms import CharacterForm


@require_http_methods(["GET", "POST"])
def character(request: MemberRequest, story_id: int) -> HttpResponse:
    if request.method == "GET":
        story = playable(request, story_id)
        me, others = _players(request, story)
        stored = {"name": me.name, "description": me.description, "was": _mark(me)}
        return _dialog(request, story, CharacterForm(initial=stored), others)
    with transaction.atomic():
        story = playable(request, story_id)
        me, others = _players(request, story)
        # A stale form now names what is stored, so that saving it again is a choice.
        form = CharacterForm(request.POST.dict() | {"was": _mark(me)})
        if "take_up" in request.POST:
            free = {str(other.character_id): other for other in others if not other.member_id}
            if (chosen := free.get(request.POST["take_up"])) is None:
                form.add_error(None, _("Someone else has just taken up that character."))
                return _dialog(request, story, form, others)
            take_up(story, me, chosen)
        elif _is_sound(form, others, is_stale=request.POST.get("was") != _mark(me)):
            own = {name: form.cleaned_data[name] for name in ("name", "description")}
            Character.objects.update_or_create(own, story=story, member=request.user)
            cast.rename(story, request.user.pk, own["name"])
        else:
            return _dialog(request, story, form, others)
        # Not a command: it must not make a move that is on its way stale.
        with changing(story_id) as change:
            change.redraw(1)
            update = fragments.update(change)
    audience.tell(story_id, update)
    return trigger_client_event(HttpResponse(status=204), "dialog-done")


def _is_sound(form: CharacterForm, others: list[Player], *, is_stale: bool) -> bool:
    if form.is_valid():
        if form.cleaned_data["name"].casefold() in (other.name.casefold() for other in others):
            form.add_error("name", _("Another player’s character has that name."))
        elif is_stale:
            stale = _("Your character was changed somewhere else. Save again to use this one.")
            form.add_error(None, stale)
    return not form.errors


def _players(request: MemberRequest, story: Story) -> tuple[Player, list[Player]]:
    players = players_of(story)
    me = next(player for player in players if player.member_id == request.user.pk)
    return me, [each for each in players if each is not me and not must_choose(each, players)]


def _mark(player: Player) -> str:
    return hashlib.sha256(f"{player.name}\n{player.description}".encode()).hexdigest()[:16]


def _dialog(
    request: MemberRequest, story: Story, form: CharacterForm, others: list[Player]
) -> HttpResponse:
    faces = cast.faces(story)
    context = {
        "form": form,
        "story_id": story.pk,
        "portrait": cast.played_by(story, request.user.pk).portrait,
        "others": [(other, faces.get(other.name)) for other in others],
    }
    return render(request, "play/character.html", context)
