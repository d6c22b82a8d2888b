"""Putting the engine on a data folder or on Postgres."""

import asyncio
import dataclasses
import logging
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import DecodeError

from stepwell.adapters.sql.index import sql_index
from stepwell.adapters.sql.queue import DEAD
from stepwell.adapters.sql.running import count_running
from stepwell.adapters.sql.store import SqlBlobs, SqlStore
from stepwell.adapters.system import SystemEntropy
from stepwell.app import Engine
from stepwell.core.formats import NewerFormat
from stepwell.core.settings import Settings
from stepwell.features.bulk.messages import Operate
from stepwell.features.notices.notices import Publish
from stepwell.features.tasks.lambdas import Functions
from stepwell.features.tasks.notices import Notifier, check_notice_secret
from stepwell.features.tasks.router import TaskRouter
from stepwell.kernel.observer import Observer
from stepwell.language.lanes import ADVANCE
from stepwell.ports import Ports
from stepwell.ports.clock import Clock
from stepwell.ports.queue import Receiver
from stepwell.runtimes.embedded.consumer import DEFAULT_CONCURRENCY, Consumer
from stepwell.runtimes.embedded.folder import Folder, FolderSettings
from stepwell.runtimes.embedded.kafka.readers import TopicReaders
from stepwell.runtimes.embedded.recovery import guarded
from stepwell.runtimes.embedded.restored import running_executions, stop_restored
from stepwell.runtimes.embedded.storage import Place, Storage, open_storage
from stepwell.runtimes.monitoring.monitor import Meter, Monitor
from stepwell.runtimes.monitoring.tracing import open_tracer
from stepwell.runtimes.scheduler import FairScheduler

log = logging.getLogger("stepwell")

T = TypeVar("T")


@dataclass(frozen=True)
class Runtime:
    engine: Engine
    consumer: Consumer
    storage: Storage
    folder: Folder
    readers: TopicReaders | None = None
    """Only a server that works reads Kafka topics."""

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        place: Place,
        settings: Settings | Callable[[FolderSettings], Settings],
        functions: Functions,
        *,
        clock: Clock | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        lanes: Collection[str] | None = None,
        keep_trying: bool = True,
        meter: Meter | None = None,
        publish_ends_to: str | None = None,
        function_host: Sequence[str] | None = None,
        buckets: Mapping[str, Path] | None = None,
    ) -> AsyncIterator["Runtime"]:
        """Nothing moves until the consumer is run or drained. With no `meter`, nothing is counted or published,
        and no topic is read.

        It makes calls only for `lanes`, if those are given. If there are none, it does no work at all.
        `function_host` is the command that runs `functions` in another process, for when they keep killing this one.
        Raises `DataError`, `BadAllowList` or `BadNotifierTarget`.
        """
        if meter:
            check_notice_secret()
        queues = lanes and {ADVANCE, *lanes}
        async with AsyncExitStack() as stack:
            storage = await stack.enter_async_context(open_storage(place, clock, queues))
            database, in_flight, clock = storage.database, storage.in_flight, storage.clock
            folder, store = await Folder.read(database), SqlStore(database)
            if in_flight:
                functions = await stack.enter_async_context(guarded(functions, function_host, in_flight))
            tasks = TaskRouter(store, functions, clock, buckets=buckets)
            stack.push_async_callback(tasks.close)
            scheduler = FairScheduler(in_flight.on_behalf) if in_flight else FairScheduler()
            index, blobs = sql_index(database, store), SqlBlobs(database)
            ports = Ports(store, index, storage.queue, blobs, clock, SystemEntropy(), storage.signals, tasks, scheduler)
            notifier = Notifier(publish_ends_to, tasks.webhooks) if publish_ends_to else None
            observer = Monitor(meter, notifier) if meter else Observer()
            if tracer := open_tracer():
                stack.push_async_callback(asyncio.to_thread, tracer.sender.close)
                observer = tracer.beside(observer)
            chosen = settings(folder.settings) if callable(settings) else settings
            if not isinstance(place, Path):
                chosen = dataclasses.replace(chosen, splits_hot_rows=True)
            engine = Engine(ports, chosen, observer, webhooks=tasks.webhooks)
            engine.executions.sampling.keeps = tracer.keeps if tracer else None
            engine.topics.count_running = partial(count_running, database)
            await stop_restored(engine, database)
            does_work = queues is None or bool(queues)
            consumer = Consumer(
                engine,
                database,
                storage.queue,
                concurrency,
                keep_trying=keep_trying,
                sweeps=does_work,
                observer=observer,
                in_flight=in_flight,
            )
            tasks.before_call = consumer.deliveries.before_call
            readers = TopicReaders(engine, tasks.clusters) if meter and does_work else None
            yield cls(engine, consumer, storage, folder, readers)

    @property
    def queue(self) -> Receiver:
        return self.storage.queue

    async def has_unfinished_work(self) -> bool:
        """An execution that has not ended, a bulk operation, or a notice that is still to be sent."""
        database = self.storage.database
        if await running_executions(database, 1):
            return True
        bodies = await database.read("SELECT body FROM messages WHERE queue != ?", DEAD)
        try:
            return any(isinstance(self.engine.read_message(body).body, Operate | Publish) for (body,) in bodies)
        except (DecodeError, NewerFormat):  # A message that cannot be read may be either.
            return True

    async def wind_down(self, seconds: float) -> None:
        """Take no new work, answer the requests that wait, and give the calls in flight that long to commit."""
        self.storage.signals.drain()
        leaving = self.readers.wind_down(seconds) if self.readers else asyncio.sleep(0)
        unfinished, _ = await asyncio.gather(self.consumer.wind_down(seconds), leaving)
        if unfinished:
            log.warning("%d call(s) outlasted the drain, and will be made again.", unfinished)

    async def consume_during(self, work: Coroutine[Any, Any, T]) -> T:
        """Keep executions moving for as long as `work` takes. If the consumer or the storage breaks, so does this."""
        working = asyncio.create_task(work)
        tasks: list[asyncio.Task[Any]] = [asyncio.create_task(self.consumer.run()), working]
        if self.readers:
            tasks.append(asyncio.create_task(self.readers.run()))
        try:
            watched = [*tasks, *filter(None, [self.storage.upkeep])]
            done, _ = await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
            for task in done - {working}:
                task.result()
            return working.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
