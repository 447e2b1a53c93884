"""The reading view."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stories.models import Kind, Story
from stories.pictures import cleaning, covers, scenes
from tests.bundles.helpers import picture
from tests.factories import Player, build_story, new_story
from tests.household.family import householder, member, phone
from tests.map.reading import look

pytestmark = pytest.mark.django_db


def words(page):
    return [block.text(strip=True) for block in page.css(".text > [dir]")]


def test_the_book_is_the_story_up_to_the_head(client):
    player = Player()
    player.play("abandoned")
    player.undo()
    player.send("Hello", reply="A", kind=Kind.SAY)
    player.adjust("The bookkeeping.")
    player.play("undone")
    player.undo()

    assert words(look(client, player.story, "read/")) == ["The lamp is lit.", "“Hello”", "A"]
    assert words(look(client, player.story, "read/?moves=no")) == ["The lamp is lit.", "A"]
    player.redo()
    assert words(look(client, player.story, "read/"))[-1] == "UNDONE"


def test_the_parts_add_up_to_the_whole_book(client):
    player = Player(build_story(195, forks=9))
    for number in range(10):
        player.carry_on(f"More ({number}).")
    address, parts = "?moves=yes", []
    while address:
        page = look(client, player.story, f"read/{address}")
        parts.append(words(page))
        address = (on := page.css_first("[rel=next]")) and on.attributes["href"]

    assert [len(part) for part in parts] == [199, 195, 5]
    whole = words(look(client, player.story, "read/?part=all"))
    assert [each for part in parts for each in part] == whole == player.transcript


@pytest.mark.parametrize(("part", "shown"), [("0", 1), ("x", 1), ("9" * 40, 1), ("99", 2)])
def test_a_part_that_is_not_there_gives_one_that_is(client, part, shown):
    assert look(client, build_story(150), f"read/?part={part}").css_first("h2").text()[-1] == str(
        shown
    )


def test_opening_a_long_book_takes_no_more_queries(client):
    counts = []
    for story in (build_story(150), build_story(3000, forks=100)):
        with CaptureQueriesContext(connection) as queries:
            assert len(words(look(client, story, "read/"))) == 199
        counts.append(len(queries))

    assert counts[0] == counts[1]


def test_the_cover_and_the_pictures_of_the_line_are_in_the_book(client, background):
    player, image = Player(), cleaning.clean(picture())
    covers.set_cover(player.story, image)
    player.play("a", "b")
    scenes.attach(player.passage("A"), image, alt="Replaced")
    scenes.attach(player.passage("A"), image, alt='A "gull"')
    scenes.attach(player.passage("B"), image, alt="Undone")
    player.undo()

    page = look(client, player.story, "read/")

    assert [each.attributes["alt"] for each in page.css("figure img")] == ['A "gull"']
    assert page.css_first("figure").prev.text(strip=True) == "A"
    assert client.get(page.css_first(".title-page img").attributes["src"]).content == image


def test_the_book_is_marked_with_the_storys_language(client):
    story = new_story("המנורה דולקת והים שקט.")

    def marks():
        text = look(client, story, "read/").css_first(".text").attributes
        return text["lang"], text["dir"]

    assert marks() == ("he", "rtl")
    Story.objects.update(language="fr")
    assert marks() == ("fr", "ltr")


def test_where_several_play_a_move_says_whose_it_is():
    ada, player = householder(), Player()
    player.story.shares.create(member=member("Ben"), may_play=True)
    player.play("a")

    assert words(look(phone(ada), player.story, "read/"))[1] == "Ada: a"


def test_markup_stays_text(client):
    page = look(client, new_story("<img src=x> *so*", title="<i>T</i>"), "read/")

    assert words(page) == ["<img src=x>so"]
    assert page.css_first("h1").text() == "<i>T</i>"


def test_an_empty_story_says_so(client):
    assert "Nothing has been told yet." in look(client, new_story(), "read/").text()
