"""How a passage is set in a book, whether that is exported or read in the app."""

from stories.models.tree import INPUTS, Kind
from stories.templatetags import prose


def is_told(kind: str, *, inputs: bool) -> bool:
    """Adjustments are bookkeeping, and no part of the tale."""
    return kind != Kind.ADJUSTMENT and (inputs or kind not in INPUTS)


def words(kind: str, text: str) -> str:
    text = text.strip()
    is_bare_speech = kind == Kind.SAY and not text.startswith(tuple('"“„«「『'))
    return f"“{text}”" if is_bare_speech else text


def signed(said: str, character: str, player: str) -> str:
    """Where several played, a move begins with whose it is."""
    return (
        f"{character}: {said}" if player in ("", character) else f"{character} ({player}): {said}"
    )


def block(kind: str, said: str) -> str:
    """It is both HTML and XHTML."""
    tag = "blockquote" if kind in INPUTS else "div"
    return f'<{tag} dir="auto">{prose.render(said).replace("<br>", "<br/>")}</{tag}>'
