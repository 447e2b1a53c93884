"""Every address, by every method, as everyone who might try it."""

import re
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.urls import URLResolver, get_resolver
from websockets import InvalidStatus
from websockets.sync.client import connect

from bundles.exporting import FORMATS
from memory.lore.models import Card
from memory.summaries.models import Summary
from stories.models import Passage, Scenario, Story
from stories.pictures import cleaning
from stories.pictures import files as pictures
from storyteller import asgi
from storyteller.household import devices, members
from storyteller.household.models import Invitation
from tests.bundles.helpers import full_story, picture, unzipped
from tests.household.family import QUICK_HASHER, householder, member, phone

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
SECRET = "xyzzy"

# The author owns the story and the scenario. The householder owns the household, and neither.
AUTHOR = {"author"}
PLAYERS = AUTHOR | {"player"}
READERS = PLAYERS | {"reader"}
HOUSEHOLDER = {"householder"}
MEMBERS = READERS | HOUSEHOLDER | {"outsider"}
ANYONE = MEMBERS | {"stranger"}


def routes(allowed, names, under=""):
    return dict.fromkeys(((under + name).removesuffix(".") for name in names.split()), allowed)


STORY, SCENARIO = "stories/<story_id>/", "scenarios/<scenario_id>/"
WHO_MAY = {
    **routes(ANYONE, "health/ static/<name> favicon.ico shortcuts/ sign-in/ join/<secret>/"),
    **routes(set(), "set-up/"),  # Once there is an owner.
    **routes(MEMBERS, ". bin/ bin/empty/ import/ import/progress/ scenarios/"),
    **routes(MEMBERS, "people/ people/password/ sign-out/"),
    **routes(AUTHOR | HOUSEHOLDER, "devices/<mark>/sign-out/"),  # The author's device.
    **routes(HOUSEHOLDER, "welcome/ welcome/skip/ people/<member_id>/remove/"),
    **routes(HOUSEHOLDER, "invitations/new/ invitations/<invitation_id>/cancel/"),
    **routes(HOUSEHOLDER, ". connection/ pull/ download/ direction/", "settings/"),
    **routes(READERS, ". <digest>.webp", SCENARIO),
    **routes(MEMBERS, "strip/ new/ draft/ new/fill-ins/ included/", "scenarios/"),
    **routes(MEMBERS, ". copy/ export/ hide/", "scenarios/included/<shipped>/"),
    **routes(PLAYERS, "export/ copy/", SCENARIO),
    **routes(PLAYERS, "scenario/", STORY),
    **routes(AUTHOR, "share/ delete/ edit/", SCENARIO),
    **routes(AUTHOR, "fill-ins/ trackers/ tracker/ lore/ lore/list/ lore/new/", SCENARIO + "edit/"),
    **routes(AUTHOR, "lore/<card_id>/ lore/<card_id>/delete/", SCENARIO + "edit/"),
    **routes(AUTHOR, "bin/<story_id>/restore/"),
    **routes(AUTHOR, "share/ bin/", STORY),
    **routes(HOUSEHOLDER, "settings/painting/"),
    **routes(PLAYERS, "art/ cast/<cast_id>/paint/ paintings/withdraw/", STORY),
    **routes(PLAYERS, "illustrate/ paint/", STORY + "passages/<passage_id>/"),
    **routes(READERS, "<digest>.webp pictures/ pictures/<picture_id>/", STORY),
    **routes(PLAYERS, "pictures/for-move/ passages/<passage_id>/pictures/ cover/", STORY),
    **routes(PLAYERS, "new/ mine/ <cast_id>/ <cast_id>/remove/", STORY + "cast/"),
    **routes(MEMBERS, "search/"),
    **routes(READERS, "search/ search/results/ passages/<passage_id>/", STORY),
    **routes(READERS, ". now/ earlier/<depth>/ export/ leave/", STORY),
    **routes(PLAYERS, "map/ map/line/ map/storylines/<storyline_id>/ map/save-points/<pk>/", STORY),
    **routes(PLAYERS, "saved/ save-points/ storylines/", STORY),
    **routes(READERS, "read/", STORY),
    **routes(
        PLAYERS,
        """
        send/ continue/ retry/ undo/ redo/ stop/ keep/ drop/ take/ go/ rewrite/ correct/ rename/
        setup/ chores/ memory/ prompt/ narrator/ character/ ideas/
        passages/<passage_id>/edit/ passages/<passage_id>/save/
        passages/<passage_id>/prompt/
        save-points/add/ save-points/restore/ save-points/rename/
        save-points/discard/ save-points/<pk>/rename/
        storylines/reopen/ storylines/rename/ storylines/discard/
        storylines/<storyline_id>/discard/ storylines/<pk>/rename/
        world/ world/switch/ world/entry/<section>/ world/value/ world/trackers/ world/tracker/
        world/set/ world/end/ world/strike/ world/track/
        world/suggestions/accept/ world/suggestions/discard/
        summaries/ summaries/<pk>/ summaries/<pk>/rebuild/ summaries/<pk>/delete/
        recall/ recall/list/ recall/progress/ recall/add/ recall/close/ recall/<memory_id>/
        recall/<memory_id>/pin/ recall/<memory_id>/unpin/ recall/<memory_id>/forget/
        recall/<memory_id>/restore/
        lore/ lore/list/ lore/new/ lore/<card_id>/ lore/<card_id>/delete/
        documents/ documents/list/ documents/attach/ documents/<document_id>/remove/
        direction/ direction/suggest/ direction/answer/ direction/interval/
        """,
        STORY,
    ),
}
WHO_MAY_LISTEN = {STORY + "socket/": READERS}


