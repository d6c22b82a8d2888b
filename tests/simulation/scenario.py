"""One run: a random workflow, a few executions of it, the people around them, and faults."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from random import Random
from unittest.mock import patch

from cachetools import cached

from stepwell.core.entries import Entry
from stepwell.core.execution import ExecutionRecord
from stepwell.core.formats import decode
from stepwell.features.batches import starts
from stepwell.features.limits.policy import Policy
from stepwell.kernel import keys
from stepwell.kernel.records import definitions
from stepwell.language.definition import load_state, split
from stepwell.language.values import dumps
from tests.simulation.activities import ActivityWorkers
from tests.simulation.checks import calls, executions, journals, leftovers, notices, traces, views
from tests.simulation.clients import Clients
from tests.simulation.faults import Faults
from tests.simulation.operators import Operators
from tests.simulation.planner import Planner
from tests.simulation.plans import ACTIVITY, DOOMED_ACTIVITY, LANE, POLICIES, Child, fingerprint, machine, places_in
from tests.simulation.services import Services
from tests.simulation.side_runs import SIDE_RUNS
from tests.simulation.virtual_time import run_virtually
from tests.simulation.world import World

THEMES = ["plain"] * 4 + ["meddling", "mending"] * 3 + ["expiring"] * 2 + ["cancelling", "purging", "reviving"]
# How often a seed also plays one. Its name, given as the theme, plays it alone.
SIDE_RUN_CHANCES = {"bulk": 0.1, "lifetimes": 0.15, "keys": 0.05, "policies": 0.03, "releases": 0.04, "reviews": 0.06}
SIDE_RUN_CHANCES |= {"turns": 0.2, "events": 0.1, "schedules": 0.05, "undo": 0.2, "labels": 0.15}
SIDE_RUN_CHANCES |= {"deletions": 0.05, "alerts": 0.1, "batches": 0.1, "workers": 0.1, "records": 0.06}


@dataclass(frozen=True)
class Report:
    digest: str  # Of all that was stored: two runs of one seed must agree on it.
    tally: Counter


def simulate(seed, theme=None):
    """Raises an AssertionError that names the seed if a promise is broken."""
    logging.disable(logging.WARNING)
    try:
        with (
            patch.object(starts, "_MIN_MEMBERS", 1),  # So that a lone client's start is a batch too.
            patch.object(definitions, "load_state", cached({}, dumps)(load_state)),  # Or each cold start compiles it.
        ):
            return run_virtually(_simulate(Random(seed), theme))
    except Exception as error:
        command = f"scripts/simulate --first {seed} --count 1" + (f" --theme {theme}" if theme else "")
        raise AssertionError(f"{error!r}\nReplay it with: {command}") from error
    finally:
        logging.disable(logging.NOTSET)


async def _simulate(random, theme):
    if theme in SIDE_RUNS:
        return await _play_side_run(random, theme)
    drawn = random.choice(THEMES)
    report = await _play_workflow(random, theme or drawn)
    for name, chance in SIDE_RUN_CHANCES.items():
        if not theme and random.random() < chance:
            side = await _play_side_run(random, name)
            report = Report(fingerprint(report.digest, side.digest), report.tally + side.tally)
    return report


async def _play_side_run(random, name):
    world, tally = await SIDE_RUNS[name](random)
    rows = (row for partition in world.store.partitions.values() for row in partition.items())
    digest = fingerprint(*(f"{sort}{body}" for sort, body in rows if isinstance(body, str)))
    return Report(digest, tally + world.dice.thrown + Counter(deliveries=world.deliveries))


async def _play_workflow(random, theme):
    run = Run(random, theme)
    await run.publish()
    await run.play()
    tally = await executions.check(run) + calls.check(run)
    journals.check(run)
    tally += notices.check(run) + traces.check(run) + await views.check(run)
    if run.theme == "expiring" or random.random() < 0.3:
        await run.operators.expire_all(lambda: not leftovers.find(run))
        leftovers.check(run)
        tally["expired"] += 1
    digest = fingerprint(*(f"{key}{body}" for key, body in run.writes if isinstance(body, str)))
    return Report(digest, tally + run.world.dice.thrown + Counter(deliveries=run.world.deliveries))


class Run:
    def __init__(self, random, theme):
        self.theme = theme
        self.plan = Planner(random, theme).whole()
        self.places = places_in(self.plan)
        # A page of 64 items takes hundreds of port calls, and would seldom get through the usual rate of faults.
        self.is_wide = any((fan_out.items or 0) > 64 for place in self.places.values() for fan_out in place.fan_outs)
        self.options = self._draw_options(random)
        self.definition = machine(self.plan) | self.options
        if theme not in ("mending", "reviving") and random.random() < (0.5 if theme == "expiring" else 0.25):
            self.definition["TimeoutSeconds"] = random.choice([2, 30, 5000])
        if int(fingerprint(str(self.definition)), 16) % 6 == 0:  # A key of its own, which every control must cope with.
            self.definition["Concurrency"] = {"Key.$": "States.UUID()"}
        self.published = set()
        self.writes = []
        self.services = Services(self.places)
        self.world = world = self._draw_world(random)
        self.services.join(world)
        self.workers = ActivityWorkers(world)
        self.operators = Operators(world, theme, self.services, self.workers, self.places)
        self.clients = Clients(world, self.operators, theme, self.definition, sorted(split(self.definition)[1]))
        world.store.watchers.append(self._notice)

    @property
    def is_faultless(self):
        return self.world.is_faultless and not self.operators.has_purged

    @cached_property
    def entries(self):
        """Once the run is over: every entry with its journal, in the order of their commits."""
        return [(key.partition, decode(body, Entry)) for key, body in self.writes if key.partition.startswith("j#")]

    def journals_of(self, record):
        """Once the run is over: each strand's entries."""
        return self._journals[record.run_id]

    @cached_property
    def _journals(self):
        found = defaultdict(dict)
        for journal, entry in self.entries:
            _, run_id, strand = journal.split("#")
            found[run_id].setdefault(strand, []).append(entry)
        return found

    async def publish(self):
        engine = self.world.observer()
        children = {name: place.piece for name, place in self.places.items() if isinstance(place.piece, Child)}
        documents = {"m": self.definition} | {name: machine(c.plan) | self.options for name, c in children.items()}
        for name, document in documents.items():
            self.published.add((await engine.machines.put(name, document)).version.definition)
        for name, policy in POLICIES.items():
            await engine.services.put(name, Policy(**policy))
        for name in (ACTIVITY, DOOMED_ACTIVITY):
            await engine.activities.create(name)

    async def play(self):
        for number in range(self.world.random.randint(1, 2 - self.is_wide)):
            self.clients.add(f"sku-{number}", f"sku-{number}")
        if self.theme == "purging":
            self.world.spawn(self.operators.purge())
        if self.theme == "expiring":
            self.world.spawn(self.operators.sweep_now_and_then())
        await self.operators.see_through()

    def _draw_options(self, random):
        checkpoint = {"Checkpoint": "wait"} if random.random() < (0.8 if self.theme == "reviving" else 0.33) else {}
        return checkpoint | random.choice([{}, {}, {}, {"Lane": LANE}])

    def _draw_world(self, random):
        is_faultless = self.theme == "reviving" or random.random() < 0.15
        world = World(
            random, Faults() if is_faultless else Faults.draw(random, 0.2 if self.is_wide else 1), self.services
        )
        world.reconfigure(lanes=frozenset({LANE}), compresses_rows=random.random() < 0.5)
        world.reconfigure(shards=random.choice([8, 8, 16]))
        if "TimeoutSeconds" in self.definition and random.random() < 0.7:
            world.has_ttl = True
            world.reconfigure(retention_seconds=30 * 86400)
        world.has_slow_cancels = random.random() < (0.7 if self.theme in ("mending", "cancelling") else 0.2)
        world.notices = [] if random.random() < 0.3 else None
        world.spans = [] if int(fingerprint(str(self.definition)), 16) % 5 < (4 if is_faultless else 1) else None
        if self.theme == "expiring":
            world.reconfigure(retention_seconds=random.choice([1, 60, 3600]))
            world.allows_long_calls = True
        if not is_faultless and random.random() < 0.3:
            # Leases and expiry go by the time, and count on clocks that nearly agree. Nothing else may.
            is_timed = self.theme == "expiring" or any(getattr(p.piece, "service", None) for p in self.places.values())
            is_timed |= world.has_ttl
            worst = random.choice([300, 20_000] if is_timed else [300, 20_000, 3_600_000])
            world.dice.skews = (0, 0, worst, -worst, worst // 3)
        return world

    def _notice(self, key, body):
        self.writes.append((key, body))
        if key == keys.record(key.partition.partition("#")[2]):
            record = decode(body, ExecutionRecord)
            self.operators.notice(record)
            self.clients.notice(record)
