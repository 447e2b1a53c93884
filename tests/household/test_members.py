import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stories.models import Passage, Scenario, Story
from stories.pictures import files as pictures
from storyteller.household import devices, guessing, lan, members
from storyteller.household.member_forms import JoinForm
from storyteller.household.models import Invitation, StoryNarrator, WrongPassword
from storyteller.household.owner import owner
from tests.factories import new_story
from tests.household.family import (
    AWAY,
    PASSWORD,
    QUICK_HASHER,
    householder,
    is_signed_in,
    joining,
    member,
    phone,
)


@pytest.fixture(autouse=True)
def _quick(settings, db):
    settings.PASSWORD_HASHERS = QUICK_HASHER


@pytest.fixture
def command(monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        call_command("member", *arguments, stdout=(said := io.StringIO()))
        return said.getvalue()

    return run


def sign_in(name, password=PASSWORD, query="", **options):
    client = phone()
    client.answer = client.post(
        f"/sign-in/{query}", {"name": name, "password": password}, **options
    )
    return client


def invitation():
    return re.search(r"/join/[\w-]+/", phone(householder()).post("/invitations/new/").text)[0]


def test_the_first_owner_keeps_the_stories_and_then_everyone_signs_in(client):
    new_story(title="Played before")
    assert is_signed_in(Client())

    client.post("/set-up/", joining("Ada"))

    assert "Played before" in client.get("/").text
    assert Client().get("/bin/").url == "/sign-in/?next=%2Fbin%2F"
    assert Client().post("/set-up/", joining("Eve")).status_code == 403
    assert User.objects.get().username == "Ada"


def test_on_the_lan_everyone_signs_in_even_before_there_is_a_password(client, monkeypatch):
    monkeypatch.setattr(lan, "port", 8000)

    assert client.get("/", follow=True).redirect_chain[-1][0] == "/set-up/"
    assert "has no owner yet" in phone().get("/", follow=True).text


@pytest.mark.parametrize(
    "how",
    [
        {"REMOTE_ADDR": "192.168.1.9"},
        {"HTTP_HOST": "den.local"},
        {"HTTP_X_FORWARDED_FOR": "127.0.0.1"},
        {"HTTP_X_FORWARDED_PROTO": "http"},
        {"HTTP_VIA": "1.1 proxy"},
    ],
)
def test_the_first_owner_is_set_up_only_from_this_machine(client, how):
    assert client.post("/set-up/", joining("Eve"), **how).status_code == 403
    assert not owner().has_usable_password()


def test_of_two_who_set_up_at_once_the_second_is_refused():
    first, second = (JoinForm(joining(name), owner()) for name in ("Ada", "Eve"))

    assert (first.commit(), second.commit()) == (True, False)
    assert owner().username == "Ada"


def test_an_invitation_lets_in_one_person_however_often_it_is_looked_at():
    link, bo, eve = invitation(), phone(), phone()
    assert bo.get(link).status_code == eve.get(link).status_code == 200

    bo.post(link, joining("Bo"))

    assert eve.post(link, joining("Eve")).status_code == 404
    assert is_signed_in(bo) and not is_signed_in(eve)
    assert not User.objects.get(username="Bo").is_staff


def test_two_who_join_at_once_do_not_both_get_in():
    unused = members.invitation(members.invite())

    assert [JoinForm(joining(name), User()).commit(unused) for name in "AB"] == [True, False]


def test_an_invitation_expires_and_can_be_cancelled():
    old, cancelled, good = invitation(), invitation(), invitation()
    first, second, _ = Invitation.objects.order_by("pk")
    Invitation.objects.filter(pk=first.pk).update(expires_at=timezone.now())
    phone(owner()).post(f"/invitations/{second.pk}/cancel/")

    assert [phone().get(link).status_code for link in (old, cancelled, good)] == [404, 404, 200]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (joining(" ADA "), "already has that name"),
        (joining("B\x1b[2Jo"), "characters that can be seen"),
        (joining("B" * 41), "at most 40"),
        (joining("Bo", "short"), "too short"),
        (joining("Bo", "password"), "too common"),
        (joining("Bo") | {"again": "other"}, "not the same"),
    ],
)
def test_a_mistake_does_not_use_up_the_invitation(typed, said):
    link = invitation()

    assert said in phone().post(link, typed).text
    assert phone().post(link, joining("Aunt Mây")).status_code == 302
    assert is_signed_in(sign_in("aunt  MÂY "))


