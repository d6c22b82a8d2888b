"""The short wait, inside a worker, for a slot that is about to be free."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

# Only a slot that another process frees has to be looked for.
_POLL_SECONDS = 0.05
_URGENT_POLL_SECONDS = 0.01
_MAX_OVERTAKINGS = 3


@dataclass(eq=False)
class _Waiter(Generic[T]):
    attempt: Callable[[], Awaitable[T | None]]
    is_urgent: bool
    overtakings: int = 0
    result: T | None = None
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class SlotWaiters(Generic[T]):
    """Released calls wait here, in order. The first of them tries for those behind it too."""

    def __init__(self) -> None:
        self._waiters: list[_Waiter[T]] = []
        self._freed = asyncio.Event()

    def slot_freed(self) -> None:
        self._freed.set()

    async def wait(
        self, attempt: Callable[[], Awaitable[T | None]], slots: int, seconds: float, *, is_urgent: bool
    ) -> T | None:
        waiter, deadline = _Waiter(attempt, is_urgent), asyncio.get_running_loop().time() + seconds
        self._place(waiter)
        try:
            if self._waiters[0] is not waiter:
                await waiter.woken.wait()
            while waiter.result is None:
                await self._try_for(self._waiters[:slots])
                if waiter.result is not None or asyncio.get_running_loop().time() >= deadline:
                    break
                is_urgent = any(each.is_urgent for each in self._waiters)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._freed.wait(), _URGENT_POLL_SECONDS if is_urgent else _POLL_SECONDS)
            return waiter.result
        finally:
            self._waiters.remove(waiter)
            if self._waiters:
                self._waiters[0].woken.set()

    def _place(self, waiter: _Waiter[T]) -> None:
        """An urgent one goes ahead of others, but not of the first, who is trying, and of none too often."""
        place = len(self._waiters)
        while waiter.is_urgent and place > 1:
            if (ahead := self._waiters[place - 1]).is_urgent or ahead.overtakings == _MAX_OVERTAKINGS:
                break
            ahead.overtakings += 1
            place -= 1
        self._waiters.insert(place, waiter)

    async def _try_for(self, waiters: list[_Waiter[T]]) -> None:
        self._freed.clear()
        waiting = [waiter for waiter in waiters if waiter.result is None]
        outcomes = await asyncio.gather(*(waiter.attempt() for waiter in waiting), return_exceptions=True)
        for waiter, outcome in zip(waiting, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                raise outcome
            if outcome is not None:
                waiter.result = outcome
                waiter.woken.set()
