"""Starts and calls beside their duplicates, and clocks that differ."""

import asyncio
from contextvars import ContextVar

import pytest

from stepwell.core.execution import ROOT, Status
from stepwell.features.limits.policy import Policy
from stepwell.kernel.errors import Conflict
from stepwell.kernel.preflight import Moment, Preflight
from stepwell.kernel.worker import Worker
from stepwell.language.errors import StatesError
from tests.kernel.races.stage import NO_CALLS, Stage
from tests.simulation.faults import Crash
from tests.simulation.fleet import SettableClock
from tests.simulation.virtual_time import run_virtually
from tests.support.asl import ask, catch, chain, each, fail, parallel, task, wait


def test_a_call_that_is_released_twice_from_its_wait_queue_is_made_once_under_checkpoint_wait():
    async def rows_linger(name, keys, proceed):
        """So the scheduler's next turn finds the calls that this one has released."""
        if name == "delete" and any("#line#" in key.partition for key in keys):
            await asyncio.sleep(5)
        return await proceed()

    async def play():
        stage, items = Stage(), list(range(12))
        await stage.engine.services.put("s", Policy(max_concurrency=4))
        execution = await stage.start(chain(each(chain(Item=task(Service="s")))) | {"Checkpoint": "wait"}, items)
        await stage.drain(stage.process(rows_linger))
        assert await stage.status(execution) is Status.SUCCEEDED
        assert sorted(stage.calls) == items

    run_virtually(play())


def test_a_call_keeps_its_key_if_its_twin_put_it_off_and_a_stop_came_before_its_result():
    async def play():
        stage = Stage()
        execution = await stage.start(chain(task()))
        assert await stage.engine.deliver(stage.queued.pop().body, 1, NO_CALLS)
        call = stage.queued.pop()
        first = asyncio.create_task(stage.engine.deliver(call.body, 1, Worker()))
        await asyncio.sleep(1)
        await stage.engine.deliver(call.body, 1, Worker(deadline=0, longest_call_seconds=10))
        await stage.engine.controls.stop(execution)
        await first
        await stage.drain()

        await stage.engine.controls.redrive(execution)
        await stage.drain()
        assert await stage.status(execution) is Status.SUCCEEDED
        assert stage.keys == [stage.keys[0]] * 2

    run_virtually(play())


def test_a_history_is_in_order_though_its_start_was_timed_by_a_clock_that_was_ahead():
    async def play():
        stage, ahead = Stage(), SettableClock()
        ahead.ahead_seconds = 3600
        await stage.engine.machines.put("m", chain(wait(10)))
        execution = (await stage.process(clock=ahead).executions.start("m", {})).record.id
        await stage.deliver(stage.queued.pop())
        await stage.engine.controls.pause(execution)
        await stage.engine.controls.set_variables(execution, {"note": 1})
        await stage.engine.controls.resume(execution)
        await stage.drain()
        events, _ = await stage.engine.histories.page(await stage.engine.executions.get(execution), 100)
        assert (events[0]["type"], events[-1]["type"]) == ("ExecutionStarted", "ExecutionSucceeded")

    run_virtually(play())


def test_the_note_of_a_delivery_that_died_does_not_hide_a_hold():
    async def play():
        stage = Stage()
        execution = await stage.start(chain(task(OnFailure="hold", InputPath="$.missing")), {})
        await stage.engine.dead_letters.explain(
            stage.engine.read_message(stage.queued[0].body), "Its twin may yet finish."
        )
        await stage.drain()
        return [wait.reason for wait in await stage.engine.waits.of(await stage.engine.executions.get(execution))]

    assert "held" in run_virtually(play())


def test_a_call_that_waited_sees_a_stop_though_the_clock_was_set_back_by_as_much():
    async def play():
        stage, clock = Stage(), SettableClock()
        execution = await stage.start(chain(ask()))
        await stage.drain()
        records, journals = stage.engine.executions.records, stage.engine.executions.journals
        record = await records.by_id(execution)
        head = await journals.head(record.run_id, ROOT)
        preflight = Preflight(clock, records._settings, records, journals, record, Moment.now(clock), ROOT, head)
        assert await preflight.objection() is None
        await stage.engine.controls.stop(execution)
        await asyncio.sleep(40)
        clock.ahead_seconds = -40
        assert await preflight.objection() is not None

    run_virtually(play())


def test_a_call_that_was_put_off_after_its_worker_died_further_on_cannot_be_skipped():
    async def play():
        stage = Stage()
        execution = await stage.start(chain(task(), task()) | {"Checkpoint": "wait"})
        assert await stage.engine.deliver(stage.queued.pop().body, 1, NO_CALLS)
        call = stage.queued.pop()
        dying = asyncio.create_task(stage.deliver(call))
        await asyncio.sleep(3)
        dying.cancel()
        await stage.engine.deliver(call.body, 2, Worker(deadline=0, longest_call_seconds=10))
        with pytest.raises(Conflict, match="may have left S0"):
            await stage.engine.controls.skip(execution, "S0")

    run_virtually(play())


