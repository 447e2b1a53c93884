"""What could I do? Only the player who asked sees the answer, and nothing is stored."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from stories.access import MemberRequest, playable
from stories.history.change import current
from storyteller.engines.protocol import EngineError
from storyteller.narration import errands, ideas
from storyteller.narration.errands import Answer


@require_POST
def suggest(request: MemberRequest, story_id: int) -> HttpResponse:
    playable(request, story_id)
    now = current(story_id)
    if now.running or request.POST.get("version") != str(now.head.version):
        problem = _("The story has just moved on. Ask again.")
        return render(request, "play/ideas.html", {"problem": problem})

    def show(answer: Answer | EngineError) -> HttpResponse:
        playable(request, story_id)  # It may have been unshared meanwhile.
        if isinstance(answer, EngineError):
            return render(request, "play/ideas.html", {"problem": answer})
        return render(request, "play/ideas.html", {"ideas": ideas.read(answer.text)})

    return errands.respond(request, ideas.errand(now.head.passage, request.user.pk), show)


suggest.saves_nothing = True  # type: ignore[attr-defined]
