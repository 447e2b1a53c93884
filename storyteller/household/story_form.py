"""What one story changes about the household's narrator."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from storyteller.engines import Kind
from storyteller.household.models import HouseholdNarrator, StoryNarrator
from storyteller.household.narrator import combine
from storyteller.household.servers import survey
from storyteller.household.tuning import TUNING, TuningForm, model_options


class StoryForm(TuningForm[StoryNarrator]):
    class Meta:
        model = StoryNarrator
        fields = TUNING

    def __init__(
        self, data: Any, story_id: int, household: HouseholdNarrator, *, is_owner: bool
    ) -> None:
        row = StoryNarrator.objects.filter(pk=story_id).first() or StoryNarrator(story_id=story_id)
        if row.server != household.server:
            row.model, row.server, row.trained_context = "", household.server, None
        super().__init__(data, row, auto_id="narrator-%s")
        self.household = household
        self.default = default = combine(household)
        self.show_defaults(default.choice.context, default.reply_length, default.sampling)
        self.survey = survey(
            household.url, household.ca_file, household.api_key, Kind(household.kind)
        )
        same = _("The household’s (%(model)s)") % {"model": household.model}
        self.fields["model"] = forms.ChoiceField(
            label=_("Model"),
            required=False,
            choices=[("", same), *model_options(self.survey.narrators, row.model)],
        )
        # Either one decides what the household's computer loads into its memory.
        for name in () if is_owner else ("model", "context"):
            self.fields[name].disabled = True
            self.fields[name].help_text = _("Only the household’s owner can change this.")

    @property
    def overrides(self) -> bool:
        own = (name for name in TUNING if not self.fields[name].disabled)
        return any(self.initial[name] not in (None, "") for name in own)

    def clean(self) -> None:
        name = self.cleaned_data.get("model")
        for model in self.survey.narrators:
            if model.name == name:
                self.instance.trained_context = model.context
        trained = (self.instance if name else self.household).trained_context
        self.fit(self.default.choice.context, self.default.reply_length, trained)
