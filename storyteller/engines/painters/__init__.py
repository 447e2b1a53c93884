"""Picture servers: ComfyUI, those that speak AUTOMATIC1111's API, and Open Dungeon's worker."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from storyteller.engines.painters.automatic1111 import Automatic1111
from storyteller.engines.painters.comfyui import ComfyUI
from storyteller.engines.painters.flux_worker import FluxWorker
from storyteller.engines.painters.protocol import Findings, Order, Painter, Setup
from storyteller.engines.painters.wire import PainterLink
from storyteller.options import PainterKind

__all__ = ["Findings", "Order", "PainterKind", "Setup", "check", "paint"]

CHECK_SECONDS = 10.0

_PAINTERS: dict[PainterKind, Callable[[Setup], Painter]] = {
    PainterKind.COMFYUI: ComfyUI,
    PainterKind.AUTOMATIC1111: Automatic1111,
    PainterKind.FLUX_WORKER: FluxWorker,
}


async def check(setup: Setup) -> Findings:
    """Test that the server could paint; or raise EngineError. Sends no story text."""
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            return await _PAINTERS[setup.kind](setup).check()
    except TimeoutError:
        raise PainterLink.to(setup).silent() from None


async def paint(
    setup: Setup, order: Order, on_start: Callable[[Findings], object] = lambda found: None
) -> tuple[bytes, Findings]:
    """One picture, still to be decoded; or raise EngineError. Spare references are left out."""
    painter = _PAINTERS[setup.kind](setup)
    try:
        async with asyncio.timeout(setup.seconds):
            found = await painter.check()
            on_start(found)
            order = replace(order, references=order.references[: found.references])
            return await painter.paint(order, found), found
    except TimeoutError:
        raise PainterLink.to(setup).too_slow() from None
