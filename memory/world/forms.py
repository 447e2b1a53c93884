"""The tracker editor's form. Scenarios can use it too, since it knows no story."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

import msgspec
from django import forms
from django.utils.translation import gettext_lazy as _

from memory.world import trackers
from memory.world.folding import key_of
from memory.world.trackers import Tracker, Value

KINDS = [
    ("number", _("Number")),
    ("counter", _("Counter, which only rises")),
    ("flag", _("Yes or no")),
    ("text", _("Text")),
    ("milestone", _("Milestone, which stays reached")),
]
NUMERIC = ("least", "most", "cap", "bands")
_NUMBER = r"(-?\d+(?:\.\d+)?)"
BAND = re.compile(rf"{_NUMBER}\s*(?:to|\.\.|[-–])\s*{_NUMBER}\s*:\s*(.+)")


class Number(forms.FloatField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_value=trackers.LARGEST, min_value=-trackers.LARGEST, **options)

    def clean(self, value: Any) -> Any:
        number = super().clean(value)
        return int(number) if number is not None and number.is_integer() else number


def typed_value(kind: str, typed: str) -> Value:
    if kind == "text":
        return typed
    if kind in ("number", "counter"):
        wrong = _("Enter a number.")
        number: float = Number(error_messages={"required": wrong}).clean(typed)
        return number
    if typed.casefold() not in ("yes", "no", ""):
        raise forms.ValidationError(_("Enter yes or no."))
    return typed.casefold() == "yes"


def version_of(tracker: Tracker | None) -> str:
    return str(zlib.crc32(msgspec.json.encode(tracker)))


class TrackerForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=trackers.NAME)
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS)
    description = forms.CharField(
        label=_("What it means"),
        help_text=_("For the narrator: what makes it change."),
        max_length=trackers.DESCRIPTION,
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )
    initial_value = forms.CharField(
        label=_("Starting value"), max_length=trackers.TEXT, required=False
    )
    least = Number(label=_("Lowest"), required=False)
    most = Number(label=_("Highest"), required=False)
    cap = Number(label=_("Largest change in a turn"), required=False)
    bands = forms.CharField(
        label=_("Word bands"),
        help_text=_("One to a line, such as “0 to 30: badly hurt”."),
        max_length=25_000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )
    max_length = forms.IntegerField(
        label=_("Most characters"), min_value=1, max_value=trackers.TEXT, required=False
    )
    cooldown = forms.IntegerField(
        label=_("Cooldown"),
        help_text=_("At 2, the story can change it only every second turn."),
        min_value=0,
        max_value=10**6,
        required=False,
    )
    cues = forms.CharField(
        label=_("Only when these words come up"),
        help_text=_("Such as a character’s name. Separate them with commas."),
        max_length=25_000,
        required=False,
    )

    def __init__(self, data: Any, key: str, stored: Tracker | None) -> None:
        super().__init__(data, initial=_shown(stored) if stored else {}, label_suffix="")
        self.key, self.stored = key, stored
        for field in self.fields.values():
            field.widget.attrs["dir"] = "auto"
            field.widget.attrs.pop("maxlength", None)  # A browser would cut a paste unannounced.

    def clean_bands(self) -> list[list[Any]]:
        bands = []
        for line in filter(None, map(str.strip, self.cleaned_data["bands"].splitlines())):
            if not (found := BAND.fullmatch(line)):
                raise forms.ValidationError(_("Write “%s” like “0 to 30: badly hurt”.") % line)
            bands.append([Number().clean(found[1]), Number().clean(found[2]), found[3]])
        return bands

    def clean(self) -> None:
        if self.errors:
            return
        given = dict(self.cleaned_data)
        kind, initial = given["kind"], given.pop("initial_value")
        try:
            given["initial"] = typed_value(kind, initial) if initial else None
        except forms.ValidationError as error:
            raise forms.ValidationError({"initial_value": error}) from None
        given["cues"] = [cue.strip() for cue in given["cues"].split(",") if cue.strip()]
        if self.stored and "cues" not in self.changed_data:
            given["cues"] = self.stored.cues  # An imported one may have a comma in it.
        unused = () if kind in ("number", "counter") else NUMERIC
        fields = {k: v for k, v in given.items() if v is not None and k not in unused}
        try:
            self.tracker = msgspec.convert({"key": self.key, **fields}, Tracker)
        except msgspec.ValidationError as error:
            raise forms.ValidationError(str(error)) from None

    def among(self, others: Mapping[str, Tracker]) -> list[Tracker] | None:
        """All the trackers, with this one saved or removed. None if the form has errors."""
        if self.is_bound and self.data.get("version") != version_of(self.stored):
            stale = _(
                "This tracker was changed somewhere else, so nothing was saved. "
                "What you typed is still here: save again to use it."
            )
            self.add_error(None, stale)
        elif "remove" in self.data:
            return [each for each in others.values() if each.key != self.key]
        if not self.is_valid():
            return None
        wanted = list({**others, self.key: self.tracker}.values())
        if len(wanted) > trackers.MOST_TRACKERS:
            self.add_error(None, _("A story can have %d trackers.") % trackers.MOST_TRACKERS)
        elif [key_of(each.name) for each in wanted].count(key_of(self.tracker.name)) > 1:
            self.add_error("name", _("Another tracker has this name."))
        return None if self.errors else wanted


def _shown(tracker: Tracker) -> dict[str, Any]:
    initial = tracker.initial
    return msgspec.structs.asdict(tracker) | {
        "initial_value": ("yes" if initial else "no") if isinstance(initial, bool) else initial,
        "bands": "\n".join(f"{band.low} to {band.high}: {band.word}" for band in tracker.bands),
        "cooldown": tracker.cooldown or None,
        "cues": ", ".join(tracker.cues),
    }
