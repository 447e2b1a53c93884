"""Who is asking. Every page and socket passes through here, and is closed unless it says not."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import PermissionDenied
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext as _

from stories.access import access_changed
from storyteller import background
from storyteller.guard import Application, header, refuse_socket
from storyteller.household import devices
from storyteller.household.owner import is_local, require_owner, unguarded_owner
from storyteller.play import audience


def at_this_machine(request: HttpRequest) -> bool:
    return is_local(
        request.META.get("REMOTE_ADDR", ""),
        # The guard has already refused any real request that names no host.
        request.headers.get("host", "localhost"),
        request.headers,
        getattr(request, "scope", {}).get("http_version"),
    )


class MembersOnly:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: object, *_rest: Any) -> HttpResponse | None:
        # The admin has a sign-in page of its own, which would not count wrong passwords.
        is_admin = bool(request.resolver_match and request.resolver_match.app_name == "admin")
        if not is_admin and not getattr(view, "login_required", True):
            return None
        if request.user.is_authenticated:
            devices.keep_signed_in(request)
        elif (owner := unguarded_owner()) is None:
            return _to_sign_in(request)
        elif at_this_machine(request):
            request.user = owner
        else:
            raise PermissionDenied(
                _("Storyteller opens only on the computer that runs it, until it has a password.")
            )
        if is_admin:
            require_owner(request)
        return None


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    is_fragment = "HX-Request" in request.headers
    if is_fragment:
        back = urlsplit(request.headers.get("HX-Current-URL", "/")).path
    else:
        back = request.get_full_path() if request.method == "GET" else "/"
    address = reverse("household:sign_in", query={} if back == "/" else {"next": back})
    if is_fragment:
        return HttpResponse(status=403, headers={"HX-Redirect": address})
    return HttpResponseRedirect(address)


def members_only(sockets: Application) -> Application:
    """The same rule for sockets. Goes inside Channels' AuthMiddlewareStack."""

    async def application(scope: Any, receive: Any, send: Any) -> None:
        client = (scope.get("client") or [""])[0]
        names = [name.decode("latin-1") for name, _value in scope["headers"]]
        if scope["user"].is_authenticated:
            await sockets(scope, receive, send)
        elif is_local(client, header(scope, b"host"), names, None) and (
            owner := await background.in_thread(unguarded_owner)
        ):
            await sockets(scope | {"user": owner}, receive, send)
        else:
            await refuse_socket(receive, send)

    return application


@receiver(access_changed)
def _close_views(**_signal: Any) -> None:
    audience.recheck()
