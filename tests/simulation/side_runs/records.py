"""A Kafka partition of good records and bad, read by consumers whose commits are lost, and by two at once."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from functools import partial

from stepwell.core.entries import Sleeping
from stepwell.features.triggers.kafka_records import KafkaRecord, name_for
from stepwell.features.triggers.trigger import Trigger
from tests.simulation.faults import Crash, Outage
from tests.simulation.paging import every_page
from tests.simulation.side_runs.setting import Onlooker, dawdle, draw_world, together
from tests.support.asl import chain, wait

TRIGGER = Trigger.model_validate({"machine": "m", "kafka": {"cluster": "broker:9092", "topic": "items"}})
UNREADABLE = [None, b"sku-1 {", b"sku-1 " + b"x" * 9000]


async def play(random):
    world = draw_world(random)
    is_keyed = random.random() < 0.6
    definition = chain(wait(1)) | ({"Concurrency": {"Key.$": "$.sku"}} if is_keyed else {})
    published = {(await world.observer().machines.put("m", definition)).version.definition}
    partition = _Partition(world, is_keyed)
    await together(world, partition.drain())
    left = await partition.expire_all(published)
    assert not left, f"expiry left {len(left)}: {left[:5]}"
    return world, partition.tally


class _Partition(Onlooker):
    def __init__(self, world, is_keyed):
        super().__init__(world)
        self.tally, self._random, self._is_keyed = Counter(), world.random, is_keyed
        self._records = [KafkaRecord("items", 0, n, 0, self._value()) for n in range(self._random.randint(1, 6))]
        self._committed = 0

    def _value(self):
        item = self._random.choice([{"sku": "sku-1"}] * 3 + [{"sku": "sku-2", "pad": "x" * 9000}, {"keyless": 1}])
        return self._random.choice(UNREADABLE) if self._random.random() < 0.25 else json.dumps(item).encode()

    def _is_good(self, record):
        return record.value not in UNREADABLE and not (self._is_keyed and b"keyless" in record.value)

    async def drain(self):
        """The checks come before the dead letters expire."""
        await asyncio.gather(*(self._consume() for _ in range(self._random.choice([1, 1, 2]))))
        for _ in range(30):
            await asyncio.sleep(1200)
            await self.world.request(lambda engine: engine.dead_letters.replay())
            if all(record.status.ended for record in self.latest.values()):
                break
        await self._check()

    async def _consume(self):
        while (first := self._committed) < len(self._records):
            await dawdle(self.world)
            batch = self._records[first : first + self._random.choice([1, 3, 6])]
            with suppress(Crash, Outage):
                taken = await self.world.in_process(lambda engine, b=batch: engine.record_starts.take("t", TRIGGER, b))
                if taken.failure:
                    raise taken.failure
                if self._random.random() < 0.7:
                    self._committed = max(self._committed, first + taken.settled)

    async def _check(self):
        good = {name_for("t", record): record for record in self._records if self._is_good(record)}
        started = sorted(record.name for record in self.latest.values() if record.status == "SUCCEEDED")
        assert started == sorted(good), f"{started} ran, for the records {sorted(good)}"
        assert len(self.latest) == len(good), "a record started twice"
        letters = await every_page(partial(self.world.observer().dead_letters.page, 3))
        bad = sorted(record.place for record in self._records if not self._is_good(record))
        assert sorted(letter.source for letter in letters if letter.source) == bad, "a bad record is no dead letter"
        began = [good[self.latest[run].name] for run, _, entry in self.entries if isinstance(entry.wait, Sleeping)]
        offsets = [record.offset for record in began if b"sku-1" in record.value]
        assert not self._is_keyed or offsets == sorted(offsets), f"one key's records ran in the order {offsets}"
        self.tally.update({"record started": len(good), "record refused": len(bad)})
