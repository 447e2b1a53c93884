import pytest
from django.contrib.auth.models import User
from selectolax.lexbor import LexborHTMLParser

from memory.recall import chores, memories, notes, progress
from memory.recall.models import Memory
from tests.factories import build_story, new_story

OWES = "Tobias owes the miller nine crowns."
ASK = "What does Tobias owe the miller?"


@pytest.fixture
def panel(client, player):
    def ask(path="", **posted):
        url = f"/stories/{player.story.pk}/recall/{path}"
        response = client.post(url, posted, **local) if posted else client.get(url, **local)
        assert response.status_code == 200
        return response.content.decode()

    local = {"HTTP_HOST": "localhost"}
    return ask


def shown(html):
    return [node.text() for node in LexborHTMLParser(html).css("#memory-list .prose")]


def standing(player, budget=100):
    return notes.standing(player.story, budget, len)


def test_a_memory_applies_exactly_when_its_anchor_is_on_the_line_at_or_before_the_head(player):
    anchor = player.tell("A long day at the mill.")
    memories.distil(anchor, 1, [OWES])
    assert player.recalls(ASK) == OWES

    player.undo(2)
    assert not player.recalls(ASK)
    player.redo(2)
    assert player.recalls(ASK) == OWES
    player.undo(2)
    player.tell("A day at sea.", "And another.")
    assert not player.recalls(ASK)


def test_a_late_memory_attaches_to_the_passage_that_it_read(player):
    anchor = player.tell("A long day at the mill.")
    end = player.now.head.passage
    player.undo(2)
    player.tell("A day at sea.", "And another.")
    player.index()

    memories.distil(anchor, 1, [OWES])

    assert not player.recalls(ASK)
    player.go_to(end)
    assert player.recalls(ASK) == OWES


def test_memories_stored_in_bulk_are_indexed_in_the_background(player):
    anchor = player.tell("Monday.")
    Memory.objects.bulk_create(
        Memory(story=player.story, anchor=anchor, text=text, drawn=text, forgotten=text != OWES)
        for text in (OWES, "Tobias owes the miller a goat.")
    )

    assert player.recalls(ASK) == OWES


def test_repeats_of_one_fact_are_stored_once(player):
    first, second = player.tell("Monday."), player.tell("Tuesday.")

    memories.distil(first, 1, [OWES, OWES.upper(), " ", "..."])
    memories.distil(second, first.depth + 1, ["Tobias still owes the miller nine crowns"])

    assert [memory.text for memory in Memory.objects.all()] == [OWES]


def test_no_rebuild_overwrites_a_pin_or_an_edit_or_brings_back_what_was_forgotten(player, panel):
    anchor = player.tell("Monday.")
    drawn = ["Ada keeps bees.", "Bram fears dogs.", OWES, "Cora left town."]
    memories.distil(anchor, 1, drawn)
    pinned, edited, forgotten, _ = Memory.objects.order_by("pk")
    panel(f"{pinned.pk}/pin/", page=0)
    panel(f"{edited.pk}/", text="Bram fears geese.", version=1)
    panel(f"{forgotten.pk}/forget/", page=0)

    memories.distil(anchor, 1, [*drawn[1:3], "Dov is ill."])

    assert shown(panel()) == ["Dov is ill.", "Bram fears geese.", "Ada keeps bees."]
    assert OWES not in player.recalls(ASK)
    assert shown(panel("list/?show=forgotten")) == [OWES]
    panel(f"{forgotten.pk}/restore/", page=0)
    assert OWES in player.recalls(ASK)


def test_a_correction_drops_only_the_untouched_memories_of_its_own_stretch(player):
    player.tell("Sunday.")
    memories.distil(player.tell("Elsewhere."), 1, ["From a kept storyline."])
    player.undo(2)
    wrong, later = player.tell("Monday."), player.tell("Tuesday.")
    memories.distil(wrong, 1, [OWES, "Ada keeps bees."])
    memories.distil(later, wrong.depth + 1, ["Cora left town."])
    Memory.objects.filter(text="Ada keeps bees.").update(pinned=True)

    player.correct(wrong, "Friday.")
    chores.after_correction(wrong)

    kept = {memory.text for memory in Memory.objects.all()}
    assert kept == {"From a kept storyline.", "Ada keeps bees.", "Cora left town."}


