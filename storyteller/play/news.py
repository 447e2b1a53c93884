"""Whatever a player saves for a story, in any panel, may change its prompt and its other panels."""

from collections.abc import Callable
from contextlib import suppress

from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from stories.history.change import changing
from stories.models import Head
from stories.pictures.news import pictures_changed
from storyteller import background
from storyteller.narration import attendant
from storyteller.play import audience, fragments


def after_saving(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        match = request.resolver_match
        if request.method == "POST" and match and response.status_code < 400:
            story_id = match.kwargs.get("story_id", 0)
            # A closed story catches up when it is opened, and a command tells its own news.
            is_news = not (
                hasattr(match.func, "is_command") or hasattr(match.func, "saves_nothing")
            )
            if audience.watches(story_id) and is_news:
                audience.tell(story_id, fragments.news())
                background.soon(attendant.asked, story_id)
        return response

    return middleware


@receiver(pictures_changed)
def show_pictures(story_id: int, passage_id: int | None, **sent: object) -> None:
    """As a revision, so that a view which was asleep knows that it has missed something."""
    with suppress(Head.DoesNotExist), changing(story_id) as change:
        if audience.watches(story_id):
            update = fragments.pictures(change, passage_id)
            transaction.on_commit(lambda: audience.tell(story_id, update))
