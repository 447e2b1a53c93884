"""Saving a story's set-up as a scenario. Any of its players may, as any may export it whole."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from bundles import document
from bundles.loading import setup_of
from bundles.pictures import own_files
from bundles.storing import store_scenario
from memory.lore import cards
from memory.world.models import World
from stories.access import MemberRequest, playable
from stories.history.line import snapshot
from stories.models import Kind, Story
from stories.pictures import cast, files
from storyteller.painting.models import art_of


class NotesForm(forms.Form):
    notes = forms.BooleanField(label=_("Keep the cards’ private notes"), required=False)


@require_http_methods(["GET", "POST"])
def save(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    form = NotesForm(request.POST if request.method == "POST" else None, auto_id="scenario-%s")
    made = None
    if form.is_valid():
        # A scenario can be shared on, so only the owner may let the notes leave the story.
        content = _setup(story, notes=story.is_mine and form.cleaned_data["notes"])
        try:
            made = store_scenario(content, request.user, own_files(content))
        except document.BadFile as error:
            form.add_error(None, str(error))
    has_notes = story.cards.exclude(notes="").exists()
    context = {"form": form, "made": made, "story": story, "has_notes": has_notes}
    return render(request, "scenarios/_from_story.html", context)


@snapshot()
def _setup(story: Story, *, notes: bool) -> document.Scenario:
    """Trackers are as they start, and nothing that was played comes along."""
    first = story.passages.filter(depth=1, kind__in=(Kind.OPENING, Kind.NARRATION))
    openings = first.order_by("-last_read", "take").values_list("text", flat=True)
    lore = [document.Card(**row) for row in story.cards.order_by("pk").values(*cards.FIELDS)]
    for card in () if notes else lore:
        card.notes = ""
    return document.Scenario(
        **setup_of(story),
        openings=list(openings[: document.MOST_OPENINGS]),
        lore=lore,
        trackers=tuple(World.of(story.pk).trackers.values()),
        picture=files.read(story.cover) if story.cover else None,
        language=story.language,
        art_style=art_of(story.pk).style,
        # A player's face may be their own photograph, and a scenario can be shared on.
        cast=[
            document.Sitter(one.name, one.appearance, one.portrait)
            for one in cast.of(story.pk)
            if one.name and not (one.is_player or one.character_id)
        ],
    )
