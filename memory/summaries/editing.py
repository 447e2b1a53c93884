"""What a player can do to a summary. Call each in a transaction."""

from django.db.models import F

from memory.summaries.models import Rebuild, Summary
from stories.history.line import Line

LONGEST = 5000  # Characters.


def write(summary: Summary, text: str) -> None:
    """With no text, it is deleted, and stays so."""
    if text != summary.text:
        summary.flag_later_rollups()
    summary.text, summary.edited, summary.flagged = text, True, False
    # A stretch that is still to be read has memories to give.
    summary.rebuild = Rebuild.DUE if summary.rebuild and not summary.is_rollup else Rebuild.NO
    summary.version += 1
    summary.save()


def rebuild(line: Line, summary: Summary) -> None:
    """A roll-up is built on the one before, so flagged ones are rebuilt first, back to an edit."""
    asked = Summary.objects.filter(pk=summary.pk)
    if summary.is_rollup:
        earlier = Summary.objects.on(line, summary.depth - 1).rollups().exclude(text="")
        sound = earlier.exclude(flagged=True, edited=False).first()
        stale = earlier.filter(depth__gt=sound.depth if sound else 0)
        asked |= Summary.objects.filter(pk__in=stale.values("pk"))
    asked.update(rebuild=Rebuild.ASKED, read_to=0, version=F("version") + 1)
