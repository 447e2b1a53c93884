"""When a weak model is held to beginning its reply with the player."""

import pytest

from stories.models import Kind, Passage, Story
from storyteller.narration.addressing import OPENINGS, openings

TO_YOU = "You climb the stairs. Wren follows."
OF_OTHERS = "Wren climbs the stairs."


def asked(*told, move="I take the key.", kind=Kind.DO, **set_up):
    passages = [Passage(kind=Kind.NARRATION, text=text) for text in told]
    return openings(Story(**set_up), [*passages, Passage(kind=kind, text=move)])


@pytest.mark.parametrize("move", ["I take the key.", "i run", "I’m going down."])
def test_a_deed_in_a_story_told_to_you_is_yours_even_after_a_lapse(move):
    assert asked(TO_YOU, TO_YOU, OF_OTHERS, move=move) == OPENINGS


@pytest.mark.parametrize("quotes", ['""', "“”", "‘’", "''", "«»", ("\n— ", ""), ("“", "")])
def test_a_story_that_says_you_only_in_speech_is_left_alone(quotes):
    told = "Wren's boat is gone. {}The boys’ boat! Didn’t you see it?{} she asks."
    assert not asked(told.format(*quotes))


@pytest.mark.parametrize("field", ["instructions", "premise", "persona", "authors_note"])
def test_asking_for_another_person_lifts_it(field):
    assert not asked(TO_YOU, **{field: "From now on, a third-person tale."})
    assert not asked(TO_YOU, **{field: 'Call the hero Ida, never "you".'})
    assert asked(TO_YOU, **{field: 'A second-person tale, told to "you".'})


def test_only_the_players_own_deed_is_held_to():
    assert not asked(TO_YOU, move="Ida takes the key.")
    assert not asked(TO_YOU, move="I know who you are.", kind=Kind.SAY)
    assert not asked(move="I wake.")
