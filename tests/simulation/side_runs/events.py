"""Events that come before, with and after the tasks that wait for them, among timeouts, cancels and controls."""

import asyncio
from collections import Counter
from itertools import combinations
from math import inf

from stepwell.core.events import Received
from stepwell.features.repairs.restarts import Restart
from tests.simulation.side_runs.setting import Onlooker, draw_world
from tests.simulation.virtual_time import seconds_now
from tests.support.asl import catch, chain, each, fail, parallel, passing, retry, task, wait


def _shapes(random):
    def paid():
        limits = random.choice([{}, {"TimeoutSeconds": 1, "Retry": retry(MaxAttempts=2)}])
        return task("event://paid", Parameters={"key": 7}, ResultPath=None, **limits)

    last = task("event://paid", Parameters={"key": "7"})
    return [
        chain(paid(), paid(), wait(2), last),
        chain(wait(3), paid() | {"Catch": catch(to="Last")}, Last=last),
        chain(parallel(chain(A=paid()), chain(B=paid(), C=paid()), Catch=catch(to="Last")), Last=last),
        chain(parallel(chain(A=paid()), chain(B=wait(1), C=fail()), Catch=catch(to="Last")), Last=last),
        chain(passing(Result=[1, 2, 3]), each(chain(A=paid()), MaxConcurrency=random.choice([0, 2]))),
    ]


async def play(random):
    world = draw_world(random)
    options = random.choice([{}, {}, {"Checkpoint": "wait"}, {"Concurrency": {"Key": "all"}}])
    definition = random.choice(_shapes(random)) | options
    published = {(await world.observer().machines.put("m", definition)).version.definition}
    till = _Till(world, sorted(definition["States"]))
    starts = [till.start(f"order-{number}") for number in range(random.randint(1, 2))]
    world.spawn(till.close(asyncio.gather(*starts, till.pay(), till.pay(), till.meddle())))
    await world.settle()
    left = await till.expire_all(published) if not till.has_purged else []
    assert not left, f"expiry left {len(left)}: {left[:5]}"
    return world, till.tally


class _Till(Onlooker):
    def __init__(self, world, states):
        super().__init__(world)
        self.tally, self._random, self._states = Counter(), world.random, states
        self._starts, self._events = {}, {}  # When each was asked for, and acknowledged.

    async def start(self, name):
        await asyncio.sleep(self._random.choice([0, 0.1, 2]))
        asked = seconds_now()
        await self.world.request(lambda engine: engine.executions.start("m", {}, name=name))
        self._starts[name] = asked, seconds_now()

    async def pay(self):
        for _ in range(self._random.randint(0, 3)):
            await asyncio.sleep(self._random.choice([0, 0.05, 0.9, 1, 3]))
            id, asked = f"sku-{self._random.randrange(10)}.{self._random.random()}", seconds_now()
            payload = {"id": id} | ({"pad": "x" * 9000} if self._random.random() < 0.15 else {})
            for _ in range(self._random.choice([1, 1, 2])):
                await self.world.request(
                    lambda engine, id=id, payload=payload: engine.events.send("paid", 7, payload, id)
                )
                self._events.setdefault(id, (asked, seconds_now()))

    async def meddle(self):
        for _ in range(self._random.choice([0, 0, 2, 4])):
            await asyncio.sleep(self._random.choice([0.1, 1, 3]))
            for record in self._random.sample(list(self.latest.values()), min(len(self.latest), 1)):
                action = self._random.choice(["stop", "pause", "resume", "revive", "purge", "restart", "restart"])
                if action == "purge":
                    self.purge()
                elif action == "restart":
                    await self.do(action, record.id, Restart(self._random.choice(self._states)))
                else:
                    await self.do("redrive" if record.status.ended else action, record.id)

    async def close(self, traffic):
        """The checks come before the events expire, and after any dead letters have had time to be replayed."""
        await traffic
        for _ in range(4):
            await asyncio.sleep(3 * 3600)
            await self.world.request(lambda engine: engine.dead_letters.replay())
            for record in [record for record in self.latest.values() if not record.status.ended]:
                if record.is_paused or self.has_purged:
                    await self.do("resume" if record.is_paused else "revive", record.id)
        await asyncio.sleep(3 * 3600)
        await self._check()
        for record in [record for record in self.latest.values() if not record.status.ended]:
            await self.do("stop", record.id)

    async def _check(self):
        engine = self.world.observer()
        for run_id, record in self.latest.items():
            ids = await self._taken_by(record)
            asked, acknowledged = self._starts[record.name.partition("-again-")[0]]
            self.tally.update({"event taken": len(ids), "restart among events": bool(record.resumes)})
            assert len(set(ids)) == len(ids), f"{record.name} took an event twice"
            assert all(self._events[id][1] >= asked - 0.002 for id in ids), f"{record.name} took an earlier event"
            if not record.resumes and self._strands_of(run_id) == {"root"}:
                for one, other in combinations(ids, 2):
                    assert self._events[other][1] >= self._events[one][0], f"{record.name} took events out of order"
            if not record.status.ended and any(wait.reason == "event" for wait in await engine.waits.of(record)):
                missed = [id for id, (sent, _) in self._events.items() if sent > acknowledged and id not in ids]
                assert not missed, f"{record.name} waits, and has missed {missed}"
                self.tally["waited for more events"] += 1

    async def _taken_by(self, record, last=inf):
        """By its entry `last`, and in the branches begun before that, which may take one even as they are cancelled.

        A restart from a state counts what its original had taken by that state.
        """
        ids, payloads = [], self.world.observer().executions.payloads
        if resumes := record.resumes:
            ids += await self._taken_by(self.latest[resumes.run], resumes.seq)
        for run_id, _, entry in self.entries:
            is_in_time = entry.link.seq < last if entry.link else entry.seq <= last
            if run_id == record.run_id and is_in_time and isinstance(entry.event, Received):
                ids.append((await payloads.read(run_id, entry.event.output))["id"])
        return ids

    def _strands_of(self, run_id):
        return {strand for run, strand, _ in self.entries if run == run_id}
