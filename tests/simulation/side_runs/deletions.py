"""Families of executions that are deleted while they are started, redriven and expiring, some by `RetentionDays`."""

import asyncio
from collections import Counter
from types import SimpleNamespace

from stepwell.core.execution import ExecutionRecord
from stepwell.core.filters import Filter
from stepwell.core.formats import decode
from stepwell.core.lifetimes import is_stub, was_deleted
from stepwell.features.bulk.orders import Action, Order
from stepwell.kernel import keys
from stepwell.kernel.errors import Conflict, NotFound
from stepwell.kernel.executions import Start
from stepwell.language.errors import StatesError
from tests.simulation.checks import leftovers
from tests.simulation.clients import Ending
from tests.simulation.side_runs.setting import Onlooker, dawdle, draw_world, together
from tests.support.asl import chain, each, task

HOUR, DAY = 3600, 86_400


class _Service:
    is_mended = False

    async def call(self, call):
        if call.input["way"] == "broken" and not self.is_mended:
            raise StatesError("Broken")
        await asyncio.sleep(3 * (call.input["way"] == "slow"))
        return call.input


async def play(random):
    world = draw_world(random, service := _Service())
    world.has_ttl = random.random() < 0.6
    world.reconfigure(retention_seconds=random.choice([None, 6 * HOUR, 30 * HOUR]))
    if not world.is_faultless and random.random() < 0.3:
        world.dice.skews = (0, 20_000, -20_000)

    def own():
        return random.choice([{}, {}, {"RetentionDays": 0.05}, {"RetentionDays": 3}, {"RetentionDays": 0}])

    work = task(random.choice(["echo", "machine://child"]))
    definitions = {
        "child": chain(task()) | own(),
        "m": chain(each(chain(work=work), MaxConcurrency=random.choice([0, 1])))
        | own()
        | random.choice([{}, {"TimeoutSeconds": 4 * HOUR}])
        | random.choice([{}, {}, {"Concurrency": {"Key": "one"}}]),
    }
    machines = world.observer().machines
    published = {(await machines.put(*machine)).version.definition for machine in definitions.items()}
    life = _Life(world, service)
    await life.live()
    left = await life.end(published)
    assert not left, f"deletion left {len(left)}: {left[:5]}"
    return world, life.tally


