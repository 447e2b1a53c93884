import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser as Html

from bundles import books
from bundles.exporting import FORMATS, export_story
from stories.models import Kind
from tests.bundles.helpers import full_story, unzipped
from tests.factories import Player, new_story

pytestmark = pytest.mark.django_db

MARKUP = [
    "<script>alert(1)</script> &amp; <img src=x>",
    "# Not a heading",
    "1. Not a list",
    "- nor [this](http://example.invalid) ![or](this) `code` a_b_c \\ ~~so~~",
    "===",
    "> No quote | no table",
]


def words(story, format, **options):
    data = export_story(story, format, **options).data
    return (b"".join(unzipped(data).values()) if format == "epub" else data).decode()


def awkward_story():
    player = Player(new_story("\n".join(MARKUP), title="<b>A</b> & [B] #"))
    player.send("\n\n".join(MARKUP), reply="It is *very* **dark**.\x0b\x01\uffff")
    return player.story


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"bundle"}))
def test_a_book_holds_the_story_up_to_the_head_with_or_without_inputs(format):
    player = Player()
    player.send("wander off", reply="An abandoned road.")
    player.undo()
    player.send("climb the stair", reply="The stair groans.")
    player.send("leap", reply="An undone fall.")
    player.undo()

    whole, bare = words(player.story, format), words(player.story, format, inputs=False)

    assert "climb the stair" in whole and "climb the stair" not in bare
    assert "The stair groans." in whole and "The stair groans." in bare
    assert "undone fall" not in whole and "abandoned road" not in whole


def test_plain_text_marks_the_players_moves():
    player = Player()
    player.send("Who is there?", reply="Nobody.", kind=Kind.SAY)
    player.adjust("Health is 3.")
    expected = "The Lighthouse\n\nThe lamp is lit.\n\n> “Who is there?”\n\nNobody.\n"
    assert words(player.story, "text") == expected


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_text_stays_text_and_emphasis_stays_emphasis(format):
    written = words(awkward_story(), format)
    body = Html(MarkdownIt("js-default", {"html": True}).render(written)).body
    body = body if format == "markdown" else Html(written).body

    tags = {node.tag for node in body.css("*")} - {"body", "div"}
    assert tags == {"h1", "p", "br", "blockquote", "em", "strong"}
    assert [heading.text() for heading in body.css("h1")] == ["<b>A</b> & [B] #"]
    assert [body.text().count(line) for line in MARKUP] == [2] * len(MARKUP)
    assert (body.css_first("em").text(), body.css_first("strong").text()) == ("very", "dark")


@pytest.mark.skipif(not shutil.which("epubcheck"), reason="epubcheck is not installed")
@pytest.mark.parametrize("make", [awkward_story, new_story, full_story])
def test_an_epub_passes_epubcheck(make, tmp_path, monkeypatch):
    monkeypatch.setattr(books, "CHARACTERS_A_CHAPTER", 100)
    book = tmp_path / "book.epub"
    book.write_bytes(export_story(make(), "epub").data)
    # Debian's command is the jar itself, which only some kernels can start.
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar"]
    command = [*java, shutil.which("epubcheck"), "--failonwarnings", book]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_long_epub_is_split_into_parts(monkeypatch):
    monkeypatch.setattr(books, "CHARACTERS_A_CHAPTER", 20)
    members = unzipped(export_story(full_story(), "epub").data)
    assert b"The lamp is lit." in members["part-1.xhtml"] and b"again" in members["part-2.xhtml"]
