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
        ("守塔人玛塔在灯旁睡着了。船长偷走了灯油。", "船长偷走了灯油。", "一条龙烧毁了村庄。"),
        ("Марта спит у лампы. Капитан украл бочки.", "Капитан украл бочку.", "Дракон сжёг село."),
    ],
)
def test_what_the_story_does_not_bear_out_is_dropped(story, true, invented):
    answer = json.dumps({"summary": f"{invented} {true}", "facts": [invented, true, true]})

    assert read(answer, story) == Answer(true, (true,))


def test_a_cut_answer_keeps_what_is_whole():
    summary, fact = "Marta was asleep by the lamp.", "A captain stole barrels."

    assert read(f'{{"summary": "{summary} The captain stole', STORY) == Answer(summary)
    cut = f'{{"summary": "{summary}", "facts": ["{fact}", "The keeper says'
    assert read(cut, STORY) == Answer(summary, (fact,))


def test_json_is_found_inside_a_fence():
    assert read('```json\n{"summary": "Marta was asleep."}\n```', STORY).summary
