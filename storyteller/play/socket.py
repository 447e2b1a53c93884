import json
from contextlib import suppress
from functools import partial
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.contrib.auth import SESSION_KEY

from storyteller.background import in_thread
from storyteller.narration import attendant, live
from storyteller.narration.replies import tidy
from storyteller.painting import board
from storyteller.play import audience, fragments
from storyteller.play.admission import admit

DISMISSED = 4000  # The page then asks over HTTP where it stands.


class StorySocket(AsyncWebsocketConsumer):
    """Pushes every change to an open view. Commands go by POST; only drafts come back this way."""

    view: audience.View | None = None

    async def connect(self) -> None:
        scope: Any = self.scope
        story_id, session = scope["url_route"]["kwargs"]["story_id"], scope["session"]
        key = session.session_key if SESSION_KEY in session else None
        admission = await in_thread(admit, story_id, scope["user"].pk, key)
        if admission is None:
            await self.close()
            return
        await self.accept()
        self.view = audience.View(admission, self.send, partial(self.close, DISMISSED))
        audience.join(self.view)
        if current := live.by_story.get(story_id):
            await self.send(fragments.words_so_far(current))
        if paintings := board.of(story_id):
            await self.send(board.render(paintings, may_play=admission.may_play))
        if admission.may_play:
            attendant.played(story_id)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """What a player has typed so far."""
        if not (self.view and (player := self.view.admission).may_play):
            return
        with suppress(ValueError, RecursionError):
            match json.loads(text_data or ""):
                case {"draft": str(draft)} if audience.holds(self.view):
                    attendant.typed(player.story_id, player.member_id, tidy(draft))
                    audience.announce(player.story_id)

    async def disconnect(self, code: int) -> None:
        if self.view:
            audience.leave(self.view)
