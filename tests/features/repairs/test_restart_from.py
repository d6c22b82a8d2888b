import pytest

from stepwell.kernel.records.requests import Actor
from tests.api.bulk import begin, operate
from tests.support.asl import ask, chain, each, fail, passing, retry, task, wait
from tests.support.local import DAY
from tests.support.undo import released, reserve

pytestmark = pytest.mark.anyio


@pytest.fixture
def restart(local, api):
    local.functions.add(release=lambda event: None, model=lambda event: event, early=lambda event: event)

    async def restart(execution, state, status=201, **fields):
        reply = await api.post(f"/v1/executions/{execution}/restart", json={"from": state, **fields})
        assert reply.status_code == status, reply.text
        await local.settle()
        return reply.json()

    return restart


@pytest.mark.stores("sqlite", "rows", "postgres")
@pytest.mark.parametrize("options", [{}, {"Checkpoint": "wait"}])
@pytest.mark.parametrize("state", ["Shape", "Model"])
async def test_it_begins_with_the_data_and_variables_of_the_last_entry(local, api, restart, state, options):
    again = {"Type": "Choice", "Choices": [{"Condition": "{% $round < 2 %}", "Next": "Early"}], "Default": "End"}
    definition = chain(
        passing(Assign={"round": 0}),
        Early=task("early", Assign={"round": "{% $round + 1 %}"}, Output="{% $pad('', 9000, $string($round)) %}"),
        Shape=passing(),
        Model=task("model", Arguments={"text": "{% $states.input %}", "round": "{% $round %}"}),
        Again=again,
        End=passing(Output="{% $states.context.Execution.Input %}"),
    )
    old = await local.start(definition | {"QueryLanguage": "JSONata"} | options, "first")
    local.functions.calls.clear()
    new = await restart(old, state)
    assert [(call.name, call.event) for call in local.functions.calls] == [("model", {"text": "1" * 9000, "round": 2})]
    assert ((await local.result(new["id"])).output, new["restart_of"], new["restarted_from"]) == ("first", old, state)
    assert (await api.get(f"/v1/executions/{old}")).json()["restarted_as"] == new["id"]
    assert "DetailsUnavailable" not in await local.event_types(new["id"])


async def test_one_that_waits_moves_to_a_mended_version_with_its_key_and_undos(local, restart):
    keyed = {"Concurrency": {"Key": "k"}}
    old = await local.start(chain(A=reserve("a"), B=reserve("b"), C=wait(999)) | keyed, {})
    await local.engine.executions.start("m", {})
    await local.engine.machines.put("m", chain(A=reserve("a"), B=reserve("b2"), C=fail()) | keyed)
    assert (await restart(old, "B", 200, dry_run=True))["status"] == "RUNNING"
    assert (await restart(old, "B"))["version"] == 2
    assert ((await local.result(old)).error, released(local)) == ("Stepwell.Restarted", ["b2", "a"])
    assert [call.event.get("what") for call in local.functions.calls] == ["a", "b", "b2", None, None, "a", "b"]
    sequences = [int(call.headers["Stepwell-Key-Sequence"]) for call in local.functions.calls]
    assert (sequences, len(set(sequences))) == (sorted(sequences), 3)


@pytest.mark.settings(retention_seconds=DAY)
async def test_the_old_one_is_kept_for_as_long_as_its_undos_may_be_needed(local, restart):
    old = await local.start(chain(A=reserve("a"), B=ask()))
    new = await restart(old, "B")
    await local.jump(3 * DAY)
    await local.advance(120)
    await local.engine.controls.stop(new["id"])
    await local.advance(5)
    assert released(local) == ["a"]


async def test_it_takes_again_only_the_events_that_came_after_the_state(local, restart):
    def paid(**fields):
        return task("event://paid", Parameters={"key": 1}, **fields)

    old = await local.start(chain(each(chain(First=paid())), Model=task("model"), Second=paid()), [0])
    for payload in ("one", "two"):
        await local.engine.events.send("paid", 1, payload)
        await local.advance(1)
    new = await restart(old, "Model")
    newer = await restart(new["id"], "Model")
    assert [(await local.result(one["id"])).output for one in (new, newer)] == ["two", "two"]


@pytest.mark.parametrize(
    ("state", "fields", "words"),
    [
        ("Late", {}, "never entered"),
        ("Item", {}, "inside a Parallel or a Map"),
        ("Nowhere", {}, "version 1 has no such state"),
        ("Map", {"version": 2}, "version 2 has no such state"),
        ("Map", {"version": 9}, "version 9"),
    ],
)
async def test_a_refusal_says_why_and_changes_nothing(local, restart, state, fields, words):
    old = await local.start(chain(Map=each(chain(Item=passing())), Nap=wait(9), Late=passing()), [1])
    await local.engine.machines.put("m", chain(Other=passing()))
    for dry_run in (True, False):
        assert words in (await restart(old, state, 409, **{"version": 1} | fields, dry_run=dry_run))["detail"]
    assert (await local.result(old)).status == "RUNNING"


