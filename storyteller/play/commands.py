"""How a player's command is run: one transaction, then every open view is told."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.db import OperationalError
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_stubs_ext import StrOrPromise

from stories import characters
from stories.access import MemberRequest, playable
from stories.history.change import Change, Refused, Stale, command, current
from stories.history.correcting import UnseenStory
from stories.history.line import snapshot
from storyteller import background
from storyteller.household.narrator import narrator_for
from storyteller.narration import attendant, live, runner
from storyteller.narration.live import Live
from storyteller.play import audience, company, fragments
from storyteller.play.forms import CommandForm, SendForm

log = logging.getLogger(__name__)

View = Callable[[MemberRequest, int], HttpResponse]


def player_command(
    form_class: type[forms.Form] = CommandForm, *, deed: StrOrPromise
) -> Callable[[Callable[..., object]], View]:
    """Make a view of a function that takes the change, and the form's fields by name.

    `deed` tells the other players what was done, such as "%(name)s undid a turn".
    """

    def decorate(act: Callable[..., object]) -> View:
        @require_POST
        @wraps(act)
        def view(request: MemberRequest, story_id: int) -> HttpResponse:
            playable(request, story_id)
            form = form_class(request.POST)
            try:
                if not form.is_valid():
                    raise Refused(" ".join(str(errors[0]) for errors in form.errors.values()))
                if form_class is SendForm:
                    characters.enter(story_id, request.user)
                return HttpResponse(_run(request, story_id, act, form.cleaned_data, deed))
            except Refused as refusal:
                reason = ""
                is_move = form_class is SendForm
                # A move that is in order is refused only for a narration that came before it.
                must_choose = isinstance(refusal, characters.NameTaken)
                if isinstance(refusal, Stale) or (is_move and form.is_valid() and not must_choose):
                    reason = company.got_there_first(story_id, request.user, was_move=is_move)
                return _refuse(story_id, refusal, reason)
            except OperationalError as error:
                log.exception("A command could not be saved")
                reason = _("That could not be saved (%s). Check that the disk has room.") % error
                return _refuse(story_id, Refused(reason))

        view.is_command = True  # type: ignore[attr-defined]
        return view

    return decorate


def _run(
    request: MemberRequest,
    story_id: int,
    act: Callable[..., object],
    fields: dict[str, Any],
    deed: StrOrPromise,
) -> str:
    with command(story_id, fields.pop("version", None), request.user) as change:
        before, was = live.of(change), fragments.shown_depth(change)
        if before and change.running:
            change.running.text = before.text
        asked = change.narration
        act(change, **fields)
        live.record_prompt(change, before)
        update = fragments.update(change, was)
        # Before the commit, so that a command which waits behind this one can be told of it.
        done = company.note_deed(story_id, request.user, deed)
    is_seen = audience.has_others(story_id, request.user.pk)
    audience.tell(story_id, update + done.render() if is_seen else update)
    if change.narration is not asked:
        _follow(change, before, request.user.pk)
    if not change.running:
        background.soon(attendant.played, story_id)
    return update


def _follow(change: Change, before: Live | None, member_id: int) -> None:
    """End the narration that the command settled, and start the one that it asked for."""
    story_id = change.head.story_id
    if before:
        background.soon(runner.end, story_id, before)
    if asked := change.running:
        telling = Live(asked.pk, member_id)
        background.soon(runner.start, story_id, telling, asked.parent, narrator_for(story_id))


def _refuse(story_id: int, refusal: Refused, reason: str = "") -> HttpResponse:
    context = {
        "reason": reason or str(refusal),
        "unseen": isinstance(refusal, UnseenStory),
        "must_choose": isinstance(refusal, characters.NameTaken),
    }
    html: str = render_to_string("play/refusal.html", context)
    if isinstance(refusal, Stale):
        with snapshot():
            html += fragments.everything(current(story_id))
    return HttpResponse(html, status=409)
