"""Child executions beside slow and dying workers."""

import asyncio

import pytest

from stepwell.core.execution import ROOT, Status
from stepwell.core.filters import Filter
from stepwell.features.subflows import layout
from stepwell.kernel.messages import NewMessage
from stepwell.kernel.pauses import example_of
from stepwell.kernel.worker import Worker
from tests.kernel.races.stage import Stage, stalling_at
from tests.simulation.virtual_time import run_virtually
from tests.support.asl import ask, chain, fail, parallel, task


def test_a_revival_reaches_a_child_whose_redrive_by_its_parent_lost_its_message():
    async def play():
        stage = Stage()
        await stage.engine.machines.put("child", chain(task(TimeoutSeconds=10)))
        parent = await stage.start(chain(task("machine://child")))
        await stage.deliver(stage.queued.pop())
        await stage.engine.controls.stop(parent)
        await stage.deliver(stage.take("stopped"))
        await stage.drain()
        await stage.engine.controls.redrive(parent)
        await stage.deliver(stage.take("redriven"))
        await stage.deliver(stage.take("makecall"))
        assert stage.take("by_parent")

        await stage.engine.controls.revive(parent)
        await stage.drain()
        assert await stage.status(parent) is Status.SUCCEEDED

    run_virtually(play())


@pytest.mark.parametrize(("turn", "stalls_at"), [(1, "put_if"), (2, "get")], ids=["first call", "redriven call"])
def test_a_slow_copy_of_a_call_starts_no_second_child_once_a_later_redrive_has_taken_the_first(turn, stalls_at):
    async def play():
        stage, is_stalled, may_go_on = Stage(), asyncio.Event(), asyncio.Event()

        async def stall_at_the_links(name, key, proceed):
            if name == stalls_at and "#child#" in key.partition:
                is_stalled.set()
                await may_go_on.wait()
            return await proceed()

        async def stall_at_closing(name, key, proceed):
            """The slow copy goes on once the child is taken, and before its own link is closed."""
            if name == "put_if" and key == slow_link and not may_go_on.is_set():
                may_go_on.set()
                await slow
            return await proceed()

        await stage.engine.machines.put("child", chain(fail()))
        parent = await stage.start(chain(task("machine://child")))
        if turn == 2:
            await stage.drain()
            await stage.engine.controls.redrive(parent)
            await stage.deliver(stage.take("redriven"))
        call = await stage.take_next_call()
        slow = asyncio.create_task(stage.process(stall_at_the_links).deliver(call.body, 1, Worker()))
        slow_link = layout.child_execution((await stage.engine.executions.get(parent)).run_id, "root", turn)
        await is_stalled.wait()
        await stage.deliver(call)
        await stage.drain()

        await stage.engine.controls.redrive(parent)
        await stage.drain(stage.process(stall_at_closing))
        assert slow.done()
        await stage.drain()
        assert len((await stage.engine.search.find(Filter("child"), 10)).items) == 1

    run_virtually(play())


def test_a_delivery_that_found_no_child_to_adopt_starts_none_once_its_twin_has_adopted_one():
    async def play():
        stage, may_start, may_close = Stage(), asyncio.Event(), asyncio.Event()

        async def stall_at_start(name, key, proceed):
            if name.startswith("put") and key.sort == "summary" and parent not in key.partition:
                await may_start.wait()
            return await proceed()

        async def stall_at_closing(name, key, proceed):
            if name == "put_if" and key == first_link:
                await may_close.wait()
            return await proceed()

        await stage.engine.machines.put("child", chain(ask()))
        parent = await stage.start(chain(task("machine://child")))
        first_link = layout.child_execution((await stage.engine.executions.get(parent)).run_id, "root", 1)
        starting = asyncio.create_task(stage.deliver(stage.queued.pop(), stage.process(stall_at_start)))
        await asyncio.sleep(1)
        launch = stage.take("launch")
        await stage.engine.controls.stop(parent)
        await stage.drain()
        await stage.engine.controls.redrive(parent)
        call = await stage.take_next_call()
        blind = asyncio.create_task(stage.process(stall_at_closing).deliver(call.body, 1, Worker()))
        await asyncio.sleep(1)
        may_start.set()
        await starting
        await stage.deliver(call)
        may_close.set()
        await blind
        stage.queued.append(launch)
        await stage.drain()
        assert len((await stage.engine.search.find(Filter("child"), 10)).items) == 1

    run_virtually(play())


def test_a_child_that_is_paused_after_its_parent_outlasts_the_parents_resume():
    async def play():
        stage = Stage()
        await stage.engine.machines.put("child", chain(ask()))
        parent, controls = await stage.start(chain(task("machine://child"))), stage.engine.controls
        await stage.drain()
        [child] = (await stage.engine.search.find(Filter("child"), 10)).items
        for control, execution in (controls.pause, parent), (controls.pause, child.id), (controls.resume, parent):
            await control(execution)
            await stage.drain()
        assert (await stage.engine.executions.get(child.id)).status is Status.PAUSED

    run_virtually(play())


