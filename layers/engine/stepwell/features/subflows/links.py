"""The link between a task and the child execution that it waits for: the child's end goes up, and a stop goes down."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.awaiting import awaits
from stepwell.core.entries import Ended, Entry
from stepwell.core.events import ChildEnded, Failure, Redriven, Stopped
from stepwell.core.execution import ROOT, ExecutionRecord, Origin, RunId, Status
from stepwell.core.formats import Record, decode
from stepwell.core.handover import AttemptRef
from stepwell.core.settings import Settings
from stepwell.core.subflows import Form
from stepwell.features.subflows import layout
from stepwell.kernel import keys
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.fan_out.fence import is_fenced_off
from stepwell.kernel.messages import NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.pauses import example_of
from stepwell.kernel.records.definitions import Definitions
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.payloads import Payloads
from stepwell.language.errors import TASK_FAILED, StatesError
from stepwell.language.values import Json, as_text
from stepwell.ports.store import Store

ABANDONED = Failure(None, "The task that started this execution no longer waits for it.")


class ChildLink(Record, frozen=True):
    child: str = ""
    """The id of the execution that the attempt started, or took over."""
    closed: bool = False
    """A later attempt has taken its place. A child that still answers to this one has been replaced."""
    adopts: bool = False
    """The child is an earlier attempt's, so no delivery of this attempt may start a new one."""


