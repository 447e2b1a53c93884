"""Finding the passage at a branch and a depth, which is how AI-DnD names a place."""

from bisect import bisect_left, bisect_right

from bundles.document import ROOT


class Run:
    """One branch's own live actions. Depths are AI-DnD's, which can have gaps."""

    def __init__(self, parent: Run | None = None, fork_depth: int = -1) -> None:
        self.depths: list[int] = []
        self.passages: list[int] = []
        self.base, self.base_depth = ROOT, -1
        # `_above` is where its base was found. `_jump` skips ahead up that chain, as in a
        # skew-binary list, so that thousands of nested forks are searched in logarithmic time.
        self._above = self._jump = self
        self._level = 0
        if parent:
            self.base, self.base_depth, owner = parent._find(fork_depth)
            self._above, self._level, far = owner, owner._level + 1, owner._jump
            even = owner._level - far._level == far._level - far._jump._level
            self._jump = far._jump if even else owner

    @property
    def end(self) -> int:
        return self.passages[-1] if self.passages else self.base

    @property
    def end_depth(self) -> int:
        return self.depths[-1] if self.depths else self.base_depth

    def append(self, depth: int, passage: int) -> None:
        self.depths.append(max(depth, self.base_depth + 1))
        self.passages.append(passage)

    def at(self, depth: int) -> int:
        """The last passage of its transcript that is no deeper than this."""
        return self._find(depth)[0]

    def own_from(self, depth: int) -> int | None:
        """The first of its own passages that is at least this deep."""
        position = bisect_left(self.depths, depth)
        return self.passages[position] if position < len(self.passages) else None

    def _find(self, depth: int) -> tuple[int, int, Run]:
        run = self
        while run._level and run.base_depth > depth:
            run = run._jump if run._jump.base_depth > depth else run._above
        if count := bisect_right(run.depths, depth):
            return run.passages[count - 1], run.depths[count - 1], run
        return run.base, run.base_depth, run
