"""Calls that will not be made take nothing from those that will."""

import asyncio

import pytest

from stepwell.features.limits import choosing
from stepwell.ports.tasks import Throttled
from tests.simulation.faults import Outage
from tests.simulation.fleet import down, now
from tests.support.asl import retry


async def test_paused_calls_use_up_no_turns_and_go_on_when_resumed(fleet):
    await fleet.set_policy(rate={"per_second": 0.1})
    await fleet.start(1, every=0.2)
    await fleet.start(range(1, 40), every=0.01)
    await asyncio.sleep(1)
    for execution in (paused := fleet.executions[1:-1]):
        await fleet.pause(execution)
    await asyncio.sleep(12)
    assert [seen.item for seen in fleet.service.calls] == [0, 39]
    assert (await fleet.state()).backlog.calls == 0
    for execution in paused:
        await fleet.resume(execution)
    assert await fleet.ends() == {"SUCCEEDED": 40}
    assert len(fleet.service.calls) == 40


@pytest.mark.fleets("one")
async def test_more_paused_calls_than_a_turn_can_clear_leave_the_service_busy(fleet, monkeypatch):
    monkeypatch.setattr(choosing, "_LEAVERS_PER_READ", 2)
    monkeypatch.setattr(choosing, "_MAX_READS", 2)
    await fleet.set_policy(rate={"per_second": 0.1})
    await fleet.start(1, every=0.2)
    await fleet.start(range(1, 300), every=0.002)
    await asyncio.sleep(1)
    for execution in fleet.executions[1:-1]:
        await fleet.pause(execution)
    await asyncio.sleep(12)
    assert fleet.service.times_of(299) == [pytest.approx(10, abs=0.2)]


async def test_a_paused_call_is_not_chosen_as_a_trial(fleet):
    await fleet.set_policy(breaker={"failures": 1, "open_seconds": 10})
    fleet.service.answer = lambda call: now() < 1 and down(call)
    await fleet.start(21, every=0.2)
    for execution in fleet.executions[1:10] + fleet.executions[11:]:
        await fleet.pause(execution)
    await asyncio.sleep(10)
    assert fleet.service.times_of(10) == [pytest.approx(10.5, abs=1)]


class Withdrawn(Throttled):
    pass


@pytest.mark.parametrize("ending", [Withdrawn, Outage])
async def test_a_trial_that_is_not_made_leaves_its_place_to_another(fleet, ending):
    def answer(call):
        if len(fleet.service.calls) == 2:
            raise ending
        return now() < 1 and down(call)

    await fleet.set_policy(breaker={"failures": 1, "open_seconds": 5}, max_concurrency=1)
    fleet.service.answer = answer
    await fleet.start(3, every=1, Retry=retry(MaxAttempts=1))
    assert await fleet.ends() == {"SUCCEEDED": 3}
    assert fleet.service.times()[2] - fleet.service.times()[1] < 1.5


async def test_a_call_that_is_withdrawn_gives_back_its_share_of_the_rate(fleet):
    def answer(call):
        if len(fleet.service.calls) == 1:
            raise Withdrawn

    await fleet.set_policy(rate={"per_second": 1 / 60})
    fleet.service.answer = answer
    await fleet.start(2)
    assert await fleet.ends() == {"SUCCEEDED": 2}
    assert fleet.service.times() == pytest.approx([0, 1, 61], abs=1.2)


@pytest.mark.parametrize("is_trial", [False, True])
async def test_a_call_that_is_cancelled_gives_back_its_slot_and_its_trial(fleet, is_trial):
    await fleet.set_policy(breaker={"failures": 1, "open_seconds": 1}, max_concurrency=1)
    fleet.service.answer = lambda call: call.input == "opens it" and down(call)
    await fleet.start(["opens it" if is_trial else "passes"], every=2)

    def cut_short(call):
        if call.input == "cancelled" and now() < 10:
            asyncio.get_running_loop().call_later(0.5, asyncio.current_task().cancel)
            return 100
        return 0.05

    fleet.service.seconds = cut_short
    await fleet.start(["cancelled"], every=1)
    await fleet.start(["next"], every=5)
    assert fleet.service.times_of("next") == [pytest.approx(3, abs=0.5)]
