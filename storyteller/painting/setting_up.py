"""Painting's part of the household's Settings, and of a story's Pictures panel."""

from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from stories import limits
from stories.access import MemberRequest, playable
from storyteller.engines import EngineError, painters
from storyteller.household.owner import owner_only
from storyteller.household.servers import lan_notice
from storyteller.household.tuning import STALE
from storyteller.painting.easel import setup_of
from storyteller.painting.models import Art, art_of, picture_server
from storyteller.painting.server_form import ServerForm

USUAL_GAP = 5
STYLES = (
    _("storybook watercolour, soft light"),
    _("oil painting, rich colour, dramatic light"),
    _("ink drawing, fine cross-hatching"),
    _("anime key art, clean lines"),
    _("cinematic film still, 35 mm"),
    _("pixel art, limited palette"),
)

get_or_post = require_http_methods(["GET", "POST"])


@owner_only
@never_cache
@get_or_post
def household(request: HttpRequest) -> HttpResponse:
    """Both buttons test the server. One that is down can still be saved, and started later."""
    context: dict[str, Any] = {}
    form = ServerForm(request.POST, request.FILES) if request.method == "POST" else ServerForm()
    if form.is_valid():
        server = form.instance
        if server.kind:
            context["notice"] = lan_notice(server.url)
            try:
                context["found"] = async_to_sync(painters.check)(setup_of(server))
            except EngineError as error:
                context["problem"] = str(error)
        if "test" not in request.POST and form.commit():
            form, context["saved"] = ServerForm(), True
    elif not form.is_bound:
        context["notice"] = lan_notice(form.saved.url)
    return render(request, "painting/settings.html", context | {"form": form})


class ArtForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    style = forms.CharField(
        label=_("Art style"),
        help_text=_("It goes into the prompt of each new picture."),
        required=False,
        max_length=limits.ART_STYLE,
        widget=forms.TextInput({"list": "art-styles", "dir": "auto"}),
    )
    chooses = forms.BooleanField(label=_("Let the narrator choose moments"), required=False)
    gap = forms.IntegerField(
        label=_("At most one picture in this many turns"),
        required=False,
        min_value=limits.SHORTEST_GAP,
        max_value=limits.LONGEST_GAP,
    )

    def __init__(self, art: Art, data: Any = None) -> None:
        shown = {"version": art.version, "style": art.style}
        shown |= {"chooses": art.gap is not None, "gap": art.gap or USUAL_GAP}
        super().__init__(data, initial=shown, label_suffix="", auto_id="art-%s")


@get_or_post
def story(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    if not picture_server():
        return HttpResponse()
    context: dict[str, Any] = {"styles": STYLES}
    if request.method == "GET":
        return render(request, "painting/art.html", context | {"form": ArtForm(art_of(story_id))})
    with transaction.atomic():
        art, typed = art_of(story_id), request.POST.copy()
        is_stale = typed.get("version") != str(art.version)
        typed["version"] = str(art.version)  # So that saving it again is a choice.
        form = ArtForm(art, typed)
        if is_stale:
            form.add_error(None, STALE)
        if form.is_valid():
            chosen = form.cleaned_data
            art.style, art.version = chosen["style"], art.version + 1
            art.gap = (chosen["gap"] or USUAL_GAP) if chosen["chooses"] else None
            art.save()
            form, context["saved"] = ArtForm(art), True
    return render(request, "painting/art.html", context | {"form": form})
