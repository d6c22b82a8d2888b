"""Executions that fail or are held, and are repaired and revived, while their alert's receiver comes and goes."""

import asyncio
from collections import Counter

from stepwell.app import Engine
from stepwell.core.entries import Ended, Held
from stepwell.core.execution import ROOT, Status
from stepwell.features.alerts.alert import Alert
from stepwell.language.errors import StatesError
from stepwell.ports.tasks import NotSent, WebhookReply
from tests.simulation.faults import Faults
from tests.simulation.side_runs.setting import Onlooker, dawdle, together
from tests.simulation.world import World
from tests.support.asl import chain, fail, parallel, passing, task

_MACHINES = {
    "failing": chain(fail()),
    "holding": chain(parallel(*(chain(**{name: task(OnFailure="hold")}) for name in ("A", "B")))),
    "fine": chain(passing()),
}


class _World(World):
    def _engine(self, store, queue, blobs, clock, tasks, observer=None):
        ports = super()._engine(store, queue, blobs, clock, tasks).ports
        return Engine(ports, self.settings, observer, webhooks=tasks)


class _Outside:
    """A service that always fails, and a receiver that may take a message and lose its reply."""

    def __init__(self, random):
        self.taken, self.refusals, self._random = {}, random.choice([0, 0, 3, 8]), random

    async def call(self, call):
        raise StatesError("Broken", "as ever")

    async def post(self, webhook, id, body):
        is_refused, self.refusals = self.refusals > 0, self.refusals - 1
        if is_refused and self._random.random() < 0.5:
            return WebhookReply(503, "")
        assert self.taken.setdefault(id, body) == body, "a message changed between its copies"
        if is_refused:
            raise NotSent("The reply was lost.")
        return WebhookReply(200, "")


async def play(random):
    outside = _Outside(random)
    world = _World(random, Faults() if random.random() < 0.15 else Faults.draw(random, 0.5), outside)
    if not world.is_faultless and random.random() < 0.3:
        world.dice.skews = (0, 0, 20_000, -20_000)
    engine, onlooker = world.observer(), Onlooker(world)
    reports = Counter()
    world.store.watchers.append(lambda key, body: reports.update([key] if "#inbox#" in key.partition else []))
    for name, definition in _MACHINES.items():
        await engine.machines.put(name, definition)
    alert = {"events": ["failed", "held"], "url": "https://hook.test/", "group_seconds": random.choice([1, 60])}
    registered = await engine.alerts.put("ops", Alert.model_validate(alert))

    await together(world, *(_start(world, f"n{number}") for number in range(random.randint(1, 8))))
    for record in random.sample(list(onlooker.latest.values()), min(len(onlooker.latest), 3)):
        await together(world, onlooker.do("redrive" if record.status.ended else "revive", record.id))
    for _ in range(40):
        await asyncio.sleep(60)
        await together(world, world.request(lambda engine: engine.alerts.sweep()))
        progress = await engine.alert_processor.progress(registered)
        if not (progress.groups or progress.lease or _rows(world, "#inbox#")):
            break

    told = Counter()
    for body in outside.taken.values():
        told[body["event"], body["state"]] += body["count"]
    # A write whose reply was lost is sent again, and may put back a report that has been counted meanwhile.
    happened, resent = _happened(onlooker), reports.total() - len(reports)
    is_right = not happened - told and (told - happened).total() <= resent
    assert is_right, f"{dict(told)} was told of {dict(happened)}"
    await engine.alerts.delete("ops")
    await world.settle()
    assert not _rows(world, ""), f"a deleted alert left {_rows(world, '')}"
    return world, Counter({"alerted": told.total()})


async def _start(world, name):
    await dawdle(world)
    await asyncio.sleep(world.random.choice([0, 0, 59, 200]))
    machine = world.random.choice(list(_MACHINES))
    await world.request(lambda engine: engine.executions.start(machine, {}, name=name))


def _happened(onlooker):
    entries = {(run_id, strand, entry.seq): entry for run_id, strand, entry in onlooker.entries}
    return Counter(
        ("held" if isinstance(entry.wait, Held) else "failed", entry.visit.state)
        for (_, strand, _), entry in entries.items()
        if isinstance(entry.wait, Held)
        or (strand == ROOT and isinstance(entry.wait, Ended) and entry.wait.status is Status.FAILED)
    )


def _rows(world, part):
    return [
        name for name, rows in world.store.partitions.items() if rows and name.startswith("alert#") and part in name
    ]
