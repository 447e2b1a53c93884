"""The map's limits, and its list."""

from datetime import timedelta

import pytest
from django.utils import timezone

from stories.models import SavePoint
from tests.factories import Player, build_story, new_story
from tests.map.reading import every_view, look, rows_of
from tests.map.shapes import forked, nested
from tests.steps import sqlite_steps

pytestmark = pytest.mark.django_db

CROWDS = {
    "along the line": lambda: build_story(600, forks=500),
    "each from the last": lambda: nested(600, 500),
    "on one turn": lambda: forked(20, [10] * 500, longest=3),
    "bunched at the end": lambda: forked(900, [900 - n % 50 for n in range(500)], longest=3),
    "on one turn, and a few more": lambda: forked(30, [10] * 480 + list(range(5, 25))),
}


@pytest.fixture
def player():
    player = Player()
    player.play("a", "b", "c")
    player.undo(2)
    player.play("d")
    return player


def check_legible(rows):
    assert len(rows) <= 50
    assert max(row.width for row in rows) <= 150  # Which leaves a phone room for the labels.


@pytest.mark.parametrize("shape", CROWDS)
def test_500_forks_stay_legible_and_each_can_be_reached(client, shape):
    story, found = CROWDS[shape](), set()

    for rows, zooms in every_view(client, story):
        check_legible(rows)
        assert zooms <= 3
        found |= {row.on for row in rows if row.kind == "end"}

    assert found == {branch.pk for branch in Player(story).kept}
    assert len(found) == 500


def test_5000_nested_forks_are_drawn_and_compared(client):
    story = nested(5001, 5000)
    deepest = story.branches.latest("pk")

    rows = rows_of(look(client, story, "map/"))
    end = look(client, story, f"map/storylines/{deepest.pk}/?compare&turn=5001")

    check_legible(rows)
    assert (deepest.pk, 5001) in [(row.on, row.turn) for row in rows if row.kind == "end"]
    assert end.css(".kept .prose")[-1].text(strip=True) == deepest.passages.latest("pk").text


def test_the_list_looks_into_only_the_storylines_of_its_page(client):
    def steps(forks):
        path = f"{build_story(forks + 1, forks=forks).get_absolute_url()}saved/"
        with sqlite_steps() as taken:
            assert client.get(path).status_code == 200
        return len(taken)

    # Passing over a branch takes 6 steps, and looking into one 65.
    assert steps(1030) - steps(30) < 10 * 1000


def test_a_comparison_reads_only_the_turns_that_it_shows(client):
    def steps(turns):
        story = nested(turns, 5)
        path = f"map/storylines/{story.branches.latest('pk').pk}/?compare&turn={turns // 2}"
        with sqlite_steps() as taken:
            assert look(client, story, path).css(".kept .prose")
        return len(taken)

    assert steps(2000) < 1.5 * steps(100)


def test_12000_takes_are_not_storylines(client):
    rows = rows_of(look(client, build_story(5, takes=12_000, takes_on=3), "map/"))

    assert [row.kind for row in rows] == ["start", "head"]


def test_crowds_of_save_points_are_grouped_too(client):
    story = build_story(60)
    SavePoint.objects.bulk_create(
        SavePoint(story=story, passage=each, name=each.text)
        for each in story.passages.filter(depth__gt=0)
    )
    found = set()
    for rows, _ in every_view(client, story):
        check_legible(rows)
        found |= {row.title for row in rows if row.kind == "save"}

    assert len(found) == 119


@pytest.mark.parametrize("shape", ["along the line", "on one turn"])
def test_a_storyline_chosen_in_the_list_is_drawn_however_crowded_the_map(client, shape):
    story = CROWDS[shape]()
    wanted = story.branches.order_by("pk")[250].pk

    assert wanted not in [row.on for row in rows_of(look(client, story, "map/"))]
    assert wanted in [row.on for row in rows_of(look(client, story, f"map/?show={wanted}"))]


@pytest.mark.parametrize(
    "query", ["turns=9-2", "turns=x", "turns=" + "1-2," * 500, "page=-1", "show=" + "9" * 30]
)
def test_a_mangled_address_still_gives_a_map(client, player, query):
    assert "head" in [row.kind for row in rows_of(look(client, player.story, f"map/?{query}"))]


def test_an_empty_story_has_a_map(client):
    story = new_story()

    assert "One road so far." in look(client, story, "map/").text()
    assert "Nothing has been told yet." in look(client, story, "map/line/").text()


@pytest.mark.parametrize("path", ["map/", "saved/"])
def test_when_a_storyline_was_left_is_said_plainly(client, player, path):
    assert "Turns 3–4 · left just now" in look(client, player.story, path).text()

    player.story.branches.update(left_at=timezone.now() - timedelta(hours=26))

    assert "left 1\xa0day ago" in look(client, player.story, path).text()


def test_names_and_words_stay_text(client, player):
    player.story.branches.update(name="<img src=x>")
    point = player.save_point("<img src=x>")
    kept = f"map/storylines/{player.kept[0].pk}/"

    for path in ("map/", "saved/", "map/line/", kept, f"map/save-points/{point.pk}/"):
        page = look(client, player.story, path)
        assert "<img src=x>" in page.text() and not page.css("img, [style]")


def test_a_preview_keeps_up_with_what_becomes_of_its_storyline(client, player):
    first = player.kept[0]
    player.reopen(first)
    assert "The current line" in look(client, player.story, f"map/storylines/{first.pk}/").text()

    player.discard(second := player.kept[0])
    assert "discarded" in look(client, player.story, f"map/storylines/{second.pk}/").text()
