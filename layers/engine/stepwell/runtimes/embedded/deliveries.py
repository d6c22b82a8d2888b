"""One delivery of a message in this process, from the engine's handling of it to its fate on the queue."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial

from msgspec import DecodeError

from stepwell.app import Engine
from stepwell.core.calls import Call
from stepwell.core.formats import NewerFormat
from stepwell.features.tasks.shortages import is_shortage
from stepwell.kernel.observer import Observer
from stepwell.kernel.worker import Worker
from stepwell.language.lanes import ADVANCE
from stepwell.ports.queue import MAX_RECEIVES, Received, Receiver
from stepwell.ports.store import StorageAway
from stepwell.ports.tasks import Throttled
from stepwell.runtimes.embedded.in_flight import InFlight
from stepwell.runtimes.embedded.isolation import CallInterrupted, FatalCall

log = logging.getLogger("stepwell")

# A message that is blamed for this many crashes becomes a dead letter. A kill from outside is seldom blamed on one.
MAX_CRASHES = 4
_PAUSE_AFTER_FAULT_SECONDS = 1

_Settle = Callable[[], Awaitable[None]]

_has_called: ContextVar[bool] = ContextVar("has_called", default=False)


class Deliveries:
    def __init__(
        self,
        engine: Engine,
        queue: Receiver,
        observer: Observer,
        in_flight: InFlight | None,
        on_fault: Callable[[Exception], None],
    ) -> None:
        self._engine = engine
        self._queue = queue
        self._observer = observer
        self._in_flight = in_flight
        self._on_fault = on_fault
        self._worker = cache(self._new_worker)
        self.is_draining = False

    def before_call(self, call: Call) -> None:
        if self.is_draining and call.service:  # It was waiting for its service's limits when the drain began.
            raise Throttled
        _has_called.set(True)

    async def deliver(self, message: Received) -> None:
        if message.crashes >= MAX_CRASHES:
            reason = "Servers died time after time while working on it, perhaps for lack of memory."
            settle: _Settle = partial(self._set_aside, message, reason)
        else:
            settle = await self._handle(message)
        # On a full disk even this fails. Holding on to the message stops the intake until there is room again.
        while True:
            try:
                return await settle()
            except Exception as error:
                if not isinstance(error, StorageAway):  # That is logged once, for all.
                    log.warning("A message could not be settled: %r", error)
                self._on_fault(error)
                await asyncio.sleep(_PAUSE_AFTER_FAULT_SECONDS)

    async def _handle(self, message: Received) -> _Settle:
        delivery = self._engine.deliver(message.body, message.receives, self._worker(message.queue, message.crashes))
        try:
            watcher = self._in_flight if message.receives > 1 else None
            handled = await (watcher.watch(message.id, delivery) if watcher else delivery)
        except NewerFormat as newer:
            log.warning("A message was left for a newer release: %s", newer)
            handled = False
        except Exception as error:
            self._observer.delivery_failed()
            if isinstance(error, FatalCall):
                return partial(self._set_aside, message, str(error))
            if isinstance(error, Throttled | CallInterrupted | StorageAway) or is_shortage(error):
                return partial(self._queue.give_back, message, counts=False)
            self._on_fault(error)
            handled = False
        return partial(self._queue.acknowledge if handled else self._give_back, message)

    async def _give_back(self, message: Received) -> None:
        if message.receives >= MAX_RECEIVES:
            await self._engine.dead_letters.announce(message.body, str(message.id))
        await self._queue.give_back(message)

    async def _set_aside(self, message: Received, reason: str) -> None:
        execution = None
        with suppress(DecodeError, NewerFormat):
            decoded = self._engine.read_message(message.body)
            execution = decoded.execution
            await self._engine.dead_letters.explain(decoded, reason)
        await self._engine.dead_letters.announce(message.body, str(message.id))
        await self._queue.set_aside(message)
        log.error("A message was set aside as a dead letter. %s", reason, extra={"execution": execution})

    def _new_worker(self, queue: str, crashes: int) -> Worker:
        """As on AWS, only a lane's workers make calls, so tasks that hang cannot hold up timers, joins and cancels."""
        lanes = frozenset() if queue == ADVANCE else frozenset({queue})
        # A suspect makes one call and hands on the rest, so a long run of busy calls does not stay under suspicion.
        return Worker(lanes, is_draining=lambda: self.is_draining or (crashes > 0 and _has_called.get()))
