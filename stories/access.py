from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from stories.models import Story
from stories.prepared import prepared


class MemberRequest(HttpRequest):
    user: User


def playable(request: MemberRequest, story_id: int) -> Story:
    """The story, or a 404 that does not tell a stranger whether it exists."""
    for story in _playable(request.user.pk, story_id):
        return story
    raise Http404


@prepared
def _playable(member_id: int, story_id: int) -> QuerySet[Story]:
    return Story.objects.playable_by(User(pk=member_id)).filter(pk=story_id)
