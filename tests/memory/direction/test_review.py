from itertools import islice

import pytest

from memory.direction.review import Narrated, decide
from tests import prose

LOOPS = {
    "English": "The wind howls through the broken tower as you wait.",
    "Russian": "Ветер воет в разрушенной башне, пока ты ждёшь.",
    "Hindi": "टूटे हुए मीनार में हवा ज़ोर से चलती है।",
    "Chinese": "风在破败的塔楼里呼啸，而你静静地等待着。",
    "Japanese": "壊れた塔の中で風がうなり、あなたは待っている。",
    "Thai": "ลมพัดหวีดหวิวผ่านหอคอยที่พังทลาย",
}


def narrated(*texts):
    return [Narrated(turn, text) for turn, text in enumerate(texts, 2)]


@pytest.mark.parametrize("language", LOOPS)
def test_repetition_in_any_language_is_due_and_listed_once(language):
    loop = LOOPS[language]

    review = decide(narrated(f"Alpha. {loop}", f"{loop.upper()} Beta.", f"Gamma! {loop}"), 30)

    [repeat] = review.repeats
    assert repeat.quote in loop or repeat.quote in loop.upper()
    assert len(repeat.quote) >= len(loop) - 1
    assert repeat.turns == (2, 3, 4)


def test_one_repeat_is_not_yet_a_loop():
    assert decide(narrated(LOOPS["English"], LOOPS["English"]), 30) is None


def test_very_short_narrations_can_loop_and_wordless_ones_cannot():
    assert decide(narrated("You wait.", "You wait.", "You wait!"), 30).repeats
    assert decide(narrated("…", "…", "…"), 30) is None


def test_two_passages_taken_in_turn_are_a_loop():
    one, other = LOOPS["English"], "A gull lands on the rail and looks at you."

    repeats = decide(narrated(one, other, one, other), 30).repeats

    assert {repeat.turns for repeat in repeats} == {(2, 4), (3, 5)}


def test_a_loop_with_a_few_words_changed_is_found():
    text = next(prose.replies(1)).split()
    takes = [" ".join("so" if i % 9 == n else w for i, w in enumerate(text)) for n in (0, 3, 6)]

    assert decide(narrated(*takes), 30).repeats


def test_a_novel_is_not_repetition():
    book = narrated(*islice(prose.replies(), 300))

    assert [end for end in range(8, 300) if decide(book[end - 8 : end], 30)] == []


def test_sharing_names_and_particles_is_not_repetition():
    told = narrated(
        "あなたは灯台の階段を上っている。ミラは下で待っている。",
        "ミラは灯台の扉を開けて、あなたを静かに見ている。",
        "あなたが海を眺めていると、ミラの船が港を出ていく。",
    )

    assert decide(told, 30) is None
