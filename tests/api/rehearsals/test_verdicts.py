"""A rehearsal says what really running the new definition would give."""

import pytest

from stepwell.features.releases.machines import Source
from tests.api.rehearsals.samples import BIG, FAILING, above, catching, distributed, polling, retrying, scoring
from tests.support.asl import chain, each, fail, parallel, passing, task, wait

pytestmark = pytest.mark.anyio

TWO = [chain(A=task("score")), chain(B=task("echo"))]
SPINNING = parallel(
    chain(Nap=wait(3), A=task("fail")),
    chain(Spin=wait(2), Test=above(99)["States"]["Test"] | {"Default": "Spin"}, High=fail()),
)
TOLD = {
    "a threshold that it stays under": (above(10), above(9), 4),
    "a threshold that it crosses": (above(10), above(7), 4),
    "a failure that goes away": (above(7), above(10), 4),
    "a renamed task": (chain(Old=task("score")), chain(New=task("score"), Wrap=passing(Parameters={"n.$": "$"})), 4),
    "branches that swap": (chain(parallel(*TWO)), chain(parallel(*reversed(TWO))), 4),
    "tasks put side by side": (chain(A=task("score", ResultPath=None), B=task()), chain(parallel(*TWO)), 4),
    "a branch that fails, now caught": (chain(Try=FAILING), catching(FAILING), {}),
    "fewer items": (scoring(), scoring(InputPath="$[1:]"), [1, 2, 3]),
    "many items, two at a time": (scoring(), scoring(MaxConcurrency=2), list(range(20, 100))),
    "a bad item in a Map wider than a join's node": (
        distributed(ToleratedFailureCount=1),
        distributed(),
        [*range(20, 150), 13],
    ),
    "waits longer than a queue's delay": (
        chain(wait(3600), task()),
        chain(wait(7200), task()) | {"TimeoutSeconds": 5000},
        {},
    ),
    "a loop that a sibling's failure ends": (chain(Try=SPINNING), catching(SPINNING), 4),
    "a bad item": (scoring(MaxConcurrency=1), scoring(MaxConcurrency=1) | {"Comment": "same"}, [1, 13, 3]),
    "less tolerance": (distributed(ToleratedFailureCount=1), distributed(), [1, 13, 3]),
    "the same tolerance": (distributed(ToleratedFailureCount=1), distributed(ToleratedFailureCount=2), [1, 13]),
    "enough retries": (retrying(2), retrying(5), {}),
    "too few retries": (retrying(2), retrying(1), {}),
    "a new catcher": (chain(Try=task("fail")), catching(task("fail")), {}),
    "a shorter life": (chain(wait(60), task()), chain(wait(60), task()) | {"TimeoutSeconds": 30}, {}),
    "a shorter wait": (chain(wait(60)) | {"TimeoutSeconds": 30}, chain(wait(6)) | {"TimeoutSeconds": 30}, {}),
    "no checkpoints": (above(10) | {"Checkpoint": "wait"}, above(7), 4),
    "large payloads": (chain(task()), chain(task(), passing(Result=1, ResultPath="$.more")), BIG),
    "a child execution": (chain(task("machine://child")), chain(task("machine://child", OutputPath="$[0]")), [4]),
    "variables": (
        chain(task("score", Assign={"a.$": "$"}), passing(Parameters={"x.$": "$a"})),
        chain(task("score", Assign={"a.$": "$"}), parallel(chain(In=passing(Parameters={"x.$": "$a"})))),
        4,
    ),
}


@pytest.mark.parametrize(("old", "new", "input"), TOLD.values(), ids=TOLD)
async def test_the_verdict_is_what_a_real_run_gives(local, rehearse, old, new, input):
    await local.engine.machines.put("child", scoring())
    before = await local.run(old, input)
    assert (await rehearse(old))["verdict"] == "same"

    found, after = await rehearse(new), await local.run(new, input)

    is_same = (before.status, before.output, before.error) == (after.status, after.output, after.error)
    assert (found["verdict"], found["would_end"]) == ("same" if is_same else "different", after.status), found


