"""Fonts, hyphens and voices follow `lang`, so a story's words carry it wherever they are shown."""

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from bundles.exporting import export_story
from tests.bundles.helpers import unzipped
from tests.factories import Player, new_story

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("chosen", "shown"), [("", "ja"), ("zh-hant", "zh-hant")])
def test_previews_results_and_books_say_their_language(client, chosen, shown):
    player = Player(new_story("灯台に火がともる。", language=chosen))
    player.send("海を見る。", reply="船が近づく。")
    point = player.save_point("Here")
    player.undo()
    player.send("空を見る。", reply="灯台が光る。")
    story = player.story
    paths = ["map/line/", f"map/storylines/{player.kept[0].pk}/", f"map/save-points/{point.pk}/"]
    paths += ["saved/", "search/results/?q=灯台", f"passages/{point.passage_id}/"]

    for path in (*(story.get_absolute_url() + each for each in paths), "/search/?q=灯台"):
        prose = Html(client.get(path).text).css(".prose")
        assert {each.attributes.get("lang") for each in prose} == {shown}, path
    assert f'<html lang="{shown}">'.encode() in export_story(story, "html").data
    book = unzipped(export_story(story, "epub").data)
    assert f"<dc:language>{shown}<".encode() in book["package.opf"]
    assert f'xml:lang="{shown}"'.encode() in book["part-1.xhtml"]
