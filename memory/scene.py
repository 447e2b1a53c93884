"""What memory is told about a prompt, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Protocol

from stories.history.line import Line
from stories.models import Passage, Story
from stories.players import Player

Cost = Callable[[str], int]  # The tokens that a text takes.
EARLIER = "Earlier: "


@dataclass(frozen=True)
class Note:
    """One thing that the narrator is told beside the story."""

    key: str  # "kind:rest". It names the source and its version, so an edit makes another key.
    label: str  # For the inspector: "Lore: The Drowned Bell".
    text: str
    why: str  # For the inspector: why it is in, or out.
    score: float | None = None
    passage_id: int | None = None  # The passage that it came from.
    depth: int = 0  # That of its anchor, or 0 if it holds for the whole story.
    picture: str = ""  # The digest of one that is shown before the text.

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]

    def joins(self, last: Note) -> bool:
        """Recalled sentences in a row share one heading, which makes room for a fifth more."""
        return self.text.startswith(EARLIER) and last.text.startswith(EARLIER)


@dataclass
class Choice:
    """The notes that go in, in order, and the nearest misses."""

    chosen: list[Note] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)

    def __add__(self, other: Choice) -> Choice:
        return Choice(self.chosen + other.chosen, self.left_out + other.left_out)


@dataclass(frozen=True)
class Start:
    """Where the window starts. Of a very long passage, it holds only the last characters."""

    depth: int = 1
    tail: int | None = None

    @property
    def is_opening(self) -> bool:
        return self == Start()


@dataclass(frozen=True)
class Vector:
    space: str  # Vectors of different spaces never mix.
    values: Sequence[float]


@dataclass(frozen=True)
class Scene:
    """A prompt that may take more notes at its end."""

    story: Story
    line: Line  # As far as the newest passage in the prompt. Nothing past it may be known.
    start: Start
    passages: Sequence[Passage]  # The window, oldest first.
    move: str  # The player's new input, or what they have typed of it so far. May be empty.
    vector: Vector | None  # Of the move or, with no move, of the end of the newest passage.
    held: Mapping[Note, int]  # The notes already in the window, and how many turns back each is.
    budget: int  # Tokens for all of one turn's notes, to be shared among their sources.
    room: int  # Tokens that are free now, for whoever is asked. What is chosen must fit.
    cost: Cost
    told_here: Sequence[Note] = ()  # Those of `held` that were chosen for this same place.
    players: Sequence[Player] = ()  # None, unless several play.

    def cost_of(self, notes: Sequence[Note]) -> int:
        joined = sum(note.joins(last) for last, note in pairwise(notes))
        return sum(self.cost(note.text) for note in notes) - joined * (self.cost(EARLIER) - 1)


class Job(Protocol):
    """A question for the model, and what to do with the answer. Memory never calls a model."""

    @property
    def anchor(self) -> Passage:
        """The last passage that it draws on. Its prompt holds nothing past this."""

    @property
    def since(self) -> int:
        """The depth of the first passage that the model must have read, to be asked `question`."""

    @property
    def question(self) -> str:
        """Asked at the end of the story's own prompt, which the model has cached."""

    @property
    def alone(self) -> str:
        """The same question with its own material, for a model that has not read the story."""

    @property
    def schema(self) -> Mapping[str, Any] | None: ...

    @property
    def max_tokens(self) -> int: ...

    @property
    def is_summary(self) -> bool:
        """Whether it goes to the summary model, if there is one."""

    def finish(self, answer: str, *, cut: bool) -> None:
        """Record the result, even an empty or malformed one, so that it is not due again."""
