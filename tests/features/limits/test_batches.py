import asyncio

import pytest

from stepwell.language.errors import StatesError
from tests.simulation.fleet import A, B, down
from tests.support.asl import retry

BATCH = {"max_items": 32}


def refusing(item, status=500):
    def answer(call):
        if item in call.input:
            raise StatesError(f"States.Http.StatusCode.{status}", "a bad item")
        return call.input

    return answer


def sizes(fleet):
    return [len(seen.item) for seen in fleet.service.calls]


async def outputs(fleet):
    engine = fleet.observer().executions
    return [(await engine.outcome(await engine.get(execution))).output for execution in fleet.executions]


@pytest.mark.fleets("one")
@pytest.mark.parametrize("status", [500, 422])
@pytest.mark.parametrize(
    "limits", [{}, {"breaker": {"failures": 2}}, {"rate": {"per_second": 4}}, {"max_concurrency": 1}]
)
async def test_one_bad_item_among_600_fails_alone_in_few_requests(fleet, status, limits):
    await fleet.set_policy(batch=BATCH, **limits)
    fleet.service.answer = refusing(0, status)
    await fleet.start(600, every=0.001)
    assert await fleet.ends() == {"SUCCEEDED": 599, f"States.Http.StatusCode.{status}": 1}
    assert await outputs(fleet) == [None, *range(1, 600)]
    assert len(fleet.service.calls) <= 40
    assert max(sizes(fleet)) == 32
    assert {seen.attempt for seen in fleet.service.calls} == {1}
    assert "max_concurrency" not in limits or max(seen.in_flight for seen in fleet.service.calls) == 1
    assert "rate" not in limits or fleet.service.most_within(1) <= 5


@pytest.mark.fleets("one")
async def test_a_split_gets_to_its_end_under_a_rate_that_makes_each_part_wait(fleet):
    await fleet.set_policy(batch=BATCH, rate={"per_second": 0.1})
    fleet.service.answer = refusing(7)
    await fleet.start(32)
    assert await fleet.ends() == {"SUCCEEDED": 31, "States.Http.StatusCode.500": 1}


@pytest.mark.fleets("fifty", "crashing", "cold")
async def test_each_gets_its_own_result_among_many_workers(fleet):
    await fleet.set_policy(batch=BATCH, rate={"per_second": 20})
    await fleet.start(200)
    assert await fleet.ends() == {"SUCCEEDED": 200}
    assert await outputs(fleet) == list(range(200))


@pytest.mark.fleets("one")
async def test_a_lone_item_leaves_after_its_wait_and_a_stopped_one_is_left_out(fleet):
    await fleet.set_policy(batch={"max_wait_ms": 5000})
    await fleet.start(2)
    await asyncio.sleep(1)
    await fleet.stop(fleet.executions[0])
    assert await fleet.ends() == {"ABORTED": 1, "SUCCEEDED": 1}
    [seen] = fleet.service.calls
    assert (seen.item, seen.at) == ([1], pytest.approx(5, abs=0.1))


@pytest.mark.fleets("one")
@pytest.mark.parametrize("reply", [[1, 2], [1, 2, 3, 4], {"0": 1}, None])
async def test_a_reply_of_another_length_is_matched_to_no_item(fleet, reply):
    await fleet.set_policy(batch=BATCH)
    fleet.service.answer = lambda call: reply
    await fleet.start(3)
    assert await fleet.ends() == {"Service.BadReply": 3}


@pytest.mark.fleets("one")
async def test_codes_and_the_schema_are_read_in_each_result(fleet):
    batch = {"items_path": "$.ask.inputs", "results_path": "$.results"}
    await fleet.set_policy(batch=batch, error_code={"path": "$.code"}, reply_schema={"required": ["kind"]})
    fleet.service.answer = lambda call: {"results": call.input["ask"]["inputs"]}
    await fleet.start([{"kind": 1}, {"code": 7}, {}])
    assert await fleet.ends() == {"SUCCEEDED": 1, "Service.7": 1, "Service.BadReply": 1}


