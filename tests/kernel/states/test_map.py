import pytest

from tests.support.asl import ask, catch, chain, each, fail, passing, task

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("count", [0, 1, 64, 65, 4097])
async def test_outputs_keep_the_items_order_at_every_height_of_the_join(local, count):
    result = await local.run(chain(each(chain(Item=passing(Parameters={"n.$": "$"})))), list(range(count)))
    assert result.output == [{"n": n} for n in range(count)]


async def test_the_item_selector_sees_the_item_and_the_maps_input(local):
    selector = {"shop.$": "$.shop", "at.$": "$$.Map.Item.Index", "sku.$": "$$.Map.Item.Value"}
    state = each(chain(Item=task()), ItemsPath="$.skus", ItemSelector=selector)
    result = await local.run(chain(state), {"shop": 7, "skus": ["A", "B"]})
    assert result.output == [{"shop": 7, "at": 0, "sku": "A"}, {"shop": 7, "at": 1, "sku": "B"}]


@pytest.mark.parametrize(("count", "limit"), [(10, 1), (10, 3), (200, 70)])
async def test_max_concurrency_is_used_to_the_full_and_never_passed(local, count, limit):
    execution = await local.start(chain(each(chain(Item=ask()), MaxConcurrency=limit)), list(range(count)))
    assert sorted(call.event for call in local.functions.calls) == list(range(limit))
    for answered in range(count):
        assert 0 < len(local.functions.calls) - answered <= limit
        await local.engine.callbacks.succeed(local.functions.tokens()[answered], local.functions.calls[answered].event)
        await local.settle()
    assert (await local.result(execution)).output == list(range(count))


async def test_a_slow_item_holds_one_slot_and_delays_nothing_else(local):
    nap = {"Type": "Wait", "SecondsPath": "$"}
    execution = await local.start(chain(each(chain(Nap=nap, Item=task()), MaxConcurrency=2)), [600] + [0] * 199)
    assert len(local.functions.calls) == 199
    assert await local.waiting(execution) == [("S0", "children"), ("Nap", "timer")]


async def test_a_failed_item_starts_no_more(local):
    local.functions.add(invert=lambda number: 1 / number)
    result = await local.run(chain(each(chain(Item=task("invert")), MaxConcurrency=1)), [1, 2, 0, *range(1, 500)])
    assert (result.error, len(local.functions.calls)) == ("ZeroDivisionError", 3)


async def test_items_that_are_not_a_list_fail_the_execution(local):
    result = await local.run(chain(each(chain(Item=task()), ItemsPath="$.a")), {"a": 5})
    assert result.error == "States.Runtime"


async def test_outputs_too_large_together_can_be_caught(local):
    local.functions.add(large=lambda event: "x" * 2_000_000)
    state = each(chain(Item=task("large")), Catch=catch("States.DataLimitExceeded", to="S1"))
    assert (
        await local.run(chain(state, passing(OutputPath="$.Error")), [1, 2, 3])
    ).output == "States.DataLimitExceeded"


async def test_an_item_selector_that_multiplies_the_input_is_stopped(local):
    state = each(chain(Item=passing()), ItemsPath="$.items", ItemSelector={"all.$": "$"})
    result = await local.run(chain(state), {"items": list(range(50_000))})
    assert result.error == "States.DataLimitExceeded"


async def test_waiting_shows_a_bounded_part_of_a_wide_map(local):
    execution = await local.start(chain(each(chain(Item=ask()), MaxConcurrency=2)), list(range(5000)))
    waits = await local.waiting(execution)
    assert waits == [("S0", "children"), ("Item", "callback"), ("Item", "queued")]


@pytest.mark.parametrize(
    ("tolerance", "held"),
    [
        ({"ToleratedFailureCount": 0}, "Item"),
        ({"ToleratedFailurePercentage": 0}, "Item"),
        ({"ToleratedFailureCountPath": "$[0]"}, "S0"),
    ],
)
async def test_a_tolerance_of_zero_does_not_let_a_failure_past_the_machines_hold(local, tolerance, held):
    execution = await local.start(chain(each(chain(Item=task("fail")), **tolerance)) | {"OnFailure": "hold"}, [0])
    assert (held, "held") in await local.waiting(execution)


async def test_a_fail_state_is_not_held_for_a_tolerance_of_zero(local):
    state = each(chain(Item=fail()), ToleratedFailureCount=0)
    assert (await local.run(chain(state) | {"OnFailure": "hold"}, [0])).status == "FAILED"


async def test_a_result_selector_does_not_fail_a_map_whose_result_is_thrown_away(local):
    state = each(chain(Item=passing()), ToleratedFailureCount=1, ResultSelector={"last.$": "$[1]"}, ResultPath=None)
    assert (await local.run(chain(state), [7, 8])).output == [7, 8]
