"""Spacing one process's calls, just before they leave, to a service's rate and quota."""

import asyncio
import contextlib

from stepwell.features.limits.policy import Rate

# Pacing runs a little faster than the limit, so that a process that was held up can catch up.
CATCH_UP = 1.03
# So that a timer that fires late costs no capacity.
_TIMER_SLACK_SECONDS = 0.01


class Pacer:
    """Calls that were given their moments apart would still leave together, after their process was held up."""

    def __init__(self) -> None:
        self._level = 0.0
        self._at = 0.0

    async def wait(self, rate: Rate) -> None:
        per_second = rate.per_second * CATCH_UP
        burst = rate.allowed_burst + per_second * _TIMER_SLACK_SECONDS
        while True:
            now = asyncio.get_running_loop().time()
            self._level, self._at = min(max(self._level - (now - self._at) * per_second, 0), burst), now
            # Below a call a second, the limiter shard's own moments are further apart than any hold-up that matters.
            if (seconds := (self._level + 1 - burst) / per_second) <= 1e-6 or per_second < 1:
                self._level += 1
                return
            await asyncio.sleep(seconds)


class Corrections:
    """What a process's calls give back to a quota lets its waiting calls go sooner, less what they overran."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._changed = asyncio.Event()

    def add(self, seconds: float) -> None:
        self._seconds += seconds
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Never longer than that, since its worker may have no more time."""
        clock, before = asyncio.get_running_loop().time, self._seconds
        due = clock() + seconds
        while (left := due - max(self._seconds - before, 0) - clock()) > 1e-6:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._changed.wait()
