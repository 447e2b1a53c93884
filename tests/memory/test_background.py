"""Background work from end to end: what it asks of which model, and when."""

import asyncio
import threading
from itertools import chain, count, islice, pairwise

import pytest

from memory.world.models import Record
from storyteller.narration import asking, attendant, drafts, lifetime
from tests import prose
from tests.factories import build_story
from tests.memory.sitting import (  # noqa: F401
    parrot,
    sit,
    summaries_asked,
    telling,
    text_of,
    until,
)
from tests.standin import Reply, StandIn

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def models(narrator, standin):
    numbers = count(1000)
    standin.respond = lambda body: Reply([telling(next(numbers))])
    standin.answer = parrot
    narrator.embedding_kind, narrator.embedding_url = "ollama", standin.url
    narrator.embedding_model = standin.embedder
    narrator.save()


@pytest.fixture
def slow(monkeypatch):
    """A model that never reads a prompt quickly enough for a wiped cache to be free."""
    monkeypatch.setattr(attendant, "QUICK_READ_SECONDS", 0)


@pytest.fixture
def summariser(narrator):
    with StandIn() as other:
        other.answer = parrot
        narrator.summary_kind, narrator.summary_url = "ollama", other.url
        narrator.summary_model = other.model
        narrator.save()
        yield other


def story_of(turns, **options):
    return build_story(turns, prose=(telling(n) for n in count(1)), **options)


def embedded(standin):
    return [r.body["input"] for r in standin.requests if r.path == "/api/embed"]


def system(body):
    return body["messages"][0]["content"]


def pause(monkeypatch, sitting):
    monkeypatch.setattr(attendant, "PAUSE_SECONDS", 0)
    sitting.open().settle()


def test_undo_redo_and_switching_storylines_summarise_and_embed_nothing(sit, standin):
    sitting = sit(story_of(30)).settle()
    first = sitting.head
    for _ in range(9):
        sitting.do("undo")
    for _ in range(9):
        sitting.send()
    second = sitting.head
    assert summaries_asked(standin) and embedded(standin)
    standin.requests.clear()

    for command in ["undo"] * 12 + ["redo"] * 12:
        assert sitting.do(command).status_code == 200
    for target in (first, second):
        assert sitting.do("go", target=target.pk).status_code == 200

    assert summaries_asked(standin) == []
    assert embedded(standin) == []


