"""Reading one trigger's topic in this process: fetch, reserve room, start, and only then commit."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from stepwell.app import Engine
from stepwell.features.tasks.brokers import Clusters, check_advertised, check_brokers
from stepwell.features.tasks.threads import Threads
from stepwell.features.triggers.kafka_floors import Floors
from stepwell.features.triggers.kafka_room import RESERVED_MS, Room
from stepwell.features.triggers.kafka_source import KafkaSource
from stepwell.features.triggers.kafka_topics import Report
from stepwell.features.triggers.trigger import Trigger
from stepwell.kernel.errors import Refusal
from stepwell.language.errors import StatesError
from stepwell.runtimes.embedded.kafka.client import Client, LoginRefused, Unreadable

log = logging.getLogger("stepwell")

_MAX_BATCH = 250
_POLL_SECONDS = 1
_REVIEW_SECONDS = 1
_RECHECK_SECONDS = 60
_MAX_RECONNECT_SECONDS = 15
_MAX_RETRY_SECONDS = 2
_FIRST_FULL_SECONDS, _MAX_FULL_SECONDS = 0.01, 0.5
_CLOSE_SECONDS = 5
# A report that says nothing new is written this often, and is good for three times as long.
_HEARTBEAT_MS = 20_000


class TopicReader:
    def __init__(self, engine: Engine, clusters: Clusters, name: str, trigger: Trigger, source: KafkaSource) -> None:
        self.trigger, self.source = trigger, source
        """They may be replaced by ones that read the same records."""
        self.stopping = asyncio.Event()
        self._engine, self._clusters, self._name = engine, clusters, name
        self._id, self._clock, self._threads = engine.ports.entropy.token(9), engine.ports.clock, Threads()
        self._room = Room(engine.ports.store, self._clock, name, self._id)
        self._error: str | None = None
        self._reported, self._started, self._refused = Report(), 0, 0
        self._failures, self._full_seconds = 0, _FIRST_FULL_SECONDS

    async def run(self) -> None:
        """Until `stopping` is set. Whatever goes wrong, it says so, and begins again from the committed offsets."""
        while not self.stopping.is_set():
            try:
                await self._connect_and_read()
            except Exception as error:
                self._fail(error)
                await self._report({})
                await self._rest(min(2 ** min(self._failures - 1, 10), _MAX_RECONNECT_SECONDS))
        with suppress(Exception):  # Its last report lapses by itself.
            await self._engine.topics.report(self._name, self._id, None, self._started, self._refused)

    async def _connect_and_read(self) -> None:
        clusters, source = self._clusters, self.source
        fields = await clusters.settings(source.cluster)
        settings, group = await clusters.secrets.reveal(fields), await self._engine.topics.group_of(self._name, source)
        await check_brokers(clusters.rules, settings.values["bootstrap.servers"])
        floors = Floors(self._engine.ports.store, self._name, f"{source.cluster}/{source.topic}/{group}")
        client = Client(settings, source.topic, group, self._threads)
        try:
            partitions = await self._check(client)
            if source.start == "latest":
                if (noted := await floors.get()) is None:
                    noted = await floors.note(await client.run(partial(client.ends, partitions)))
                client.floors = noted
            await client.run(client.subscribe)
            await self._read(client, floors)
        except LoginRefused:
            clusters.secrets.forget(fields)
            raise
        finally:
            with suppress(Unreadable, TimeoutError):  # With no broker to say goodbye to, its thread goes on trying.
                await asyncio.wait_for(client.run(client.close), _CLOSE_SECONDS)

    async def _check(self, client: Client) -> list[int]:
        brokers, partitions = await client.run(client.look)
        await check_advertised(self._clusters.rules, brokers)
        return partitions

    async def _read(self, client: Client, floors: Floors) -> None:
        """It returns if the cluster's brokers or credentials change."""
        reviewed, checked = 0.0, time.monotonic()
        while not self.stopping.is_set():
            await client.run(partial(client.fetch, _POLL_SECONDS))
            if client.pending and not self.stopping.is_set():
                await self._start_some(client)
            elif client.has_joined:
                self._clear_error()
            if time.monotonic() < reviewed + _REVIEW_SECONDS:
                continue
            reviewed = time.monotonic()
            fields = await self._clusters.settings(self.source.cluster)
            if (await self._clusters.secrets.reveal(fields)).values != client.settings.values:
                return
            if client.trouble or reviewed > checked + _RECHECK_SECONDS:
                await self._check(client)
                checked = reviewed
            if client.floors:
                client.floors = await floors.forget(client.assigned)
            await self._report(await client.run(client.lags))

    async def _start_some(self, client: Client) -> None:
        trigger, limit, began = self.trigger, self.source.max_running, time.monotonic()
        count_running = partial(self._engine.topics.running, self._name, trigger, limit)
        if not (granted := await self._room.reserve(min(len(client.pending), _MAX_BATCH), limit, count_running)):
            self._clear_error()
            await self._rest(max(self._full_seconds, 10 * (time.monotonic() - began)))  # A long count is seldom made.
            self._full_seconds = min(2 * self._full_seconds, _MAX_FULL_SECONDS)
            return
        self._full_seconds, deadline = _FIRST_FULL_SECONDS, self._clock.now() + RESERVED_MS * 2 // 3
        taken = await self._engine.record_starts.take(self._name, trigger, client.first(granted), deadline)
        client.settle(taken.settled)
        self._started, self._refused = self._started + taken.started, self._refused + taken.refused
        await self._room.release()
        if taken.failure and not taken.settled:
            self._fail(taken.failure)
            await self._rest(min(0.1 * 2 ** min(self._failures, 10), _MAX_RETRY_SECONDS))
        else:
            self._clear_error()

    def _clear_error(self) -> None:
        self._error, self._failures = None, 0

    def _fail(self, error: Exception) -> None:
        if isinstance(error, StatesError):
            reason = error.cause or str(error.error)
        elif isinstance(error, Unreadable | Refusal):
            reason = str(error)
        else:
            reason = f"Records could not be started, and will be tried again: {type(error).__name__}: {error}"[:1000]
        if reason != self._error:
            log.warning("The trigger %s is held up. %s", self._name, reason)
        self._error, self._failures = reason, self._failures + 1

    async def _report(self, lags: dict[int, int]) -> None:
        report, last = Report(self._clock.now() + 3 * _HEARTBEAT_MS, self._error, lags), self._reported
        is_recent = 0 <= report.until - last.until < _HEARTBEAT_MS
        if is_recent and replace(last, until=report.until) == report and not (self._started or self._refused):
            return
        with suppress(Exception):  # A store that fails shows in the starts, and the next report makes up for this one.
            await self._engine.topics.report(self._name, self._id, report, self._started, self._refused)
            self._reported, self._started, self._refused = report, 0, 0

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), min(seconds, _MAX_RECONNECT_SECONDS))
