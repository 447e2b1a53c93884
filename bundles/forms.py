from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from bundles.exporting import FORMATS

BOOKS = ("epub", "html", "markdown", "text")  # These hold no more than a reader can see.


class ExportForm(forms.Form):
    without_inputs = forms.BooleanField(required=False)

    def __init__(self, data: Any, *, may_play: bool) -> None:
        super().__init__(data)
        choices = [(name, FORMATS[name].label) for name in (FORMATS if may_play else BOOKS)]
        self.fields["format"] = forms.ChoiceField(label=_("Format"), choices=choices)
