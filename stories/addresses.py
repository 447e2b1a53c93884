"""Reading a page's address."""

from django.http import HttpRequest


def number(request: HttpRequest, name: str, default: int = 0) -> int:
    """A number from 1 up. Anything else is as if it had not been given."""
    given = request.GET.get(name, "")
    return (int(given) if given.isdecimal() and len(given) < 19 else 0) or default
