"""Searching one story or the library, and looking at what was found."""

from dataclasses import dataclass, field
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from stories.access import MemberRequest, readable
from stories.history.change import current
from stories.history.line import snapshot
from stories.models import Passage
from storyteller.search import finding, index, marking
from storyteller.search.query import Query, TooLong

CONTEXT = 400  # Characters of the passage before, and of the one after.


@dataclass
class Asked:
    """The search form. A Django form would cost as much as the search."""

    typed: str
    everywhere: bool
    oldest_first: bool
    after: int | None
    query: Query = field(default_factory=lambda: Query(""))
    refusal: str = ""

    @classmethod
    def by(cls, request: MemberRequest) -> Asked:
        given = request.GET
        after = given.get("after", "")
        asked = cls(
            given.get("q", "").strip(),
            "everywhere" in given,
            given.get("order") == "oldest",
            min(int(after), index.LAST_ID) if after.isdecimal() and len(after) < 19 else None,
        )
        try:
            asked.query = Query(asked.typed)
        except TooLong as refusal:
            asked.refusal = str(refusal)
        return asked

    @property
    def address(self) -> str:
        choices = {"everywhere": "on" * self.everywhere, "order": "oldest" * self.oldest_first}
        return urlencode({"q": self.typed} | {name: v for name, v in choices.items() if v})


@never_cache
@require_safe
def search_story(request: MemberRequest, story_id: int, template: str) -> HttpResponse:
    story, asked = readable(request, story_id), Asked.by(request)
    context: dict[str, Any] = {"story": story, "asked": asked, "address": asked.address}
    if asked.query:
        member_id = request.user.pk
        found = context["found"] = finding.in_story(
            member_id,
            story_id,
            asked.query,
            everywhere=asked.everywhere,
            oldest_first=asked.oldest_first,
            after=asked.after,
        )
        if found and not found.hits and story.may_play and not asked.everywhere:
            beyond = finding.in_story(member_id, story_id, asked.query, everywhere=True)
            context["is_elsewhere"] = beyond and beyond.hits
    return render(request, template, context)


@never_cache
@require_safe
def search_library(request: MemberRequest) -> HttpResponse:
    asked = Asked.by(request)
    context: dict[str, Any] = {"asked": asked, "address": asked.address}
    if asked.query:
        context["page"], context["next"] = finding.in_library(
            request.user.pk, asked.query, everywhere=asked.everywhere, start=asked.after or 0
        )
    return render(request, "search/library.html", context)


@never_cache
@require_safe
def look(request: MemberRequest, story_id: int, passage_id: int) -> HttpResponse:
    """A passage between its neighbours. A reader sees only the line, as far as the head."""
    story, query = readable(request, story_id), Asked.by(request).query
    with snapshot():
        now = current(story_id)
        hit = finding.passage(now.line, passage_id, query, everywhere=story.may_play)
        before = Passage.objects.filter(children=passage_id, depth__gt=0).first() if hit else None
        onward = Passage.objects.filter(parent=passage_id, last_read=True)
        if hit and not hit.elsewhere:
            onward = onward.filter(depth__lte=now.line.depth)
        after = onward.first() if hit else None
    if hit is None:
        raise Http404
    context = {
        "story": story,
        "head": now.head,
        "hit": hit,
        "words": marking.excerpt(hit.text, hit.spans),
        "before": before,
        "before_words": before and _ending(before.text),
        "after": after,
        "after_words": after and Truncator(after.text[: CONTEXT + 1]).chars(CONTEXT),
    }
    return render(request, "search/look.html", context)


def _ending(text: str) -> str:
    if len(text) <= CONTEXT:
        return text
    return "…" + text[text.find(" ", -CONTEXT, -CONTEXT // 2) + 1 or -CONTEXT :]
