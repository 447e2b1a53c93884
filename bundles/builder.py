"""Making a story's tree from parents alone, for formats that have no branches like ours."""

from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from bundles.document import INPUTS, MOST_PASSAGES, ROOT, BadFile, Branch, Kind, Passage, Story


class Builder:
    """`add` each passage after its parent, starting from `ROOT`, then call `story` once."""

    def __init__(self) -> None:
        self.passages = [Passage(ROOT, None, "root", "")]
        self.depths = [0]
        self._read: dict[int, int] = {}
        self._chosen: set[int] = set()
        self._starts: dict[int, Branch] = {ROOT: Branch()}

    def add(
        self,
        parent: int,
        kind: Kind,
        text: str,
        *,
        last_read: bool = False,
        created_at: datetime | None = None,
    ) -> int:
        """Returns its id. Of several takes, the newest is last read unless another says so."""
        new = len(self.passages)
        if new >= MOST_PASSAGES:
            raise BadFile(_("It has more than %(most)s passages.") % {"most": MOST_PASSAGES})
        by_player = kind in INPUTS or kind == "adjustment"
        # SQLite takes a NUL for the end of the text.
        text = text.replace("\0", "")
        self.passages.append(
            Passage(new, parent, kind, text, by_player=by_player, created_at=created_at)
        )
        self.depths.append(self.depths[parent] + 1)
        if last_read:
            self._chosen.add(parent)
        if last_read or parent not in self._chosen:
            self._read[parent] = new
        return new

    def storyline(
        self,
        first: int,
        name: str = "",
        *,
        left_at: datetime | None = None,
        left_depth: int | None = None,
    ) -> None:
        """Start a storyline at this passage, even a lone take. `ROOT` starts the first one.

        Unless this is called, one starts wherever a second take has a continuation.
        """
        marked = left_at is not None and left_depth is not None
        self._starts[first] = Branch(name, left_at, left_depth) if marked else Branch(name)

    def read_to(self, passage: int) -> None:
        """Run the line through this passage, by marking it and its ancestors as last read."""
        while (parent := self.passages[passage].parent) is not None:
            self._read[parent] = passage
            passage = parent

    def story(self, title: str, *, head: int | None = None, **fields: Any) -> Story:
        """The head's line is made current. With no head, it rests at the tip."""
        passages = self.passages
        if head is None:
            head = ROOT
            while head in self._read:
                head = self._read[head]
        self.read_to(head)
        # The head never rests inside a turn.
        reply = self._read.get(head)
        if reply and passages[head].kind in INPUTS and passages[reply].kind == "narration":
            head = reply
        return Story(title=title, head=head, branches=self._branch(), passages=passages, **fields)

    def _branch(self) -> list[Branch]:
        # Of each parent's takes, the first that is continued carries the run on.
        heirs: dict[int | None, int] = {}
        for passage in self.passages:
            if passage.id in self._read and passage.id not in self._starts:
                heirs.setdefault(passage.parent, passage.id)
        branches = [self._starts[ROOT]]
        runs = {ROOT: 0}  # For each parent, the branch of its heir and its lone takes.

        def fork(branch: Branch) -> int:
            branches.append(branch)
            return len(branches) - 1

        for passage in self.passages[1:]:
            here, parent = passage.id, passage.parent or ROOT
            passage.last_read = self._read[parent] == here
            if here in self._starts:
                passage.branch = fork(self._starts[here])
            elif here in self._read and heirs[parent] != here:
                passage.branch = fork(Branch())
            else:
                passage.branch = runs[parent]
            if here in self._read:
                runs[here] = passage.branch
        return branches
