"""Choosing and ordering the stories that the library shows."""

from dataclasses import dataclass
from typing import Self

from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.db.models import Exists, F, OuterRef, Q
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from stories import limits
from stories.letters import composed, spell
from stories.models import Story, StoryShare

PAGE = 20

_IS_SHARED = Exists(StoryShare.objects.filter(story=OuterRef("pk")))
ORDERS = {
    "played": (_("Last played"), "-head__played_at"),
    "title": (_("By title"), "title"),
    "newest": (_("Newest"), "-created_at"),
    "oldest": (_("Oldest"), "created_at"),
    "longest": (_("Longest"), "-head__passage__turn"),
}
GROUPS = {
    "all": (_("All stories"), Q()),
    "mine": (_("Mine"), Q(is_mine=True)),
    "given": (_("Shared with me"), Q(is_mine=False)),
    "shared": (_("Shared by me"), Q(_IS_SHARED, is_mine=True)),
}


@dataclass(frozen=True)
class Choice:
    words: str = ""
    show: str = "all"
    order: str = "played"

    @classmethod
    def of(cls, given: QueryDict) -> Self:
        show, order = given.get("show", ""), given.get("order", "")
        return cls(
            given.get("q", "").strip()[: limits.NAME],
            show if show in GROUPS else cls.show,
            order if order in ORDERS else cls.order,
        )

    @property
    def is_usual(self) -> bool:
        return self == Choice()


def page_of(member: User, choice: Choice, number: str | None) -> tuple[Page[int], list[Story]]:
    """Titles are compared here, since SQLite knows the case of ASCII only."""
    stories = Story.objects.readable_by(member)
    chosen = stories.filter(GROUPS[choice.show][1]).order_by(ORDERS[choice.order][1], "-pk")
    titles = dict(chosen.values_list("pk", "title"))
    ids = list(titles)
    if choice.words:
        # A title of nothing but punctuation is found as it is.
        wanted = _plain(choice.words).split()
        ids = [
            pk
            for pk, title in titles.items()
            if (all(map(_plain(title).__contains__, wanted)) if wanted else choice.words in title)
        ]
    if choice.order == "title":
        ids.sort(key=lambda pk: [_by_value(word) for word in _plain(titles[pk]).split()])
    page = Paginator(ids, PAGE).get_page(number)
    shown = stories.with_bookmark().annotate(owner_name=F("owner__username"), is_shared=_IS_SHARED)
    by_id = shown.in_bulk(list(page))
    return page, [by_id[pk] for pk in page if pk in by_id]


def _plain(text: str) -> str:
    return spell(composed(text)).replace("\t", "")


def _by_value(word: str) -> str:
    """So that part 2 comes before part 10."""
    return word.zfill(20) if word.isdecimal() else word
