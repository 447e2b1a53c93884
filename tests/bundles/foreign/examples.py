"""Small files in each format, written for these tests, and ways to read them."""

import base64
import io
import json
import struct
import zipfile
import zlib

from bundles import foreign
from bundles.checking import check
from bundles.document import BadFile, File


def encoded(value):
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    return value if isinstance(value, bytes) else json.dumps(value, indent=1).encode()


def read_all(files):
    """`files` maps names to bytes, text or JSON values. Every reading must pass the check."""
    results = list(foreign.read([File(name, encoded(value)) for name, value in files.items()]))
    for result in results:
        if not isinstance(result, BadFile):
            result.content = check(result.content)
    return results


def read(value, name="dropped"):
    (result,) = read_all({name: value})
    assert not isinstance(result, BadFile), result
    return result


def refusal(value, name="dropped"):
    (result,) = read_all({name: value})
    assert isinstance(result, BadFile), result
    assert result.file == name
    return str(result)


def told(story, end=None):
    return [passage.text for passage in story.transcript(end)]


def said(reading, words):
    return any(words in note for note in reading.notes)


def find(story, text):
    (passage,) = (passage for passage in story.passages if passage.text == text)
    return passage


def jsonl(rows):
    return "\n".join(map(json.dumps, rows))


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            member = zipfile.ZipInfo(name.encode(errors="replace").decode())
            archive.writestr(member, encoded(value), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def png(**cards):
    """One pixel, with each card in a text chunk after it."""
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)),
        (b"IDAT", zlib.compress(b"\0\x80")),
        *((b"tEXt", k.encode() + b"\0" + base64.b64encode(encoded(v))) for k, v in cards.items()),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def action(branch, depth, kind, text, **more):
    return {"branch": branch, "depth": depth, "type": kind, "text": text, **more}


def coins(count, *, crossed=False):
    milestones = {"crossed": {"reached": True, "at": 2}} if crossed else {}
    return {"player": {"coins": count}, "npc": {"oda": {"mood": "dour"}}, "milestones": milestones}


def adventure(**changes):
    return {
        "format": "ai-dnd-adventure-v2",
        "title": "The Ferry",
        "memory": "The river is in flood.",
        "storySummary": "You paid, or perhaps swam.",
        "branches": [
            {"parent": None, "forkDepth": None, "name": "By boat"},
            {"parent": 0, "forkDepth": 0, "name": "By water"},
        ],
        "headBranch": 0,
        "memories": [
            {"text": "Oda was paid.", "branch": 0, "depth": 2, "sourceStart": 0, "sourceEnd": 2},
            {"text": "You can swim.", "branch": 1, "depth": 1, "pinned": True},
        ],
        "storyCards": [{"name": "Oda", "keys": "Oda, ferrywoman", "entry": "She poles it."}],
        "scripts": [{"name": "Tide", "output": "modifier(text)"}],
        "actions": [
            action(0, 0, "start", "A ferry waits.", worldStateAfter=coins(3)),
            action(0, 1, "do", "> You pay.", createdAt="2026-03-04T09:05:07"),
            action(0, 2, "ai", "Oda bites the coin.", worldStateAfter=coins(2, crossed=True)),
            action(0, 2, "ai", "Oda wants two.", live=False, worldStateAfter=coins(1)),
            action(0, 3, "say", '> You say "Thanks."'),
            action(0, 4, "ai", "She nods.\nThe bank nears."),
            action(1, 1, "story", "A splash."),
            action(1, 2, "ai", "Your purse sinks.", worldStateAfter=coins(0)),
        ],
    } | changes


def adventure_v1():
    variants = [{"text": "Fog."}, {"text": "Rain."}, {"text": "Hail."}]
    return {
        "format": "ai-dnd-adventure-v1",
        "title": "Weather",
        "storySummary": "You looked out.",
        "summaryCursor": 2,
        "worldState": {"world": {"day": 4}},
        "memories": [{"text": "It rained.", "sourceStart": 0, "sourceEnd": 2}],
        "actions": [
            {"type": "start", "text": "Morning."},
            {"type": "do", "text": "> You look out."},
            {"type": "ai", "text": "Rain.", "variants": variants, "variantIndex": 1},
        ],
    }


