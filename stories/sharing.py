"""The Share form, for a story or a scenario."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from stories.access import MemberRequest, access_changed
from stories.models import Scenario, Story

NO, READ, PLAY = "no", "read", "play"
LEVELS = [(NO, _("No")), (READ, _("Read")), (PLAY, _("Play"))]


class ShareForm(forms.Form):
    def __init__(self, data: Any, shared: Story | Scenario) -> None:
        super().__init__(data, auto_id="share-%s")
        self.shared = shared
        given = {each.member_id: PLAY if each.may_play else READ for each in shared.shares.all()}
        for member in (
            User.objects.filter(is_active=True).exclude(pk=shared.owner_id).order_by("pk")
        ):
            # Only rows that were changed are saved, so an old form can't give back access.
            self.fields[str(member.pk)] = forms.ChoiceField(
                label=member.username,
                choices=LEVELS,
                initial=given.get(member.pk, NO),
                show_hidden_initial=True,
                required=False,
                widget=forms.RadioSelect,
            )

    def save(self) -> None:
        for member_id in self.changed_data:
            level = self.cleaned_data[member_id]
            if level == NO:
                self.shared.shares.filter(member=int(member_id)).delete()
            elif level:
                self.shared.shares.update_or_create(
                    member_id=int(member_id), defaults={"may_play": level == PLAY}
                )


def share(request: MemberRequest, shared: Story | Scenario) -> HttpResponse:
    """A page of its own, or a fragment for the play page's panel."""
    is_fragment, saved = "HX-Request" in request.headers, False
    if request.method == "POST":
        with transaction.atomic():
            form = ShareForm(request.POST, shared)
            if saved := form.is_valid():
                form.save()
        access_changed.send(type(shared))
    if saved and not is_fragment:
        messages.success(request, _("Saved."))
        return redirect(request.path)
    if saved or request.method != "POST":
        form = ShareForm(None, shared)
    context = {
        "form": form,
        "shared": shared,
        "is_story": isinstance(shared, Story),
        "is_fragment": is_fragment,
        "saved": saved,
    }
    return render(request, f"stories/{'_share' if is_fragment else 'share'}.html", context)
