"""Committing a message's event, and going on through the calls that follow for as long as its worker can make them."""

from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from stepwell.core.awaiting import awaits
from stepwell.core.calls import Call
from stepwell.core.effects import effects_of
from stepwell.core.entries import Calling, Entry
from stepwell.core.events import Deferred, Event, Failure, Returned
from stepwell.core.execution import ExecutionRecord, Status
from stepwell.core.footprints import Footprint
from stepwell.core.formats import decode
from stepwell.core.payloads import Contents
from stepwell.core.settings import Settings
from stepwell.core.settling import cuts_short
from stepwell.core.step import pending_call
from stepwell.kernel import keys
from stepwell.kernel.calls import Caller
from stepwell.kernel.commits import Commit, Commits, Writer
from stepwell.kernel.dispatch import Dispatcher
from stepwell.kernel.hooks import Committed
from stepwell.kernel.jobs import Job
from stepwell.kernel.messages import MakeCall
from stepwell.kernel.preflight import Moment, Preflight
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.retrying import persistently
from stepwell.language.errors import StatesError
from stepwell.ports import Ports


@dataclass
class Delivery:
    """One delivery of a message, as it works on its strand."""

    writer: Writer
    strand: str
    record: ExecutionRecord
    read_at: Moment
    """When `record` was read."""
    is_repeat: bool
    """An earlier delivery may have died in the call that comes next."""
    head: Entry | None = None
    """As the runner left it."""


@dataclass(frozen=True)
class Runner:
    ports: Ports
    settings: Settings
    records: ExecutionRecords
    journals: Journals
    commits: Commits
    dispatcher: Dispatcher
    caller: Caller

    async def run(self, delivery: Delivery, event: Event | MakeCall, head: Entry | None) -> bool:
        """False if the message must not be acknowledged."""
        message, call = delivery.writer.owner, None
        delivery.is_repeat |= isinstance(event, MakeCall) and event.repeated
        while (head and head.is_uncommitted) or has_work(message, event, head):
            if head and head.owner == message:
                await self.dispatcher.dispatch(
                    Committed(delivery.record, delivery.strand, head), effects_of(head, delivery.strand)
                )
                if head.wait != Calling(sent=False):
                    break
                event, delivery.is_repeat = MakeCall(head.seq), head.nonce != delivery.writer.nonce
            if head and (head.is_uncommitted or isinstance(event, MakeCall)):
                event, blobs = await self._call(delivery, head, call)
                commit_result = partial(self._commit_result, delivery, head, event, blobs)
                commit = await persistently(commit_result, self.ports.clock, delivery.writer.worker.deadline)
            else:
                assert not isinstance(event, MakeCall)
                commit = await self.commits.attempt(delivery.record, delivery.strand, head, event, delivery.writer)
            if commit is None:
                break
            head, won, call = commit
            if not won:
                if head.owner == message and head.nonce not in ("", delivery.writer.nonce):
                    return False  # Rule 3: another delivery of this message won, and may yet die.
                head = await self.journals.head(delivery.record.run_id, delivery.strand)
        delivery.head = head
        return True

    async def _call(self, delivery: Delivery, head: Entry, call: Call | None) -> tuple[Event, Contents]:
        event, blobs = await self._attempt_call(delivery, head, call)
        if delivery.is_repeat and (isinstance(event, Deferred) or (isinstance(event, Returned) and event.failure)):
            event = replace(event, repeated=True)
        return event, blobs

    async def _attempt_call(self, delivery: Delivery, head: Entry, call: Call | None) -> tuple[Event, Contents]:
        record, strand, clock = delivery.record, delivery.strand, self.ports.clock
        # First, since even a delivery that only puts the call off must say if a twin may have made it.
        may_call = not record.must_settle or await self._take_call(delivery, head)
        preflight = Preflight(clock, self.settings, self.records, self.journals, record, delivery.read_at, strand, head)
        if instead := await preflight.objection():
            return instead, {}
        if head.base not in (None, self.settings.callback_base):
            return Deferred(head.seq), {}  # The server has moved, so the call is scheduled anew with another input.
        if not may_call:
            return Deferred(head.seq), {}
        try:
            call = call or await self.commits.stepper.run(record, strand, lambda inputs: pending_call(inputs, head))
        except StatesError as error:  # Its input could be worked out once, but a limit on time may fall otherwise.
            return Returned(head.seq, clock.now(), failure=Failure.of(error)), {}
        return await self.caller.make(Job(record, strand, head, call), delivery.writer.worker, preflight.objection)

    async def _take_call(self, delivery: Delivery, head: Entry) -> bool:
        """Whether this delivery may make a call that a key or an `Undo` depends on."""
        record, nonce = delivery.record, delivery.writer.nonce
        if head.wait == Calling(sent=True):
            if not (taker := await self.commits.loose_ends.take_call(record.run_id, delivery.strand, head.seq, nonce)):
                return False
            delivery.is_repeat |= taker != nonce
        if not (record.undoes and delivery.is_repeat and head.visit) or head.visit.in_doubt:
            return True
        # The doubt is committed first. Otherwise a twin could commit a refusal, and hide that this call took effect.
        return head.visit.state not in (await self.commits.definitions.header(record.definition)).undoable

    async def _commit_result(self, delivery: Delivery, head: Entry, event: Event, blobs: Contents) -> Commit | None:
        """None if the execution expired during the call. Nothing of it may then be written, or left."""
        run_id = delivery.record.run_id
        if not (self._is_fresh(delivery, head) or await self._refresh(delivery)):
            tombstone = await self.ports.store.get(keys.tombstone(run_id))
            if tombstone is None or decode(tombstone, Footprint).claim:  # Or its erasure is yet to come.
                await self.ports.blobs.clear(keys.blob(run_id, ""))
            return None
        await self.commits.payloads.store(run_id, blobs)
        commit = await self.commits.attempt(delivery.record, delivery.strand, head, event, delivery.writer)
        # After a crash, only a result shows that the dead worker's call is over too.
        is_over = isinstance(event, Returned) or not delivery.is_repeat
        if delivery.record.must_settle and is_over and cuts_short(head, commit.entry.event):
            was_tried = isinstance(event, Deferred) and (event.repeated or event.excused is not None)
            was_made = was_tried or isinstance(event, Returned)
            nonce = delivery.writer.nonce
            await self.commits.loose_ends.note_return(run_id, delivery.strand, head.seq, nonce, was_made=was_made)
        return commit

    def _is_fresh(self, delivery: Delivery, head: Entry) -> bool:
        """A worker that commits nothing learns of a stop from the record alone."""
        if not self.settings.record_fresh_ms or head.is_uncommitted or delivery.record.status is not Status.RUNNING:
            return False
        return delivery.read_at.age_ms(self.ports.clock) < self.settings.record_fresh_ms

    async def _refresh(self, delivery: Delivery) -> bool:
        """Rule 10. One read serves both the step that comes next and the call that it may lead to."""
        read_at = Moment.now(self.ports.clock)
        if current := await self.records.get(delivery.record.run_id):
            delivery.record, delivery.read_at = current, read_at
        return current is not None


def has_work(message: str, event: Event | MakeCall, head: Entry | None) -> bool:
    """Rule 2: a message that has no effects to dispatch, and whose event is no longer awaited, is dropped."""
    if head and head.owner == message:
        return True
    if isinstance(event, MakeCall):
        return head is not None and head.seq == event.seq
    return awaits(head, event)
