"""What must outlast the server: that a picture was asked for, and the words typed for it."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from stories.models import Passage
from storyteller.painting.board import Painting, State, Subject
from storyteller.painting.describing import Description
from storyteller.painting.models import Commission


def note(painting: Painting) -> None:
    """Words that were typed earlier stay until others are, or until there is a picture."""
    words = {"prompt": painting.prompt, "alt": painting.alt} if painting.is_typed else {}
    Commission.objects.update_or_create(words | {"mark": painting.mark}, **_of(painting.subject))


def typed_for(subject: Subject) -> Description | None:
    found = Commission.objects.filter(**_of(subject)).exclude(prompt="").first()
    return Description(found.prompt, found.alt) if found else None


def fulfil(painting: Painting) -> None:
    Commission.objects.filter(mark=painting.mark).delete()


def give_up(painting: Painting) -> None:
    Commission.objects.filter(mark=painting.mark).update(mark="")


@transaction.atomic
def cut_short() -> list[Painting]:
    """A notice for each that was under way when the server last stopped."""
    rows = Commission.objects.exclude(mark="")
    cause = _("Storyteller was stopped before it was finished.")
    notices = [
        Painting(subject, None, state=State.FAILED, failure=cause)
        for row in rows.select_related("passage", "someone").order_by("pk")
        if (subject := row.passage or row.someone)
    ]
    rows.update(mark="")
    return notices


def _of(subject: Subject) -> dict[str, Any]:
    return {"passage" if isinstance(subject, Passage) else "someone": subject}
