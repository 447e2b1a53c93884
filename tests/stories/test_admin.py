import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser as Html

from stories.admin import PASSAGES_A_PAGE
from tests.factories import Player, build_story

pytestmark = pytest.mark.django_db


def addresses(story):
    """Of each model's list for a story, and of one of its rows."""
    rows = {
        "story": story.pk,
        "head": story.pk,
        "branch": story.branches.latest("pk").pk,
        "passage": story.head.passage_id,
    }
    for model, pk in rows.items():
        yield f"/admin/stories/{model}/" + (
            "" if model == "story" else f"?story__id__exact={story.pk}"
        )
        yield f"/admin/stories/{model}/{pk}/change/"


def results(client, address):
    return [row.text() for row in Html(client.get(address).text).css("#result_list tbody tr")]


@pytest.mark.parametrize("model", ["story", "branch", "passage", "head"])
def test_nothing_can_be_added_changed_or_deleted(player, client, model):
    pk = player.now.head.passage_id if model == "passage" else player.story.pk
    pk = player.story.branches.get().pk if model == "branch" else pk

    for action in ("add/", f"{pk}/change/", f"{pk}/delete/"):
        assert client.post(f"/admin/stories/{model}/{action}", {"post": "yes"}).status_code == 403
    client.post(
        f"/admin/stories/{model}/",
        {"action": "delete_selected", "_selected_action": pk, "post": "yes"},
    )

    assert player.transcript == ["Dawn."]


def test_every_list_can_be_searched(client):
    build_story(2, title="Ash", prose=["A heron.", "A fox."])
    build_story(2, title="Elm")

    for model in ("story", "branch", "head"):
        [found] = results(client, f"/admin/stories/{model}/?q=ash")
        assert "Ash" in found
    [found] = results(client, "/admin/stories/passage/?q=heron")
    assert "A heron." in found


def test_branches_show_their_fork_points_and_departure_marks(player, client):
    player.play("a", "b")
    player.undo()
    player.play("x")
    trunk = player.passage("A").branch

    fork, left = Html(client.get("/admin/stories/branch/").text).css("#result_list tbody tr")

    assert (
        fork.css_first(".field-fork_point").text() == f"Narration in turn 2 of {trunk}, at depth 3"
    )
    assert [row.css_first(".field-left_depth").text() for row in (fork, left)] == ["-", "3"]
    text = Html(client.get(f"/admin/stories/branch/{trunk.pk}/change/").text).css("article")
    assert ["departed here" in passage.text() for passage in text] == [0, 0, 1, 0, 0]
    assert ["off the line" in passage.text() for passage in text] == [0, 0, 0, 1, 1]


def test_a_branchs_text_is_paged(client):
    player = Player(build_story(PASSAGES_A_PAGE))
    address = f"/admin/stories/branch/{player.story.branches.get().pk}/change/"

    pages = [Html(client.get(address, {"page": n}).text).css("article p") for n in (1, 2)]

    assert len(pages[0]) == PASSAGES_A_PAGE
    assert [passage.text() for page in pages for passage in page] == player.transcript


def test_story_text_stays_text(client):
    markup = "<marquee>Hello</marquee>"
    player = Player(build_story(2, title=markup, premise=markup, prose=[markup]))
    player.correct(player.now.head.passage, markup + "!")

    for address in addresses(player.story):
        page = Html(client.get(address).text)
        assert markup in page.text() and not page.css("marquee"), address


def test_a_long_story_takes_no_more_queries_and_no_giant_page(client):
    def queries(story):
        for address in list(addresses(story)):
            with CaptureQueriesContext(connection) as made:
                response = client.get(address)
            assert response.status_code == 200 and len(response.content) < 100_000, address
            yield len(made)

    short = build_story(3, forks=1)
    list(queries(short))  # Fills caches.
    expected = list(queries(short))

    assert list(queries(build_story(10_000, forks=100, takes=1000))) == expected


def test_i_can_browse_from_a_story_to_its_text_under_the_content_policy(page):
    build_story(60, prose=["Rain."], inputs=["I wait."])

    page.goto("/admin/stories/story/")
    page.locator("#result_list").get_by_role("link", name="branches").click()
    page.locator("#result_list tbody th a").click()
    page.get_by_role("link", name="3", exact=True).click()
    page.get_by_role("link", name="Narration in turn 60").click()

    expect(page.locator(".field-text .readonly")).to_have_text("Rain.")
