from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from bundles import scenarios
from bundles.document import Scenario
from bundles.exporting import FORMATS

BOOKS = ("epub", "html", "markdown", "text")  # These hold no more than a reader can see.
LONGEST_ANSWER = 2000
PREVIEW = 600  # Characters of each opening.


class ExportForm(forms.Form):
    without_inputs = forms.BooleanField(required=False)

    def __init__(self, data: Any, *, may_play: bool) -> None:
        super().__init__(data)
        choices = [(name, FORMATS[name].label) for name in (FORMATS if may_play else BOOKS)]
        self.fields["format"] = forms.ChoiceField(label=_("Format"), choices=choices)


class StartForm(forms.Form):
    """Which opening to read, and an answer for each fill-in."""

    opening = forms.TypedChoiceField(coerce=int, required=False)

    def __init__(self, data: Any, scenario: Scenario) -> None:
        super().__init__(data, label_suffix="")
        self.previews = [
            Truncator(text[: 2 * PREVIEW]).chars(PREVIEW) for text in scenario.openings
        ]
        self.fields["opening"].choices = list(enumerate(self.previews))  # type: ignore[attr-defined]
        self.labels = {f"answer{n}": label for n, label in enumerate(scenarios.fill_ins(scenario))}
        for name, label in self.labels.items():
            widget = forms.TextInput({"dir": "auto"})
            self.fields[name] = forms.CharField(
                label=label[0].upper() + label[1:], max_length=LONGEST_ANSWER, widget=widget
            )

    @property
    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in self.labels]

    @property
    def answers(self) -> dict[str, str]:
        return {label: self.cleaned_data[name] for name, label in self.labels.items()}
