from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from stories import languages, limits
from stories.fields import Words
from stories.models import Kind, Story
from stories.models.tree import INPUTS

TOO_LONG = _("That is %(show_value)d characters, and the most is %(limit_value)d.")


def _number(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=2**62, **options)


def _words(limit: int) -> Words:
    messages = {"required": _("Write something first."), "max_length": TOO_LONG}
    return Words(max_length=limit, error_messages=messages)


def _name(*, required: bool) -> forms.CharField:
    messages = {"required": _("Give it a name."), "max_length": TOO_LONG}
    return forms.CharField(max_length=limits.NAME, required=required, error_messages=messages)


def _setting(**options: Any) -> Words:
    box = forms.Textarea({"rows": 4})
    return Words(max_length=limits.SETUP, required=False, widget=box, **options)


class CommandForm(forms.Form):
    version = _number(error_messages={"required": _("A command must name the head version.")})


class SendForm(CommandForm):
    kind = forms.TypedChoiceField(choices=[(kind, kind) for kind in INPUTS], coerce=Kind)
    text = _words(limits.MOVE)
    picture = forms.CharField(required=False)


class StopForm(forms.Form):
    narration = _number()


class RetryForm(CommandForm):
    passage = _number(required=False)


class TakeForm(CommandForm):
    parent = _number()
    take = _number()


class RewriteForm(CommandForm):
    passage = _number()
    text = _words(limits.PASSAGE)


class CorrectForm(RewriteForm):
    everywhere = forms.BooleanField(required=False)


class NewSavePointForm(CommandForm):
    passage = _number()
    name = _name(required=False)


class TargetForm(CommandForm):
    """Names a save point, a storyline or a passage, whichever the command is about."""

    target = _number()


class RenameForm(TargetForm):
    name = _name(required=True)


class CharacterForm(forms.Form):
    was = forms.CharField(widget=forms.HiddenInput)
    name = _name(required=True)
    description = _setting(
        label=_("Description"),
        help_text=_("The narrator knows your character by this, and never speaks for them."),
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["name"].label = _("Name")
        _lay_out(self)

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())


class SetupForm(forms.ModelForm[Story]):
    version = _number(widget=forms.HiddenInput)
    premise = _setting(label=_("Premise"), help_text=_("What the story is about."))
    instructions = _setting(
        label=_("Narrator instructions"), help_text=_("Style, tone and rules of your own.")
    )
    persona = _setting(label=_("Persona"), help_text=_("The character you play."))
    authors_note = _setting(
        label=_("Author’s note"), help_text=_("Steers the next few turns more than the rest does.")
    )
    language = forms.ChoiceField(
        label=_("Language"),
        help_text=_("The narrator writes in it, and it picks the voice that reads aloud."),
        required=False,
    )

    class Meta:
        model = Story
        fields = [
            "title",
            "premise",
            "instructions",
            "persona",
            "authors_note",
            "language",
            "version",
        ]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        offered = {"": _("The one that the story is written in"), **dict(languages.choices())}
        offered.setdefault(self.instance.language, self.instance.language)  # From an import.
        self.fields["language"].choices = offered.items()  # type: ignore[attr-defined]
        _lay_out(self)


def _lay_out(form: forms.BaseForm) -> None:
    form.label_suffix = ""
    for field in form.fields.values():
        field.widget.attrs["dir"] = "auto"
        # A browser would cut a long paste without a word.
        field.widget.attrs.pop("maxlength", None)
