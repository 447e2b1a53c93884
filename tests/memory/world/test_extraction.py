import pytest

from memory.world import chores, recording
from memory.world import events as e
from memory.world.models import Record, Status, World
from tests.benchmarks import extraction
from tests.factories import build_story
from tests.memory.world.helpers import Keeper, agreeing


@pytest.fixture
def weak(keeper):
    """With a model that has been inventing things."""
    for _ in range(2):
        keeper.turn("Rain falls.", took=["unicorn"], thing="unicorn")
    return keeper


def test_a_sound_model_has_every_kind_of_event_applied(keeper):
    keeper.turn(
        'In the mill, "I am Ana," says a limping friend. You take a key. The well is dry. '
        "Someone must find the miller.",
        place="the mill",
        people=["Ana"],
        took=["a key"],
        condition={"name": "Ana", "text": "limping"},
        relation={"name": "Ana", "text": "friend"},
        fact="The well is dry",
        goal="Find the miller",
    )
    ana = keeper.world.people["ana"]
    assert (ana.present, ana.condition, ana.relation) == (True, "limping", "friend")
    names = [keeper.names(section) for section in ("places", "items", "facts", "threads")]
    assert names == [["mill"], ["key"], ["The well is dry"], ["Find the miller"]]

    passage = keeper.turn(
        "You hand Ana the key. She finds the miller, and Ana goes.",
        lambda claim: "You give" if isinstance(claim, e.Lost) else "stated",
        left=["Ana"],
        resolved="Find the miller",
    )
    happened = e.decode(Record.objects.get(pk=passage.pk).events)
    assert happened == [e.Given("key", "Ana"), e.Left("Ana"), e.Resolved("Find the miller")]


def test_a_name_that_the_passage_does_not_hold_is_dropped(keeper):
    passage = keeper.turn("You take the key.", took=["key", "unicorn"], people=["You"])
    assert (keeper.names("items"), keeper.names("people")) == (["key"], [])
    assert keeper.suggestions(passage) == []


def test_only_the_first_name_counts_from_a_model_that_invents(keeper):
    keeper.turn("You take the lamp. A moth circles it.", took=["lamp", "moth"], password="moth")
    assert keeper.names("items") == ["lamp"]


def test_nothing_is_lost_that_was_never_held(keeper):
    passage = keeper.turn("You drop the crown.", lost=["crown"])
    assert (Record.objects.get(pk=passage.pk).events, keeper.suggestions(passage)) == ("[]", [])


def test_a_shorter_name_is_the_same_thing(keeper):
    keeper.turn("You take the brass lantern.", took=["brass lantern"])
    keeper.turn("You drop the lantern.", lost=["lantern"])
    assert keeper.names("items") == []


@pytest.mark.parametrize("reply", ["yes", "first choice"])
def test_a_model_that_agrees_with_anything_has_nothing_applied(keeper, reply):
    def check(_claim):
        return keeper.jobs()[0].schema["enum"][0] if reply == "first choice" else reply

    answer = {"place": "mill", "people": ["Ana"], "took": ["key"], "fact": "Ana has a key"}
    passage = keeper.turn("Ana has a key to the mill.", check, changes={"Gold": 5}, **answer)
    assert Record.objects.get(pk=passage.pk).events == "[]"


def test_a_model_that_fills_in_the_control_is_not_believed_about_facts(keeper):
    keeper.turn("The well is dry.", fact="The well is dry", password="well")
    assert keeper.names("facts") == []


@pytest.mark.parametrize(
    "text",
    [
        "You don’t take the key.",
        '"Stop. Take the key," she says.',
        "You take the key. But it burns.",
    ],
)
def test_what_a_weak_model_reads_in_speech_or_doubt_is_only_suggested(weak, text):
    passage = weak.turn(text, thing="key")
    assert (weak.names("items"), weak.suggestions(passage)) == ([], [e.Gained("key")])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("You take the key.", "key"),
        ("Otat avaimen pöydältä.", "avaimen"),
        ("Ты берёшь верёвку.", "верёвка"),
        ("あなたは鍵を拾った。", "鍵"),
        ("تأخذ المفتاح من الطاولة.", "المفتاح"),
    ],
)
def test_any_language_is_tracked(weak, text, said):
    weak.turn(text, thing=said)
    assert weak.names("items") == [said]


def test_a_weak_model_is_asked_less_until_it_stops_inventing(weak):
    asked = []
    for _ in range(4):
        weak.send("On.", reply="Rain falls.")
        asked.append("fact" in weak.jobs()[0].question)
        weak.read()
    assert asked == [False, False, True, True]


def test_a_suggestion_stays_out_of_the_prompt_until_it_is_accepted(weak):
    passage = weak.turn("You may take the key.", thing="key")
    weak.outrun_the_window()
    assert "key" not in weak.prompt()

    weak.do(recording.settle, passage, recording.mark_of(e.Gained("key")), accept=True)

    assert "[You carry: key]" in weak.prompt()
    assert weak.suggestions(passage) == []


