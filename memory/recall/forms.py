from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memory.recall.models import MEMORY_LENGTH
from stories.fields import Words


class MemoryForm(forms.Form):
    text = Words(
        label=_("What should the narrator remember?"),
        max_length=MEMORY_LENGTH,
        widget=forms.Textarea({"rows": 3, "dir": "auto", "autofocus": True}),
    )
    pinned = forms.BooleanField(label=_("Pin it, so that it is always told"), required=False)


class EditForm(MemoryForm):
    version = forms.IntegerField(widget=forms.HiddenInput)


class AddForm(MemoryForm):
    # The passage that the player was looking at, wherever the head has gone since.
    anchor = forms.IntegerField(required=False, min_value=1, max_value=2**62)


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    show = forms.ChoiceField(
        required=False,
        choices=[("", _("All")), ("pinned", _("Pinned")), ("forgotten", _("Forgotten"))],
    )
    page = forms.IntegerField(required=False, min_value=0, max_value=10**6)

    def wanted(self) -> dict[str, Any]:
        """A field that makes no sense is left at its default."""
        self.is_valid()
        return (
            {"q": "", "show": ""} | self.cleaned_data | {"page": self.cleaned_data.get("page") or 0}
        )
