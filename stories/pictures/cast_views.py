"""The dialog for one of the cast."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from stories import limits
from stories.access import MemberRequest, playable
from stories.models import CastMember, Story
from stories.pictures import cast, news
from stories.pictures.forms import CastForm
from stories.pictures.views import done


@require_http_methods(["GET", "POST"])
def edit(
    request: MemberRequest, story_id: int, cast_id: int | None = None, mine: bool = False
) -> HttpResponse:
    story = playable(request, story_id)

    def find() -> CastMember:
        if mine:
            return cast.played_by(story, request.user.pk)
        if cast_id is not None:
            return get_object_or_404(story.cast, pk=cast_id)
        name = request.GET.get("name", "")[: limits.NAME]
        return cast.called(story_id, name) or CastMember(story=story, name=name)

    someone = find()
    if request.method == "GET" or not may_edit(request, story, someone):
        return _dialog(request, story, someone)
    form = CastForm(someone, request.POST, request.FILES)
    if form.is_valid():
        with transaction.atomic():
            _save(form, someone := find())
    if form.errors:
        return _dialog(request, story, someone, form)
    if "paint" in request.POST:  # What was typed is saved first, since it is painted from.
        return redirect(f"{story.get_absolute_url()}cast/{someone.pk}/paint/")
    return done() if form.is_final else _dialog(request, story, someone)


@require_POST
@transaction.atomic
def remove(request: MemberRequest, story_id: int, cast_id: int) -> HttpResponse:
    story = playable(request, story_id)
    someone = get_object_or_404(story.cast, pk=cast_id)
    if not may_edit(request, story, someone):
        return _dialog(request, story, someone)
    cast.remove(someone)
    return done()


def may_edit(request: MemberRequest, story: Story, someone: CastMember) -> bool:
    """A player's character is for them and for the story's owner to change."""
    return story.is_mine or not someone.is_player or someone.member_id == request.user.pk


def _save(form: CastForm, someone: CastMember) -> None:
    typed = form.cleaned_data
    if typed["version"] != someone.version:
        stale = _("They were changed somewhere else. Save again to use what you typed.")
        return form.add_error(None, stale)
    if not (someone.pk or someone.is_player) and len(cast.of(someone.story_id)) >= limits.CAST:
        return form.add_error(None, _("A cast may have up to %d people.") % limits.CAST)
    if not someone.pk or (someone.name, someone.appearance) != (typed["name"], typed["appearance"]):
        someone.name, someone.appearance = typed["name"], typed["appearance"]
        someone.version += 1
        someone.save()
        news.tell(someone.story_id)
    portraits = someone.portraits.in_bulk()
    if typed["file"]:
        cast.give_portrait(someone, typed["file"])
    elif chosen := portraits.get(typed["show"]):
        cast.show(someone, chosen.digest)
    elif chosen := portraits.get(typed["discard"]):
        cast.remove_portrait(chosen)
        someone.refresh_from_db()


def _dialog(
    request: MemberRequest, story: Story, someone: CastMember, form: CastForm | None = None
) -> HttpResponse:
    portraits = list(someone.portraits.order_by("pk")) if someone.pk else []
    context = {
        "story": story,
        "someone": someone,
        "portraits": portraits,
        "shown": next((one for one in portraits[::-1] if one.digest == someone.portrait), None),
        "may_edit": may_edit(request, story, someone),
        "form": form or CastForm(someone),
    }
    return render(request, "pictures/someone.html", context)
