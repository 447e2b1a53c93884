"""The story up to the head as a book: one part at a time, or whole to be printed."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from bundles import typesetting
from stories import languages, players
from stories.access import MemberRequest, readable
from stories.addresses import number
from stories.history.change import current
from stories.history.line import snapshot
from stories.models import Passage, Picture
from stories.pictures import scenes
from stories.templatetags.pictures import picture

TURNS = 100  # In a part.
PICTURE_WIDTH = "(max-width: 44rem) 100vw, 44rem"


class Part(NamedTuple):
    number: int
    body: SafeString


@require_safe
@never_cache
def read(request: MemberRequest, story_id: int) -> HttpResponse:
    story = readable(request, story_id)
    with_moves = request.GET.get("moves") != "no"
    with snapshot():
        now = current(story_id)
        parts = max(1, ceil(now.head.passage.turn / TURNS))
        is_whole = parts == 1 or request.GET.get("part") == "all"
        part = 1 if is_whole else min(number(request, "part", 1), parts)
        last = parts if is_whole else part
        passages = now.line.turns((part - 1) * TURNS + 1, last * TURNS)
        depths = (passages[0].depth, passages[-1].depth) if passages else (0, 0)
        shown = scenes.shown_on(now.line).filter(passage__step__depth__range=depths)
        pictures = {each.passage_id: each for each in shown}
        cast = players.several(story_id)

    language = languages.of(story.language, *(each.text for each in passages[:3]), story.premise)
    context = {
        "story": story,
        "language": language,
        "direction": languages.direction(language),
        "with_moves": with_moves,
        "is_whole": is_whole,
        "part": part,
        "part_count": parts,
        "contents": _contents(parts, part, with_moves),
        "is_last": last == parts,
        "is_blank": not passages,
        "picture_width": PICTURE_WIDTH,
        "parts": [
            Part(at, SafeString("".join(_set(p, pictures, cast, with_moves) for p in own)))
            for at, own in groupby(passages, lambda passage: ceil(passage.turn / TURNS))
        ],
    }
    return render(request, "reading/book.html", context)


def _contents(parts: int, here: int, with_moves: bool) -> SafeString:
    """Only numbers go in. A template's loop over a thousand would take as long as the story."""
    link = '<li><a class="button quiet" href="?part={0}&amp;moves={1}"{2}>{0}</a></li>'
    moves, mark = "yes" if with_moves else "no", ' aria-current="page"'
    links = (link.format(each, moves, mark * (each == here)) for each in range(1, parts + 1))
    return SafeString("".join(links))


def _set(
    passage: Passage, pictures: dict[int, Picture], cast: Sequence[players.Player], with_moves: bool
) -> str:
    if not typesetting.is_told(passage.kind, inputs=with_moves):
        return ""
    said = typesetting.words(passage.kind, passage.text)
    if cast and passage.is_input:
        maker = players.maker(passage, cast)
        # Someone else may have taken up the character since.
        author = next((each for each in cast if each.member_id == (passage.author_id or 0)), maker)
        said = typesetting.signed(said, maker.name, passage.made_by or author.member)
    image = ""
    if shown := pictures.get(passage.pk):
        image = picture(passage.story_id, shown.digest, shown.alt or _("A picture"), PICTURE_WIDTH)
    return typesetting.block(passage.kind, said) + (f"<figure>{image}</figure>" if image else "")
