"""What a narrator is shown, as its server receives it."""

import io
from itertools import pairwise

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from PIL import Image

from stories.pictures import cast, cleaning, files, scenes, waiting
from storyteller.household.models import HouseholdNarrator
from storyteller.household.narrator import narrator_for
from storyteller.narration import showing
from storyteller.narration.meter import Meter
from storyteller.narration.prompt import Ask, build
from storyteller.narration.squares import SIDE
from tests import prose
from tests.device import text_of
from tests.factories import Player, new_story
from tests.standin.script import pieces_of

COST = 200
both_apis = pytest.mark.parametrize("kind", ["ollama", "openai"])


def grey(shade):
    encoded = io.BytesIO()
    Image.new("RGB", (900, 600), (shade * 20,) * 3).save(encoded, "PNG")
    return cleaning.clean(encoded.getvalue())


def seen(chat):
    """The shade of each picture."""
    pieces = (piece for message in chat["messages"] for piece in pieces_of(message))
    images = [Image.open(io.BytesIO(piece)) for piece in pieces if isinstance(piece, bytes)]
    assert all((image.format, image.size) == ("JPEG", (SIDE, SIDE)) for image in images)
    return [round(image.getpixel((SIDE // 2, SIDE // 2))[0] / 20) for image in images]


def read(chat):
    """All that the model reads, with each picture's bytes in its place."""
    return "".join(str(piece) for message in chat["messages"] for piece in pieces_of(message))


def send(device, text, shade):
    story = device.story
    waiting.choose(story.pk, story.owner_id, grey(shade))
    device.do("send", kind="do", text=text, picture=waiting.digest(story.pk, story.owner_id))
    device.landed()


@pytest.fixture
def sighted(standin):
    standin.models[standin.model].picture_tokens = COST


def speak(kind, standin):
    HouseholdNarrator.objects.update(kind=kind)
    if kind == "openai":
        standin.routes = {path: to for path, to in standin.routes.items() if "/api/" not in path}


@both_apis
@pytest.mark.parametrize("can_see", [True, False])
def test_only_a_model_that_sees_is_sent_pictures(narrator, open_story, standin, kind, can_see):
    speak(kind, standin)
    HouseholdNarrator.objects.update(vision="trusted")
    standin.models[standin.model].picture_tokens = COST * can_see
    story = new_story("Mara waits.")
    scenes.attach(story.passages.get(depth=1), grey(1), alt="A red door")
    cast.give_portrait(story.cast.create(name="Mara"), grey(2))
    cast.give_portrait(story.cast.create(name="Tobias"), grey(3))
    device = open_story(story)

    send(device, "I knock.", 4)

    last = standin.narrations[-1]
    assert sorted(seen(last)) == ([1, 2, 4] if can_see else [])
    assert any(map(seen, standin.chats)) == can_see == ("[A portrait of Mara]" in read(last))
    assert "scene: A red door]" in read(last)
    assert not seen({"messages": [m for m in last["messages"] if m["role"] != "user"]})


@pytest.mark.parametrize(
    ("says", "vision", "shown"),
    [(False, "asked", []), (False, "trusted", [1]), (True, "never", [])],
)
def test_the_setting_decides_where_the_server_does_not_say(
    narrator, open_story, standin, sighted, says, vision, shown
):
    speak("openai", standin)
    HouseholdNarrator.objects.update(vision=vision)
    if not says:
        del standin.routes["/props"]

    send(open_story(new_story("Dusk.")), "I knock.", 1)

    assert seen(standin.narrations[-1]) == shown


def test_a_server_that_has_lost_its_sight_fails_once(narrator, open_story, standin, sighted):
    device = open_story(new_story("Dusk."))
    send(device, "I knock.", 1)
    device.rested()
    standin.models[standin.model].picture_tokens = 0

    device.play("I wait.")
    device.do("retry")
    device.landed()

    assert seen(standin.narrations[-1]) == [] and "goes on" in device.transcript[-1]


@pytest.mark.parametrize(
    ("kind", "version"), [("ollama", "0.24.0"), ("ollama", "0.35.1"), ("openai", "")]
)
def test_every_request_extends_the_last_narration(
    narrator, open_story, standin, sighted, kind, version
):
    speak(kind, standin)
    standin.version = version
    story = new_story("Dusk.", authors_note="Fog.")
    cast.give_portrait(story.cast.create(name="Mara"), grey(2))
    device = open_story(story)
    send(device, "I knock.", 1)
    since = len(standin.chats) - 1

    device.rested()
    device.play("I call Mara.")
    scenes.attach(story.passages.get(depth=1), grey(3))
    device.play("I ask Mara in.")
    device.rested()
    device.do("retry")
    device.landed()

    told = [read(chat) for chat in standin.narrations]
    assert all(later.startswith(earlier) for earlier, later in pairwise(told))
    assert told[-1] == told[-2] and "[A picture of an earlier scene]" in told[-1]
    assert seen(standin.narrations[-1]) == [1, 2, 3]
    first = standin.chats.index(standin.narrations[0])
    others = [chat for chat in standin.chats[max(since, first) :] if chat not in standin.narrations]
    asks = [chat for chat in others if "Pause the story" in read(chat) and seen(chat)]
    assert asks and all(read(chat).startswith(told[0]) for chat in [*asks, others[-1]])


def test_an_abandoned_future_and_a_removed_picture_never_reach_a_prompt(device, standin, sighted):
    send(device, "I knock.", 1)
    send(device, "I enter.", 2)
    scenes.attach(device.story.passages.latest("pk"), grey(3), alt="Painted", prompt="A hall")
    device.play("I wait.")
    assert seen(standin.narrations[-1]) == [1, 2]

    device.do("undo"), device.do("undo")
    device.play("I leave.")
    assert seen(standin.narrations[-1]) == [1]

    scenes.remove(device.story.pictures.earliest("pk"))
    device.play("I run.")
    assert "picture" not in read(standin.narrations[-1])


def test_past_the_limit_the_older_half_go_at_once(narrator, open_story, standin):
    standin.models[standin.model].picture_tokens = 60
    HouseholdNarrator.objects.update(context=8192)
    device = open_story(new_story("Dusk."))

    for shade in range(1, 9):
        send(device, f"I knock {shade} times.", shade)

    shown = [seen(chat) for chat in standin.narrations]
    assert shown[5:] == [[1, 2, 3, 4, 5, 6], [5, 6, 7], [5, 6, 7, 8]] and showing.MOST == 6


@pytest.mark.parametrize("cost", [64, 1024])
def test_pictures_are_measured_and_fit_without_spoiling_the_count_of_text(device, standin, cost):
    standin.models[standin.model].picture_tokens = cost
    replies = prose.replies()
    standin.respond = lambda body: " ".join(next(replies) for _ in range(3))

    for shade in range(1, 11):
        send(device, "I walk on.", shade)
        assert seen(standin.narrations[-1])[-1] == shade

    model, meter = standin.models[standin.model], Meter.of(device.story.pk, standin.model)
    sizes = [standin.prompt_tokens(chat["messages"], model) for chat in standin.narrations]
    assert 2800 < max(sizes) <= 4096 - 200 and len(sizes) == 10
    assert cost <= meter.per_picture <= cost + 6
    text = text_of(standin.narrations[-1])
    assert meter.cost(text) == pytest.approx(standin.count_tokens(text), rel=0.05)


def test_the_inspector_and_the_record_name_a_picture_without_holding_it(device, sighted):
    send(device, "I knock.", 1)
    digest, reply = device.story.pictures.get().digest, device.story.passages.latest("pk")

    for page in (device.look("prompt/"), device.look(f"passages/{reply.pk}/prompt/")):
        assert digest in page.css_first("img.shown").attributes["src"]
        assert page.css_first(".sent mark").text() == f"picture {digest[:8]}"
    kept = device.story.passages.values_list("window__notes", flat=True)
    assert 0 < sum(len(notes or b"") for notes in kept) < 500


def test_a_picture_whose_file_is_lost_is_told_in_words(device, standin, sighted):
    picture = scenes.attach(device.story.passages.get(depth=1), grey(7), alt="A red door")
    files.remove(picture.digest)

    device.play("I knock.")

    assert seen(standin.narrations[-1]) == [] and "A red door" in read(standin.narrations[-1])


def test_a_story_with_no_pictures_makes_no_query_for_them(narrator):
    def asked(story):
        ask = Ask(Player(story).now.head.passage, narrator_for(story.pk), 4096, sees=True)
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            build(ask)
        later = [query["sql"] for query in queries[1:]]
        return any("stories_picture" in sql or "stories_castmember" in sql for sql in later)

    story = new_story("Dusk.")
    assert not asked(story)
    scenes.attach(story.passages.get(depth=1), grey(1))
    assert asked(story)
