"""Searches and counts of failures, against the records as they were last stored."""

from collections import Counter
from functools import partial

from stepwell.core.execution import Status
from stepwell.core.filters import Filter
from tests.simulation.paging import every_page


async def check(run):
    engine, random = run.world.observer(), run.world.random
    records = [record for record in run.operators.latest.values() if record.version]
    if not records or not all(record.status.ended for record in records):
        return Counter()
    one = random.choice(records)
    searches = [
        (Filter(name=one.name), lambda record: record.name == one.name),
        (Filter(parent=one.id), lambda record: record.origin and record.origin.execution == one.id),
        (Filter(since=one.started), lambda record: record.started >= one.started),
        (Filter(error="Broken"), lambda record: record.error == "Broken"),
    ]
    wanted, matches = random.choice(searches)
    found = await every_page(partial(engine.search.find, wanted, len(records) // 3 + 1))
    assert sorted(r.id for r in found) == sorted(r.id for r in records if matches(r)), f"{wanted} found others"
    assert [r.started for r in found] == sorted((r.started for r in found), reverse=True), "not newest first"
    await _check_family(run, engine, records)

    failed = [record for record in records if record.status in (Status.FAILED, Status.TIMED_OUT)]
    if random.random() < 0.5:
        # A label makes it read each record, so that no row that a crash left can count.
        sku = random.choice(run.clients.all).sku
        counted = await _counted(engine, Filter(labels=(("sku", sku),)))
        due = _kinds(record for record in failed if record.labels.get("sku") == sku)
        assert counted == due, f"the failures of {sku} are counted as {counted}, not {due}"
    else:
        # From the index alone, where a crash during a redrive may leave the row of the end before it.
        counted, due = await _counted(engine, Filter()), _kinds(failed)
        assert not due - counted, f"the failures leave out {due - counted}"
        stale = 0 if run.is_faultless else sum(record.redrives for record in records)
        assert (counted - due).total() <= stale, f"the failures also count {counted - due}"
    return Counter({"counted failure": counted.total()})


async def _check_family(run, engine, records):
    """A search by label lists each match, and the executions below it, once."""
    sku = run.world.random.choice(run.clients.all).sku

    def is_in_family(record):
        parent = record.origin and run.operators.latest.get(record.origin.run_id)
        return record.version and (record.labels.get("sku") == sku or (parent and is_in_family(parent)))

    listed = await every_page(partial(engine.families.find, Filter(labels=(("sku", sku),)), len(records) // 3 + 1))
    due = sorted(record.id for record in records if is_in_family(record))
    assert sorted(one.record.id for one in listed) == due, f"the family of {sku} is listed wrongly"


async def _counted(engine, wanted):
    groups, is_exact = await engine.overview.failures(wanted)
    assert is_exact, "a few failures were counted only roughly"
    return Counter({tuple(group.kind): group.executions for group in groups})


def _kinds(records):
    return Counter((record.machine, record.status, record.state, record.error) for record in records)
