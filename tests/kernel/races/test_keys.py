"""Keys whose holders' workers, or whose starts' requests, die."""

import asyncio
from contextlib import suppress

import pytest

from stepwell.core.execution import Status
from stepwell.core.filters import Filter
from stepwell.kernel.errors import Conflict
from stepwell.kernel.worker import Worker
from tests.kernel.races.stage import Stage, crashing_at
from tests.simulation.faults import Crash
from tests.simulation.virtual_time import run_virtually, seconds_now
from tests.support.asl import chain, passing, task

KEYED = {"Concurrency": {"Key": "all"}}


@pytest.mark.parametrize(
    ("resource", "is_stopped"),
    [
        ("machine://child", False),
        ("event://paid", False),
        ("event://paid", True),
        ("worker://gpu/embed", True),
        ("review://q", True),
    ],
)
def test_a_death_in_a_call_that_reaches_no_service_does_not_hold_the_key(resource, is_stopped):
    async def play(count):
        stage = Stage()
        await stage.engine.machines.put("child", chain(passing()))
        first = await stage.start(chain(task(resource, Parameters={"key": 7})) | KEYED)
        launch = stage.take("launch")
        with suppress(Crash):
            await stage.deliver(launch, stage.process(crashing_at(count)))
        await (stage.engine.controls.stop(first) if is_stopped else stage.engine.events.send("paid", 7, {}))
        await stage.deliver_all_but_timers()
        assert await stage.engine.deliver(launch.body, 2, Worker())
        second, began = await stage.start(chain(passing()) | KEYED), seconds_now()
        draining = asyncio.create_task(stage.drain())
        while (await stage.engine.executions.get(second)).status is Status.RUNNING:
            assert seconds_now() - began < 5, count
            await asyncio.sleep(1)
        draining.cancel()

    for count in range(30):
        run_virtually(play(count))


def test_an_older_start_is_not_redriven_after_one_that_ended_before_it_could_ask_for_the_key():
    async def around(name, first, proceed):
        if name == "get" and first.partition.startswith("key#"):
            raise Crash
        return await proceed()

    async def play():
        stage = Stage()
        controls = stage.engine.controls
        older = await stage.start(chain(task()) | {"Concurrency": {"Key": "all", "DebounceSeconds": 9}}, "older")
        await controls.stop(older)
        await stage.drain()
        with pytest.raises(Crash):
            await stage.process(around).executions.start("m", "newer")
        [newer] = (await stage.engine.search.find(Filter("m", Status.RUNNING), 10)).items
        await controls.stop(newer.id)
        await stage.drain()
        await controls.redrive(newer.id)
        await stage.drain()
        with pytest.raises(Conflict, match="newer start"):
            await controls.redrive(older)
        assert stage.calls == ["newer"]

    run_virtually(play())


def test_an_erasure_that_frees_the_key_from_a_later_holder_leaves_no_note_of_its_own_execution():
    async def play():
        stage = Stage()

        async def die_at_freeing_the_key(name, key, proceed):
            if name == "get" and key.partition.startswith("key#") and "later" in stage.calls:
                raise Crash
            return await proceed()

        deleted = await stage.start(chain(task()) | KEYED, "earlier")
        await stage.drain()
        await stage.start(chain(task()) | KEYED, "later")
        with pytest.raises(Crash):
            await stage.drain(stage.process(die_at_freeing_the_key))
        await stage.engine.retention.delete(deleted)
        await stage.drain()
        assert stage.rows_in("key#") == ["state"]

    run_virtually(play())
