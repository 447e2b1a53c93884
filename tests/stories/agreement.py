"""What must hold after every step of random play."""

from hypothesis.stateful import RuleBasedStateMachine, invariant

from stories.history import checking, moves, storylines
from stories.models import LineStep, Wording


class Agreement(RuleBasedStateMachine):
    """Compares the story of `player` with the model `plain`. Every text in them is unique."""

    @invariant()
    def the_tree_holds_all_that_was_written_and_not_discarded(self):
        columns = [
            "text",
            "parent__text",
            "kind",
            "depth",
            "turn",
            "take",
            "last_read",
            "continued",
        ]
        assert sorted(self.passages.filter(depth__gt=0).values_list(*columns)) == sorted(
            (
                *(n.text, n.parent.text, n.kind, n.depth, n.turn),
                *(n.parent.takes.index(n) + 1, n.parent.last_read is n, bool(n.takes)),
            )
            for n in self.plain.root.family[1:]
        )
        earlier = Wording.objects.filter(passage__story=self.player.story)
        assert set(earlier.values_list("passage__text", "number", "text")) == {
            (node.text, number, text)
            for node in self.plain.root.family
            for number, text in enumerate(node.wordings[:-1], 1)
        }
        assert set(self.player.story.save_points.values_list("name", "passage__text")) == {
            (name, node.text) for name, node in self.plain.save_points
        }

    @invariant()
    def the_index_is_what_parents_and_last_read_marks_give(self):
        steps = LineStep.objects.filter(story=self.player.story).order_by("depth")
        assert list(steps.values_list("depth", "passage__text")) == [
            (depth, node.text) for depth, node in enumerate(self.plain.line)
        ]

    @invariant()
    def the_doctor_finds_nothing_wrong(self):
        assert checking.faults(self.player.story.pk) == []

    @invariant()
    def the_head_and_the_controls_agree(self):
        plain, now = self.plain, self.player.now
        assert (now.head.passage.text, now.head.version) == (plain.head.text, self.version)
        assert plain.head in plain.line and not plain.head.reply
        assert moves.can_undo(now) == (plain.head.turn > 1)
        assert moves.can_redo(now) == (plain.head is not plain.line[-1])
        assert bool(now.running) == bool(plain.running)
        assert (now.failed and now.failed.text) == (plain.failure and plain.failure.words)

    @invariant()
    def branches_and_their_departure_marks_agree(self):
        members = {}
        for branch_id, text in self.passages.values_list("branch", "text"):
            members.setdefault(branch_id, set()).add(text)
        kept = set(storylines.kept(self.player.story.pk).values_list("pk", flat=True))
        real = {}
        for pk, left_at, *facts in self.player.story.branches.values_list(
            "pk", "left_at", "left_depth", "forked_from__text", "depth"
        ):
            assert (left_at is None) == (facts[0] is None)
            real[frozenset(members[pk])] = (*facts, pk in kept)
        plain_kept = self.plain.kept
        assert real == {
            frozenset(node.text for node in nodes): (
                run.mark,
                run.forked_from and run.forked_from.text,
                max(node.depth for node in nodes),
                run in plain_kept,
            )
            for run, nodes in self.plain.runs.items()
        }
