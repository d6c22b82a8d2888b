"""For playing, step by step, the interleavings that the simulation meets once in thousands of seeds."""

import asyncio
import itertools
from random import Random

from stepwell.adapters.aws.settings import on_aws
from stepwell.adapters.index_rows import row_index
from stepwell.app import Engine
from stepwell.core.filters import Filter
from stepwell.core.settings import Settings
from stepwell.kernel.worker import Worker
from stepwell.ports import Ports
from tests.simulation import memory
from tests.simulation.faults import Crash
from tests.simulation.virtual_time import LoopClock

DAY = 86400
NO_CALLS = Worker(lanes=frozenset())


class Intercepted:
    """A store whose calls go through `around(method's name, first argument, the call to make)`."""

    def __init__(self, store, around):
        self._store, self._around = store, around

    def __getattr__(self, name):
        method = getattr(self._store, name)
        if name == "until":
            return lambda expires: Intercepted(method(expires), self._around)
        return lambda first, *rest, **named: self._around(name, first, lambda: method(first, *rest, **named))


class Stage:
    """Ports in memory, and a queue that delivers only when the test says so."""

    def __init__(self, has_ttl=False):
        self.calls, self.keys, self.queued = [], [], []
        self._has_ttl = has_ttl
        self._store, self._blobs = memory.MemoryStore(), memory.MemoryBlobs()
        self._entropy = memory.SeededEntropy(Random(0))
        self.engine = self.process()

    def process(self, around=None, clock=None):
        store = Intercepted(self._store, around) if around else self._store
        queue = memory.MemoryQueue(self.queued.append)
        clock = clock or LoopClock()
        ttl = store if self._has_ttl else None
        index = row_index(store, clock, ttl, DAY * 1000) if ttl else row_index(store, clock)
        ports = Ports(store, index, queue, self._blobs, clock, self._entropy, memory.NoSignals(), self, ttl=ttl)
        return Engine(ports, on_aws(Settings("https://stepwell.test", retention_seconds=DAY)))

    async def call(self, call):
        self.calls.append(call.input)
        self.keys.append(call.idempotency_key)
        await asyncio.sleep(2)
        return call.input

    def take(self, kind):
        found = next((message for message in self.queued if f'"{kind}"' in message.body.lower()), None)
        if found:
            self.queued.remove(found)
        return found

    async def deliver(self, message, engine=None):
        await asyncio.sleep(message.delay_seconds)
        assert await (engine or self.engine).deliver(message.body, 1, Worker())

    async def deliver_all_but_timers(self):
        while message := next((message for message in self.queued if not message.delay_seconds), None):
            self.queued.remove(message)
            await self.deliver(message)

    async def take_next_call(self):
        """Delivers other messages, making no call, until one asks for a call."""
        while not (call := self.take("makecall")):
            assert await self.engine.deliver(self.queued.pop().body, 1, NO_CALLS)
        return call

    async def drain(self, engine=None):
        running = set()
        while self.queued or running:
            running |= {asyncio.create_task(self.deliver(message, engine)) for message in self.queued}
            self.queued.clear()
            done, running = await asyncio.wait(running, timeout=0.1)
            for delivery in done:
                delivery.result()

    async def start(self, definition, input=None, **options):
        await self.engine.machines.put("m", definition)
        return (await self.engine.executions.start("m", input, **options)).record.id

    async def apply_ttl(self, only=""):
        """Takes every row that has a TTL, due or not, in the partitions that have `only` in their names."""
        await self._store.delete([key for key in self._store.ttls if only in key.partition])

    async def expire(self, days=3):
        """Returns the partitions that still hold something of an execution."""
        await asyncio.sleep(days * DAY)
        await self.engine.retention.sweep()
        await self.drain()
        kinds = "index#", "execution#", "j#", "join#", "stuck#"
        left = [name for name, rows in self._store.partitions.items() if rows and name.startswith(kinds)]
        return [name for name in left if not name.startswith("index#machines")]

    def rows_in(self, kind):
        return [sort for name, rows in self._store.partitions.items() if name.startswith(kind) for sort in rows]

    async def status(self, execution):
        """Which is also the one that it must be listed under."""
        record = await self.engine.executions.get(execution)
        assert (await self.engine.search.find(Filter("m", record.status), 10)).items == [record]
        return record.status


def stalling_at(count, until):
    calls = itertools.count()

    async def around(name, first, proceed):
        if next(calls) == count:
            await until.wait()
        return await proceed()

    return around


def crashing_at(count):
    calls = itertools.count()

    async def around(name, first, proceed):
        if next(calls) >= count:
            raise Crash
        return await proceed()

    return around
