import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from selectolax.lexbor import LexborHTMLParser as Html

from stories import limits
from stories.models import Story
from stories.pictures.cleaning import clean
from stories.pictures.covers import set_cover
from stories.shelf import PAGE
from storyteller.household.owner import owner
from tests.bundles.helpers import picture
from tests.factories import Player, build_story, new_story

pytestmark = pytest.mark.django_db


def titles(response):
    return [title.text() for title in Html(response.text).css(".book h2")]


def on_screen(story):
    return Player(story).transcript


def test_one_click_starts_a_story_for_the_narrator_to_open(client):
    response = client.post("/")

    story = Story.objects.get()
    assert response.url == f"/stories/{story.pk}/#begin"
    assert (story.title, story.owner, on_screen(story)) == ("Untitled story", owner(), [])


def test_my_own_opening_is_kept_as_typed(client):
    given = {
        "title": "Ash",
        "premise": "Fire.",
        "persona": "A smith.",
        "opening": " 你好。\r\n\r\nA",
    }

    response = client.post("/", given)

    story = Story.objects.get()
    assert response.url == f"/stories/{story.pk}/"
    assert (story.title, story.premise, story.persona) == ("Ash", "Fire.", "A smith.")
    assert on_screen(story) == [" 你好。\n\nA"]


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ({"premise": "A heist on the moon."}, "A heist on the moon"),
        ({"premise": "a b c d e f g h i"}, "a b c d e f g…"),
        ({"opening": "\n# Moby-Dick\n\nChapter 1"}, "Moby-Dick"),
        ({"opening": "雨" * 500}, "雨" * 59 + "…"),
        ({"title": " ", "opening": "***"}, "Untitled story"),
    ],
)
def test_a_story_with_no_title_is_named_for_its_first_words(client, given, title):
    client.post("/", given)

    assert Story.objects.get().title == title


def test_the_opening_may_be_a_whole_novel(client):
    novel = "雨" * limits.PASSAGE

    client.post("/", {"opening": novel})

    assert on_screen(Story.objects.get()) == [novel]
    assert len(client.get("/").content) < 20_000


def test_an_opening_that_is_too_long_is_refused_and_stays_in_the_form(client):
    novel = "a" * (limits.PASSAGE + 1)

    page = Html(client.post("/", {"opening": novel}).text)

    assert not Story.objects.exists()
    assert "at most" in page.css_first("details[open] .errorlist").text()
    assert page.css_first("[name=opening]").text() == novel


def test_the_story_i_played_last_comes_first(client):
    first, _ = new_story(title="First"), new_story(title="Second")
    assert titles(client.get("/")) == ["Second", "First"]

    Player(first).play("a")

    assert titles(client.get("/")) == ["First", "Second"]


def test_a_full_shelf_is_paged_and_costs_no_more_queries(client, django_assert_num_queries):
    new_story(title="0")
    client.get("/")
    with CaptureQueriesContext(connection) as one_story:
        client.get("/")
    expected = len(one_story)
    for number in range(1, PAGE + 2):
        new_story(title=str(number))

    with django_assert_num_queries(expected):
        assert len(titles(client.get("/"))) == PAGE
    assert titles(client.get("/?page=2")) == titles(client.get("/?page=99")) == ["1", "0"]


def test_markup_in_a_story_stays_text(client):
    new_story("<img src=x>", title="<i>Title</i>")

    book = Html(client.get("/").text).css_first(".book")

    assert not book.css("i, img")
    assert "<i>Title</i>" in book.text() and "<img src=x>" in book.text()


def test_renaming_makes_an_open_set_up_form_stale(client):
    story = new_story(title="Old")

    response = client.post(f"/stories/{story.pk}/rename/?page=2", {"title": "New"})

    story.refresh_from_db()
    assert (story.title, story.version, response.url) == ("New", 1, "/?page=2")


