"""The Scenarios page, and the strip of them in the library."""

from collections import Counter
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from bundles.scenarios import fill
from memory.lore.cards import terms
from stories import limits
from stories.access import MemberRequest
from stories.letters import fold
from stories.models import Scenario, Story
from storyteller.scenarios import shipped
from storyteller.scenarios.access import Shipped

PER_PAGE = 24
IN_STRIP = 6
TAGS_OFFERED = 14
SEARCHED = 1000  # Characters of each description.
BLURB = 200


class Entry(NamedTuple):
    """Light enough to make one for every scenario. Tags and search need more than SQLite folds."""

    title: str
    words: str
    tags: list[str]
    pk: int = 0
    picture: str = ""
    owner_id: int = 0
    owner_name: str = ""
    name: str = ""  # Of a shipped one.

    @property
    def scenario(self) -> Scenario | Shipped:
        return Shipped(self.name) if self.name else Scenario(pk=self.pk, picture=self.picture)

    @property
    def heading(self) -> str:
        return readably(self.title)

    @property
    def blurb(self) -> str:
        return readably(self.words)[:BLURB]

    def holds(self, wanted: list[str]) -> bool:
        text = fold("\n".join((self.title, self.words, *self.tags)))
        return all(term in text for term in wanted)


def readably(text: str) -> str:
    return fill(text, lambda label, suggestion: suggestion or f"[{label}]")


@never_cache
@require_safe
def page(request: MemberRequest) -> HttpResponse:
    query, tag = (request.GET.get(name, "")[: limits.NAME].strip() for name in ("q", "tag"))
    included = _included(request.user)
    found = _stored(request.user) + included
    if wanted := terms(query):
        found = [entry for entry in found if entry.holds(wanted)]
    tag = tag.lower()
    counts = Counter(each for entry in found for each in _tags(entry))
    offered = {each for each, _count in counts.most_common(TAGS_OFFERED)} | {tag} - {""}
    if tag:
        found = [entry for entry in found if tag in _tags(entry)]
    context = {
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "query": query,
        "tag": tag,
        "tags": sorted(offered),
        "hidden": len(shipped.NAMES) - len(included),
    }
    return render(request, "scenarios/shelf.html", context)


@never_cache
@require_safe
def strip(request: MemberRequest) -> HttpResponse:
    included, stored = _included(request.user), _stored(request.user, IN_STRIP)
    is_new = not Story.objects.readable_by(request.user).exists()
    entries = included + stored if is_new else (stored + included)[:IN_STRIP]
    return render(request, "scenarios/_strip.html", {"entries": entries, "is_new": is_new})


def _tags(entry: Entry) -> list[str]:
    return list(dict.fromkeys(map(str.lower, entry.tags)))


def _stored(member: User, most: int | None = None) -> list[Entry]:
    words = Left(Coalesce(NullIf("description", Value("", TextField())), "premise"), SEARCHED)
    rows = Scenario.objects.readable_by(member).order_by("-pk")
    columns = rows.values_list("title", words, "tags", "pk", "picture", "owner", "owner__username")
    return [Entry(*row) for row in columns[:most]]


def _included(member: User) -> list[Entry]:
    hidden = set(member.hidden_scenarios.values_list("name", flat=True))
    loaded = ((name, shipped.load(name)) for name in shipped.NAMES if name not in hidden)
    return [Entry(each.title, each.description, each.tags, name=name) for name, each in loaded]
