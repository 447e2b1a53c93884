"""Saying in a document who made each move, by name, since members belong to one household."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from bundles import document
from stories.history.carrying import Row
from stories.models import Story
from stories.players import maker, players_of


def credit(
    story: Story, passages: Sequence[document.Passage], rows: Sequence[Row]
) -> list[document.Character]:
    """Mark the passages, and return their characters. A story played alone names no member."""
    players = players_of(story)
    moves = {(row.author_id, row.made_as_id): row for row in rows if row.kind in document.INPUTS}
    makers = {who: maker(move, players) for who, move in moves.items()}
    cast = [player for player in players if player.character_id or player in makers.values()]
    is_solo = all(player.member_id == story.owner_id for player in cast)
    members = {} if is_solo else dict(User.objects.values_list("pk", "username"))
    places = {
        who: cast.index(by) for who, by in makers.items() if moves[who].made_as_id or not is_solo
    }
    for passage, by in zip(passages, rows, strict=True):
        passage.by_player = bool(by.author_id or by.made_by)
        passage.player = by.made_by or members.get(by.author_id or 0, "")
        if passage.kind in document.INPUTS:
            passage.character = places.get((by.author_id, by.made_as_id))
    if is_solo:
        return [document.Character(own.name, own.description) for own in story.characters.all()]
    return [document.Character(each.name, each.description, each.member) for each in cast]
