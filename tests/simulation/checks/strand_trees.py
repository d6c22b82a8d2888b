"""Going down the tree of strands leads to every journal, and shows each as it stands."""

from collections import Counter
from functools import partial

from stepwell.core.entries import Ended, Held
from stepwell.core.execution import ROOT
from stepwell.core.fan_out import child_strand
from tests.simulation.checks.executions import is_undisturbed
from tests.simulation.paging import every_page


async def check(run, client):
    engine, record = run.world.observer(), client.ending.record
    journals, reached, shown_children = run.journals_of(record), set(), set()
    pending = [(ROOT, [])]
    while pending:
        strand, ancestors = pending.pop()
        reached.add(strand)
        tree, head = await engine.strand_trees.of(record, strand), journals[strand][-1]
        assert tree.member.status == status_of(journals, strand), f"{strand} is shown as {tree.member.status}"
        # One that was cancelled before its start does not know its parent.
        assert tree.ancestors == ancestors or not head.link, f"{strand} is shown under {tree.ancestors}"
        shown_children |= {subflow.child.run_id for subflow in tree.subflows}
        for progress in await engine.strand_trees.maps(record, strand) if strand == ROOT else ():
            _check_progress(progress, journals)
        for node in tree.nodes:
            started = await _check_children(run, partial(engine.strand_trees.children, record, strand), node, journals)
            pending += [(child, [*ancestors, strand]) for child in started]
    assert reached == journals.keys(), f"the tree does not lead to {sorted(journals.keys() - reached)}"
    children = {r.run_id for r in run.operators.latest.values() if r.origin and r.origin.run_id == record.run_id}
    assert shown_children <= children, "the tree shows another execution's child"
    assert shown_children == children or not is_undisturbed(run, client), "the tree leaves out a child execution"
    return Counter({"strand tree": 1})


def status_of(journals, strand):
    if strand not in journals:
        return "PENDING"
    wait = journals[strand][-1].wait
    return wait.status if isinstance(wait, Ended) else "HELD" if isinstance(wait, Held) else "RUNNING"


def _check_progress(progress, journals):
    """Of a Map that was cut short, an item that ended too late to report may be left out."""
    statuses = Counter(status_of(journals, child_strand(progress.fan_out.id, n)) for n in range(progress.fan_out.count))
    shown, due = (progress.succeeded, progress.failed), (statuses["SUCCEEDED"], statuses["FAILED"])
    is_right = shown == due if progress.status == "SUCCEEDED" else shown[0] <= due[0] and shown[1] <= due[1]
    assert is_right or progress.fan_out.earlier, f"{progress.state} is shown with {shown} items, not {due}"
    assert progress.status.ended, f"{progress.state} is shown as running in an execution that has ended"


async def _check_children(run, page, node, journals):
    """Returns those that have journals."""
    fan_out, random = node.fan_out, run.world.random
    strands = [child_strand(fan_out.id, index) for index in range(fan_out.count)]
    only, limit = random.choice([None, None, "SUCCEEDED", "ABORTED"]), fan_out.count // 3 + 1
    listed = await every_page(partial(page, fan_out.id, only, 0, limit))
    due = [(child, status) for child in strands if only in (None, status := status_of(journals, child))]
    assert [(child.id, child.status) for child in listed] == due, f"{node.state} lists {listed}, not {due}"
    return [child for child in strands if child in journals]
