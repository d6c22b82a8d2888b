import asyncio
from collections import Counter
from itertools import pairwise

import pytest

from stepwell.kernel.preflight import Preflight
from stepwell.ports.tasks import Overloaded
from tests.simulation.fleet import now
from tests.support.asl import retry


@pytest.mark.fleets("one", "crashing", "cold", slow=["fifty"])
async def test_two_machines_share_one_rate_and_none_times_out_from_waiting(fleet):
    await fleet.set_policy(rate={"per_second": 50, "burst": 5})
    await fleet.start(200, "first", TimeoutSeconds=1)
    await fleet.start(200, "second", TimeoutSeconds=1)
    assert await fleet.ends() == {"SUCCEEDED": 400}
    first = fleet.service.times()[0]
    assert fleet.service.most_within(1) <= 60
    assert fleet.service.most_within(2) >= 80
    least = 45 if fleet.is_faultless else 0  # A crash can hold up the scheduler until its message comes again.
    assert least <= fleet.service.rate(first, first + 6) <= 51


async def test_a_call_a_minute(fleet):
    await fleet.set_policy(rate={"per_second": 1 / 60})
    await fleet.start(6)
    assert await fleet.ends() == {"SUCCEEDED": 6}
    times = fleet.service.times()
    assert [later - earlier for earlier, later in pairwise(times)] == pytest.approx([60] * 5, abs=0.1)


@pytest.mark.fleets("fifty")
@pytest.mark.slow
async def test_a_high_rate_is_kept_and_makes_no_record_hot(fleet):
    await fleet.set_policy(rate={"per_second": 400})
    writes, put = Counter(), fleet.store.put

    async def counting(key, body):
        writes[key.partition, int(now())] += 1
        await put(key, body)

    fleet.store.put = counting
    await fleet.start(2400, every=1 / 1000)
    assert await fleet.ends() == {"SUCCEEDED": 2400}
    assert fleet.service.rate(1, 5) == pytest.approx(400, rel=0.1)
    assert fleet.service.most_within(1) <= 440
    assert max(count for (partition, _), count in writes.items() if partition.startswith("service#")) < 150


@pytest.mark.fleets("one", "crashing", slow=["fifty", "cold"])
@pytest.mark.parametrize(("limit", "seconds"), [(3, 0.5), (20, 2), (2, 40)])
async def test_concurrency_is_used_and_never_passed(fleet, limit, seconds):
    await fleet.set_policy(max_concurrency=limit)
    fleet.service.seconds = lambda call: seconds * fleet.random.uniform(0.5, 1.5)
    await fleet.start(limit * 15)
    await asyncio.sleep(2 * seconds)
    busy = [fleet.service.in_flight.total() for _ in range(200) if await asyncio.sleep(seconds / 20, True)]
    assert await fleet.ends() == {"SUCCEEDED": limit * 15}
    outlasts_a_lease = seconds > 10  # Then a dead worker's call can still be running when its slot comes back.
    assert max(seen.in_flight - seen.abandoned * outlasts_a_lease for seen in fleet.service.calls) == limit
    if not fleet.dice.thrown["crash"]:  # A dead worker's slots stand empty until they come back.
        assert sum(busy) / len(busy) >= 0.9 * limit


@pytest.mark.fleets("fifty")
async def test_a_dead_workers_slots_come_back(fleet):
    await fleet.set_policy(max_concurrency=2)
    fleet.service.seconds = lambda call: 1
    await fleet.start(2, every=0.3)
    assert fleet.service.in_flight.total() == 2
    fleet.kill_all()
    await fleet.start(["later"])
    assert await fleet.ends() == {"SUCCEEDED": 3}
    assert 14 < next(seen.at for seen in fleet.service.calls if seen.item == "later") < 17


@pytest.mark.fleets("crashing", slow=["one", "fifty", "cold"])
@pytest.mark.slow
async def test_both_limits_at_once(fleet):
    await fleet.set_policy(rate={"per_second": 100, "burst": 10}, max_concurrency=5)
    fleet.service.seconds = lambda call: 0.005 if call.input < 300 else 0.3
    await fleet.start(400, every=0.001)
    assert await fleet.ends() == {"SUCCEEDED": 400}
    assert fleet.service.most_within(1) <= 111
    most = max(seen.in_flight for seen in fleet.service.calls)
    assert most == 5 or (most < 5 and fleet.dice.thrown["crash"]), "only a dead worker's slots stand empty"


