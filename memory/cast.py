"""Which of the cast a name means, and who is in a scene."""

from collections.abc import Iterable, Sequence

from memory import words
from memory.world import state
from stories.history import line
from stories.models import CastMember, Passage
from stories.pictures import cast


def in_scene(passage: Passage) -> list[CastMember]:
    """Those whom its turn names, then the players, then those whom the world has as present.

    It reads nothing past the passage, and makes one query if the story has no cast.
    """
    everyone = cast.of(passage.story_id)
    if not everyone:
        return []
    text, parent = passage.text, passage.parent
    if parent and passage.answers(parent):
        text += f"\n{parent.text}"
    found = named_in(text, everyone) + [someone for someone in everyone if someone.is_player]
    if line.is_on_line(passage):
        people = state.at(line.Line.to(passage)).people.values()
        found += meant(passage.story_id, (each.name for each in people if each.present)).values()
    return list(dict.fromkeys(found))


def meant(story_id: int, names: Iterable[str]) -> dict[str, CastMember]:
    """Which of the cast each of the world's people is. A name that is only like one's is not."""
    everyone = [(set(words.split(one.name)), one) for one in cast.of(story_id) if one.name]
    found = {}
    for name in names if everyone else ():
        own = set(words.split(name))
        same = [one for parts, one in everyone if parts == own]
        # "Mara" is Mara Voss, unless there are two of them. "Mara's father" is not.
        if len(matches := same or [one for parts, one in everyone if own < parts]) == 1:
            found[name] = matches[0]
    return found


def named_in(text: str, everyone: Sequence[CastMember]) -> list[CastMember]:
    """By their whole name, or by a capitalised word of it that is theirs alone."""
    folded, as_written = words.phrase(words.split(text)), set(words.pattern().findall(text))
    parts = [set(words.pattern().findall(someone.name)) for someone in everyone]

    def is_named(someone: CastMember, own: set[str]) -> bool:
        return words.phrase(words.split(someone.name)) in folded or any(
            len(part) > 2 and part.istitle() and sum(part in other for other in parts) == 1
            for part in (own & as_written) - {"The"}
        )

    return [one for one, own in zip(everyone, parts, strict=True) if own and is_named(one, own)]
