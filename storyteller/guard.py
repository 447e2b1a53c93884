"""What is refused before any view runs, and the headers that every answer carries."""

import ipaddress
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.urls import Resolver404, resolve
from django.utils.translation import gettext as _

Application = Callable[[Any, Any, Any], Awaitable[None]]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def safety_headers(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for name, value in HEADERS.items():
            response.setdefault(name, value)
        # Not a setting, since one server may be reached both by plain http and through a proxy.
        if response.cookies and request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return middleware


def guarded(application: Application) -> Application:
    """Keep other sites out: their names, rebound to this machine, and their pages' sockets."""

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        host = header(scope, b"host").lower()
        if scope["type"] == "websocket":
            origin = header(scope, b"origin").lower()
            if is_household_host(host) and origin in (f"http://{host}", f"https://{host}"):
                await application(scope, receive, send)
            else:
                await refuse_socket(receive, send)
        elif is_household_host(host):
            await application(scope, receive, send)
        else:
            reason = _("Storyteller doesn't answer to this name. Use the address that it printed.")
            for message in refusal(400, reason):
                await send(message)

    return guard


def is_household_host(host: str) -> bool:
    """Whether no public DNS server could have pointed this name at us."""
    name, _port = split_domain_port(host)
    return (
        name == "localhost"
        or name.endswith((".local", ".home.arpa"))
        or name in settings.HOST_NAMES
        or as_address(name) is not None
    )


def as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def header(scope: Any, name: bytes) -> str:
    """A repeated header is joined with commas, as Django does it, and so matches nothing."""
    return b",".join(value for key, value in scope["headers"] if key == name).decode("latin-1")


def body_limit(target: str) -> int:
    try:
        route = resolve(unquote(target.partition("?")[0])).view_name
    except Resolver404:
        route = ""
    return settings.BODY_LIMITS.get(route, settings.BODY_LIMIT)


def refusal(status: int, reason: str) -> list[dict[str, Any]]:
    """The ASGI messages of a plain answer."""
    headers = HEADERS | {"Content-Type": "text/plain; charset=utf-8"}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return [
        {"type": "http.response.start", "status": status, "headers": encoded},
        {"type": "http.response.body", "body": reason.encode()},
    ]


async def refuse_socket(receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})
