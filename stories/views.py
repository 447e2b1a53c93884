"""The library: the shelf of stories, and the bin."""

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import Exists, F, Max, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from stories import sharing
from stories.access import MemberRequest, access_changed, owned, playable, readable
from stories.erasing import erase
from stories.forms import EmptyBinForm, NewStoryForm, RenameForm
from stories.history import writing
from stories.models import Story, StoryShare
from stories.models.story import StoryQuerySet
from stories.pictures import holders

PAGE = 20


@never_cache  # Back from a story, the shelf must show it.
@require_http_methods(["GET", "HEAD", "POST"])
def library(request: MemberRequest) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = NewStoryForm(data, instance=Story(owner=request.user))
    if form.is_valid():
        story, opening = form.instance, form.cleaned_data["opening"]
        writing.begin(story, opening)
        return redirect(story.get_absolute_url() + ("" if opening else "#begin"))
    stories = Story.objects.readable_by(request.user).order_by("-head__played_at", "-pk")
    stories = stories.annotate(
        owner_name=F("owner__username"),
        is_shared=Exists(StoryShare.objects.filter(story=OuterRef("pk"))),
    )
    context = {
        "form": form,
        "page": _page(request, stories),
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
    return Paginator(stories.with_bookmark(), PAGE).get_page(request.GET.get("page"))


def _back(request: MemberRequest, name: str) -> HttpResponse:
    """To the page of the list that the player was on."""
    page = request.GET.get("page", "1")
    return redirect(reverse(name) + ("" if page == "1" else "?" + urlencode({"page": page})))
