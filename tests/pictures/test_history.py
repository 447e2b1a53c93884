"""Pictures keep the rules of history, and their files go when nothing names them."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stories.history import storylines
from stories.models import Passage, Picture, Story, WaitingPicture
from stories.pictures import covers, files, scenes
from tests.factories import Player, build_story
from tests.pictures.helpers import (
    cleaned,
    command,
    digest,
    in_transcript,
    look,
    on_disk,
    post,
    upload,
)

pytestmark = pytest.mark.usefixtures("background")


@pytest.fixture
def player():
    player = Player()
    player.play("a", "b")
    scenes.attach(player.passage("B"), cleaned(), alt="Of B")
    return player


def test_undo_hides_a_picture_and_redo_brings_it_back(client, player):
    assert in_transcript(client, player.story) == ["Of B"]
    player.undo()
    assert in_transcript(client, player.story) == []
    player.redo()
    assert in_transcript(client, player.story) == ["Of B"]


def test_each_take_has_its_own_picture(client, player):
    player.retry(reply="B again")
    assert in_transcript(client, player.story) == []
    command(client, player.story, "take", parent=player.passage("b").pk, take=1)
    assert in_transcript(client, player.story) == ["Of B"]


def test_a_late_picture_attaches_to_its_passage_wherever_the_head_has_gone(client, player):
    player.undo()
    player.play("c")
    scenes.attach(player.passage("B"), cleaned("blue"), alt="Late")
    assert in_transcript(client, player.story) == []
    command(client, player.story, "go", target=player.passage("B").pk)
    assert in_transcript(client, player.story) == ["Late"]


@pytest.mark.parametrize(("prompt", "after"), [("", ["Of B"]), ("B, in oils", [])])
def test_an_uploaded_picture_follows_a_rewrite_and_a_painted_one_stays_with_the_old_words(
    client, player, prompt, after
):
    Picture.objects.update(prompt=prompt)
    command(client, player.story, "rewrite", passage=player.passage("B").pk, text="New words")
    assert in_transcript(client, player.story) == after
    assert player.passage("B").pictures.count() == 1


def test_a_correction_keeps_the_picture_and_marks_a_painted_one(client, player):
    Picture.objects.update(prompt="B, in oils")
    dialog = f"passages/{player.passage('B').pk}/pictures/"
    assert "corrected" not in look(client, player.story, dialog).text()
    player.correct("B", "Bee")
    assert in_transcript(client, player.story) == ["Of B"]
    assert "before this passage was corrected" in look(client, player.story, dialog).text()


def test_the_gallery_shows_the_line_and_the_rest_on_request(client, player):
    player.undo()
    player.play("c", "d")
    for text in "CD":
        scenes.attach(player.passage(text), cleaned())
    player.undo()

    def captions(path):
        return [each.text() for each in look(client, player.story, path).css(".caption")]

    assert captions("pictures/") == ["Turn 3"]
    assert captions("pictures/?others=1") == [
        "Turn 3",
        "Turn 4 · undone",
        "Turn 3 · kept storyline",
    ]


def test_a_move_takes_the_picture_that_waits_for_it(client, player, narrator, background):
    story = player.story
    for colour in ("green", "blue"):
        post(client, story, "pictures/for-move/", file=upload(colour))
    waits = look(client, story).css_first("#waiting input").attributes["value"]
    move = {"kind": "do", "text": "I hold it up.", "picture": waits}

    assert post(client, story, "send/", version=0, **move).status_code == 409
    assert command(client, story, "send", **move | {"picture": digest("red")}).status_code == 409
    assert player.transcript[-1] == "B"
    assert command(client, story, "send", **move).status_code == 200

    assert player.passage("I hold it up.").pictures.get().digest == digest("blue")
    assert on_disk() == {digest("red"), digest("blue")} and not WaitingPicture.objects.exists()


def test_discarding_a_storyline_lists_its_pictures_and_removes_files_that_are_only_its(
    client, player
):
    late = player.passage("B")
    scenes.attach(late, cleaned("blue"))
    covers.set_cover(player.story, cleaned("blue"))
    player.undo()
    player.play("c")
    (kept,) = player.kept
    assert "2 pictures" in look(client, player.story, f"storylines/{kept.pk}/discard/").text()

    player.do(storylines.discard, kept)

    assert on_disk() == {digest("blue")}
    with pytest.raises(Passage.DoesNotExist):
        scenes.attach(late, cleaned("green"))
    assert on_disk() == {digest("blue")}


def test_files_go_when_the_bin_is_emptied_unless_another_story_shows_them(client, player):
    wide = scenes.attach(player.passage("A"), cleaned("blue", (900, 40)))
    files.fitted(wide.digest, 160)
    post(client, player.story, "pictures/for-move/", file=upload("green"))
    post(client, player.story, "cast/mine/", version=0, file=upload("yellow"))
    covers.set_cover(Player().story, cleaned())
    post(client, player.story, "bin/")
    assert len(on_disk()) == 5

    client.post("/bin/empty/", {"up_to": timezone.now().isoformat()})

    assert Story.objects.count() == 1 and on_disk() == {digest("red")}


def test_a_removal_that_is_rolled_back_leaves_the_file(player):
    with transaction.atomic():
        scenes.remove(Picture.objects.get())
        transaction.set_rollback(True)
    assert on_disk() == {Picture.objects.get().digest}


def test_a_view_that_slept_through_a_new_picture_catches_up_and_no_command_is_stale(client, player):
    head = player.now.head
    scenes.attach(player.passage("A"), cleaned(), alt="While asleep")
    assert "While asleep" in look(client, player.story, f"now/?revision={head.revision}").html
    assert player.now.head.version == head.version


@pytest.mark.parametrize("action", ["", "earlier/40/", "pictures/?others=1", "undo", "redo"])
def test_pictures_add_no_query(client, action):
    counts = []
    for every in (None, 1):
        story = build_story(40)
        command(client, story, "undo")
        kept = files.keep(cleaned())
        rows = (Picture(story=story, passage=each, digest=kept) for each in story.passages.all())
        Picture.objects.bulk_create(rows if every else [])
        with CaptureQueriesContext(connection) as queries:
            answer = (command if action.isalpha() else look)(client, story, action)
        counts.append(len(queries))
    assert counts[0] == counts[1] and getattr(answer, "status_code", 200) == 200
