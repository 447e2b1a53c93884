from django.contrib.auth.models import User
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from stories.models import Story


class MemberRequest(HttpRequest):
    user: User


def playable(request: MemberRequest, story_id: int) -> Story:
    """The story, or a 404 that does not tell a stranger whether it exists."""
    return get_object_or_404(Story.objects.playable_by(request.user), pk=story_id)
