"""A real server, reached as other devices and proxies reach it, though always over loopback."""

import socket
import subprocess
from types import SimpleNamespace

import httpx
import psutil
import pytest
from django.conf import settings
from playwright.sync_api import expect
from websockets import ConnectionClosed
from websockets.sync.client import connect

from storyteller.household import lan
from tests.browser import HOME_NAME, PHONE, Watch
from tests.factories import new_story
from tests.household.family import PASSWORD, householder, member, phone
from tests.server import STORYTELLER, Server, environment

PROXIED = {"Host": "den.home.arpa", "X-Forwarded-Proto": "https"}


@pytest.fixture
def interfaces(monkeypatch):
    held = {
        "lo": "127.0.0.1",
        "docker0": "172.17.0.1",
        "tailscale0": "100.70.1.2",
        "wlan0": "192.168.1.5",
        "eth0": "10.0.0.2",
        "eth1": "169.254.3.4",
        "ppp0": "8.8.8.8",
    }
    entries = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in held.items()}
    states = {name: SimpleNamespace(isup=name != "eth0") for name in held}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(lan, "port", 8000)


def listening(server):
    held = psutil.Process(server.process.pid).net_connections()
    return [each.laddr.ip for each in held if each.status == psutil.CONN_LISTEN]


def test_the_address_is_the_one_that_a_phone_at_home_can_reach(interfaces, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)

    assert lan.addresses() == [
        f"http://{address}:8000/" for address in ("192.168.1.5", "100.70.1.2", "172.17.0.1")
    ]


def test_settings_and_invitations_give_that_address_with_its_code(interfaces, client, db):
    client.force_login(householder())

    assert lan.code_as_picture("http://192.168.1.5:8000/")[-200:] in (
        client.get("/settings/").text.replace("&#x27;", "'")
    )
    invitation = client.post("/invitations/new/", HTTP_HOST="127.0.0.1:8000")
    assert "http://192.168.1.5:8000/join/" in invitation.text


def test_only_with_lan_does_it_listen_beyond_loopback(server, tmp_path, monkeypatch):
    with Server(tmp_path, arguments=["--lan"]) as opened:
        assert (listening(server), listening(opened)) == (["127.0.0.1"], ["0.0.0.0"])
        home = httpx.get(opened.url, trust_env=False, follow_redirects=True)
    monkeypatch.setattr(lan, "port", opened.port)

    assert home.url.path == "/set-up/"
    for address in lan.addresses()[:1]:
        assert address in opened.log and lan.code_as_text(address, blocks=True) in opened.log
    assert ("not on a home network" in opened.log) == (not lan.addresses())


@pytest.mark.parametrize(("version", "status"), [("1.0", b" 403 "), ("1.1", b" 200 ")])
def test_a_proxy_that_adds_no_header_is_known_by_its_old_protocol(server, version, status):
    with socket.create_connection(("127.0.0.1", server.port)) as link:
        link.sendall(f"GET /set-up/ HTTP/{version}\r\nHost: 127.0.0.1\r\n\r\n".encode())

        assert status in link.makefile("rb").readline()


def test_behind_https_cookies_are_secure_and_other_origins_are_refused(server):
    householder()

    def ask(method, data=None, **headers):
        address = f"{server.url}/sign-in/"
        return httpx.request(method, address, data=data, headers=headers, trust_env=False)

    token = ask("GET", **PROXIED).cookies["csrftoken"]
    data = {"name": "Ada", "password": PASSWORD, "csrfmiddlewaretoken": token}
    headers = PROXIED | {"Cookie": f"csrftoken={token}"}

    for origin in ("https://evil.example", "http://den.home.arpa"):
        assert ask("POST", data, Origin=origin, **headers).status_code == 403
    cookies = ask("POST", data, Origin="https://den.home.arpa", **headers).headers
    assert [("Secure" in each) for each in cookies.get_list("set-cookie")] == [True, True]
    assert "Secure" not in ask("GET").headers["set-cookie"]
    assert ask("GET", **PROXIED | {"Host": "evil.example"}).status_code == 400


@pytest.mark.parametrize("how", ["unshare", "bin", "sign out", "password", "remove"])
def test_losing_access_closes_the_socket(server, how):
    ada, bo, story = householder(), member("Bo"), new_story("Once.")
    story.shares.create(member=bo, may_play=True)

    def cookie(user):
        name = settings.SESSION_COOKIE_NAME
        return {"Cookie": f"{name}={phone(user).cookies[name].value}; csrftoken={'x' * 32}"}

    def post(headers, path, data=None):
        headers = headers | {"X-CSRFToken": "x" * 32}
        answer = httpx.post(server.url + path, data=data, headers=headers, trust_env=False)
        assert answer.status_code == 302

    owners, his, path = cookie(ada), cookie(bo), story.get_absolute_url()
    address = f"ws://127.0.0.1:{server.port}{path}socket/"
    with connect(address, origin=server.url, proxy=None, additional_headers=his) as view:
        assert view.ping().wait(10)
        if how == "unshare":
            post(owners, f"{path}share/", {f"initial-{bo.pk}": "play", str(bo.pk): "no"})
        elif how == "bin":
            post(owners, f"{path}bin/")
        elif how == "sign out":
            post(his, "/sign-out/")
        else:
            command, home = [*STORYTELLER, "member", how, "Bo"], environment(settings.HOME)
            subprocess.run(command, env=home, input=b"nine white egrets\n", check=True)

        with pytest.raises(ConnectionClosed):
            while True:
                view.recv(20)


def test_two_browsers_share_a_story_on_a_plain_http_name(chromium, server, narrator):
    householder(), new_story("The lamp is lit.")
    with Watch(chromium, f"http://{HOME_NAME}:{server.port}") as browser:
        ada, bo = browser.new_page(), browser.new_page(viewport=PHONE)
        ada.goto("/people/")
        assert not ada.evaluate("isSecureContext")
        ada.get_by_label("Name").fill("ada")
        ada.get_by_label("Password").fill(PASSWORD)
        ada.get_by_role("button", name="Sign in").click()
        ada.get_by_role("button", name="Invite someone").click()

        bo.goto(ada.locator("#link").inner_text())
        bo.get_by_label("Name").fill("Bo")
        bo.get_by_label("New password").fill(PASSWORD)
        bo.get_by_label("The same password again").fill(PASSWORD)
        bo.get_by_role("button", name="Join").click()
        expect(bo.get_by_text("Once upon a time")).to_be_visible()

        ada.goto("/")
        ada.get_by_label("More for The Lighthouse").click()
        ada.get_by_role("link", name="Share").click()
        ada.get_by_role("radiogroup", name="Bo").get_by_label("Read").check()
        ada.get_by_role("button", name="Update sharing").click()
        ada.get_by_role("link", name="Open the story").click()
        bo.reload()
        bo.get_by_role("link", name="The Lighthouse").click()

        ada.get_by_label("Your move").fill("I climb the stair.")
        ada.get_by_role("button", name="Send").click()
        expect(bo.get_by_role("log")).to_contain_text("I climb the stair.")
        expect(bo.get_by_role("button", name="Undo")).to_be_hidden()

        ada.get_by_label("Story panel").click()
        ada.get_by_role("button", name="Set-up").click()
        ada.get_by_role("radiogroup", name="Bo").get_by_label("No").check()
        browser.allow("404", "403")
        ada.locator("#share-save").click()
        expect(bo.get_by_text("no longer open to you")).to_be_visible()
