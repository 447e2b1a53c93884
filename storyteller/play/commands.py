"""How a player's command is run: one transaction, then every open view is told."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.db import OperationalError
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from stories.access import MemberRequest, playable
from stories.history.change import Change, Refused, Stale, command, current
from stories.history.correcting import UnseenStory
from stories.history.line import snapshot
from storyteller import background
from storyteller.household.narrator import narrator_for
from storyteller.narration import attendant, live, runner
from storyteller.narration.live import Live
from storyteller.play import audience, fragments
from storyteller.play.forms import CommandForm

log = logging.getLogger(__name__)

Act = TypeVar("Act", bound=Callable[..., object])
View = Callable[[MemberRequest, int], HttpResponse]


def player_command(form_class: type[forms.Form] = CommandForm) -> Callable[[Act], View]:
    """Make a view of a function that takes the change, and the form's fields by name."""

    def decorate(act: Act) -> View:
        @require_POST
        @wraps(act)
        def view(request: MemberRequest, story_id: int) -> HttpResponse:
            playable(request, story_id)
            form = form_class(request.POST)
            try:
                if not form.is_valid():
                    raise Refused(" ".join(str(errors[0]) for errors in form.errors.values()))
                return HttpResponse(_run(request, story_id, act, form.cleaned_data))
            except Refused as refusal:
                return _refuse(story_id, refusal)
            except OperationalError as error:
                log.exception("A command could not be saved")
                reason = _("That could not be saved (%s). Check that the disk has room.") % error
                return _refuse(story_id, Refused(reason))

        view.is_command = True  # type: ignore[attr-defined]
        return view

    return decorate


def _run(
    request: MemberRequest, story_id: int, act: Callable[..., object], fields: dict[str, Any]
) -> str:
    with command(story_id, fields.pop("version", None), request.user) as change:
        before, was = live.of(change), fragments.shown_depth(change)
        if before and change.running:
            change.running.text = before.text
        asked = change.narration
        act(change, **fields)
        live.record_prompt(change, before)
        update = fragments.update(change, was)
    audience.tell(story_id, update)
    if change.narration is not asked:
        _follow(change, before)
    if not change.running:
        background.soon(attendant.played, story_id)
    return update


def _follow(change: Change, before: Live | None) -> None:
    """End the narration that the command settled, and start the one that it asked for."""
    story_id = change.head.story_id
    if before:
        background.soon(runner.end, story_id, before)
    if asked := change.running:
        background.soon(runner.start, story_id, asked.pk, asked.parent, narrator_for(story_id))


def _refuse(story_id: int, refusal: Refused) -> HttpResponse:
    context = {"reason": str(refusal), "unseen": isinstance(refusal, UnseenStory)}
    html: str = render_to_string("play/refusal.html", context)
    if isinstance(refusal, Stale):
        with snapshot():
            html += fragments.everything(current(story_id))
    return HttpResponse(html, status=409)
