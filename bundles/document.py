"""The one neutral document. Readers make it, writers take it, and neither touches the database.

Other apps' files come in through `bundles.foreign.read(files) -> Iterable[Reading | BadFile]`.
It takes all the dropped files at once, as `Sequence[File]`, since several may make one story; our
own bundles are taken out first. A file that cannot be read is yielded as a `BadFile`, not raised.

Making a struct checks nothing: `bundles.checking.check` does, before any import. A reader builds
its tree with `bundles.builder.Builder`, and opens files with `bundles.files`.

The SillyTavern writer is `bundles.foreign.sillytavern.write(story, *, inputs=True) -> bytes`.
"""

from collections.abc import Callable
from datetime import datetime
from typing import IO, Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from memory.world.events import Event
from memory.world.trackers import Trackers
from stories import languages, limits

MOST_PASSAGES = 600_000
MOST_CARDS = 20_000
MOST_MEMORIES = 200_000
MOST_OPENINGS = 1000
MOST_KEYS, MOST_KEYS_IN_ALL = 1000, 200_000
MOST_DOCUMENTS = 10_000
MOST_MARKS = 50_000  # Of save points, and of reviews of direction.
MOST_TAGS = 100
MOST_PICTURES = 15_000  # Of passages, and of one person.
MOST_PLAYERS = 1000
KEY, CARD_KIND, MEMORY = 1000, 100, 500  # Characters.
ROOT = 0  # The id of the hidden passage that openings follow.

Count = Annotated[int, Meta(ge=0, lt=2**31)]
PassageId = Annotated[int, Meta(ge=0, description="The id of a passage.")]
Time = Annotated[datetime, Meta(tz=True)]
Name = Annotated[str, Meta(max_length=limits.NAME)]
Title = Annotated[str, Meta(min_length=1, max_length=limits.NAME)]
Setting = Annotated[str, Meta(max_length=limits.SETUP)]
Prose = Annotated[str, Meta(max_length=limits.PASSAGE)]
Keys = Annotated[list[Annotated[str, Meta(max_length=KEY)]], Meta(max_length=MOST_KEYS)]
Digest = Annotated[
    str, Meta(pattern="^([0-9a-f]{64})?$", max_length=64, description="The SHA-256 of a picture.")
]
Language = Annotated[str, Meta(pattern=languages.CODE, max_length=12)]
ArtStyle = Annotated[str, Meta(max_length=limits.ART_STYLE)]
Kind = Literal["root", "opening", "do", "say", "story", "narration", "adjustment"]
INPUTS = ("do", "say", "story")


class File(NamedTuple):
    name: str
    data: bytes


class Opened(NamedTuple):
    """A file that may be too large to hold in memory, as a bundle with many pictures is."""

    name: str
    stream: IO[bytes]


class BadFile(Exception):
    """Why a file was refused, and where in it. Whoever knows the file's name fills that in."""

    def __init__(self, cause: str, place: str = "", file: str = "") -> None:
        super().__init__(cause)
        self.cause, self.place, self.file = cause, place, file

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.place, self.cause)))


