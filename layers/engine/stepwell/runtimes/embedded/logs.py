"""A server's log: a line of JSON for each record, on stderr."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue

from stepwell.language.timestamps import format_timestamp
from stepwell.runtimes.monitoring.logs import json_line, name_the_execution

_STDERR = 2
_MAX_UNWRITTEN_LINES = 10_000
_FLUSH_SECONDS = 1
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}


@contextmanager
def json_log(level: int) -> Iterator[None]:
    """Libraries stay at WARNING, below which they log whole requests."""
    handler = _Stderr()
    handler.setFormatter(_JsonLines())
    handler.addFilter(name_the_execution)
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("stepwell").setLevel(level)
    try:
        yield
    finally:
        handler.finish()


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "timestamp": format_timestamp(int(record.created * 1000)),
            "level": record.levelname,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
            "exception": record.exc_info and self.formatException(record.exc_info),
        }
        return json_line({name: value for name, value in line.items() if value is not None})


class _Stderr(logging.Handler):
    """A thread writes, so that a reader who stalls loses lines and does not stop the engine."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Queue[str | None] = Queue(_MAX_UNWRITTEN_LINES)
        self._lost = 0
        self._writer = threading.Thread(target=self._write, name="stepwell-log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._lost:
            record.lines_lost = self._lost
        try:
            self._lines.put_nowait(self.format(record))
            self._lost = 0
        except Full:
            self._lost += 1
        except Exception:
            self.handleError(record)

    def finish(self) -> None:
        with suppress(Full):
            self._lines.put(None, timeout=_FLUSH_SECONDS)
            self._writer.join(_FLUSH_SECONDS)

    def _write(self) -> None:
        # Not through sys.stderr: Python aborts at its exit if a thread is stuck with that object's lock.
        for line in iter(self._lines.get, None):
            rest = f"{line}\n".encode(errors="backslashreplace")
            with suppress(OSError):
                while rest:
                    rest = rest[os.write(_STDERR, rest) :]