def scenario():
    rule = {"initial": 3, "min": 0, "max": 9, "max_delta_per_turn": 2, "cooldown": 4}
    mood = {"type": "text", "initial": "dour", "max_length": 20}
    return {
        "format": "ai-dnd-scenario-v1",
        "title": "A Crossing",
        "prompt": "A ferry waits for ${name}.",
        "tags": "river, short",
        "image": "data:image/png;base64," + base64.b64encode(png()).decode(),
        "statSchema": {
            "player": {"coins": rule | {"bands": [[0, 2, "poor"], [2, 9, "flush"]]}},
            "npcs": {"oda": {"name": "Oda", "desc": "She poles it.", "stats": {"mood": mood}}},
            "flags": {"wet": {"initial": False}},
            "milestones": {"crossed": {"desc": "Reach the far bank"}},
        },
    }


def message(name, text, **more):
    return {"name": name, "is_user": name == "Wren", "mes": text, **more}


def chat(*more, **metadata):
    return [
        {"user_name": "unused", "character_name": "unused", "chat_metadata": metadata},
        message("Oda", "Fare?", swipes=["Hello, {{user}}.", "Fare?"], swipe_id=1),
        message("Wren", "Here.", send_date="2026-03-04T09:05:07Z"),
        *more,
    ]


def card(**changes):
    entry = {"keys": ["river"], "content": "@@depth 4\n{{char}} fears it.", "enabled": True}
    data = {
        "name": "Oda",
        "description": "{{char}} ferries <USER> across.",
        "personality": "dour",
        "first_mes": "Fare, {{ User }}?",
        "alternate_greetings": ["Not today."],
        "system_prompt": "{{original}} Be brief.",
        "tags": ["river"],
        "character_book": {"entries": [entry]},
    }
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data | changes}


def world_info(**changes):
    entry = {"key": ["weir"], "comment": "The Weir", "content": "It roars.", "order": 7}
    return {"entries": {"0": entry | changes}}


def story_cards():
    return [{"keys": ", weir ,dam", "value": "It roars.", "title": "Weir", "description": "Act 2"}]


def backup(folder="", **changes):
    state = {
        "storySummary": "You hailed the ferry.",
        "instructions": {"scenario": "Be brief."},
        "storyCards": story_cards(),
        "memories": [{"text": "You called out.", "actionIds": ["0", "4"]}],
    }
    metadata = {"totalParts": 2, "adventure": {"title": "The Ferry"}, "state": state} | changes
    first = [
        {"id": "0", "type": "start", "text": "A ferry waits."},
        {"id": "4", "type": "say", "text": '\n> You say, "Ahoy!"\n'},
    ]
    second = [{"id": "9", "type": "continue", "text": "It turns."}]
    return {
        f"{folder}metadata.json": metadata,
        f"{folder}actions-002.json": {"partNumber": 2, "actions": second},
        f"{folder}actions-001.json": {"partNumber": 1, "actions": first},
    }


def lorebook():
    entry = {"displayName": "Weir", "text": "It roars.", "keys": ["weir & flood"], "category": "a"}
    return {"lorebookVersion": 5, "entries": [entry], "categories": [{"id": "a", "name": "Places"}]}


def novelai_scenario():
    return {
        "scenarioVersion": 3,
        "title": "The Ferry",
        "prompt": "${1#name[Wren]Name:Who are you?} waits.",
        "context": [{"text": "${name} is late."}, {"text": "[ Style: dry ]"}],
        "lorebook": lorebook(),
    }


def novelai_story(**content):
    fragments = [{"data": "A ferry wa"}, {"data": "its.\n> You wave.\nIt turns."}]
    return {
        "storyContainerVersion": 1,
        "metadata": {"title": "The Ferry", "isTA": True},
        "content": {"story": {"fragments": fragments}, "context": [{"text": "Flood."}]} | content,
    }


def kobold(**changes):
    return {
        "gamestarted": True,
        "prompt": "A ferry",
        "actions": [" waits.", "\n\n> wave\n\n", "It turns."],
        "memory": "Flood.",
        "worldinfo": [{"key": "weir", "content": "It roars.", "selective": True, "keyanti": "dry"}],
        "savedsettings": {"opmode": "2", "saved_oai_key": "sk-secret"},
    } | changes


JSON_EXAMPLES = [
    *(adventure, adventure_v1, scenario, card, world_info, story_cards),
    *(lorebook, novelai_scenario, novelai_story, kobold),
]