class Part(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Wording(Part):
    """How a passage read before a correction."""

    text: Prose
    replaced_at: Time | None = None


class Passage(Part):
    """One piece of story. Takes are the passages that share a parent, in the order listed."""

    id: PassageId  # Its position in the list.
    parent: PassageId | None  # An earlier passage. Only the root has none.
    kind: Kind
    text: Prose  # An input is as the player typed it, with no "You say" around it.
    branch: Count = 0
    last_read: bool = True
    by_player: bool = False
    read_depth: Count | None = None
    created_at: Time | None = None
    earlier: tuple[Wording, ...] = ()
    player: Name = ""  # Who wrote it, unless that is whoever imports the story.
    character: Count | None = None  # Whose move it is: a position in the story's characters.


class Character(Part):
    """Someone whom a player plays. With no player's name, it is the importer's own."""

    name: Title
    description: Setting = ""
    player: Name = ""


class Branch(Part):
    """A storyline. Where it forks and ends follows from its passages."""

    name: Name = ""
    left_at: Time | None = None
    left_depth: Count | None = None


class SavePoint(Part):
    """A name on a passage."""

    passage: PassageId
    name: Title
    created_at: Time | None = None


class Card(Part):
    """A piece of lore. A higher priority is kept longer when there is no room for all."""

    title: Name
    text: Setting = ""
    keys: Keys = []
    kind: Annotated[str, Meta(max_length=CARD_KIND)] = ""
    notes: Setting = ""
    enabled: bool = True
    always_on: bool = False
    priority: Annotated[int, Meta(gt=-(2**31), lt=2**31)] = 0
    secondary_keys: Keys = []
    logic: Literal["any", "all", "none", "not_all"] = "any"


Cards = Annotated[list[Card], Meta(max_length=MOST_CARDS)]


class Document(Part):
    """Reference text."""

    name: Title
    text: str


class Summary(Part):
    """What happened from `first_depth` to its passage or, in a roll-up, from the opening."""

    passage: PassageId
    text: Prose
    first_depth: Count = 1
    first_turn: Count = 1
    is_rollup: bool = False
    edited: bool = False
    flagged: bool = False
    rebuild: Literal["", "due", "asked"] = ""
    read_to: Count = 0


class Memory(Part):
    """One short fact. It holds from its passage on or, with none, for the whole story."""

    text: Annotated[str, Meta(max_length=MEMORY)]
    passage: PassageId | None = None
    first_depth: Count = 0
    pinned: bool = False
    forgotten: bool = False
    drawn: Annotated[str, Meta(max_length=MEMORY)] = ""  # The model's wording, if it made it.


class Record(Part):
    """What one passage did to the world."""

    passage: PassageId
    events: list[Event] = []
    suggestions: list[Event] = []
    status: Literal["read", "unread", "unchecked", "unreadable"] = "read"
    sound: bool | None = None
    owed: bool = False
    claims: list[Event] = []  # Proposed by the model, and not yet checked.


class World(Part):
    """Trackers, and the events that changed the world."""

    trackers: Trackers = ()
    records: list[Record] = []
    extracts: bool = True
    corrected: list[Count] = []


class Answer(Part):
    """The player's answer to a review of the story's direction. Empty if it was dismissed."""

    passage: PassageId
    direction: Annotated[str, Meta(max_length=200)] = ""
    of_take: bool = False  # It tells of this take, so a Retry does not keep it.


class Suggestion(Part):
    """Directions that the model offered. Null while it has yet to answer."""

    passage: PassageId
    asked: bool = False
    directions: list[Setting] | None = None


class Direction(Part):
    """Reviews of where the story is going. With no interval, the household's applies."""

    interval: Annotated[int, Meta(ge=0, lt=2**15)] | None = None
    answers: Annotated[list[Answer], Meta(max_length=MOST_MARKS)] = []
    suggestions: Annotated[list[Suggestion], Meta(max_length=MOST_MARKS)] = []


class Narrator(Part):
    """What the story changes about the household's narrator."""

    context: Annotated[int, Meta(ge=512, le=2**20)] | None = None
    reply_length: Annotated[int, Meta(ge=16, le=4096)] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(ge=0.01, le=1)] | None = None
    top_k: Annotated[int, Meta(ge=0, le=1000)] | None = None
    min_p: Annotated[float, Meta(ge=0, le=1)] | None = None
    repeat_penalty: Annotated[float, Meta(ge=1, le=2)] | None = None


class Art(Part):
    """How it is painted. With a gap, the narrator chooses moments that many turns apart."""

    style: ArtStyle = ""
    gap: Annotated[int, Meta(ge=limits.SHORTEST_GAP, le=limits.LONGEST_GAP)] | None = None


class Portrait(Part):
    """A picture file. One with a prompt was painted."""

    digest: Digest
    prompt: Setting = ""
    seed: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    created_at: Time | None = None


class Picture(Portrait):
    """A picture of a passage. Of a passage's pictures, the last that is marked is shown."""

    passage: PassageId = ROOT
    shown: bool = True
    alt: Annotated[str, Meta(max_length=limits.ALT)] = ""