def test_12000_retries_trigger_nothing_and_crowd_out_nothing(sit, standin):
    told = ["Gull f1x nests in the belfry of Zennor.", *islice(prose.replies(1), 39)]

    def work(takes):
        standin.requests.clear()
        story = build_story(40, prose=chain(told[:-1], [told[-1]] * takes), takes=takes)
        sitting = sit(story).settle()
        return sitting, (len(summaries_asked(standin)), sum(map(len, embedded(standin))))

    _, (summaries, texts) = work(1)
    sitting, with_retries = work(12_000)
    assert with_retries[0] == summaries and 0 < with_retries[1] <= texts
    for _ in range(3):
        sitting.do("retry")
    assert len(summaries_asked(standin)) == summaries
    sitting.send("I ask what nests at Zennor.")
    assert "belfry of Zennor" in standin.narrations[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("context", [2048, 4096])
def test_play_on_a_slow_model_is_summarised_with_no_pause(sit, narrator, standin, slow, context):
    narrator.context = context
    narrator.save()
    sitting = sit(story_of(1)).settle()
    for _ in range(42):
        sitting.send()
        assert "has not been made" not in sitting.get("prompt/")

    prompts = [body["messages"] for body in standin.narrations]
    moves = [(a, b) for a, b in pairwise(prompts) if a[2:3] != b[2:3]]
    changes = [(a, b) for a, b in pairwise(prompts) if a[0] != b[0]]
    assert len(moves) >= 2 and changes and all(change in moves for change in changes)
    assert "f1x" in prompts[-1][0]["content"]
    if context == 4096:
        assert all("You are the narrator" in system(body) for body in summaries_asked(standin))


def test_background_work_yields_to_narration_and_is_done_afterwards(sit, standin):
    held = Reply("{}", hold=threading.Event())
    standin.answer = lambda body: parrot(body) if held.held.is_set() else held
    sitting = sit(story_of(6))
    assert held.held.wait(30)

    sitting.send()

    assert "f1000x" in sitting.head.text
    assert held.dropped.wait(30)
    assert "f4x" in sitting.story.summaries.get().text


def test_background_work_survives_a_restart(sit, standin, background, monkeypatch):
    held = Reply("{}", hold=threading.Event())
    standin.answer = lambda body: held if len(summaries_asked(standin)) == 3 else parrot(body)
    sitting = sit(story_of(26))
    assert held.held.wait(30)
    sitting.close()
    asyncio.run_coroutine_threadsafe(lifetime.stop(), background).result(30)
    assert sitting.story.summaries.count() == 2

    monkeypatch.setattr(lifetime, "RESUME_SECONDS", 0)
    asyncio.run_coroutine_threadsafe(lifetime.start(), background).result(30)

    until(lambda: sitting.story.summaries.count() == 8)
    assert len(summaries_asked(standin)) == 9  # Only the broken one was asked for twice.


def test_background_work_backs_off_while_the_model_is_down(sit, standin, monkeypatch):
    waits, rest = [], attendant.Attendant._rest

    async def briefly(self, doing, seconds):
        waits.append(seconds)
        await rest(self, doing, 0 if len(waits) < 10 else seconds)

    monkeypatch.setattr(attendant.Attendant, "_rest", briefly)
    standin.answer = lambda body: Reply(status=500)
    sitting = sit(story_of(6))
    until(lambda: len(waits) == 10)

    assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
    assert "held up" in sitting.get("memory/")
    assert not sitting.story.summaries.exists()
    standin.answer = parrot
    sitting.open().settle()
    assert "Up to date" in sitting.get("memory/") and "f4x" in sitting.get("summaries/")


def test_a_separate_model_writes_the_summaries(sit, standin, summariser, slow):
    sitting = sit(story_of(14)).settle()

    assert summaries_asked(standin) == []
    assert len(summaries_asked(summariser)) == sitting.story.summaries.count() == 4


@pytest.mark.parametrize("separate", [False, True])
def test_an_import_catches_up_in_a_pause_and_leaves_a_players_cache_alone(
    sit, standin, slow, monkeypatch, request, separate
):
    if separate:
        request.getfixturevalue("summariser")
    sitting = sit(story_of(120)).settle()
    standin.requests.clear()
    for _ in range(3):
        sitting.send()

    assert sitting.doing == "deferring" and "pause in play" in sitting.get("memory/")
    assert len({system(body) for body in standin.chats}) == 1
    assert "f1x" not in system(standin.narrations[-1])
    pause(monkeypatch, sitting)
    sitting.send()
    assert sitting.doing == "nothing"
    assert "f1x" in system(standin.narrations[-1])


def test_a_slow_model_that_fell_behind_catches_up_in_a_lull_and_not_before_each_move(
    sit, standin, slow, monkeypatch
):
    monkeypatch.setattr(asking, "BRIEF_SECONDS", 0)
    sitting = sit(story_of(12)).settle()
    assert sitting.story.summaries.filter(turn=4).exists()  # On its way through the prompt.
    sitting.story.summaries.all().delete()
    standin.requests.clear()

    sitting.send()
    sitting.send()

    assert sitting.doing == "deferring" and not sitting.story.summaries.filter(turn=4).exists()
    assert all("f12x" in text_of(body) for body in standin.chats)
    monkeypatch.setattr(attendant, "LULL_SECONDS", 0)
    sitting.open().settle()
    assert sitting.story.summaries.filter(turn=4).exists()


def test_while_a_move_is_typed_reading_ahead_comes_before_catching_up(
    sit, standin, slow, monkeypatch
):
    monkeypatch.setattr(asking, "BRIEF_SECONDS", 0)
    story = story_of(12)
    drafts.of(story.pk).note(story.owner_id, "I wave")

    sitting = sit(story).settle()

    assert "f12x" in text_of(standin.chats[-1]) and not story.summaries.filter(turn=4).exists()
    assert sitting.doing == "deferring"


def test_a_slow_model_answers_about_the_last_turn_before_it_reads_this_one(
    sit, standin, slow, monkeypatch
):
    monkeypatch.setattr(asking, "BRIEF_SECONDS", 0)

    sitting = sit(story_of(5)).settle()

    assert sitting.story.summaries.filter(turn=4).exists()
    has_read_this_turn = ["f5x" in text_of(body) for body in standin.chats]
    assert has_read_this_turn == sorted(has_read_this_turn) and has_read_this_turn[-1]


def test_while_a_move_is_typed_the_last_turn_is_read_for_events_but_not_summarised(
    sit, standin, slow, monkeypatch
):
    monkeypatch.setattr(asking, "BRIEF_SECONDS", 0)
    story = story_of(5)
    drafts.of(story.pk).note(story.owner_id, "I wave")

    sitting = sit(story).settle()

    assert "f5x" in text_of(standin.chats[-1]) and not summaries_asked(standin)
    assert sitting.doing == "deferring"
    read = Record.objects.filter(passage__story=story).order_by("passage__turn")
    assert [record.passage.turn for record in read] == [4, 5]


def test_a_closed_story_waits_while_another_is_played(sit, standin, slow, background):
    playing = sit(story_of(2)).settle()
    closed = story_of(10)
    standin.requests.clear()
    background.call_soon_threadsafe(attendant.wake, closed.pk)
    until(lambda: attendant.of(closed.pk).doing == "deferring")
    assert standin.chats == []

    playing.close()
    background.call_soon_threadsafe(attendant.wake, closed.pk)
    until(lambda: closed.summaries.count() == 2)


def test_a_rebuild_that_a_player_asks_for_does_not_wait_for_a_pause(sit, standin, monkeypatch):
    sitting = sit(story_of(50)).settle()
    monkeypatch.setattr(attendant, "QUICK_READ_SECONDS", 0)
    oldest = sitting.story.summaries.get(turn=4)
    standin.answer = lambda body: {"summary": "A gull flies by."}

    sitting.do(f"summaries/{oldest.pk}/rebuild", version=oldest.version)

    oldest.refresh_from_db()
    assert oldest.text == "A gull flies by."
