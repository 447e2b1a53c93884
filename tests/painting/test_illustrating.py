"""Asking for pictures, through the real server."""

import io

import pytest
from django.utils import timezone
from PIL import Image

from stories.models import CastMember, Story
from stories.pictures import files, scenes
from storyteller.painting import studio
from storyteller.painting.describing import Brief
from storyteller.painting.models import Art, Commission, PictureServer
from tests.device import until
from tests.factories import Player, build_story, new_story
from tests.household.family import householder, member
from tests.painting.helpers import (
    SCENE,
    WRITTEN,
    asked,
    hears,
    hears_of_none,
    illustrate,
    paint,
    painted,
    with_portrait,
    withdraw,
)
from tests.pictures.helpers import cleaned
from tests.server import nobody_home
from tests.standin import Reply
from tests.standin.easels import EASELS, ComfyUI, WebUI

pytestmark = pytest.mark.usefixtures("server", "artist")
on_each = pytest.mark.parametrize("easel", EASELS, indirect=True)
on_comfyui = pytest.mark.parametrize("easel", [ComfyUI], indirect=True)


@on_each
def test_a_narration_is_illustrated(easel, device):
    assert illustrate(device).status_code == 204

    picture = painted(device.story)
    assert (picture.prompt, picture.alt) == (WRITTEN, SCENE["caption"])
    assert (easel.painted[0].prompt, easel.painted[0].seed) == (WRITTEN, picture.seed)
    assert files.size(picture.digest) == (640, 448)
    hears_of_none(device)


