import pytest

from stories.models import Head, Passage
from stories.prepared import prepared
from tests.factories import build_story

pytestmark = pytest.mark.django_db


def passages(story, kind, depth):
    return Passage.objects.filter(story=story, kind=kind, depth__range=(1, depth)).order_by("pk")


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows,
        lambda rows: rows.only("text")[:2],
        lambda rows: rows.values_list("created_at", "last_read"),
        lambda rows: rows.values_list("text", flat=True),
    ],
)
def test_a_prepared_query_gives_what_the_plain_one_does(shape):
    query = prepared(lambda *arguments: shape(passages(*arguments)))
    one, other = build_story(5), build_story(9)

    for arguments in ((one.pk, "do", 4), (other.pk, "narration", 99)):
        assert query(*arguments) == list(shape(passages(*arguments))) != []
    assert query(2**70, "do", 4) == []


def test_related_rows_come_with_it(django_assert_num_queries):
    query = prepared(lambda story: Head.objects.select_related("passage").filter(pk=story))
    stories = build_story(2), build_story(3)

    with django_assert_num_queries(2):
        assert [query(story.pk)[0].passage.turn for story in stories] == [2, 3]


def test_an_argument_that_is_worked_on_is_an_error():
    with pytest.raises(TypeError, match="unchanged"):
        prepared(lambda depth: Passage.objects.filter(depth__range=(depth - 1, depth)))(5)
