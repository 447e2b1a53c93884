import json
import threading

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from memory.direction import chores, intervals, situation
from memory.direction.models import Answer, Suggestion
from memory.world import events
from memory.world.models import Record
from storyteller.household.narrator import narrator_for
from storyteller.narration.fitting import build_and_keep
from storyteller.narration.prompt import Ask
from tests import prose
from tests.browser import PHONE
from tests.factories import Player, build_story, new_story
from tests.standin import Reply

pytestmark = pytest.mark.django_db

LOOP = "The wind howls through the broken tower as you wait."
WAYS = ["A ship runs aground.", "The keeper comes back.", "The lamp goes out."]
STORM = "A storm cuts off the island."


@pytest.fixture
def player():
    return Player()


def now(player):
    return situation.on(player.now.line)


def loop(player, turns=3):
    for _ in range(turns):
        player.send("I wait.", reply=LOOP)


def answer(player, direction=""):
    situation.answer(player.now.head.passage, direction)


def jobs(player, room=3000):
    return list(chores.due(player.now.line, 1, room, len))


def turn(player, move):
    """The words of the prompt that the move was narrated from."""
    player.send(move)
    built = build_and_keep(Ask(player.now.head.passage, narrator_for(player.story.pk), 4096))
    player.accept(move.upper())
    return [message.content for message in built.messages]


def test_each_n_turns_counts_accepted_turns_on_the_line(player):
    intervals.choose(player.story.pk, 3)
    player.play("x", "y")
    player.undo(2)
    player.play("a")
    player.retry(reply="A again")
    player.adjust("The door is open.")
    player.send("failed")
    player.fail()
    player.play("b")
    assert now(player).review is None

    player.play("c")

    assert now(player).review.repeats == ()


def test_retries_failures_and_adjustments_do_not_break_a_run_of_repetition(player):
    loop(player, 2)
    player.adjust("The door is open.")
    player.send("failed")
    player.fail()
    player.send("I wait.", reply="Something else entirely.")
    assert now(player).review is None

    player.retry(reply=LOOP)

    assert len(now(player).review.repeats) == 1


def test_12000_retries_make_no_review_due():
    replies = prose.replies()
    texts = [next(replies) for _ in range(4)] + [LOOP] * 12_000
    player = Player(build_story(5, prose=texts, takes=12_000))

    assert now(player).review is None
    assert jobs(player) == []


def test_12000_retries_do_not_hide_repetition_from_before_them():
    texts = ["Dusk.", LOOP, LOOP, LOOP] + [f"Take {n}." for n in range(12_000)]
    player = Player(build_story(5, prose=texts, takes=12_000))

    assert [repeat.turns for repeat in now(player).review.repeats] == [(2, 3, 4)]


def test_a_long_story_takes_no_more_queries_than_a_short_one():
    counts = []
    for turns in (40, 2000):
        line = Player(build_story(turns)).now.line
        with CaptureQueriesContext(connection) as queries:
            assert situation.on(line).review
        counts.append(len(queries))

    assert counts == [4, 4]


@pytest.mark.parametrize("direction", ["", STORM])
def test_any_answer_resets_both_counts_and_undo_past_it_brings_the_review_back(player, direction):
    intervals.choose(player.story.pk, 3)
    loop(player)
    review = now(player).review
    loop(player, 1)

    answer(player, direction)

    assert now(player).review is None
    player.undo()
    assert now(player).review == review is not None
    player.redo()
    loop(player, 2)
    assert now(player).review is None
    loop(player, 1)
    assert now(player).review.repeats[0].turns == (6, 7, 8)


def test_the_same_situation_never_asks_the_model_twice(player):
    loop(player)
    [job] = jobs(player)
    job.finish(json.dumps({"directions": [*WAYS[:2], WAYS[0].upper(), 7, " "]}), cut=False)

    player.retry(reply=LOOP)
    assert jobs(player) == []
    loop(player, 2)
    player.undo(3)
    player.redo(3)

    assert jobs(player) == []
    assert now(player).suggestion.directions == WAYS[:2]


@pytest.mark.parametrize("output", ["", '{"directions": ["A sh', "[]", '{"directions": "abc"}'])
def test_a_useless_answer_is_recorded_once_and_the_card_still_offers_ways(player, client, output):
    loop(player)

    jobs(player)[0].finish(output, cut=False)

    assert jobs(player) == []
    card = client.get(f"/stories/{player.story.pk}/direction/").text
    assert "had no ideas" in card
    assert card.count('<button name="direction"') == 3


