import threading

import pytest

from stories.models import Narration
from storyteller.household.models import HouseholdNarrator
from tests.device import text_of, until
from tests.factories import new_story
from tests.server import nobody_home

OPENING = "The lamp is lit."


def test_every_open_view_gets_the_words_as_they_come(device, open_story, standin, hold):
    other = open_story(device.story)
    standin.say("The door creaks open.", hold=hold, after=2)

    device.send("I push.")

    assert "I push." in other.hear_until("story-update")
    assert "creaks" not in other.hear_until("The door")
    hold.set()
    other.landed()
    assert other.transcript == [OPENING, "I push.", "The door creaks open."]


def test_a_reply_outlives_the_tab_and_a_late_view_gets_it_all(device, open_story, standin, hold):
    standin.say("One two three four.", hold=hold, after=2)
    device.send("Count.")
    device.hear_until("One two")
    device.socket.close()

    late = open_story(device.story)

    assert late.ending.strip() == "One two"
    assert "<p>One two</p>" in late.hear()
    late.socket.close()
    hold.set()
    until(lambda: late.transcript[-1] == "One two three four.")


@pytest.mark.parametrize(
    "typed", ["I draw my sword", "你好。", "  two\n\nlines ", "<b>{{ x }}</b>"]
)
@pytest.mark.parametrize("kind", ["do", "say", "story"])
def test_the_players_words_are_stored_and_sent_as_typed(device, standin, kind, typed):
    device.play(typed.replace("\n", "\r\n"), kind)

    assert device.story.passages.get(kind=kind).text == typed
    assert typed in standin.narrations[-1]["messages"][-1]["content"]


def test_markup_from_the_model_stays_text_and_emphasis_is_shown(device, standin, hold):
    reply = "<img src=x> {% debug %} [a](b) *soft* **loud**\n\n# end"
    standin.say([reply, "."], hold=hold, after=1)
    device.send("Go.")
    streamed = device.hear_until("loud")
    hold.set()
    device.landed()

    for html in (streamed, device.look().css("#passages .prose")[-1].html):
        assert "&lt;img src=x&gt; {% debug %} [a](b) <em>soft</em> <strong>loud</strong>" in html
        assert "<p># end" in html


@pytest.mark.parametrize("end", ["cut", "drop", "error", "broken"])
def test_a_failed_narration_accepts_no_text_and_offers_what_came(device, standin, end):
    standin.say("It was a dark", end=end)

    device.play("I look.")

    assert device.transcript == [OPENING, "I look."]
    assert Narration.objects.get().failure in device.ending
    assert "It was a dark" in device.ending
    device.do("keep")
    assert device.transcript == [OPENING, "I look.", "It was a dark"]


def test_dropped_words_leave_the_input_to_be_retried(device, standin):
    standin.say("It was a dark", end="cut")
    device.play("I look.")

    device.do("drop")
    standin.say("Dawn.")
    device.do("retry")
    device.landed()

    assert device.transcript == [OPENING, "I look.", "Dawn."]
    assert device.story.passages.filter(kind="narration").count() == 1


def test_a_failed_retry_leaves_the_take_on_screen(device, standin):
    standin.say("First.")
    device.play("a")
    device.play("b")
    before = device.transcript
    standin.say(status=500)

    device.do("retry", passage=device.passage("First."))
    device.landed()

    assert device.transcript == before
    assert "Try again" in device.ending
    standin.say("Second.")
    device.do("retry")
    device.landed()
    assert device.transcript == [OPENING, "a", "Second."]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"url": nobody_home()}, "cannot reach"), ({"model": "gone:1b"}, "gone:1b")],
    ids=["down", "missing"],
)
def test_a_model_that_is_not_there_is_named(device, setting, cause):
    HouseholdNarrator.objects.update(**setting)

    device.play("Hello?")

    assert cause in device.ending
    assert device.transcript[-1] == "Hello?"


def test_with_no_narrator_the_input_is_kept_and_settings_are_named(device):
    HouseholdNarrator.objects.all().delete()

    device.play("Hello?")

    assert "Choose one in Settings" in device.ending


@pytest.mark.parametrize("reply", ["", "  \n", "<think>The player wants a"])
def test_a_reply_with_no_story_is_a_failure(device, standin, reply):
    standin.say(reply)

    device.play("Go.")

    assert device.transcript[-1] == "Go."
    assert "Try again" in device.ending
    assert "The player wants" not in device.ending


def test_thinking_never_enters_the_prose(device, standin):
    standin.say("<think>Hmm.</think>Rain.")
    device.play("a")
    for _ in range(2):
        standin.say("So they want wind.</think>Wind.")
    device.play("b")

    assert device.transcript == [OPENING, "a", "Rain.", "b", "Wind."]


