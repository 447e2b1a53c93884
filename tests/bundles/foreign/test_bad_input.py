"""Set STORYTELLER_FUZZ to a number of rounds for a longer run."""

import codecs
import copy
import json
import os
import random

import pytest

from bundles import files, foreign
from bundles.document import MOST_CARDS, BadFile, Reading
from stories import limits
from tests.bundles.foreign import examples
from tests.bundles.foreign.examples import (
    JSON_EXAMPLES,
    encoded,
    jsonl,
    read,
    read_all,
    refusal,
    said,
    told,
    zipped,
)

ROUNDS = int(os.environ.get("STORYTELLER_FUZZ", "150"))
ODD_VALUES = [
    *(None, True, False, 0, 1, 2, -1, 1.5, 10**30, -1e308, [], {}, [[]], [None], {"": None}),
    *(
        "",
        " ",
        "3",
        "nan",
        "²",
        "\0",
        "\ud83d",
        ">",
        "/",
        "{{}}",
        "{{user}}",
        "x" * 3000,
        "ß" * 200,
    ),
    *("0001-01-01T00:00:00+09:00", "9999-12-31T23:59:59-09:00", ["a", 1], {"a": {"b": [1]}}),
]


def slots(value):
    """Every (container, key) in a JSON value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


def mangled(value, dice):
    for _ in range(dice.randint(1, 3)):
        if found := list(slots(value)):
            holder, key = dice.choice(found)
            other, other_key = dice.choice(found)
            odd = copy.deepcopy(dice.choice([other[other_key], *dice.sample(ODD_VALUES, 3)]))
            if dice.random() < 0.8:
                holder[key] = odd
            elif isinstance(odd, str) and isinstance(holder, dict):
                holder[odd] = holder.pop(key)
            else:
                del holder[key]
    return value


@pytest.mark.parametrize("example", [*JSON_EXAMPLES, examples.chat, examples.backup])
def test_mangled_values_give_a_valid_document_or_a_refusal(example):
    dice, outcomes = random.Random(example.__name__), set()
    pack = {examples.chat: jsonl, examples.backup: zipped}.get(example, encoded)
    for _ in range(ROUNDS):
        value = mangled(example(), dice)
        dropped = {"a": pack(value), "b": examples.scenario(), "c": examples.adventure()}
        if example is examples.chat:
            dropped["d"] = jsonl(mangled(examples.chat(main_chat="a"), dice))
            dropped["e"] = mangled(examples.card(), dice)
        outcomes |= {type(result) for result in read_all(dropped) if result.file == "a"}
    assert outcomes == {Reading, BadFile}


@pytest.mark.parametrize(
    "data",
    [
        examples.png(chara=examples.card()),
        zipped({"card.json": examples.card()}),
        zipped(examples.backup()),
        encoded(examples.adventure()),
        encoded(jsonl(examples.chat())),
        b"---\ntitle: A\n---\n# B\n\nIt rose.\n\n## C\nIt fell.",
    ],
    ids=["png", "charx", "backup", "adventure", "chat", "markdown"],
)
def test_mangled_bytes_give_a_valid_document_or_a_refusal(data):
    dice, outcomes = random.Random(data), set()
    for _ in range(ROUNDS):
        damaged = bytearray(data)
        for _ in range(dice.randint(1, 2)):
            at = dice.randrange(len(damaged))
            damaged[at : at + dice.choice([0, 1, 1, 1, 9])] = dice.randbytes(1)
        outcomes |= {type(result) for result in read_all({"a": bytes(damaged)})}
    is_prose = read(data).format == "Manuscript"  # A stray byte or two leaves it readable.
    assert outcomes == ({Reading} if is_prose else {Reading, BadFile})


@pytest.mark.parametrize("example", JSON_EXAMPLES)
def test_ordinary_variations_give_the_same_result(example):
    clean, text = read(example()).content, json.dumps(example(), indent=2, ensure_ascii=False)
    padded, spelled = example(), example()
    for holder, _key in list(slots(padded)):
        if isinstance(holder, dict) and holder.keys() & {"text", "title", "keys", "key", "name"}:
            for key in ("createdAt", "description", "live", "enabled", "tags", "memory", "type"):
                holder.setdefault(key, None)
    for holder, key in slots(spelled):
        if key in ("depth", "branch", "parent", "order", "max", "variantIndex", "coins"):
            holder[key] = str(holder[key]) if isinstance(holder[key], int) else holder[key]

    for variant in (
        codecs.BOM_UTF8 + text.encode(),
        text.replace("\n", "\r\n").replace("\\n", "\\r\\n"),
        f"\n\n{text}\n\n",
        json.dumps(example()),
        padded,
        spelled,
    ):
        assert read(variant).content == clean


@pytest.mark.parametrize("text", [jsonl(examples.chat()), "# Title\n\nIt rose.\nIt fell."])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_line_endings_and_a_bom_change_nothing(text, newline):
    varied = "\ufeff" + f"\n{text}\n\n".replace("\n", newline)

    assert read(varied).content == read(text).content


@pytest.mark.parametrize("example", JSON_EXAMPLES)
def test_cut_json_is_refused_and_never_taken_for_a_manuscript(example):
    data = encoded(example())
    for end in range(1, len(data), 13):
        refusal(data[:end], "story.txt")
    refusal(data[12:], "story.txt")
    refusal(data.replace(b'"', b"'"), "story.txt")


def test_a_slip_in_editing_json_is_refused_at_its_line():
    assert "line 3: " in refusal('{\n"name": "Oda",\n"first_mes": Fare?\n}')
    assert "line 2: " in refusal('[\n{"keys": "we')


def test_half_an_emoji_does_not_cost_the_story():
    story = read(jsonl([examples.message("Oda", "Cut \ud83d, whole 🌊, and \\ud83d")])).content

    assert told(story) == ["Cut \ufffd, whole 🌊, and \\ud83d"]


def test_one_bad_file_does_not_stop_the_rest():
    dropped = {"a": "{", "b": examples.adventure(headDepth=99), "c": examples.card(), "d": "Text."}

    outcomes = {result.file: type(result) for result in read_all(dropped)}

    assert outcomes == {"a": BadFile, "b": BadFile, "c": Reading, "d": Reading}


def test_the_content_decides_the_format():
    assert read(examples.card(), "notes.txt").format == "Character card V3"
    assert read(examples.png(chara=examples.card()), "card.json").format == "Character card V3"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "It is empty"),
        ('{"entries": []}'.encode("utf-16"), "must be saved as UTF-8"),
        (random.Random(1).randbytes(4000), "Save plain text as UTF-8"),
        (b"%PDF-1.7", "plain text"),
        (b"ab\0\1cd", "plain text"),
        (zipped({"word/document.xml": "<a/>"}), "This zip is not"),
        (zipped(examples.backup())[:-30], "cut short"),
        ({"name": "a package"}, "It is JSON, but not"),
        ([{"name": "a row"}], "no story cards"),
        (b'{"entries":' + b"[" * 100_000, "nested too deeply"),
        ([{"keys": "a"}] * (MOST_CARDS + 1), f"more than {MOST_CARDS}"),
        (examples.card(first_mes="a" * (limits.PASSAGE + 1)), "data.first_mes: It is longer"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_with_the_cause(data, message):
    assert message in refusal(data)


def test_size_and_unpacked_size_are_limited(monkeypatch):
    monkeypatch.setattr(foreign, "LARGEST_FILE", files.MB)
    monkeypatch.setattr(files, "LARGEST_UNPACKED", files.MB)

    assert "larger than the limit" in refusal(b"a " * files.MB)
    assert "card.json: It is larger" in refusal(zipped({"card.json": b" " * 2 * files.MB}))


def test_a_setting_that_is_too_long_is_cut_and_said_to_be():
    reading = read(examples.adventure(memory="flood " * limits.SETUP))

    assert len(reading.content.premise) == limits.SETUP and said(reading, "was cut")
