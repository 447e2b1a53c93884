import pytest

from storyteller.narration.replies import tidy, to_last_sentence


@pytest.mark.parametrize(
    ("cut", "kept"),
    [
        ("It rains. You run", "It rains."),
        ("It rains.", "It rains."),
        ('"Go!" she says. "Now, bef', '"Go!" she says.'),
        ('The door opens and she steps in. "Wait. I am no', "The door opens and she steps in."),
        ("It is late. You meet Mr. Hale and J. R", "It is late."),
        ("It is late. The gauge reads 3.5 and", "It is late."),
        ("*It is late.* You", "*It is late.*"),
        ("天黑了。「快走！」她说着就", "天黑了。「快走！」"),
        ("no sentence ever ends", "no sentence ever ends"),
    ],
)
def test_a_cut_reply_ends_on_a_whole_sentence(cut, kept):
    assert to_last_sentence(cut) == kept


def test_what_cannot_be_stored_is_taken_out():
    assert tidy(" a\0b\ud83d\n") == "ab?"
