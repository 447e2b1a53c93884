"""Keeping the exact prompt of each narration, without keeping another copy of the story."""

import hashlib
from dataclasses import asdict, astuple, dataclass

import msgspec

from stories.models import Passage, Wording
from storyteller.narration.models import Piece, PromptRecord
from storyteller.narration.packing import pack, unpack
from storyteller.narration.parts import Part, Section
from storyteller.narration.prompt import Prompt
from storyteller.narration.wording import passage_part


@dataclass
class Figures:
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    cached_is_estimate: bool = True
    first_word_seconds: float | None = None
    tokens_per_second: float | None = None


def record(passage: Passage, prompt: Prompt, figures: Figures) -> None:
    # Of what was left out, only the reason is worth its storage.
    missed = [(note.label, note.why, None, note.passage_id) for note in prompt.left_out[:5]]
    pieces = _piece_ids(passage.story_id, {p for p in prompt.parts if not p.wording})
    references = {
        "parts": [
            [part.passage_id, part.wording] if part.wording else pieces[part]
            for part in prompt.parts
        ],
        "tail": prompt.start.tail,
        "left_out": missed,
    }
    PromptRecord.objects.create(
        passage=passage,
        references=pack(references),
        model=prompt.model,
        context=prompt.context,
        **asdict(prompt.meter),
        **asdict(figures),
    )


def recorded(record: PromptRecord) -> tuple[list[Part], list[Part]]:
    """The parts that were in the prompt, and those that were left out."""
    references = unpack(record.references)
    listed = references["parts"]
    piece_ids = {r for r in listed if isinstance(r, int)}
    pieces = {pk: _part(p.part) for pk, p in Piece.objects.in_bulk(piece_ids).items()}
    passages = Passage.objects.in_bulk([r[0] for r in listed if isinstance(r, list)])
    parts, tail = [], references["tail"]
    for reference in listed:
        if isinstance(reference, int):
            parts.append(pieces[reference])
            continue
        passage, number = passages[reference[0]], reference[1]
        if number != passage.wording:
            passage.text = Wording.objects.get(passage=passage, number=number).text
            passage.wording = number
        parts.append(passage_part(passage, tail))
        tail = None
    return parts, [Part("user", Section.NOTES, "", *note) for note in references["left_out"]]


def _piece_ids(story_id: int, parts: set[Part]) -> dict[Part, int]:
    digests = {_digest(part): part for part in parts}
    known = Piece.objects.filter(story=story_id, digest__in=digests)
    ids = dict(known.values_list("digest", "pk"))
    new = [
        Piece(story_id=story_id, digest=digest, part=pack(astuple(part)))
        for digest, part in digests.items()
        if digest not in ids
    ]
    ids |= {piece.digest: piece.pk for piece in Piece.objects.bulk_create(new)}
    return {part: ids[digest] for digest, part in digests.items()}


def _digest(part: Part) -> int:
    digest = hashlib.blake2b(msgspec.msgpack.encode(part), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _part(packed: bytes | memoryview) -> Part:
    role, section, *rest = unpack(packed)
    return Part(role, Section(section), *rest)
