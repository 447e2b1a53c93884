import random
from datetime import UTC, datetime

import pytest

from memory.world.events import Set
from tests.bundles.foreign import examples
from tests.bundles.foreign.examples import action, adventure, coins, find, read, refusal, said, told

BY_BOAT = ["A ferry waits.", "pay.", "Oda bites the coin.", "Thanks.", "She nods.\nThe bank nears."]


def values_after(story, text):
    values = {tracker.key: tracker.start for tracker in story.world.trackers}
    records = {record.passage: record.events for record in story.world.records}
    for passage in story.transcript(find(story, text).id):
        values |= {event.tracker: event.value for event in records.get(passage.id, [])}
    return values


def test_every_branch_and_take_comes_in_with_inputs_as_typed():
    story = read(adventure()).content

    assert told(story) == BY_BOAT
    assert [p.kind for p in story.transcript()] == [
        "opening",
        "do",
        "narration",
        "say",
        "narration",
    ]
    swum = find(story, "Your purse sinks.")
    assert told(story, swum.id) == ["A ferry waits.", "A splash.", "Your purse sinks."]
    assert story.branches[swum.branch].name == "By water"
    assert find(story, "Oda wants two.").parent == find(story, "pay.").id


def test_each_take_keeps_its_own_stat_values():
    story = read(adventure()).content

    after = ["A ferry waits.", "Oda wants two.", "Thanks.", "Your purse sinks."]
    assert [values_after(story, text)["player.coins"] for text in after] == [3, 1, 2, 0]
    assert values_after(story, "Thanks.")["milestones.crossed"] is True
    assert values_after(story, "Oda wants two.")["milestones.crossed"] is False


def test_a_manual_edit_of_the_stats_holds_at_the_head():
    story = read(adventure(worldState=coins(8))).content

    assert story.world.records[-2].events == [
        Set("player.coins", 8),
        Set("milestones.crossed", False),
    ]
    assert values_after(story, BY_BOAT[-1])["player.coins"] == 8
    assert values_after(story, "Your purse sinks.")["player.coins"] == 0


def test_a_scenario_dropped_with_its_adventure_supplies_the_rules():
    alone = read(adventure())
    _, together = examples.read_all({"a": adventure(), "b": examples.scenario()})

    assert said(alone, "no rules") and alone.content.world.trackers[0].most is None
    assert said(together, "A Crossing") and together.content.world.trackers[0].most == 9


def test_another_storys_scenario_supplies_nothing():
    other = examples.scenario() | {"statSchema": {"player": {"coins": {"max": 1}}}}

    _, reading = examples.read_all({"a": adventure(), "b": other})

    assert said(reading, "no rules")


def test_a_scenario_brings_its_rules_picture_and_characters():
    scenario = read(examples.scenario()).content

    purse, mood, wet, crossed = scenario.trackers
    assert (purse.start, purse.least, purse.cap, purse.cooldown) == (3, 0, 2, 2)
    assert purse.band(1) == "poor"
    assert (mood.kind, mood.max_length, mood.cues) == ("text", 20, ("Oda",))
    assert (wet.kind, crossed.kind) == ("flag", "milestone")
    assert (scenario.openings, scenario.tags) == (
        ["A ferry waits for ${name}."],
        ["river", "short"],
    )
    assert scenario.picture == examples.png()
    assert [(card.title, card.text) for card in scenario.lore] == [("Oda", "She poles it.")]


def test_a_picture_on_the_web_is_left_there():
    reading = read(examples.scenario() | {"image": "https://example.invalid/a.png"})

    assert reading.content.picture is None and said(reading, "nothing is fetched")


def test_the_summary_reaches_prompts_only_if_the_story_has_one_line():
    forked = read(adventure()).content
    single = read(adventure(branches=[], actions=adventure()["actions"][:6], memories=[])).content

    assert forked.summaries == []
    assert [card.enabled for card in forked.lore if "swam" in card.text] == [False]
    assert [(s.passage, s.text) for s in single.summaries] == [
        (single.head, "You paid, or perhaps swam.")
    ]


def test_scripts_are_left_out_and_said_to_be():
    assert said(read(adventure()), "scripts were left out")
    assert not said(read(adventure(scripts=[])), "scripts")


def test_memories_are_anchored_on_their_own_branch():
    story = read(adventure()).content

    paid, swim = story.memories
    assert (paid.passage, paid.drawn) == (find(story, "Oda bites the coin.").id, paid.text)
    assert (swim.passage, swim.pinned, swim.drawn) == (find(story, "A splash.").id, True, "")


def test_a_memory_whose_action_is_gone_does_not_reach_another_branch():
    actions = [action(0, 0, "start", "Dawn."), action(1, 1, "ai", "Noon.")]
    memories = [{"text": "Undone.", "branch": 0, "depth": 6}, {"text": "Kept.", "depth": 0}]

    story = read(adventure(actions=actions, memories=memories)).content

    assert [memory.forgotten for memory in story.memories] == [True, False]


