"""The rules of history in their plainest form: objects in memory, and walks along parents."""

from dataclasses import dataclass, field

INPUTS = ("do", "say", "story")


class No(Exception):
    """The rules refuse the command."""


@dataclass(eq=False)
class Run:
    """A branch."""

    forked_from: Node | None
    mark: int | None = None


@dataclass(eq=False, repr=False)
class Node:
    parent: Node | None
    kind: str
    wordings: list
    run: Run
    takes: list = field(default_factory=list)
    last_read: Node | None = None
    bookmark: Node | None = None  # Where the head was, when the line that ends here was left.

    def __repr__(self):
        return self.text or "root"

    @property
    def text(self):
        return self.wordings[-1]

    @property
    def path(self):
        return [*self.parent.path, self] if self.parent else [self]

    @property
    def depth(self):
        return len(self.path) - 1

    @property
    def is_reply(self):
        return self.kind == "narration" and self.parent.kind in INPUTS

    @property
    def turn(self):
        return sum(not node.is_reply for node in self.path[1:])

    @property
    def reply(self):
        return self.last_read if self.last_read and self.last_read.is_reply else None

    @property
    def family(self):
        return [self, *(node for take in self.takes for node in take.family)]


@dataclass
class Asked:
    parent: Node
    replaces: Node | None
    at: Node
    words: str = ""
    failed: bool = False


class PlainStory:
    def __init__(self):
        self.root = self.head = Node(None, "root", [""], Run(None))
        self.asked = None
        self.save_points = []

    @property
    def line(self):
        line = [self.root]
        while line[-1].last_read:
            line.append(line[-1].last_read)
        return line

    @property
    def shown(self):
        return self.head.path[1:]

    @property
    def runs(self):
        runs = {}
        for node in self.root.family:
            runs.setdefault(node.run, []).append(node)
        return runs

    def ends(self, run):
        nodes = self.runs[run]
        deepest = max(node.depth for node in nodes)
        return [node for node in nodes if node.depth == deepest]

    @property
    def kept(self):
        return [run for run in self.runs if not set(self.ends(run)) & set(self.line)]

    @property
    def running(self):
        return self.asked if self.asked and not self.asked.failed else None

    @property
    def failure(self):
        asked = self.asked
        return asked if asked and asked.failed and asked.at is self.head else None

    # Moving

    def _read(self, target):
        before = self.line
        if target not in before:
            before[-1].bookmark = self.head
            for node in target.path[1:]:
                node.parent.last_read = node
            for run in self.runs:
                was, now = _reach(run, before), _reach(run, self.line)
                if now < was:
                    run.mark = now if run.mark is None else min(run.mark, now)
                elif run.mark is not None and now > run.mark:
                    run.mark = None
        self.head = target.reply or target

    def go_to(self, target):
        if self.running:
            self._settle(self.asked.words, read=False)
        self._read(target)

    def undo(self):
        if self.head.turn <= 1:
            raise No
        self.go_to([node for node in self.shown if node.turn < self.head.turn][-1])

    def redo(self):
        if self.head is self.line[-1]:
            raise No
        self.go_to(self.head.last_read)

    def step_to(self, take):
        if take in self.shown:
            return self.go_to(self.head)
        earlier = any(n.parent is take.parent and n.turn < self.head.turn for n in self.shown)
        self.go_to(take)
        if earlier:
            tip = self.line[-1]
            self._read(tip.bookmark if tip.bookmark and take in tip.bookmark.path else tip)

    def reopen(self, run):
        ends = self.ends(run)
        end = next((node for node in ends if node.parent.last_read is node), ends[-1])
        own = [node for node in end.path if node.run is run and node not in self.line]
        # A cut take was never read, so the storyline was last read before it.
        bookmark = end.bookmark if end.parent.last_read else end.parent.bookmark
        self.go_to(end)
        self._read(bookmark if bookmark in own else end)

    # Writing

    def _place(self, kind, text, parent, replaces=None, read=True):
        tip = self.line[-1]
        if parent is tip and kind == "narration" and parent.takes:
            run = parent.takes[-1].run  # Asking again for a reply that was cut is a retry of it.
        elif replaces is tip:
            run = replaces.run
        elif parent is not tip or self.ends(parent.run)[0].depth > parent.depth:
            run = Run(parent)
        else:
            run = parent.run
        node = Node(parent, kind, [text], run)
        parent.takes.append(node)
        if read and parent is tip and len(parent.takes) == 1:
            parent.last_read = self.head = node  # The same line, grown longer.
        elif read:
            self._read(node)
        return node

    def _idle(self):
        if self.running:
            raise No

    def write(self, kind, text, replaces=None):
        self._idle()
        self.asked = None
        node = self._place(kind, text, replaces.parent if replaces else self.head, replaces)
        if kind in INPUTS:
            self._ask(node)

    def _ask(self, parent, replaces=None):
        self._idle()
        self.asked = Asked(parent, replaces, self.head)

    def carry_on(self):
        self._ask(self.head)

    def retry(self, node=None):
        if node is None and self.failure:
            return self._ask(self.failure.parent, self.failure.replaces)
        node = node or self.head
        if node.kind in ("root", "adjustment"):
            raise No
        if node.kind in INPUTS:
            return self._ask(node, node.reply)
        return self._ask(node.parent, node)

    def _settle(self, words, read=True):
        asked, self.asked = self.asked, None
        if words.strip():
            self._place("narration", words, asked.parent, asked.replaces, read)

    def accept(self, words):
        self._settle(words)

    def stop(self):
        self._settle(self.asked.words)

    def fail(self, words):
        self.asked.failed, self.asked.words = True, words

    def keep(self):
        if not self.failure:
            raise No
        self._settle(self.asked.words)

    def drop(self):
        if not self.failure:
            raise No
        self.asked = None

    def correct(self, node, text, everywhere):
        self._idle()
        line = self.line
        unseen = any(
            later not in self.shown if later in line else later.takes for later in node.family
        )
        if unseen and not everywhere:
            raise No
        node.wordings.append(text)

    # Removing

    def loss(self, run):
        """Its own part, and all beneath. Lone takes of a passage that it shares are not its own."""
        shared = [node for node in self.line if node.run is run]
        lead_up = self.ends(run)[0].path
        own = [
            node
            for node in self.runs[run]
            if node not in shared
            and (node in lead_up or not any(node.parent is s.parent for s in shared))
        ]
        return {lost for node in own for lost in node.family}

    def discard(self, run):
        self._idle()
        lost = self.loss(run)
        for node in set(self.root.family) - lost:
            node.takes = [take for take in node.takes if take not in lost]
            if node.last_read in lost:
                node.last_read = node.takes[-1] if node.takes else None
        run.mark = None
        self.save_points = [(name, node) for name, node in self.save_points if node not in lost]
        if self.asked and self.asked.at in lost:
            self.asked = None


def _reach(run, line):
    """The last depth of a branch that is on the line, or else the depth that it forked from."""
    depths = [depth for depth, node in enumerate(line) if node.run is run]
    return depths[-1] if depths else run.forked_from.depth
