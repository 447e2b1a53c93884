"""The library: the shelf of stories, and the bin."""

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import F, Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from stories import sharing, shelf
from stories.access import MemberRequest, access_changed, owned, playable, readable
from stories.erasing import erase
from stories.forms import EmptyBinForm, NewStoryForm, RenameForm
from stories.history import writing
from stories.models import Story
from stories.models.story import StoryQuerySet
from stories.pictures import holders


@never_cache  # Back from a story, the shelf must show it.
@require_http_methods(["GET", "HEAD", "POST"])
def library(request: MemberRequest) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = NewStoryForm(data, instance=Story(owner=request.user))
    if form.is_valid():
        story, opening = form.instance, form.cleaned_data["opening"]
        writing.begin(story, opening)
        return redirect(story.get_absolute_url() + ("" if opening else "#begin"))
    choice = shelf.Choice.of(request.GET)
    page, stories = shelf.page_of(request.user, choice, request.GET.get("page"))
    context = {
        "form": form,
        "is_stocked": bool(stories) or Story.objects.readable_by(request.user).exists(),
        "page": page,
        "stories": stories,
        "choice": choice,
        "groups": shelf.GROUPS,
        "orders": shelf.ORDERS,
        "here": _place(request),
        "binned": Story.objects.binned_by(request.user).count(),
    }
    return render(request, "stories/library.html", context)


@require_POST
def rename_story(request: MemberRequest, story_id: int) -> HttpResponse:
    story = playable(request, story_id)
    form = RenameForm(request.POST)
    if form.is_valid():
        Story.objects.filter(pk=story.pk).update(**form.cleaned_data, version=F("version") + 1)
    else:
        messages.error(request, str(form.errors["title"][0]))
    return _back(request, "stories:library")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def share_story(request: MemberRequest, story_id: int) -> HttpResponse:
    return sharing.share(request, owned(request, story_id))


@require_POST
def leave_story(request: MemberRequest, story_id: int) -> HttpResponse:
    story = readable(request, story_id)
    if story.shares.filter(member=request.user).delete()[0]:
        access_changed.send(Story)
        messages.info(request, _("You have left “%(title)s”.") % {"title": story.title})
    return _back(request, "stories:library")


@require_POST
def bin_story(request: MemberRequest, story_id: int) -> HttpResponse:
    story = _owned(request, story_id)
    Story.objects.filter(pk=story.pk, binned_at=None).update(binned_at=timezone.now())
    access_changed.send(Story)
    messages.info(request, _("“%(title)s” is in the bin.") % {"title": story.title})
    return _back(request, "stories:library")


@require_POST
def restore_story(request: MemberRequest, story_id: int) -> HttpResponse:
    story = _owned(request, story_id)
    Story.objects.filter(pk=story.pk).update(binned_at=None)
    messages.success(request, _("“%(title)s” is back on the shelf.") % {"title": story.title})
    if Story.objects.binned_by(request.user).exists():
        return _back(request, "stories:bin")
    return redirect("stories:library")


@never_cache
@require_safe
def show_bin(request: MemberRequest) -> HttpResponse:
    return render(request, "stories/bin.html", {"page": _page(request, _binned(request))})


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def empty_bin(request: MemberRequest) -> HttpResponse:
    binned = _binned(request)
    form = EmptyBinForm(request.POST)
    if form.is_valid():
        with transaction.atomic():
            going = binned.filter(binned_at__lte=form.cleaned_data["up_to"])
            holders.release(*holders.held_by(going))
            erase(going)
        if binned.exists():
            messages.info(request, _("These went into the bin since you looked, so they stay."))
            return redirect("stories:bin")
        messages.success(request, _("The bin is empty."))
        return redirect("stories:library")
    up_to = binned.aggregate(newest=Max("binned_at"))["newest"]
    if up_to is None:
        return redirect("stories:bin")
    context = {"page": _page(request, binned), "up_to": up_to.isoformat()}
    return render(request, "stories/empty_bin.html", context)


def _owned(request: MemberRequest, story_id: int) -> Story:
    """Binned or not, so that a second click is harmless."""
    return get_object_or_404(Story, owner=request.user, pk=story_id)


def _binned(request: MemberRequest) -> StoryQuerySet:
    return Story.objects.binned_by(request.user).order_by("-binned_at", "-pk")


def _page(request: MemberRequest, stories: StoryQuerySet) -> Page[Story]:
    return Paginator(stories.with_bookmark(), shelf.PAGE).get_page(request.GET.get("page"))


def _back(request: MemberRequest, name: str) -> HttpResponse:
    return redirect(reverse(name) + _place(request))


def _place(request: MemberRequest) -> str:
    """The page of the list that the player is on, and how it is sorted and filtered."""
    given = {name: request.GET.get(name) for name in ("q", "show", "order", "page")}
    kept = {
        name: value for name, value in given.items() if value and (name, value) != ("page", "1")
    }
    return "?" + urlencode(kept) if kept else ""
