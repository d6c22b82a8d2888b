from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from stepwell.core.awaiting import awaits
from stepwell.core.effects import effects_of
from stepwell.core.events import Joined
from stepwell.kernel.commits import Commits, Writer
from stepwell.kernel.dispatch import Dispatcher
from stepwell.kernel.hooks import Committed
from tests.simulation import CI_SEEDS
from tests.simulation.breakages import BREAKAGES
from tests.simulation.scenario import simulate
from tests.simulation.side_runs import SIDE_RUNS


@pytest.mark.timeout(900)
def test_the_promises_hold_under_every_fault():
    tally = sum((simulate(seed).tally for seed in range(CI_SEEDS)), Counter())
    faults = ["crash", "refusal", "lost_reply", "stall", "duplicate", "delay"]
    ends = ["SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED", "accepted", "conflict", "gone", "redriven"]
    actions = ["pause", "resume", "set_variables", "retry", "skip", "revive", "approve", "bulk redrive", "expired"]
    crossings = ["jump", "slow cancel", "reuse", "race", "new child", "read", "late", "kept key", "pause a child"]
    views = ["paged history", "strand tree", "map run", "export", "rehearsed same", "counted failure", "notice"]
    side_runs = ["acted in bulk", "kept API key", "queued call", "superseded", "vote"]
    side_runs += ["ttl", "lifted", "packed", "reused name", "redriven under a ttl", "changed retention"]
    side_runs += ["turn", "dropped", "stop under a key", "event taken", "waited for more events", "scheduled"]
    side_runs += ["undone", "label replaced", "alerted", "split batch", "missed deadline"]
    side_runs += ["killed worker", "lost reply to a poll", "lapsed claim", "span", "record started", "record refused"]
    assert [name for name in faults + ends + actions + crossings + views + side_runs if not tally[name]] == []


@pytest.mark.parametrize("seed", range(10))
def test_a_seed_replays(seed):
    assert simulate(seed) == simulate(seed)


@pytest.mark.parametrize("name", SIDE_RUNS)
def test_a_side_run_replays(name):
    assert simulate(1, name) == simulate(1, name)


@pytest.mark.parametrize("name", BREAKAGES)
def test_the_simulation_notices_a_broken_rule(name, monkeypatch):
    breakage = BREAKAGES[name]
    breakage.apply(monkeypatch)
    assert_noticed(monkeypatch, breakage.theme, breakage.seeds, breakage.complaint)


def test_the_simulation_notices_a_child_that_commits_to_its_parent(monkeypatch):
    async def dispatch(dispatcher, committed, effects):
        commits, record, writer = commits_of[id(dispatcher)], committed.record, Writer(committed.entry.owner)

        async def send(new_messages):
            for new in new_messages:
                if not isinstance(new.body, Joined):
                    await commits.outbox.send([new])
                    continue
                parent = await commits.journals.head(record.id, new.strand)
                while awaits(parent, new.body):
                    parent, won, _ = await commits.attempt(record, new.strand, parent, new.body, writer)
                    if won:
                        next_effects = effects_of(parent, new.strand)
                        await dispatcher.dispatch(Committed(record, new.strand, parent), next_effects)

        await dispatch_by_message(replace(dispatcher, outbox=SimpleNamespace(send=send)), committed, effects)

    def build(commits, *parts, **named):
        build_plainly(commits, *parts, **named)
        commits_of[id(commits.dispatcher)] = commits

    commits_of, build_plainly, dispatch_by_message = {}, Commits.__init__, Dispatcher.dispatch
    monkeypatch.setattr(Commits, "__init__", build)
    monkeypatch.setattr(Dispatcher, "dispatch", dispatch)
    assert_noticed(monkeypatch, "plain")


def assert_noticed(monkeypatch, theme, telling_seeds=(), complaint=""):
    seeds = (*telling_seeds, *range(2 * CI_SEEDS))
    seed = next((seed for seed in seeds if breaks_a_promise(seed, theme, complaint)), None)
    assert seed is not None
    monkeypatch.undo()
    simulate(seed, theme)


def breaks_a_promise(seed, theme, complaint):
    try:
        simulate(seed, theme)
    except AssertionError as broken:
        assert isinstance(broken.__cause__, AssertionError), broken  # noqa: PT017 (no promise, but a fault in the edit)
        return complaint in str(broken)
    return False
