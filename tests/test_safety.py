from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from asgiref.sync import async_to_sync
from channels.auth import AuthMiddlewareStack
from django.conf import settings as real_settings
from django.contrib.auth.models import User
from django.templatetags.static import static
from django.test import Client
from playwright.sync_api import expect
from websockets import ConnectionClosed
from websockets.sync.client import connect

from stories import limits
from stories.history import writing
from stories.models import Passage, Story
from storyteller import guard
from storyteller.household.door import members_only
from storyteller.household.owner import owner

HERE = "127.0.0.1:8000"


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def open_socket(client="127.0.0.1", **headers):
    """The user that a socket with these headers is given, or None if it is refused."""
    users, sent = [], []

    async def consumer(scope, receive, send):
        users.append(scope["user"])

    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        sent.append(message["type"])

    scope = {
        "type": "websocket",
        "client": [client, 50000],
        "headers": [(k.replace("_", "-").encode(), v.encode()) for k, v in headers.items()],
    }
    application = guard.guarded(AuthMiddlewareStack(members_only(consumer)))
    async_to_sync(application)(scope, receive, send)
    assert sent == ([] if users else ["websocket.close"])
    return users[0] if users else None


@pytest.mark.parametrize(
    "host", ["localhost:8000", HERE, "[::1]:8000", "192.168.1.5", "den.local", "den.home.arpa"]
)
def test_addresses_and_household_names_are_answered(host):
    assert guard.is_household_host(host)


@pytest.mark.parametrize(
    "host", ["", "den", "evil.example", "127.0.0.1.evil.example", "localhost,evil.example"]
)
def test_names_that_a_stranger_could_own_are_not(host):
    assert not guard.is_household_host(host)


def test_a_household_can_add_its_own_name(settings):
    settings.HOST_NAMES = ["stories.example"]

    assert guard.is_household_host("stories.example:8000")


def test_a_socket_from_our_own_page_belongs_to_the_owner(transactional_db):
    assert open_socket(host=HERE, origin=f"http://{HERE}") == owner()


@pytest.mark.parametrize(
    "how",
    [
        {"host": HERE},
        {"host": HERE, "origin": "null"},
        {"host": HERE, "origin": "http://127.0.0.1:9000"},
        {"host": HERE, "origin": "http://evil.example"},
        {"host": "evil.example", "origin": "http://evil.example"},
        {"host": HERE, "origin": f"http://{HERE}", "client": "192.168.1.9"},
        {"host": HERE, "origin": f"http://{HERE}", "x_forwarded_for": "192.168.1.9"},
    ],
)
def test_any_other_socket_is_refused(transactional_db, how):
    assert open_socket(**how) is None


@pytest.mark.parametrize(
    "how",
    [
        {"REMOTE_ADDR": "192.168.1.9"},
        {"headers": {"X-Forwarded-For": "127.0.0.1"}},
        {"headers": {"Forwarded": "for=192.168.1.9"}},
        {"headers": {"Host": "den.local"}},
    ],
)
def test_only_someone_at_this_machine_is_the_owner(db, client, how):
    refused = client.get("/bin/", **how)

    assert refused.status_code == 403
    assert "only on the computer that runs it" in refused.text
    assert client.get("/static/css/base.css", **how).status_code == 200
    assert client.get("/admin/", **how).status_code == 403


def test_first_requests_that_race_make_one_owner(transactional_db):
    with ThreadPoolExecutor(8) as threads:
        owners = set(threads.map(lambda _: owner(), range(8)))

    assert owners == {User.objects.get()}
    assert not owner().has_usable_password()


def test_an_empty_view_asks_the_database_nothing(db, client, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert client.get("/health/").status_code == 200


def test_a_post_from_another_site_changes_nothing(db):
    refused = Client(enforce_csrf_checks=True).post("/health/")

    assert refused.status_code == 403
    assert "Nothing was changed" in refused.text


def test_a_route_can_be_given_a_larger_limit(settings):
    settings.BODY_LIMITS = {"health": 50 * settings.MB}

    assert guard.body_limit("/health/?page=2") == 50 * settings.MB
    assert guard.body_limit("/admin/") == guard.body_limit("/nowhere/") == settings.BODY_LIMIT


def test_a_versioned_file_is_kept_for_good_and_others_are_checked(client):
    versioned = client.get(static("css/base.css"), headers={"Accept-Encoding": "gzip"})
    again = client.get("/static/css/base.css", headers={"If-None-Match": versioned["ETag"]})

    assert "immutable" in versioned["Cache-Control"]
    assert versioned["Content-Encoding"] == "gzip"
    assert (again.status_code, again["Cache-Control"]) == (304, "no-cache")


def test_only_static_files_are_served_as_static_files(db, client):
    assert client.get("/static/../pyproject.toml").status_code == 404


def test_every_answer_carries_the_policy(http):
    answers = [
        http.get("/admin/"),
        http.get("/static/icon.svg"),
        http.get("/nowhere/"),
        http.post("/health/"),
        http.get("/health/", headers={"Host": "evil.example"}),
        http.post("/health/", content=b"x" * (real_settings.BODY_LIMIT + 1)),
    ]

    assert [answer.status_code for answer in answers] == [200, 200, 404, 403, 400, 413]
    for answer in answers:
        assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_a_huge_body_is_refused_without_being_kept(server, http):
    process = psutil.Process(server.process.pid)
    at_the_limit = http.post("/health/", content=b"x" * real_settings.BODY_LIMIT)
    before = process.memory_info().rss

    refused = http.post("/health/", content=(b"x" * real_settings.MB for _ in range(100)))

    assert at_the_limit.status_code == 403  # It got as far as the CSRF check.
    assert refused.status_code == 413
    assert "The limit here is" in refused.text
    assert process.memory_info().rss - before < 30 * real_settings.MB
    assert http.get("/health/").status_code == 200


def test_a_whole_novel_fits_through_the_form_that_starts_a_story(http):
    token = http.get("/admin/").cookies["csrftoken"]
    novel = "Ж" * limits.PASSAGE

    started = http.post("/", data={"opening": novel}, headers={"X-CSRFToken": token})

    assert started.status_code == 302
    assert Passage.objects.filter(text=novel).exists()


def test_a_socket_is_dropped_for_an_oversized_message(server):
    story = Story(owner=owner())
    writing.begin(story, "It was dark.")
    address = f"ws://127.0.0.1:{server.port}/stories/{story.pk}/socket/"

    with connect(address, origin=server.url, proxy=None) as socket:
        assert socket.ping().wait(10)
        socket.send("x" * (real_settings.SOCKET_MESSAGE_LIMIT + 1))

        with pytest.raises(ConnectionClosed):
            while True:
                socket.recv(10)


def test_the_admin_opens_with_no_set_up_and_works_under_the_policy(page):
    page.goto("/admin/")
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="owner").click()

    expect(page.get_by_label("Username")).to_have_value("owner")
