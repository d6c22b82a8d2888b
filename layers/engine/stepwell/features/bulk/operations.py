"""Bulk operations: one action, on every execution that a filter finds.

An operation is a record and a chain of messages, one for each turn. A turn stores the executions that it has picked,
acts on them, and then stores the counts and passes the turn on. So a turn that is repeated acts on the same ones, in
the same request's name, which does nothing more. The search only ever moves to older executions, and meets none twice.
"""

import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import DecodeError
from msgspec.structs import replace

from stepwell.core.execution import SUPERSEDED, ExecutionRecord
from stepwell.core.filters import Filter
from stepwell.core.formats import NewerFormat, decode, encode
from stepwell.features.bulk import layout
from stepwell.features.bulk.items import Items
from stepwell.features.bulk.messages import Operate
from stepwell.features.bulk.name_check import NameCheck
from stepwell.features.bulk.orders import Action, Order
from stepwell.features.bulk.progress import Operation, Outcome, Phase
from stepwell.features.repairs.controls import Controls
from stepwell.features.search.search import Search
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Conflict, Gone, NotFound, Refusal, TooLarge
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.paging import Listing, all_rows, page_of_rows
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.requests import Actor
from stepwell.language.values import dumps
from stepwell.ports import Ports
from stepwell.ports.store import Key

log = logging.getLogger("stepwell")

DEFAULT_PER_SECOND = 200
MAX_PER_SECOND = 1000
# They are in the record, which is written twice a turn.
MAX_ARGUMENT_BYTES = 64 * 1024

_ID = re.compile(r"op-[0-9a-f]{24}")
# A dry run counts this long in the request itself, so that most need no second one.
_TURNS_AT_ONCE = 10
_AT_ONCE_MS = 5000
_SPARE_TURN_MS = 30_000
_MAX_TRIES = 6
_MAX_REQUEST_MS = 900_000
_MAX_LATE_ROWS = 50


