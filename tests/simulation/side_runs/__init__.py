"""Short runs of what is done around workflows, each in a world of its own and under the same faults."""

from tests.simulation.side_runs import (
    alerts,
    batches,
    bulk,
    deletions,
    events,
    keys,
    labels,
    lifetimes,
    policies,
    records,
    releases,
    reviews,
    schedules,
    turns,
    undo,
    workers,
)

SIDE_RUNS = {
    "bulk": bulk.play,
    "keys": keys.play,
    "lifetimes": lifetimes.play,
    "policies": policies.play,
    "releases": releases.play,
    "reviews": reviews.play,
    "turns": turns.play,
    "events": events.play,
    "schedules": schedules.play,
    "undo": undo.play,
    "labels": labels.play,
    "deletions": deletions.play,
    "alerts": alerts.play,
    "batches": batches.play,
    "workers": workers.play,
    "records": records.play,
}
