import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from memory.lore import cards
from memory.lore.models import Card
from storyteller.narration import ideas
from tests.device import until
from tests.factories import build_story, new_story
from tests.standin import Reply
from tests.standin.script import minimal

MOVES = {
    "careful move": "I will trim the wick.",
    "bold move": "I will <b>jump</b>.",
    "I ask": "Who is there?",
}


def is_asking(body):
    return "bold move" in body.get("format", {}).get("properties", {})


@pytest.fixture
def answers(standin):
    """What the model answers next. After those, it gives MOVES."""
    queued = []

    def answer(body):
        if not is_asking(body):
            return minimal(body["format"])
        return queued.pop(0) if queued else MOVES

    standin.answer = answer
    return queued


def asked(standin):
    return [body for body in standin.chats if is_asking(body)]


def offered(html):
    return re.findall(r'data-idea="(\w+)".*?dir="auto">(.*?)</span>', html)


@pytest.mark.parametrize(
    ("answer", "moves"),
    [
        ('{"careful move": "I will not go.", "I ask": "“Why?”"}', ["I will not go.", "Why?"]),
        ('```json\n{"careful move": "I will run.", "bold move": "I will ju', ["I run."]),
        ('{"careful move": "I run.", "bold move": "i run.", "I ask": "?"}', ["I run."]),
        ('{"careful move": ["I run."], "bold move": "%s"}' % ("word " * 99), []),
        ('["I run."]', []),
        ("You walk on.", []),
    ],
)
def test_only_whole_and_different_moves_are_offered(answer, moves):
    assert [idea.text for idea in ideas.read(answer)] == moves


def test_send_after_ideas_has_only_the_move_to_read(open_story, standin, answers):
    story = build_story(6, premise="The keeper of a lighthouse.", authors_note="Be eerie.")
    cards.add(story, [Card(title="Tale", keys=["tale"], text="It is an old one.")])
    device = open_story(story)
    device.rested()
    read_ahead = standin.chats[-1]["messages"]

    html = device.do("ideas").text
    device.rested()
    device.play("I trim the wick.")

    assert offered(html) == [
        ("do", "I trim the wick."),
        ("do", "I &lt;b&gt;jump&lt;/b&gt;."),
        ("say", "Who is there?"),
    ]
    (question,), (narration,) = asked(standin), standin.narrations
    assert standin.chats.index(narration) == standin.chats.index(question) + 1
    notes = read_ahead[-1]["content"].removesuffix(">")
    assert "It is an old one." in notes
    for body in (question, narration):
        assert body["messages"][:-1] == read_ahead[:-1]
        assert body["messages"][-1]["content"].startswith(notes)
    assert narration["messages"][-1]["content"] == f"{notes}> I trim the wick. What happens?"


def test_ideas_are_for_the_character_of_whoever_asks(open_story, standin, answers):
    ada, sam = (User.objects.create_user(name, password="x") for name in ("Ada", "Sam"))
    story = new_story("The lamp is lit.", owner=ada)
    story.shares.create(member=sam, may_play=True)
    story.characters.create(member=sam, name="Bram")
    for member in (sam, ada):
        open_story(story, member).do("ideas")
    questions = [body["messages"][-1]["content"] for body in asked(standin)]
    assert [re.findall(r"I play (\w+)", each) for each in questions] == [["Bram"], ["Ada"]]


def test_ideas_are_asked_for_in_the_storys_language(open_story, standin, answers):
    open_story(new_story("The lamp is lit.", language="fr")).do("ideas")
    (body,) = asked(standin)
    assert body["messages"][-1]["content"].endswith("Write in French.")
    assert "I will" not in str(body["format"])


def test_failures_are_explained(device, standin, answers):
    answers.extend([Reply(status=500, error="out of memory"), "Once upon a time"])
    assert "not enough memory" in device.do("ideas").text
    assert "could not think of anything" in device.do("ideas").text
    assert "has just moved on" in device.do("ideas", version=99).text
    assert len(asked(standin)) == 2


def test_more_askers_than_request_threads_hold_up_no_page(device, standin, answers, hold):
    first = Reply("{}", hold=hold)
    answers.append(first)
    with ThreadPoolExecutor(40) as pool:
        waiting = [pool.submit(device.do, "ideas") for _ in range(40)]
        assert first.held.wait(30)
        until(lambda: len(device.http._transport._pool.connections) == 40)
        assert httpx.get(f"{device.url}/health/", trust_env=False, timeout=30).is_success
        assert not any(each.done() for each in waiting)
        hold.set()
    assert sum(len(offered(each.result().text)) == 3 for each in waiting) == 39


def test_an_idea_goes_into_the_box_and_all_go_when_the_head_moves(reader, standin, answers, hold):
    reader.box.fill("My own draft")
    reader.press("What could I do?", "Say Who is there?")
    expect(reader.box).to_have_value("Who is there?")
    expect(reader.page.get_by_role("radio", name="Say")).to_be_checked()
    expect(reader.box).to_be_focused()
    reader.box.press("Control+z")
    expect(reader.box).to_have_value("My own draft")
    reader.press("Do I trim the wick.", "Send")
    expect(reader.passages.nth(1)).to_have_text("I trim the wick.")
    expect(reader.page.locator("[data-idea]")).to_have_count(0)

    slow = Reply("{}", hold=hold)
    answers.append(slow)
    reader.press("What could I do?")
    assert slow.held.wait(30)
    reader.press("Undo")
    expect(reader.button("What could I do?")).to_be_visible()
    assert slow.dropped.wait(30)
