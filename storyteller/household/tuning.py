"""The part of a settings form that the household's and a story's have in common."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from storyteller.engines import ModelInfo, Sampling
from storyteller.household.models import Tuning
from storyteller.household.narrator import clamp, longest_reply

SAMPLING = list(vars(Sampling()))
TUNING = ["model", "context", "reply_length", *SAMPLING]
HELP = {
    "context": _("How much the narrator can keep in view, in tokens. More needs more memory."),
    "reply_length": _("The most that it writes in one turn. 200 tokens are about 150 words."),
    "temperature": _("Higher is more surprising, and less coherent."),
    "top_p": _("Lower leaves out more of the unlikely words."),
    "top_k": _("How many words it picks among. 0 is any number."),
    "min_p": _("Higher drops words far less likely than the best."),
    "repeat_penalty": _("Higher repeats less. 1 is no penalty."),
}
STALE = _(
    "These settings were changed somewhere else after you opened them, so yours were not saved. "
    "What you typed is still here: save again to use it, or reload to see the others."
)


class TuningForm[Row: Tuning](forms.ModelForm[Row]):
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, instance: Row, **options: Any) -> None:
        super().__init__(data, instance=instance, label_suffix="", **options)
        self.initial["version"] = instance.version
        self.notes: list[str] = []  # What was adjusted, for the player to know.
        for name, text in HELP.items():
            self.fields[name].help_text = text

    @property
    def sampling(self) -> list[forms.BoundField]:
        return [self[name] for name in SAMPLING]

    @property
    def sampling_in_view(self) -> bool:
        return any(field.errors or field.value() not in (None, "") for field in self.sampling)

    @property
    def problems(self) -> str:
        """Every error, for where there are no fields to put them beside."""
        return "\n".join(
            f"{self[name].label}: {error}" if name in TUNING[1:] else str(error)
            for name, errors in self.errors.items()
            for error in errors
        )

    def show_defaults(self, context: int, reply_length: int, sampling: Sampling) -> None:
        defaults = {"context": context, "reply_length": reply_length} | vars(sampling)
        for name, value in defaults.items():
            self.fields[name].widget.attrs["placeholder"] = value

    def fit(self, context: int, reply_length: int, trained: int | None) -> None:
        """Hold the lengths to what the model can do. The arguments stand in for empty fields."""
        asked = self.cleaned_data.get("context")
        context = clamp(asked or context, trained)
        if asked and context < asked:
            self.cleaned_data["context"] = context
            note = _("The context length is now %(most)s, the most that this model can use.")
            self.notes.append(note % {"most": context})
        if (self.cleaned_data.get("reply_length") or reply_length) > longest_reply(context):
            error = _("A reply must leave room for the story. Make it %(most)s tokens or fewer.")
            self.add_error("reply_length", error % {"most": longest_reply(context)})

    def commit(self) -> bool:
        """Save, unless the form is invalid or someone else saved first."""
        if not self.is_valid():  # Outside the transaction, since this may ask a model server.
            return False
        with transaction.atomic():
            if self.refuse_if_stale():
                return False
            self.instance.version = self.cleaned_data["version"] + 1
            self.save()
        return True

    def refuse_if_stale(self) -> bool:
        rows = type(self.instance)._default_manager.filter(pk=self.instance.pk)
        version = rows.values_list("version", flat=True).first() or 0
        if version == self.cleaned_data["version"]:
            return False
        self.add_error(None, STALE)
        self.data = {**dict(self.data.items()), "version": version}
        return True


def model_options(models: Iterable[ModelInfo], chosen: str) -> list[tuple[str, str]]:
    """The chosen model stays on the list, even while its server is down."""
    names = dict.fromkeys([*(model.name for model in models), chosen])
    return [(name, name) for name in names if name]