def test_a_players_memory_holds_for_the_whole_story_or_from_here_on(player, panel):
    player.tell("Monday.")
    panel("add/", text=OWES, anchor=player.now.head.passage_id)
    panel("add/", text="Ada keeps bees.", anchor="")
    assert player.recalls(ASK) == OWES

    player.undo()

    assert not player.recalls(ASK)
    assert player.recalls("Who keeps bees?") == "Ada keeps bees."
    assert shown(panel()) == ["Ada keeps bees."]


def test_pins_reach_the_prompt_wherever_they_apply_and_only_once(player, panel):
    player.tell("Monday.")
    panel("add/", text=OWES, anchor=player.now.head.passage_id, pinned="on")
    panel("add/", text="Ada keeps bees.", pinned="on")

    told = player.notes("Who keeps bees?")
    assert [note.text for note in told] == [OWES]
    assert not player.notes(ASK, held=told)
    assert [note.text for note in standing(player).chosen] == ["Ada keeps bees."]
    assert [note.text for note in standing(player, 3).left_out] == ["Ada keeps bees."]
    player.undo()
    assert not player.notes("I wait.")


@pytest.mark.parametrize("path", ["", "forget/", "pin/"])
def test_a_changed_memory_leaves_the_window(player, panel, path):
    panel("add/", text=OWES)
    told = player.notes(ASK)
    assert told
    assert not notes.outdated(player.now.line, told)

    panel(f"{Memory.objects.get().pk}/{path}", text="Paid.", version=1)

    assert notes.outdated(player.now.line, told) == set(told)


def test_a_stale_or_bad_form_is_refused_and_keeps_what_was_typed(player, panel):
    player.tell("Monday.")
    gone = player.now.head.passage_id
    player.undo()
    panel("add/", text=OWES)
    path = f"{Memory.objects.get().pk}/"
    panel(path, text="First.", version=1)

    for html, words in (
        (panel(path, text="Mine.", version=1), "changed somewhere else"),
        (panel("add/", text="Mine.", anchor=gone), "story has moved"),
        (panel("999/", text="Mine.", version=1), "has been replaced"),
        (panel("add/", text="Mine." * 101), "at most 500"),
    ):
        assert words in html
        assert "Mine." in LexborHTMLParser(html).css_first("textarea").text()
    assert Memory.objects.get().text == "First."


def test_the_list_is_paged_and_searched_and_markup_stays_text(player, panel):
    odd = "<b>Ключ</b> {{ x }}"
    for text in (odd, *(f"Fact {n}." for n in range(20))):
        memories.save(Memory(story=player.story, text=text))

    assert len(shown(panel("list/?page=nonsense"))) == 20
    assert shown(panel("list/?page=1")) == shown(panel("list/?q=ключи")) == [odd]


def test_a_stranger_cannot_see_or_change_memories(client, player, panel):
    theirs = Memory(story=new_story(owner=User.objects.create(username="stranger")), text=OWES)
    memories.save(theirs)

    for path in ("", "list/", "progress/", "add/", f"{theirs.pk}/"):
        url = f"/stories/{theirs.story_id}/recall/{path}"
        assert client.get(url, HTTP_HOST="localhost").status_code == 404
    panel(f"{theirs.pk}/forget/", page=0)
    panel(f"{theirs.pk}/", text="Mine.", version=1)
    assert Memory.objects.filter(text=OWES, forgotten=False).exists()


def test_progress_follows_indexing_embedding_and_a_change_of_model(reading):
    player = reading(build_story(200))
    line = player.now.line
    assert progress.of(line) == progress.Progress(0, None)
    player.embed()
    assert progress.of(line) == progress.Progress(100, 100)

    batch = chores.unembedded(player.story.pk, "two")
    batch.finish([[1.0]] * len(batch.texts))

    assert 0 < progress.of(line).embedded < 20
