"""AI-DnD's adventures: a tree in v2, and one line with variants in v1."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from django.utils.translation import gettext as _
from msgspec import Meta, Raw, Struct

from bundles.document import MOST_PASSAGES, ROOT, BadFile, Reading, Scenario
from bundles.files import parse_part
from bundles.foreign import ai_dungeon, dates, lore
from bundles.foreign.ai_dnd import scenario, stats
from bundles.foreign.ai_dnd.lineage import Run
from bundles.foreign.fields import Account, Fields, label, tidy
from bundles.foreign.tree import Tree, story_so_far
from stories import limits

V1, V2 = "ai-dnd-adventure-v1", "ai-dnd-adventure-v2"
MOST_BRANCHES = 100_000


class Action(Struct):
    """A struct, since a long story has several hundred thousand."""

    text: Annotated[str, Meta(max_length=limits.PASSAGE)] | None = None
    type: str | None = None
    branch: int | None = None
    depth: Annotated[int, Meta(ge=0)] | None = None
    live: bool | None = None
    createdAt: str | float | None = None
    reasoning: str | None = None
    worldStateAfter: Raw = Raw(b"null")


Takes = list[tuple[int, Action]]  # Each with its position in the file.
_Actions: Any = Annotated[list[Action | None], Meta(max_length=MOST_PASSAGES)] | None


def read(file: Fields, account: Account, scenarios: Sequence[Scenario]) -> Reading:
    is_v1 = file.text("format") == V1
    branches = list(file.rows("branches", most=MOST_BRANCHES)) or [Fields({})]
    tree, runs, copies = Tree(account), list[Run](), dict[int, tuple[bytes, str]]()
    own_takes = _by_branch(_v1_actions(file) if is_v1 else _actions(file), len(branches), account)
    for branch, own in zip(branches, own_takes, strict=True):
        run = _fork(branch, runs)
        if own and min(own) <= run.base_depth:
            account.say(
                _("A branch overlapped what it inherits, so its own turns come after that.")
            )
        for depth in sorted(own):
            run.append(depth, _add_takes(own[depth], run.end, tree, copies))
        if run.passages:
            _name(branch, run, run.passages[0] if runs else ROOT, tree)
        runs.append(run)
    for number, (branch, run) in enumerate(zip(branches, runs, strict=True), 1):
        if run.end != ROOT and (run.end in tree.continued or not run.passages):
            tree.mark(run.end, branch.text("name") or _("Branch %(number)s") % {"number": number})
            account.say(_("A branch that is wholly part of another became a save point."))

    current = _run(file.get("headBranch"), runs)
    head = _head(file, current)
    tree.read_to(current.end)
    # A manual edit changes only the current values, and not the newest action's copy.
    if stats.values(now := file.encoded("worldState"), "worldState"):
        copies[head] = now, "worldState"
    _memories(file, runs, tree)

    cards, summaries = list(ai_dungeon.cards(file)), []
    if summary := file.text("storySummary"):
        if len(runs) == 1 and current.end != ROOT:
            summaries.append(story_so_far(summary, _summarised_to(file, current, is_v1)))
        else:
            cards.append(lore.switched_off(_("Summary from AI-DnD"), summary))
            account.say(_("Its summary may mix storylines, so it is a lore card, switched off."))
    setup = scenario.setup(file, account)
    if head == ROOT and current.end != ROOT:  # Undo never empties our transcript.
        head = current.end
        while parent := tree.passages[head].parent:
            head = parent
    story = tree.story(
        **setup,
        head=head or None,
        lore=lore.fitted(cards, account),
        summaries=summaries,
        memories=tree.memories,
        save_points=tree.save_points,
        world=stats.world(tree.passages, copies, setup["title"], scenarios, account),
    )
    return Reading(account.file, _("AI-DnD adventure"), story, account.notes)


def _actions(file: Fields) -> Iterator[tuple[int, Action]]:
    actions = parse_part(file.encoded("actions"), _Actions, place="actions", strict=False)
    return ((position, action) for position, action in enumerate(actions or ()) if action)


def _v1_actions(file: Fields) -> Iterator[tuple[int, Action]]:
    for position, row in enumerate(file.rows("actions")):
        index = row.whole("index")
        variants = list(row.rows("variants")) or [row]
        shown = max(0, min(row.whole("variantIndex") or 0, len(variants) - 1))
        for number, variant in enumerate(variants):
            action = Action(variant.text("text"), row.text("type"), live=number == shown)
            action.depth = position if index is None else max(index, 0)
            action.createdAt, action.reasoning = (
                variant.text("createdAt"),
                variant.text("reasoning"),
            )
            yield position, action


def _by_branch(
    actions: Iterator[tuple[int, Action]], branches: int, account: Account
) -> list[dict[int, Takes]]:
    """For each branch, its takes at each depth."""
    found: list[dict[int, Takes]] = [{} for _branch in range(branches)]
    reasoned = False
    for position, action in actions:
        action.text = tidy(action.text or "").strip()
        if not action.text:
            continue
        branch = action.branch or 0
        if not 0 <= branch < branches:
            cause = _("Its branch, %(branch)s, is missing.") % {"branch": branch}
            raise BadFile(cause, f"actions[{position}]")
        if action.depth is None:
            raise BadFile(_("It has no depth."), f"actions[{position}]")
        found[branch].setdefault(action.depth, []).append((position, action))
        reasoned = reasoned or bool(action.reasoning)
    if reasoned:
        account.say(_("The model’s reasoning was left out."))
    return found


def _fork(branch: Fields, earlier: list[Run]) -> Run:
    parent, depth = branch.whole("parent"), branch.whole("forkDepth")
    if parent is None:
        return Run()
    if not 0 <= parent < len(earlier):
        cause = _("Branch %(parent)s is missing, or comes later, which could make a cycle.")
        raise branch.refuse("parent", cause % {"parent": parent})
    if depth is None:
        raise branch.refuse("forkDepth", _("A branch with a parent must say where it forks."))
    return Run(earlier[parent], depth)


def _add_takes(takes: Takes, parent: int, tree: Tree, copies: dict[int, tuple[bytes, str]]) -> int:
    """Returns the live one."""
    live = next((action for _position, action in takes if action.live is not False), takes[0][1])
    for position, action in takes:
        take = ai_dungeon.take(
            action.type or "", action.text or "", dates.parse(action.createdAt, tree.account)
        )
        passage = tree.take(parent, take, action is live)
        if len(action.worldStateAfter) > len(b"null"):
            copies[passage] = bytes(action.worldStateAfter), f"actions[{position}].worldStateAfter"
        if action is live:
            shown = passage
    return shown


def _name(branch: Fields, run: Run, first: int, tree: Tree) -> None:
    depth = branch.whole("supersededDepth")
    tree.storyline(
        first,
        label(branch.text("name")),
        left_at=dates.parse(branch.get("supersededAt"), tree.account),
        left_depth=None if depth is None else tree.depths[run.at(depth)],
    )


def _run(number: object, runs: list[Run]) -> Run:
    """As in AI-DnD, a number that names no branch means the first."""
    text = str(number).removesuffix(".0")
    known = text.isdecimal() and len(text) < 10 and int(text) < len(runs)
    return runs[int(text) if known else 0]


def _head(file: Fields, run: Run) -> int:
    depth = file.get("headDepth")
    if depth is None:
        return run.end
    if type(depth) is not int or not -1 <= depth <= run.end_depth:
        cause = _("It must be a whole number from -1 to %(end)s, where the head’s branch ends.")
        raise file.refuse("headDepth", cause % {"end": run.end_depth})
    return run.at(depth)


def _memories(file: Fields, runs: list[Run], tree: Tree) -> None:
    for row in file.rows("memories"):
        run, start = _run(row.get("branch"), runs), row.whole("sourceStart")
        # Never an earlier passage than its own, since other storylines may share that one.
        passage = run.own_from(row.whole("depth", "sourceEnd") or 0)
        strays = passage is None and run.end in tree.continued
        if strays:
            tree.account.say(_("A memory whose turn is gone came in as forgotten."))
        tree.remember(
            row.text("text"),
            passage or run.end,
            None if start is None else run.at(start),
            pinned=row.flag("pinned"),
            forgotten=row.flag("forgotten") or strays,
        )


def _summarised_to(file: Fields, run: Run, is_v1: bool) -> int:
    """The last passage that the summary read, or the tip if the file does not say."""
    if is_v1:
        count = file.whole("summaryCursor") or 0
        return run.passages[count - 1] if 0 < count <= len(run.passages) else run.end
    depth = file.part("summaryCursor").whole("depth")
    return run.end if depth is None or depth < 0 else run.own_from(depth) or run.end
