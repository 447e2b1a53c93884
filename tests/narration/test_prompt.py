import threading
from itertools import islice, pairwise

import pytest

from memory import chores
from stories.history.change import current
from storyteller.household.models import HouseholdNarrator
from storyteller.narration.meter import Meter
from storyteller.narration.models import PromptRecord
from storyteller.narration.parts import common_start
from tests import prose
from tests.device import text_of
from tests.factories import build_story, new_story
from tests.standin import Reply

AND_THEN = " What happens?"

SCRIPTS = {
    "chinese": "灯塔守护人收到了一封来自大海的信，他慢慢地打开了它。",
    "russian": "Смотритель маяка получил письмо от моря и медленно открыл его. ",
    "emoji": "🌊🔔🧜‍♀️🗝️ ",
    "digits": "3.14159 26535 89793, ",
}


@pytest.fixture
def long(open_story, standin):
    """A story well past the window, with a narrator that answers in real prose."""
    replies = prose.replies(2)
    standin.respond = lambda body: next(replies)
    story = build_story(40, prose=prose.replies(1), inputs=prose.moves(1), authors_note="Be grim.")
    device = open_story(story)
    device.rested()
    return device


def unread(standin, chat):
    """How many characters of a request the one before it had not covered."""
    at = next(i for i, each in enumerate(standin.chats) if each is chat)
    prompt = text_of(chat)
    return len(prompt) - common_start(prompt, text_of(standin.chats[at - 1]))


def first_passage(chat):
    return chat["messages"][2]["content"]


def test_after_read_ahead_only_the_move_is_left_to_read(long, standin):
    questions = ["What did the captain say of the whale, the ship and the men aboard?"]
    for move in questions + list(islice(prose.moves(3), 11)):
        long.type(move)
        long.rested()
        long.play(move)
        assert unread(standin, standin.narrations[-1]) <= len(move + AND_THEN) + 3

    assert "[Earlier" in standin.narrations[0]["messages"][-1]["content"]
    assert len({first_passage(chat) for chat in standin.narrations}) in (2, 3, 4, 5)


def test_between_window_moves_each_prompt_extends_the_last(long, standin):
    for move in islice(prose.moves(3), 12):
        long.play(move)

    pairs = [p for p in pairwise(standin.narrations) if first_passage(p[0]) == first_passage(p[1])]
    assert len(pairs) >= 7
    for earlier, later in pairs:
        assert later["messages"][1 : len(earlier["messages"])] == earlier["messages"][1:]
        assert [m["role"] for m in later["messages"]].count("system") == 1


def test_retry_sends_the_same_prompt_even_after_a_restart(long, standin, server, open_story):
    long.play("I wait.")
    long.rested()
    server.restart()
    device = open_story(long.story)
    device.rested()

    device.do("retry")
    device.landed()

    assert standin.narrations[-1]["messages"] == standin.narrations[-2]["messages"]


def test_opening_a_story_reads_ahead_once_and_a_closed_story_not_at_all(open_story, standin):
    story = new_story("The lamp is lit.")
    first = open_story(story)
    first.rested()
    read = read_aheads(standin)
    assert "The lamp is lit." in text_of(standin.chats[-1])

    second = open_story(story)
    second.rested()
    assert read_aheads(standin) == read

    first.socket.close(), second.socket.close()
    first.do("setup", version=0, title="T", premise="Changed.")
    first.do("save-points/add", passage=first.passage("The lamp is lit."))
    first.rested()
    assert read_aheads(standin) == read


def read_aheads(standin):
    return [chat for chat in standin.chats if chat["options"]["num_predict"] == 1]


def test_a_slow_model_reads_ahead_in_growing_slices_and_narration_cuts_in(open_story, standin):
    hold, reads = threading.Event(), []

    def read(body):
        reads.append(text_of(body))
        return Reply("The", end="length", drip=0.4) if len(reads) < 3 else stuck

    stuck = Reply("The", end="length", hold=hold)
    standin.read_ahead = read
    story = build_story(14, prose=prose.replies(1))
    while job := next(chores.due(current(story.pk).line, 1, 4000, Meter().cost), None):
        job.finish("", cut=False)  # Or a summary would read most of the story first.
    device = open_story(story)
    assert stuck.held.wait(30)

    device.play("I wait.")

    assert (
        len(reads[0]) < len(reads[1]) < len(reads[2]) < len(text_of(standin.narrations[-1])) - 1000
    )
    assert text_of(standin.narrations[-1]).startswith(reads[2][:-5])
    hold.set()


