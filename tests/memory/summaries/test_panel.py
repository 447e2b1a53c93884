import pytest
from django.contrib.auth.models import User

from memory.summaries import editing
from tests.memory.sitting import telling


@pytest.fixture
def player(story_of):
    player = story_of(38)
    player.catch_up()
    return player


def page(client, player, query=""):
    return client.get(f"/stories/{player.story.pk}/summaries/{query}").text


def test_the_panel_pages_back_from_the_head(client, player):
    newest = page(client, player)
    assert "Turns 33–36" in newest and "Turns 1–36" in newest and "Turns 21–24" not in newest
    assert "summaries/?upto=47" in newest
    assert "Turns 21–24" in page(client, player, "?upto=47")
    player.undo(36)
    assert "Nothing yet" in page(client, player, "?upto=47")


def test_no_rebuild_overwrites_an_edit_unless_that_one_is_asked_for(client, player):
    summary = player.summary(16)
    assert "&lt;b&gt;" in player.post(client, summary, "?upto=31", text="<b>Mine.").text
    player.correct(player.turn(14), telling(214))
    player.catch_up()
    assert "<b>Mine." in player.told(33)
    assert player.summary(16).flagged

    player.post(client, summary, "rebuild/")
    player.catch_up()
    assert "f214x" in player.told(33) and "Mine" not in player.told(33)
    assert not player.summary(16).flagged


def test_an_edit_made_during_a_rebuild_wins(client, player):
    summary = player.summary(16)
    player.post(client, summary, "rebuild/")
    (job,) = player.due()
    player.post(client, summary, text="Mine.")
    player.answer(job)
    player.catch_up()

    assert player.summary(16).text == "Mine."


def test_a_rebuild_that_yields_nothing_keeps_the_text(client, player):
    player.post(client, player.summary(16), text="Mine.")
    player.post(client, player.summary(16), "rebuild/")
    player.due()[0].finish("", cut=False)

    assert player.summary(16).text == "Mine." and player.due() == []


def test_rebuilding_a_rollup_takes_in_the_flagged_ones_that_it_stands_on(client, player):
    player.correct(player.turn(2), telling(202))
    player.catch_up()
    assert "May be out of date" in page(client, player) and "f202x" not in player.told()

    player.post(client, player.summary(36, is_rollup=True), "rebuild/")
    assert [job.anchor.turn for job in player.catch_up()] == [12, 24, 36]
    assert "f202x" in player.told() and "f2x" not in player.told()
    assert not player.story.summaries.filter(flagged=True).exists()


def test_a_deleted_summary_does_not_come_back(client, player):
    assert "f14x" in player.told(33)
    player.post(client, player.summary(16), "delete/")
    player.correct(player.turn(15), telling(215))
    player.catch_up()

    assert player.summary(16).text == "" and "f14x" not in player.told(33)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"text": "Typed.", "version": 0}, "changed meanwhile"),
        ({"text": "Typed." * editing.LONGEST}, "the most is 5000"),
        ({"text": " "}, "Write something first"),
    ],
)
def test_a_refused_edit_keeps_what_was_typed(client, player, fields, message):
    before = player.summary(16).text
    html = player.post(client, player.summary(16), **fields).text

    assert message in html and fields["text"] in html
    assert player.summary(16).text == before


@pytest.mark.parametrize("action", ["delete/", "rebuild/"])
def test_a_stale_button_does_nothing(client, player, action):
    assert "Nothing was done" in player.post(client, player.summary(16), action, version=0).text
    assert player.summary(16).version == 1


@pytest.mark.parametrize("action", ["", "delete/", "rebuild/"])
def test_a_stranger_cannot_touch_a_summary(client, player, action):
    player.story.owner = User.objects.create(username="stranger")
    player.story.save()

    assert player.post(client, player.summary(16), action, text="No.").status_code == 404
