import pytest

from stepwell.language.validation import validate
from tests.support.asl import ask, chain, each, passing, task, wait
from tests.support.local import DAY

pytestmark = pytest.mark.anyio

BY_REVISION = {"Version.$": "$.revision"}


@pytest.mark.stores("sqlite", "rows", "postgres")
async def test_one_key_takes_turns_and_another_does_not_wait(shop):
    await shop.publish()
    await shop.start("a", "b", "c")
    await shop.start("other", sku=7)
    shown = await shop.shown("c")
    assert (shown["status"], shown["key"]) == ("RUNNING", "A1")
    assert [(wait["reason"], wait["holder"]) for wait in shown["waiting"]] == [("key", shop.ids["a"])]
    assert await shop.local.settle() is None, "a waiting execution has a timer"
    await shop.end("a")
    await shop.end("b", error="Broken")
    assert shop.ran == ["a", "other", "b", "c"]
    assert (await shop.local.event_types(shop.ids["c"]))[:3] == ["ExecutionStarted", "KeyAcquired", "TaskStateEntered"]


async def test_latest_keeps_only_the_last_that_waits(shop):
    await shop.publish(WhenBusy="latest")
    await shop.start("a", "b", "c", "d")
    await shop.end("a")
    assert (shop.ran, await shop.superseded_by("b"), await shop.superseded_by("c")) == (["a", "d"], "c", "d")


async def test_skip_drops_a_start_only_while_the_key_is_taken(shop):
    await shop.publish(WhenBusy="skip")
    assert (await shop.start("a", "b"))["status"] == "ABORTED"
    await shop.end("a")
    await shop.start("c")
    assert (shop.ran, await shop.superseded_by("b")) == (["a", "c"], "a")


async def test_replace_stops_the_one_that_runs(shop):
    await shop.publish(WhenBusy="replace")
    await shop.start("a", "b")
    assert (shop.ran, await shop.superseded_by("a")) == (["a", "b"], "b")


async def test_a_group_shares_keys_and_an_update_does_not_drop_a_takedown(shop):
    await shop.publish(WhenBusy="latest", Group="products")
    await shop.publish(machine="takedown", Group="products")
    await shop.start("a")
    await shop.start("down", machine="takedown")
    await shop.start("b", "c")
    await shop.end("a")
    await shop.end("down")
    assert shop.ran == ["a", "down", "c"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (9, 10),
        ("9", "10"),
        (1.5, 2),
        (10**30, 10**30 + 1),
        ("2027-01-01T09:00:00+02:00", "2027-01-01T08:00:00Z"),
        ("2027-01-01T08:00:00.0000001Z", "2027-01-01T08:00:00.0000002Z"),
    ],
)
async def test_an_older_or_equal_version_is_dropped(shop, old, new):
    await shop.publish(**BY_REVISION)
    await shop.start("new", revision=new)
    await shop.start("early", revision=old)
    await shop.end("new")
    await shop.start("late", revision=old)
    await shop.start("equal", revision=new)
    assert [await shop.superseded_by(name) for name in ("early", "late", "equal")] == ["new"] * 3


async def test_an_equal_version_runs_once_its_forerunner_has_failed(shop):
    await shop.publish(**BY_REVISION)
    await shop.start("a", revision=5)
    await shop.end("a", error="Broken")
    await shop.start("older", revision=4)
    await shop.start("again", revision=5)
    assert shop.ran == ["a", "again"]
    await shop.end("again")
    assert "newer start" in (await shop.do("redrive", "a")).text  # Its input differs, so it may be a correction.


async def test_a_restart_that_never_ran_is_no_newer_than_its_original(shop):
    await shop.publish(WhenBusy="skip")
    await shop.start("first")
    await shop.start("old")
    await shop.start("new")
    shop.ids["again"] = (await shop.do("restart", "old")).json()["id"]
    await shop.do("stop", "again")
    await shop.end("first")
    await shop.do("redrive", "new")
    await shop.end("new")
    assert "newer start" in (await shop.do("redrive", "again")).text


async def test_a_start_that_was_stopped_while_it_waited_does_not_count(shop):
    await shop.publish(**BY_REVISION)
    await shop.start("a", revision=1)
    await shop.start("mistake", revision=99)
    await shop.do("stop", "mistake")
    await shop.start("b", revision=2)
    await shop.end("a")
    assert shop.ran == ["a", "b"]


