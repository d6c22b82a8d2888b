"""An alert's work, a turn at a time: count what has happened, send what is due, and arrange the next turn."""

import logging
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.features.alerts import layout
from stepwell.features.alerts.groups import added, next_to_send
from stepwell.features.alerts.inbox import MAX_AGE_MS, Inbox
from stepwell.features.alerts.messages import ProcessAlert, for_lane
from stepwell.features.alerts.progress import Failing, Lease, Overtaken, Progress, ProgressRow
from stepwell.features.alerts.registry import Alerts, Registered
from stepwell.features.alerts.sending import Sender
from stepwell.features.alerts.watching import Sighting, Watcher
from stepwell.kernel.messages import Message
from stepwell.kernel.outbox import Outbox
from stepwell.ports import Ports

log = logging.getLogger("stepwell")

# Counting and sending each begin nothing new after this long, so a turn ends well within an invocation.
_STAGE_MS = 10_000
_FIRST_PAUSE_MS = 5000
_LONGEST_PAUSE_MS = 300_000


@dataclass(frozen=True)
class Processor:
    ports: Ports
    alerts: Alerts
    inbox: Inbox
    watcher: Watcher
    sender: Sender
    outbox: Outbox

    async def progress(self, registered: Registered) -> Progress:
        return (await ProgressRow.read(self.ports, registered.id)).value

    async def process(self, message: Message[ProcessAlert]) -> None:
        job, clock = message.body, self.ports.clock
        if (registered := await self.alerts.find(job.name, job.alert)) is None:
            await self._erase(job)
            return
        row = await ProgressRow.read(self.ports, job.alert)
        if lease := row.value.lease_at(clock.now()):
            # Its holder arranges the next turn, unless that was this message and its worker has died.
            if lease.message == message.id:
                await self.outbox.send([for_lane(job, lease.until)])
            return
        sighting = Sighting([], row.value.seen)
        if job.looks:
            await self.inbox.expire_receipts(job.alert, clock.now() + _STAGE_MS // 2)
            sighting = await self.watcher.look(registered.alert, row.value.seen)
        has_news = sighting.seen != row.value.seen or row.value.counted or (await self.inbox.read(job.alert)).items
        if has_news or self._is_due(registered, row.value):
            with suppress(Overtaken):
                await self._take_turn(registered, row, sighting, message.id)

    async def _take_turn(self, registered: Registered, row: ProgressRow, sighting: Sighting, message: str) -> None:
        (name, id, alert, _), clock = registered, self.ports.clock
        lease = Lease(message, self.ports.entropy.token(6))
        await row.change(lease=lease, seen=sighting.seen, groups=added(row.value.groups, sighting.news, clock.now()))
        has_more = await self._count(id, row) or sighting.has_more
        if self._is_due(registered, row.value):
            await self._send(registered, row)
        await row.change(lease=None)
        # Even with nothing to send, since a message that met the lease has left its work to this one.
        now = clock.now()
        due = now if has_more else row.value.due(alert, now) or alert.end_of_group(now)
        await self.outbox.send([for_lane(ProcessAlert(name, id, looks=sighting.has_more), due)])

    def _is_due(self, registered: Registered, progress: Progress) -> bool:
        now = self.ports.clock.now()
        due = progress.due(registered.alert, now)
        return due is not None and due <= now

    async def _count(self, alert: str, row: ProgressRow) -> bool:
        """Returns whether there is more. The write that counts a row also names it, until it has been removed."""
        clock = self.ports.clock
        deadline, has_more = clock.now() + _STAGE_MS, True
        await self.inbox.remove(alert, row.value.counted)
        while has_more and clock.now() < deadline:
            reports, has_more = await self.inbox.read(alert)
            if reports:
                groups = added(row.value.groups, await self.inbox.firsts(alert, reports), clock.now())
                await row.change(groups=groups, counted=tuple(report.place for report in reports))
                await self.inbox.remove(alert, row.value.counted)
        if row.value.counted:
            await row.change(counted=())
        return has_more

    async def _send(self, registered: Registered, row: ProgressRow) -> None:
        """Until all is sent, or one fails."""
        alert, clock = registered.alert, self.ports.clock
        deadline = clock.now() + _STAGE_MS
        while (group := next_to_send(row.value.groups)) and clock.now() < deadline:
            others = tuple(each for each in row.value.groups if each is not group)
            if not group.id:
                group = replace(group, id=f"msg_{self.ports.entropy.token(12)}")
                await row.change(groups=(*others, group))
            error, now, progress = await self.sender.send(registered, group), clock.now(), row.value
            if error is None:
                quiet_until = 0 if others else alert.end_of_group(now)
                sent = {"sent": progress.sent + 1, "last_sent": now, "failing": None}
                await row.change(groups=others, quiet_until=quiet_until, etag=alert.etag, **sent)
                continue
            failing = Failing(error, now, progress.failing.times + 1 if progress.failing else 1)
            pause = min(_FIRST_PAUSE_MS * 2 ** min(failing.times - 1, 10), _LONGEST_PAUSE_MS)
            if is_given_up := now - group.since > MAX_AGE_MS:
                log.error("The alert %r gave up on a message that was not taken for a week.", registered.name)
            left = {"groups": others if is_given_up else (*others, group), "dropped": progress.dropped + is_given_up}
            await row.change(failing=failing, quiet_until=now + pause, etag=alert.etag, **left)
            return

    async def _erase(self, job: ProcessAlert) -> None:
        await self.ports.store.delete([layout.progress(job.alert), layout.test(job.alert)])
        if await self.inbox.erase_some(job.alert):
            await self.outbox.send([for_lane(job)])
