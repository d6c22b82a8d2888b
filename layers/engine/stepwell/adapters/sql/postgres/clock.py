"""The database server's clock, so that all processes agree on the time whatever their hosts say."""

import time

# Less than this is taken for drift.
_SET_BACK_MS = 1000


class ServerClock:
    """It runs on this host's monotonic clock between readings."""

    def __init__(self) -> None:
        self._offset_ms: float | None = None

    def now(self) -> int:
        assert self._offset_ms is not None
        return int(monotonic_ms() + self._offset_ms)

    def correct(self, reading: float, asked: float, answered: float) -> bool:
        """The server read its clock between these two monotonic times. True if it has been set back."""
        old = reading - (asked + answered) / 2 if self._offset_ms is None else self._offset_ms
        # The offset moves only as far as it must to fit the reading, so a slow answer changes nothing.
        self._offset_ms = min(max(old, reading - answered), reading - asked)
        return self._offset_ms < old - _SET_BACK_MS


def monotonic_ms() -> float:
    return time.monotonic() * 1000
