from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.fields import Words
from stories.models import CastMember
from stories.pictures import cast
from stories.pictures.fields import PictureField


def _words(limit: int, rows: int, **options: Any) -> Words:
    field = Words(max_length=limit, required=False, label_suffix="", **options)
    field.widget.attrs = {"rows": rows, "dir": "auto"}  # With maxlength, a paste is cut silently.
    return field


class UploadForm(forms.Form):
    file = PictureField(required=False, label=_("Picture"), label_suffix="")


class ChoiceForm(UploadForm):
    """Of several pictures, one may be chosen to show, or to remove."""

    show = forms.IntegerField(required=False)
    discard = forms.IntegerField(required=False)  # A control named "remove" hides form.remove().

    @property
    def is_final(self) -> bool:
        """Whether Save was pressed. After anything else, the dialog stays to show what it did."""
        return not any(self.cleaned_data[name] for name in ("file", "show", "discard"))


class PassageForm(ChoiceForm):
    picture = forms.IntegerField(required=False)
    was = Words(required=False)
    alt = _words(
        limits.ALT,
        2,
        label=_("What it shows"),
        help_text=_("Read out to anyone who cannot see the picture."),
    )


class CastForm(ChoiceForm):
    version = forms.IntegerField()
    name = forms.CharField(
        label=_("Name"),
        label_suffix="",
        max_length=limits.NAME,
        widget=forms.TextInput({"dir": "auto"}),
        error_messages={"required": _("Give them a name.")},
    )
    appearance = _words(
        limits.APPEARANCE,
        3,
        label=_("Appearance"),
        help_text=_("Face, build and clothes, in a line or two."),
    )

    def __init__(self, someone: CastMember, data: Any = None, files: Any = None) -> None:
        shown = {name: getattr(someone, name) for name in ("name", "appearance", "version")}
        super().__init__(data, files, initial=shown)
        self.someone = someone
        self.fields["name"].required = not someone.is_player
        # Where several play, each names their character in its own dialog.
        self.fields["name"].disabled = cast.character_of(someone) is not None

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        namesake = cast.called(self.someone.story_id, name)
        if namesake and namesake != self.someone and name != self.initial_name:
            raise forms.ValidationError(_("Someone in the cast already has that name."))
        return name

    @property
    def initial_name(self) -> str:
        return self.someone.name if self.someone.pk or self.someone.is_player else ""
