"""A signed-in browser is a session, with a name and the day that it was last used."""

from dataclasses import dataclass
from datetime import date
from hashlib import sha256

from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from stories.access import access_changed
from storyteller.household.lookups import SessionStore

# A mark in the User-Agent, and its name. Each browser also claims to be those after it.
BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "FxiOS": "Firefox", "CriOS": "Chrome"}
BROWSERS |= {"Chrome": "Chrome", "Safari": "Safari"}
SYSTEMS = {"iPhone": "iPhone", "iPad": "iPad", "Android": "Android", "CrOS": "Chromebook"}
SYSTEMS |= {"Windows": "Windows", "Macintosh": "Mac", "Linux": "Linux"}


@dataclass(frozen=True)
class Device:
    key: str
    member_id: int
    name: str
    used_on: date

    @property
    def mark(self) -> str:
        """Names it in a page. The key itself would sign anyone in."""
        return sha256(self.key.encode()).hexdigest()[:16]


def sign_in(request: HttpRequest, member: User) -> None:
    SessionStore.clear_expired()
    auth.login(request, member)
    agent = request.headers.get("User-Agent", "")
    names = [
        next((name for mark, name in known.items() if mark in agent), "")
        for known in (BROWSERS, SYSTEMS)
    ]
    request.session.update({"device": " · ".join(filter(None, names)), "used_on": _today()})
    access_changed.send(User)  # This browser may have been someone else's.


def keep_signed_in(request: HttpRequest) -> None:
    """Saving a session renews it and its cookie. Once a day is enough, and never on a move."""
    if request.method == "GET" and request.session.get("used_on", _today()) != _today():
        request.session["used_on"] = _today()
        try:
            request.session.save()
        except UpdateError:  # On a full disk it is renewed another time, and the page still opens.
            request.session.modified = False


def signed_in() -> list[Device]:
    devices = []
    for session in Session.objects.filter(expire_date__gt=timezone.now()).order_by("-expire_date"):
        held = session.get_decoded()
        if member_id := held.get(auth.SESSION_KEY):
            used_on = date.fromisoformat(held.get("used_on", _today()))
            name = held.get("device") or _("A browser")
            devices.append(Device(session.pk, int(member_id), name, used_on))
    return devices


def sign_out(*devices: Device) -> None:
    Session.objects.filter(pk__in=[device.key for device in devices]).delete()
    access_changed.send(User)


def sign_out_everywhere(member: User) -> None:
    sign_out(*(device for device in signed_in() if device.member_id == member.pk))


def _today() -> str:
    return timezone.localdate().isoformat()
