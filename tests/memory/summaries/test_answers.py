import json

import pytest

from memory.summaries.answers import Answer, read
from memory.summaries.questions import stretch_after_the_story

STORY = "You find the keeper, Marta, asleep by the lamp. She says that a captain stole 6 barrels."


@pytest.mark.parametrize(
    ("story", "true", "invented"),
    [
        (STORY, "The keeper Marta was asleep.", "A dragon burned the village."),
        (STORY, "The keeper Marta was asleep.", "The captain, Orlo, stole the keeper's barrels."),
        (STORY, "A captain stole 6 barrels.", "The keeper says that a captain stole 9 barrels."),
        ("守塔人玛塔在灯旁睡着了。船长偷走了灯油。", "船长偷走灯油。", "一条龙烧毁了村庄。"),
        ("Марта спит у лампы. Капитан украл бочки.", "Капитан украл бочку.", "Дракон сжёг село."),
    ],
)
def test_what_the_story_does_not_bear_out_is_dropped(story, true, invented):
    answer = json.dumps(
        {"first": invented, "then": true, "finally": "", "facts": [invented, true, true]}
    )

    assert read(answer, story) == Answer(true, (true,))


def test_a_cut_answer_keeps_what_is_whole():
    summary, fact = "Marta was asleep by the lamp.", "A captain stole barrels."

    assert read(f'{{"summary": "{summary} The captain stole', STORY) == Answer(summary)
    cut = f'{{"summary": "{summary}", "facts": ["{fact}", "The keeper says'
    assert read(cut, STORY) == Answer(summary, (fact,))


def test_a_line_of_speech_is_not_kept_as_a_memory():
    story = 'A girl named Pell is tied to a barrel. "Orlo is my father," she says.'
    answer = json.dumps({"facts": ["Orlo is my father.", "The girl Pell is tied."]})

    assert read(answer, story).facts == ("The girl Pell is tied.",)


def test_json_is_found_inside_a_fence():
    assert read('```json\n{"summary": "Marta was asleep."}\n```', STORY).summary


def test_a_memory_must_say_whom_it_is_about():
    answer = json.dumps({"facts": ["She has the key.", "Pell has the key.',"]})

    assert read(answer, "Pell smiles. She has the iron key now.").facts == ("Pell has the key.'",)


def test_the_question_quotes_no_half_sentence_for_a_small_model_to_copy():
    text = "> I go down.\n\nAs you follow Wren up the narrow stairs, it grows dark. She waits."

    asked = stretch_after_the_story(text, 40)

    assert "“> I go down. As you follow Wren up the narrow stairs, it grows dark.”" in asked
