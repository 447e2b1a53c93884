"""What a member may do with a story. A 404 does not tell a stranger whether it exists."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.dispatch import Signal
from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from stories.models import Story
from stories.prepared import first, prepared

# Sent once someone may have lost access, so that the server can close their open views.
access_changed = Signal()


class MemberRequest(HttpRequest):
    user: User


def open_story(member_id: int, story_id: int) -> Story | None:
    """The story, marked `may_play` and `is_mine`, if this member may read it."""
    return first(_readable(member_id, story_id))


def readable(request: MemberRequest, story_id: int) -> Story:
    if story := open_story(request.user.pk, story_id):
        return story
    raise Http404


def playable(request: MemberRequest, story_id: int) -> Story:
    story = readable(request, story_id)
    if not story.may_play:
        raise PermissionDenied(_("This story is shared with you to read, not to play."))
    return story


def owned(request: MemberRequest, story_id: int) -> Story:
    story = readable(request, story_id)
    if not story.is_mine:
        raise PermissionDenied(_("Only the story’s owner can do that."))
    return story


@prepared
def _readable(member_id: int, story_id: int) -> QuerySet[Story]:
    return Story.objects.readable_by(User(pk=member_id)).filter(pk=story_id)
