"""A file is served under the story or scenario that holds it, to those who may read that."""

from django.http import Http404, HttpResponse
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, open_story
from stories.history.change import current
from stories.models import Scenario, Story
from stories.pictures import cast, files, holders, scenes

FOR_GOOD = "private, max-age=31536000, immutable"


@require_safe
def story_file(request: MemberRequest, story_id: int, digest: str) -> HttpResponse:
    story = open_story(request.user.pk, story_id)
    if story and not story.may_play:
        may_see = _is_on_show(story, digest)
    else:
        is_open = story or Story.objects.binned_by(request.user).filter(pk=story_id).exists()
        may_see = bool(is_open) and holders.holds(story_id, digest)
    if not may_see:
        raise Http404
    return _file(request, digest)


def _is_on_show(story: Story, digest: str) -> bool:
    """To a reader: the cover, a picture of the story as it stands, or a face beside a move."""
    return (
        digest == story.cover
        or scenes.shown_on(current(story.pk).line).filter(digest=digest).exists()
        or digest in cast.faces(story).values()
    )


@require_safe
def scenario_file(request: MemberRequest, scenario_id: int, digest: str) -> HttpResponse:
    scenarios = Scenario.objects.readable_by(request.user)
    if not scenarios.filter(pk=scenario_id, picture=digest).exists():
        raise Http404
    return _file(request, digest)


def _file(request: MemberRequest, digest: str) -> HttpResponse:
    width = next((each for each in files.WIDTHS if str(each) == request.GET.get("w")), None)
    data = files.fitted(digest, width) if width else files.read(digest)
    if data is None:
        raise Http404
    return HttpResponse(data, "image/webp", headers={"Cache-Control": FOR_GOOD})
