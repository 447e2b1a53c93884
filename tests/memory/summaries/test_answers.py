import json

import pytest

from memory.summaries.answers import Answer, read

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
