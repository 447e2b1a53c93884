"""Writing a document to the database."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import OperationalError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec.structs import asdict, replace

from bundles import document
from bundles.checking import check
from bundles.loading import setup_of
from bundles.pictures import Sources, bringing
from memory.direction.models import Answer, Interval, Suggestion
from memory.lore import cards
from memory.lore.models import Card
from memory.recall import indexing, sources
from memory.recall.models import Memory
from memory.summaries.models import Summary
from memory.world import events, state, trackers
from memory.world.models import Record, World
from stories import bulk
from stories.history.carrying import Planted, plant
from stories.history.line import Line
from stories.models import Character, SavePoint, Scenario, Story
from stories.pictures import files

INDEX_STEPS = 6  # A few hundred turns. The server indexes the rest in the background.


def store_story(source: document.Story, owner: User, pictures: Sources | None = None) -> Story:
    """Check it all, then write it all in one transaction. Raises `BadFile`."""
    source = check(source)
    story = Story(owner=owner, created_at=source.created_at or timezone.now(), **setup_of(source))
    story.language = source.language
    with bringing(source, pictures or {}) as brought, transaction.atomic():
        characters = [_character(story, each) for each in source.characters]
        tree = plant(story, source.passages, source.branches, source.head, characters)
        brought.store(story, source, tree.first_id, characters)
        _save_points(story, source.save_points, tree)
        _lore(story, source.lore)
        for attached in source.documents:
            sources.add(story, attached.name, attached.text)
        _summaries(story, source.summaries, tree)
        _memories(story, source.memories, tree)
        _world(story, source.world, tree)
        _direction(story, source.direction, tree)
        for name in ("narrator", "art"):
            if setting := getattr(source, name):
                # These models lie above this package, so they are reached through the story.
                model = getattr(Story, name).related.related_model
                model.objects.create(story=story, **asdict(setting))
    # The story is whole. What follows is caches, which play would otherwise have to wait for.
    with suppress(OperationalError):
        if source.world.records:
            with transaction.atomic():
                state.at(Line(story.pk, tree.places[source.head].depth), keep=True)
        for _step in range(INDEX_STEPS):
            if not indexing.index(story.pk):
                break
    return story


def store_scenario(
    source: document.Scenario, owner: User, pictures: Sources | None = None
) -> Scenario:
    """Its picture, if it has one, must have come from `cleaning.clean`."""
    source = check(source)
    with bringing(source, pictures or {}) as brought, transaction.atomic():
        brought.confirm()
        cast = [replace(one, portrait=brought.kept.get(one.portrait, "")) for one in source.cast]
        return Scenario.objects.create(
            owner=owner,
            description=source.description,
            tags=source.tags,
            portrait_of=source.portrait_of,
            language=source.language,
            art_style=source.art_style,
            cast=msgspec.to_builtins(cast),
            openings=source.openings,
            lore=msgspec.to_builtins(source.lore),
            trackers=msgspec.to_builtins(source.trackers),
            picture=files.keep(source.picture) if source.picture else "",
            **setup_of(source),
        )


def join_lore(lore: document.Lore, story: Story) -> None:
    lore = check(lore)
    with transaction.atomic():
        if story.cards.count() + len(lore.cards) > document.MOST_CARDS:
            cause = _("The story would have more than %(most)s cards.")
            raise document.BadFile(cause % {"most": document.MOST_CARDS})
        _lore(story, lore.cards)


def _character(story: Story, carried: document.Character) -> Character:
    """A player's name is only a name: it is never matched with a member's."""
    return Character(
        story=story,
        member=None if carried.player else story.owner,
        played_by=carried.player,
        name=carried.name,
        description=carried.description,
    )


def _lore(story: Story, lore: Iterable[document.Card]) -> None:
    cards.add(story, (Card(**asdict(card)) for card in lore))


def _save_points(story: Story, points: list[document.SavePoint], tree: Planted) -> None:
    now = timezone.now()
    rows = (
        (story.pk, tree.first_id + point.passage, point.name, bulk.stamp(point.created_at or now))
        for point in points
    )
    bulk.insert(SavePoint, "story_id passage_id name created_at", rows)


def _summaries(story: Story, summaries: list[document.Summary], tree: Planted) -> None:
    rows = (
        (
            *(story.pk, tree.first_id + s.passage, *tree.places[s.passage][:2], s.first_depth),
            *(s.first_turn, s.is_rollup, s.edited, s.flagged, s.rebuild, s.read_to, 0, s.text),
        )
        for s in summaries
    )
    columns = "story_id anchor_id depth turn first_depth first_turn is_rollup edited flagged"
    bulk.insert(Summary, f"{columns} rebuild read_to version text", rows)


def _memories(story: Story, memories: list[document.Memory], tree: Planted) -> None:
    rows = (
        (
            *(story.pk, None if m.passage is None else tree.first_id + m.passage, m.first_depth),
            *(m.pinned, m.forgotten, m.drawn, m.text, 1, False),
        )
        for m in memories
    )
    columns = "story_id anchor_id first_depth pinned forgotten drawn text version indexed"
    bulk.insert(Memory, columns, rows)


def _world(story: Story, world: document.World, tree: Planted) -> None:
    World.objects.create(
        story=story,
        extracts=world.extracts,
        definitions=trackers.encode(world.trackers),
        corrected=world.corrected,
    )
    rows = (
        (
            *(tree.first_id + r.passage, events.encode(r.events), events.encode(r.suggestions)),
            *(events.encode(r.claims), r.status, r.sound, r.owed),
        )
        for r in world.records
    )
    bulk.insert(Record, "passage_id events suggestions claims status sound owed", rows)


def _direction(story: Story, direction: document.Direction, tree: Planted) -> None:
    def anchored(part: document.Answer | document.Suggestion) -> dict[str, Any]:
        fields = asdict(part)
        at = fields.pop("passage")
        return fields | {"anchor_id": tree.first_id + at, "depth": tree.places[at].depth}

    if direction.interval is not None:
        Interval.objects.create(story=story, turns=direction.interval)
    Answer.objects.bulk_create(Answer(story=story, **anchored(a)) for a in direction.answers)
    Suggestion.objects.bulk_create(
        Suggestion(story=story, **anchored(offer)) for offer in direction.suggestions
    )
