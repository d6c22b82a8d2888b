"""Passing a key on. `advance` looks at where things stand and does what is due, so it may run at any time.

Whoever changes a key, or ends one of its executions, has a message that runs it afterwards.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.effects import AnnounceEnd, ClaimKey
from stepwell.core.entries import AwaitingKey, Entry, Undoing
from stepwell.core.events import Admitted
from stepwell.core.execution import ROOT, ExecutionRecord, RunId, execution_of
from stepwell.core.footprints import Footprint
from stepwell.core.formats import Variant
from stepwell.core.settling import pause_before_look
from stepwell.features.concurrency.claims import Claims
from stepwell.features.concurrency.queues import KeyQueues, Snapshot, Standing, standing_at
from stepwell.features.concurrency.state import Holder, KeyState, compare, ready_at, with_holder, without_holder
from stepwell.features.concurrency.superseding import Superseding, cause_of
from stepwell.kernel.hooks import Committed
from stepwell.kernel.lanes import Lanes
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.settling import Progress, Settling
from stepwell.ports.clock import Clock


class AdvanceKey(Variant, frozen=True, tag="advancekey"):
    """A debounce is over at `due`, or it is time for a `look` at the work that the holder of `ticket` left."""

    digest: str
    due: int = 0
    ticket: int = 0
    look: int = 0


@dataclass(frozen=True)
class Turns:
    clock: Clock
    queues: KeyQueues
    claims: Claims
    superseding: Superseding
    settling: Settling
    outbox: Outbox
    lanes: Lanes

    async def on_wait(self, committed: Committed, effect: ClaimKey) -> None:
        record, _, head, _, _ = committed
        assert record.key is not None
        if sequence := await self.claims.claim(record, head.redrive):
            await self._admit(record, head, sequence)
        else:
            await self._advance(await self.queues.read(record.key.digest))

    async def on_end(self, committed: Committed, effect: AnnounceEnd) -> None:
        record, _, last, _, _ = committed
        for digest, run_id in ((above.digest, above.run) for above in record.under if above.digest):
            holder = (await self.queues.read(digest)).state.holder
            if holder and holder.claim.run == run_id and (await self._standing(holder, None)).is_over:
                await self._look_later(
                    digest, holder, pause_before_look(0)
                )  # Children that end together share one look.
        if record.key is None:
            return
        seen = await self.queues.read(record.key.digest)
        holder = seen.state.holder
        if not (holder and holder.claim.is_of(record.run_id, last.redrives)):
            seen = await self._leave(seen, record.run_id, last.redrives)
        await self._advance(seen, ended=(record.run_id, last))

    async def on_message(self, message: Message[AdvanceKey]) -> None:
        """Of the looks with one number, only the first to arrive goes on, so copies of a message do not multiply."""
        job, seen = message.body, await self.queues.read(message.body.digest)
        while job.look:
            holder = seen.state.holder
            if holder is None or holder.claim.ticket != job.ticket:
                break  # An earlier delivery may have passed the key on, and died before it told the next holder.
            if holder.looks >= job.look:
                if holder.looker != message.id:
                    return
                break
            looked = replace(seen.state, holder=replace(holder, looks=job.look, looker=message.id))
            _, seen = await self.queues.swap(seen, looked)
        await self._advance(seen, due=job.due)

    async def is_holder(self, record: ExecutionRecord) -> bool:
        """For expiry, which must not take the notes of work in flight. It also makes up for a release that was lost."""
        if record.key is None:
            return False
        holder = (seen := await self.queues.read(record.key.digest)).state.holder
        if holder and holder.claim.run == record.run_id:
            holder = (await self._advance(seen)).holder
        return holder is not None and holder.claim.run == record.run_id

    async def forget(self, run_id: RunId, footprint: Footprint) -> None:
        """For the erasure of one of a key's executions. The key goes with the last of them."""
        if not footprint.key:
            return
        seen = await self.queues.read(footprint.key)
        if seen.state.holder or await self.queues.first_waiter(seen):
            await self._advance(seen)  # It may have gone so soon after its end that this was still to do.
            seen = await self.queues.read(footprint.key)
        if not (seen.state.holder or await self.queues.is_any_kept(seen) or await self.queues.first_waiter(seen)):
            await self.queues.delete(seen)
        elif seen.state.keeper == run_id:  # Or the next to end would note it as a former keeper.
            await self.queues.swap(seen, replace(seen.state, keeper=None))
        await self.queues.remove_former_keeper(footprint.key, run_id)  # Last, since passing the key on may note it.

    async def explain(self, record: ExecutionRecord) -> tuple[str | None, int | None]:
        """For one that waits: the execution that holds its key, perhaps itself, and when its debounce is over."""
        assert record.key is not None
        state = (await self.queues.read(record.key.digest)).state
        claim = await self.queues.claim_of(state, record.run_id, record.redrives)
        holder, ready = state.holder, ready_at(state, claim) if claim else 0
        return execution_of(holder.claim.run) if holder else None, ready if ready > self.clock.now() else None

    async def _leave(self, seen: Snapshot, run_id: RunId, redrives: int) -> Snapshot:
        """For one that ended without holding the key, or that has freed it already."""
        if not await self.queues.records.get(run_id):
            return seen
        if (claim := await self.queues.claim_of(seen.state, run_id, redrives)) and not claim.dropped:
            await self.queues.remove_turn(seen.digest, claim)
        while not seen.state.holder:  # Otherwise the holder ends later, and becomes the keeper.
            is_written, seen = await self.queues.swap(seen, replace(seen.state, keeper=run_id))
            if is_written:
                break
        return seen

    async def _advance(self, seen: Snapshot, due: int = 0, ended: tuple[RunId, Entry] | None = None) -> KeyState:
        """A debounce's timer sets no other, since the start that put its time off has set one."""
        may_set_timer = not due
        while True:
            state, heir = seen.state, seen.state.holder.heir if seen.state.holder else None
            if state.holder:
                standing = await self._standing(state.holder, ended)
                if not await self._is_done(seen.digest, state.holder, standing):
                    return state
                state = without_holder(state, has_succeeded=standing is Standing.SUCCEEDED)
                may_set_timer = True
            waiter = heir if heir and await self.queues.is_waiting(heir) else await self.queues.first_waiter(seen)
            if waiter and not waiter.is_stale and state.highest and compare(state.highest.version, waiter.version) == 1:
                await self.superseding.end(waiter, cause_of(state.highest.run, "it has a newer Version"))
                continue
            ready = ready_at(state, waiter) if waiter else None
            if waiter and ready is not None and ready <= max(self.clock.now(), due):
                state, ready = with_holder(state, waiter), None
            is_written = state == seen.state
            if not is_written:
                is_written, seen = await self.queues.swap(seen, state)
            if is_written and state.holder and waiter:
                await self.queues.remove_turn(seen.digest, waiter)
            elif is_written:
                if ready and may_set_timer:
                    await self._send(AdvanceKey(seen.digest, ready), ready)
                return state

    async def _standing(self, holder: Holder, ended: tuple[RunId, Entry] | None) -> Standing:
        claim = holder.claim
        if ended and claim.is_of(ended[0], ended[1].redrives):
            return standing_at(ended[1], claim.redrives)
        return await self.queues.standing(claim.run, claim.redrives)

    async def _is_done(self, digest: str, holder: Holder, standing: Standing) -> bool:
        """If not, whatever will move it on has been sent."""
        claim = holder.claim
        if standing.is_over:
            if (progress := await self.settling.look(claim.run)) is Progress.UNDER_WAY:
                await self._look_later(digest, holder, pause_before_look(holder.looks))
            return progress is Progress.SETTLED
        if holder.replaced_by:
            cause = cause_of(holder.replaced_by, "it came later, and WhenBusy is replace")
            await self.superseding.end(claim, cause, even_if_running=True)
        elif standing is Standing.WAITING and (record := await self.queues.records.get(claim.run)):
            head = await self.queues.journals.head(claim.run, ROOT)
            if head and head.redrives == claim.redrives:  # Otherwise it has yet to ask, and will find that it has it.
                await self._admit(record, head, claim.ticket)
        return False

    async def _admit(self, record: ExecutionRecord, head: Entry, sequence: int) -> None:
        if isinstance(head.wait, AwaitingKey) and head.visit:
            lane = await self.lanes.for_entering(record, head.visit.state)
            await self.outbox.send([NewMessage(record, ROOT, Admitted(head.seq, sequence), lane)])
        elif isinstance(head.wait, Undoing) and head.wait.lacks_key:
            await self.outbox.send([NewMessage(record, ROOT, Admitted(head.seq, sequence))])

    async def _look_later(self, digest: str, holder: Holder, pause_ms: int) -> None:
        await self._send(AdvanceKey(digest, 0, holder.claim.ticket, holder.looks + 1), self.clock.now() + pause_ms)

    async def _send(self, job: AdvanceKey, due: int) -> None:
        await self.outbox.send([NewMessage(Address(), "", job, due=due)])
