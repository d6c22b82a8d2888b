"""Expiry beside slow and dying workers."""

import asyncio
import itertools
from contextlib import suppress

import pytest

from stepwell.features.retention.messages import Expire
from stepwell.kernel.messages import Address, NewMessage
from stepwell.kernel.worker import Worker
from tests.kernel.races.stage import DAY, Stage, crashing_at
from tests.simulation.faults import Crash
from tests.simulation.virtual_time import run_virtually
from tests.support.asl import chain, each, fail, parallel, passing, task, wait


def test_expiry_finds_all_that_a_start_left_whichever_write_was_refused():
    async def play(count):
        stage, calls = Stage(), itertools.count()

        async def refuse_one(name, key, proceed):
            if next(calls) == count:
                raise OSError
            return await proceed()

        await stage.engine.machines.put("m", chain(task()))
        with suppress(OSError):
            await stage.process(refuse_one).executions.start("m", {}, labels={"sku": "A-1"})
            return False
        stage.queued.clear()
        assert await stage.expire() == []
        return True

    assert len(list(itertools.takewhile(lambda count: run_virtually(play(count)), itertools.count()))) > 3


def test_a_slow_worker_leaves_nothing_of_a_failed_start_that_its_twin_has_erased():
    async def play():
        stage = Stage()

        async def die_at_the_record(name, key, proceed):
            if name == "put_if":
                raise Crash
            return await proceed()

        async def stall_then_die(name, key, proceed):
            if name != "put_if":
                return await proceed()
            await stage.deliver(expiry)
            await proceed()
            raise Crash

        await stage.engine.machines.put("m", chain(task()))
        with pytest.raises(Crash):
            await stage.process(die_at_the_record).executions.start("m", {})
        stage.queued.clear()
        await asyncio.sleep(3 * DAY)
        await stage.engine.retention.sweep()
        expiry = stage.take("expire")
        with pytest.raises(Crash):
            await stage.deliver(expiry, stage.process(stall_then_die))
        assert await stage.expire() == []

    run_virtually(play())


def test_the_note_of_a_dead_letter_that_is_no_executions_goes_when_sqs_has_dropped_the_letter():
    async def play():
        stage = Stage()
        await stage.engine.retention.outbox.send([NewMessage(Address(), "", Expire(()))])
        await stage.engine.dead_letters.explain(stage.engine.read_message(stage.queued.pop().body), "It failed.")
        assert await stage.expire(days=13)
        assert await stage.expire(days=2) == []

    run_virtually(play())


def test_a_dead_letter_that_is_no_executions_leaves_no_note_when_a_twin_forgets_it_meanwhile():
    async def play():
        stage = Stage()
        await stage.engine.retention.outbox.send([NewMessage(Address(), "", Expire(()))])
        message = stage.engine.read_message(stage.queued.pop().body)

        async def forget_in_between(name, key, proceed):
            await stage.engine.dead_letters.forget(message)
            return await proceed()

        await stage.process(forget_in_between).dead_letters.explain(message, "It failed.")
        assert await stage.expire(days=30) == []

    run_virtually(play())


def test_a_call_that_outlives_its_execution_leaves_its_blobs_to_those_who_still_read_them():
    async def play():
        stage, has_expired = Stage(), asyncio.Event()

        async def call(call):
            await has_expired.wait()

        stage.call = call
        execution = await stage.start(chain(task()), "x" * 20_000)
        calling = asyncio.create_task(stage.deliver(stage.queued.pop()))
        await asyncio.sleep(1)
        record = await stage.engine.controls.stop(execution)
        await stage.drain()
        await asyncio.sleep(3 * DAY)
        await stage.engine.retention.sweep()
        await stage.deliver(stage.take("expire"))
        has_expired.set()
        await calling
        assert await stage.process().executions.input(record) == "x" * 20_000
        assert await stage.expire() == []

    run_virtually(play())


def test_expiry_finds_the_row_of_a_pause_that_died_and_came_too_late():
    async def play(count):
        stage = Stage()
        execution = await stage.start(chain(task()))
        with suppress(Crash):
            await stage.process(crashing_at(count)).controls.pause(execution)
            return False
        stage.take("switch")
        await stage.engine.controls.stop(execution)
        await stage.drain()
        assert await stage.expire() == []
        return True

    assert len(list(itertools.takewhile(lambda count: run_virtually(play(count)), itertools.count()))) > 2


def test_expiry_finds_a_hold_that_was_listed_after_it_had_been_repaired():
    async def play():
        stage, is_stalled, may_go_on = Stage(), asyncio.Event(), asyncio.Event()
        execution = await stage.start(chain(task(OnFailure="hold", TimeoutSeconds=1)))

        async def stall(name, key, proceed):
            if name == "put" and key.partition.startswith("index#held#*"):
                is_stalled.set()
                await may_go_on.wait()
            return await proceed()

        slow = asyncio.create_task(stage.deliver(stage.take("launch"), stage.process(stall)))
        await is_stalled.wait()
        await stage.engine.controls.skip(execution, "S0")
        await stage.drain()
        may_go_on.set()
        await slow
        assert await stage.expire() == []

    run_virtually(play())


