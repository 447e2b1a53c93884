"""Nothing here connects to anything but a stand-in on loopback."""

import asyncio
import socket
from dataclasses import replace

import httpcore
import pytest

from storyteller.engines import Choice, EngineError, Kind, Reach, engine_for, reach
from tests.engines.helpers import narrate
from tests.standin import StandIn


@pytest.fixture
def dialled(monkeypatch):
    """The addresses that would have been connected to. None is."""
    addresses = []

    async def refuse(self, host, *args):
        addresses.append(host)
        raise httpcore.ConnectError

    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", refuse)
    return addresses


@pytest.fixture
def names(monkeypatch):
    """Made-up DNS."""
    known = {}
    real = socket.getaddrinfo

    def look_up(host, port, *args, **kwargs):
        addresses = known.get(host, [host])
        return [found for a in addresses for found in real(a, port, flags=socket.AI_NUMERICHOST)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]", "127.1"]
)
def test_loopback_is_this_machine(names, host):
    assert asyncio.run(reach(f"{host}:11434")) == Reach.THIS_MACHINE


@pytest.mark.parametrize(
    "host",
    [
        "10.1.2.3",
        "172.31.0.1",
        "192.168.1.5",
        "169.254.3.4",
        "100.101.2.3",
        "[fd7a::1]",
        "[fe80::1]",
    ],
)
def test_private_link_local_and_tailscale_addresses_are_the_lan(host):
    assert asyncio.run(reach(f"http://{host}")) == Reach.LAN


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        *(
            (host, "a public address")
            for host in (
                "203.0.113.7",
                "172.32.0.1",
                "100.128.0.1",
                "0.1.2.3",
                "224.0.0.1",
                "3405803783",
                "0xcb.0.0x71.7",
                "[::ffff:203.0.113.7]",
                "[2001:db8::1]",
                "[2002:cb00:7107::1]",
                "[64:ff9b::cb00:7107]",
            )
        ),
        *(
            (host, "metadata service")
            for host in (
                "169.254.169.254",
                "[::ffff:a9fe:a9fe]",
                "2852039166",
                "100.100.100.200",
                "[fd00:ec2::254]",
            )
        ),
    ],
)
def test_other_addresses_are_refused_unconnected(dialled, names, host, reason):
    with pytest.raises(EngineError, match=reason):
        narrate(Choice(Kind.OLLAMA, "model", f"http://{host}"))

    assert not dialled


def test_only_the_vetted_addresses_of_a_name_are_dialled(dialled, names):
    names["den.test"] = ["2001:db8::1", "fd00::5", "203.0.113.7", "192.168.1.5"]

    with pytest.raises(EngineError, match="cannot reach"):
        narrate(Choice(Kind.OLLAMA, "model", "http://den.test"))

    assert dialled == ["192.168.1.5", "fd00::5"]


def test_a_name_that_turns_public_is_refused_at_the_next_request(request, names, standin, choice):
    names["den.test"] = ["127.0.0.1"]
    choice = replace(choice, url=f"http://den.test:{standin.port}")
    narrate(choice)
    assert standin.requests[-1].headers["host"] == f"den.test:{standin.port}"

    dialled = request.getfixturevalue("dialled")
    names["den.test"] = ["203.0.113.7"]

    with pytest.raises(EngineError, match="a public address"):
        narrate(choice)
    assert not dialled


def test_an_unknown_name_is_reported(names):
    with pytest.raises(EngineError, match=r"No machine called den\.test"):
        asyncio.run(reach("den.test"))


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ftp://127.0.0.1",
        "http://",
        "http://a:b@127.0.0.1",
        "127.0.0.1:99999",
        "http://[",
        "a\0",
    ],
)
def test_a_malformed_address_is_reported_when_it_is_used(dialled, names, url):
    with pytest.raises(EngineError, match="address is not valid"):
        narrate(Choice(Kind.OPENAI, "model", url))


def test_spellings_of_one_server_take_turns():
    urls = ["localhost:1234", "http://127.0.0.1:1234/", "http://127.0.0.1:1234/v1"]

    assert len({engine_for(Choice(Kind.OPENAI, "model", url)).server for url in urls}) == 1


def test_a_proxy_in_the_environment_is_ignored(choice, monkeypatch):
    with StandIn() as proxy:
        for variable in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(variable, proxy.url)

        assert narrate(choice)[0]
        assert not proxy.requests


def test_a_redirect_is_not_followed(standin, choice):
    with StandIn() as other:
        for path in ("/api/chat", "/v1/chat/completions"):
            standin.routes[path] = lambda _, call: call.send(
                {}, 307, Location=other.url + call.path
            )

        with pytest.raises(EngineError, match="redirect"):
            narrate(choice)
        assert not other.requests


def test_tls_needs_the_right_ca_and_the_right_name(kind, names):
    names["den.test"] = ["127.0.0.1"]
    with StandIn(tls=True) as server, StandIn(tls=True) as other:
        good = Choice(kind, server.model, server.url, ca_file=server.ca_file)

        for bad in (
            replace(good, ca_file=""),
            replace(good, ca_file=other.ca_file),
            replace(good, url=f"https://den.test:{server.port}"),
        ):
            with pytest.raises(EngineError, match=r"certificate .* is not trusted"):
                narrate(bad)
        assert not server.requests
        assert narrate(good)[0]


@pytest.mark.parametrize("ca_file", [__file__, "no-such-file.pem"], ids=["not PEM", "missing"])
def test_a_bad_ca_file_is_reported(dialled, ca_file):
    with pytest.raises(EngineError, match="cannot be read as a PEM certificate"):
        narrate(Choice(Kind.OLLAMA, "model", "https://127.0.0.1:1", ca_file=ca_file))


def test_https_to_a_plain_server_suggests_http(standin, choice):
    with pytest.raises(EngineError, match="should start with http://"):
        narrate(replace(choice, url=standin.url.replace("http", "https")))