def walk(patterns, above=""):
    for each in patterns:
        route = above + re.sub(r"<\w+:", "<", str(each.pattern))
        yield from walk(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


EVERY_ROUTE = set(walk(get_resolver().url_patterns))
ADMIN = {route for route in EVERY_ROUTE if route.startswith("admin/")}


def ids_in(story):
    return {
        "story_id": story.pk,
        "passage_id": story.passages.get(text="C, again").pk,
        "storyline_id": story.branches.get(left_depth__isnull=False).pk,
        "save-points": story.save_points.get().pk,
        "summaries": story.summaries.get().pk,
        "memory_id": story.memories.get(pinned=True).pk,
        "card_id": story.cards.get(title="Mara").pk,
        "picture_id": story.pictures.get(alt="A lamp.").pk,
        "cast_id": story.cast.get(name="Mara").pk,
        "document_id": story.documents.get().pk,
    }


def address(route, ids):
    def fill(found):
        name = route.replace("/map/", "/").split("/")[2] if found[1] == "pk" else found[1]
        return str(ids["storyline_id" if name == "storylines" else name])

    return "/" + re.sub(r"<(\w+)>", fill, route) + ("?key=hp" if "world/value" in route else "")


@pytest.fixture
def home(settings, transactional_db):
    settings.PASSWORD_HASHERS = QUICK_HASHER
    people = {name: member(name) for name in sorted(MEMBERS - HOUSEHOLDER)}
    people["householder"] = householder()
    story = full_story()
    ids = ids_in(story)
    Story.objects.update(owner=people["author"], title=SECRET)
    for rows in (story.cards, story.memories, story.summaries):
        rows.update(text=SECRET)
    story.passages.filter(pk=ids["passage_id"]).update(text=SECRET)
    for rows in (story.documents, story.save_points, story.branches):
        rows.update(name=SECRET)
    cover = pictures.keep(cleaning.clean(picture((61, 91))))  # Unlike any in a full story.
    scenario = Scenario.objects.create(owner=people["author"], title=SECRET, picture=cover)
    Story.objects.update(cover=cover)
    for shared in (story, scenario):
        shared.shares.create(member=people["reader"])
        shared.shares.create(member=people["player"], may_play=True)
    phone(people["author"])
    ids |= {
        "mark": devices.signed_in()[0].mark,
        "secret": members.invite(),
        "invitation_id": Invitation.objects.get().pk,
        "member_id": people["outsider"].pk,
        "scenario_id": scenario.pk,
        "shipped": "ice",
        "digest": cover,
        "name": "icon.svg",
        "depth": 2,
        "section": "people",
    }
    return SimpleNamespace(people=people, story=story, ids=ids, cover=cover)


@contextmanager
def undone(method):
    """Lists what was written, and takes it back. A GET may wait on a thread that needs the lock."""
    writes = []

    def note(execute, sql, *rest):
        writes.extend(re.findall(r"^\s*(?:INSERT|UPDATE|DELETE).*", sql))
        return execute(sql, *rest)

    with ExitStack() as stack:
        if method not in ("GET", "HEAD"):
            stack.enter_context(transaction.atomic())
            stack.callback(transaction.set_rollback, True)
        stack.enter_context(connection.execute_wrapper(note))
        yield writes


def attempt(client, method, path):
    cookies = client.cookies.output(header="", attrs=[], sep=";")
    with undone(method) as writes:
        response = client.generic(method, path)
    client.cookies.load(cookies)
    to_sign_in = response.get("Location", "").startswith("/sign-in/")
    return response, writes, to_sign_in or response.status_code in (403, 404, 405)


def test_every_route_is_classified():
    assert set(WHO_MAY) == EVERY_ROUTE - ADMIN
    assert set(walk(asgi.routes[:-1])) == set(WHO_MAY_LISTEN)
    assert asgi.routes[-1].callback is asgi.no_such_socket


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_route_opens_to_those_it_is_for_and_tells_others_nothing(
    home, narrator, background, who
):
    client, wrong = phone(home.people.get(who)), []
    for route, allowed in WHO_MAY.items():
        tries = {each: attempt(client, each, address(route, home.ids)) for each in METHODS}
        opened = [method for method, (_, _, refused) in tries.items() if not refused]
        if bool(opened) != (who in allowed):
            wrong.append((route, "opened by", opened))
        for method, (response, writes, _) in tries.items():
            if who not in allowed and writes:
                wrong.append((route, method, writes))
            if who not in READERS and SECRET.encode() in response.content:
                wrong.append((route, method, "told the secret"))
    assert not wrong


@pytest.mark.parametrize("who", sorted(ANYONE - HOUSEHOLDER))
def test_the_admin_is_the_householders_alone(home, who):
    client = phone(home.people.get(who))
    for route in ADMIN:
        path = "/" + re.sub(r"\^|\$|\(\?P<app_label>.*?\)|\(\?P<url>.*?\)", "", route)
        for method in METHODS:
            response, writes, _ = attempt(client, method, re.sub(r"<\w+>", "1", path))
            assert (response.status_code, writes) == (302 if who == "stranger" else 403, []), route
    assert SECRET in phone(home.people["householder"]).get("/admin/stories/story/").text


def test_a_reader_cannot_begin_a_story_from_a_scenario(home):
    path = address(SCENARIO, home.ids)

    assert phone(home.people["reader"]).post(path).status_code == 403
    assert phone(home.people["player"]).post(path).status_code == 302
    assert Story.objects.exclude(pk=home.story.pk).get().owner == home.people["player"]


def test_a_readers_exports_hold_the_story_and_nothing_behind_it(home):
    Card.objects.update(text="Behind", notes="Behind")
    Summary.objects.update(text="Behind")
    Story.objects.update(instructions="Behind", authors_note="Behind")

    def exports(who):
        client, path = phone(home.people[who]), address(STORY + "export/", home.ids)
        answers = {name: client.get(path, {"format": name}) for name in FORMATS}
        files = {name: each.content for name, each in answers.items() if each.status_code == 200}
        return {
            n: b"".join(unzipped(f).values()) if f[:2] == b"PK" else f for n, f in files.items()
        }

    assert set(exports("reader")) == {"epub", "html", "markdown", "text"}
    for file in exports("reader").values():
        assert b"The lamp is lit." in file and b"Behind" not in file
    assert b"Behind" in exports("player")["bundle"]


@pytest.mark.parametrize("who", ["outsider", "reader"])
def test_lore_cannot_be_imported_into_a_story_that_you_do_not_play(home, who):
    def answer(who):
        return phone(home.people[who]).post("/import/", {"lore_into": home.story.pk}).status_code

    assert answer(who) in (403, 404)
    assert answer("player") == 200


def test_ids_from_another_story_do_nothing_under_one_of_your_own(home, narrator, background):
    mine = full_story()
    Story.objects.filter(pk=mine.pk).update(owner=home.people["outsider"])
    client, version = phone(home.people["outsider"]), mine.head.version
    theirs = home.ids | {"story_id": mine.pk}
    tables = [model for model in apps.get_models() if hasattr(model, "story_id")]

    def their_rows():
        return [list(model.objects.filter(story=home.story).values()) for model in tables]

    def reaches(client, path, **fields):
        """Whether their story was shown or changed, or one of its passages was taken over."""
        shown = client.get(path).content.decode(errors="replace")  # It may be a picture.
        with undone("POST"):
            shown += client.post(path, fields).text
            taken = Story.objects.filter(pk=mine.pk, head__passage__story=home.story).exists()
            taken |= Passage.objects.filter(story=mine, parent__story=home.story).exists()
            taken |= mine.save_points.filter(passage__story=home.story).exists()
            taken |= mine.memories.filter(anchor__story=home.story).exists()
            return SECRET in shown or taken or their_rows() != before

    before, author = their_rows(), phone(home.people["author"])
    typed = {"name": "Mine", "title": "Mine", "text": "Mine", "take": 1}
    for route in [route for route in WHO_MAY if route.startswith(STORY)]:
        if route.count("<") > 1:
            for count in (0, 1):
                assert not reaches(client, address(route, theirs), version=count, **typed)
        elif re.search(r"/(go|take|retry|rewrite|correct|add|(save-p|storyl).*/\w+)/$", route):
            for key in ("passage_id", "storyline_id", "save-points"):
                named = dict.fromkeys(("passage", "parent", "target", "anchor"), theirs[key])
                path = address(route, theirs)
                assert not reaches(client, path, version=version, **named, **typed), route
    for route in ("lore/<card_id>/delete/", "passages/<passage_id>/"):
        assert reaches(author, address(STORY + route, home.ids))


def test_each_socket_opens_to_those_it_is_for(home, server):
    def opens(who, route, origin=server.url):
        cookie = phone(home.people.get(who)).cookies.get(settings.SESSION_COOKIE_NAME)
        headers = {"Cookie": f"{cookie.key}={cookie.value}"} if cookie else {}
        target = f"ws://127.0.0.1:{server.port}{address(route, home.ids)}"
        try:
            with connect(target, origin=origin, proxy=None, additional_headers=headers):
                return True
        except InvalidStatus as refusal:
            assert refusal.response.status_code == 403
            return False

    for route, allowed in WHO_MAY_LISTEN.items():
        assert {who for who in ANYONE if opens(who, route)} == allowed
        assert not opens("author", route, origin="http://evil.example")
    assert not opens("author", STORY + "other/")


def test_no_address_shows_a_reader_more_than_the_line_as_far_as_the_head(
    home, narrator, background
):
    behind = home.story.passages.filter(text__in=["B", "C", "E"])  # Kept, retried and undone.
    ids = list(behind.values_list("pk", flat=True))
    behind.update(text="Behind")
    home.story.cast.update(name="Behind", appearance="Behind")
    asked = {"q": "Behi", "everywhere": "on", "others": 1, "turn": 99, "compare": ""}

    def telling(who):
        client = phone(home.people[who])
        return {
            route
            for route in WHO_MAY
            for pk in (ids if "<passage_id>" in route else ids[:1])
            if route.startswith((STORY, "search/"))
            for path in [address(route, home.ids | {"passage_id": pk, "depth": 99})]
            if b"Behind" in client.get(path, asked).content
        }

    assert telling("reader") == set()
    assert {STORY + each for each in ("map/line/", "saved/", "pictures/")} <= telling("player")
