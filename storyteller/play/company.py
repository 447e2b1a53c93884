"""Who else is here and what they last did. None of it is stored, or reaches the prompt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from storyteller.play.admission import Admission


@dataclass(frozen=True)
class Company:
    is_together: bool = False
    here: tuple[tuple[int, str, str], ...] = ()  # Each one's id, name, and what they are doing.

    def render(self) -> str:
        return render_to_string("play/company.html", {"company": self})


def of(admissions: Sequence[Admission], typists: Collection[int]) -> Company:
    def doing(member: Admission) -> str:
        return "typing" if member.member_id in typists else "" if member.may_play else "reading"

    members = {each.member_id: (each.member_id, each.name, doing(each)) for each in admissions}
    here = tuple(sorted(members.values())) if len(members) > 1 else ()
    return Company(any(each.is_together for each in admissions), here)


@dataclass(frozen=True)
class Deed:
    member_id: int
    name: str
    wording: StrOrPromise

    @property
    def words(self) -> str:
        return self.wording % {"name": self.name}

    def render(self) -> str:
        return render_to_string("play/deed.html", {"deed": self})


_last_deeds: dict[int, Deed] = {}


def note_deed(story_id: int, member: User, wording: StrOrPromise) -> Deed:
    deed = _last_deeds[story_id] = Deed(member.pk, member.get_username(), wording)
    return deed


def got_there_first(story_id: int, member: User, *, was_move: bool) -> str:
    """Why a command came too late, if another member's is the reason."""
    deed = _last_deeds.get(story_id)
    if deed is None or deed.member_id == member.pk:
        return ""
    if was_move:
        reason = _("%s just before you, so your move was not sent. It is still here to send again.")
    else:
        reason = _("%s just before you, so nothing was changed. This is how the story stands.")
    return reason % deed.words
