"""A scenario's own page, which asks for its fill-ins and begins a story."""

import re
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.text import Truncator, capfirst
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from bundles import document, scenarios
from bundles.pictures import own_files
from bundles.storing import store_story
from stories.access import MemberRequest
from stories.models import CastMember
from stories.pictures.cast import give_portrait
from stories.pictures.covers import set_cover
from stories.templatetags import prose
from storyteller.scenarios import access
from storyteller.scenarios.shelf import readably

LONGEST_ANSWER = 2000
PREVIEW, LEAST_PREVIEW, ALL_PREVIEWS = 2000, 150, 40_000  # Characters.
# Holds a fill-in's place while the prose around it is rendered. It is a private-use character.
PLACE = "\ue000"


class StartForm(forms.Form):
    """Which opening to read, and an answer for each fill-in that suggests none."""

    def __init__(self, data: Any, scenario: document.Scenario) -> None:
        super().__init__(data, label_suffix="")
        self.openings = scenario.openings
        self.fields["opening"] = forms.TypedChoiceField(
            choices=[(n, n) for n in range(len(self.openings))], coerce=int, required=False
        )
        self.suggested = scenarios.fill_ins(scenario)
        self.names = {label: f"answer{n}" for n, label in enumerate(self.suggested)}
        for label, suggestion in self.suggested.items():
            self.fields[self.names[label]] = forms.CharField(
                label=capfirst(label),
                max_length=LONGEST_ANSWER,
                required=not suggestion,
                widget=forms.TextInput({"dir": "auto", "placeholder": suggestion or False}),
            )

    @property
    def questions(self) -> list[forms.BoundField]:
        return [self[name] for name in self.names.values()]

    @property
    def answers(self) -> dict[str, str]:
        given = self.cleaned_data
        return {label: given[name] or self.suggested[label] for label, name in self.names.items()}

    def previews(self) -> list[str]:
        length = min(PREVIEW, max(LEAST_PREVIEW, ALL_PREVIEWS // (len(self.openings) or 1)))
        return [self._preview(text, length) for text in self.openings]

    def _preview(self, text: str, length: int) -> str:
        """With each fill-in marked, so that the page can show an answer as it is typed."""
        marks = []

        def hold(label: str, suggestion: str) -> str | None:
            if label not in self.names:
                return None
            shown = self.suggested[label] or label
            marks.append(format_html('<mark data-answer="{}">{}</mark>', self.names[label], shown))
            return PLACE

        held = scenarios.fill(text[: 2 * length].replace(PLACE, ""), hold)
        waiting = iter(marks)
        html = prose.render(Truncator(held).chars(length))
        return mark_safe(re.sub(PLACE, lambda place: next(waiting), html))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def show(request: MemberRequest, **which: Any) -> HttpResponse:
    begins = request.method == "POST"
    scenario = (access.playable if begins else access.readable)(request, **which)
    content = access.content_of(scenario, picture=begins)
    form = StartForm(request.POST if begins else None, content)
    if form.is_valid():
        try:
            begun = scenarios.begin(content, form.answers, form.cleaned_data["opening"] or 0)
            story = store_story(begun, request.user, own_files(begun))
        except document.BadFile as error:
            form.add_error(None, str(error))
        else:
            set_cover(story, content.picture)
            if content.picture and content.portrait_of:
                give_portrait(CastMember(story=story, name=content.portrait_of), content.picture)
            return redirect(story.get_absolute_url() + ("" if content.openings else "#begin"))
    context = {
        "scenario": scenario,
        "content": content,
        "title": readably(content.title),
        "form": form,
    }
    return render(request, "scenarios/show.html", context)
