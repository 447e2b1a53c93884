import asyncio
from functools import partial

import pytest

from storyteller.narration.queue import Interrupted, Priority, Queue, Ticket


async def narrate(queue, done, name):
    async with queue.turn(Ticket(Priority.NARRATION)):
        await note(done, name)


async def note(done, name):
    await asyncio.sleep(0)
    done.append(name)


def test_narration_goes_first_then_background_work_then_read_ahead():
    async def scenario():
        queue, done = Queue(), []
        async with queue.turn(Ticket(Priority.NARRATION)):
            waiting = asyncio.gather(
                queue.between_narrations(Priority.READ_AHEAD, partial(note, done, "read")),
                queue.between_narrations(Priority.BACKGROUND, partial(note, done, "summary")),
                narrate(queue, done, "first"),
                narrate(queue, done, "second"),
            )
            await asyncio.sleep(0)
        await waiting
        return done

    assert asyncio.run(scenario()) == ["first", "second", "summary", "read"]


def test_narration_interrupts_other_work_and_one_who_gives_up_blocks_nobody():
    async def scenario():
        queue, done = Queue(), []
        work = asyncio.create_task(
            queue.between_narrations(Priority.BACKGROUND, asyncio.Event().wait)
        )
        await asyncio.sleep(0)
        quitter = asyncio.create_task(narrate(queue, done, "quitter"))
        stayer = asyncio.create_task(narrate(queue, done, "stayer"))
        await asyncio.sleep(0)
        quitter.cancel()
        await asyncio.wait_for(stayer, 10)
        with pytest.raises(Interrupted):
            await work
        return done

    assert asyncio.run(scenario()) == ["stayer"]


def test_narrations_go_round_the_members_and_each_is_told_its_place():
    async def scenario():
        queue, done, places = Queue(), [], {}

        async def ask(name):
            told = places.setdefault(name, []).append
            async with queue.turn(Ticket(Priority.NARRATION, None, ord(name[0]), told)):
                await note(done, name)

        async with queue.turn(Ticket(Priority.NARRATION, member_id=ord("a"))):
            waiting = asyncio.gather(*map(ask, ["a1", "a2", "a3", "b1", "b2", "c1"]))
            await asyncio.sleep(0)
            before = {name: told[-1] for name, told in places.items()}
        await waiting
        return done, before, places["a3"]

    done, before, last = asyncio.run(scenario())

    assert done == ["b1", "c1", "a1", "b2", "a2", "a3"]
    assert [before[name] for name in done] == [1, 2, 3, 4, 5, 6]
    assert last[-6:] == [6, 5, 4, 3, 2, 1]
