"""Storing the small records of a prompt, which would otherwise outweigh the story itself."""

import zlib
from typing import Any

import msgspec

# Words that most records have. It is part of the database format, so it can never change.
COMMON = (
    "Narrator rulesIn every prompt.system fixed summary Summary of turns Memory memory:Pinned."
    "Author’s noteAuthor's note: Told again every 3 turns.author:world:World Lore: lore:"
    "” was just mentioned.There is no room for it.Not relevant enough.It shares telling words."
    " that the with you and of the was, the player: It is close in meaning and wording."
    "It is close in meaning.user notes[Earlier: Recalled from turn recall:"
).encode()
BARE = -zlib.MAX_WBITS  # No header or checksum.


def pack(value: object) -> bytes:
    packer = zlib.compressobj(wbits=BARE, zdict=COMMON)
    return packer.compress(msgspec.msgpack.encode(value)) + packer.flush()


def unpack(packed: bytes | memoryview) -> Any:
    return msgspec.msgpack.decode(zlib.decompressobj(BARE, COMMON).decompress(packed))