@dataclass(frozen=True)
class Operations:
    ports: Ports
    outbox: Outbox
    search: Search
    controls: Controls
    records: ExecutionRecords
    spelling: NameCheck
    delete: Callable[[str], Awaitable[None]]

    @property
    def items(self) -> Items:
        return Items(self.ports.store)

    async def start(
        self,
        order: Order,
        wanted: Filter,
        *,
        by: str | None = None,
        per_second: float = DEFAULT_PER_SECOND,
        dry_run: bool = False,
    ) -> Operation:
        """When this returns, the operation will reach an end."""
        if (size := len(dumps(order.arguments))) > MAX_ARGUMENT_BYTES:
            raise TooLarge(f"The arguments are {size:,} bytes of JSON, and the limit is {MAX_ARGUMENT_BYTES:,}.")
        await self.spelling.check(order, wanted)
        now = self.ports.clock.now()
        id = f"op-{now:012x}{self.ports.entropy.token(6).encode().hex()[:12]}"
        operation = Operation(id, order, wanted, now, per_second, dry_run, by, has_items=True)
        # In case this request dies with the record stored and nothing sent.
        await self._send_turn(id, operation.turn, now + _SPARE_TURN_MS)
        await self.ports.store.put_if(_key(id), encode(operation), None)  # Before any items, which expire through it.
        if dry_run:
            operation = await self._count_at_once(operation)
        if operation.phase is Phase.RUNNING:
            await self._send_turn(id, operation.turn)
        return operation

    async def get(self, id: str, wait_seconds: float = 0) -> Operation:
        """With `wait_seconds`, holds the answer that long or until the operation ends."""
        deadline = self.ports.clock.now() + wait_seconds * 1000
        while _ID.fullmatch(id):
            watch = self.ports.signals.watch(id)
            if (body := await self.ports.store.get(_key(id))) is None:
                break
            operation, seconds_left = decode(body, Operation), (deadline - self.ports.clock.now()) / 1000
            if operation.phase is not Phase.RUNNING or seconds_left <= 0:
                return operation
            await watch.wait(seconds_left)
        raise NotFound(f"There is no operation with the id {id[:100]!r}.")

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Operation]:
        rows, more = await page_of_rows(self.ports.store, layout.OPERATIONS, limit, cursor, reverse=True)
        return Listing([decode(row.body, Operation) for row in rows], more)

    async def cancel(self, id: str) -> Operation:
        """A turn that is under way is finished, and counted. No other begins."""

        def cancelled(operation: Operation) -> Operation:
            if operation.phase is Phase.SUCCEEDED:
                raise Conflict("The operation cannot be cancelled: it has finished.")
            return replace(operation, phase=Phase.CANCELLED, stopped=operation.stopped or self.ports.clock.now())

        return await self._update((await self.get(id)).id, cancelled)

    async def take_turn(self, delivered: Message[Operate]) -> None:
        job, message = delivered.body, delivered.id
        body, began = await self.ports.store.get(_key(job.operation)), self.ports.clock.now()
        if body is None:
            if began < (settled := int(job.operation[3:15], 16) + _MAX_REQUEST_MS):  # It may yet be stored.
                await self._send_turn(job.operation, job.turn, settled)
            else:  # It has expired, and a delivery that was held up may have stored items since.
                await self.items.delete_some(job.operation, _MAX_LATE_ROWS)
            return
        try:
            await self._advance(decode(body, Operation), job, message, began)
        except NotFound:
            if await self.ports.store.get(_key(job.operation)):
                raise
            # It expired while this delivery was held up.
            await self.items.delete_some(job.operation, _MAX_LATE_ROWS)

    async def _advance(self, operation: Operation, job: Operate, message: str, began: int) -> None:
        if operation.turn == job.turn == 1 and operation.order.action is Action.REVIVE and not operation.dry_run:
            await self._revive_others(operation.id)
        if operation.turn == job.turn and operation.phase is Phase.RUNNING and not operation.batch:
            picked, before = await self._pick(operation), operation
            operation = await self._update(operation.id, lambda stored: picked if stored == before else stored)
        if operation.turn == job.turn and operation.has_work:
            acted_on = operation
            outcomes, _ = await self.items.keep(acted_on, await each(partial(self._act, acted_on), acted_on.batch))

            def counted(stored: Operation) -> Operation:
                if (stored.turn, stored.batch) != (job.turn, acted_on.batch):
                    return stored
                stored = stored.after(outcomes)
                pause = max(len(outcomes) / stored.per_second, 2**stored.tries - 1)
                stored = replace(stored, turn=job.turn + 1, holder=message, due=began + round(pause * 1000))
                return stored.closed_if_through(self.ports.clock.now())

            operation = await self._update(operation.id, counted)
        # Only the message that closed the turn passes it on, so copies die out.
        if (operation.turn, operation.holder, operation.phase) == (job.turn + 1, message, Phase.RUNNING):
            await self._send_turn(operation.id, operation.turn, operation.due)

    async def _revive_others(self, id: str) -> None:
        """Whatever lost the executions' messages lost theirs too. Where it did not, the copies die out."""
        async for row in all_rows(self.ports.store, layout.OPERATIONS):
            with suppress(DecodeError, NewerFormat):
                if (other := decode(row.body, Operation)).id != id and other.has_work:
                    await self._send_turn(other.id, other.turn, other.due)

    async def _count_at_once(self, begun: Operation) -> Operation:
        counted = begun
        for _ in range(_TURNS_AT_ONCE):
            if counted.phase is Phase.RUNNING and self.ports.clock.now() < begun.started + _AT_ONCE_MS:
                counted = (await self._pick(counted)).closed_if_through(self.ports.clock.now())
        return await self._update(begun.id, lambda stored: counted if stored == begun else stored)

    async def _pick(self, operation: Operation) -> Operation:
        """The next second's worth."""
        if operation.is_through:
            return operation
        found, cursor = await self.search.find(operation.wanted, operation.per_turn, operation.cursor)
        batch, matched = tuple(record.id for record in found), operation.matched + len(found)
        if operation.dry_run:
            kept, cursor = await self.items.keep(
                operation, await each(partial(self._try_out, operation), batch), cursor
            )
            batch, matched = (), operation.matched + len(kept)
            operation = operation.after([outcome for outcome in kept if outcome.kind == "skipped"])
        return replace(operation, batch=batch, cursor=cursor, is_through=cursor is None, matched=matched)

    async def _try_out(self, operation: Operation, execution: str) -> Outcome:
        by = Actor(operation.by, operation.id, operation.as_of)
        try:
            if operation.order.restart.state:
                await self._check(operation, execution, by)
                await operation.order.try_out(self.controls, execution, by)
        except Refusal as refusal:
            return Outcome(execution, "skipped", str(refusal))
        return Outcome(execution, "matched")

    async def _act(self, operation: Operation, execution: str) -> Outcome:
        by = Actor(operation.by, operation.id, operation.as_of)
        try:
            if operation.order.action is Action.DELETE:
                return await self._delete(operation, execution, by)
            await self._check(operation, execution, by)
            record = await operation.order.carry_out(self.controls, execution, operation.wanted, by)
        except (Conflict, Gone, NotFound) as refusal:
            return Outcome(execution, "skipped", str(refusal))
        except Refusal as refusal:
            return Outcome(execution, "failed", str(refusal))
        except Exception as error:
            log.warning("%s could not act: %r", operation.id, error, extra={"execution": execution})
            reason = f"The action could not be carried out ({type(error).__name__})."
            tries_again = operation.phase is Phase.RUNNING and operation.tries + 1 < _MAX_TRIES
            return Outcome(execution, "unsure" if tries_again else "failed", reason)
        if operation.order.action is Action.STOP and record.stopped and record.stopped < operation.started:
            return Outcome(execution, "skipped", "The execution was stopped already.")
        return Outcome(execution, "done")

    async def _delete(self, operation: Operation, execution: str, by: Actor) -> Outcome:
        """One that is gone counts as done: its parent may have taken it along, or this turn may be a repeat."""
        with suppress(Gone, NotFound):
            await self._check(operation, execution, by)
            if record := await self.records.by_id(execution):
                by.check_end(record.stopped)
                await self.delete(execution)
        return Outcome(execution, "done")

    async def _check(self, operation: Operation, execution: str, by: Actor) -> None:
        """Much can happen between the picking and the action, above all if the turn is repeated."""
        record, wanted, order = await self.records.by_id(execution), operation.wanted, operation.order
        if record is None:
            raise Gone("The execution has expired.")
        objection = None
        if not await self.search.matches(record, wanted):
            objection = "The execution no longer matches the filter."
        elif record.is_superseded and wanted.error != SUPERSEDED:
            objection = "The execution was superseded by another of its key, which is no failure."
        elif wanted.state and order.arguments.get("state", wanted.state) != wanted.state and not record.status.ended:
            objection = f"The strands that match the filter are at {wanted.state}, not at {order.arguments['state']}."
        elif order.action is Action.RESTART and await self._has_restarted_ancestor(record, wanted):
            objection = "An execution above it is restarted, and starts a child of its own."
        elif order.action is Action.RESTART and await self.controls.redrives.replacement.is_replaced(record):
            objection = "Its parent has started another in its place."
        elif order.action is Action.RESTART and await self._stands_in_for_match(record, wanted):
            objection = "It is itself the restart of an execution that the filter takes."
        if objection and not await self.controls.has_begun(record, by):
            raise Conflict(objection)

    async def _stands_in_for_match(self, record: ExecutionRecord, wanted: Filter) -> bool:
        """Otherwise the same command would restart its own restarts each time that it is run."""
        while record.restart_of and (earlier := await self.records.get(record.restart_of)):
            if wanted.admits(earlier):
                return True
            record = earlier
        return False

    async def _has_restarted_ancestor(self, record: ExecutionRecord, wanted: Filter) -> bool:
        """Or one that this operation will come to, since it is older."""
        while record.origin and (parent := await self.records.get(record.origin.run_id)):
            is_to_come = parent.status.ended and wanted.is_in_time(parent.stopped) and wanted.admits(parent)
            if is_to_come or await self.controls.restarts.was_restarted(parent):
                return True
            record = parent
        return False

    async def _update(self, id: str, change: Callable[[Operation], Operation]) -> Operation:
        operation = await update(
            self.ports.store, _key(id), Operation, lambda old: old and change(old).without_subject()
        )
        if operation is None:
            raise NotFound(f"There is no operation with the id {id!r}.")
        if operation.phase is not Phase.RUNNING:
            self.ports.signals.announce(id)
        return operation

    async def _send_turn(self, id: str, turn: int, due: int = 0) -> None:
        await self.outbox.send([NewMessage(Address(), "", Operate(id, turn), due=due)])


def _key(id: str) -> Key:
    return Key(layout.OPERATIONS, id)
