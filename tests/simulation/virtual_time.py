"""An event loop whose clock jumps to the next timer instead of waiting for it."""

import asyncio
from contextvars import copy_context
from functools import wraps
from heapq import heappop, heappush
from itertools import count

EPOCH_MS = 1_800_000_000_000


class _Handle:
    __slots__ = "arguments", "callback", "context"

    def __init__(self, callback, arguments, context):
        self.callback, self.arguments = callback, arguments
        self.context = copy_context() if context is None else context

    def cancel(self):
        self.callback = self.arguments = None


class VirtualLoop(asyncio.BaseEventLoop):
    """It has no sockets, and does less than asyncio's for each callback, which is much of a simulation's time."""

    def __init__(self):
        super().__init__()
        self._now, self._timers, self._order = 0.0, [], count()

    def time(self):
        return self._now

    def call_soon(self, callback, *arguments, context=None):
        self._ready.append(handle := _Handle(callback, arguments, context))
        return handle

    call_soon_threadsafe = call_soon

    def call_at(self, when, callback, *arguments, context=None):
        heappush(self._timers, (when, next(self._order), handle := _Handle(callback, arguments, context)))
        return handle

    def call_later(self, delay, callback, *arguments, context=None):
        return self.call_at(self._now + delay, callback, *arguments, context=context)

    def skip(self, seconds):
        """Moves the clock on, unless something else is to happen meanwhile."""
        if self._ready or (self._timers and self._timers[0][0] <= self._now + seconds):
            return False
        self._now += seconds
        return True

    def _run_once(self):
        ready, timers = self._ready, self._timers
        while not (ready or self._stopping):
            if not timers:
                raise RuntimeError("every task waits, and no timer is set")
            when, _, handle = heappop(timers)
            if handle.callback:
                self._now = max(when, self._now)
                ready.append(handle)
        while timers and timers[0][0] <= self._now:
            ready.append(heappop(timers)[2])
        while ready and not self._stopping:
            if (handle := ready.popleft()).callback:
                handle.context.run(handle.callback, *handle.arguments)


async def pass_time(seconds):
    """As `asyncio.sleep`, but a task that is alone need not go round the loop."""
    if not asyncio.get_running_loop().skip(seconds):
        await asyncio.sleep(seconds)


def seconds_now():
    return asyncio.get_running_loop().time()


class LoopClock:
    def now(self):
        return EPOCH_MS + int(seconds_now() * 1000)


def run_virtually(coroutine):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


def virtually(test):
    """Makes a plain test of an asynchronous one."""

    @wraps(test)
    def run(**fixtures):
        run_virtually(test(**fixtures))

    return run
