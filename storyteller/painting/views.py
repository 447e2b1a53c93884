"""Asking for a picture, and calling it off."""

from functools import partial
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST

from stories import limits
from stories.access import MemberRequest, playable
from stories.models import Kind, Passage
from stories.pictures.cast_views import may_edit
from stories.pictures.views import done
from storyteller import background
from storyteller.background import in_thread
from storyteller.narration import errands
from storyteller.painting import board, commissions, describing, studio
from storyteller.painting.board import Painting, State, Subject
from storyteller.painting.describing import Description
from storyteller.painting.models import PROMPT, picture_server

NO_SERVER = _("No picture server is set up. The household’s owner can choose one in Settings.")

get_or_post = require_http_methods(["GET", "POST"])


class PaintForm(forms.Form):
    prompt = forms.CharField(
        label=_("Prompt"),
        max_length=PROMPT,
        widget=forms.Textarea({"rows": 6, "dir": "auto", "autofocus": True}),
    )
    alt = forms.CharField(
        label=_("What it shows"),
        help_text=_("For anyone who can’t see the picture."),
        required=False,
        max_length=limits.ALT,
        widget=forms.TextInput({"dir": "auto"}),
    )


@require_POST
def illustrate(request: MemberRequest, story_id: int, passage_id: int) -> HttpResponse:
    """The narrator writes the prompt."""
    passage = _narration(request, story_id, passage_id)
    if refusal := _commission(Painting(passage, request.user.pk), partial(_describe, passage)):
        return render(request, "painting/refusal.html", {"refusal": refusal})
    return done()


@get_or_post
def paint_passage(request: MemberRequest, story_id: int, passage_id: int) -> HttpResponse:
    """The player writes the prompt, starting from that of the picture on show."""
    passage = _narration(request, story_id, passage_id)
    painted = passage.pictures.exclude(prompt="").order_by("shown", "pk").last()
    start = Description(painted.prompt, painted.alt) if painted else Description("", "")
    return _ask(request, passage, start, {"passage": passage, "again": bool(painted)})


@get_or_post
def paint_portrait(request: MemberRequest, story_id: int, cast_id: int) -> HttpResponse:
    story = playable(request, story_id)
    someone = get_object_or_404(story.cast, pk=cast_id)
    if not may_edit(request, story, someone):
        raise PermissionDenied(_("This is another player’s character, so it is theirs to change."))
    return _ask(request, someone, describing.portrait_of(someone), {"someone": someone})


@require_POST
def withdraw(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    background.wait_for(studio.withdraw(story_id, request.POST.get("mark", "")))
    return HttpResponse(status=204)


def _narration(request: MemberRequest, story_id: int, passage_id: int) -> Passage:
    told = playable(request, story_id).passages.filter(kind__in=(Kind.NARRATION, Kind.OPENING))
    return get_object_or_404(told, pk=passage_id)


def _ask(
    request: MemberRequest, subject: Subject, start: Description, context: dict[str, Any]
) -> HttpResponse:
    if (failed := board.about(subject)) and failed.state == State.FAILED and failed.prompt:
        start = Description(failed.prompt, failed.alt)
    start = commissions.typed_for(subject) or start
    typed = request.POST if request.method == "POST" else None
    form = PaintForm(typed, initial=start._asdict(), label_suffix="", auto_id="paint-%s")
    if form.is_valid():
        prompt, alt = form.cleaned_data["prompt"], form.cleaned_data["alt"]
        painting = Painting(subject, request.user.pk, prompt, alt or describing.as_alt(prompt))
        painting.is_typed = form.has_changed()
        if not (refusal := _commission(painting)):
            return done()
        context["refusal"] = refusal
    return render(request, "painting/paint.html", context | {"form": form})


def _commission(painting: Painting, describe: studio.Describe | None = None) -> str:
    if server := picture_server():
        return background.wait_for(studio.commission(painting, server, describe))
    return str(NO_SERVER)


async def _describe(passage: Passage) -> Description:
    brief = await in_thread(describing.brief_for, passage)
    errand = errands.Errand(
        brief.question,
        describing.MAX_TOKENS,
        about=passage,
        schema=describing.SCHEMA,
        temperature=describing.TEMPERATURE,
        seconds=describing.SECONDS,
    )
    return brief.read((await errands.ask(errand)).text)