@pytest.mark.parametrize(("back", "goes"), [("/bin/", "/bin/"), ("//evil.example/", "/")])
def test_signing_in_leads_back_but_never_to_another_site(back, goes):
    householder()

    assert sign_in("Ada", query=f"?next={back}").answer.url == goes


def test_wrong_passwords_are_throttled_for_that_name_and_for_a_while():
    householder(), member("Bo")
    for _ in range(guessing.TRIES):
        assert "don’t go together" in sign_in("ada", "guess").answer.text

    assert sign_in("Ada").answer.status_code == 429
    assert is_signed_in(sign_in("Bo"))
    WrongPassword.objects.update(at=timezone.now() - timedelta(minutes=6))
    assert is_signed_in(sign_in("Ada"))


def test_made_up_names_are_throttled_too():
    householder()
    answers = [sign_in(f"n{n}").answer.status_code for n in range(guessing.SOURCE_TRIES + 1)]

    assert answers == [200] * guessing.SOURCE_TRIES + [429]


def status(name, password, **where):
    answer = Client(**AWAY | where).post("/sign-in/", {"name": name, "password": password})
    return answer.status_code


@pytest.mark.parametrize(
    "at",
    [
        lambda n: {"REMOTE_ADDR": f"192.168.1.{n}", "HTTP_X_FORWARDED_FOR": "10.0.0.1"},
        lambda n: {"REMOTE_ADDR": "127.0.0.1", "HTTP_X_FORWARDED_FOR": f"10.0.0.1, 192.168.1.{n}"},
    ],
)
def test_one_device_locks_out_only_itself(at):
    householder()
    for name in ["Ada"] * 20 + [f"n{n}" for n in range(40)]:
        status(name, "guess", **at(9))

    assert [status("Ada", each, **at(8)) for each in ("a slip", PASSWORD)] == [200, 302]
    assert status("Ada", PASSWORD, **at(9)) == 429


def test_changing_address_gains_one_guess_each_up_to_a_ceiling(monkeypatch):
    householder()
    monkeypatch.setattr(guessing, "CEILING", 45)

    def guesses(addresses):
        tried = [status("Ada", "x", REMOTE_ADDR=f"10.0.0.{n}") for n in addresses for _ in range(5)]
        return tried.count(200)

    assert guesses(range(10)) == guessing.CROWD + 4
    assert status("Ada", PASSWORD) == 302
    assert guesses(range(10, 30)) == 11
    assert status("Ada", PASSWORD, REMOTE_ADDR="127.0.0.1", HTTP_HOST="localhost") == 302


def test_a_device_is_listed_and_can_be_signed_out_from_another():
    householder()
    lost = sign_in("Ada", HTTP_USER_AGENT="Mozilla/5.0 (Linux; Android 14) Chrome/1 Safari/1")
    (device,), desk = devices.signed_in(), sign_in("Ada")
    page = desk.get("/people/").text
    assert "Chrome · Android" in page and device.key not in page

    desk.post(f"/devices/{device.mark}/sign-out/")

    assert is_signed_in(desk) and not is_signed_in(lost)


def test_a_device_stays_signed_in_while_it_is_used_and_not_for_ever():
    householder()
    client, soon = sign_in("Ada"), timezone.now() + timedelta(days=1)
    session = client.session
    session["used_on"] = "2001-01-01"
    session.save()
    Session.objects.update(expire_date=soon)

    assert is_signed_in(client)
    assert Session.objects.get().expire_date > soon + timedelta(days=300)
    Session.objects.update(expire_date=timezone.now())
    assert not is_signed_in(client)


def test_changing_a_password_needs_the_old_one_and_signs_out_other_devices():
    householder()
    here, there = sign_in("Ada"), sign_in("Ada")
    new = joining("", "nine white egrets")

    assert "not your password" in here.post("/people/password/", new | {"current": "no"}).text
    here.post("/people/password/", new | {"current": PASSWORD})

    assert is_signed_in(here) and not is_signed_in(there)
    assert is_signed_in(sign_in("Ada", "nine white egrets"))


def test_a_signed_out_page_is_sent_to_sign_in_and_not_filled_with_it():
    householder()
    headers = {"HX-Request": "true", "HX-Current-URL": "http://den.local/stories/1/"}

    answer = phone().post("/stories/1/undo/", headers=headers)

    assert (answer.status_code, answer["HX-Redirect"]) == (403, "/sign-in/?next=%2Fstories%2F1%2F")


