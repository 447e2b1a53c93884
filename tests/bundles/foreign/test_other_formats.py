import pytest

from bundles.document import BadFile, Card, Scenario
from bundles.foreign import prose
from tests.bundles.foreign import examples
from tests.bundles.foreign.examples import backup, find, kobold, read, refusal, said, told, zipped


def kinds(story):
    return [(passage.kind, passage.text) for passage in story.transcript()]


def test_story_cards_come_bare_or_wrapped():
    expected = [Card("Weir", "It roars.", ["weir", "dam"], notes="Act 2")]

    assert read(examples.story_cards()).content.cards == expected
    assert read({"storyCards": examples.story_cards()}).content.cards == expected


def test_a_key_that_matched_part_of_its_title_gains_the_whole_word():
    (card,) = read([{"keys": "eel, old", "title": "Old Eelers", "value": "Thieves."}]).content.cards

    assert card.keys == ["eel", "old", "Eelers"]


def test_old_world_info_is_titled_by_its_first_key():
    (card,) = read([{"id": "7", "keys": "weir,dam", "entry": "It roars."}]).content.cards

    assert (card.title, card.text) == ("weir", "It roars.")


def test_an_ai_dungeon_backup_is_read_in_the_order_of_its_parts():
    story = read(zipped(backup())).content

    assert kinds(story) == [
        ("opening", "A ferry waits."),
        ("say", "Ahoy!"),
        ("narration", "It turns."),
    ]
    assert (story.title, story.instructions, len(story.lore)) == ("The Ferry", "Be brief.", 1)
    assert story.memories[0].passage == find(story, "Ahoy!").id
    assert story.summaries[0].passage == story.head


def test_one_incomplete_adventure_does_not_stop_the_others_in_a_backup():
    bad, good = examples.read_all({"all.zip": zipped(backup("a/", totalParts=3) | backup("b/"))})

    assert isinstance(bad, BadFile) and "a/metadata.json, totalParts" in str(bad)
    assert good.content.title == "The Ferry"


def test_a_novelai_scenario_keeps_its_fill_ins_and_lore():
    scenario = read(examples.novelai_scenario()).content

    assert (scenario.openings, scenario.premise) == (["${name} waits."], "${name} is late.")
    assert scenario.authors_note == "[ Style: dry ]"
    assert scenario.lore == read(examples.lorebook()).content.cards
    assert scenario.lore == [
        Card("Weir", "It roars.", ["weir"], "Places", secondary_keys=["flood"], logic="all")
    ]


def test_a_novelai_story_is_joined_from_its_fragments():
    story = read(examples.novelai_story()).content

    assert kinds(story) == [
        ("opening", "A ferry waits."),
        ("do", "wave."),
        ("narration", "It turns."),
    ]
    assert story.premise == "Flood."
    assert told(read(examples.novelai_story(story={"text": "Old."})).content) == ["Old."]


def test_newer_variants_are_refused_by_name():
    assert "NovelAI story from its newer editor" in refusal(examples.novelai_story(document="1BQA"))
    assert "KoboldAI United" in refusal(kobold(actions={"action_count": 0, "actions": {}}))


@pytest.mark.parametrize(
    ("mode", "actions"),
    [
        ("2", [" waits.", "\n\n> You You wave\n\n", "It turns."]),
        (3, [" waits.\nUser: You wave", "\nIt turns."]),
        (4, [" waits.\n{{[INPUT]}}\nYou wave\n{{[OUTPUT]}}\n", "It turns.[<|h|a1|h|>]"]),
    ],
)
def test_a_kobold_save_is_split_by_its_mode(mode, actions):
    story = read(kobold(actions=actions, savedsettings={"opmode": mode})).content

    assert kinds(story) == [
        ("opening", "A ferry waits."),
        ("do", "You wave"),
        ("narration", "It turns."),
    ]


def test_kobold_branches_share_what_they_have_in_common():
    other = ["A ferry waits.", "\n\n> wave\n\n", "It sinks."]

    story = read(kobold(altbranches=[None, other])).content

    assert told(story)[-1] == "It turns."
    assert find(story, "It sinks.").parent == find(story, "It turns.").parent


def test_api_keys_never_come_in():
    reading = read(kobold())

    assert "sk-secret" not in repr(reading) and "It roars." in repr(reading)
    assert said(reading, "API keys")


def test_a_kobold_save_with_no_text_is_a_scenario():
    scenario = read(kobold(prompt="", actions=[])).content

    assert isinstance(scenario, Scenario)
    assert scenario.lore == [
        Card("weir", "It roars.", ["weir"], secondary_keys=["dry"], logic="none")
    ]


@pytest.mark.parametrize(
    ("unit", "ending"),
    [
        ("It rose. It fell.\n\n", "fell."),
        ("It rose and fell. ", "."),
        ("tide ", "e"),
        ("潮が満ちた。", "。"),
    ],
)
def test_a_manuscript_is_cut_at_the_best_break_and_loses_nothing(unit, ending):
    passages = told(read(unit * 1000).content)

    assert all(len(text) <= prose.READABLE and text.endswith(ending) for text in passages)
    assert all(len(text) > prose.READABLE / 2 for text in passages[:-1])
    assert "".join("".join(passages).split()) == "".join(unit.split()) * 1000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_manuscript_reads_the_same_however_it_was_saved(encoding):
    text = "Der Schlüssel liegt unter der Treppe, und niemand weiß, wer ihn dort versteckt hat."

    assert told(read(text.encode(encoding)).content) == [text]


@pytest.mark.parametrize("text", ["※ ★★★ ☆ ♪♪\nA.", "½ ¾ ± § ¶", "ÀÉÎÕÜ àéîõü ÀÉÎ"])
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert told(read(text.encode()).content) == [text]


@pytest.mark.parametrize("head", ["# The Ferry\n", '---\ntitle: "The Ferry"\nby: me\n---\n'])
def test_markdown_gives_the_title_and_starts_a_passage_at_each_heading(head):
    story = read(f"{head}\nIt *waits*.\n\n## Part 2\n### Dusk\nIt goes.\n").content

    assert story.title == "The Ferry"
    assert told(story) == ["It *waits*.", "**Part 2**\n\n**Dusk**\n\nIt goes."]


def test_wrapped_lines_are_joined_but_verse_is_not():
    line = "the river had been rising for three days, and nobody in the town"
    verse = "the river rose,\nthe ferry stayed"

    assert told(read(f"{line}\n{line}\nslept.\n\n{verse}").content) == [
        f"{line} {line} slept.\n\n{verse}"
    ]


@pytest.mark.parametrize(
    "text", ["[ Author: Wren ]\nIt rose.", '["Run," she said.]', "{{char}} ran."]
)
def test_a_manuscript_may_open_with_a_bracket(text):
    assert told(read(text, "draft.txt").content) == [text]