def test_a_jobs_prompt_holds_nothing_past_its_anchor_and_fits_its_room(player):
    player.send("I look.", reply="Sea. " * 500 + "A red sail.")
    situation.ask(player.now.head.passage)
    player.send("I look again.", reply="A black sail.")

    [job] = jobs(player, room=900)

    assert "red sail" in job.alone
    assert "black sail" not in job.alone
    assert len(job.alone) + job.max_tokens <= 900


def test_late_work_attaches_to_the_passage_that_it_read(player):
    player.play("a")
    situation.ask(player.now.head.passage)
    [job] = jobs(player)
    player.undo()
    player.play("b")

    job.finish(json.dumps({"directions": WAYS}), cut=False)

    assert now(player).suggestion is None
    player.go_to("A")
    assert now(player).suggestion.directions == WAYS


def test_a_late_suggestion_does_not_reopen_a_dismissed_card(player):
    situation.ask(player.now.head.passage)
    [job] = jobs(player)
    answer(player)

    job.finish(json.dumps({"directions": WAYS}), cut=False)

    assert not now(player).is_open


def test_a_correction_rebuilds_the_suggestion_that_read_the_old_wording(player):
    player.play("a")
    situation.ask(player.now.head.passage)
    jobs(player)[0].finish(json.dumps({"directions": WAYS}), cut=False)

    player.correct("A", "A red sail.")
    chores.after_correction(player.now.head.passage)

    assert "A red sail." in jobs(player)[0].alone


def test_directions_are_drawn_from_the_open_threads(player, client):
    for thread in ("Where is the boat?", "Who lit the <lamp>?"):
        passage = player.carry_on(reply="You wonder.")
        Record.objects.create(passage=passage, events=events.encode([events.Opened(thread)]))
        if "boat" in thread:
            player.undo()

    card = client.post(f"/stories/{player.story.pk}/direction/suggest/").text

    assert 'value="Who lit the &lt;lamp&gt;?"' in card
    assert "Who lit the <lamp>?" in jobs(player)[0].question
    assert "boat" not in card + jobs(player)[0].alone


def test_a_direction_steers_the_next_few_prompts_on_its_own_line_only(narrator, player):
    player.play("a")
    answer(player, STORM)

    prompts = [turn(player, move) for move in "bcdef"]

    assert [STORM in prompt[-1] for prompt in prompts] == [True, True, True, False, False]
    player.undo(6)
    assert STORM not in "".join(turn(player, "other"))


def test_a_direction_that_is_let_go_leaves_the_prompt_at_once(narrator, player):
    answer(player, STORM)
    assert STORM in "".join(turn(player, "a"))

    answer(player)

    assert STORM not in "".join(turn(player, "b"))


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"after": "1:"}, "somewhere else"), ({"direction": "x" * 201}, "at most 200")],
)
def test_a_refused_answer_keeps_what_was_typed(player, client, fields, message):
    fields = {"after": "", "direction": STORM} | fields

    card = client.post(f"/stories/{player.story.pk}/direction/answer/", fields).text

    assert message in card
    assert fields["direction"] in card
    assert not Answer.objects.exists()


def test_a_story_overrides_the_households_interval_turns_it_off_or_clears_it(player, client):
    story, url = player.story.pk, f"/stories/{player.story.pk}/direction/interval/"
    loop(player)
    client.post("/settings/direction/", {"was": "None", "turns": 50})
    assert intervals.in_force(story) == 50

    client.post(url, {"was": "None", "turns": 10})
    assert "somewhere else" in client.post(url, {"was": "None", "turns": 11}).text
    assert "errorlist" in client.post(url, {"was": "10", "turns": 1}).text
    assert (intervals.in_force(story), intervals.in_force(new_story().pk)) == (10, 50)
    client.post(url, {"was": "10", "off": "on"})
    assert now(player).review is None
    client.post(url, {"was": "0", "off": "on", "clear": ""})
    assert now(player).review.interval == 50


