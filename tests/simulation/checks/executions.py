"""What clients can read: each execution's outcome, its history, its children and the lists that show it."""

from collections import Counter

from stepwell.core.execution import Status
from stepwell.core.filters import Filter
from stepwell.kernel.errors import Conflict
from tests.simulation.clients import Ending
from tests.simulation.plans import Data, Expectation, Failed, run_plainly


async def check(run):
    """Returns a tally of what was seen, so that a test can tell that the runs reach what they are meant to."""
    engine, tally = run.world.observer(), Counter()
    for record in run.operators.latest.values():
        assert record.status.ended, f"promise 1: {record.machine} {record.id} never ended"
    for client in run.clients.all:
        found = [s for s in run.operators.latest.values() if not s.origin and s.labels["sku"] == client.sku]
        assert len(found) <= 1, "one start made two executions"
        assert found or not client.record, "an acknowledged execution cannot be found"
        if not found:
            continue
        if run.theme != "expiring":
            client.ending = await Ending.read(engine, await engine.executions.get(found[0].id))
            await _is_listed(engine, client)
            await _replaced_children_stay_ended(run, engine, client)
        assert client.ending.input == client.input, "an execution has the input of a start that was refused"
        _replies_were_true(run, client)
        _history_is_whole(run, client.ending)
        _outcome_is_a_plain_runs(run, client)
        record = client.ending.record
        tally.update({record.status: 1, "redriven": bool(record.redrives), "draft": client.is_draft})
        tally["new child"] += child_retries(run, client)
    if run.is_faultless and run.theme != "expiring":
        await _overview_agrees(run, engine)
    return tally


def descendants(run, ancestor):
    family = {ancestor.run_id: None}
    for other in run.operators.latest.values():
        if other.origin and other.origin.run_id in family:
            family[other.run_id] = other
    return list(filter(None, family.values()))


def child_retries(run, client):
    """How often an operator asked for a new child."""
    events = client.ending.history if client.ending else []
    retried = (event["stateRetriedEventDetails"]["name"] for event in events if event["type"] == "StateRetried")
    return sum(hasattr(run.places[name.partition("-")[0]].piece, "plan") for name in retried)


def is_undisturbed(run, client):
    """Whether it ran from its start to its end as a plain run does, with nothing cancelled on the way."""
    record = client.ending.record
    return (
        record.status in (Status.SUCCEEDED, Status.FAILED)
        and not any(other.redrives for other in (record, *descendants(run, record)))
        and run.theme != "mending"
        and _plain_run(run, client)[0].is_exact
    )


async def _is_listed(engine, client):
    record = client.ending.record
    for wanted in (Filter("m"), Filter("m", record.status), Filter(labels=(("sku", client.sku),))):
        times = (await engine.search.find(wanted, 100)).items.count(record)
        assert times == (not client.is_draft), f"listed {times} times under {wanted}"


async def _overview_agrees(run, engine):
    [trend] = (await engine.overview.trends("m", 10**13, 1, 1)).items
    ends = Counter(record.status for record in run.operators.latest.values() if record.machine == "m")
    # A request that died leaves rows for expiry to find.
    if all(client.record for client in run.clients.all):
        assert +trend.buckets[0].counts == ends, f"the overview counts {trend.buckets[0].counts}, not {ends}"


async def _replaced_children_stay_ended(run, engine, client):
    if not child_retries(run, client):
        return
    parent = client.ending.record
    children = [child for child in descendants(run, parent) if child.origin.execution == parent.id]
    has_failed = False  # One that was stopped may not have started the first.
    for event in client.ending.history:
        if event["type"] in ("ExecutionFailed", "ExecutionAborted", "ExecutionTimedOut"):
            has_failed = event["type"] == "ExecutionFailed"
        elif has_failed and event["type"] == "StateRetried":
            name = event["stateRetriedEventDetails"]["name"]
            assert Counter(child.machine for child in children)[name] != 1, "a retry started no new child"
    for child in children:
        if child.status is not Status.SUCCEEDED and child.origin.strand == "root":
            try:
                await engine.controls.redrive(child.id)
            except Conflict:
                continue
            raise AssertionError("a child that had been replaced was redriven")


def _replies_were_true(run, client):
    record, kinds = client.ending.record, [event["type"] for event in client.ending.history]
    # There an operator may redrive between a stop whose reply was lost and its repeat.
    if run.theme != "mending" or client.stop_reply != "conflict":
        is_unknown = client.stop_reply == "gone"
        assert is_unknown or ("ExecutionAborted" in kinds) == (client.stop_reply == "accepted"), (
            "promise 3: stop's reply was untrue"
        )
    if client.redrive_reply is None:
        assert run.theme == "mending" or not record.redrives, "an execution was redriven unasked"
    elif client.redrive_reply == "accepted" or run.theme != "expiring":
        # Unless it had expired, a conflict means that an earlier try worked, though its reply was lost.
        assert record.redrives, f"a redrive that was told {client.redrive_reply} had no effect"


def _history_is_whole(run, ending):
    record, events = ending.record, ending.history
    entered = Counter((e["strand"], e["stateEnteredEventDetails"]["name"]) for e in events if "Entered" in e["type"])
    assert set(entered.values()) <= {1}, "promise 2: a transition was recorded twice"
    assert all(event["type"] != "DetailsUnavailable" for event in events), "a step did not replay as it ran"
    assert events[-1]["type"] == "Execution" + record.status.title().replace("_", ""), "the history ends otherwise"
    if record.status is Status.TIMED_OUT:
        skew = 2 * max(run.world.dice.skews, default=0)
        assert record.stopped - record.started >= run.definition["TimeoutSeconds"] * 1000 - 2 * skew, "too early"
    if run.theme == "mending":
        errors = {e["executionFailedEventDetails"].get("error") for e in events if e["type"] == "ExecutionFailed"}
        assert errors <= {"Broken", "States.ExceedToleratedFailureThreshold"}, f"it failed with {errors}"


def _plain_run(run, client):
    expect = Expectation()
    try:
        return expect, Status.SUCCEEDED, Data.of(run_plainly(run.plan, client.input, expect)).plain, None
    except Failed as failed:
        return expect, Status.FAILED, None, failed.error


def _outcome_is_a_plain_runs(run, client):
    record, _, outcome, events = client.ending
    if record.status is Status.ABORTED:
        assert not record.redrives or client.redrive_reply is None, "a redriven execution was stopped again"
    if record.status in (Status.TIMED_OUT, Status.ABORTED):
        return
    expect, *wanted = _plain_run(run, client)
    if wanted[0] is Status.FAILED and not expect.is_exact:
        wanted[2] = outcome.error  # Of several branches that fail, any may be the first.
    got = [record.status, outcome.output and Data.of(outcome.output).plain, outcome.error]
    assert got == wanted, f"{str(outcome)[:300]} is not a plain run's {wanted}"
    if not is_undisturbed(run, client):
        return
    children = Counter(child.machine for child in descendants(run, record))
    assert children == expect.children, "a child did not start exactly once"
    entered = Counter(e["stateEnteredEventDetails"]["name"] for e in events if "Entered" in e["type"])
    assert entered == expect.entered, "promise 2: a transition is missing"
    made = {}
    for call in run.services.calls:
        made.setdefault((call.task, call.data.plain), []).append(call.attempt)
    for visit, count in expect.calls.items():
        attempts = made.get(visit, [])
        assert set(attempts) == set(range(1, count + 1)), f"promise 2: {visit} had the attempts {attempts}"
        assert len(attempts) == count or not run.is_faultless, f"promise 2: with no fault, {visit} had {attempts}"