def test_a_story_cannot_be_renamed_to_nothing(client):
    story = new_story(title="Old")

    response = client.post(f"/stories/{story.pk}/rename/", {"title": " "}, follow=True)

    assert titles(response) == ["Old"]
    assert "A story needs a title." in response.text


def test_another_members_stories_are_out_of_sight_and_reach(client):
    new_story(title="Mine")
    theirs = new_story(title="Theirs", owner=User.objects.create(username="guest"))

    assert titles(client.get("/")) == ["Mine"]
    for address in ("/stories/{}/rename/", "/stories/{}/bin/", "/bin/{}/restore/"):
        assert client.post(address.format(theirs.pk), {"title": "Mine"}).status_code == 404


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, "part 10|北京的雨|Part 2|Émile’s Ark"),
        ({"order": "title"}, "Émile’s Ark|Part 2|part 10|北京的雨"),
        ({"order": "newest"}, "北京的雨|Part 2|part 10|Émile’s Ark"),
        ({"order": "oldest"}, "Émile’s Ark|part 10|Part 2|北京的雨"),
        ({"order": "longest"}, "Part 2|part 10|北京的雨|Émile’s Ark"),
        ({"order": "x", "show": "y", "page": "z"}, "part 10|北京的雨|Part 2|Émile’s Ark"),
        ({"q": "ark EMILE's"}, "Émile’s Ark"),
        ({"q": "京的"}, "北京的雨"),
        ({"q": "par", "order": "title"}, "Part 2|part 10"),
        ({"q": "%"}, ""),
        ({"show": "mine"}, "part 10|Part 2|Émile’s Ark"),
        ({"show": "given"}, "北京的雨"),
        ({"show": "shared"}, "Émile’s Ark"),
    ],
)
def test_the_shelf_is_sorted_and_filtered(client, asked, expected):
    me, guest = owner(), User.objects.create(username="guest")
    new_story(title="Émile’s Ark").shares.create(member=guest)
    latest = new_story(title="part 10")
    build_story(9, title="Part 2")
    new_story(title="北京的雨", owner=guest).shares.create(member=me)
    Player(latest).play("a")

    assert "|".join(titles(client.get("/", asked))) == expected


def test_one_tap_continues_the_latest_story(client):
    story, _ = new_story("Dawn."), new_story("Dusk.")
    Player(story).play("a")

    (button,) = Html(client.get("/").text).css(".book .primary")

    assert (button.text(), button.attributes["href"]) == ("Continue", story.get_absolute_url())


def test_a_card_shows_the_story_and_not_an_adjustment(client):
    Player(opening="Dawn.").adjust("Gold: 3")

    assert Html(client.get("/").text).css_first(".words").text().strip() == "Dawn."


def test_a_title_that_is_not_there_offers_a_search_of_the_text(client):
    new_story("An otter & a stoat.")

    link = Html(client.get("/", {"q": "otter & stoat"}).text).css_first(".deeper a")

    assert Html(client.get(link.attributes["href"]).text).css(".hit")


def test_paging_and_binning_keep_the_filter(client):
    for number in range(PAGE + 2):
        new_story(title=f"Tale {number}")
    new_story(title="Other")

    turn = Html(client.get("/?q=tale&order=title").text).css_first("[rel=next]").attributes["href"]
    action = Html(client.get("/" + turn).text).css_first(".danger").attributes["formaction"]

    assert titles(client.post(action, follow=True)) == ["Tale 21"]


def test_a_story_shows_its_cover_or_else_one_drawn_for_it(client):
    pictured, *_ = [new_story() for _ in range(3)]
    set_cover(pictured, clean(picture()))

    first, second, last = Html(client.get("/").text).css(".jacket > *")

    assert (first.tag, second.tag) == ("svg", "svg")
    assert first.css("path")[-1].html != second.css("path")[-1].html
    assert client.get(last.attributes["src"])["Content-Type"] == "image/webp"
