"""The commands with which a player sets the world right."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from memory.world import events as e
from memory.world import recording, state
from memory.world.folding import MOST, key_of
from memory.world.forms import typed_value
from memory.world.models import World
from memory.world.trackers import NAME, TEXT
from stories.history.change import Change, Refused
from storyteller.play.commands import player_command
from storyteller.play.forms import TOO_LONG, CommandForm, TargetForm

ADJUSTED = gettext_lazy("%(name)s changed the world’s record")
ADDS: dict[str, Callable[[str], e.Event]] = {
    "places": e.Reached,
    "people": e.Met,
    "items": e.Gained,
    "facts": e.Established,
    "threads": e.Opened,
}


def _line(limit: int, *, required: bool = False) -> forms.CharField:
    messages = {"required": gettext_lazy("Write something first."), "max_length": TOO_LONG}
    return forms.CharField(max_length=limit, required=required, error_messages=messages)


class EntryForm(CommandForm):
    section = forms.ChoiceField(choices=[(name, name) for name in MOST])
    was = _line(e.SENTENCE)


class SetEntryForm(EntryForm):
    present = forms.BooleanField(required=False)
    condition = _line(e.SENTENCE)
    relation = _line(e.SENTENCE)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        is_sentence = self.data.get("section") in ("facts", "threads")
        self.fields["name"] = _line(e.SENTENCE if is_sentence else NAME, required=True)


class ValueForm(CommandForm):
    tracker = _line(NAME, required=True)
    value = _line(TEXT)


class SuggestionForm(TargetForm):
    passage = forms.IntegerField(min_value=0, max_value=2**62)


@player_command(SetEntryForm, deed=ADJUSTED)
def set_entry(
    change: Change, section: str, was: str, name: str, present: bool, condition: str, relation: str
) -> None:
    name = " ".join(name.split())
    renamed = was and key_of(was) != key_of(name) and section != "places"
    wanted: list[e.Event] = [e.Struck(was, section)] if renamed else []
    if section == "people":
        if present or key_of(name) not in state.at(change.line).people:
            wanted.append(e.Met(name))
        if not present:
            wanted.append(e.Left(name))
        wanted += [e.Condition(name, condition), e.Relation(name, relation)]
    else:
        wanted.append(ADDS[section](name))
    recording.adjust(change, wanted)


@player_command(EntryForm, deed=ADJUSTED)
def end_entry(change: Change, section: str, was: str) -> None:
    """It was true, and is no longer."""
    recording.adjust(change, [e.Lost(was) if section == "items" else e.Resolved(was)])


@player_command(EntryForm, deed=ADJUSTED)
def strike_entry(change: Change, section: str, was: str) -> None:
    recording.adjust(change, [e.Struck(was, section)])


@player_command(ValueForm, deed=ADJUSTED)
def set_tracker(change: Change, tracker: str, value: str) -> None:
    known = World.of(change.head.story_id).trackers.get(tracker)
    if known is None:
        raise Refused(_("That tracker has been removed."))
    try:
        typed = typed_value(known.kind, value)
    except forms.ValidationError as error:
        raise Refused(error.messages[0]) from None
    fitted = known.fitted(typed)
    recording.adjust(change, [] if fitted is None else [e.Set(tracker, fitted)])


@player_command(SuggestionForm, deed=ADJUSTED)
def accept_suggestion(change: Change, passage: int, target: int) -> None:
    recording.settle(change, change.shown(passage), target, accept=True)


@player_command(SuggestionForm, deed=ADJUSTED)
def discard_suggestion(change: Change, passage: int, target: int) -> None:
    recording.settle(change, change.shown(passage), target, accept=False)
