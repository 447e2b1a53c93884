"""Plain text or Markdown, as a story to continue."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from bundles.document import BadFile, Reading
from bundles.foreign import prose
from bundles.foreign.fields import Account, tidy
from bundles.foreign.tree import Tree

MOST_HEADINGS = 20  # In one passage, as in a table of contents.

_NOT_PROSE = re.compile(r"\s*(?:%PDF|\{\\rtf|<!doctype|<html|<\?xml)", re.IGNORECASE)
_ENCODED = re.compile(r"[A-Za-z0-9+/=_-]{200}")
_FRONT_MATTER = re.compile(r"---\n(\w+:.*\n(?:.+\n){0,100}?)---\n")
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_HEADING = re.compile(r"^(#{1,6}) +(\S.*)", re.MULTILINE)
_MID_SENTENCE = re.compile(r"[\w,;]\n[a-z]")
_FULL_LINE = re.compile(r"^([^#\n].{49,99})\n(?=[^\s#>*-])", re.MULTILINE)


def read(text: str, account: Account) -> Reading:
    if _NOT_PROSE.match(text) or _ENCODED.match(text):
        raise BadFile(_("It is not a format that can be read. Save a manuscript as plain text."))
    text, title = tidy(text).strip(), ""
    if front := _FRONT_MATTER.match(text):
        title = "".join(_TITLE.findall(front[1])[:1]).strip(" \"'")
        text = text[front.end() :].lstrip()
    if not title and (heading := _HEADING.match(text)) and heading[1] == "#":
        title, text = heading[2].rstrip("# "), text[heading.end() :]
    # We show every line break, so lines that were wrapped to a page's width are joined.
    if len(_MID_SENTENCE.findall(text, 0, 100_000)) > text.count("\n", 0, 100_000) / 5:
        text, joined = _FULL_LINE.subn(r"\1 ", text)
        if joined:
            account.say(_("Lines that were wrapped at a fixed width were joined."))
    tree = Tree(account)
    if not tree.line(piece for section in _sections(text) for piece in prose.narrated(section)):
        raise BadFile(_("It holds no text."))
    return Reading(account.file, _("Manuscript"), tree.story(account.title(title)), account.notes)


def _sections(text: str) -> Iterator[str]:
    """Each heading starts a passage, in bold since the transcript has no headings."""
    start, headings = 0, list[str]()
    for heading in _HEADING.finditer(text):
        body = text[start : heading.start()].strip()
        if body or len(headings) == MOST_HEADINGS:
            yield "\n\n".join([*headings, body])
            headings = []
        headings.append(f"**{heading[2].rstrip('# ').strip('*') or heading[2]}**")
        start = heading.end()
    yield "\n\n".join([*headings, text[start:].strip()])