def test_a_reply_cut_by_its_length_ends_on_a_sentence(device, standin):
    standin.say("The sea is calm. Then a", end="length")

    device.play("I wait.")

    assert device.transcript[-1] == "The sea is calm."


def test_stop_keeps_the_words_so_far_and_hangs_up(device, standin):
    reply = standin.say("Slowly " * 150, drip=0.05)
    device.send("Go.")
    device.hear_until("Slowly")

    device.do("stop", narration=device.state["narration"])

    assert device.transcript[-1].startswith("Slowly")
    assert reply.dropped.wait(20)
    stopped = device.story.passages.get(kind="narration")
    assert "Exactly as sent" in device.look(f"passages/{stopped.pk}/prompt/").text()


def test_stop_with_no_words_makes_no_take(device, standin, hold):
    reply = standin.say("Late.", hold=hold)
    device.send("Go.")
    assert reply.held.wait(20)

    device.do("stop", narration=device.state["narration"])

    assert device.transcript[-1] == "Go."
    assert device.can >= {"retry", "continue", "send"}


def test_stop_for_an_earlier_narration_does_not_stop_this_one(device, standin, hold):
    standin.say("First.", hold=hold)
    device.send("a")
    first = device.state["narration"]
    hold.set()
    device.landed()
    standin.say("Second one.", hold=(second := threading.Event()), after=1)
    device.send("b")

    assert device.post("stop", narration=first).status_code == 409

    second.set()
    device.landed()
    assert device.transcript[-1] == "Second one."


def test_undo_during_a_narration_keeps_the_cut_take_and_offers_it(device, standin, hold):
    standin.say("Half a thought.", hold=hold, after=2)
    device.send("Go.")
    device.hear_until("Half a")

    device.do("undo")
    device.do("redo")

    assert device.transcript == [OPENING, "Go."]
    offer = device.look().css_first("#ending button").attributes
    device.do("take", parent=offer["data-parent"], take=offer["data-take"])
    assert device.transcript[-1] == "Half a"


def test_a_write_during_a_narration_is_refused(device, standin, hold):
    standin.say("Wait.", hold=hold)
    device.send("a")

    refusal = device.post("send", kind="do", text="b")

    assert refusal.status_code == 409
    assert "still writing" in refusal.text
    assert device.transcript == [OPENING, "a"]


def test_a_resent_command_changes_nothing_and_shows_the_story(device):
    device.play("a")
    device.play("b")
    version = device.state["version"]
    device.do("undo")

    again = device.post("undo", version=version)

    assert again.status_code == 409
    assert OPENING in again.text
    assert len(device.transcript) == 3


@pytest.mark.parametrize(("text", "reason"), [(" ", "Write something"), ("x" * 20_001, "20000")])
def test_an_empty_or_huge_move_is_refused(device, text, reason):
    refusal = device.post("send", kind="do", text=text)

    assert reason in refusal.text
    assert device.transcript == [OPENING]


def test_a_command_cannot_reach_into_another_story(device):
    other = new_story("Elsewhere.").passages.get(depth=1)

    for command, fields in {
        "go": {"target": other.pk},
        "retry": {"passage": other.pk},
        "correct": {"passage": other.pk, "text": "Changed."},
        "take": {"parent": other.parent_id, "take": 1},
        "save-points/add": {"passage": other.pk},
    }.items():
        assert device.post(command, **fields).status_code == 409
    assert device.http.get(f"passages/{other.pk}/").status_code == 404


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_the_words_so_far_survive_the_server(device, server, standin, hold, how):
    standin.say("The bell rings twice.", hold=hold, after=3)
    device.send("I listen.")
    device.hear_until("rings")
    if how == "kill":
        until(lambda: Narration.objects.get().text)

    getattr(server, how)()
    server.start()

    assert device.transcript[-1] == "I listen."
    assert "Storyteller was stopped" in device.ending
    assert "The bell rings" in device.ending


def test_the_page_says_what_the_wait_is_for(device, open_story, standin, hold):
    other = open_story(new_story("Elsewhere."))
    device.rested(), other.rested()
    reply = standin.say("Mine.", hold=hold)

    assert "Reading the story" in device.send("a").text
    assert reply.held.wait(20)
    standin.loaded.clear()
    assert device.hear_until("Loading the model")
    other.send("b")
    assert other.hear_until("someone else’s turn")

    hold.set()
    other.landed()
    assert "Elsewhere." in text_of(standin.narrations[-1])
