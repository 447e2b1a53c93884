"""A file is served under the story or scenario that holds it, to those who may read that."""

from django.http import Http404, HttpResponse
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, open_story
from stories.models import Scenario, Story
from stories.pictures import files, holders

FOR_GOOD = "private, max-age=31536000, immutable"


@require_safe
def story_file(request: MemberRequest, story_id: int, digest: str) -> HttpResponse:
    binned = Story.objects.binned_by(request.user)
    may_read = open_story(request.user.pk, story_id) or binned.filter(pk=story_id).exists()
    if not (may_read and holders.holds(story_id, digest)):
        raise Http404
    return _file(request, digest)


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
