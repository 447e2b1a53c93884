"""What narration does as the server starts and stops."""

from storyteller import background


async def start() -> None:
    background.attach()


async def stop() -> None:
    await background.finish()
