from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import IntegrityError, connection

from stories import bulk
from stories.history.carrying import Row, passage_rows
from stories.models import Passage, SavePoint
from tests.factories import build_story

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "time",
    [
        datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
        datetime(2026, 3, 4, 5, 6, 7, 120_000, UTC),
        datetime(999, 1, 1, 0, 0, 0, 1, timezone(timedelta(hours=5, minutes=30))),
    ],
)
def test_a_time_is_stamped_as_django_stores_it(time):
    assert bulk.stamp(time) == connection.ops.adapt_datetimefield_value(time)


def test_a_refused_row_raises_djangos_error():
    with pytest.raises(IntegrityError):
        bulk.insert(SavePoint, "name", [(None,)])


def test_a_long_story_is_read_whole_and_in_order_whatever_its_characters():
    story, neighbour = build_story(200), build_story(3)
    odd = ["null", "12", '["a"]', 'A "\\" \\u0041 %s', "Before\0after\x1f\r\n", "é 灯 🕯\u2028", ""]
    for passage, text in zip(story.passages.order_by("-pk"), odd, strict=False):
        Passage.objects.filter(pk=passage.pk).update(text=text, made_by=text)

    for each in (story, neighbour):
        stored = each.passages.order_by("pk").values_list(*Row.__struct_fields__)
        assert passage_rows(each.pk) == [Row(*row) for row in stored]
