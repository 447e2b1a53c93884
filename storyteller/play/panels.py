"""The panels beside the story."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from stories import languages
from stories.access import MemberRequest, playable
from storyteller.narration import attendant
from storyteller.play.forms import SetupForm


@require_http_methods(["GET", "POST"])
def setup(request: MemberRequest, story_id: int) -> HttpResponse:
    if request.method == "GET":
        form = SetupForm(instance=playable(request, story_id))
        return render(request, "play/setup.html", {"form": form})
    with transaction.atomic():
        story = playable(request, story_id)
        stored = SetupForm(instance=story).initial
        typed = request.POST.copy()
        is_stale = typed.get("version") != str(story.version)
        # A stale form now names the stored version, so that saving it again is a choice.
        typed["version"] = str(story.version)
        form = SetupForm(typed, instance=story)
        if is_stale or not form.is_valid():
            differing = [(form[name].label, stored[name]) for name in form.changed_data]
            context = {"form": form, "is_stale": is_stale, "differing": differing}
            return render(request, "play/setup.html", context)
        story.version += 1
        form.save()
    context = {"form": SetupForm(instance=story), "saved": True}
    context["language"] = languages.of(story.language, story.premise)
    return render(request, "play/setup.html", context)


@require_safe
def chores(request: MemberRequest, story_id: int, template: str) -> HttpResponse:
    """What is being done for the story in the background."""
    playable(request, story_id)
    return render(request, template, {"attendant": attendant.of(story_id)})
