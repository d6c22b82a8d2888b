"""A paused service's calls wait at no cost, and all go on when the pause ends."""

import asyncio

import pytest

from stepwell.language.errors import StatesError
from tests.simulation.fleet import now
from tests.support.asl import retry


@pytest.mark.parametrize("breaker", [None, {"when_open": "fail"}])
async def test_calls_wait_out_a_pause_and_spend_no_attempt(fleet, breaker):
    await fleet.set_policy(breaker=breaker, health={"interval_seconds": 1})
    await fleet.admin.set_paused("s", True)
    await fleet.start(40, TimeoutSeconds=5)
    await asyncio.sleep(30)
    [wait] = await fleet.waiting(fleet.executions[0])
    assert (wait.reason, wait.detail) == ("service_paused", "s: it is paused, until someone resumes it.")
    await fleet.admin.reset("s")
    before = fleet.deliveries
    await asyncio.sleep(3600)
    assert fleet.deliveries - before < 130
    assert (fleet.service.calls, fleet.service.probes, (await fleet.state()).backlog.calls) == ([], [], 40)
    await fleet.admin.set_paused("s", False)
    resumed = now()
    assert await fleet.ends() == {"SUCCEEDED": 40}
    assert [seen.attempt for seen in fleet.service.calls] == [1] * 40
    assert len(fleet.service.times(resumed, resumed + 1)) < 20
    assert fleet.service.times()[-1] < resumed + 15


@pytest.mark.parametrize("way", ["put", "delete", "a writer that dies"])
async def test_a_pause_ends_with_its_policy(fleet, way):
    await fleet.set_policy(paused=True)
    await fleet.start(3)
    await asyncio.sleep(70)
    if way == "put":
        await fleet.set_policy()
    elif way == "delete":
        await fleet.admin.delete("s", force=True)
    else:
        await fleet.admin.services.set_paused("s", False)
    await asyncio.sleep(10 if way in ("put", "delete") else 70)
    assert await fleet.outcomes() == {"Service.Unknown" if way == "delete" else "SUCCEEDED": 3}


async def test_a_pause_holds_the_retries_of_calls_that_were_under_way(fleet):
    def refuse(call):
        raise StatesError("Busy")

    await fleet.set_policy()
    fleet.service.answer = refuse
    await fleet.start(3, Retry=retry(IntervalSeconds=10, MaxAttempts=1))
    await asyncio.sleep(1)
    await fleet.admin.set_paused("s", True)
    await asyncio.sleep(600)
    fleet.service.answer = lambda call: call.input
    await fleet.admin.set_paused("s", False)
    assert (await fleet.ends(), len(fleet.service.calls)) == ({"SUCCEEDED": 3}, 6)


async def test_calls_that_are_stopped_during_a_pause_leave_the_backlog(fleet):
    await fleet.set_policy(paused=True)
    await fleet.start(3)
    await asyncio.sleep(5)
    await fleet.stop(fleet.executions[0])
    await asyncio.sleep(130)
    assert (await fleet.state()).backlog.calls == 2
