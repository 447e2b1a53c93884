"""The household's owner. Until there is a password, that is whoever is at this machine."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port
from django.utils.translation import gettext as _

from stories.prepared import first, prepared
from storyteller.guard import as_address
from storyteller.household import lan

PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


@prepared
def _owners() -> QuerySet[Any]:
    guarded = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)
    owners = User.objects.filter(is_superuser=True).order_by("pk")
    return owners.annotate(any_password=Exists(guarded.exclude(password="")))[:1]


def owner() -> User:
    if not (user := first(_owners())):
        # Transactions take the write lock as they begin, so two first requests make one owner.
        with transaction.atomic():
            if not _owners():
                User.objects.create_superuser("owner")
            user = _owners()[0]
    assert isinstance(user, User)
    return user


def unguarded_owner() -> User | None:
    """The owner, unless the household has reached the point where everyone signs in."""
    if lan.port:
        return None
    user = owner()
    return None if vars(user)["any_password"] else user


def require_owner(request: HttpRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied(_("Only the household’s owner can do that."))


def owner_only(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        require_owner(request)
        return view(request, **arguments)

    return checked


def is_local(client: str, host: str, headers: Iterable[str], http_version: str | None) -> bool:
    """Whether the person is at this machine. A proxy here connects from loopback for anyone."""
    return (
        is_loopback(client)
        and is_loopback(host)
        and not any(name.lower().startswith(PROXY_HEADERS) for name in headers)
        # No browser speaks it. An nginx that was told nothing does, and adds no header.
        and http_version != "1.0"
    )


def is_loopback(host: str) -> bool:
    name = split_domain_port(host)[0] or host
    address = as_address(name)
    return address.is_loopback if address else name == "localhost"