@pytest.mark.fleets("one")
async def test_a_batch_is_bounded_by_bytes_and_by_the_quota_too(fleet):
    await fleet.set_policy(batch={"max_bytes": 100}, quota={"per_second": 10, "cost_path": "$[1]"})
    await fleet.start([["x" * 20, 0]] * 6 + [["x" * 500, 0]])
    await fleet.settle()
    await fleet.start([["", 4]] * 4)
    assert await fleet.ends() == {"SUCCEEDED": 11}
    assert sum(sizes(fleet)[:-2]) == 7
    assert (max(sizes(fleet)[:-2]), sizes(fleet)[-2:]) == (3, [2, 2])


@pytest.mark.fleets("one")
async def test_an_outage_splits_nothing_and_each_item_retries_by_itself(fleet):
    await fleet.set_policy(batch=BATCH)
    fleet.service.answer = down
    await fleet.start(8, Retry=retry(IntervalSeconds=2))
    await asyncio.sleep(1)
    fleet.service.answer = lambda call: call.input
    assert await fleet.ends() == {"SUCCEEDED": 8}
    assert [(len(seen.item), seen.attempt) for seen in fleet.service.calls] == [(8, 1), (8, 2)]


@pytest.mark.fleets("one")
async def test_a_batch_that_a_crash_cut_short_comes_again_whole(fleet):
    await fleet.set_policy(batch=BATCH)
    fleet.service.seconds = lambda call: 2
    await fleet.start(8)
    await asyncio.sleep(1)
    fleet.kill_all()
    assert await fleet.ends() == {"SUCCEEDED": 8}
    assert sizes(fleet) == [8, 8]


@pytest.mark.fleets("one")
async def test_hashing_keeps_each_item_at_its_endpoint(fleet):
    await fleet.set_policy(A, B, batch=BATCH, balance="hash", hash_key="$")
    await fleet.start([*range(10)] * 5, every=0.03)
    assert await fleet.ends() == {"SUCCEEDED": 50}
    places = {(item, seen.endpoint) for seen in fleet.service.calls for item in seen.item}
    assert (len(places), {endpoint for _, endpoint in places}) == (10, {A, B})


@pytest.mark.fleets("one")
async def test_no_item_is_told_of_anothers_bad_result(fleet):
    await fleet.set_policy(batch={}, reply_schema={"type": "object"})
    fleet.service.answer = lambda call: call.input
    await fleet.start(["first", "second"])
    await fleet.ends()
    engine = fleet.observer().executions
    causes = [(await engine.outcome(await engine.get(execution))).cause for execution in fleet.executions]
    assert [("first" in cause, "second" in cause) for cause in causes] == [(True, False), (False, True)]


@pytest.mark.fleets("one")
@pytest.mark.parametrize(("status", "undone"), [(500, 2), (422, 0)])
async def test_an_item_is_undone_if_its_batch_may_have_taken_effect_before_a_split(fleet, status, undone):
    def answer(call):
        if call.service:
            raise StatesError(f"States.Http.StatusCode.{status if len(call.input) > 1 else 409}")

    await fleet.set_policy(batch={})
    fleet.service.answer = answer
    await fleet.start(2, Undo={"Resource": "lambda://release"})
    assert await fleet.ends() == {"States.Http.StatusCode.409": 2}
    assert len(fleet.service.calls) == 3 + undone


@pytest.mark.fleets("one")
async def test_an_item_that_is_stopped_while_its_batch_fails_is_undone(fleet):
    await fleet.set_policy(batch={})
    fleet.service.seconds = lambda call: 5
    fleet.service.answer = lambda call: refusing(0)(call) if call.service else None
    await fleet.start(2, Undo={"Resource": "lambda://release"})
    await asyncio.sleep(2)
    await fleet.stop(fleet.executions[0])
    await fleet.ends()
    assert (await fleet.observer().executions.get(fleet.executions[0])).is_undone
