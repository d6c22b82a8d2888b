"""The cloud around the engine: a queue that delivers at least once, workers, requests and the schedule."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace

from stepwell.adapters.aws.settings import on_aws
from stepwell.adapters.index_rows import row_index
from stepwell.app import Engine
from stepwell.core.execution import ExecutionRecord
from stepwell.core.formats import decode
from stepwell.core.settings import Settings
from stepwell.kernel import keys
from stepwell.kernel.worker import Worker
from stepwell.language.lanes import ADVANCE
from stepwell.ports import Ports
from stepwell.ports.queue import MAX_RECEIVES, redelivery_seconds
from tests.simulation.faults import (
    VISIBILITY_SECONDS,
    Crash,
    Dice,
    Faults,
    Outage,
    Process,
    Remote,
    RemoteObserver,
    RemoteQueue,
    RemoteStore,
    RemoteTasks,
)
from tests.simulation.memory import MemoryBlobs, MemoryQueue, MemoryStore, NoSignals, SeededEntropy
from tests.simulation.virtual_time import LoopClock, seconds_now

SETTINGS = on_aws(Settings("https://stepwell.test"))
LONGEST_CALL_SECONDS = 10
# Expiry counts on no invocation lasting 15 minutes, by any process's clock. Time in a task's call is not counted.
MAX_INVOCATION_SECONDS = 800
# Far more than any run needs. Past it, messages are breeding instead of dying out.
MAX_DELIVERIES = 200_000


@dataclass(eq=False)
class _Held:
    queue: str
    body: str
    receives: int = 0
    is_gone: bool = False
    next_delivery: asyncio.TimerHandle | None = None
    handlers: list = field(default_factory=list)


class World:
    settings = SETTINGS
    notices = None
    """A list, if ends are to be published."""
    spans = None
    """A list, if executions are traced."""
    has_slow_cancels = False
    has_ttl = False
    shares_processes = False
    """A process takes many messages at once, and a crash takes them all down."""
    allows_long_calls = False
    """As in one process: a worker has no deadline, and keeps its message for as long as its call lasts."""

    def __init__(self, random, faults, services):
        self.dice = Dice(random, faults)
        self.random = random
        self.clock = LoopClock()
        self.store, self.blobs, self.queue = MemoryStore(), MemoryBlobs(), MemoryQueue(self._accept)
        self.deliveries = 0
        self.sent = []
        self._services = services
        self._timer_shards = []
        self._warm = []
        self._held = {}
        self._jobs = {}
        self._failed = []
        self._progress = asyncio.Event()

    @property
    def is_faultless(self):
        return self.dice.faults == Faults() and not self.dice.skews

    def observer(self):
        """An engine that no fault reaches."""
        return self._engine(self.store, self.queue, self.blobs, self.clock, self._services)

    def cold_start(self):
        process = Process(self.dice, self.clock)
        store, blobs = RemoteStore(self.store, process), Remote(self.blobs, process)
        queue, tasks = RemoteQueue(self.queue, process), RemoteTasks(self._services, process)
        engine = self._engine(store, queue, blobs, process, tasks, RemoteObserver(process, self.notices, self.spans))
        engine.process = process
        return process, engine

    async def in_process(self, action):
        """Run `action(engine)` in a warm process or a cold one. Raises `Crash` or `Outage`."""
        if self._warm and self.random.random() < 0.9:
            process, engine = self._warm.pop(self.random.randrange(len(self._warm)))
        else:
            process, engine = self.cold_start()
        process.is_spared = self.random.random() < 0.25
        process.is_killed_at = seconds_now() + MAX_INVOCATION_SECONDS
        if self.shares_processes:
            self._warm = [pair for pair in (*self._warm, (process, engine)) if not pair[0].is_dead][-2:]
        try:
            return await action(engine)
        finally:
            if not (process.is_dead or self.shares_processes) and engine.settings is self.settings:
                self._warm.append((process, engine))

    async def request(self, action):
        """As a client does: send it again until there is an answer."""
        while True:
            with suppress(Crash, Outage):
                return await self.in_process(action)
            await asyncio.sleep(self.random.choice([0, 0.05, 1]))

    def spawn(self, coroutine):
        job = asyncio.create_task(coroutine)
        self._jobs[job] = None
        job.add_done_callback(self._finish)

    def reconfigure(self, **changes):
        self._next_timer()  # Shards that are given up are still watched.
        self.settings = replace(self.settings, **changes)
        self._warm.clear()

    def purge(self):
        """Lose every message that is on a queue."""
        for held in list(self._held):
            self._remove(held)

    async def neglect(self, body):
        """A late copy of a message becomes a dead letter, and nobody troubles to replay it."""
        await self.observer().dead_letters.explain(self.observer().read_message(body), "It failed every time.")
        await self.queue.add_dead_letter(body)

    async def settle(self):
        """Until nothing is running, queued, due or dead-lettered. Nothing here looks at executions."""
        while True:
            for job in self._failed:
                job.result()
            await self.take_expired_rows(chance=0.3)
            due = self._next_timer()
            if self._is_soon(due):
                if self.dice.says("delay"):
                    await asyncio.sleep(1500)  # Many sweeps are missed.
                with suppress(Crash, Outage):
                    await self.in_process(lambda engine: engine.timers.sweep())
                if self.dice.skews and self._next_timer() == due:
                    await asyncio.sleep(60)  # That one's clock may be behind.
                elif self.is_faultless and self._is_soon(self._next_timer()):
                    await asyncio.sleep(60)  # Workers move the rest. A sweep beside them would send some twice.
            elif self._jobs or self._held:
                self._progress.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._progress.wait(), 240)
            elif set(self.queue.dead.values()) - self.queue.neglected:
                await self.request(lambda engine: engine.dead_letters.replay())
            elif due is not None:
                await asyncio.sleep((due - self.clock.now()) / 1000 - 120)
            else:
                return

    async def take_expired_rows(self, chance):
        """As a TTL does: late, and in any order."""
        now = self.clock.now()
        for key in [key for key, at in self.store.ttls.items() if at <= now and self.random.random() < chance]:
            if run_id := await self._owner_of(key):
                is_seen = await self.observer().executions.records.get(run_id)
                assert not is_seen, f"the TTL took a row of a live execution: {key}"
            await self.store.delete([key])
            self.dice.thrown["ttl"] += 1

    async def _owner_of(self, key):
        kind, _, rest = key.partition.partition("#")
        if key == keys.record(rest):
            return decode(await self.store.get(key), ExecutionRecord).run_id
        return None if kind == "index" else rest.partition("#")[0]

    def _finish(self, job):
        del self._jobs[job]
        if not job.cancelled() and job.exception():
            self._failed.append(job)
        self._progress.set()

    def _engine(self, store, queue, blobs, clock, tasks, observer=None):
        ttl = store if self.has_ttl else None
        index = row_index(store, clock, ttl, self.settings.retention_ms)
        ports = Ports(store, index, queue, blobs, clock, SeededEntropy(self.random), NoSignals(), tasks, ttl=ttl)
        engine = Engine(ports, self.settings, observer)
        if self.spans is not None:
            engine.executions.sampling.keeps = lambda trace: True
        return engine

    def _is_soon(self, due):
        return due is not None and due <= self.clock.now() + 300_000

    def _next_timer(self):
        unwatched = range(len(self._timer_shards), max(self.settings.shards, keys.TIMER_SHARDS))
        self._timer_shards += [self.store.partitions[keys.timers(shard)] for shard in unwatched]
        first = min(map(min, filter(None, self._timer_shards)), default=None)
        return first and int(first.partition("#")[0])

    def _accept(self, message):
        self.sent.append(message.body)
        self._held[held := _Held(message.queue, message.body)] = None
        late = self.random.choice([0.05, 1, 90]) if self.dice.says("delay") else 0
        if self.has_slow_cancels and ('"cancel' in message.body or '"stopped"' in message.body):
            late += self.random.choice([0, 3, 30, 600])
            self.dice.thrown["slow cancel"] += 1
        self._offer(held, message.delay_seconds + late + self.random.uniform(0, 0.02))

    def _offer(self, held, seconds):
        if held.next_delivery:
            held.next_delivery.cancel()
        if not held.is_gone:
            held.next_delivery = asyncio.get_running_loop().call_later(seconds, self._receive, held)

    def _receive(self, held):
        if self.allows_long_calls and any(process.tasks_in_flight for process in held.handlers):
            self._offer(held, VISIBILITY_SECONDS)
            return
        if held.receives == MAX_RECEIVES:
            self._remove(held)
            self.queue.bury(held.body)
            return
        held.receives += 1
        self._offer(held, VISIBILITY_SECONDS)
        self.spawn(self._deliver(held, held.receives))
        if self.dice.says("duplicate"):
            self.spawn(self._deliver(held, held.receives, after=self.random.choice([0, 0, 0.03, 0.1, 2, 500])))

    async def _deliver(self, held, receives, after=0):
        await asyncio.sleep(after)
        self.deliveries += 1
        assert self.deliveries < MAX_DELIVERIES, "messages are not dying out"
        worker = Worker(lanes=frozenset()) if held.queue == ADVANCE else self.lane_worker()

        async def handle(engine):
            process = engine.process
            process.queue = held.queue
            held.handlers.append(process)
            try:
                return await engine.deliver(held.body, receives, self._placed(worker, process))
            finally:
                held.handlers.remove(process)

        try:
            handled = await self.in_process(handle)
        except Outage:
            self._offer(held, redelivery_seconds(receives))
        except Crash:
            pass
        else:
            if handled and not self.dice.says("crash"):
                self._remove(held)

    def _placed(self, worker, process):
        """It serves the lane that its message came through, and goes by its own clock."""
        deadline = worker.deadline and worker.deadline + process.now() - self.clock.now()
        return replace(worker, lanes=worker.lanes and frozenset({process.queue}), deadline=deadline)

    def lane_worker(self):
        if self.allows_long_calls:
            return Worker()
        spare = self.random.choice([0.06, 0.3, 20, 20])  # Some have time for no call, or for just one.
        deadline = self.clock.now() + int((LONGEST_CALL_SECONDS + spare) * 1000)
        return Worker(deadline=deadline, longest_call_seconds=LONGEST_CALL_SECONDS)

    def _remove(self, held):
        if not held.is_gone:
            held.is_gone = True
            held.next_delivery.cancel()
            del self._held[held]
            self._progress.set()
