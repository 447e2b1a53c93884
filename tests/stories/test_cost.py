"""A command costs the same however long, forked or retried the story is.

Cost is counted in queries and in steps of SQLite's virtual machine. Unlike time these are exact,
and a query plan that scans shows at once.
"""

from contextlib import contextmanager, suppress

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stories.erasing import erase
from stories.history import line, storylines
from stories.history.correcting import UnseenStory
from stories.models import Story
from tests.factories import Player, build_story
from tests.steps import sqlite_steps

pytestmark = pytest.mark.django_db

# With the Player's own look-ups and, for a write, the transaction that accepts the reply.
QUERIES = {
    "correct": 10,
    "undo": 7,
    "redo": 8,
    "retry": 29,
    "step": 20,
    "restore": 6,
    "return": 6,
    "send": 25,
    "fork": 30,
    "reopen": 24,
    "kept": 1,
    "read": 2,
}


@contextmanager
def counted(costs, name):
    with sqlite_steps() as steps, CaptureQueriesContext(connection) as queries:
        yield
    costs[name] = len(queries), len(steps)


def costs_of(story):
    player, costs = Player(story), {}
    opening, tip = player.now.line.at(1), player.now.head.passage
    commands = {
        "correct": lambda: player.correct(opening, "Better."),
        "undo": player.undo,
        "redo": player.redo,
        "retry": lambda: player.retry(reply="Again."),
        "step": lambda: player.step_to(tip),
        "restore": lambda: player.go_to(opening),
        "return": lambda: player.go_to(tip),
        "send": lambda: player.play("a"),
        "fork": lambda: player.retry(tip, reply="Instead."),
        "reopen": lambda: player.reopen(tip.branch),
        "kept": lambda: list(storylines.kept(story.pk)[:10]),
        "read": lambda: list(line.with_takes(player.now.line.passages(tip.depth - 40))),
    }
    for name, command in commands.items():
        with counted(costs, name), suppress(UnseenStory):
            command()
    return costs


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ({"turns": 30}, {"turns": 5000}),
        ({"turns": 30, "forks": 15}, {"turns": 3000, "forks": 1500}),
        ({"turns": 30, "takes": 3}, {"turns": 30, "takes": 5000}),
    ],
    ids=["turns", "forks", "takes"],
)
def test_commands_cost_no_more_in_a_large_story(small, large):
    before = costs_of(build_story(**small))
    after = costs_of(build_story(**large))

    for name, (queries, steps) in after.items():
        assert queries <= QUERIES[name], name
        assert steps <= before[name][1] * 1.2, name


def test_erasing_a_story_takes_as_many_queries_whatever_its_length():
    costs = {}
    for turns in (10, 3000):
        story = build_story(turns, forks=turns // 2)
        with counted(costs, turns):
            erase(Story.objects.filter(pk=story.pk))

    assert costs[10][0] == costs[3000][0]
    assert not Story.objects.exists()
