"""The one renderer of the play page's changing parts, for HTTP and the socket alike."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.template.loader import render_to_string

from memory.world import chips
from stories import languages
from stories.history import line, moves, writing
from stories.history.change import Change
from stories.history.line import Line, with_takes
from stories.models import Character, Passage
from stories.pictures import cast
from stories.pictures.transcript import with_pictures
from stories.prepared import prepared
from stories.templatetags.prose import render
from storyteller.narration import live
from storyteller.narration.live import Live

PAGE = 30  # Passages.
SHOWN = ("parent_id", "story_id", "depth", "turn", "take", "kind", "made_by", "wording", "text")


def shown_depth(change: Change) -> int:
    """While a take is being written, it stands in the place of the one that it will replace."""
    return change.running.parent.depth if change.running else change.head.passage.depth


def page(shown: Line) -> dict[str, Any]:
    """The newest passages, and where to ask for those before them."""
    first = max(1, shown.depth - PAGE + 1)
    return {"passages": _passages(shown, first), "earlier": first - 1, "story_id": shown.story_id}


def whole(change: Change) -> dict[str, Any]:
    return _with_language(_state(change) | page(Line(change.head.story_id, shown_depth(change))))


def update(change: Change, was: int | None = None, *, told: bool = False) -> str:
    """What takes a view from the revision before this change, where it showed depth `was`.

    `told` says that a narration has come to its own end, and was not stopped.
    """
    shown = Line(change.head.story_id, shown_depth(change))
    keep = shown.depth if change.redraw_from is None else min(change.redraw_from - 1, shown.depth)
    if max(shown.depth, was or 0) - keep >= PAGE:
        return everything(change)
    context = _state(change) | {"keep": keep, "passages": _passages(shown, keep + 1)}
    return render_to_string("play/update.html", _with_language(context) | {"told": told})


def everything(change: Change) -> str:
    """What brings a view up to date from any revision."""
    return render_to_string("play/update.html", whole(change) | {"whole": True})


def words_so_far(current: Live) -> str:
    """All of them each time, so that a view which joins late has no gap and no repeat."""
    return render_to_string("play/telling.html", _telling(current))


def news(passage: Passage | None = None) -> str:
    """Memory has changed, perhaps by reading this passage. The story itself has not."""
    changes = chips.under([passage]).get(passage.pk, "") if passage else ""
    return render_to_string("play/news.html", {"passage": passage, "chips": changes})


def pictures(change: Change, passage_id: int | None) -> str:
    """A passage's picture has changed or, with no passage, the cast or the cover."""
    story_id = change.head.story_id
    context: dict[str, Any] = {"story_id": story_id}
    if passage_id is None:
        context["faces"] = cast.faces(change.head.story).items()
    else:
        # One that is not on the line must not reach those who only read.
        shown = change.line.passages().filter(pk=passage_id).only("story_id", "turn")
        context["passage"] = with_pictures(shown).first()
    return update(change) + render_to_string("pictures/news.html", context)


@prepared
def _shown(story_id: int, first: int, last: int) -> QuerySet[Passage]:
    # Names are always there, and the page shows them once the story has a second player.
    own = Character.objects.filter(story=story_id, member=OuterRef("author")).values("name")
    passages = Line(story_id, last).passages(first).only(*SHOWN)
    return with_takes(with_pictures(passages)).annotate(
        player=Coalesce("author__username", "made_by"),
        character=Coalesce("made_as__name", Subquery(own)),
    )


def _passages(shown: Line, first: int) -> list[Passage]:
    if first > shown.depth:
        return []
    passages = _shown(shown.story_id, first, shown.depth)
    changes = chips.under(passages)
    for passage in passages:
        passage.chips = changes.get(passage.pk, "")  # type: ignore[attr-defined]
    return passages


def _with_language(context: dict[str, Any]) -> dict[str, Any]:
    """For a story whose set-up doesn't tell. A move is too short to go by."""
    told = (passage.text for passage in reversed(context["passages"]) if not passage.is_input)
    return context | {"written": languages.of("", *told)}


def _telling(current: Live) -> dict[str, Any]:
    return {"live": current, "words": render(current.text)}


def _state(change: Change) -> dict[str, Any]:
    here, running, failed = change.head.passage, change.running, change.failed
    can_redo = moves.can_redo(change)
    can = {
        "undo": moves.can_undo(change),
        "redo": can_redo,
        "retry": not running and (writing.can_retry(here) or failed is not None),
        "continue": not running,
        "send": not running,
        "stop": running is not None,
    }
    state = {
        "head": change.head,
        "can": [name for name, possible in can.items() if possible],
        "failed": failed,
        "is_blank": not (here.depth or change.narration),
    }
    if running:
        return state | _telling(live.of(change) or Live(running.pk))
    # Only a reply that a head move cut short can lie under the tip.
    return state | {"unread_take": not (can_redo or failed) and line.takes_under(here)}
