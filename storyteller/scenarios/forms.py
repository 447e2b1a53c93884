"""The editor's main form. A stored scenario's cards and trackers are saved one at a time."""

import hashlib
from typing import Any

import msgspec
from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from msgspec.structs import replace

from bundles import document
from memory.lore.forms import CardForm, Keys
from memory.lore.models import Card
from stories import limits
from stories.fields import Words
from stories.models import Story
from stories.pictures.fields import PictureField
from storyteller.play.forms import SetupForm

SETTINGS = ("premise", "persona", "instructions", "authors_note", "language")
TEXTS = ("title", "description", "tags", "art_style", *SETTINGS)
OPENINGS_A_PAGE = 20


def mark_of(*parts: object) -> int:
    """Changes when they do, so it serves as a version and as an address."""
    return int.from_bytes(hashlib.sha256(msgspec.msgpack.encode(parts)).digest()[:7])


def card_from(form: CardForm) -> document.Card:
    return document.Card(**form.cleaned_data)


class ScenarioForm(forms.Form):
    """It holds one page of the openings, from `first` on, and leaves the others as they are."""

    title = forms.CharField(label=_("Title"), max_length=limits.NAME)
    description = Words(
        label=_("Description"),
        help_text=_("For whoever is choosing what to play. The narrator never sees it."),
        max_length=limits.SETUP,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )
    tags = Keys(label=_("Tags"), help_text=_("With commas between, such as “mystery, short”."))
    cover = PictureField(label=_("Cover"), required=False)
    no_cover = forms.BooleanField(label=_("Remove the cover"), required=False)
    art_style = forms.CharField(label=_("Art style"), max_length=limits.ART_STYLE, required=False)
    leave_out = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def __init__(
        self,
        data: QueryDict | None,
        files: Any,
        content: document.Scenario,
        first: int = 0,
    ) -> None:
        initial = {name: getattr(content, name) for name in TEXTS}
        super().__init__(data, files, auto_id="scenario-%s", initial=initial, label_suffix="")
        setup = SetupForm(instance=Story(language=content.language)).fields
        self.fields.update({name: setup[name] for name in SETTINGS})
        for name in TEXTS:
            self.fields[name].widget.attrs["dir"] = "auto"
            self.fields[name].widget.attrs.pop("maxlength", None)
        self.cast = content.cast
        self.first = min(first, len(content.openings))
        self.stored_openings = _page(content.openings, self.first)
        self.end = self.first + len(self.stored_openings)
        self.openings = self.stored_openings
        self.drafted: list[tuple[str, str]] = []  # Cards of a scenario that is not yet saved.
        if data is not None:
            self.openings = [Words().to_python(text) for text in data.getlist("opening")]
            self.drafted = list(
                zip(data.getlist("card_title"), data.getlist("card_text"), strict=False)
            )

    def clean_tags(self) -> list[str]:
        tags: list[str] = self.cleaned_data["tags"]
        if "tags" not in self.changed_data:
            return list(self.initial["tags"])  # An imported one may have a comma in it.
        if len(tags) > document.MOST_TAGS or any(len(tag) > limits.NAME for tag in tags):
            cause = _("There can be %(most)s tags, of up to %(long)s characters each.")
            raise forms.ValidationError(cause % {"most": document.MOST_TAGS, "long": limits.NAME})
        return tags

    def clean(self) -> None:
        for number, text in enumerate(self.openings, self.first + 1):
            try:
                Words(max_length=limits.PASSAGE, required=False).clean(text)
            except forms.ValidationError as error:
                self._complain(_("Opening %(number)s") % {"number": number}, error.messages)
        self.cards = []
        for title, text in self.drafted:
            if not text.strip():
                continue
            typed = {"title": title, "text": text, "enabled": True, "logic": "any"}
            if (card := CardForm(typed, instance=Card())).is_valid():
                self.cards.append(card_from(card))
            else:
                for name, errors in card.errors.items():
                    self._complain(f"{_('Lore')}, {card[name].label}", errors)

    def applied_to(self, content: document.Scenario) -> document.Scenario:
        """With whichever fields are valid."""
        typed = {name: self.cleaned_data[name] for name in TEXTS if name in self.cleaned_data}
        openings = content.openings.copy()
        openings[self.first : self.end] = filter(None, self.openings)
        cast = [one for one in content.cast if one.name not in (self["leave_out"].data or ())]
        lore = content.lore + self.cards
        return replace(content, **typed, openings=openings, lore=lore, cast=cast)

    def differing(self) -> list[tuple[Any, Any]]:
        """The label and stored value of each field that was typed otherwise."""
        changed = (self[name] for name in TEXTS if name in self.changed_data)
        return [(each.label, each.field.prepare_value(each.initial)) for each in changed] + [
            (_("Opening"), text) for text in self.stored_openings if text not in self.openings
        ]

    def _complain(self, about: str, errors: Any) -> None:
        self.add_error(None, f"{about}: {' '.join(errors)}")


def _page(openings: list[str], first: int) -> list[str]:
    """As many as one request can carry back."""
    page, room = [], limits.PASSAGE
    for text in openings[first : first + OPENINGS_A_PAGE]:
        room -= len(text)
        if room < 0:
            break
        page.append(text)
    return page
