"""Seeing each painting through: its prompt, its turn at the server, and its end."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError
from django.utils.translation import gettext as _

from storyteller import background
from storyteller.background import in_thread
from storyteller.engines import painters
from storyteller.engines.link import Link
from storyteller.engines.protocol import EngineError
from storyteller.narration.queue import Priority, Queue, Ticket
from storyteller.painting import board, commissions, easel
from storyteller.painting.board import Painting, State
from storyteller.painting.describing import Description
from storyteller.painting.models import PictureServer

log = logging.getLogger(__name__)

MOST_EACH, MOST_IN_ALL = 8, 32
LOOK_SECONDS = 1.0  # A story can be deleted from another process, which can't tell us.

Describe = Callable[[], Awaitable[Description]]

# The narrator's kind of queue, which goes round the members in turn. It is a different one.
_queues: defaultdict[str, Queue] = defaultdict(Queue)


async def commission(
    painting: Painting, server: PictureServer, describe: Describe | None = None
) -> str:
    """Start it, and return at once: with nothing, or with why it was refused."""
    others = board.under_way()
    if any(each.subject == painting.subject for each in others):
        return _("This is being painted already. Wait for it, or cancel it.")
    own = sum(each.member_id == painting.member_id for each in others)
    if own >= MOST_EACH or len(others) >= MOST_IN_ALL:
        return _("Too many pictures are waiting. Try again once one has been painted.")
    painting.state = State.DESCRIBING if describe else State.QUEUED
    board.pin(painting)
    try:
        if painting.member_id:
            await in_thread(commissions.note, painting)
    except DatabaseError:  # Its subject has just gone, or the disk is full.
        board.unpin(painting)
        return _("This could not be saved, so it is not being painted. Try again.")
    if painting in board.under_way():
        painting.task = background.start(_see_through(painting, server, describe))
    else:
        await in_thread(commissions.give_up, painting)
    return ""


async def own_up() -> None:
    """As the server starts."""
    for notice in await in_thread(commissions.cut_short):
        board.pin(notice)


async def withdraw(story_id: int, mark: str) -> None:
    """Cancel a painting, or dismiss its notice."""
    for painting in board.of(story_id):
        if painting.mark == mark:
            _end(painting)


def forget_all() -> None:
    _queues.clear()
    board.clear()


def _end(painting: Painting) -> None:
    board.unpin(painting)
    # A server that can't stop keeps its turn, or cancelled work would pile up in it. And a second
    # cancel would cut short our word to one that can.
    if painting.task and painting.can_stop and not painting.task.cancelling():
        painting.task.cancel()


async def _see_through(
    painting: Painting, server: PictureServer, describe: Describe | None
) -> None:
    watch = background.start(_end_if_unwanted(painting, server))
    try:
        if describe:
            painting.prompt, painting.alt = await describe()
        if await _paint(painting, server):
            board.update(painting, State.UNAIDED)
    except ObjectDoesNotExist:
        pass
    except EngineError as error:
        _fail(painting, str(error))
    except DatabaseError, OSError:
        log.exception("A picture could not be saved")
        _fail(painting, _("The picture could not be saved. Check that the disk has room."))
    except Exception:
        log.exception("A painting failed")
        _fail(
            painting, _("Storyteller met a fault of its own. The terminal that runs it says more.")
        )
    finally:
        watch.cancel()
        if painting in board.under_way():  # It is hung, or the server is stopping.
            board.unpin(painting)
        else:
            await in_thread(commissions.give_up, painting)


async def _paint(painting: Painting, server: PictureServer) -> bool:
    """Returns whether the players are now to be told that it went without their portraits."""
    ticket = Ticket(
        Priority.NARRATION,
        member_id=painting.member_id,
        on_place=lambda ahead: board.update(painting, State.QUEUED, ahead),
    )

    def on_start(found: painters.Findings) -> None:
        painting.can_stop = found.can_stop

    async with _queues[Link(server.url).server].turn(ticket):
        board.update(painting, State.PAINTING)
        order = await in_thread(easel.order_for, painting, server)
        data, found = await painters.paint(easel.setup_of(server), order, on_start)
    if painting not in board.under_way():
        return False
    await in_thread(easel.hang, painting, order, data, server)
    is_unaided = bool(order.references) and not found.references
    return is_unaided and await in_thread(easel.is_news, painting.subject, server)


def _fail(painting: Painting, cause: str) -> None:
    painting.failure = cause
    board.update(painting, State.FAILED)


async def _end_if_unwanted(painting: Painting, server: PictureServer) -> None:
    """Free the server for others once the subject, its story or the server's setting has gone."""
    while await in_thread(easel.is_wanted, painting.subject, server):  # noqa: ASYNC110
        await asyncio.sleep(LOOK_SECONDS)
    _end(painting)
