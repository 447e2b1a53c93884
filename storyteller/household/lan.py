"""Where other devices find this computer. It is read from the interfaces, so nothing is sent."""

import socket
from io import StringIO
from ipaddress import IPv4Address

lazy import psutil
lazy import segno

# Containers, virtual machines and tunnels, whose addresses a phone on the Wi-Fi can't reach.
VIRTUAL = ("docker", "br-", "bridge", "veth", "vir", "vm", "vbox", "lx", "podman", "cni")
TUNNELS = ("tailscale", "tun", "utun", "wg", "zt")

port: int | None = None  # Set while the server is open to the network.


def addresses() -> list[str]:
    """The likeliest first. Asked each time, since a laptop moves between networks."""
    if not port:
        return []
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(VIRTUAL), name.lower().startswith(TUNNELS), address)
        for name, entries in psutil.net_if_addrs().items()
        if name in up
        for address in (IPv4Address(e.address) for e in entries if e.family == socket.AF_INET)
        if not (address.is_global or address.is_loopback or address.is_link_local)
    ]
    return [f"http://{address}:{port}/" for *_rank, address in sorted(found)]


def code_as_picture(address: str) -> str:
    return segno.make_qr(address).svg_data_uri(scale=6, light="white")


def code_as_text(address: str, *, blocks: bool) -> str:
    """`blocks` halves its size, where the terminal has those characters."""
    text = StringIO()
    segno.make_qr(address).terminal(text, compact=blocks, border=2)
    return text.getvalue()
