"""Reading a document from the database."""

from collections import defaultdict
from typing import Any

import msgspec
from django.db.models import QuerySet
from msgspec import Struct

from bundles import document
from bundles.crediting import credit
from bundles.pictures import load_cast
from memory.direction.models import Answer, Interval, Suggestion
from memory.world import events
from memory.world.models import Record, World
from stories.history.carrying import Row, passage_rows
from stories.history.line import snapshot
from stories.models import Scenario, Story, Wording
from stories.pictures import files

SETUP = ("title", "premise", "instructions", "persona", "authors_note")
Positions = dict[int | None, Any]  # For each passage's id, its position. None stays None.


def setup_of(source: document.Setup | Story | Scenario) -> dict[str, Any]:
    return {name: getattr(source, name) for name in SETUP}


@snapshot()
def load_story(story_id: int) -> document.Story:
    """As it stood at one moment, even if it is being played."""
    story = Story.objects.select_related("head").get(pk=story_id)
    rows = passage_rows(story.pk)
    passages, positions = _passages(story, rows)
    interval = Interval.objects.filter(story=story).values_list("turns", flat=True).first()
    characters = credit(story, passages, rows)
    return document.Story(
        **setup_of(story),
        created_at=story.created_at,
        language=story.language,
        narrator=_setting(story, "narrator", document.Narrator),
        art=_setting(story, "art", document.Art),
        lore=_parts(document.Card, story.cards.all()),
        characters=characters,
        head=positions[story.head.passage_id],
        branches=_parts(document.Branch, story.branches.all()),
        save_points=_anchored(document.SavePoint, story.save_points.all(), positions, "passage"),
        passages=passages,
        documents=_parts(document.Document, story.documents.all()),
        summaries=_anchored(document.Summary, story.summaries.all(), positions),
        memories=_anchored(document.Memory, story.memories.all(), positions),
        world=_world(story, positions),
        cover=story.cover,
        pictures=_anchored(document.Picture, story.pictures.all(), positions, "passage"),
        cast=load_cast(story, characters),
        direction=document.Direction(
            interval,
            _anchored(document.Answer, Answer.objects.filter(story=story), positions),
            _anchored(document.Suggestion, Suggestion.objects.filter(story=story), positions),
        ),
    )


def load_scenario(scenario: Scenario, *, picture: bool = True) -> document.Scenario:
    lists = ("description", "tags", "openings", "lore", "trackers", "portrait_of")
    looks = ("language", "art_style", "cast")
    fields = setup_of(scenario) | {name: getattr(scenario, name) for name in (*lists, *looks)}
    loaded = msgspec.convert(fields, document.Scenario)
    loaded.picture = files.read(scenario.picture) if picture else None
    return loaded


def _passages(story: Story, rows: list[Row]) -> tuple[list[document.Passage], Positions]:
    earlier = defaultdict(list)
    wordings = Wording.objects.filter(passage__story=story).order_by("number")
    for pk, text, replaced_at in wordings.values_list("passage", "text", "replaced_at"):
        earlier[pk].append(document.Wording(text, replaced_at))
    ids = story.branches.order_by("pk").values_list("pk", flat=True)
    branches = {pk: position for position, pk in enumerate(ids)}
    positions: Positions = {None: None}
    passages = []
    for position, row in enumerate(rows):
        positions[row.id] = position
        passage = document.Passage(
            position, positions[row.parent_id], row.kind, row.text, branches[row.branch_id]
        )
        passage.last_read, passage.read_depth = row.last_read, row.read_depth
        passage.created_at = row.created_at
        if row.id in earlier:
            passage.earlier = tuple(earlier[row.id])
        passages.append(passage)
    return passages, positions


def _parts[Part: Struct](shape: type[Part], rows: QuerySet[Any], **renamed: str) -> list[Part]:
    """One part for each row, from the columns that have its fields' names."""
    columns = [renamed.get(name, name) for name in shape.__struct_fields__]
    return [shape(*row) for row in rows.order_by("pk").values_list(*columns)]


def _anchored[Part: Struct](
    shape: type[Part], rows: QuerySet[Any], positions: Positions, anchor: str = "anchor"
) -> list[Part]:
    parts: list[Any] = _parts(shape, rows, passage=anchor)
    for part in parts:
        part.passage = positions[part.passage]
    return parts


def _world(story: Story, positions: Positions) -> document.World:
    world = World.of(story.pk)
    rows = Record.objects.filter(passage__story=story)
    records: list[Any] = _anchored(document.Record, rows, positions, "passage")
    for record in records:
        record.events = events.decode(record.events)
        record.suggestions = events.decode(record.suggestions)
        record.claims = events.decode(record.claims)
    return document.World(tuple(world.trackers.values()), records, world.extracts, world.corrected)


def _setting[Part: Struct](story: Story, name: str, shape: type[Part]) -> Part | None:
    own = getattr(story, name, None)
    part = own and msgspec.convert(own, shape, from_attributes=True)
    return None if part == shape() else part
