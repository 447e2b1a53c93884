import json
from contextlib import suppress

from channels.generic.websocket import AsyncWebsocketConsumer

from stories.models import Story
from storyteller.background import in_thread
from storyteller.narration import attendant, live
from storyteller.narration.replies import tidy
from storyteller.play import audience, fragments


class StorySocket(AsyncWebsocketConsumer):
    """Pushes every change to an open view. Commands go by POST; only drafts come back this way."""

    story_id = 0

    async def connect(self) -> None:
        story_id = self.scope["url_route"]["kwargs"]["story_id"]
        stories = Story.objects.playable_by(self.scope["user"])  # type: ignore[arg-type]
        if not await in_thread(stories.filter(pk=story_id).exists):
            await self.close()
            return
        self.story_id = story_id
        await self.accept()
        audience.join(story_id, self.send)
        if current := live.by_story.get(story_id):
            await self.send(fragments.words_so_far(current))
        attendant.played(story_id)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """What the player has typed so far: whatever it calls up can be read before Send."""
        with suppress(ValueError, RecursionError):
            match json.loads(text_data or ""):
                case {"draft": str(draft)}:
                    attendant.played(self.story_id, tidy(draft))

    async def disconnect(self, code: int) -> None:
        audience.leave(self.story_id, self.send)
