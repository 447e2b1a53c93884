import json
from datetime import UTC, datetime

import pytest

from bundles.foreign import sillytavern
from tests.bundles.foreign import examples
from tests.bundles.foreign.examples import (
    chat,
    find,
    jsonl,
    message,
    read,
    read_all,
    refusal,
    said,
    told,
    world_info,
)


def takes(story):
    return [[p.text for p in story.passages if p.parent == on.parent] for on in story.transcript()]


def test_swipes_become_takes_and_the_chosen_one_is_read():
    reply = message("Oda", "Hm.", swipes=["Hm.", "No.", "Hm."], swipe_id=2)

    story = read(jsonl(chat(reply, note_prompt="Dry."))).content

    assert takes(story) == [["Hello, Wren.", "Fare?"], ["Here."], ["Hm.", "No.", "Hm."]]
    assert story.head == len(story.passages) - 1
    assert (story.title, story.persona, story.authors_note) == ("Oda", "My name is Wren.", "Dry.")


def test_an_edited_message_wins_over_its_swipe():
    story = read(jsonl(chat(message("Oda", "New.", swipes=["Old.", "No."], swipe_id=0)))).content

    assert takes(story)[-1] == ["New.", "No."]


def test_branches_and_checkpoints_make_one_tree_in_any_order():
    link = {"bookmark_link": "Oda - Checkpoint #1"}
    aboard = message("Oda", "Get in.", swipes=["Get in.", "Swim."], swipe_id=0, extra=link)
    later = message("Wren", "I dive.", send_date="2026-05-01T00:00:00Z")
    files = {
        "Oda - Branch #1.jsonl": chat(
            aboard | {"mes": "Swim.", "swipe_id": 1, "extra": {}}, later, main_chat="Oda"
        ),
        "Oda - Checkpoint #1.jsonl": chat(aboard, main_chat="Oda"),
        "Oda.jsonl": chat(aboard, message("Wren", "I sit.")),
    }

    (reading,) = read_all({name: jsonl(rows) for name, rows in files.items()})

    story = reading.content
    assert told(story) == ["Fare?", "Here.", "Swim.", "I dive."]
    assert told(story, find(story, "I sit.").id) == ["Fare?", "Here.", "Get in.", "I sit."]
    assert [branch.name for branch in story.branches] == ["", "Branch #1"]
    assert [(point.name, point.passage) for point in story.save_points] == [
        ("Checkpoint #1", find(story, "Get in.").id)
    ]


def test_unrelated_chats_stay_apart_even_if_they_begin_alike():
    assert len(read_all({"a.jsonl": jsonl(chat()), "b.jsonl": jsonl(chat())})) == 2


def test_a_branch_without_its_parent_says_what_to_drop_with_it():
    assert said(read(jsonl(chat(main_chat="Oda"))), "branched from “Oda”")


def test_chats_that_name_each_other_as_parents_still_come_in():
    (reading,) = read_all(
        {"a.jsonl": jsonl(chat(main_chat="b")), "b.jsonl": jsonl(chat(main_chat="a"))}
    )

    assert told(reading.content) == ["Fare?", "Here."]


def test_a_card_dropped_with_its_chat_supplies_the_premise_and_lore():
    _, reading = read_all({"chat": jsonl(chat()), "card": examples.card()})

    assert reading.content.premise.startswith("Oda ferries Wren across.")
    assert [card.text for card in reading.content.lore] == ["Oda fears it."]


def test_a_group_chat_with_no_header_names_its_speakers():
    rows = [message("Oda", "Fare?"), message("Wren", "Here."), message("Pike", "Mine too.")]

    assert told(read(jsonl(rows)).content) == ["Oda: Fare?", "Here.", "Pike: Mine too."]


def test_comments_are_left_out_but_hidden_story_and_summaries_are_kept():
    comment = message("Note", "Fix this.", is_system=True, extra={"type": "comment"})
    hidden = message("Oda", "Get in.", is_system=True, extra={"memory": "Wren paid."})

    story = read(jsonl(chat(comment, hidden))).content

    assert told(story) == ["Fare?", "Here.", "Get in."]
    assert [(s.passage, s.text) for s in story.summaries] == [(story.head, "Wren paid.")]


@pytest.mark.parametrize(
    "spelling",
    [
        *(1772658300000, "1772658300000", 1772658300),
        *("2026-03-04T21:05:00.000Z", "2026-03-04T22:05:00+01:00", "2026-03-04 21:05"),
        *("March 4, 2026 9:05pm", "March 4, 2026 9:05 PM"),
        *("2026-3-4@21h05m00s", "2026-03-04@21h05m00s000ms", "2026-3-4 @21h 05m 00s 0ms"),
    ],
)
def test_every_spelling_of_a_date_gives_the_same_time(spelling):
    story = read(jsonl([message("Oda", "Fare?", send_date=spelling)])).content

    assert story.passages[1].created_at == datetime(2026, 3, 4, 21, 5, tzinfo=UTC)


def test_a_date_that_could_mean_two_things_is_not_guessed():
    reading = read(jsonl([message("Oda", "Fare?", send_date="03/04/2026")]))

    assert reading.content.passages[1].created_at is None and said(reading, "dates")


def test_a_chat_may_be_one_json_list():
    assert read(chat()).content == read(jsonl(chat())).content


def test_a_cut_chat_is_refused_at_its_line():
    assert "line 5: " in refusal(jsonl(chat()).replace("\n", "\r\n\r\n")[:-9])


def test_a_written_chat_comes_back_with_its_takes_kinds_and_times():
    story = read(examples.adventure(authorsNote="Dry.")).content

    written = sillytavern.write(story)

    back = read(written).content
    assert [(p.kind, p.text, p.created_at) for p in back.transcript()] == [
        (p.kind, p.text, p.created_at) for p in story.transcript()
    ]
    assert takes(back)[2] == ["Oda bites the coin.", "Oda wants two."]
    assert (back.title, back.authors_note) == ("The Ferry", "Dry.")
    assert json.loads(written.splitlines()[4])["mes"] == '"Thanks."'


def test_a_written_chat_stops_at_the_head_and_can_leave_out_inputs():
    story = read(examples.adventure(headDepth=2)).content

    _header, *rows = map(json.loads, sillytavern.write(story, inputs=False).splitlines())

    assert [row["mes"] for row in rows] == ["A ferry waits.", "Oda bites the coin."]
    assert all(row["swipes"][row["swipe_id"]] == row["mes"] for row in rows)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"title": "The Weir", "text": "It roars.", "keys": ["weir"], "priority": 7}),
        ({"disable": True, "constant": True}, {"enabled": False, "always_on": True}),
        ({"keysecondary": ["dry"], "selective": False}, {"secondary_keys": []}),
        (
            {"keysecondary": ["dry"], "selective": True, "selectiveLogic": 2},
            {"secondary_keys": ["dry"], "logic": "none"},
        ),
        ({"key": [r"/\b(weir|dam)\b/i"]}, {"keys": ["weir", "dam"], "notes": ""}),
        ({"key": ["/(a+)+$/", "dam"]}, {"keys": ["dam"], "notes": "/(a+)+$/"}),
        (
            {"comment": "", "content": "{{user}} fell."},
            {"title": "weir", "text": "the player fell."},
        ),
    ],
)
def test_world_info_becomes_cards(changes, expected):
    (card,) = read(world_info(**changes)).content.cards

    assert {name: getattr(card, name) for name in expected} == expected


def test_what_our_cards_cannot_do_is_said():
    assert said(read(world_info(probability=30)), "chance")
    assert not read(world_info(probability=100)).notes