def test_a_long_memory_is_split_and_loses_no_word():
    text = "The river rose again. " * 60

    memories = read(adventure(memories=[{"text": text}])).content.memories

    assert len(memories) == 3 and " ".join(m.text for m in memories) == text.strip()


@pytest.mark.parametrize(("depth", "shown"), [(4, 5), (2, 3), (1, 3), (0, 1), (-1, 1)])
def test_an_import_opens_where_the_export_stood_and_can_redo(depth, shown):
    story = read(adventure(headDepth=depth)).content

    assert told(story) == BY_BOAT[:shown]
    assert all(find(story, text).last_read for text in BY_BOAT)


@pytest.mark.parametrize("depth", [5, -2, 1.5, "two", True])
def test_a_head_off_its_branch_is_refused_with_where_the_branch_ends(depth):
    assert "headDepth: It must be a whole number from -1 to 4" in refusal(
        adventure(headDepth=depth)
    )


def test_a_departure_mark_needs_both_its_halves():
    file = adventure(headBranch=1)
    file["branches"][0] |= {"supersededAt": "2026-03-04T09:05:00Z", "supersededDepth": 0}
    file["branches"][1] |= {"supersededDepth": 0}

    left, current = read(file).content.branches

    assert (left.left_at, left.left_depth) == (datetime(2026, 3, 4, 9, 5, tzinfo=UTC), 1)
    assert (current.left_at, current.left_depth) == (None, None)


def test_a_branch_with_no_turns_of_its_own_keeps_its_name_as_a_save_point():
    file = adventure()
    file["branches"].append({"parent": 0, "forkDepth": 2, "name": "Second thoughts"})

    story = read(file).content

    (point,) = story.save_points
    assert (point.name, told(story, point.passage)) == ("Second thoughts", BY_BOAT[:3])


def test_v1_variants_become_takes():
    story = read(examples.adventure_v1()).content

    assert told(story) == ["Morning.", "look out.", "Rain."]
    assert [p.text for p in story.passages if p.parent == 2] == ["Fog.", "Rain.", "Hail."]
    assert story.summaries[0].passage == find(story, "look out.").id
    assert story.memories[0].passage == story.head
    assert values_after(story, "Rain.") == {"world.day": 4}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"branches": [{}, {"parent": 1, "forkDepth": 0}]}, "branches[1].parent: Branch 1 is"),
        ({"branches": [{}, {"parent": 0}]}, "branches[1].forkDepth: A branch with a parent"),
        ({"branches": [{}]}, "actions[6]: Its branch, 1, is missing"),
        ({"actions": [{"text": "Lost."}]}, "actions[0]: It has no depth"),
        ({"actions": [action(0, -1, "ai", "Lost.")]}, "[0].depth"),
        ({"memories": {"text": "One."}}, "memories: It should be a list"),
        ({"format": "ai-dnd-adventure-v3"}, "“ai-dnd-adventure-v3” is a newer AI-DnD format"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(changes, message):
    assert message in refusal(adventure(**changes))


@pytest.mark.parametrize("seed", range(20))
def test_random_trees_with_gaps_read_as_walking_up_the_branches_would(seed):
    dice = random.Random(seed)
    branches, actions = [], []
    for number in range(40):
        parent = dice.randrange(max(0, number - 3), number) if number else None
        fork = dice.randint(-1, 3 * number) if number else -1
        branches.append({"parent": parent, "forkDepth": fork})
        for depth in sorted(dice.sample(range(fork + 1, fork + 6), dice.randint(0, 4))):
            actions.append(action(number, depth, "ai", f"{number}/{depth}"))
    head = dice.randrange(40)
    story = read(adventure(branches=branches, actions=actions, headBranch=head)).content

    for number in range(40):
        here, limit, walked = number, 999, []
        while here is not None:
            walked[:0] = [a["text"] for a in actions if a["branch"] == here and a["depth"] <= limit]
            limit, here = min(limit, branches[here]["forkDepth"]), branches[here]["parent"]
        if walked:
            assert (
                told(story, story.head if number == head else find(story, walked[-1]).id) == walked
            )


def test_five_thousand_nested_forks_need_no_recursion():
    forks = range(5000)
    branches = [{"parent": n - 1 if n else None, "forkDepth": n - 1} for n in forks]
    actions = [action(n, n + step, "ai", f"{n}+{step}") for n in forks for step in (0, 1)]

    story = read(adventure(branches=branches, actions=actions, headBranch=4999)).content

    assert len(story.branches) == 5000
    assert told(story) == [*(f"{n}+0" for n in forks), "4999+1"]
