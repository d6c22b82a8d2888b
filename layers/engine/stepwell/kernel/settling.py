"""Whether the work that an execution left in flight has settled: its calls have returned or timed out, its cancels
have arrived, and its child executions have ended."""

from dataclasses import dataclass
from enum import Enum, auto

from msgspec.structs import replace

from stepwell.core.calls import Call, Purpose
from stepwell.core.entries import Calling, Ended, Entry
from stepwell.core.events import Cancelled, Returned
from stepwell.core.execution import ROOT, ExecutionRecord, RunId
from stepwell.core.fan_out import PAGE_SIZE, FanOut, child_strand
from stepwell.core.settling import UNTIMED_CALL_SECONDS, cuts_short
from stepwell.core.step import pending_call
from stepwell.kernel.concurrency import each
from stepwell.kernel.fan_out.slots import Slots
from stepwell.kernel.messages import NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.loose_ends import LooseEnd, LooseEnds
from stepwell.kernel.stepper import Stepper
from stepwell.kernel.waits.late_claims import LateClaims
from stepwell.language.errors import StatesError
from stepwell.language.resources import parse_resource
from stepwell.ports.clock import Clock

_LOOKING_MS = 10_000
# A call begins a moment after its worker last saw that it was wanted.
_SLACK_MS = 2000
# A cancel that is later than this may be lost, and nobody revives an execution that has ended.
_LATE_CANCEL_MS = 30_000


class Progress(Enum):
    SETTLED = auto()
    UNDER_WAY = auto()
    """It will settle within the timeouts of its calls, and nothing will say when."""
    CHILD_RUNS = auto()
    """That may take days, so look again when a child execution ends."""


@dataclass(frozen=True)
class Settling:
    clock: Clock
    loose_ends: LooseEnds
    records: ExecutionRecords
    journals: Journals
    slots: Slots
    stepper: Stepper
    outbox: Outbox

    async def look(self, holder: RunId) -> Progress:
        """For one that has ended. What has settled is struck off, so the next look goes on from there.

        Work notes its own loose ends before it ends, so the list is read again until it is empty.
        """
        deadline = self.clock.now() + _LOOKING_MS
        while ends := await self.loose_ends.of(holder, PAGE_SIZE):
            verdicts = await each(lambda end: self._is_over(holder, end, deadline), ends)
            if over := [end for end, is_over in zip(ends, verdicts, strict=True) if is_over]:
                await self.loose_ends.remove(holder, over)
            if any(not end.seq and end not in over for end in ends):
                return Progress.CHILD_RUNS
            if not all(verdicts) or self.clock.now() > deadline:
                return Progress.UNDER_WAY
        return Progress.SETTLED

    async def _is_over(self, holder: RunId, end: LooseEnd, deadline: int) -> bool:
        if (record := await self.records.get(end.run)) is None:
            return True
        if not end.seq:
            head = await self.journals.head(end.run, ROOT)
            return head is not None and (isinstance(head.wait, Ended) or head.redrives > end.redrives)
        if (entry := await self.journals.entry(end.run, end.strand, end.seq)) is None:
            return False
        if entry.cancel and not await self._have_ended(holder, record, end, entry.cancel, entry.at, deadline):
            return False
        before = await self.journals.entry(end.run, end.strand, end.seq - 1)
        return not (before and cuts_short(before, entry.event)) or await self._has_returned(record, end, before, entry)

    async def _have_ended(
        self, holder: RunId, record: ExecutionRecord, end: LooseEnd, fan_out: FanOut, cancelled: int, deadline: int
    ) -> bool:
        """A child that has yet to start is fenced off, and makes no call."""
        started = await self.slots.close(end.run, fan_out)
        for first in range(end.ended, started, PAGE_SIZE):
            strands = [child_strand(fan_out.id, index) for index in range(first, min(first + PAGE_SIZE, started))]
            heads = await each(lambda strand: self.journals.head(end.run, strand), strands)
            live = [s for s, head in zip(strands, heads, strict=True) if head and not isinstance(head.wait, Ended)]
            if live and self.clock.now() > cancelled + _LATE_CANCEL_MS:
                await self.outbox.send(NewMessage(record, strand, Cancelled()) for strand in live)
            if live or (first > end.ended and self.clock.now() > deadline):
                if first > end.ended:
                    await self.loose_ends.keep(holder, replace(end, ended=first))
                return False
        return True

    async def _has_returned(self, record: ExecutionRecord, end: LooseEnd, calling: Entry, cut: Entry) -> bool:
        if calling.lease:
            return await LateClaims(self.loose_ends.store, self.clock).is_over(end.run, end.strand, calling, cut)
        if calling.wait == Calling(sent=True):
            await self.loose_ends.withdraw_call(end.run, end.strand, calling.seq)
        if await self.loose_ends.is_call_over(end.run, end.strand, calling.seq):
            return True
        try:
            call = await self.stepper.run(record, end.strand, lambda inputs: pending_call(inputs, calling))
        except StatesError:
            return True  # Its worker could not make it either.
        if _only_lists_its_task(call):
            return True
        if self.clock.now() >= cut.at + (call.timeout_seconds or UNTIMED_CALL_SECONDS) * 1000 + _SLACK_MS:
            return True
        return await self._was_repeated(end, calling, cut)

    async def _was_repeated(self, end: LooseEnd, calling: Entry, last: Entry) -> bool:
        """A call that was put off after a crash is made again under the same key, and has returned once that has."""
        async for entry in self.journals.entries(end.run, end.strand, last.seq + 1):
            if last.transitions != calling.transitions:
                break
            if isinstance(entry.event, Returned):
                return True
            last = entry
        return False


def _only_lists_its_task(call: Call) -> bool:
    """It reaches no service, and nobody can take up a task that is over."""
    return call.purpose is Purpose.TASK and parse_resource(call.resource).only_lists_task
