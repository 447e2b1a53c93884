"""Real files from other apps, through the real import. They are not ours to publish."""

import base64
import csv
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from bundles.document import BadFile, File
from bundles.importing import import_files
from memory.world import state
from memory.world.models import World
from stories.history import moves
from stories.history.change import changing, current
from stories.history.line import Line
from stories.models import Story
from storyteller.household.owner import owner

FOLDER = os.environ.get("STORYTELLER_SAMPLES")
pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(not FOLDER, reason="STORYTELLER_SAMPLES does not name a folder of samples"),
]


def samples():
    """Every file, so that a new one with no recorded facts is noticed."""
    paths = Path(FOLDER).rglob("*.*") if FOLDER else ()
    names = (path.relative_to(FOLDER).as_posix() for path in paths)
    return sorted(name for name in names if not name.endswith((".expected.json", "MANIFEST.tsv")))


def bring(*names):
    files = [File(Path(name).name, Path(FOLDER, name).read_bytes()) for name in names]
    arrivals = list(import_files(files, owner()))
    assert not [str(arrival) for arrival in arrivals if isinstance(arrival, BadFile)]
    for arrival in arrivals:
        arrival.target.refresh_from_db()
    return arrivals


def manifest():
    with Path(FOLDER, "MANIFEST.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["file"]: json.loads(row["facts_json"]) for row in rows}


def source(name):
    data = Path(FOLDER, name).read_bytes()
    if name.endswith(".png"):
        found = re.search(rb"(?s)(.{4})tEXt(?:chara|ccv3)\0", data)
        data = base64.b64decode(data[found.end() : found.start() + 8 + int.from_bytes(found[1])])
    return list(map(json.loads, data.splitlines())) if name.endswith(".jsonl") else json.loads(data)


def line_of(story):
    return Line.to(current(story.pk).head.passage)


@pytest.mark.parametrize("name", samples())
def test_a_sample_imports_with_its_facts(name):
    (arrival,) = bring(name)

    expected = Path(FOLDER, name).with_suffix(".expected.json")
    if expected.exists():
        check_adventure(arrival.target, json.loads(expected.read_bytes()), source(name))
    elif name.startswith("ai-dnd/"):
        check_ai_dnd_setup(arrival.target, source(name))
    else:
        facts = manifest()[name]
        found = (chat_facts if name.endswith(".jsonl") else other_facts)(arrival, source(name))
        # These describe how the file is written, and not what it holds.
        for spelling in ("text_chunks", "fields_per_entry", "date_types", "header_character"):
            facts.pop(spelling, None)
        assert {fact: found[fact] for fact in facts} == facts


def test_an_adventure_has_the_same_values_under_its_scenarios_rules():
    _, arrival = bring("ai-dnd/forks-rich.json", "ai-dnd/scenario-stats.json")

    expected = source("ai-dnd/forks-rich.expected.json")
    check_adventure(arrival.target, expected, source("ai-dnd/forks-rich.json"))
    health = World.of(arrival.target.pk).trackers["player.hp"]
    assert (health.most, health.cap, health.band(60)) == (100, 30, "hurt")


def test_a_chat_with_its_branch_and_checkpoint_is_one_story():
    (arrival,) = bring(*(name for name in samples() if "08h35m54s917ms" in name))

    story = arrival.target
    assert story.passages.count() == 1 + 3 * 3 + 4  # The root, and no shared message twice.
    assert sorted(story.save_points.values_list("passage__depth", flat=True)) == [5, 7]
    assert story.save_points.get(passage__depth=7).name == "Branch #1 - Checkpoint #1"
    assert line_of(story).depth == 7


def as_ai_dnd_shows(passage):
    kind = {"opening": "start", "narration": "ai"}.get(passage.kind, passage.kind)
    frame = {"do": "> You {}", "say": '> You say "{}"'}.get(kind, "{}")
    return {"type": kind, "text": frame.format(passage.text)}


def flat(values):
    found = {f"milestones.{key}": True for key in values.get("milestones", {})}
    sections = {name: values.get(name, {}) for name in ("world", "player", "flags")}
    sections |= {f"npc.{who}": stats for who, stats in values.get("npc", {}).items()}
    for section, stats in sections.items():
        # Our text trackers hold no spaces at their ends.
        found |= {
            f"{section}.{k}": v.strip() if isinstance(v, str) else v for k, v in stats.items()
        }
    return found


def values_on(line):
    now, trackers = state.at(line), World.of(line.story_id).trackers.values()
    return {t.key: now.value(t) for t in trackers if t.kind != "milestone" or now.value(t)}


def check_adventure(story, expected, file):
    def go_along(transcript):
        """The line that reads so, after a real move to its end."""
        here = story.passages.get(depth=0)
        for shown in transcript:
            (here,) = (take for take in here.children.all() if as_ai_dnd_shows(take) == shown)
        if transcript:
            with changing(story.pk) as change:
                moves.go_to(change, here)
        return here, Line.to(here)

    opened = list(map(as_ai_dnd_shows, line_of(story).passages()))
    assert opened == expected["branches"][expected["headBranch"]]["transcript"]
    for branch in expected["branches"]:
        end, line = go_along(branch["transcript"])
        assert list(map(as_ai_dnd_shows, line.passages())) == branch["transcript"]
        memories = story.memories.filter(line.holds("anchor")).values_list("text", flat=True)
        assert sorted(memories) == sorted(branch["memories"])
        assert values_on(line) == flat(branch["worldState"])
        assert end.branch.name == (branch["name"] or "")

    takes = [take for action in file["actions"] for take in action.get("variants", [action])]
    stored = {as_ai_dnd_shows(p)["text"]: p for p in story.passages.filter(depth__gt=0)}
    assert sorted(stored) == sorted(take["text"] for take in takes)
    for take in takes:
        with changing(story.pk) as change:
            moves.go_to(change, stored[take["text"]])
        assert values_on(Line.to(stored[take["text"]])) == flat(take.get("worldStateAfter", {}))
    assert (story.title, story.premise) == (file["title"], file["memory"])
    cards = story.cards.filter(enabled=True).values_list("title", "text")
    assert sorted(cards) == sorted((card["name"], card["entry"]) for card in file["storyCards"])


def check_ai_dnd_setup(scenario, file):
    lore = [(card["title"], card["text"]) for card in scenario.lore]
    if isinstance(file, list):
        assert lore == [(card["title"], card["value"]) for card in file]
        return
    assert (scenario.title, scenario.openings) == (file["title"], [file["prompt"]])
    assert (scenario.premise, scenario.authors_note) == (file["memory"], file["authorsNote"])
    schema = file["statSchema"] or {}
    npcs = schema.pop("npcs", {}).values()
    cards = [(card["name"], card["entry"]) for card in file["storyCards"]]
    assert lore == cards + [(npc["name"], npc["desc"]) for npc in npcs]
    sections = [*schema.values(), *(npc["stats"] for npc in npcs)]
    assert len(scenario.trackers) == sum(map(len, sections))


def chat_facts(arrival, rows):
    story = arrival.target
    passages = list(line_of(story).passages())
    assert [passage.text for passage in passages] == [row["mes"] for row in rows[1:]]
    # A message with no swipes is one take here.
    swiped = [
        passage if "swipes" in row else None
        for passage, row in zip(passages, rows[1:], strict=True)
    ]
    branched = re.search("branched from “(.*)”", " ".join(arrival.notes))
    return {
        "speakers": [*re.findall(r"is (.*)\.", story.persona), story.title] if passages else [],
        "messages": len(passages),
        "user_messages": sum(passage.is_input for passage in passages),
        "swipes_per_message": [p.parent.children.count() if p else 0 for p in swiped],
        "selected": [p and p.take - 1 for p in swiped],
        "main_chat": branched and branched[1],
    }


def other_facts(arrival, file):
    target, notes = arrival.target, " ".join(arrival.notes)
    found = {"name": target.title, "memory_chars": len(target.premise)}
    found["note_chars"] = len(target.authors_note)
    if isinstance(target, Story):
        # Chunks end in mid-sentence, so they are joined: every one must be there, in order.
        text = "\n\n".join(passage.text for passage in line_of(target).passages())
        assert text == file["prompt"] + "".join(file["actions"])
        found |= {"prompt_chars": len(file["prompt"]), "actions": len(file["actions"])}
        cards = list(target.cards.values())
    else:
        found |= {"prompt_chars": len("".join(target.openings)), "actions": 0}
        found["greetings"] = len(target.openings)
        cards = [card for card in target.lore if card["title"] != "Example dialogue"]
    if "Character card" in arrival.format:
        description = file.get("data", file)["description"]
        for words in re.split(r"\{\{.*?\}\}|\r?\n", description):
            assert words.strip() in target.premise
        assert not re.search(
            r"(?i)\{\{ ?(char|user)", repr([target.premise, target.openings, cards])
        )
        assert bool(target.picture) == arrival.file.endswith(".png")
        found["description_chars"] = len(description)
        found["assets"] = sum(map(int, re.findall(r"left out: (\d+)", notes)))
    texts = [card.get("text", "") for card in cards]
    keys = [card.get("keys", []) for card in cards]
    titles = [card["title"] for card in cards]
    blank = notes.count("A blank lore entry was left out.")
    return found | {
        "lore_entries": len(cards) + blank,
        "lore_blank_text": texts.count("") + blank,
        "lore_without_keys": keys.count([]) + blank,
        "keys": sum(map(len, keys)),
        "constant": sum(card.get("always_on", False) for card in cards),
        "titles": titles,
        "first_title": "".join(titles[:1]),
        "distinct_titles": len(set(titles)),
        "types": Counter(card.get("kind") for card in cards),
        "longest_value": max(map(len, texts), default=0),
    }
