"""The play page, and what it loads as it is read."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.recap import after_absence
from stories import languages
from stories.access import MemberRequest, playable, readable
from stories.history import storylines
from stories.history.change import current
from stories.history.line import Line, snapshot
from stories.pictures import waiting
from stories.players import is_together
from storyteller.play import fragments


@require_safe
@never_cache
def play(request: MemberRequest, story_id: int) -> HttpResponse:
    story = readable(request, story_id)
    with snapshot():
        now = current(story_id)
        # Summaries and the world are behind the story, where a reader does not see.
        context = fragments.whole(now) | {"recap": story.may_play and after_absence(now.head)}
        context["waiting"] = waiting.digest(story_id, request.user.pk)
    context["language"] = languages.of(story.language, story.premise)
    return render(
        request, "play/page.html", context | {"story": story, "is_together": is_together(story_id)}
    )


@require_safe
@never_cache
def catch_up(request: MemberRequest, story_id: int) -> HttpResponse:
    """For a view that may have missed a change."""
    readable(request, story_id)
    with snapshot():
        change = current(story_id)
        if request.GET.get("revision") == str(change.head.revision):
            return HttpResponse(status=204)
        return HttpResponse(fragments.everything(change))


@require_safe
def earlier(request: MemberRequest, story_id: int, depth: int) -> HttpResponse:
    readable(request, story_id)
    with snapshot():
        shown = Line(story_id, min(depth, current(story_id).line.depth))
        return render(request, "play/passages.html", fragments.page(shown))


@require_safe
def passage_dialog(
    request: MemberRequest, story_id: int, passage_id: int, template: str
) -> HttpResponse:
    story = playable(request, story_id)
    with snapshot():
        passage = get_object_or_404(story.passages, pk=passage_id)
        return render(request, template, {"passage": passage, "head": story.head})


@require_safe
def confirm_discard(request: MemberRequest, story_id: int, storyline_id: int) -> HttpResponse:
    story = playable(request, story_id)
    with snapshot():
        branch = get_object_or_404(storylines.kept(story_id), pk=storyline_id)
        context = {"storyline": storylines.described(branch), "loss": storylines.loss_of(branch)}
        return render(request, "play/discard.html", context | {"head": story.head})


@require_safe
def rename_dialog(request: MemberRequest, story_id: int, pk: int, kind: str) -> HttpResponse:
    story = playable(request, story_id)
    rows = story.save_points if kind == "save-points" else story.branches
    context = {"named": get_object_or_404(rows, pk=pk), "command": f"{kind}/rename"}
    return render(request, "play/rename.html", context | {"head": story.head})
