"""Finding a scenario, stored or shipped, for a member. A 404 tells a stranger nothing."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext as _

from bundles import document
from bundles.loading import load_scenario
from stories.access import MemberRequest
from stories.models import Scenario
from storyteller.scenarios import shipped


@dataclass(frozen=True)
class Shipped:
    """Stands where a page would have a stored scenario."""

    name: str
    is_mine = False
    may_play = True

    @property
    def drawing(self) -> str:
        return static(f"covers/{self.name}.svg")

    def get_absolute_url(self) -> str:
        return reverse("scenarios:show", kwargs={"shipped": self.name})


def readable(request: MemberRequest, scenario_id: int = 0, shipped: str = "") -> Scenario | Shipped:
    if shipped:
        return included(shipped)
    return get_object_or_404(Scenario.objects.readable_by(request.user), pk=scenario_id)


def playable(request: MemberRequest, scenario_id: int = 0, shipped: str = "") -> Scenario | Shipped:
    scenario = readable(request, scenario_id, shipped)
    if not scenario.may_play:
        raise PermissionDenied(_("This scenario is shared with you to read, not to play."))
    return scenario


def owned(request: MemberRequest, scenario_id: int) -> Scenario:
    return get_object_or_404(Scenario, owner=request.user, pk=scenario_id)


def included(name: str) -> Shipped:
    if name not in shipped.NAMES:
        raise Http404
    return Shipped(name)


def content_of(scenario: Scenario | Shipped, *, picture: bool = True) -> document.Scenario:
    if isinstance(scenario, Shipped):
        return shipped.load(scenario.name)
    return load_scenario(scenario, picture=picture)