@dataclass(frozen=True)
class Subflows:
    settings: Settings
    store: Store
    outbox: Outbox
    journals: Journals
    records: ExecutionRecords
    payloads: Payloads
    definitions: Definitions

    async def tie(self, origin: Origin, child: str, *, adopts: bool = False) -> bool:
        """Before the child starts, so that a stop can find it. False if the attempt is too late to have one.

        Where one delivery would adopt a child and another start a new one, the first to come here decides.
        """

        def tied(old: ChildLink) -> ChildLink:
            is_decided = old.closed or old.adopts or (adopts and old.child not in ("", child))
            return old if is_decided else ChildLink(child, adopts=adopts)

        link = await self._change_link(origin.run_id, origin.attempt, tied)
        return link.child == child and not link.closed

    async def untie(self, origin: Origin, child: str) -> None:
        """Makes room for a new child, where the one that was to be adopted cannot go on."""
        adopting = ChildLink(child, adopts=True)
        await self._change_link(origin.run_id, origin.attempt, lambda old: ChildLink() if old == adopting else old)

    async def close(self, run_id: RunId, attempt: AttemptRef) -> None:
        await self._change_link(run_id, attempt, lambda old: replace(old, closed=True))

    async def link_of(self, run_id: RunId, attempt: AttemptRef) -> ChildLink:
        body = await self.store.get(layout.child_execution(run_id, attempt.strand, attempt.turn))
        return decode(body, ChildLink) if body else ChildLink()

    async def links_of(self, run_id: RunId, strand: str, limit: int) -> dict[int, ChildLink]:
        """A strand's newest, by their turns, oldest first."""
        # Their keys are numbers, which sort below a colon, and so below the partition's other rows.
        rows = await self.store.scan(keys.of_strand(run_id, strand), limit, after=":", reverse=True)
        return {int(row.sort): decode(row.body, ChildLink) for row in reversed(rows)}

    async def child_of(self, run_id: RunId, strand: str, turn: int) -> ExecutionRecord | None:
        link = await self.link_of(run_id, attempt := AttemptRef(strand, turn))
        child = await self.records.by_id(link.child) if link.child else None
        return child if child and child.origin and child.origin.is_of(run_id, attempt) else None

    async def abandon(self, run_id: RunId, strand: str, turn: int, *, even_if_redriven: bool = False) -> None:
        """A child that is not there yet finds out by itself, in `is_orphan`. One that an operator redrove goes on."""
        if (child := await self.child_of(run_id, strand, turn)) is None:
            return
        assert child.origin is not None
        head = await self.journals.head(child.run_id, ROOT)
        redrive = head.redrive if head else None
        is_operators = redrive and not redrive.by_parent and redrive.count > child.origin.redrives
        if not (head and isinstance(head.wait, Ended)) and (even_if_redriven or not is_operators):
            stop = abandonment(child.origin, head)
            if child.undoes or child.has_undoing_children:
                root = await self.journals.head(run_id, ROOT)
                stop = replace(stop, undo=not (root and isinstance(root.event, Stopped) and not root.event.undo))
            await self.outbox.send([NewMessage(child, ROOT, stop)])

    async def pass_on_switches(self, child: ExecutionRecord, origin: Origin) -> None:
        """Have a child that is taken over alive pause or resume as its parent has. A stop ends the parent's pause.

        Unlike `Pauses.inherit`, the message also wakes the strands that the child has parked.
        """
        parent = await self.records.get(origin.run_id)
        if parent and parent.control.switches > child.control.followed:
            await self.outbox.send([NewMessage(child, ROOT, example_of(parent))])

    async def awaits_child(self, origin: Origin) -> bool:
        return awaits(await self.journals.head(origin.run_id, origin.strand), ChildEnded(origin.turn))

    async def is_orphan(self, record: ExecutionRecord) -> bool:
        return record.origin is not None and await self.is_given_up(record.origin)

    async def is_given_up(self, origin: Origin) -> bool:
        """Whether the attempt waited for a child, and no longer does."""
        if origin.form is None:
            return False
        head = await self.journals.head(origin.run_id, origin.strand)
        if head is None or not awaits(head, ChildEnded(origin.turn)):
            return True
        return await is_fenced_off(self.journals, origin.run_id, origin.strand, head.link)

    async def stop_if_unwanted(self, record: ExecutionRecord, redriven: Entry) -> None:
        """Its parent may have given it up just as it was redriven, and found nothing to stop."""
        if (origin := record.origin) is None or origin.form is None:
            return
        by_parent = redriven.redrive is not None and redriven.redrive.by_parent
        if (await self.link_of(origin.run_id, origin.attempt)).closed or (by_parent and await self.is_orphan(record)):
            await self.outbox.send([NewMessage(record, ROOT, abandonment(origin, redriven))])

    async def report(self, record: ExecutionRecord, last: Entry) -> None:
        """`record` must have been read after `last` was committed, since another attempt may have taken it over."""
        origin = record.origin
        if origin is None or origin.form is None:
            return
        parent = await self.records.get(origin.run_id)
        if parent is None:
            return  # It has expired.
        if _is_to_go_on(origin, last):
            if not await self.is_orphan(record):
                await self.outbox.send([NewMessage(record, ROOT, await self.redrive_of(record, last))])
            return
        try:
            result = await self._result(record, last, origin.form)
            output = await self.payloads.keep(origin.run_id, result, record.max_bytes, "The child's result")
            event = ChildEnded(origin.turn, output)
        except StatesError as error:
            event = ChildEnded(origin.turn, failure=Failure.of(error))
        await self.outbox.send([NewMessage(parent, origin.strand, event)])

    async def redrive_of(self, child: ExecutionRecord, last: Entry) -> Redriven:
        parent = await self.records.get(child.origin.run_id) if child.origin else None
        start = None if last.visit else await self.definitions.start_of(child)
        is_forced = bool(parent and parent.redrive and parent.redrive.forced)
        return Redriven(last.seq, start, by_parent=True, forced=is_forced)

    async def _change_link(
        self, run_id: RunId, attempt: AttemptRef, change: Callable[[ChildLink], ChildLink]
    ) -> ChildLink:
        key = layout.child_execution(run_id, attempt.strand, attempt.turn)
        return (
            await update(self.store, key, ChildLink, lambda old: change(old or ChildLink()), is_likely_absent=True)
            or ChildLink()
        )

    async def _result(self, record: ExecutionRecord, last: Entry, form: Form) -> Json:
        assert isinstance(last.wait, Ended)
        status, failure = last.wait.status, last.wait.failure or Failure()
        output = (
            await self.payloads.read(record.run_id, last.data) if last.data and status is Status.SUCCEEDED else None
        )
        if form is Form.OUTPUT:
            if status is Status.ABORTED:
                raise StatesError(failure.error or TASK_FAILED, failure.cause or "The child execution was stopped.")
            if status is not Status.SUCCEEDED:
                raise failure.as_error()
            return output
        shown = (lambda value: value) if form is Form.SYNC_2 else as_text
        description = {
            "ExecutionArn": self.settings.execution_arn(record),
            "Input": shown(await self.payloads.read(record.run_id, record.input)),
            "InputDetails": {"Included": True},
            "Name": record.name,
            "RedriveCount": last.redrives,
            "StartDate": record.started,
            "StateMachineArn": self.settings.arn("stateMachine", record.machine),
            "Status": status.value,
            "StopDate": last.at,
        }
        if status is Status.SUCCEEDED:
            return description | {"Output": shown(output), "OutputDetails": {"Included": True}}
        # First, so that they survive when a long cause is cut short.
        why = {name: text for name, text in (("Error", failure.error), ("Cause", failure.cause)) if text is not None}
        if form is Form.EXPRESS:
            return why | description
        raise StatesError(TASK_FAILED, as_text(why | description))


def abandonment(origin: Origin, head: Entry | None) -> Stopped:
    return Stopped(ABANDONED, head.redrives if head else 0, parent=origin.attempt)


def _is_to_go_on(origin: Origin, last: Entry) -> bool:
    """Whether the end came before the child was taken over, or from the attempt that had it before."""
    if origin.adopted is None or last.wait == Ended(Status.SUCCEEDED):
        return False
    stop = last.event
    is_from_earlier = isinstance(stop, Stopped) and stop.failure == ABANDONED and stop.parent != origin.attempt
    return is_from_earlier or last.seq <= origin.adopted