TELL = task(ResultPath=None)
LATE_FAILURE = chain(Nap=wait(9), Break=fail())
DROPPED = {
    "the last call": (chain(A=task(), Tell=TELL), chain(A=task()), "Tell", 1, 0),
    "one of two alike": (chain(A=TELL, B=TELL), chain(A=TELL), "B", 1, 0),
    "a child": (chain(Child=task("machine://child", ResultPath=None)), chain(passing()), "Child", 1, 0),
    "some items": (scoring(OutputPath=None), scoring(InputPath="$[2:]", OutputPath=None), "Score", 3, 1),
    "a poll": (polling(3), polling(2), "Look", 3, 2),
    "items after a failure": (scoring(), scoring(MaxConcurrency=1), "Score", 3, 2),
    "a call that a sibling's failure now cuts off": (
        chain(parallel(LATE_FAILURE, chain(Doze=wait(5), Tell=TELL))),
        chain(parallel(chain(Break=fail()), chain(Doze=wait(5), Tell=TELL))),
        *("Tell", 1, 0),
    ),
    "a call that the timeout now cuts off": (
        chain(wait(20), Tell=TELL, Nap=wait(60)) | {"TimeoutSeconds": 30},
        chain(wait(20), Tell=TELL, Nap=wait(60)) | {"TimeoutSeconds": 10},
        *("Tell", 1, 0),
    ),
}


@pytest.mark.parametrize("case", DROPPED)
async def test_a_call_that_would_be_dropped_is_a_difference(local, rehearse, case):
    old, new, state, before, after = DROPPED[case]
    await local.engine.machines.put("child", chain(task()))
    await local.run(old, [1, 13, 3] if "after a failure" in case else [1, 2, 3])
    assert (await rehearse(old))["verdict"] == "same"
    for by_state in (False, True):
        found = await rehearse(new, by_state=by_state)
        assert found["verdict"] == "different"
        assert [(each["path"], each["before"], each["after"]) for each in found["differences"]] == [
            (f"$.calls.{state}", str(before), str(after))
        ]


async def test_a_map_wider_than_a_joins_node_keeps_its_outputs_in_order(local, rehearse):
    await local.run(scoring(), list(range(20, 170)))
    found = await rehearse(scoring(OutputPath="$[63,64,149]"))
    assert [each["after"] for each in found["differences"]] == ["[166,168,338]"]


@pytest.mark.parametrize("is_swapped", [False, True])
async def test_of_two_branches_that_fail_at_once_the_real_winner_wins(local, rehearse, is_swapped):
    branches = [chain(A=fail("A")), chain(B=fail("B"))]
    await local.run(chain(parallel(*branches)))
    found = await rehearse(chain(parallel(*(branches[::-1] if is_swapped else branches))))
    assert (found["verdict"], found["would_end"]) == ("same", "FAILED")


async def test_a_failure_whose_report_was_slow_loses_again(local, rehearse, monkeypatch):
    queue = local.engine.ports.queue
    send = queue.send

    async def slowly(messages):
        await send([each._replace(delay_seconds=9) if '"error":"Early"' in each.body else each for each in messages])

    monkeypatch.setattr(queue, "send", slowly)
    early, late = chain(A=fail("Early")), chain(Nap=wait(5), B=fail("Late"))
    assert (await local.run(chain(parallel(early, late)))).error == "Late"

    assert (await rehearse(chain(parallel(late, early))))["verdict"] == "same"
    slower = await rehearse(chain(parallel(early, chain(Nap=wait(6), B=fail("Late")))))
    assert slower["differences"] == [{"path": "$.error", "before": '"Late"', "after": '"Early"'}]


async def test_an_express_machine_has_its_calls_and_its_five_minutes(local, rehearse):
    definition = chain(A=task("score"), B=task("score"), C=task("score"))
    await local.engine.machines.create("m", Source(definition, "{}"), express=True, role="role", options={})
    await local.run(definition, 1)
    assert (await rehearse(definition))["verdict"] == "same"
    shorter = await rehearse(chain(A=task("score"), B=task("score")))
    assert [(each["path"], each["after"]) for each in shorter["differences"]] == [("$.calls.C", "0"), ("$.output", "4")]
    assert (await rehearse(chain(wait(200), wait(200), **definition["States"])))["would_end"] == "TIMED_OUT"


