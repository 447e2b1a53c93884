import json

import pytest

from bundles.document import Card
from stories.models import Scenario
from storyteller.scenarios import drafting
from tests.scenarios.helpers import Form, stored, texts
from tests.standin import Reply

ANSWER = {
    "title": "The <b>Late</b> Train",
    "premise": "Each carriage is a year earlier.",
    "main_character": "The guard.",
    "opening_scene": "You open a door.</textarea>",
    "blurb": "Mind the gap.",
    "genres": ["Fantasy", "fantasy"],
    "people_and_places": [
        {"name": "Odo", "description": "A stoker."},
        {"name": "The van", "description": "Locked."},
    ],
}


@pytest.fixture
def draft(client, background):
    return lambda idea="A night train": client.post("/scenarios/draft/", {"idea": idea})


def test_a_draft_fills_the_editor_and_is_saved_only_when_the_player_saves(
    client, narrator, standin, draft
):
    standin.answer = lambda body: ANSWER

    form = Form(client, draft(), "#scenario")

    (asked,) = (chat for chat in standin.chats if "format" in chat)
    assert "A night train" in asked["messages"][-1]["content"]
    assert asked["format"] == drafting.SCHEMA and not Scenario.objects.exists()
    form = Form(client, form.send(card_title=["", "The van"]), "#scenario")
    assert "Lore, Title: This field is required." in texts(form.response, ".error")
    form.send(card_title=["Otto", "The van"], card_text=[form.values["card_text"][0], ""])
    made = stored(Scenario.objects.get())
    assert (made.title, made.tags, made.persona) == (ANSWER["title"], ["fantasy"], "The guard.")
    assert made.openings == [ANSWER["opening_scene"]] and made.lore == [Card("Otto", "A stoker.")]


def test_what_is_whole_of_a_cut_answer_is_kept(client, narrator, standin, draft):
    whole = json.dumps(ANSWER)
    standin.answer = lambda body: Reply(whole[: whole.index("the gap")], end="length")
    form = Form(client, draft(), "#scenario")
    assert "ran out of room" in form.response.text
    assert (form.values["premise"], form.values["description"]) == ([ANSWER["premise"]], [""])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply("I would rather not."), "was not a scenario"),
        (Reply('{"premise": 7, "opening_scene": null}'), "was not a scenario"),
        (Reply(json.dumps(drafting.EXAMPLE)), "was not a scenario"),
        (Reply(status=500), "unexpectedly stopped"),
    ],
)
def test_a_bad_answer_is_explained_and_the_idea_is_kept(narrator, standin, draft, reply, said):
    standin.answer = lambda body: reply
    page = draft()
    assert said in texts(page, "[role=alert]")[0]
    assert texts(page, "[name=idea]") == ["A night train"]


def test_a_narrator_that_is_down_is_explained(narrator, standin, draft):
    standin.stop()
    page = draft()
    assert "cannot reach the model server" in texts(page, "[role=alert]")[0]
    assert texts(page, "[name=idea]") == ["A night train"]


def test_with_no_narrator_it_says_so(draft):
    assert "No narrator is chosen" in draft().text


def test_a_blank_or_endless_idea_is_not_sent(narrator, standin, draft):
    assert "Write an idea first" in draft(" ").text and "2000" in draft("x" * 2001).text
    assert not standin.chats


def test_an_answer_is_read_through_a_fence_and_past_fields_of_the_wrong_kind():
    odd = ANSWER | {"title": "x" * 999, "genres": "noir", "people_and_places": ["Odo", {}]}
    read = drafting.read(f"Here it is:\n```json\n{json.dumps(odd)}\n```")
    assert (len(read.title), read.premise, read.tags, read.lore) == (200, odd["premise"], [], [])
