from typing import Any, cast

import django

django.setup()

# These import models, which need Django to be set up first.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.urls import re_path  # noqa: E402

from storyteller.guard import guarded, refuse_socket  # noqa: E402
from storyteller.household.door import members_only  # noqa: E402
from storyteller.pages import Pages  # noqa: E402
from storyteller.play.urls import sockets  # noqa: E402


async def no_such_socket(scope: Any, receive: Any, send: Any) -> None:
    await refuse_socket(receive, send)


routes: list[Any] = [*sockets, re_path("", cast(Any, no_such_socket))]
owned: Any = members_only(URLRouter(routes))
application = guarded(
    ProtocolTypeRouter({"http": Pages(), "websocket": AuthMiddlewareStack(owned)})
)
