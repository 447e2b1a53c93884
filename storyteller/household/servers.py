"""Questions for a model server, from a view or a command."""

import asyncio
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from storyteller import engines
from storyteller.engines import EngineError, Kind, ModelInfo, Reach
from storyteller.engines.policy import parse_url

# A page that asks in passing can't wait as long as a turn would.
GLANCE_SECONDS = 5


@dataclass(frozen=True)
class Survey:
    """What a server holds, or why it could not be asked."""

    kind: Kind | None = None
    models: list[ModelInfo] = field(default_factory=list)
    problem: str = ""

    @property
    def narrators(self) -> list[ModelInfo]:
        return [model for model in self.models if not model.embedding]

    @property
    def embedders(self) -> list[ModelInfo]:
        return [model for model in self.models if model.embedding]


def tidy(address: str) -> str:
    """One spelling for an address, so that two can be compared; or raise EngineError."""
    return str(parse_url(address)).rstrip("/")


def survey(url: str, ca_file: str = "", api_key: str = "", kind: Kind | None = None) -> Survey:
    async def ask() -> Survey:
        async with asyncio.timeout(GLANCE_SECONDS):
            found = kind or await engines.detect_kind(url, ca_file, api_key)
            return Survey(found, await engines.installed_models(found, url, ca_file, api_key))

    try:
        return async_to_sync(ask)()
    except EngineError as error:
        return Survey(problem=str(error))
    except TimeoutError:
        problem = _("No answer came from %(url)s. Check the address, and that it is switched on.")
        return Survey(problem=problem % {"url": url})


def lan_notice(url: str) -> str:
    """What to tell a player whose story text leaves this machine. Opens no connection."""
    try:
        if not url or async_to_sync(engines.reach)(url) != Reach.LAN:
            return ""
    except EngineError:
        return ""  # Nothing can be sent there at all.
    notice = _("Story text goes to %(host)s, another machine on your network.")
    return notice % {"host": urlsplit(url).hostname}