class _Life(Onlooker):
    def __init__(self, world, service):
        super().__init__(world)
        self.tally, self._random, self._service = Counter(), world.random, service
        self._stubs, self._promised, self._skus = {}, set(), 0

    async def live(self):
        for _ in range(self._random.randint(2, 4)):
            actions = self._random.choices([self._start, self._delete, self._redrive, self._bulk], [3, 5, 3, 1], k=6)
            await self._briefly(self._start(), *(action() for action in actions))
            await self._pass_time(self._random.choice([0, 10, 1000, 2 * HOUR, 32 * HOUR]))
            await self._check()

    async def end(self, published):
        """What was deleted, or has a time of its own, goes whether or not the engine has a retention."""
        await together(self.world)
        await self._sweep_for(5)
        await self._check()
        for run_id, record in self.latest.items():
            if run_id in self._promised or record.retention_ms:
                assert not self._traces_of(run_id), f"{run_id} is left in {self._traces_of(run_id)}"
                self.tally["expired by its own retention"] += run_id not in self._promised
        for record in reversed(list(self.latest.values())):
            await together(self.world, self._delete(record))
        self.world.reconfigure(retention_seconds=self.world.settings.retention_seconds or HOUR)
        await self._sweep_for(3)
        await asyncio.sleep(15 * DAY)  # For the notes of dead letters.
        await self._sweep_for(1)
        return leftovers.find(SimpleNamespace(world=self.world, operators=self, published=published))

    async def _briefly(self, *coroutines):
        await asyncio.gather(*coroutines)
        if self._random.random() < 0.5:
            await together(self.world)

    async def _sweep_for(self, rounds):
        for _ in range(rounds):
            await asyncio.sleep(2 * DAY)
            await self.world.take_expired_rows(chance=1)
            await together(self.world, self.world.request(lambda engine: engine.retention.sweep()))

    async def _pass_time(self, seconds):
        for _ in range(2):
            await asyncio.sleep(seconds / 2)
            await self.world.request(lambda engine: engine.retention.sweep())

    async def _start(self):
        starts = []
        for name in self._random.sample(range(8), self._random.choice([1, 1, 3])):
            self._skus += 1
            pad = {"pad": self._random.randbytes(7000).hex()} if self._random.random() < 0.1 else {}
            ways = self._random.choices(["fine", "slow", "broken"], [4, 1, 2], k=self._random.randint(1, 2))
            input = [{"way": way, "sku": f"sku-{self._skus}"} | pad for way in ways]
            starts.append(Start(input, f"name-{name}", {"sku": f"sku-{self._skus}"}))

        async def start(engine):
            for result in await engine.batches.start(await engine.machines.find("m"), starts):
                if isinstance(result, Exception) and not isinstance(result, Conflict):
                    raise result

        await self.world.request(start)

    async def _pick(self):
        await dawdle(self.world)
        await dawdle(self.world)
        return self._random.choice(list(self.latest.values())[-4:] or [None])

    async def _delete(self, record=None):
        if (record := record or await self._pick()) is None:
            return
        try:
            await self.world.request(lambda engine: engine.retention.delete(record.id))
        except Conflict:
            self.tally["deletion refused"] += 1
        except NotFound:
            pass
        else:
            self.tally["deleted"] += 1

    async def _redrive(self):
        self._service.is_mended = self._random.random() < 0.4
        if record := await self._pick():
            await self.do("redrive", record.id)

    async def _bulk(self):
        await dawdle(self.world)
        await self.world.request(lambda engine: engine.operations.start(Order(Action.DELETE), Filter("m")))

    async def _check(self):
        engine, now = self.world.observer(), self.world.clock.now()
        for run_id, last in list(self.latest.items()):
            record = await engine.executions.find(last.id)
            if record and record.run_id == run_id:
                assert run_id not in self._stubs, f"{run_id} is shown after its deletion"
                assert record in (await engine.search.find(Filter(), 100)).items, f"{run_id} is not listed"
                history = (await Ending.read(engine, record)).history if record.status.ended else []
                assert all(event["type"] != "DetailsUnavailable" for event in history), "a history has lost rows"
            elif not self._was_deleted(run_id):
                kept_ms = self.world.settings.retention_ms if last.retention_ms is None else last.retention_ms
                assert kept_ms, f"{run_id} was to be kept for ever"
                assert last.expires or now > last.stopped + kept_ms - 60_000, f"{run_id} expired early"

    def _was_deleted(self, run_id):
        return run_id in self._stubs and was_deleted(self._stubs[run_id])

    def _traces_of(self, run_id):
        """But for a parent's note of it, and the row of a batch that is named after it."""
        rows = self.world.store.partitions.items()
        places = [f"{partition} {sort}" for partition, sorts in rows for sort in sorts] + [*self.world.blobs.contents]
        if run_id not in self._promised:  # A sweep takes a note that only the list has, after 14 days.
            places = [place for place in places if not place.startswith("stuck#all#")]
        return [place for place in places if run_id in place and " loose#" not in place and "#batch" not in place]

    def _notice(self, key, body):
        if key != keys.record(key.partition.partition("#")[2]):
            return
        record = decode(body, ExecutionRecord)
        if not is_stub(record):
            assert record.run_id not in self._stubs, f"{record.run_id} came back after its deletion"
            self.latest[record.run_id] = record
            if record.origin and record.origin.run_id in self._promised:
                self._promised.add(record.run_id)
            return
        assert self.latest[record.run_id].status.ended, f"{record.run_id} was deleted while it ran"
        self._stubs[record.run_id] = record
        if was_deleted(record):
            children = (r for r in self.latest.values() if r.origin and r.origin.run_id == record.run_id)
            self._promised |= {record.run_id, *(child.run_id for child in children)}
