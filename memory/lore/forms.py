import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memory.lore import cards
from memory.lore.models import Card
from stories import limits
from stories.fields import Words

SEPARATOR = re.compile(r"[,，、،\n]")
PRIORITY = 1_000_000


class Keys(forms.CharField):
    """A list, typed with commas between."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, max_length=limits.MOVE, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        keys = (key.strip() for key in SEPARATOR.split(super().clean(value)))
        return list(dict.fromkeys(filter(None, keys)))


class CardForm(forms.ModelForm[Card]):
    keys = Keys(
        label=_("Keys"),
        help_text=_("Words or phrases that call it up, with commas between. If none, the title."),
    )
    text = Words(
        label=_("Text"),
        max_length=limits.SETUP,
        required=False,
        help_text=_("What the narrator is told. A few sentences work best."),
    )
    notes = Words(
        label=_("Private notes"),
        max_length=limits.SETUP,
        required=False,
        help_text=_("For you alone. The narrator never sees them."),
    )
    secondary_keys = Keys(label=_("Secondary keys"))
    priority = forms.IntegerField(
        label=_("Priority"),
        min_value=-PRIORITY,
        max_value=PRIORITY,
        required=False,
        help_text=_("When there is no room for every card, higher goes first."),
    )

    class Meta:
        model = Card
        fields = cards.FIELDS
        labels = {"logic": _("Tell the card only when")}
        widgets = {"kind": forms.TextInput({"list": "lore-kinds"})}

    def __init__(self, data: Any = None, *, instance: Card) -> None:
        super().__init__(data, instance=instance, auto_id="card-%s", label_suffix="")
        for name in ("title", "kind", "keys", "secondary_keys", "text", "notes"):
            self.fields[name].widget.attrs["dir"] = "auto"
        self.fields["title"].widget.attrs["autofocus"] = True
        self.fields["text"].widget.attrs["rows"] = 7
        self.fields["notes"].widget.attrs["rows"] = 3

    def clean_priority(self) -> int:
        return self.cleaned_data["priority"] or 0

    def clean(self) -> dict[str, Any]:
        # An imported key may have a comma in it, which must outlast an edit to another field.
        for name in {"keys", "secondary_keys"} - set(self.changed_data):
            self.cleaned_data[name] = self.initial[name]
        return self.cleaned_data

    def differing(self) -> list[tuple[Any, Any]]:
        """The label and stored value of each field that was typed otherwise."""
        fields = (self[name] for name in self.changed_data)
        return [(field.label, field.field.prepare_value(field.initial)) for field in fields]
