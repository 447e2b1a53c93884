import json

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from memory.lore import cards, matching
from memory.lore.models import Card
from tests.browser import PHONE
from tests.factories import new_story

pytestmark = pytest.mark.django_db

TYPED = {"title": "Mira", "text": "A smuggler.", "keys": "Mira, the captain,, 米拉、船长"}
TYPED |= {"enabled": "on", "logic": "any", "version": "0"}


@pytest.fixture
def story():
    return new_story("The lamp is lit.")


def titles(response):
    return [node.text() for node in LexborHTMLParser(response.text).css(".lore-card strong")]


def test_a_saved_card_answers_to_its_new_keys_only(client, story):
    client.post(f"/stories/{story.pk}/lore/new/", TYPED)
    card = story.cards.get()
    assert card.keys == ["Mira", "the captain", "米拉", "船长"]
    assert matching.called_up(story.pk, ["the captain"])

    client.post(f"/stories/{story.pk}/lore/{card.pk}/", TYPED | {"keys": "skipper", "version": 1})

    assert matching.called_up(story.pk, ["skipper"])
    assert not matching.called_up(story.pk, ["the captain"])


@pytest.mark.parametrize(
    ("wrong", "message"),
    [({"version": "7"}, "changed somewhere else"), ({"priority": "x"}, "whole number")],
)
def test_a_refused_save_keeps_what_was_typed(client, story, wrong, message):
    [card] = cards.add(story, [Card(title="Mira", text="A priest.")])

    page = client.post(f"/stories/{story.pk}/lore/{card.pk}/", TYPED | wrong).text

    assert message in page
    assert "A smuggler." in page
    assert story.cards.get().text == "A priest."


def test_saving_a_card_that_was_deleted_offers_it_as_new(client, story):
    page = client.post(f"/stories/{story.pk}/lore/99/", TYPED).text

    assert "A smuggler." in page
    assert 'hx-post="lore/new/?"' in page
    assert not story.cards.exists()


def test_an_imported_key_with_a_comma_outlasts_an_edit(client, story):
    [card] = cards.add(story, [Card(title="Mira", keys=["Mira, Queen"])])

    client.post(f"/stories/{story.pk}/lore/{card.pk}/", TYPED | {"keys": "Mira, Queen"})

    assert story.cards.values_list("keys", "text").get() == (["Mira, Queen"], "A smuggler.")


def test_a_stored_card_copies_into_another_story(story):
    [card] = cards.add(story, [Card(title="Mira", text="Tall.", notes="Spy", priority=3)])
    other = new_story()

    [copy] = cards.add(other, [Card(**json.loads(json.dumps(cards.stored(card))))])

    assert cards.stored(other.cards.get()) == cards.stored(card)
    assert list(matching.called_up(other.pk, ["mira"])) == [copy.pk]


def test_the_list_is_paged_and_searched_in_any_case(client, story, django_assert_max_num_queries):
    cards.add(story, (Card(title=f"Isle {n:03}") for n in range(100)))
    cards.add(story, [Card(title="<b>Ёж</b>", notes="100% СЕКРЕТ")])
    url = f"/stories/{story.pk}/lore/list/"

    with django_assert_max_num_queries(4):
        assert titles(client.get(url, {"page": 3})) == [f"Isle {n:03}" for n in range(39, 59)]
    assert titles(client.get(url, {"q": "секрет ёж"})) == ["<b>Ёж</b>"]
    assert titles(client.get(url, {"q": "%", "page": "x"})) == ["<b>Ёж</b>"]


def test_cards_are_reached_only_through_their_own_story(client, story):
    theirs = new_story(owner=User.objects.create_user("guest"))
    [card] = cards.add(theirs, [Card(title="Secret")])

    assert client.get(f"/stories/{theirs.pk}/lore/").status_code == 404
    assert "Secret" not in client.get(f"/stories/{story.pk}/lore/{card.pk}/").text
    client.post(f"/stories/{story.pk}/lore/{card.pk}/delete/")
    assert theirs.cards.exists()


@pytest.mark.django_db(transaction=True)
def test_a_player_writes_finds_and_deletes_a_card(browser, narrator, standin, story):
    cards.add(story, (Card(title=f"Isle {n:02}", text="Far away.") for n in range(30)))
    page = browser.new_page(viewport=PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(story.get_absolute_url())
    page.get_by_label("Story panel").click()
    page.get_by_role("button", name="Memory").click()
    page.get_by_role("button", name="Lore").click()
    page.get_by_role("button", name="Next", exact=True).click()
    expect(page.locator(".lore-card")).to_have_count(10)

    page.get_by_role("button", name="New card").click()
    page.get_by_label("Title").fill("Mira")
    page.get_by_label("Text", exact=True).fill("A smuggler with a glass eye.")
    page.locator("#lore").get_by_role("button", name="Save").click()
    page.get_by_label("Search the cards").fill("GLASS")
    expect(page.locator(".lore-card")).to_have_count(1)
    assert page.evaluate("panelBody.scrollWidth <= panelBody.clientWidth")
    page.locator(".lore-card").click()
    page.get_by_role("button", name="Delete").click()

    expect(page.get_by_text("No card holds “GLASS”.")).to_be_visible()
    assert story.cards.count() == 30
