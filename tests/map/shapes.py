"""Tangled stories, for the map's tests and its benchmark."""

import random
from datetime import timedelta
from itertools import count

from django.utils import timezone

from bundles.builder import Builder
from bundles.document import ROOT
from stories.history.carrying import plant
from stories.models import Story
from storyteller.household.owner import owner
from tests.factories import Player, build_story


def forked(turns, at, *, longest=1, prose=None, inputs=None):
    """A line of `turns` turns, and a kept storyline that parts from it in each turn of `at`."""
    prose = prose or (f"The tale goes on ({n})." for n in count(1))
    inputs = inputs or (f"I press on ({n})." for n in count(1))
    tree, chance = Builder(), random.Random(1)

    def play(after):
        return tree.add(tree.add(after, "do", next(inputs)), "narration", next(prose))

    line = [ROOT, tree.add(ROOT, "opening", next(prose))]
    while len(line) <= turns:
        line.append(play(line[-1]))
    for turn in at:
        end = play(line[turn - 1])
        left_at = timezone.now() - timedelta(hours=chance.random() * 200)
        tree.storyline(end - 1, left_at=left_at, left_depth=tree.depths[end] - 2)
        for _ in range(chance.randrange(longest)):
            end = play(end)
    built = tree.story("", head=line[-1])
    story = Story(title="The Lighthouse", owner=owner())
    plant(story, built.passages, built.branches, built.head)
    return story


def nested(turns, forks, **options):
    """Each kept storyline forks from the one before, as the first of them all is current."""
    player = Player(build_story(turns, forks=forks, **options))
    player.reopen(player.story.branches.earliest("pk"))
    return player.story
