"""On this machine, one person plays with no sign-in."""

from collections.abc import Callable

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse


def owner() -> User:
    user, _ = User.objects.get_or_create(
        is_superuser=True, defaults={"username": "owner", "is_staff": True, "password": "!"}
    )
    return user


def local_owner(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        request.user = owner()
        return get_response(request)

    return middleware
