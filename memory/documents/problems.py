"""Why a file was not attached, and what the player can do about it."""

from django.utils.translation import gettext_lazy as _

from memory.documents import limits

MESSAGES = {
    "missing": _("Choose a file first."),
    "kind": _("It is not a text, Markdown, EPUB or PDF file. Save it as one of those."),
    "empty": _("It has no text."),
    "scanned": _("It has no text. If its pages are scans, run it through OCR first."),
    "binary": _("It can’t be read as text. Save it as UTF-8."),
    "damaged": _("It is damaged or incomplete. Download or export it again."),
    "encrypted": _("It is encrypted, by a password or by DRM. Attach a copy that is not."),
    "large": _("It is larger than %(file)d MB. Split it, or save it without its pictures."),
    "unpacked": _("Its chapters unpack to more than %(unpacked)d MB. Split it."),
    "chapters": _("It has more than %(chapters)s chapters. Split it."),
    "pages": _("It has more than %(pages)s pages. Split it."),
    "long": _("It has more than %(characters)s characters of text. Split it."),
    "slow": _("Reading it took more than %(seconds)d seconds. Split it, or save it as text."),
    "twice": _("This story already has a document with the same text."),
    "many": _("A story can have %(documents)d documents. Remove one first."),
}
FIGURES = {
    "file": limits.FILE // limits.MB,
    "unpacked": limits.UNPACKED // limits.MB,
    "chapters": f"{limits.CHAPTERS:,}",
    "pages": f"{limits.PAGES:,}",
    "characters": f"{limits.CHARACTERS:,}",
    "seconds": limits.PDF_SECONDS,
    "documents": limits.DOCUMENTS,
}


class Refused(Exception):
    def __init__(self, problem: str) -> None:
        super().__init__(str(MESSAGES[problem]) % FIGURES)
