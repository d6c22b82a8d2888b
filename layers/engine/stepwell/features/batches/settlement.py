"""Settling a batch: those that have succeeded stay in its rows for good, and any other gets rows of its own."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.execution import ExecutionRecord
from stepwell.core.settings import Settings
from stepwell.features.batches.messages import SettleBatch
from stepwell.kernel.concurrency import each
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.positions import start_at
from stepwell.ports.batches import Batches
from stepwell.ports.clock import Clock
from stepwell.ports.queue import MAX_DELAY_SECONDS

_FIRST_LOOK_MS = 5000
# Until it is settled, a search for what is running has to look at every member.
_PATIENCE_MS = 120_000


@dataclass(frozen=True)
class Settlement:
    clock: Clock
    settings: Settings
    batches: Batches | None
    records: ExecutionRecords
    outbox: Outbox

    async def open(self, members: list[ExecutionRecord]) -> NewMessage:
        """Returns the message that will settle it."""
        assert self.batches is not None
        return self._next_look(SettleBatch(members[0].machine, await self.batches.open(members)))

    async def look(self, message: Message[SettleBatch]) -> None:
        job = message.body
        if not await self.settle(job.machine, job.position, job.waited_ms):
            await self.outbox.send([self._next_look(job)])

    async def settle(self, machine: str, position: str, waited_ms: float = math.inf) -> bool:
        """False if it is too soon. If nobody calls this, its members are still found, though more slowly.

        A missing member is given up only when the clock and `waited_ms` agree. Expiry goes by the clock alone.
        """
        if self.batches is None or (batch := await self.batches.unsettled(machine, position)) is None:
            return True
        age = self.clock.now() - start_at(position)
        is_patient = age < _PATIENCE_MS
        first = await self.records.get(batch.members[0].run)
        if is_patient and _is_running_packed(first):
            return False  # The others will be much like it, so their reads are saved.
        records = [first, *await each(lambda member: self.records.get(member.run), batch.members[1:])]
        if is_patient and any(map(_is_running_packed, records)):
            return False
        records = await each(self._unpack_if_running, records)
        if None in records and min(age, waited_ms) < 3 * self.settings.quiet_ms:
            return False  # Its request or its message may yet store it as a member.
        await self.batches.settle(position, batch, [record for record in records if record and record.is_packed])
        return True

    async def _unpack_if_running(self, record: ExecutionRecord | None) -> ExecutionRecord | None:
        if record is None or not _is_running_packed(record):
            return record
        return await self.records.amend(
            record.run_id, lambda old: replace(old, is_packed=False) if old.is_packed else None
        )

    def _next_look(self, job: SettleBatch) -> NewMessage:
        """The pauses grow even if the start's clock was ahead, since each look that is repeated forks the chain."""
        now, least_ms = self.clock.now(), job.waited_ms + _FIRST_LOOK_MS
        wait_ms = min(max(2 * (now - start_at(job.position)), least_ms), MAX_DELAY_SECONDS * 1000)
        return NewMessage(Address(), "", replace(job, waited_ms=job.waited_ms + wait_ms), due=now + wait_ms)


def _is_running_packed(record: ExecutionRecord | None) -> bool:
    return record is not None and record.is_packed and not record.status.ended
