"""Asking for a key. One compare-and-swap gives a start its place in the order, and says whether it runs, waits or is
dropped. A request does this before it answers, and its message does so again in case the request died."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from msgspec.structs import replace

from stepwell.core.entries import Ended
from stepwell.core.events import Event, Started
from stepwell.core.execution import ROOT, ExecutionKey, ExecutionRecord, Redrive, RunId, execution_of
from stepwell.features.concurrency.queues import KeyQueues, Snapshot, Standing, standing_at
from stepwell.features.concurrency.state import (
    TICKET_GAP,
    Claim,
    Holder,
    KeyState,
    compare,
    data_of,
    displaces,
    is_newer,
    with_holder,
)
from stepwell.features.concurrency.superseding import Superseding, cause_of
from stepwell.kernel.errors import Conflict
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.loose_ends import LooseEnds
from stepwell.ports.clock import Clock


@dataclass(frozen=True)
class Claims:
    clock: Clock
    queues: KeyQueues
    journals: Journals
    loose_ends: LooseEnds
    superseding: Superseding
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def before_launch(self, record: ExecutionRecord, start: Event) -> Event:
        """One that finds its key free starts with it, which saves an entry and a message."""
        if record.key and isinstance(start, Started):
            return replace(start, key_sequence=await self.claim(record, None))
        return start

    async def claim(self, record: ExecutionRecord, redrive: Redrive | None) -> int:
        """Safe to repeat. Returns its `Stepwell-Key-Sequence` if it has the key, and otherwise 0."""
        if record.key is None:
            return 0
        async with AsyncExitStack() as stack:
            sequence = await self._try(record, record.key, redrive)
            if sequence is None:  # A process's own starts take turns from here, or a crowd would go round and round.
                await stack.enter_async_context(self._locks.setdefault(record.key.digest, asyncio.Lock()))
            while sequence is None:
                sequence = await self._try(record, record.key, redrive)
            return sequence

    async def check_repair(self, record: ExecutionRecord, is_dry_run: bool) -> None:
        """Refuses to put old data over new. `record` has ended and is to be redriven, or is a restart to be."""
        if record.key is None:
            return
        seen = await self.queues.read(record.key.digest)
        if _takes_over(record, seen.state.holder):
            return
        advice = 'Give "force": true, or --force, to run it all the same.'
        if seen.body is None and record.status.ended:
            raise Conflict(f"A later execution of its key has expired, and may have had newer data. {advice}")
        original = record.run_id if record.status.ended else record.restart_of or record.run_id
        if newer := await self._newer_than(seen, record, original):
            raise Conflict(f"Its key has a newer start, {execution_of(newer.run)}, whose work it could undo. {advice}")

    async def _try(self, record: ExecutionRecord, key: ExecutionKey, redrive: Redrive | None) -> int | None:
        """None if another write came first. The key is read before the journal, which has all that it forgot."""
        seen, redrives = await self.queues.read(key.digest), redrive.count if redrive else 0
        if seen.body and (claim := await self.queues.claim_of(seen.state, record.run_id, redrives)):
            return await self._outcome(seen.state, claim)
        if standing_at(await self.journals.head(record.run_id, ROOT), redrives) is not Standing.WAITING:
            return 0
        if (holder := seen.state.holder) and holder.claim.run in record.holders_of(key):
            return await self._share(seen, holder, record, redrives)
        if holder and not redrive and _takes_over(record, holder):
            heir = replace(holder.claim, run=record.run_id, redrives=0, ticket=holder.claim.ticket + 1, debounce_ms=0)
            return (
                0 if (await self.queues.swap(seen, replace(seen.state, holder=replace(holder, heir=heir))))[0] else None
            )
        now = self.clock.now()
        ticket = max(seen.state.ticket // TICKET_GAP + 1, now) * TICKET_GAP
        claim = Claim(record.run_id, ticket, ticket, record.machine, redrives, key.version, data=data_of(record))
        if redrive or record.restart_of:
            claim = await self._as_repair(seen, record, claim, is_forced=redrive.forced if redrive else key.forced)
        else:
            claim = await self._as_start(seen, key, claim, now)
        state = await self._with_claim(seen, claim, now)
        is_written, stands = await self.queues.swap(seen, state)
        return await self._outcome(stands.state, claim) if is_written else None

    async def _share(self, seen: Snapshot, holder: Holder, child: ExecutionRecord, redrives: int) -> int | None:
        """It runs under its parent's hold. Its own version counts only if the holder has none to speak for both."""
        assert child.key is not None
        held, highest = holder.claim, seen.state.highest
        version = None if held.version or held.is_stale else child.key.version
        own = replace(held, run=child.run_id, redrives=redrives, version=version, data=data_of(child), is_shared=True)
        order = compare(highest.version, version) if highest else None
        is_repair = held.redrives or held.data_rank is not None
        if highest and not redrives and highest.run != child.run_id:
            is_repeat = order == 0 and highest.ticket != held.ticket and not is_repair
            if order == 1 or (is_repeat and not await self._has_failed(seen.state, highest)):
                await self.superseding.end(own, _cause_by_version(highest, order))
                return 0
        await self.loose_ends.note_child(child, redrives)
        shared = replace(seen.state, holder=replace(holder, shares=holder.shares + 1, sharer=child.run_id))
        if version and order != 1:
            shared = replace(shared, highest=own)
        return holder.claim.ticket if (await self.queues.swap(seen, shared))[0] else None

    async def _outcome(self, state: KeyState, claim: Claim) -> int:
        if claim.dropped:
            await self.superseding.end(claim, claim.dropped)
        return claim.ticket if state.holder and state.holder.claim.ticket == claim.ticket else 0

    async def _with_claim(self, seen: Snapshot, claim: Claim, now: int) -> KeyState:
        state, waiter = replace(seen.state, ticket=claim.ticket, last=claim), None
        if not claim.dropped:
            waiter = await anext(self.queues.waiters_from_last(seen), None)
            state = replace(state, last_start=now, burst=claim.since)
        if waiter and displaces(claim, waiter):
            await self.superseding.end(waiter, cause_of(claim.run, "it came later, while this one waited"))
        await self.queues.archive_last(seen)
        if claim.dropped or not state.holder:
            return state if claim.dropped or waiter or claim.debounce_ms else with_holder(state, claim)
        if claim.when_busy == "replace":
            return replace(state, holder=replace(state.holder, replaced_by=claim.run))
        return state

    async def _as_start(self, seen: Snapshot, key: ExecutionKey, claim: Claim, now: int) -> Claim:
        state = seen.state
        is_in_burst = key.when_busy != "queue" and state.burst and now < state.last_start + key.debounce_ms
        since = (state.burst if is_in_burst else now) if key.debounce_ms else 0
        claim = replace(claim, when_busy=key.when_busy, debounce_ms=key.debounce_ms, since=since)
        for rival in await self._rivals(seen) if key.version else ():
            order = compare(rival.version, key.version)
            if order == 1 or (order == 0 and not await self._has_failed(state, rival)):
                return replace(claim, dropped=_cause_by_version(rival, order))
        if key.when_busy == "skip" and (taker := await self._taker(seen)):
            return replace(claim, dropped=cause_of(taker.run, "it had the key, and WhenBusy is skip"))
        return claim

    async def _as_repair(self, seen: Snapshot, record: ExecutionRecord, claim: Claim, *, is_forced: bool) -> Claim:
        original = record.run_id if claim.redrives else record.restart_of or record.run_id
        rank = await self._rank(seen.state, record, original)
        # A start that ended before it drew a ticket ranks by its redrive's, or older starts could run after it.
        claim = replace(claim, rank=rank or claim.rank) if claim.redrives else replace(claim, data_rank=rank)
        if parent := await self._waiting_ancestor(record):
            return replace(claim, dropped=cause_of(parent, "it is above this one, and waits for the same key"))
        if (newer := await self._newer_than(seen, record, original)) is None:
            return claim
        if is_forced:
            return replace(claim, is_stale=True)
        return replace(claim, dropped=cause_of(newer.run, "it is a newer start"))

    async def _waiting_ancestor(self, record: ExecutionRecord) -> RunId | None:
        """It will take this child over, and could never do so if the child queued behind it."""
        assert record.key is not None
        for run_id in record.holders_of(record.key):
            head = await self.journals.head(run_id, ROOT)
            if head and not head.key_sequence and not isinstance(head.wait, Ended):
                return run_id
        return None

    async def _newer_than(self, seen: Snapshot, record: ExecutionRecord, original: RunId) -> Claim | None:
        assert record.key is not None
        own, rank = {original, *record.holders_of(record.key)}, await self._rank(seen.state, record, original)
        rivals = (rival for rival in await self._rivals(seen) if rival.run not in own)
        return next((rival for rival in rivals if is_newer(rival, record, rank)), None)

    async def _rank(self, state: KeyState, record: ExecutionRecord, original: RunId) -> int:
        """One that has left no trace ran before the newest did. A child counts as new as the one that it ran under."""
        assert record.key is not None
        ranks = [0]
        for run_id in (original, *record.holders_of(record.key)):
            is_newest = state.newest and state.newest.run == run_id
            if claim := state.newest if is_newest else await self.queues.claim_of(state, run_id, 0):
                ranks.append(claim.rank if claim.data_rank is None else claim.data_rank)
        return max(ranks)

    async def _rivals(self, seen: Snapshot) -> list[Claim]:
        """The newest of those that ran or still wait. A redrive at the back of the queue is no newer than its start."""
        rivals = []
        async for waiter in self.queues.waiters_from_last(seen):
            rivals += [] if waiter.is_stale else [waiter]
            if not (waiter.is_stale or waiter.redrives):
                break
        return [*rivals, *filter(None, (seen.state.highest, seen.state.newest))]

    async def _has_failed(self, state: KeyState, rival: Claim) -> bool:
        is_holding = state.holder and state.holder.claim.ticket == rival.ticket
        if rival.is_shared or is_holding or rival.ticket > state.served:
            return await self.queues.standing(rival.run, rival.redrives) is Standing.FAILED
        return not rival.succeeded

    async def _taker(self, seen: Snapshot) -> Claim | None:
        """A holder that has ended does not count, or a start that follows its end at once might be lost."""
        holder = seen.state.holder
        if holder and not (await self.queues.standing(holder.claim.run, holder.claim.redrives)).is_over:
            return holder.claim
        return await anext(self.queues.waiters_from_last(seen), None)


def _cause_by_version(rival: Claim, order: int | None) -> str:
    return cause_of(rival.run, "it has a newer Version" if order else "it has the same Version")


def _takes_over(record: ExecutionRecord, holder: Holder | None) -> bool:
    """It goes ahead of those that wait, as the execution in whose place it comes would have."""
    if not (holder and record.resumes and not record.status.ended and holder.claim.run == record.resumes.run):
        return False
    return holder.heir is None and (holder.claim.ticket + 1) % TICKET_GAP != 0