def test_an_edited_note_leaves_the_prompt_at_once(long, standin):
    for move in islice(prose.moves(3), 4):
        long.play(move)
        assert "Be grim." in text_of({"messages": standin.narrations[-1]["messages"][-7:]})

    long.do("setup", version=0, title="T", authors_note="Be merry.")
    long.do("retry")
    long.landed()

    assert "Be grim." not in text_of(standin.narrations[-1])
    assert "Be merry." in text_of(standin.narrations[-1])


@pytest.mark.parametrize("script", SCRIPTS)
def test_no_script_overflows_the_context(open_story, standin, script):
    if script == "digits":
        standin.count_tokens = lambda text: len(text) - sum(map(str.isalpha, text)) * 3 // 4
    text = SCRIPTS[script] * 6
    standin.respond = lambda body: text
    device = open_story(build_story(60, prose=[text], inputs=[SCRIPTS[script]]))

    for _ in range(10):
        device.play(SCRIPTS[script])

    sizes = [standin.prompt_tokens(chat["messages"]) for chat in standin.narrations]
    assert len(sizes) == 10
    assert 2000 < max(sizes) <= 4096 - 200


def test_a_thrifty_tokenizer_is_learnt_and_the_window_grows_into_the_room(open_story, standin):
    standin.count_tokens = len
    text = SCRIPTS["chinese"] * 8
    standin.respond = lambda body: text
    device = open_story(build_story(60, prose=[text]))

    for _ in range(10):
        device.play("好")

    assert len({chat["messages"][1]["content"] for chat in standin.narrations}) == 1
    assert standin.prompt_tokens(standin.narrations[-1]["messages"]) > 2500


def test_a_reported_overflow_shrinks_the_prompt_and_sends_it_again(long, standin):
    standin.count_tokens = lambda text: len(text) * 2 // 3
    standin.respond = lambda body: "It fits."

    long.play("I wait.")

    first, *_, last = (standin.prompt_tokens(chat["messages"]) for chat in standin.narrations)
    assert first > 4096 > last
    assert long.transcript[-1] == "It fits."


@pytest.mark.parametrize("move", ["I read on.", "word " * 3999], ids=["short", "longest"])
def test_a_whole_novel_as_the_opening_still_plays(open_story, standin, move):
    novel = " ".join(prose.sentences())[:900_000] + " The very end."
    device = open_story(new_story(novel))

    device.play(move)

    assert device.story.passages.filter(kind="narration").exists()
    assert text_of(standin.narrations[-1]).endswith(move[-50:] + AND_THEN)
    assert ("The very end." in text_of(standin.narrations[-1])) == (len(move) < 100)
    assert len(standin.narrations) == 1


def test_a_set_up_that_does_not_fit_is_named(open_story, standin):
    device = open_story(new_story("Go.", premise="Short.", persona="I am long. " * 1500))

    device.play("a")

    assert "Shorten this: Persona" in device.ending
    assert "Premise" not in device.ending
    assert not standin.narrations


def test_a_longer_context_is_used_at_once(long, standin):
    long.play("a")
    HouseholdNarrator.objects.update(context=8192)

    long.play("b")

    assert len(text_of(standin.narrations[1])) > 1.5 * len(text_of(standin.narrations[0]))


def sent(inspector):
    return [
        {"role": pre.attributes["data-role"], "content": pre.text()}
        for pre in inspector.css("[data-role]")
    ]


def test_the_inspector_shows_the_exact_next_prompt(long, standin):
    shown = sent(long.look("prompt/"))

    long.play("Hm.")  # A move that calls up no note.

    shown[-1]["content"] += " Hm." + AND_THEN
    assert shown == standin.narrations[-1]["messages"]


def test_a_past_prompt_stays_exact_after_edits_and_is_not_a_copy(long, standin):
    long.play("I wait.")
    long.play("I go.", "say")
    narration = long.story.passages.latest("pk")

    long.do("correct", passage=long.passage("I wait."), text="I run.", everywhere="on")
    long.do("setup", version=0, title="T", premise="Something else.")

    inspector = long.look(f"passages/{narration.pk}/prompt/")
    assert sent(inspector) == standin.narrations[-1]["messages"]
    for label in ("Recent story", "Already read", "First word", "Tokens a second", "Left out"):
        assert label in inspector.text()
    assert len(PromptRecord.objects.get(pk=narration.pk).references) < 500
