"""Django's session and user look-ups, prepared, because every Undo and Send makes both."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from stories.prepared import first, prepared


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        session = first(_sessions(self.session_key or ""))
        if session and session.expire_date > timezone.now():
            return session
        self._session_key = None
        return None


class Members(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return first(_members(user_id))


@prepared
def _sessions(key: str) -> QuerySet[Session]:
    return Session.objects.filter(pk=key)


@prepared
def _members(member_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=member_id, is_active=True)
