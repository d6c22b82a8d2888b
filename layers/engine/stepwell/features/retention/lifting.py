"""Taking the TTL off an execution that must be kept longer: it was redriven, or the retention was raised.

Its record is marked first, so that new rows get no TTL and the sweep will delete it. The older rows are lifted once
nobody can be writing by the unmarked record. Only then does the record lose its `expires`. Until that, the execution is
held to its old bound, so a lift that never comes costs it days of retention, and never a row while it lives.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.effects import AnnounceRedrive
from stepwell.core.entries import Entry
from stepwell.core.execution import ExecutionRecord, RunId
from stepwell.core.fan_out import FanOut, child_strand
from stepwell.core.formats import decode
from stepwell.core.settings import Settings
from stepwell.features.retention.erasure import nodes_beginning_at
from stepwell.features.retention.messages import LiftTtl, OfChildren, OfStrand, message_for
from stepwell.kernel import keys
from stepwell.kernel.concurrency import WIDTH, each
from stepwell.kernel.fan_out.slots import longest_gap, pools_of
from stepwell.kernel.hooks import Committed
from stepwell.kernel.messages import Message
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.paging import all_rows
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.stamping import REMEMBERED_MS
from stepwell.ports import Ports
from stepwell.ports.store import Key

_LIFTING_MS = 10_000
_ROWS_PER_READ = 200


@dataclass(frozen=True)
class Lifter:
    ports: Ports
    settings: Settings
    records: ExecutionRecords
    outbox: Outbox

    async def after_redrive(self, committed: Committed, effect: AnnounceRedrive) -> None:
        if committed.record.expires:
            await self.begin(committed.record.run_id)

    async def begin(self, run_id: RunId) -> None:
        now = self.ports.clock.now()
        record = await self.records.change(run_id, lambda old: replace(old, kept_since=now) if old.ttl else None)
        if record and record.expires:
            await self.outbox.send([message_for(LiftTtl(run_id), self._quiet_from(record))])

    async def lift(self, message: Message[LiftTtl]) -> None:
        job, clock = message.body, self.ports.clock
        record, deadline = await self.records.get(job.run), clock.now() + _LIFTING_MS
        if record is None or record.expires is None:
            return
        if clock.now() < (due := self._quiet_from(record)):
            await self.outbox.send([message_for(job, due)])
            return
        pending = list(job.pending)
        while pending:
            pending += await self._take(job.run, pending.pop())
            if pending and clock.now() >= deadline:
                await self.outbox.send([message_for(LiftTtl(job.run, tuple(pending)))])
                return
        await self._lift_partition(keys.map_runs(job.run))
        await self._lift_partition(keys.of_run(job.run))
        await self.ports.index.expiry.lift(record)
        await self.records.change(job.run, lambda old: replace(old, expires=None, kept_since=None))

    def _quiet_from(self, record: ExecutionRecord) -> int:
        """The second minute is for clocks that differ."""
        return (record.kept_since or 0) + self.settings.quiet_ms + 2 * REMEMBERED_MS

    async def _take(self, run_id: RunId, part: OfStrand | OfChildren) -> list[OfStrand | OfChildren]:
        """Returns what that leaves to do."""
        if isinstance(part, OfStrand):
            return await self._lift_strand(run_id, part) or []
        fan_out = part.fan_out
        if part.next == 0 and fan_out.limit:  # First, since erasure learns from these how many children to look for.
            await self._lift([keys.slots(run_id, fan_out.id, pool) for pool in range(pools_of(fan_out))])
        indexes = range(part.next, min(part.next + WIDTH, fan_out.count))
        found = await each(lambda index: self._lift_strand(run_id, OfStrand(child_strand(fan_out.id, index))), indexes)
        await self._lift([key for index in indexes for key in nodes_beginning_at(run_id, fan_out, index)])
        started = [index for index, left in zip(indexes, found, strict=True) if left is not None]
        last_found = max(started, default=part.last_found)
        is_over = indexes.stop >= min(fan_out.count, last_found + longest_gap(fan_out))
        below = [deeper for left in found for deeper in left or ()]
        return below if is_over else [OfChildren(fan_out, indexes.stop, last_found), *below]

    async def _lift_strand(self, run_id: RunId, part: OfStrand) -> list[OfStrand | OfChildren] | None:
        """A page of its journal. None if it has not started."""
        journal = keys.journal(run_id, part.strand)
        rows = await self.ports.store.scan(journal, _ROWS_PER_READ, after=part.after)
        if not rows and part.after is None:
            return None
        await self._lift([Key(journal, row.sort) for row in rows])
        awaited = (decode(row.body, Entry).awaited_fan_out for row in rows)
        fan_outs = {one.id: FanOut(one.id, one.count, one.limit) for one in awaited if one}
        below = [OfChildren(fan_out) for fan_out in fan_outs.values()]
        if len(rows) == _ROWS_PER_READ:
            return [OfStrand(part.strand, rows[-1].sort), *below]
        await self._lift_partition(keys.of_strand(run_id, part.strand))
        return [*below]

    async def _lift_partition(self, partition: str) -> None:
        await self._lift([Key(partition, row.sort) async for row in all_rows(self.ports.store, partition)])

    async def _lift(self, rows: list[Key]) -> None:
        assert self.ports.ttl is not None
        await each(self.ports.ttl.lift, rows)
