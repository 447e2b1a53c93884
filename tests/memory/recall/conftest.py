import math
import zlib

import pytest

from memory.recall import chores, notes
from memory.scene import Scene, Start, Vector
from tests.factories import Player

# Words that mean the same to the stand-in embedder, though they share no letters.
SYNONYMS = {"fiddle": "violin"}


def vector_of(text):
    values = [0.0] * 384
    for word in text.lower().replace(".", " ").replace("?", " ").split():
        if len(word) > 3:
            values[zlib.crc32(SYNONYMS.get(word, word).encode()) % 384] += 1
    values[0] += 0.01
    length = math.hypot(*values)
    return [value / length for value in values]


class Reader(Player):
    """A player whose window holds only the newest passage."""

    def index(self):
        steps = 0
        while chores.index(self.story.pk):
            steps += 1
        return steps

    def embed(self, space="one"):
        self.index()
        texts = []
        while batch := chores.unembedded(self.story.pk, space):
            texts += batch.texts
            batch.finish([vector_of(text) for text in batch.texts])
        return texts

    def scene(self, move, *, space=None, start=None, held=(), room=300):
        line = self.now.line
        start = start or Start(line.depth)
        return Scene(
            story=self.story,
            line=line,
            start=start,
            passages=list(line.passages(start.depth)),
            move=move,
            vector=Vector(space, vector_of(move)) if space else None,
            held=dict.fromkeys(held, 0),
            budget=room,
            room=room,
            cost=lambda text: len(text) // 4,
        )

    def notes(self, move, **options):
        return notes.choose(self.scene(move, **options)).chosen

    def recalls(self, move, **options):
        self.index()
        return "\n".join(note.text for note in self.notes(move, **options))

    def tell(self, *replies):
        """Play these replies, and one more turn so that they leave the window."""
        for reply in replies:
            self.carry_on(reply)
        self.carry_on("Time passes.")
        return self.story.passages.filter(text=replies[-1]).latest("pk")


@pytest.fixture
def reading(db):
    return Reader


@pytest.fixture
def player(reading):
    return reading()
