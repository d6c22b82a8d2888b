"""Running functions that usually return at once, but that might block, and so cannot run on the event loop.

Waking a thread and then the loop costs more than such a function does. So those of one turn of the loop go to one
thread together, and the loop waits for them. If one takes long, the loop moves on and the rest get a thread each.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

from stepwell.features.tasks.threads import Threads, in_context, settle_from_thread, work_for
from stepwell.ports.tasks import Throttled

T = TypeVar("T")

_WAIT_SECONDS = 0.002
_WAIT_PER_JOB_SECONDS = 0.0001


class BatchedExecutor(Generic[T]):
    """A job must not raise."""

    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._gathering: _Batch[T] | None = None

    def run(self, job: Callable[[], T]) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if self._gathering is None:
            self._gathering = _Batch()
            loop.call_soon(self._run_together, self._gathering)
        future: asyncio.Future[T] = loop.create_future()
        self._gathering.waiting.append((future, in_context(job)))
        return future

    def _run_together(self, batch: "_Batch[T]") -> None:
        self._gathering, timeout = None, _WAIT_SECONDS + _WAIT_PER_JOB_SECONDS * len(batch.waiting)
        with suppress(Throttled):
            self._threads.start(batch.work)
            batch.unfinished.acquire(timeout=timeout)
        with batch.guard:
            batch.is_abandoned = True
        for future, result in batch.results:
            if not future.done():
                future.set_result(result)
        for future, job in batch.waiting:
            try:
                self._threads.start(partial(work_for, future, job))
            except Throttled as error:
                if not future.done():
                    future.set_exception(error)


class _Batch(Generic[T]):
    def __init__(self) -> None:
        self.waiting: deque[tuple[asyncio.Future[T], Callable[[], T]]] = deque()
        self.results: list[tuple[asyncio.Future[T], T]] = []
        self.is_abandoned = False
        self.guard, self.unfinished = threading.Lock(), threading.Lock()
        self.unfinished.acquire()

    def work(self) -> None:
        while True:
            with self.guard:
                if self.is_abandoned or not self.waiting:
                    break
                future, job = self.waiting.popleft()
            result = job()
            with self.guard:
                if self.is_abandoned:
                    settle_from_thread(future, result)
                else:
                    self.results.append((future, result))
        self.unfinished.release()
