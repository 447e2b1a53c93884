"""On what terms a socket was let in, so that it can be closed when they no longer hold."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from stories import players
from stories.access import open_story
from stories.prepared import first, prepared
from storyteller.household.owner import unguarded_owner

_member = prepared(lambda pk: User.objects.filter(pk=pk, is_active=True))
_expiry = prepared(lambda key: Session.objects.filter(pk=key).values_list("expire_date", flat=True))


@dataclass(frozen=True)
class Admission:
    story_id: int
    member_id: int
    may_play: bool
    session_key: str | None = field(repr=False)  # None for the owner, where nobody signs in.
    password: str = field(repr=False)  # Its hash. A new one ends every older session.
    # These may change under an open view.
    name: str = field(compare=False)
    is_together: bool = field(compare=False)

    def renewed(self) -> Admission | None:
        again = admit(self.story_id, self.member_id, self.session_key)
        return again if again == self else None


def admit(story_id: int, member_id: int, session_key: str | None) -> Admission | None:
    member, story = first(_member(member_id)), open_story(member_id, story_id)
    if member is None or story is None or not _is_signed_in(session_key):
        return None
    return Admission(
        story_id,
        member_id,
        story.may_play,
        session_key,
        member.password,
        member.get_username(),
        players.is_together(story_id),
    )


def _is_signed_in(session_key: str | None) -> bool:
    if session_key is None:
        return unguarded_owner() is not None
    return any(expiry > timezone.now() for expiry in _expiry(session_key))