async def test_a_debounce_waits_for_quiet_and_keeps_the_newest(shop):
    await shop.publish(WhenBusy="latest", DebounceSeconds=2, **BY_REVISION)
    for name, revision in (("a", 1), ("c", 3), ("b", 2)):
        await shop.start(name, revision=revision)
        await shop.local.advance(0.9)
    assert (await shop.shown("c"))["waiting"][0]["until"] == "2027-01-15T08:00:02.900Z"
    await shop.local.advance(60)
    assert [(call.event["name"], call.second) for call in shop.local.functions.calls] == [("c", 2.9)]


@pytest.mark.parametrize("when_busy", ["latest", "queue"])
async def test_a_debounce_ends_after_ten_times_its_length(shop, when_busy):
    await shop.publish(chain(task()), WhenBusy=when_busy, DebounceSeconds=2)
    for number in range(15):
        await shop.start(f"n{number}")
        await shop.local.advance(1.5)
    assert shop.local.functions.calls[0].second == 20


@pytest.mark.parametrize("end", ["stop", "timeout"])
async def test_a_holder_frees_the_key_however_it_ends(shop, end):
    await shop.publish(options={"TimeoutSeconds": 60})
    await shop.start("a")
    await shop.local.advance(30)
    await shop.start("b")
    await (shop.do("stop", "a") if end == "stop" else shop.local.advance(30))
    assert shop.ran == ["a", "b"]


async def test_one_that_is_paused_or_held_keeps_the_key(shop):
    await shop.publish(chain(Work=ask(OnFailure="hold")))
    await shop.start("a", "b")
    await shop.end("a", error="Broken")
    await shop.do("pause", "a")
    await shop.local.advance(DAY)
    assert shop.ran == ["a"]
    await shop.do("resume", "a")
    await shop.do("states/Work/skip", "a")
    assert shop.ran == ["a", "b"]


async def test_a_skip_does_not_take_a_waiting_execution_past_the_key(shop):
    await shop.publish(chain(First=wait(1), Work=ask()))
    await shop.start("a", "b")
    assert (await shop.do("states/First/skip", "b")).is_success
    await shop.local.advance(5)
    assert (shop.ran, await shop.local.waiting(shop.ids["b"])) == (["a"], [("Work", "key")])


async def test_children_and_items_run_under_the_hold_and_send_its_sequence(shop):
    await shop.publish(chain(task()), machine="same", Group="m")
    await shop.api.put("/v1/machines/keyless", json=chain(task("machine://same")))
    items = each(chain(Item=task()), ItemsPath="$.rows", ItemSelector={"name": "item"}, ResultPath=None)
    await shop.publish(chain(task("machine://keyless"), items, Work=ask()))
    await shop.start("a", "b", rows=[1])
    await shop.end("a")
    first, _, _, second, _, _ = sequences = [
        int(c.headers["Stepwell-Key-Sequence"]) for c in shop.local.functions.calls
    ]
    assert shop.ran == ["a", "item", "a", "b", "item", "b"]
    assert (sequences, first < second) == ([first] * 3 + [second] * 3, True)


@pytest.mark.stores("sqlite", "rows")
@pytest.mark.settings(retention_seconds=DAY)
async def test_a_key_is_remembered_until_its_last_execution_expires(shop):
    await shop.publish(chain(task()), **BY_REVISION)
    await shop.start("a", revision=5)
    await shop.local.jump(DAY / 2)
    await shop.start("b", revision=4)
    for revision, seconds in ((3, DAY * 0.6), (2, DAY * 1.1)):
        await shop.local.jump(seconds)
        await shop.local.advance(120)
        await shop.start(f"v{revision}", revision=revision)
    assert shop.ran == ["a", "v2"]
    assert [int(call.headers["Stepwell-Key-Sequence"]) for call in shop.local.functions.calls] == [
        1_800_000_000_000_000,
        shop.local.clock.ms * 1000,
    ]


async def test_a_long_queue_drains_in_linear_work(shop, monkeypatch):
    async def reads_to_drain(count, sku):
        items = [{"input": {"sku": sku, "name": number}} for number in range(count)]
        await shop.api.post("/v1/machines/m/starts", json={"items": items})
        rows.clear()
        await shop.local.settle()
        assert shop.ran[-count:] == list(range(count))
        return sum(rows)

    async def counting(*arguments, **options):
        rows.append(1 + len(found := await scan(*arguments, **options)))
        return found

    rows, scan = [], shop.local.engine.ports.store.scan
    monkeypatch.setattr(shop.local.engine.ports.store, "scan", counting)
    await shop.publish(chain(task()))
    assert await reads_to_drain(200, "long") < 13 * await reads_to_drain(20, "short")