def test_knowing_who_is_asking_takes_two_reads():
    householder()
    client = sign_in("Ada")

    with CaptureQueriesContext(connection) as queries:
        assert client.get("/import/progress/").status_code == 200

    assert [query["sql"].split()[0] for query in queries] == ["SELECT", "SELECT"]


def test_a_removed_members_stories_go_where_the_owner_says(django_capture_on_commit_callbacks):
    ada, bo, cy = householder(), member("Bo"), member("Cy")
    story, device, desk = new_story("Once.", owner=bo), phone(bo), phone(ada)
    story.shares.create(member=cy)
    Scenario.objects.create(owner=bo)
    assert "Choose what becomes of them" in desk.post(f"/people/{bo.pk}/remove/").text
    assert desk.post(f"/people/{ada.pk}/remove/", {"heir": "delete"}).status_code == 404

    desk.post(f"/people/{bo.pk}/remove/", {"heir": cy.pk})

    assert Story.objects.get().owner == Scenario.objects.get().owner == cy
    assert not story.shares.exists() and not is_signed_in(device)

    cover = pictures.keep(b"A picture")
    Scenario.objects.update(picture=cover)
    kept = new_story("Mine.")
    kept.passages.update(author=cy)
    with django_capture_on_commit_callbacks(execute=True):
        desk.post(f"/people/{cy.pk}/remove/", {"heir": "delete"})

    assert list(Story.objects.all()) == [kept] and Passage.objects.filter(text="Mine.").exists()
    assert not Scenario.objects.exists() and pictures.read(cover) is None


def test_the_command_adds_the_owner_first_and_then_members(command):
    new_story()

    assert "household's owner" in command("add", "Ada", typed=PASSWORD)
    command("add", "Bo", typed=PASSWORD)

    assert is_signed_in(sign_in("Bo"))
    assert command("list").splitlines() == [
        "Ada (owner): 1 story and 0 scenarios, devices signed in: 0",
        "Bo (member): 0 stories and 0 scenarios, devices signed in: 1",
    ]


def test_the_command_resets_a_password_and_lifts_the_throttle(command):
    householder()
    device = sign_in("Ada")
    for _ in range(guessing.TRIES):
        sign_in("Ada", "guess")

    command("password", "ada", typed="nine white egrets\n")

    assert not devices.signed_in() and not is_signed_in(device)
    assert is_signed_in(sign_in("Ada", "nine white egrets"))


@pytest.mark.parametrize("typed", ["", "\n", "Nobody\n", "Bo\n"])
def test_the_command_removes_nobody_until_it_knows_what_becomes_of_their_stories(command, typed):
    ada, _story = householder(), new_story(owner=member("Bo"))

    with pytest.raises(CommandError):
        command("remove", "Bo", typed=typed)
    command("remove", "Bo", typed="Ada\n")

    assert Story.objects.get().owner == ada == User.objects.get()


def test_a_story_is_private_until_it_is_shared_and_an_old_form_gives_nothing_back():
    ada, bo, cy = phone(householder()), member("Bo"), member("Cy")
    story = new_story(title="Ours")

    def share(*changes):
        data = {}
        for who, was, now in changes:
            data |= {f"initial-{who.pk}": was, str(who.pk): now}
        ada.post(f"/stories/{story.pk}/share/", data)

    assert "Ours" not in phone(bo).get("/").text
    share((bo, "no", "play"))
    assert "from <bdi>Ada</bdi>, to play" in phone(bo).get("/").text
    share((bo, "play", "no"))
    share((bo, "play", "play"), (cy, "no", "read"))

    assert list(story.shares.values_list("member", "may_play")) == [(cy.pk, False)]
    phone(cy).post(f"/stories/{story.pk}/leave/")
    assert not story.shares.exists()


def test_only_the_households_owner_changes_a_storys_model_or_context(narrator, standin, background):
    householder()
    story = new_story(owner=member("Bo"))
    path, bo = f"/stories/{story.pk}/narrator/", phone(story.owner)
    StoryNarrator.objects.create(story=story, context=1024, server=narrator.server)
    kept = StoryNarrator.objects.values_list("model", "context", "temperature")

    bo.post(path, {"version": 0, "model": standin.model, "context": 2048, "temperature": 0.5})
    assert kept.get() == ("", 1024, 0.5)
    bo.post(path, {"version": 1, "clear": "yes"})
    assert kept.get() == ("", 1024, None)

    story.shares.create(member=owner(), may_play=True)
    phone(owner()).post(path, {"version": 2, "model": standin.model, "context": 2048})
    assert kept.get() == (standin.model, 2048, None)