async def test_calls_go_out_about_in_order_of_arrival(fleet):
    await fleet.set_policy(rate={"per_second": 10})
    await fleet.start(300, every=0.02)
    assert await fleet.ends() == {"SUCCEEDED": 300}
    assert max(abs(seen.item - place) for place, seen in enumerate(fleet.service.calls)) <= 20


@pytest.mark.fleets("fifty")
@pytest.mark.parametrize("calls", [10, 1000])
async def test_waiting_costs_one_message_a_second_however_many_wait(fleet, calls):
    await fleet.set_policy(rate={"per_second": 1 / 3600})
    await fleet.start(calls)
    await asyncio.sleep(30)
    deliveries, entries = fleet.deliveries, len(fleet.store.created)
    await asyncio.sleep(100)
    assert 90 <= fleet.deliveries - deliveries <= 100
    assert len(fleet.store.created) == entries
    assert (await fleet.state()).backlog.calls == calls - 1


@pytest.mark.fleets("one", slow=["fifty"])
async def test_a_new_rate_reaches_the_calls_that_wait(fleet):
    await fleet.set_policy(rate={"per_second": 1 / 60})
    await fleet.start(500)
    await asyncio.sleep(10)
    await fleet.set_policy(rate={"per_second": 100})
    assert await fleet.ends() == {"SUCCEEDED": 500}
    assert fleet.service.times()[1] < 15
    assert fleet.service.times()[-1] < 20


async def test_an_idle_service_costs_nothing(fleet):
    await fleet.set_policy(max_concurrency=1, health={"interval_seconds": 1})
    await fleet.start(5)
    await fleet.ends()  # It returns only once no message is left.
    assert now() - fleet.service.times()[-1] < 10


@pytest.mark.fleets("one", slow=["fifty"])
async def test_stopped_executions_do_not_hold_up_the_wait_queue(fleet):
    await fleet.set_policy(rate={"per_second": 0.1})
    await fleet.start(1, every=0.1)
    await fleet.start(599, every=0.002)
    await asyncio.sleep(1)
    for execution in fleet.executions[1:-1]:
        await fleet.stop(execution)
    assert await fleet.ends() == {"SUCCEEDED": 2, "ABORTED": 598}
    assert fleet.service.times()[-1] < 12


async def test_retry_after_pauses_the_whole_service_and_then_releases_it_gradually(fleet):
    def answer(call):
        if (call.input, call.attempt) == (0, 1):
            raise Overloaded("States.Http.StatusCode.429", "slow down", 20)

    await fleet.set_policy()
    fleet.service.answer = answer
    await fleet.start(1, Retry=retry())
    await asyncio.sleep(1)
    await fleet.start(range(1, 200))
    await asyncio.sleep(5)
    [waiting] = await fleet.waiting(fleet.executions[-1])
    assert (waiting.reason, waiting.detail) == ("rate_limit", "s: it asked for a pause, with Retry-After.")
    assert await fleet.ends() == {"SUCCEEDED": 200}
    assert fleet.service.times(1, 20) == []
    assert 1 <= len(fleet.service.times(20, 22)) <= 40


@pytest.mark.parametrize(
    ("policy", "reason"), [({"rate": {"per_second": 0.1}}, "rate_limit"), ({"max_concurrency": 1}, "concurrency")]
)
async def test_waiting_names_the_limit(fleet, policy, reason):
    await fleet.set_policy(**policy)
    fleet.service.seconds = lambda call: 10
    await fleet.start(3, every=0.2)
    await asyncio.sleep(3)
    assert [waiting.reason for waiting in await fleet.waiting(fleet.executions[-1])] == [reason]
    state = await fleet.state()
    assert (state.held_by, state.backlog.calls) == (reason, 2)


@pytest.mark.fleets("fifty")
async def test_calls_that_a_slow_store_held_up_do_not_leave_together(fleet, monkeypatch):
    objection = Preflight.objection

    async def slowly(preflight):
        if 3 < now() < 3.6:
            await asyncio.sleep(3.6 - now())
        return await objection(preflight)

    monkeypatch.setattr(Preflight, "objection", slowly)
    await fleet.set_policy(rate={"per_second": 100})
    await fleet.start(600)
    assert await fleet.ends() == {"SUCCEEDED": 600}
    assert fleet.service.most_within(1) <= 120
