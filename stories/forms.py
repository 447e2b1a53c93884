from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.fields import Words
from stories.models import Story


class NewStoryForm(forms.ModelForm[Story]):
    """Every field is optional, so that one click starts a story."""

    title = forms.CharField(
        label=_("Title"),
        max_length=limits.NAME,
        required=False,
        widget=forms.TextInput({"placeholder": _("You can name it later")}),
    )
    premise = Words(
        label=_("Premise"),
        max_length=limits.SETUP,
        required=False,
        widget=forms.Textarea(
            {"rows": 4, "placeholder": _("A lighthouse keeper gets a letter from the sea…")}
        ),
    )
    persona = Words(
        label=_("Who you are"),
        help_text=_("The character you play."),
        max_length=limits.SETUP,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )
    opening = Words(
        label=_("Opening"),
        help_text=_("A line or a whole novel. Leave it empty and the narrator writes it."),
        max_length=limits.PASSAGE,
        required=False,
        widget=forms.Textarea({"rows": 7}),
    )

    class Meta:
        model = Story
        fields = ["title", "premise", "persona"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""
        for field in self.fields.values():
            # A browser cuts a long paste without a word. The server refuses it, and says so.
            del field.widget.attrs["maxlength"]
            field.widget.attrs["dir"] = "auto"

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not given.get("title"):
            given["title"] = _title_from(given.get("premise") or given.get("opening") or "")
        return given


def _title_from(text: str) -> str:
    first_line = text.lstrip().partition("\n")[0][: limits.NAME].strip("#*_ ")
    words = Truncator(first_line).words(7, truncate="…")
    return Truncator(words).chars(60).rstrip(".") or gettext("Untitled story")


class RenameForm(forms.Form):
    title = forms.CharField(
        max_length=limits.NAME, error_messages={"required": _("A story needs a title.")}
    )


class EmptyBinForm(forms.Form):
    """Names the bin as the player saw it, so that a story binned since then is spared."""

    up_to = forms.DateTimeField()
