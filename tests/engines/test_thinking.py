import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyteller.engines.thinking import TAGS, ProseFilter


def prose(pieces, cut=False, expected=False):
    sieve = ProseFilter(expected)
    return "".join(map(sieve.feed, pieces)) + sieve.finish(cut)


@given(tags=st.sampled_from(list(TAGS.items())), data=st.data())
def test_thinking_is_dropped_wherever_the_stream_is_split(tags, data):
    opening, closing = tags
    text = (
        f"\n{opening}a < b{closing}\n\nIt creaks.{opening.upper()}secret{closing} 1 < 2.{opening}so"
    )
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)))))

    pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]

    assert prose(pieces) == "It creaks. 1 < 2."


@pytest.mark.parametrize("text", [" I think <b>so</b> [then] <", "<thin ice>", "\nİ [thing]\n"])
def test_prose_that_only_looks_like_a_tag_is_kept(text):
    assert prose(text) == text


def test_a_tag_cut_by_the_length_limit_is_dropped():
    assert prose("It creaks.<thin", cut=True) == "It creaks."


def test_a_second_closing_tag_is_only_dropped():
    assert prose("<think>a</think>It creaks.</think> On.") == "It creaks. On."


def test_expected_thinking_that_never_closes_is_dropped():
    assert prose("The user wants", cut=True, expected=True) == ""
