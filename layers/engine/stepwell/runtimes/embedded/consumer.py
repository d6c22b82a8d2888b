"""The loop that plays the part of Lambda: it delivers messages as they fall due, and sweeps the long timers."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from stepwell.adapters.sql.database import Database, DataError
from stepwell.app import Engine
from stepwell.kernel.observer import Observer
from stepwell.kernel.timers import SWEEP_SECONDS
from stepwell.ports.queue import Receiver
from stepwell.runtimes.embedded.deliveries import Deliveries
from stepwell.runtimes.embedded.in_flight import InFlight

log = logging.getLogger("stepwell")

# For each queue. It bounds memory, threads and sockets under any backlog.
DEFAULT_CONCURRENCY = 400
# It looks at the clock this often, since nothing says when that is set back or forward.
_MAX_SLEEP_MS = 1000
# For deliveries that are cut off to give back their services' slots.
_CLEAN_UP_SECONDS = 2


class Consumer:
    def __init__(
        self,
        engine: Engine,
        database: Database,
        queue: Receiver,
        concurrency: int,
        *,
        keep_trying: bool,
        sweeps: bool = True,
        observer: Observer | None = None,
        in_flight: InFlight | None = None,
    ) -> None:
        self._engine = engine
        self._database = database
        self._queue = queue
        self._clock = engine.ports.clock
        self._concurrency = concurrency
        self._keep_trying = keep_trying
        self._in_flight = in_flight
        self.deliveries = Deliveries(engine, queue, observer or Observer(), in_flight, self._on_fault)
        self._fault: Exception | None = None
        self._running: dict[int, asyncio.Task[None]] = {}
        self._sweeping: asyncio.Task[None] | None = None
        self._sweeps = sweeps
        self._swept: int | None = None

    async def run(self) -> None:
        """Until cancelled. It sleeps until a message is sent or falls due."""
        loop = asyncio.get_running_loop()
        try:
            while True:
                if (self._sweeping is None or self._sweeping.done()) and self._is_sweep_due():
                    self._sweeping = asyncio.create_task(self._sweep())
                due = await self._turn()
                sleep_ms = _MAX_SLEEP_MS if due is None else min(max(due - self._clock.now(), 0), _MAX_SLEEP_MS)
                alarm = loop.call_later(sleep_ms / 1000, self._wake)
                try:
                    await self._queue.changed.wait()
                finally:
                    alarm.cancel()
        finally:
            await self._abandon_work()

    async def drain(self) -> int | None:
        """Instead of `run`, for a clock that is moved by hand: do all that is due, and return when more will be."""
        while True:
            if self._is_sweep_due():
                await self._sweep()
            due = await self._turn()
            if not self._running:
                self._database.drop_erased()
                return min(filter(None, (due, await self._engine.timers.earliest())), default=None)
            await self._queue.changed.wait()

    async def wind_down(self, seconds: float) -> int:
        """Begin nothing more, and wait that long at most for what is in flight. Returns how much still is."""
        self.deliveries.is_draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while running := [delivery for delivery in self._running.values() if not delivery.done()]:
                    await asyncio.wait(running)  # Some may have been on their way from the queue.
        return sum(not delivery.done() for delivery in self._running.values())

    async def _turn(self) -> int | None:
        """Start the deliveries that are due and that there is room for. Returns when the next will be due."""
        if self._fault:
            raise DataError(f"The engine cannot go on: {type(self._fault).__name__}: {self._fault}") from self._fault
        self._queue.changed.clear()
        if self.deliveries.is_draining:
            return None
        received = await self._queue.receive(self._concurrency)
        for message in received:
            delivery = self._running[message.id] = asyncio.create_task(self.deliveries.deliver(message))
            delivery.add_done_callback(partial(self._delivered, message.id))
        if received and self._in_flight:
            self._in_flight.note([message.id for message in received], self._running)
        return self._queue.next_due()

    def _wake(self) -> None:
        if not self._running:
            self._database.drop_erased()
        self._queue.changed.set()

    def _delivered(self, message: int, delivery: asyncio.Task[None]) -> None:
        del self._running[message]
        self._queue.changed.set()

    def _is_sweep_due(self) -> bool:
        is_recent = self._swept is not None and 0 <= self._clock.now() - self._swept < SWEEP_SECONDS * 1000
        return self._sweeps and not (is_recent or self.deliveries.is_draining)

    async def _sweep(self) -> None:
        self._swept = self._clock.now()
        self._database.drop_erased()  # A server that is never idle has had no other chance.
        for what, sweep in self._engine.sweeps.items():
            try:
                await sweep()
            except Exception as error:
                log.warning("The sweep of %s failed, and will come again: %r", what, error)
        self._database.note_erasure()

    def _on_fault(self, fault: Exception) -> None:
        if not self._keep_trying:
            self._fault = fault
            self._queue.changed.set()

    async def _abandon_work(self) -> None:
        """Deliveries are not acknowledged, so the next process takes them up."""
        work = {*self._running.values(), *filter(None, [self._sweeping])}
        while work:
            for task in work:
                task.cancel()
            _, work = await asyncio.wait(work, timeout=_CLEAN_UP_SECONDS)
