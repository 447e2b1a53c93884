from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from storyteller.household import guessing, members

LONGEST_NAME = 40
LONGEST_PASSWORD = 1000
DELETE = "delete"


def name_field() -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "username", "dir": "auto"})
    return forms.CharField(label=_("Name"), max_length=LONGEST_NAME, widget=widget)


def password_field(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(
        label=label, max_length=LONGEST_PASSWORD, strip=False, widget=widget, **options
    )


def check_password(name: str, password: str, source: str, wrong: Any) -> User:
    try:
        member = members.with_password(name, password, source)
    except guessing.TooManyTries:
        raise forms.ValidationError(
            _("There have been too many wrong passwords. Try again in five minutes."), "throttled"
        ) from None
    if member is None:
        raise forms.ValidationError(wrong)
    return member


class SignInForm(forms.Form):
    name = name_field()
    password = password_field(_("Password"), "current-password")

    def __init__(self, data: Any, source: str) -> None:
        super().__init__(data, label_suffix="")
        self.source = source

    def clean(self) -> None:
        if not self.errors:
            wrong = _("That name and password don’t go together.")
            self.member = check_password(**self.cleaned_data, source=self.source, wrong=wrong)


class PasswordForm(forms.Form):
    password = password_field(
        _("New password"),
        "new-password",
        validators=[validate_password],
        help_text=_("At least 8 characters."),
    )
    again = password_field(_("The same password again"), "new-password")

    def __init__(self, data: Any, member: User) -> None:
        super().__init__(data, label_suffix="")
        self.member = member

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["password"] != self.cleaned_data["again"]:
            self.add_error("again", _("The two passwords are not the same."))

    def commit(self) -> bool:
        if self.is_valid():
            self.member.set_password(self.cleaned_data["password"])
            members.save(self.member)
        return self.is_valid()


class ChangePasswordForm(PasswordForm):
    current = password_field(_("Current password"), "current-password")
    field_order = ["current"]

    def clean_current(self) -> None:
        wrong = _("That is not your password.")
        source = f"member {self.member.pk}"  # Nobody who is not signed in can use these tries up.
        check_password(self.member.username, self.cleaned_data["current"], source, wrong)


class JoinForm(PasswordForm):
    """A name and a first password: for a new member, or for an owner who has had none."""

    name = name_field()
    field_order = ["name"]

    def clean_name(self) -> str:
        name = " ".join(User.normalize_username(self.cleaned_data["name"]).split())
        if not name.isprintable() or not 0 < len(name) <= LONGEST_NAME:
            raise forms.ValidationError(_("Use a short name, in characters that can be seen."))
        return name

    def commit(self, invitation: QuerySet[Any] | None = None) -> bool:
        if not self.is_valid():
            return False
        had = self.member.password
        self.member.username = self.cleaned_data["name"]
        self.member.set_password(self.cleaned_data["password"])  # Slow, so outside the lock.
        with transaction.atomic():
            namesake = members.named(self.member.username)
            if namesake and namesake.pk != self.member.pk:
                self.add_error("name", _("Someone here already has that name."))
            elif User.objects.filter(pk=self.member.pk).exclude(password=had).exists():
                self.add_error(None, _("The owner has just been set up somewhere else."))
            elif invitation is not None and not invitation.delete()[0]:
                self.add_error(None, _("Someone has just used this invitation."))
            else:
                self.member.save()
        return self.is_valid()


class RemovalForm(forms.Form):
    """Nothing is chosen beforehand, since one of the answers can't be undone."""

    heir = forms.ChoiceField(
        widget=forms.RadioSelect, error_messages={"required": _("Choose what becomes of them.")}
    )

    def __init__(self, data: Any, member: User) -> None:
        super().__init__(data)
        others = members.everyone().exclude(pk=member.pk)
        self.heirs = {str(other.pk): other for other in others}
        give = _("Give them to %(name)s")
        self.fields["heir"].choices = [  # type: ignore[attr-defined]
            *((key, give % {"name": other.username}) for key, other in self.heirs.items()),
            (DELETE, _("Delete them for good")),
        ]
