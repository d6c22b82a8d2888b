"""Reporting failures, holds and dead letters to the alerts that cover them, as they happen."""

from cachetools import LRUCache

from stepwell.core.effects import AnnounceEnd, IndexHold
from stepwell.core.entries import Ended, Held
from stepwell.core.events import Assigned
from stepwell.core.execution import ROOT, SUPERSEDED, Status
from stepwell.features.alerts.groups import Example, Occurrence, Reason
from stepwell.features.alerts.inbox import Inbox
from stepwell.features.alerts.messages import ProcessAlert, for_lane
from stepwell.features.alerts.registry import Alerts
from stepwell.kernel.dead_letters import Letter
from stepwell.kernel.hooks import Committed
from stepwell.kernel.outbox import Outbox
from stepwell.ports.clock import Clock

# A letter keeps its id when it is replayed, and is news again if it dies in a later stretch of this length.
_LETTER_MS = 600_000
_SKEW_MS = 60_000


class Reporter:
    def __init__(self, clock: Clock, alerts: Alerts, inbox: Inbox, outbox: Outbox) -> None:
        self._clock = clock
        self._alerts = alerts
        self._inbox = inbox
        self._outbox = outbox
        self._woken_for: LRUCache[str, int] = LRUCache(1024)

    async def on_end(self, committed: Committed, effect: AnnounceEnd) -> None:
        end = committed.entry.wait
        assert isinstance(end, Ended)
        error = end.failure.error if end.failure else None
        if end.status in (Status.FAILED, Status.TIMED_OUT) and error != SUPERSEDED:
            site = committed.entry.site_of_end(ROOT)
            await self._of_entry(committed, "failed", site.state if site else None, error)

    async def on_hold(self, committed: Committed, effect: IndexHold) -> None:
        head = committed.entry
        assert isinstance(head.wait, Held)
        if not isinstance(head.event, Assigned):  # An operator set variables, and it is held as it was.
            await self._of_entry(committed, "held", head.visit.state if head.visit else None, head.wait.failure.error)

    async def on_dead_letter(self, letter: Letter) -> None:
        at, reason = self._clock.now() // _LETTER_MS * _LETTER_MS, Reason("dead_letter", letter.machine or None)
        await self._report(Occurrence(letter.id, at, reason, Example(letter.id, "executions/dead-letters")))

    async def _of_entry(self, committed: Committed, event: str, state: str | None, error: str | None) -> None:
        record, entry = committed.record, committed.entry
        if record.version:  # Version 0 is a draft that is being tried out.
            id, reason = f"{record.run_id}#{committed.strand}#{entry.seq}", Reason(event, record.machine, state, error)
            await self._report(Occurrence(id, entry.at, reason, Example(record.id, f"executions/{record.id}")))

    async def _report(self, occurrence: Occurrence) -> None:
        for name, id, alert, made in await self._alerts.recent():
            # A redrive reports the failure that it moves past, which may be older than the alert.
            is_old = occurrence.reason.event == "failed" and occurrence.at < made - _SKEW_MS
            if is_old or not alert.covers(occurrence.reason.event, occurrence.reason.machine):
                continue
            await self._inbox.add(id, occurrence)
            # One message serves all that this process reports before it is due.
            if self._woken_for.get(id) != (due := alert.end_of_group(self._clock.now())):
                await self._outbox.send([for_lane(ProcessAlert(name, id), due)])
                self._woken_for[id] = due
