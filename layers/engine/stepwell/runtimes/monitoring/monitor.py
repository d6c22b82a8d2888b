"""Reading metrics and log lines off the steps that the engine takes, which costs no call to the store."""

import logging
from typing import Protocol

from stepwell.core.entries import Calling, Ended, Entry, Held, Sleeping, Why
from stepwell.core.events import Due, Redriven, Repaired, Returned
from stepwell.core.execution import ROOT, SUPERSEDED, ExecutionRecord, Status
from stepwell.features.tasks.notices import Notifier
from stepwell.kernel.observer import Counted, Observer
from stepwell.language.values import Json
from stepwell.runtimes.monitoring.logs import current_execution

log = logging.getLogger("stepwell")


class Meter(Protocol):
    """Users name the machines, so a meter must not keep a series for each."""

    def started(self, machine: str) -> None: ...

    def ended(self, machine: str, status: Status) -> None: ...

    def superseded(self, machine: str) -> None:
        """In place of `ended`."""

    def called(self, machine: str, milliseconds: int, *, has_failed: bool) -> None: ...

    def retried(self, machine: str) -> None: ...

    def held(self, machine: str) -> None: ...

    def scheduled(self, milliseconds: int) -> None:
        """A start, a timer or a call was taken up this long after it could have been."""

    def counted(self, what: Counted, count: int) -> None: ...

    def delivery_failed(self) -> None: ...


class Monitor(Observer):
    def __init__(self, meter: Meter, notifier: Notifier | None) -> None:
        self._meter = meter
        self._notifier = notifier
        self.publishes_ends = notifier is not None

    def delivering(self, execution: str) -> None:
        current_execution.set(execution)

    def delivery_failed(self) -> None:
        self._meter.delivery_failed()

    def counted(self, what: Counted, count: int = 1) -> None:
        if count:
            self._meter.counted(what, count)

    def stepped(self, record: ExecutionRecord, strand: str, before: Entry | None, after: Entry) -> None:
        if not record.version:  # A draft that is being tried out.
            return
        if before is None and strand == ROOT:
            self._meter.started(record.machine)
            self._meter.scheduled(max(after.at - record.started, 0))
        elif before is not None:
            self._time(record, before, after)
        if before is not None and before.wait == after.wait and not isinstance(after.event, Redriven | Repaired):
            return
        match after.wait:
            case Sleeping(why=Why.RETRY):
                self._retried(record, strand, after)
            case Held(failure=failure):
                self._held(record, strand, after, failure.error)
            case Ended() as end if strand == ROOT:
                self._ended(record, end, after.at)

    async def publish(self, notice: dict[str, Json]) -> None:
        if self._notifier:
            await self._notifier.tell(notice)

    def _time(self, record: ExecutionRecord, before: Entry, after: Entry) -> None:
        """Workers' clocks differ a little, so a short time can come out below zero."""
        match before.wait, after.event:
            case Calling(), Returned(began=began, failure=failure):
                self._meter.scheduled(max(began - before.at, 0))
                self._meter.called(record.machine, max(after.at - began, 0), has_failed=failure is not None)
            case Sleeping(until=until), Due():
                self._meter.scheduled(max(after.at - until, 0))

    def _retried(self, record: ExecutionRecord, strand: str, entry: Entry) -> None:
        self._meter.retried(record.machine)
        failure = getattr(entry.event, "failure", None)
        fields = {"strand": strand, "state": entry.visit and entry.visit.state, "error": failure and failure.error}
        log.info("A state will be retried", extra=_about(record) | fields)

    def _held(self, record: ExecutionRecord, strand: str, entry: Entry, error: str | None) -> None:
        self._meter.held(record.machine)
        fields = {"strand": strand, "state": entry.visit and entry.visit.state, "error": error}
        log.warning("A state is held for an operator", extra=_about(record) | fields)

    def _ended(self, record: ExecutionRecord, end: Ended, at: int) -> None:
        if end.status is Status.ABORTED and end.failure and end.failure.error == SUPERSEDED:
            self._meter.superseded(record.machine)
        else:
            self._meter.ended(record.machine, end.status)
        level = logging.WARNING if end.status in (Status.FAILED, Status.TIMED_OUT) else logging.INFO
        # No cause: it may quote a payload.
        fields = {"status": end.status.value, "error": end.failure and end.failure.error, "ms": at - record.started}
        log.log(level, "An execution ended", extra=_about(record) | fields)


def _about(record: ExecutionRecord) -> dict[str, object]:
    return {"execution": record.id, "machine": record.machine}
