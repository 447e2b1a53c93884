import asyncio

from storyteller import background


def test_stopping_does_not_spin_on_a_task_that_has_only_just_ended():
    class Ended(asyncio.Task):
        cancels = 0

        def cancel(self, msg=None):
            self.cancels += 1
            assert self.cancels < 100
            return super().cancel(msg)

    async def nothing():
        pass

    async def stop():
        background.attach()
        asyncio.get_running_loop().set_task_factory(lambda _, work, **how: Ended(work, **how))
        task = background.start(nothing())
        await asyncio.sleep(0)
        assert task.done()
        await background.finish()
        return task.cancels

    assert asyncio.run(stop()) == 1
