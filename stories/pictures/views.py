"""The Pictures tab, the large view, and the dialog for a passage's pictures."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from stories.access import MemberRequest, playable, readable
from stories.history.change import current
from stories.history.line import Line, snapshot
from stories.models import Passage, Picture, Story
from stories.pictures import cast, covers, scenes, waiting
from stories.pictures.forms import PassageForm, UploadForm

PER_PAGE = 24


@require_safe
def panel(request: MemberRequest, story_id: int) -> HttpResponse:
    """A reader has only the gallery of the story as it stands."""
    story = readable(request, story_id)
    asked = request.GET.get("most", "")
    most = int(asked) if asked.isdecimal() and len(asked) < 6 else PER_PAGE
    with snapshot():
        line = current(story_id).line
        here = _tiles(scenes.shown_on(line).reverse(), most)
        context = {"story": story, "pictures": here, "most": most, "more": most + PER_PAGE}
        if story.may_play:
            elsewhere = story.pictures.filter(shown=True).exclude(line.holds("passage"))
            others = _tiles(elsewhere.order_by("-pk"), most) if "others" in request.GET else None
            context |= {
                "me": (me := cast.played_by(story, request.user.pk)),
                "cast": [someone for someone in cast.of(story_id) if someone.pk != me.pk],
                "others": others,
                "elsewhere": elsewhere.count(),
            }
    return render(request, "pictures/panel.html", context)


def _tiles(pictures: QuerySet[Picture], most: int) -> list[Picture]:
    """One more than is shown, if there is more."""
    marked = pictures.only("story", "digest", "alt").annotate(
        turn=F("passage__turn"), is_on_line=F("passage__step")
    )
    return list(marked[: most + 1])


@require_safe
def look(request: MemberRequest, story_id: int, picture_id: int) -> HttpResponse:
    story = readable(request, story_id)
    with snapshot():
        line = current(story_id).line
        here = scenes.shown_on(line)
        # Whoever only reads the story sees no more of it than the line.
        visible = story.pictures.all() if story.may_play else here
        rows = visible.annotate(turn=F("passage__turn"), words=Left("passage__text", 200))
        rows = rows.select_related("passage").defer("passage__text")
        picture = get_object_or_404(rows, pk=picture_id)
        context = {"story": story, "picture": picture, "head": story.head}
        if here.filter(pk=picture.pk).exists():
            context |= _neighbours(line, picture.passage.depth)
    return render(request, "pictures/look.html", context)


def _neighbours(line: Line, depth: int) -> dict[str, Any]:
    ids = scenes.shown_on(line).values_list("pk", flat=True)
    return {
        "is_here": True,
        "previous": ids.filter(passage__step__depth__lt=depth).last(),
        "next": ids.filter(passage__step__depth__gt=depth).first(),
    }


@require_http_methods(["GET", "POST"])
def of_passage(request: MemberRequest, story_id: int, passage_id: int) -> HttpResponse:
    story = playable(request, story_id)
    passages = story.passages.filter(depth__gt=0).defer("text")
    passage = get_object_or_404(passages, pk=passage_id)
    if request.method == "GET":
        return _passage_dialog(request, story, passage)
    form = PassageForm(request.POST, request.FILES)
    if form.is_valid():
        with transaction.atomic():
            _save(form, get_object_or_404(passages, pk=passage_id))
    if form.errors:
        return _passage_dialog(request, story, passage, form)
    return done() if form.is_final else _passage_dialog(request, story, passage)


def _save(form: PassageForm, passage: Passage) -> None:
    typed, pictures = form.cleaned_data, passage.pictures.in_bulk()
    if typed["alt"] != typed["was"]:
        described = pictures.get(typed["picture"])
        if described is None or described.alt not in (typed["was"], typed["alt"]):
            stale = _("This picture was changed somewhere else. Save again to use your words.")
            return form.add_error(None, stale)
        scenes.describe(described, typed["alt"])
    if typed["file"]:
        scenes.attach(passage, typed["file"])
    elif chosen := pictures.get(typed["show"]):
        scenes.show(chosen)
    elif chosen := pictures.get(typed["discard"]):
        scenes.remove(chosen)


def _passage_dialog(
    request: MemberRequest, story: Story, passage: Passage, form: PassageForm | None = None
) -> HttpResponse:
    pictures = list(passage.pictures.order_by("pk"))
    shown = next((picture for picture in pictures if picture.shown), None)
    context = {
        "story": story,
        "passage": passage,
        "pictures": pictures,
        "shown": shown,
        "is_outdated": shown and scenes.is_outdated(shown),
        "form": form or PassageForm(initial={"alt": shown.alt if shown else ""}),
    }
    return render(request, "pictures/passage.html", context)


@require_http_methods(["GET", "POST"])
def cover(request: MemberRequest, story_id: int) -> HttpResponse:
    story, in_dialog = playable(request, story_id), "HX-Request" in request.headers
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        chosen = request.POST.get("picture", "")
        if chosen.isdecimal():
            covers.use(story, get_object_or_404(story.pictures, pk=int(chosen[:18])))
        elif "discard" in request.POST:
            covers.set_cover(story, None)
        elif form.cleaned_data["file"]:
            covers.set_cover(story, form.cleaned_data["file"])
        if not in_dialog:
            return redirect("stories:library")
    name = "cover" if in_dialog else "cover_page"
    return render(request, f"pictures/{name}.html", {"story": story, "form": form})


@require_POST
def for_move(request: MemberRequest, story_id: int) -> HttpResponse:
    """With no file, it takes the waiting picture away."""
    story, member_id = playable(request, story_id), request.user.pk
    form = UploadForm(request.POST, request.FILES)
    if form.is_valid():
        waiting.choose(story_id, member_id, form.cleaned_data["file"])
    context = {"story": story, "waiting": waiting.digest(story_id, member_id), "upload": form}
    return render(request, "pictures/waiting.html", context)


def done() -> HttpResponse:
    return trigger_client_event(HttpResponse(status=204), "dialog-done")