class _RefusesTheFirst(Stage):
    async def call(self, call):
        is_first = not self.calls
        self.calls.append(call.state)
        await asyncio.sleep(2 if is_first else 3)
        if is_first:
            raise StatesError("Refused")


@pytest.mark.parametrize("comes_by_message", [False, True])
def test_a_task_is_undone_if_its_call_was_refused_and_that_of_a_twin_was_not(comes_by_message):
    async def play():
        stage = _RefusesTheFirst()
        execution = await stage.start(chain(Reserve=task(Undo={"Resource": "lambda://release"}), Last=fail()))
        if comes_by_message:
            assert await stage.engine.deliver(stage.queued.pop().body, 1, NO_CALLS)
        message = stage.queued.pop()
        first = asyncio.create_task(stage.engine.deliver(message.body, 1, Worker()))
        await asyncio.sleep(1)
        await asyncio.gather(first, stage.engine.deliver(message.body, 1, Worker()))
        await stage.drain()
        assert await stage.status(execution) is Status.FAILED
        assert stage.calls == ["Reserve", "Reserve", "Reserve.Undo"]

    run_virtually(play())


def test_an_activity_is_not_handed_out_once_its_parallel_has_failed_though_its_cancel_is_late():
    async def play():
        stage = Stage()
        await stage.engine.activities.create("pack")
        pack = task("arn:aws:states:us-east-1:000000000000:activity:pack")
        branches = chain(Pack=pack), chain(Pause=wait(5), Fail=fail())
        await stage.start(chain(parallel(*branches, Catch=catch(to="After")), After=ask()))
        while stage.queued:
            if '"cancelled"' not in (message := stage.queued.pop(0)).body:
                await stage.deliver(message)
        assert await stage.engine.activities.take("pack", "worker", 0) is None

    run_virtually(play())


def test_the_waits_for_a_slot_and_for_the_rate_together_keep_a_call_in_its_worker_for_three_seconds_at_most():
    async def play():
        stage, now, delivered, waits = Stage(), asyncio.get_running_loop().time, ContextVar("delivered"), []

        async def deliver(message, engine=None):
            await asyncio.sleep(message.delay_seconds)
            if '"invited"' in message.body:
                await asyncio.sleep(10 - now() % 10)  # So that several arrive together.
            delivered.set(now())
            assert await stage.process().deliver(message.body, 1, Worker())

        async def call(call):
            waits.append(now() - delivered.get())
            await asyncio.sleep(1)

        stage.deliver, stage.call = deliver, call
        await stage.engine.services.put("s", Policy(max_concurrency=1, rate={"per_second": 0.2}))
        execution = await stage.start(chain(each(chain(Item=task(Service="s")))), [1, 2, 3, 4])
        await stage.drain()
        assert await stage.status(execution) is Status.SUCCEEDED
        assert max(waits) <= 3.1

    run_virtually(play())


async def crash_after_an_undoable_call(stage):
    """Returns the execution, and the message that asked for the call."""

    async def die_after_the_call(name, key, proceed):
        if stage.calls:
            raise Crash
        return await proceed()

    execution = await stage.start(chain(task(Undo={"Resource": "lambda://release"})), "A-1")
    call = await stage.take_next_call()
    with pytest.raises(Crash):
        await stage.deliver(call, stage.process(die_after_the_call))
    return execution, call


def test_a_call_is_undone_though_its_worker_died_and_a_copy_of_its_message_saw_only_the_stop():
    async def play():
        stage, has_read, is_stopped = Stage(), asyncio.Event(), asyncio.Event()

        async def stall_after_reading_the_record(name, key, proceed):
            result = await proceed()
            if name == "get" and key.sort == "summary":
                has_read.set()
                await is_stopped.wait()
            return result

        execution, call = await crash_after_an_undoable_call(stage)
        copy = asyncio.create_task(stage.deliver(call, stage.process(stall_after_reading_the_record)))
        await has_read.wait()
        await stage.engine.controls.stop(execution)
        await asyncio.sleep(5)
        is_stopped.set()
        await copy
        await stage.drain()
        assert await stage.status(execution) is Status.ABORTED
        assert stage.calls == ["A-1", {"input": "A-1", "result": None}]

    run_virtually(play())


def test_a_call_is_undone_though_its_worker_died_and_a_copy_of_its_message_saw_only_a_pause():
    async def play():
        stage = Stage()

        execution, call = await crash_after_an_undoable_call(stage)
        await stage.engine.controls.pause(execution)
        await stage.deliver(call)
        await stage.engine.controls.stop(execution)
        await stage.drain()
        assert stage.calls == ["A-1", {"input": "A-1", "result": None}]

    run_virtually(play())