async def test_one_that_was_undone_restarts_only_from_its_first_state(local, restart):
    old = await local.start(chain(A=reserve("a"), B=fail()))
    assert "undone" in (await restart(old, "B", 409))["detail"]
    await restart(old, "A")
    assert released(local) == ["a", "a"]


async def test_in_bulk_a_dry_run_says_which_would_be_refused_and_no_newer_start_is_overwritten(local, api, restart):
    definition = chain(Early=task("early"), Model=task("model")) | {"Concurrency": {"Key.$": "$.sku"}}
    ids = [await local.start(definition, {"sku": sku, "n": n}) for n, sku in enumerate("ABA")]
    local.functions.calls.clear()
    counted = await begin(api, "restart", {"machine": "m"}, arguments={"from": "Model"}, dry_run=True)
    [refused] = (await api.get(f"{counted}/items", params={"outcome": "skipped"})).json()["items"]
    assert (refused["execution"], "newer start" in refused["reason"], local.functions.calls) == (ids[0], True, [])
    await local.advance(1)
    for _ in range(2):
        await begin(api, "restart", {"machine": "m"}, arguments={"from": "Model"})
        await local.advance(5)
    assert sorted((call.name, call.event["n"]) for call in local.functions.calls) == [("model", 1), ("model", 2)]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [({"from": "Clasify"}, 422), ({"version": 9}, 422), ({"from": "Classify", "version": 1}, 201)],
)
async def test_a_bulk_restart_is_refused_a_state_or_a_version_that_there_never_was(local, api, arguments, status):
    await local.start(chain(Classify=task()))
    order = {"action": "restart", "filter": {"machine": "m"}, "arguments": arguments}
    assert (await api.post("/v1/operations", json=order)).status_code == status


@pytest.mark.parametrize("way", ["restart", "redrive"])
async def test_one_that_is_stopped_while_it_waits_for_its_key_undoes_its_earlier_work(local, restart, way):
    definition = chain(A=reserve("a"), B=ask()) | {"Concurrency": {"Key": "k"}}
    old, controls = await local.start(definition, {}), local.engine.controls
    await controls.stop(old, undo=False)
    holder = await local.start(chain(ask()) | {"Concurrency": {"Key": "k", "Group": "m"}}, {}, machine="other")
    if way == "restart":
        waiting = (await restart(old, "B", force=True))["id"]
    else:
        waiting = (await controls.redrive(old, by=Actor(is_forcing=True))).id
    await controls.stop(waiting)
    await local.advance(60)
    assert released(local) == []
    await controls.stop(holder)
    await local.advance(60)
    assert ((await local.result(waiting)).status, released(local)) == ("ABORTED", ["a"])


async def test_a_version_with_no_key_does_not_overwrite_the_newer_start_of_the_old_key(local, api, restart):
    old = await local.start(chain(A=task()) | {"Concurrency": {"Key": "k"}}, {})
    await local.engine.executions.start("m", {})
    await local.settle()
    await local.engine.machines.put("m", chain(A=task()))
    assert "newer start" in (await restart(old, "A", 409))["detail"]
    await restart(old, "A", force=True)


@pytest.mark.parametrize("which", ["parent", "child"])
async def test_one_that_was_restarted_is_redriven_only_by_force_and_so_is_its_child(local, api, restart, which):
    await local.engine.machines.put("child", chain(fail()))
    parent = await local.start(chain(A=task("machine://child")), {})
    [child] = (await api.get("/v1/executions", params={"machine": "child"})).json()["items"]
    new, route = await restart(parent, "A"), f"/v1/executions/{parent if which == 'parent' else child['id']}/redrive"
    refused = await api.post(route)
    assert (refused.status_code, new["id"] in refused.json()["detail"]) == (409, True)
    assert (await api.post(route, json={"force": True})).is_success


async def test_a_bulk_restart_leaves_out_a_child_that_its_parent_has_replaced(local, api):
    await local.engine.machines.put("child", chain(fail()))
    await local.run(chain(task("machine://child", Retry=retry(MaxAttempts=1))))
    assert await operate(api, local, "restart", {"machine": "child"}) == ("SUCCEEDED", 2, 1, 1, 0)


async def test_a_bulk_filter_is_refused_a_version_that_there_never_was(local, api):
    await local.run(chain(fail()))
    reply = await api.post("/v1/operations", json={"action": "restart", "filter": {"machine": "m", "version": 2}})
    assert (reply.status_code, "has no version 2" in reply.text) == (422, True)