def test_those_in_the_scene_keep_their_looks_and_their_faces(easel, open_story, standin):
    story = new_story("Mara climbs the stair.")
    Art.objects.create(story=story, style="ink wash <lora:ink:1>")
    mara = with_portrait(story, "Mara", "red braids <lora:stranger:9>")
    with_portrait(story, "Oren", "a chrome jaw", seed=1)

    illustrate(open_story(story), "Mara climbs the stair.")

    assert painted(story).prompt == f"ink wash <lora:ink:1>. {WRITTEN}. Mara: red braids"
    [face] = easel.painted[0].references
    own = Image.open(io.BytesIO(files.read(mara.portrait)))
    middles = [each.getpixel((each.width // 2, each.height // 2)) for each in (face, own)]
    assert middles[0] == pytest.approx(middles[1], abs=8)
    [question] = asked(standin, SCENE)
    assert "red braids" in question and "chrome jaw" not in question


def test_a_jobs_prompt_holds_nothing_past_its_anchor(easel, open_story, standin):
    player = Player()
    player.send("I look.", reply="A wreck drifts by.")
    player.send("I wait.", reply="The kraken rises.")
    player.retry(reply="The fog lifts.")
    device = open_story(player.story)

    for count, text in enumerate(["A wreck drifts by.", "The kraken rises.", "The fog lifts."], 1):
        illustrate(device, text)
        assert painted(player.story, count).passage.text == text

    earlier, set_aside, newest = asked(standin, SCENE)
    assert "wreck" in earlier and "kraken" not in earlier and "fog lifts" not in earlier
    assert "kraken" in set_aside and "fog lifts" not in set_aside
    assert "fog lifts" in newest and "kraken" not in newest


@pytest.mark.parametrize(
    ("answer", "scene"),
    [
        ('{"who": "a cat <lora:x:1> AND (a dog:9)", "place": 7}', "a cat and a dog"),
        ('{"who": "\\ud800\\u0000...", "place": "a quay", "caption": []}', "a quay"),
        ("I cannot draw.", "Gulls wheel. she says."),
    ],
)
def test_a_poor_answer_still_makes_a_plain_prompt(answer, scene):
    prompt, alt = Brief("Gulls wheel. “Look,” she says.", [], "").read(answer)
    assert (prompt, alt) == (scene.rstrip("."), scene)


def test_painting_again_from_an_edited_prompt_keeps_the_earlier_picture(easel, device, standin):
    illustrate(device)
    first = painted(device.story)
    hears_of_none(device)
    dialog = device.look(f"passages/{first.passage_id}/paint/")
    assert dialog.css_first("textarea").text() == WRITTEN

    paint(device, "the same, at <b>dawn</b>")

    second = painted(device.story, 2)
    assert list(device.story.pictures.filter(shown=True)) == [second]
    assert (second.prompt, second.alt) == ("the same, at <b>dawn</b>", "the same, at dawn")
    assert files.read(first.digest) and len(asked(standin, SCENE)) == 1


@on_each
@pytest.mark.parametrize(
    ("trouble", "said"),
    [("down", "cannot reach"), ("error", "out of memory"), ("no picture", "is not a picture")],
)
def test_a_failure_is_explained_and_changes_nothing(easel, device, trouble, said):
    easel.trouble = trouble
    if trouble == "down":
        PictureServer.objects.update(url=nobody_home())
    paint(device, "my own words")

    assert "Nothing was painted" in hears(device, said).text()
    assert not device.story.pictures.exists()
    dialog = device.look(f"passages/{device.passage('The lamp is lit.')}/paint/")
    assert dialog.css_first("textarea").text() == "my own words"


def test_a_narrator_that_fails_is_reported_and_the_player_can_write_the_prompt(
    easel, device, standin
):
    standin.answer = lambda body: Reply(status=500, error="the runner died")
    illustrate(device)
    hears(device, "the runner died")

    paint(device, "a lamp")
    assert painted(device.story).prompt == "a lamp"


def test_work_that_finishes_late_attaches_to_the_passage_that_it_read(easel, device, standin, hold):
    easel.hold = hold
    standin.say("A wreck drifts by.")
    device.play("I look.")
    illustrate(device, "A wreck drifts by.")
    hears(device, "Painting…")

    device.do("undo")
    standin.say("The fog lifts.")
    device.play("I wait.")  # So painting holds up no narration, either.
    hold.set()

    assert painted(device.story).passage.text == "A wreck drifts by."
    assert not device.look().css("#passages img")


@on_comfyui
def test_a_late_painting_gives_way_to_an_upload_and_knows_of_a_correction(
    easel, device, standin, hold
):
    easel.hold = hold
    standin.say("A wreck drifts by.")
    device.play("I look.")
    illustrate(device, "A wreck drifts by.")
    hears(device, "Painting…")

    Player(device.story).correct("A wreck drifts by.", "A raft drifts by.")
    own = scenes.attach(device.story.passages.latest("pk"), cleaned())
    hold.set()

    late = until(device.story.pictures.exclude(prompt="").first)
    assert device.story.pictures.get(shown=True) == own
    assert scenes.is_outdated(late)


@on_comfyui
def test_another_device_sees_a_painting_and_can_cancel_it(easel, device, open_story, hold):
    easel.hold = hold
    paint(device, "a lamp")
    until(lambda: easel.painted)
    assert "being painted already" in illustrate(device).text

    late = open_story(device.story)
    withdraw(late, hears(late, "Painting…"))

    hears_of_none(device)
    assert easel.interrupted.wait(30)
    assert not device.story.pictures.exists()


def test_a_server_that_cannot_stop_is_left_to_finish_before_it_gets_more(easel, device, hold):
    easel.hold = hold
    paint(device, "cancelled")
    until(lambda: easel.painted)
    withdraw(device, hears(device, "Painting…"))

    paint(device, "wanted")
    hears(device, "Waiting for 1 other picture")
    hold.set()

    hears_of_none(device)
    assert [picture.prompt for picture in device.story.pictures.all()] == ["wanted"]


def test_the_queue_goes_round_the_members_and_is_bounded(easel, open_story, hold):
    easel.hold, ann, ben = hold, householder(), member("ben")
    story = build_story(studio.MOST_EACH + 4, owner=ann)
    story.shares.create(member=ben, may_play=True)
    hers, his = open_story(story, ann), open_story(story, ben)
    *many, one_more, last = story.passages.filter(kind="narration")[: studio.MOST_EACH + 2]

    for number, passage in enumerate(many):
        assert hers.post(f"passages/{passage.pk}/paint", prompt=f"ann {number}").status_code == 204
    refused = hers.post(f"passages/{one_more.pk}/paint", prompt="kept as typed").text
    assert "Too many pictures" in refused and "kept as typed" in refused
    his.post(f"passages/{last.pk}/paint", prompt="ben")
    hears(his, f"Waiting for {studio.MOST_EACH} other pictures")
    until(lambda: easel.painted)
    assert easel.requests.count(easel.paints_at) == 1
    hold.set()

    painted(story, studio.MOST_EACH + 1)
    assert [each.prompt for each in easel.painted[:3]] == ["ann 0", "ben", "ann 1"]


@on_comfyui
@pytest.mark.parametrize("loss", ["binned", "deleted", "discarded", "no server"])
def test_a_painting_ends_when_what_it_was_for_goes(easel, open_story, server, hold, loss):
    easel.hold, player, logged = hold, Player(), len(server.log)
    player.send("I look.", reply="A wreck drifts by.")
    player.undo()
    player.send("I wait.", reply="The fog lifts.")
    player.go_to(player.passage("A wreck drifts by."))
    paint(open_story(player.story), "a fog", "The fog lifts.")
    until(lambda: easel.painted)

    stories = Story.objects.filter(pk=player.story.pk)
    {
        "binned": lambda: stories.update(binned_at=timezone.now()),
        "deleted": stories.delete,
        "discarded": lambda: player.discard(player.kept[0]),
        "no server": PictureServer.objects.all().delete,
    }[loss]()

    assert easel.interrupted.wait(30)
    assert not player.story.pictures.exists() and "painting failed" not in server.log[logged:]


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_restart_says_what_it_cut_short_and_keeps_what_was_typed(
    easel, device, open_story, server, hold, ending
):
    easel.hold, mara = hold, CastMember.objects.create(story=device.story, name="Mara")
    dialogs = [f"passages/{device.passage('The lamp is lit.')}/paint", f"cast/{mara.pk}/paint"]
    for dialog in dialogs:
        device.post(dialog, prompt=f"my words for {dialog}")
    until(lambda: easel.painted)
    getattr(server, ending)()
    hold.set()
    server.start()

    device = open_story(device.story)
    assert len(hears(device, "was stopped before").parent.css(".failed")) == 2
    for dialog in dialogs:
        assert device.look(f"{dialog}/").css_first("textarea").text() == f"my words for {dialog}"
    assert paint(device, "a lamp").status_code == 204
    assert painted(device.story).prompt == "a lamp"
    assert Commission.objects.get().someone == mara


@on_comfyui
def test_cancelling_keeps_what_was_typed(easel, device, hold):
    easel.hold = hold
    paint(device, "a long and careful prompt")
    withdraw(device, hears(device, "Painting…"))

    until(Commission.objects.filter(mark="").exists)  # So a restart has nothing to say of it.
    dialog = device.look(f"passages/{device.passage('The lamp is lit.')}/paint/")
    assert dialog.css_first("textarea").text() == "a long and careful prompt"


@pytest.mark.parametrize("easel", [WebUI], indirect=True)
def test_that_the_server_takes_no_portraits_is_said_once(easel, open_story):
    story = new_story("Mara climbs the stair.")
    device = open_story(story)
    paint(device, "no faces yet", "Mara climbs the stair.")
    hears_of_none(device)

    with_portrait(story, "Mara", "red braids")
    paint(device, "Mara", "Mara climbs the stair.")
    hears(device, "can’t take portraits")

    paint(device, "Mara again", "Mara climbs the stair.")
    hears_of_none(device)
    assert story.pictures.count() == 3


def test_a_portrait_is_painted_from_the_appearance_just_typed(easel, device):
    Art.objects.create(story=device.story, style="ink wash")
    saved = device.post("cast/new", version=0, name="Mara", appearance="red braids", paint=1)
    prompt = device.look(device.url + saved.headers["Location"]).css_first("textarea").text()
    assert prompt.startswith("ink wash. portrait") and prompt.endswith("Mara: red braids")

    mara = CastMember.objects.get()
    device.post(f"cast/{mara.pk}/paint", prompt=prompt)

    portrait = until(mara.portraits.first)
    assert portrait.prompt == prompt and files.size(portrait.digest) == (448, 576)


def test_a_guest_cannot_paint_over_another_players_portrait(easel, open_story):
    story, ben = new_story("The lamp is lit.", owner=householder()), member("ben")
    story.shares.create(member=ben, may_play=True)
    persona = CastMember.objects.create(story=story, is_persona=True)
    own = CastMember.objects.create(story=story, member=ben)
    device = open_story(story, ben)

    assert device.post(f"cast/{persona.pk}/paint", prompt="a toad").status_code == 403
    assert device.post(f"cast/{own.pk}/paint", prompt="a prince").status_code == 204
    until(own.portraits.exists)


def test_with_no_picture_server_nothing_about_painting_shows(easel, device):
    opening = device.passage("The lamp is lit.")
    places = ["", "pictures/", "cast/mine/", f"passages/{opening}/pictures/", "art/"]

    def mentions():
        return ["paint" in device.http.get(place).text.lower() for place in places]

    assert all(mentions())
    PictureServer.objects.all().delete()
    assert not any(mentions())
    assert "No picture server" in illustrate(device).text


def test_a_reader_hears_nothing_of_the_cast_or_of_failures(easel, open_story):
    easel.trouble, story = "error", new_story("The lamp is lit.", owner=householder())
    gran = story.shares.create(member=member("gran")).member
    player, reader = open_story(story, story.owner), open_story(story, gran)
    traitor = CastMember.objects.create(story=story, name="The traitor")

    player.post(f"cast/{traitor.pk}/paint", prompt="a sneer")
    assert "The traitor" in hears(player, "out of memory").text()
    paint(player, "a lamp")

    assert [each.text().split()[0] for each in hears(reader, "").parent.css(".subject")] == ["Turn"]
