"""The settings that a story is narrated with."""

from dataclasses import dataclass

from stories.prepared import first, prepared
from storyteller.engines.protocol import Choice, Kind, Sampling
from storyteller.household.models import (
    DEFAULT_CONTEXT,
    DEFAULT_REPLY_LENGTH,
    HouseholdNarrator,
    StoryNarrator,
)
from storyteller.options import Vision


@dataclass(frozen=True)
class Narrator:
    choice: Choice
    reply_length: int
    sampling: Sampling
    embedding: Choice | None
    summariser: Choice | None  # None where the narrator writes its own summaries.
    vision: Vision = Vision.ASKED


_household = prepared(lambda: HouseholdNarrator.objects.order_by("pk")[:1])
_override = prepared(lambda story_id: StoryNarrator.objects.filter(pk=story_id))


def narrator_for(story_id: int | None) -> Narrator | None:
    """None until one is chosen. Never cached, since another process may change it."""
    household = first(_household())
    if household is None:
        return None
    return combine(household, first(_override(story_id)) if story_id else None)


def combine(household: HouseholdNarrator, story: StoryNarrator | None = None) -> Narrator:
    story = story or StoryNarrator()
    chooser = story if story.model and story.server == household.server else household
    context = clamp(story.context or household.context or DEFAULT_CONTEXT, chooser.trained_context)
    reply_length = story.reply_length or household.reply_length or DEFAULT_REPLY_LENGTH
    choice = Choice(
        Kind(household.kind),
        chooser.model,
        household.url,
        context,
        household.ca_file,
        household.api_key,
    )
    return Narrator(
        choice=choice,
        # The household's context may have shrunk since the story set its reply length.
        reply_length=min(reply_length, longest_reply(context)),
        sampling=story.sampling_over(household.sampling_over(Sampling())),
        embedding=_embedding(household),
        summariser=_summariser(household, choice),
        vision=_vision(household, choice),
    )


def clamp(context: int, trained: int | None) -> int:
    return min(context, trained or context)


def longest_reply(context: int) -> int:
    return context // 2


def _vision(household: HouseholdNarrator, narrator: Choice) -> Vision:
    """The owner's word that a model can see is about the household's, and no other."""
    is_another = household.vision == Vision.TRUSTED and narrator.model != household.model
    return Vision.ASKED if is_another else Vision(household.vision)


def _embedding(household: HouseholdNarrator) -> Choice | None:
    if not household.embedding_kind:
        return None
    return Choice(
        Kind(household.embedding_kind),
        household.embedding_model,
        household.embedding_url,
        ca_file=household.ca_file,
        api_key=household.api_key if household.embedding_url == household.url else "",
    )


def _summariser(household: HouseholdNarrator, narrator: Choice) -> Choice | None:
    kind, model, url = household.summary_kind, household.summary_model, household.summary_url
    # Asking for the narrator's own model with another context length would reload it.
    if not kind or (kind, model, url) == (narrator.kind, narrator.model, narrator.url):
        return None
    return Choice(
        Kind(kind),
        model,
        url,
        clamp(narrator.context, household.summary_trained_context),
        household.ca_file,
        household.summary_api_key or (household.api_key if url == household.url else ""),
    )
