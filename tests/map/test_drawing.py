"""After random play, what the map shows is checked against a plain walk of parents."""

import random
from contextlib import suppress
from itertools import count, zip_longest

import pytest
from django.db import transaction

from stories.history import line
from stories.history.change import Refused
from stories.history.storylines import kept
from stories.history.survey import survey
from tests.factories import Player
from tests.map.reading import every_view, look

pytestmark = pytest.mark.django_db


def play_at_random(seed, steps):
    chance, words = random.Random(seed), (f"p{number}" for number in count())
    player = Player(opening="p")

    def shown():
        return chance.choice(player.now.line.run(1))

    def cut_short():
        player.send(next(words))
        player.stream(next(words))
        player.go_to(shown())

    def unanswered():
        player.send(next(words))
        player.stop()

    def rewrite():
        passage = shown()
        player.rewrite(passage, next(words), reply=next(words) if passage.is_input else None)

    moves = {
        lambda: player.send(next(words), reply=next(words)): 12,
        lambda: player.carry_on(next(words)): 2,
        lambda: player.undo(chance.randint(1, 3)): 4,
        lambda: player.retry(reply=next(words)): 3,
        lambda: player.retry(shown(), reply=next(words)): 2,
        lambda: player.go_to(chance.choice(player.story.passages.filter(depth__gt=0))): 4,
        lambda: player.save_point(next(words), shown()): 2,
        lambda: player.kept and player.reopen(chance.choice(player.kept)): 1,
        lambda: player.kept and player.discard(chance.choice(player.kept)): 0.5,
        rewrite: 1,
        cut_short: 1,
        unanswered: 1,
    }
    for move in chance.choices(list(moves), list(moves.values()), k=steps):
        with suppress(Refused):
            move()
    return player


class Tree:
    def __init__(self, player):
        self.passages = player.story.passages.in_bulk()
        self.paths = {0: self.path_to(line.tip(player.story.pk))}
        self.read_turns = {}
        for branch in player.kept:
            deepest = list(branch.passages.filter(depth=branch.depth))
            self.paths[branch.pk] = self.path_to(
                max(deepest, key=lambda take: (take.last_read, take.pk))
            )
            with transaction.atomic():
                player.reopen(branch)
                self.read_turns[branch.pk] = player.now.head.passage.turn
                transaction.set_rollback(True)

    def path_to(self, passage):
        path = [passage]
        while path[-1].parent_id:
            path.append(self.passages[path[-1].parent_id])
        return path[::-1]

    def path(self, drawn):
        return self.paths[drawn]

    def own(self, drawn, other):
        """The passages of one line from where it parts from another."""
        pairs = zip_longest(self.path(drawn), self.path(other))
        return [mine for mine, theirs in pairs if mine and mine != theirs]


def check_lines(rows, tree):
    lanes = {0: rows[0].uprights[0]}
    for row in rows:
        assert len(set(row.uprights.values())) == len(row.uprights), "Two lines share a lane."
        assert all(lanes[drawn] == x for drawn, x in row.uprights.items()), "A line jumps."
        for drawn, (start, end) in row.curves.items():
            parent = next(each for each in reversed(lanes) if lanes[each] == start)
            assert row.turn == tree.own(drawn, parent)[0].turn
            assert not any(start < x <= end for x in row.uprights.values()), "Two lines cross."
        lanes |= {drawn: end for drawn, (_, end) in row.curves.items()}


@pytest.mark.parametrize("seed", [0, 1, 121, 123, 142])
def test_a_survey_from_any_depth_agrees_with_the_whole_about_what_forks_there(seed):
    story = play_at_random(seed, steps=130).story
    whole = survey(story.pk).forks
    depths = dict(kept(story.pk).values_list("pk", "forked_from__depth"))

    assert len(whole) > 3 and set(depths) == set(whole)
    for pk, depth in depths.items():
        fork = survey(story.pk, depth or 0).forks[pk]
        assert (fork.turn, fork.first_depth) == (whole[pk].turn, whole[pk].first_depth)


# In the last three, a storyline forks from the very take on which its parent ends.
@pytest.mark.parametrize("seed", [*range(6), 121, 123, 142])
def test_the_drawing_is_true_to_the_tree(client, seed):
    player = play_at_random(seed, steps=130)
    tree, head = Tree(player), player.now.head
    points = {point.name: point.passage for point in player.story.save_points.all()}
    ends, saved = set(), set()

    for rows, _ in every_view(client, player.story):
        check_lines(rows, tree)
        assert [row.turn for row in rows] == sorted(row.turn for row in rows)
        turns = {(row.kind, row.on): row.turn for row in rows}
        assert turns["head", 0] == head.passage.turn
        assert turns.get(("tip", 0), head.passage.turn) == tree.path(0)[-1].turn
        for row in rows:
            if row.kind == "end":
                ends.add(row.on)
                assert row.turn == tree.path(row.on)[-1].turn
                assert row.title in [passage.text for passage in tree.own(row.on, 0)]
                assert turns.get(("left", row.on), row.turn) == tree.read_turns[row.on]
            elif row.kind == "save":
                saved.add(row.title)
                passage = points[row.title]
                assert row.turn == passage.turn
                is_on_line = row.on == 0 and "another take" not in row.facts
                assert is_on_line == (passage in tree.path(0))
                assert tree.passages[passage.parent_id] in tree.path(row.on)

    assert ends == {branch.pk for branch in player.kept} != set()
    assert saved == set(points)
    assert player.now.head.version == head.version


@pytest.mark.parametrize("seed", range(20, 23))
def test_a_comparison_holds_all_of_both_lines_from_where_they_part(client, seed):
    player = play_at_random(seed, steps=90)
    tree = Tree(player)

    assert player.kept
    for branch in player.kept:
        address, kept, current = f"map/storylines/{branch.pk}/?compare", [], []
        while address:
            page = look(client, player.story, address)
            kept += [words.text(strip=True) for words in page.css(".kept .prose")]
            current += [words.text(strip=True) for words in page.css(".current .prose")]
            later = page.css_first("#map-turns-later:not([disabled])")
            address = later and later.attributes["data-look"]
        assert kept == [passage.text for passage in tree.own(branch.pk, 0)]
        assert current == [passage.text for passage in tree.own(0, branch.pk)]