@pytest.mark.parametrize(
    ("answer", "cut"),
    [
        ("", False),
        ("Sure!", False),
        ("[]", False),
        ('{"took": 3}', False),
        ('{"thing": "key"}', True),
    ],
)
def test_malformed_cut_or_empty_output_changes_nothing_and_is_recorded_once(keeper, answer, cut):
    passage = keeper.send("On.", reply="You take the key.")
    job = keeper.jobs()[0]

    job.finish(answer, cut=cut)
    job.finish('{"thing": "key"}', cut=False)

    assert Record.objects.get(pk=passage.pk).status == Status.UNREADABLE
    assert (keeper.names("items"), keeper.jobs()) == ([], [])


def test_a_malformed_check_drops_only_its_own_claim(keeper):
    keeper.turn(
        "You take a key and a cup.",
        lambda claim: {"key": None, "cup": "You take"}[claim.name],
        took=["key", "cup"],
    )
    assert (keeper.names("items"), keeper.jobs()) == (["cup"], [])


def test_a_jobs_prompt_holds_nothing_past_its_anchor(keeper):
    keeper.send("On.", reply="A gull cries.")
    keeper.send("On.", reply="A whale sounds.")
    keeper.fix(e.Opened("Catch the whale"))

    first, second = keeper.jobs()

    assert "gull" in first.alone
    assert "whale" not in first.alone + str(first.schema)
    assert "whale" in second.alone


def test_a_passage_that_was_skipped_is_not_read_after_a_later_one(keeper):
    keeper.send("On.", reply="You take the key.")
    keeper.send("On.", reply="You drop the key.")
    _skipped, later = keeper.jobs()

    later.finish('{"lost": ["key"]}', cut=False)

    assert keeper.jobs() == []


def test_an_import_and_lone_retries_are_not_crawled_through(db):
    keeper = Keeper(build_story(2000, takes=12_000))
    read = []
    while keeper.jobs():
        read.append(keeper.read().turn)
    assert read == list(range(2001 - chores.LOOK_BACK // 2, 2001))
    keeper.undo(10)
    assert keeper.jobs() == []


def test_a_novel_as_the_opening_is_read_by_its_end(db):
    keeper = Keeper(opening="Rain falls. " * 80_000 + "You take the key.")
    assert len(keeper.jobs()[0].alone) < 7000
    keeper.read(took=["key"])
    assert keeper.names("items") == ["key"]


def test_a_story_can_switch_extraction_off(keeper):
    keeper.send("On.", reply="You take the key.")
    assert keeper.jobs()
    World.objects.update(extracts=False)
    assert keeper.jobs() == []


def test_the_safeguards_let_a_right_model_through(db):
    """The ceiling on recall: each answer is the labels of the benchmark's held-out set."""
    lists = {"met": "people", "gained": "took", "lost": "lost", "left": "left"}
    applied = true = 0
    for player, turns in extraction.stories("held_out"):
        keeper = Keeper(player.story)
        for move, text, labels in turns:
            passage, answer = keeper.send(move, reply=text), {}
            for label in labels:
                name = label.words.split("/")[0]
                if label.kind in lists:
                    answer.setdefault(lists[label.kind], []).append(name)
                elif label.kind in ("condition", "relation"):
                    answer[label.kind] = {"name": name, "text": "changed"}
                elif label.kind == "changed":
                    answer["changes"] = {name[:-2].title(): int(name[-1] + "20")}
                elif label.kind == "resolved":
                    answer["resolved"] = keeper.names("threads")[0]
                else:
                    answer[{"reached": "place", "opened": "goal"}.get(label.kind, "fact")] = name
            keeper.read(lambda claim, labels=labels: _truthful(claim, labels), **answer)
            happened = e.decode(Record.objects.get(pk=passage.pk).events)
            assert all(any(label.matches(event) for label in labels) for event in happened)
            required = [label for label in labels if label.required]
            applied += sum(any(map(label.matches, happened)) for label in required)
            true += len(required)
    print(f"{applied} of {true}")
    assert applied >= 0.9 * true


def _truthful(claim, labels):
    return agreeing(claim) if any(label.matches(claim) for label in labels) else "You keep"


def test_a_weak_model_cannot_take_what_opens_a_sentence(weak):
    passage = weak.turn("A spear gashes your thigh.", thing="spear")
    assert (weak.names("items"), weak.suggestions(passage)) == ([], [e.Gained("spear")])


@pytest.mark.parametrize(
    ("text", "gold", "suggested"),
    [("You gain 5 gold.", 5, 0), ("You gain some gold.", 0, 1), ("Rain falls.", 0, 0)],
)
def test_a_weak_model_moves_a_tracker_only_on_the_passages_word(weak, text, gold, suggested):
    passage = weak.turn(text, changes={"Gold": 5})
    assert (weak.gold, len(weak.suggestions(passage))) == (gold, suggested)