async def test_files_that_would_not_be_written_are_a_difference(local, rehearse, monkeypatch):
    async def write_object(bucket, key, content):
        pass

    monkeypatch.setattr(local.engine.ports.tasks, "write_object", write_object)
    writer = {"Resource": "arn:aws:states:::s3:putObject", "Parameters": {"Bucket": "b"}}
    await local.run(distributed(ResultWriter=writer, ResultPath=None), [1])
    found = await rehearse(distributed(ResultPath=None))
    assert found["differences"] == [{"path": "$.calls.Each", "before": "1", "after": "0"}]


async def test_a_notice_that_would_not_be_sent_is_a_difference(local, rehearse, service):
    await local.run(chain(Look=task(f"review://q?notify={service.url}", TimeoutSeconds=5)))
    found = await rehearse(chain(Look=task("review://q", TimeoutSeconds=5)), by_state=True)
    assert found["differences"] == [{"path": "$.notices.Look", "before": "1", "after": "0"}]


async def test_differences_are_shown_by_path_without_those_of_chance(local, rehearse):
    fields = {"id.$": "States.UUID()", "at.$": "$$.State.EnteredTime"}
    await local.run(chain(passing(Parameters=fields | {"价格": [1, 2], "old name": 0})))
    found = await rehearse(chain(passing(), passing(Parameters=fields | {"价格": [1, 3]})))
    assert found["differences"] == [
        {"path": "$.output.价格[1]", "before": "2", "after": "3"},
        {"path": '$.output["old name"]', "before": "0", "after": None},
    ]


async def test_items_with_one_input_keep_their_own_results(local, rehearse):
    counting = each(chain(Count=task("count")), MaxConcurrency=1)
    await local.run(chain(counting), [0, 0, 0])
    found = await rehearse(chain(counting | {"OutputPath": "$[2]"}))
    assert found["differences"] == [{"path": "$.output", "before": "[1,2,3]", "after": "3"}]


async def test_by_state_takes_a_result_for_another_input(local, rehearse):
    await local.run(chain(A=task("score")), 4)
    assert (await rehearse(chain(A=task("score", Parameters={"x": 1})), by_state=True))["verdict"] == "same"


async def test_a_hold_and_a_refused_start_are_ends(local, rehearse):
    await local.run(chain(task("fail")))
    assert (await rehearse(chain(task("fail")) | {"OnFailure": "hold"}))["would_end"] == "HELD"
    assert (await rehearse(chain(task("fail")) | {"Labels": {"n.$": "States.ArrayLength($)"}}))[
        "would_end"
    ] == "REFUSED"


@pytest.mark.parametrize("option", [{"Concurrency": {"Key.$": "$.SKU"}}, {"Labels": {"title.$": "$.title"}}])
async def test_a_start_is_refused_for_its_key_or_a_long_label(local, rehearse, option):
    await local.run(chain(passing()), {"sku": "A", "title": "x" * 300})
    assert (await rehearse(chain(passing()) | option))["would_end"] == "REFUSED"


@pytest.mark.parametrize(("last", "verdict"), [("fail", "unknown"), ("echo", "same")])
async def test_a_changed_undo_matters_only_to_an_execution_that_did_not_succeed(local, rehearse, last, verdict):
    await local.run(undoing := chain(task(Undo={"Resource": "lambda://echo"}), task(last)))
    assert (await rehearse(undoing))["verdict"] == "same"
    assert (await rehearse(chain(task(), task(last))))["verdict"] == verdict


async def test_a_readers_items_are_not_read_again(local, rehearse, monkeypatch):
    readings = []

    async def read_items(source):
        readings.append(source)
        yield list(range(20, 90))

    monkeypatch.setattr(local.engine.ports.tasks, "read_items", read_items)
    reader = {"Resource": "arn:aws:states:::s3:getObject", "ReaderConfig": {"InputType": "JSON"}}
    reader["Parameters"] = {"Bucket": "b", "Key": "k"}
    assert (await local.run(distributed(ItemReader=reader))).output == {"n": 70}

    fewer = await rehearse(distributed(ItemReader=reader, OutputPath="$[?(@ > 170)]"))
    reshaped = await rehearse(distributed(ItemReader=reader, ItemSelector={"n": 1}), by_state=True)

    assert fewer["differences"] == [{"path": "$.output.n", "before": "70", "after": "4"}]
    assert (reshaped["verdict"], len(readings)) == ("unknown", 1)
