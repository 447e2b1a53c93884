"""On this machine, one person plays with no sign-in."""

from collections.abc import Callable, Container
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext as _

from stories.prepared import first, prepared
from storyteller import background
from storyteller.guard import Application, as_address, header, refuse_socket

PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)


@prepared
def _owners() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True).order_by("pk")[:1]


def owner() -> User:
    if user := first(_owners()):
        return user
    # Transactions take the write lock as they begin, so two first requests make one owner.
    with transaction.atomic():
        return first(_owners()) or User.objects.create_superuser("owner")


def owner_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_superuser:
            raise PermissionDenied(_("Only the household’s owner can change its settings."))
        return view(request, **arguments)

    return checked


def is_local(client: str, host: str, headers: Container[str]) -> bool:
    """Whether the person is at this machine. A proxy here connects from loopback for anyone."""
    return (
        _is_loopback(client)
        and _is_loopback(split_domain_port(host)[0])
        and not any(name in headers for name in PROXY_HEADERS)
    )


def _is_loopback(name: str) -> bool:
    address = as_address(name)
    return address.is_loopback if address else name == "localhost"


class LocalOwnerMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, view: object, *arguments: object) -> None:
        visitor = request.user
        # The guard has already refused any real request that names no host.
        host = request.headers.get("host", "localhost")
        if is_local(request.META.get("REMOTE_ADDR", ""), host, request.headers):
            request.user = SimpleLazyObject(  # type: ignore[assignment]
                lambda: visitor if visitor.is_authenticated else owner()
            )
        elif getattr(view, "login_required", True) and not visitor.is_authenticated:
            raise PermissionDenied(
                _("Storyteller opens only on the computer that runs it, and not through a proxy.")
            )


def with_local_owner(sockets: Application) -> Application:
    """The same rule for sockets. Goes inside Channels' AuthMiddlewareStack."""

    async def application(scope: Any, receive: Any, send: Any) -> None:
        client = (scope.get("client") or [""])[0]
        names = {name.decode("latin-1") for name, _value in scope["headers"]}
        if scope["user"].is_authenticated:
            await sockets(scope, receive, send)
        elif is_local(client, header(scope, b"host"), names):
            await sockets(scope | {"user": await background.in_thread(owner)}, receive, send)
        else:
            await refuse_socket(receive, send)

    return application