def test_a_guest_reaches_neither_the_households_interval_nor_anothers_story(player, client):
    client.force_login(User.objects.create_user("guest"))

    assert client.post("/settings/direction/", {"was": "None", "turns": 5}).status_code == 403
    assert client.post(f"/stories/{player.story.pk}/direction/suggest/").status_code == 404
    assert not Suggestion.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_player_answers_the_card_and_undo_brings_it_back(browser, player):
    loop(player, 4)
    page = browser.new_page(viewport=PHONE)
    page.goto(player.story.get_absolute_url())
    card = page.locator("#direction")
    card.get_by_text("Going in circles?").click()
    expect(card.locator("q")).to_have_text(LOOP[:-1])

    card.get_by_label("Your own direction").fill(STORM)
    card.get_by_role("button", name="Steer").click()
    expect(card).to_contain_text(f"Steering the next few turns: {STORM}")
    page.get_by_role("button", name="Undo").click()
    expect(card.locator("q")).to_be_visible()
    card.get_by_role("button", name="Dismiss").click()
    card.get_by_role("button", name="Suggest a direction").click()

    expect(card.get_by_text("Where next?")).to_be_visible()


@pytest.mark.django_db(transaction=True)
def test_the_narrators_ideas_reach_the_card_while_the_player_types(page, narrator, standin, player):
    ideas = Reply(json.dumps({"directions": WAYS}), hold=threading.Event())
    standin.answer = lambda body: ideas if "directions" in body["format"]["properties"] else "{}"
    loop(player, 4)
    page.goto(player.story.get_absolute_url())
    page.get_by_text("Going in circles?").click()
    page.get_by_label("Your own direction").fill("A sto")

    ideas.hold.set()

    expect(page.get_by_role("button", name=WAYS[1])).to_be_visible()
    expect(page.get_by_label("Your own direction")).to_have_value("A sto")
    expect(page.get_by_label("Your own direction")).to_be_focused()
    page.get_by_role("button", name=WAYS[1]).click()
    expect(page.get_by_text("Steering the next few turns")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#passages > .narration")).to_have_count(5)
    assert WAYS[1] in standin.narrations[-1]["messages"][-1]["content"]


def retried(player):
    player.retry()
    built = build_and_keep(Ask(player.now.narration.parent, narrator_for(player.story.pk), 4096))
    player.accept("Another take.")
    return "".join(message.content for message in built.messages)


def test_an_answer_outlasts_a_retry_of_its_turn_and_steers_it(narrator, player):
    intervals.choose(player.story.pk, 3)
    loop(player, 4)
    answer(player, STORM)

    assert STORM in retried(player)
    assert now(player).review is None and now(player).steering == STORM
    player.undo()
    assert now(player).review and not now(player).steering


@pytest.mark.parametrize("source", ["suggestion", "thread"])
def test_a_direction_drawn_from_a_take_stays_with_that_take(narrator, player, source):
    player.play("a")
    head = player.now.head.passage
    if source == "thread":
        Record.objects.create(passage=head, events=events.encode([events.Opened(STORM)]))
    else:
        situation.ask(head)
        Suggestion.objects.update(directions=[STORM])
    answer(player, STORM)

    assert STORM not in retried(player)
    player.step_to(head)
    assert STORM in turn(player, "b")[-1]


def test_a_suggestion_that_was_being_made_during_a_correction_is_asked_for_again(player):
    player.play("a")
    situation.ask(player.now.head.passage)
    (job,) = jobs(player)
    player.correct("A", "The boat sinks.")
    chores.after_correction(player.passage("The boat sinks."))

    job.finish(json.dumps({"directions": WAYS}), cut=False)

    assert now(player).suggestion.directions is None and "boat" in jobs(player)[0].alone


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("is_suggested", [False, True])
def test_an_answer_on_a_continue_outlasts_its_retries(open_story, standin, is_suggested):
    player = Player()
    player.play("a")
    head = player.carry_on(reply="On it goes.")
    if is_suggested:
        Suggestion.objects.create(anchor=head, story=head.story, depth=3, directions=[STORM])
    answer(player, STORM)
    player.undo()
    assert not now(player).steering
    player.redo()
    device = open_story(player.story)

    for _ in range(2):
        device.do("retry")
        device.landed()
        assert (STORM in standin.narrations[-1]["messages"][-1]["content"]) != is_suggested
    assert now(player).steering == ("" if is_suggested else STORM)
