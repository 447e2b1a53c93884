"""Saying in a document who made each move, by name, since members belong to one household."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User

from bundles import document
from stories.models import Story
from stories.players import maker, players_of


class Made(NamedTuple):
    author_id: int | None
    made_by: str
    made_as_id: int | None


def credit(
    story: Story, passages: Sequence[document.Passage], made: Sequence[Made]
) -> list[document.Character]:
    """Mark the passages, and return their characters. A story played alone names no member."""
    players = players_of(story)
    moves = {m for p, m in zip(passages, made, strict=True) if p.kind in document.INPUTS}
    makers = {move: maker(move, players) for move in moves}
    cast = [player for player in players if player.character_id or player in makers.values()]
    is_solo = all(player.member_id == story.owner_id for player in cast)
    members = {} if is_solo else dict(User.objects.values_list("pk", "username"))
    places = {m: cast.index(by) for m, by in makers.items() if m.made_as_id or not is_solo}
    for passage, by in zip(passages, made, strict=True):
        passage.by_player = bool(by.author_id or by.made_by)
        passage.player = by.made_by or members.get(by.author_id or 0, "")
        if passage.kind in document.INPUTS:
            passage.character = places.get(by)
    if is_solo:
        return [document.Character(own.name, own.description) for own in story.characters.all()]
    return [document.Character(each.name, each.description, each.member) for each in cast]