@pytest.mark.parametrize(
    ("input", "words"),
    [
        ({"revision": 1}, "Key from $.sku, which this input does not give"),
        ({"sku": 1.5, "revision": 1}, "Key from $.sku, which must be a string"),
        ({"sku": True, "revision": 1}, "Key from $.sku, which must be a string"),
        ({"sku": "", "revision": 1}, "Key from $.sku, which must be a string"),
        ({"sku": "A"}, "Version from $.revision, which this input does not give"),
        ({"sku": "A", "revision": "soon"}, "Version from $.revision, which must be a number, or a timestamp"),
        ({"sku": "A", "revision": None}, "Version from $.revision, which must be a number, or a timestamp"),
    ],
)
async def test_a_bad_key_or_version_refuses_the_start(shop, input, words):
    await shop.publish(**BY_REVISION)
    reply = await shop.api.post("/v1/machines/m/executions", json={"input": input})
    assert (reply.status_code, words in reply.json()["detail"]) == (422, True), reply.text
    assert (await shop.api.get("/v1/executions")).json()["items"] == []


async def test_a_key_in_jsonata(local):
    rule = {"Key": "{% $states.input.shop & '/' & $states.input.sku %}", "Version": "{% $states.input.n %}"}
    definition = chain(passing()) | {"QueryLanguage": "JSONata", "Concurrency": rule}
    results = [await local.run(definition, {"shop": "s", "sku": "A", "n": n}) for n in (2, 1)]
    assert [result.error for result in results] == [None, "Stepwell.Superseded"]


@pytest.mark.parametrize(
    ("rule", "path", "words"),
    [
        ({}, "$.Concurrency", "Key.$ or Key is required"),
        ({"Key": "$.sku"}, "$.Concurrency.Key", 'name the field "Key.$"'),
        ({"Key.$": "sku"}, "$.Concurrency['Key.$']", ""),
        ({"Key": "k", "Version": "$.n"}, "$.Concurrency.Version", "JSONata"),
        ({"Key": "k", "WhenBusy": "newest"}, "$.Concurrency.WhenBusy", "latest"),
        ({"Key": "k", "DebounceSeconds": -1}, "$.Concurrency.DebounceSeconds", "from 0"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(rule, path, words):
    [fault] = validate(chain(passing()) | {"Concurrency": rule}).errors
    assert (fault.path, words in fault.message) == (path, True), fault


async def test_a_child_that_outlives_its_parent_keeps_their_key_and_nothing_polls(shop):
    await shop.publish(machine="child", Group="m")
    arguments = {"StateMachineArn": "arn:aws:states:::stateMachine:child", "Input.$": "$"}
    await shop.publish(chain(task("arn:aws:states:::states:startExecution", Parameters=arguments)))
    await shop.start("a", "b")
    assert ((await shop.shown("a"))["status"], shop.ran, await shop.local.settle()) == ("SUCCEEDED", ["a"], None)
    await shop.end("a")
    await shop.local.advance(1)
    assert shop.ran == ["a", "b"]


@pytest.mark.parametrize("revision", [3, 5])
@pytest.mark.parametrize("order", [("child", "m"), ("m", "child"), ("m", "m")])
async def test_a_version_runs_once_and_in_order_through_a_child_that_shares_its_parents_key(shop, order, revision):
    await shop.publish(chain(Work=task()), machine="child", Group="m", **{"Version.$": "$.revision"})
    await shop.publish(chain(task("machine://child")))
    await shop.start("newer", machine=order[0], revision=5)
    await shop.start("older", machine=order[1], revision=revision)
    await shop.local.advance(60)
    assert shop.ran == ["newer"]


async def test_a_childs_version_does_not_outrank_the_later_starts_of_a_parent_that_has_one(shop):
    by_time = {"Version.$": "$$.Execution.StartTime"}
    await shop.publish(chain(Work=task()), machine="child", Group="m", **by_time)
    await shop.publish(chain(wait(10), task("machine://child")), **by_time)
    for name in ("first", "second"):
        await shop.start(name)
        await shop.local.advance(2)
    await shop.local.advance(60)
    assert shop.ran == ["first", "second"]


@pytest.mark.parametrize(("action", "parent"), [("restart", {"Concurrency": {"Key.$": "$.sku"}}), ("redrive", {})])
async def test_force_reaches_a_keyed_child(shop, action, parent):
    await shop.publish(machine="child", Group="m", **{"Version.$": "$.revision"})
    await shop.local.engine.machines.put("m", chain(task("machine://child")) | parent)
    for revision, name in enumerate(("old", "new")):
        await shop.start(name, revision=revision)
        await shop.end(name, **({"error": "Broken"} if name == "old" else {}))
        await shop.local.advance(60)
    assert (await shop.do(action, "old", force=True)).is_success
    assert shop.ran == ["old", "new", "old"]
