from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from memory.direction import intervals
from memory.direction.models import DIRECTION_LENGTH


class AnswerForm(forms.Form):
    direction = forms.CharField(
        max_length=DIRECTION_LENGTH,
        error_messages={"required": _("Write where the story should go, or dismiss this.")},
    )


class IntervalForm(forms.Form):
    """For one story or, with none, for the household."""

    turns = forms.IntegerField(
        label=_("Turns between reviews"),
        required=False,
        min_value=intervals.SHORTEST,
        max_value=intervals.LONGEST,
    )
    off = forms.BooleanField(label=_("Never offer a review unasked"), required=False)

    def __init__(self, data: Any, story_id: int | None) -> None:
        self.story_id, self.stored = story_id, intervals.chosen(story_id)
        initial = {"turns": self.stored or None, "off": self.stored == intervals.OFF}
        super().__init__(data, initial=initial, auto_id="review-%s", label_suffix="")
        self.inherited = intervals.in_force(None) if story_id else intervals.DEFAULT
        self.fields["turns"].widget.attrs["placeholder"] = self.inherited or _("Off")

    @transaction.atomic
    def commit(self) -> bool:
        if not self.is_valid():
            return False
        self.stored = intervals.chosen(self.story_id)
        if self.data.get("was") != str(self.stored):
            message = _("This was changed somewhere else. Save again to use what you typed.")
            self.add_error(None, message)
            return False
        turns = intervals.OFF if self.cleaned_data["off"] else self.cleaned_data["turns"]
        intervals.choose(self.story_id, turns)
        return True
