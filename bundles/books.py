"""The story up to the head, for people to read: as text, Markdown, HTML or EPUB."""

import base64
import html
import io
import re
import uuid
import zipfile
from collections.abc import Callable
from functools import cache

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from msgspec.structs import replace

from bundles import typesetting
from bundles.document import INPUTS, Passage, Picture, Story
from stories import languages
from stories.pictures import files
from stories.templatetags import prose

CHARACTERS_A_CHAPTER = 100_000  # E-readers are slow to open a longer file.
PICTURE_WEIGHT = 5000  # In characters.
PAGE_PICTURE, BOOK_PICTURE = 800, 1280  # Pixels.

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKS = re.compile(r"[\\`*_\[\]<>&~|$#]|^[-+=]|^\d+[.)]", re.MULTILINE)
_TAGS = {"<p>": "", "</p>\n": "\n\n", "<br>\n": "  \n"}
_TAGS |= {"<em>": "*", "</em>": "*", "<strong>": "**", "</strong>": "**"}
_TAG = re.compile(f"({'|'.join(_TAGS)})")


def text(story: Story, *, inputs: bool = True) -> bytes:
    blocks = (_quoted(passage, _words(passage)) for passage in _told(story, inputs))
    return ("\n\n".join([story.title, *blocks]) + "\n").encode()


def markdown(story: Story, *, inputs: bool = True) -> bytes:
    title = "# " + _escaped(" ".join(story.title.split()))
    blocks = (_quoted(passage, _as_markdown(passage)) for passage in _told(story, inputs))
    return ("\n\n".join([title, *blocks]) + "\n").encode()


def page(story: Story, *, inputs: bool = True) -> bytes:
    def inline(digest: str) -> str:
        data = files.fitted(digest, PAGE_PICTURE)
        return f"data:image/webp;base64,{base64.b64encode(data).decode()}" if data else ""

    context = {
        "title": story.title,
        "language": _language(story),
        "cover": _figure(inline(story.cover), _("The cover")) if story.cover else "",
        "body": _body(_told(story, inputs), _shown(story), inline),
    }
    return render_to_string("bundles/book/page.html", context).encode()


def epub(story: Story, *, inputs: bool = True) -> bytes:
    # E-readers must take WebP, but many do not.
    @cache
    def enclose(digest: str) -> str:
        if not (data := files.as_jpeg(digest, BOOK_PICTURE)):
            return ""
        enclosed[name := f"picture-{len(enclosed) + 1}.jpg"] = data
        return name

    enclosed: dict[str, bytes] = {}
    cover, shown = story.cover and enclose(story.cover), _shown(story)
    chapters = [_body(each, shown, enclose) for each in _chapters(_told(story, inputs), shown)]
    title = _NOT_IN_XML.sub("", story.title).strip() or "…"
    context = {
        "title": title,
        "language": _language(story),
        "id": uuid.uuid5(uuid.NAMESPACE_OID, f"{story.created_at} {title}"),
        "modified": f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}",
        "cover": cover,
        "pictures": list(enclosed),
        "numbers": [str(number) for number in range(1, len(chapters) + 1)],
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:

        def add(name: str, template: str, **more: object) -> None:
            rendered = render_to_string(f"bundles/book/{template}", context | more)
            archive.writestr(name, _NOT_IN_XML.sub("", rendered))

        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        add("META-INF/container.xml", "container.xml")
        for name in ("package.opf", "contents.xhtml", "book.css"):
            add(name, name)
        for number, body in enumerate(chapters, 1):
            add(f"part-{number}.xhtml", "part.xhtml", body=body, is_first=number == 1)
        if cover:
            add("cover.xhtml", "part.xhtml", body=_figure(cover, _("The cover")))
        for name in list(enclosed):
            archive.writestr(name, enclosed.pop(name), zipfile.ZIP_STORED)
    return packed.getvalue()


def _language(story: Story) -> str:
    first = (passage.text for passage in story.transcript()[:3])
    return languages.of(story.language, *first, story.premise) or "und"


def _told(story: Story, inputs: bool) -> list[Passage]:
    told = (each for each in story.transcript() if typesetting.is_told(each.kind, inputs=inputs))
    return [_signed(story, each) for each in told]


def _signed(story: Story, passage: Passage) -> Passage:
    if not (name := story.maker(passage)):
        return passage
    signed = typesetting.signed(_words(passage), name, passage.player)
    return replace(passage, text=signed, kind="do")


def _words(passage: Passage) -> str:
    return typesetting.words(passage.kind, passage.text)


def _quoted(passage: Passage, words: str) -> str:
    return "> " + words.replace("\n", "\n> ") if passage.kind in INPUTS else words


def _as_markdown(passage: Passage) -> str:
    """By way of the page's own rendering, so that only what is emphasis there is markup here."""
    pieces = _TAG.split(prose.render(_words(passage)))
    return "".join(
        _TAGS[piece] if piece in _TAGS else _escaped(html.unescape(piece)) for piece in pieces
    ).rstrip()


def _escaped(words: str) -> str:
    return _MARKS.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", words)


def _shown(story: Story) -> dict[int, Picture]:
    return {picture.passage: picture for picture in story.pictures if picture.shown}


def _figure(address: str, alt: str) -> str:
    """Nothing, for a picture whose file is missing."""
    return format_html('<figure><img src="{}" alt="{}"/></figure>', address, alt) if address else ""


def _body(
    passages: list[Passage], shown: dict[int, Picture], address_of: Callable[[str], str]
) -> SafeString:
    blocks = []
    for passage in passages:
        blocks.append(typesetting.block(passage.kind, _words(passage)))
        if picture := shown.get(passage.id):
            blocks.append(_figure(address_of(picture.digest), picture.alt or _("A picture")))
    return SafeString("\n".join(blocks))


def _chapters(passages: list[Passage], shown: dict[int, Picture]) -> list[list[Passage]]:
    chapters: list[list[Passage]] = [[]]
    length = 0
    for passage in passages:
        if length >= CHARACTERS_A_CHAPTER:
            chapters.append([])
            length = 0
        chapters[-1].append(passage)
        length += len(passage.text) + PICTURE_WEIGHT * (passage.id in shown)
    return chapters
