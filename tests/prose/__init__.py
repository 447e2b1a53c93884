"""Real prose for benchmarks: Herman Melville's Moby-Dick (1851), which is in the public domain."""

import lzma
import random
import re
from functools import cache
from pathlib import Path


@cache
def sentences():
    text = lzma.decompress(Path(__file__).with_name("moby-dick.txt.xz").read_bytes()).decode()
    return [found for found in re.split(r"(?<=[.!?])\s+", text) if len(found) < 500]


def replies(seed=0):
    """Whole sentences, about 400 to 800 characters at a time, from a seeded place on, for ever."""
    chance, book = random.Random(seed), sentences()
    at = chance.randrange(len(book))
    while True:
        reply, length = [], chance.randint(350, 650)
        while sum(map(len, reply)) < length:
            reply.append(book[at % len(book)])
            at += 1
        yield " ".join(reply)


def moves(seed=0):
    """A player's inputs, of about 20 to 30 tokens. Model-written, and combined at random."""
    chance = random.Random(seed)
    first = [
        "I climb to the masthead and look out over the water",
        "I go below and search the hold with a lantern",
        "I ask the mate what he makes of the weather",
        "I take the oar from the man beside me",
        "I sit down by the stove and listen to the others",
        "I follow the captain along the deck without a word",
        "I offer the harpooneer the last of my tobacco",
        "I coil the line again, more carefully this time",
        "I knock twice at the cabin door",
        "I walk down to the wharf before it is light",
        "I tell the cook that I have not eaten since yesterday",
        "I lean over the rail to see what is following us",
    ]
    then = [
        "and wait to see what happens next.",
        "keeping one hand on my knife the whole time.",
        "and try to remember what I was told on shore.",
        "though my hands are shaking with the cold.",
        "and then call out to ask whether anyone is there.",
        "hoping that nobody has noticed how afraid I am.",
        "and make up my mind to speak plainly at last.",
        "while I count the bells under my breath.",
    ]
    while True:
        yield f"{chance.choice(first)}, {chance.choice(then)}"