def test_an_end_that_only_a_reader_finds_is_hidden_if_it_is_past_its_retention():
    async def play():
        stage = Stage(has_ttl=True)
        execution = await stage.start(chain(task()) | {"TimeoutSeconds": 3600})

        async def die_at_the_end(name, key, proceed):
            if name == "put_if" and key.sort == "summary" and stage.calls:
                raise Crash
            return await proceed()

        with pytest.raises(Crash):
            await stage.deliver(stage.take("launch"), stage.process(die_at_the_end))
        await asyncio.sleep(DAY + 3600)
        assert await stage.engine.executions.find(execution) is None

    run_virtually(play())


def test_copies_of_a_message_whose_erasure_keeps_failing_die_out():
    async def play():
        stage = Stage()
        await stage.start(chain(task()))
        await stage.drain()

        async def refuse_to_erase(name, keys, proceed):
            if name == "delete" and any(key.partition.startswith("j#") for key in keys):
                raise Crash
            return await proceed()

        await asyncio.sleep(3 * DAY)
        await stage.engine.retention.sweep()
        for _ in range(10):
            await stage.engine.timers.sweep()
            messages, stage.queued[:] = stage.queued * 2, []
            await asyncio.sleep(900)
            for message in messages:
                with suppress(Crash):
                    await stage.process(refuse_to_erase).deliver(message.body, 1, Worker())
        assert await stage.engine.timers.sweep() == 0
        assert stage.queued == []
        assert await stage.expire() == []

    run_virtually(play())


def test_the_cancels_of_branches_are_erased_though_the_ttl_took_the_entry_that_began_them():
    async def play():
        stage = Stage(has_ttl=True)
        execution = await stage.start(
            chain(parallel(chain(A=wait(600)), chain(B=wait(600)))) | {"TimeoutSeconds": 3600}
        )
        await stage.deliver_all_but_timers()
        await stage.engine.retention.lifter.begin((await stage.engine.executions.get(execution)).run_id)
        stage.queued.clear()
        await asyncio.sleep(120)
        await stage.engine.controls.stop(execution)
        await stage.drain()
        await stage.apply_ttl()
        assert await stage.expire(days=30) == []

    run_virtually(play())


def test_expiry_finds_all_that_a_lift_kept_before_it_died_for_good():
    async def play(count):
        stage, items = Stage(has_ttl=True), each(chain(Item=passing()), MaxConcurrency=1)
        execution = await stage.start(chain(items, fail()) | {"TimeoutSeconds": 60}, [1, 2, 3])
        await stage.deliver_all_but_timers()
        stage.queued.clear()
        await stage.engine.retention.lifter.begin((await stage.engine.executions.get(execution)).run_id)
        await asyncio.sleep(3600)
        await stage.engine.timers.sweep()
        with suppress(Crash):
            await stage.deliver(stage.take("liftttl"), stage.process(crashing_at(count)))
            return False
        await asyncio.sleep(5 * DAY)
        await stage.apply_ttl()
        assert [name for name in await stage.expire() if name.startswith("j#")] == []
        return True

    assert len(list(itertools.takewhile(lambda count: run_virtually(play(count)), itertools.count()))) > 10


def test_an_erasure_that_dies_leaves_no_slots_of_a_map_that_the_ttl_will_not_take():
    async def play(count):
        stage, items = Stage(has_ttl=True), each(chain(Item=wait(600)), MaxConcurrency=1)
        execution = await stage.start(chain(items) | {"TimeoutSeconds": 3600}, [1, 2])
        await stage.deliver_all_but_timers()
        await stage.engine.controls.stop(execution)
        await stage.deliver_all_but_timers()
        await stage.engine.retention.lifter.begin((await stage.engine.executions.get(execution)).run_id)
        stage.queued.clear()
        await asyncio.sleep(3 * DAY)
        await stage.apply_ttl(only="#slots#")
        await stage.engine.retention.sweep()
        dying = stage.process(crashing_at(count))
        with suppress(Crash):
            while message := stage.take("expire"):
                await stage.deliver(message, dying)
            return False
        await stage.apply_ttl()
        assert [name for name in await stage.expire(days=30) if "#slots#" in name] == []
        return True

    assert len(list(itertools.takewhile(lambda count: run_virtually(play(count)), itertools.count()))) > 5


def test_a_deletion_finds_the_note_of_a_dead_letter_that_only_the_list_has():
    async def play():
        stage = Stage()
        execution = await stage.start(chain(task()))
        message = stage.engine.read_message(stage.queued[0].body)
        await stage.drain()
        await stage.engine.dead_letters.explain(message, "It failed.")
        with pytest.raises(Crash):
            await stage.process(crashing_at(1)).dead_letters.forget(message)
        assert (await stage.engine.dead_letters.page(10)).items

        await stage.engine.retention.delete(execution)
        await stage.drain()
        assert not (await stage.engine.dead_letters.page(10)).items

    run_virtually(play())


def test_the_ttl_takes_the_note_of_a_dead_letter_that_was_written_after_a_twin_had_forgotten_it():
    async def play():
        stage = Stage(has_ttl=True)
        await stage.start(chain(task()) | {"TimeoutSeconds": 60})
        message = stage.engine.read_message(stage.queued[0].body)
        await stage.drain()

        async def forget_in_between(name, key, proceed):
            if not key.partition.startswith("stuck#all"):
                await stage.engine.dead_letters.forget(message)
            return await proceed()

        await stage.process(forget_in_between).dead_letters.explain(message, "It failed.")
        await stage.apply_ttl()
        assert await stage.expire(days=30) == []

    run_virtually(play())