class CastMember(Part):
    """How someone looks. The persona is the importer's own character."""

    name: Name = ""
    appearance: Annotated[str, Meta(max_length=limits.APPEARANCE)] = ""
    is_persona: bool = False
    character: Count | None = None  # A position in the story's characters, if a player's.
    portrait: Digest = ""  # The one that is shown.
    portraits: Annotated[list[Portrait], Meta(max_length=MOST_PICTURES)] = []


class Sitter(Part):
    """One of a scenario's cast."""

    name: Title
    appearance: Annotated[str, Meta(max_length=limits.APPEARANCE)] = ""
    portrait: Digest = ""


class Setup(Part, kw_only=True):
    title: Title
    premise: Setting = ""
    instructions: Setting = ""
    persona: Setting = ""
    authors_note: Setting = ""
    lore: Cards = []


class Story(Setup, kw_only=True):
    """A whole story, with every storyline."""

    created_at: Time | None = None
    language: Language = ""
    narrator: Narrator | None = None
    art: Art | None = None
    characters: Annotated[list[Character], Meta(max_length=MOST_PLAYERS)] = []
    head: PassageId
    branches: list[Branch]
    save_points: Annotated[list[SavePoint], Meta(max_length=MOST_MARKS)] = []
    passages: Annotated[list[Passage], Meta(max_length=MOST_PASSAGES)]
    documents: Annotated[list[Document], Meta(max_length=MOST_DOCUMENTS)] = []
    summaries: list[Summary] = []
    memories: Annotated[list[Memory], Meta(max_length=MOST_MEMORIES)] = []
    world: World = field(default_factory=World)
    direction: Direction = field(default_factory=Direction)
    cover: Digest = ""
    pictures: Annotated[list[Picture], Meta(max_length=MOST_PICTURES)] = []
    cast: Annotated[list[CastMember], Meta(max_length=limits.CAST + MOST_PLAYERS)] = []

    def digests(self) -> list[str]:
        """Of every picture file that it names."""
        portraits = (each for someone in self.cast for each in someone.portraits)
        return sorted({self.cover, *(each.digest for each in (*self.pictures, *portraits))} - {""})

    def transcript(self, end: int | None = None) -> list[Passage]:
        """From the opening to the head, or to another passage."""
        passages = []
        here = self.passages[self.head if end is None else end]
        while here.parent is not None:
            passages.append(here)
            here = self.passages[here.parent]
        return passages[::-1]

    def maker(self, move: Passage) -> str:
        """The name of the character who makes a move, where several played."""
        return "" if move.character is None else self.characters[move.character].name


class Scenario(Setup, kw_only=True):
    """A reusable start. The player is asked for each `${fill-in}` in its texts and lore."""

    description: Setting = ""
    tags: Annotated[list[Title], Meta(max_length=MOST_TAGS)] = []
    openings: Annotated[list[Prose], Meta(max_length=MOST_OPENINGS)] = []
    trackers: Trackers = ()
    # As found in the file. The import decodes it, and leaves it out if it is no picture.
    picture: bytes | None = None
    portrait_of: Name = ""  # Whom the picture shows. They join the cast of each story.
    language: Language = ""
    art_style: ArtStyle = ""
    cast: Annotated[list[Sitter], Meta(max_length=limits.CAST + MOST_PLAYERS)] = []

    def digests(self) -> list[str]:
        """Of its cast's portraits."""
        return sorted({someone.portrait for someone in self.cast} - {""})


class Lore(Part):
    """Cards that came alone. They become a scenario, or join a story."""

    title: Title
    cards: Cards


Content = Story | Scenario | Lore


class Reading(Struct):
    """What a reader made of a file. The import counts what came in, so notes are for the rest."""

    file: str
    format: str  # For people, such as "SillyTavern chat".
    content: Content
    notes: list[str] = []  # Whole sentences: what was left out or changed, and why.
    pictures: dict[str, Callable[[], bytes]] = {}  # Reads its picture files, by digest.
