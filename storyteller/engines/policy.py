"""Where story text may go: this machine and the household's network, and nowhere else."""

import asyncio
import re
import socket
from enum import StrEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.utils.translation import gettext as _

from storyteller.engines.protocol import EngineError

Address = IPv4Address | IPv6Address

LOOKUP_SECONDS = 10.0

# Listed, because `is_private` also admits ranges that tunnel to the internet, such as 6to4.
LAN = [
    ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "169.254.0.0/16",
        "100.64.0.0/10",  # Tailscale
        "fc00::/7",
        "fe80::/10",
    )
]
# These lie inside the ranges above, and hand out a rented machine's credentials.
METADATA = [
    ip_network(network)
    for network in (
        "169.254.169.254",  # Most providers
        "169.254.170.0/24",  # AWS containers
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254",  # Google
        "169.254.0.23",  # Tencent
        "100.100.100.200",  # Alibaba
        "169.254.42.42",  # Scaleway
        "fd00:42::42",
    )
]


class Reach(StrEnum):
    THIS_MACHINE = "this machine"
    LAN = "lan"


async def reach(url: str) -> Reach:
    """How far story text sent to this address would travel. Opens no connection."""
    addresses = await allowed_addresses(parse_url(url).raw_host.decode())
    return Reach.THIS_MACHINE if all(a.is_loopback for a in addresses) else Reach.LAN


@lru_cache(maxsize=32)  # Each request asks several times.
def parse_url(text: str) -> httpx.URL:
    """A server's root address, from what a player might type or paste."""
    text = text.strip()
    malformed = EngineError(
        _(
            "The model server's address is not valid. In Settings, give one like "
            "http://127.0.0.1:11434, with no user name or password in it."
        )
    )
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise malformed
        if not (0 <= (url.port or 0) <= 65535 and re.fullmatch(rb"[\w.-]+|.*:.*", url.raw_host)):
            raise malformed
        path = url.raw_path.partition(b"?")[0].rstrip(b"/").removesuffix(b"/v1")
        return url.copy_with(raw_path=path, fragment=None)
    except httpx.InvalidURL, ValueError:
        raise malformed from None


async def allowed_addresses(host: str) -> list[Address]:
    """The host's addresses that may be connected to; or raise EngineError if it has none.

    A machine at home often has a public IPv6 address too, which is simply never used.
    """
    found = list(dict.fromkeys(map(_plain, await _look_up(host))))
    if allowed := [address for address in found if not _refusal(address)]:
        # Ollama listens on IPv4 alone, and Windows takes seconds to give up on ::1.
        return sorted(allowed, key=lambda address: address.version)
    raise EngineError(
        _(
            "Storyteller will not use %(host)s: it is %(cause)s, and stories never leave your "
            "household. In Settings, give the address of this machine or one on your "
            "network."
        )
        % {"host": host, "cause": _refusal(found[0])}
    )


def is_cloud_name(model: str) -> bool:
    """Whether Ollama would forward this name to its cloud, installed or not."""
    return bool(re.search(r":\s*([^:/]*-)?cloud\s*(:\s*local\s*)?$", model, re.IGNORECASE))


def cloud_refusal(model: str) -> EngineError:
    return EngineError(
        _(
            "“%(model)s” runs in Ollama's cloud, and stories never leave your household. In "
            "Settings, choose a model that runs on your own machine."
        )
        % {"model": model}
    )


async def _look_up(host: str) -> list[Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        pass  # A name, or a spelling such as 0x7f.1 that only the resolver can read.
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise EngineError(
            _(
                "No machine called %(host)s was found. Check that it is switched on, and check "
                "its address in Settings."
            )
            % {"host": host}
        ) from None
    # A link-local IPv6 address is of no use without its interface.
    return [ip_address(f"{a[0]}%{a[3]}" if len(a) == 4 and a[3] else a[0]) for *_rest, a in found]


def _plain(address: Address) -> Address:
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    if address.is_unspecified:  # What a server listens on, pasted as its address.
        return ip_address("127.0.0.1" if address.version == 4 else "::1")
    return address


def _refusal(address: Address) -> str:
    if any(address in network for network in METADATA):
        return _("a cloud provider's metadata service")
    if address.is_loopback or any(address in network for network in LAN):
        return ""
    return _("a public address")
