"""Batches of starts, beside clocks that are wrong."""

import asyncio

from stepwell.core.execution import Status
from stepwell.core.filters import Filter
from stepwell.kernel.executions import Start
from tests.kernel.races.stage import Stage
from tests.simulation.fleet import SettableClock
from tests.simulation.virtual_time import run_virtually
from tests.support.asl import chain, passing


def test_a_batch_that_was_started_by_a_clock_far_ahead_is_looked_at_only_a_few_times():
    async def play():
        stage, ahead, looks = Stage(), SettableClock(), 0
        ahead.ahead_seconds = 3600
        version = (await stage.engine.machines.put("m", chain(passing()))).version
        await stage.process(clock=ahead).batches.start(version, [Start(number) for number in range(3)])
        while look := stage.take("settlebatch"):
            await stage.deliver(look)
            looks += 1
        assert 3 < looks < 15

    run_virtually(play())


def test_members_that_are_slow_to_be_stored_are_listed_though_their_starts_clock_was_far_behind():
    async def play():
        stage, behind = Stage(), SettableClock()
        behind.ahead_seconds = -3600

        async def slow_records(name, key, proceed):
            if name == "put_if" and key.sort == "summary":
                await asyncio.sleep(60)
            return await proceed()

        version = (await stage.engine.machines.put("m", chain(passing()))).version
        starter = stage.process(slow_records, behind)
        starting = asyncio.create_task(starter.batches.start(version, [Start(number) for number in range(3)]))
        await asyncio.sleep(1)
        await stage.deliver(stage.take("settlebatch"))
        started = {each.record.id for each in await starting}
        await stage.drain()
        listed = await stage.engine.search.find(Filter("m", Status.SUCCEEDED), 10)
        assert {record.id for record in listed.items} == started

    run_virtually(play())


def test_a_batch_whose_members_are_never_stored_is_settled_in_the_end():
    async def play():
        stage, looks = Stage(), 0

        async def refuse_records(name, key, proceed):
            if name == "put_if" and key.sort == "summary":
                raise OSError
            return await proceed()

        version = (await stage.engine.machines.put("m", chain(passing()))).version
        await stage.process(refuse_records).batches.start(version, [Start(number) for number in range(3)])
        while (look := stage.take("settlebatch")) and looks < 15:
            await stage.deliver(look)
            looks += 1
        assert 3 < looks < 15

    run_virtually(play())