@pytest.mark.parametrize(
    ("before", "during"), [([], ["pause"]), ([], ["pause", "resume"]), (["pause"], ["resume"])], ids=str
)
def test_a_childs_own_pause_counts_though_its_parents_switches_overtake_it(before, during):
    async def play():
        stage, overtaking = Stage(), list(during)

        async def switch_parent(actions):
            for action in actions:
                await getattr(stage.engine.controls, action)(parent)
                await stage.drain()

        async def overtake(name, key, proceed):
            if name == "put_if" and overtaking:
                own = stage.take("switch")
                await switch_parent(overtaking)
                overtaking.clear()
                stage.queued.append(own)
            return await proceed()

        await stage.engine.machines.put("child", chain(ask()))
        parent = await stage.start(chain(task("machine://child")))
        await stage.drain()
        [child] = (await stage.engine.search.find(Filter("child"), 10)).items
        await switch_parent(before)
        await stage.process(overtake).controls.pause(child.id)
        await switch_parent(["resume"] * (during[-1] == "pause"))
        await stage.drain()
        assert (await stage.engine.executions.get(child.id)).status is Status.PAUSED

    run_virtually(play())


def test_a_slow_pause_does_not_reach_a_child_that_began_after_the_resume():
    async def play():
        stage = Stage()
        await stage.engine.machines.put("child", chain(ask()))
        parent, controls = await stage.start(chain(task("machine://child"))), stage.engine.controls
        slow = example_of(await controls.pause(parent))
        await controls.resume(parent)
        await stage.drain()
        [child] = (await stage.engine.search.find(Filter("child"), 10)).items
        await stage.engine.executions.outbox.send([NewMessage(child, ROOT, slow)])
        await stage.drain()
        assert (await stage.engine.executions.get(child.id)).status is Status.RUNNING

    run_virtually(play())


@pytest.mark.parametrize("stalls_after", range(30))
def test_a_stop_ends_though_the_start_of_a_grandchild_with_an_undo_stalls(stalls_after):
    async def play():
        stage, may_go_on = Stage(), asyncio.Event()
        stall = stalling_at(stalls_after, until=may_go_on)
        await stage.engine.machines.put("leaf", chain(task(Undo={"Resource": "lambda://release"})))
        await stage.engine.machines.put("middle", chain(task("machine://leaf")))
        root = await stage.start(chain(task("machine://middle")))
        await stage.deliver(stage.take("launch"))
        launching = asyncio.create_task(stage.deliver(stage.take("launch"), stage.process(stall)))
        await asyncio.sleep(1)
        await stage.engine.controls.stop(root)
        for machine in ("m", "middle"):
            while message := stage.take(f'machine":"{machine}'):
                await stage.deliver(message)
        may_go_on.set()
        await launching
        await stage.drain()
        assert await stage.status(root) is Status.ABORTED

    run_virtually(play())


@pytest.mark.parametrize("stalls_after", range(20))
def test_a_child_that_is_taken_over_as_its_parent_is_paused_is_paused_too(stalls_after):
    async def play():
        stage, may_go_on = Stage(), asyncio.Event()
        await stage.engine.machines.put("child", chain(ask()))
        parent = await stage.start(chain(task("machine://child")))
        await stage.drain()
        await stage.engine.controls.stop(parent)
        await stage.drain()
        await stage.engine.controls.redrive(parent)
        call = await stage.take_next_call()
        calling = asyncio.create_task(stage.deliver(call, stage.process(stalling_at(stalls_after, until=may_go_on))))
        await asyncio.sleep(0.1)
        await stage.engine.controls.pause(parent)
        await stage.drain()
        may_go_on.set()
        await calling
        await stage.drain()
        [child] = (await stage.engine.search.find(Filter("child"), 10)).items
        assert child.status is not Status.RUNNING
        await stage.engine.controls.resume(parent)
        await stage.drain()
        assert (await stage.engine.executions.get(child.id)).status is Status.RUNNING

    run_virtually(play())


@pytest.mark.parametrize("is_pause_late", [False, True], ids=["paused", "pause on its way"])
def test_a_child_that_is_taken_over_before_it_is_stopped_sheds_the_pause_that_its_parents_stop_ended(is_pause_late):
    async def play():
        stage, may_go_on = Stage(), asyncio.Event()

        async def stall_at_the_link(name, key, proceed):
            if name == "get" and "#child#" in key.partition:
                await may_go_on.wait()
            return await proceed()

        await stage.engine.machines.put("child", chain(ask()))
        parent = await stage.start(chain(parallel(chain(B=task("machine://child")))))
        await stage.drain()
        await stage.engine.controls.pause(parent)
        while not (follow := stage.take("follow")):
            await stage.deliver(stage.queued.pop())
        if not is_pause_late:
            await stage.deliver(follow)
        await stage.drain()

        await stage.engine.controls.stop(parent)
        while not (cancel := stage.take("cancelled")):
            await stage.deliver(stage.queued.pop())
        cancelling = asyncio.create_task(stage.deliver(cancel, stage.process(stall_at_the_link)))
        await asyncio.sleep(0.1)
        await stage.engine.controls.redrive(parent)
        await stage.drain()
        may_go_on.set()
        await cancelling
        await stage.deliver(follow)
        await stage.drain()
        [child] = (await stage.engine.search.find(Filter("child"), 10)).items
        assert (child.status, child.redrives) == (Status.RUNNING, 0)

    run_virtually(play())
