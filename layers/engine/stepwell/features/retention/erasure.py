"""Deleting what an execution owns. A row goes only after all that is found through it, so a repeat finishes the job."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cachetools import LRUCache

from stepwell.core.entries import Calling, Ended, Entry
from stepwell.core.execution import ROOT, RunId
from stepwell.core.fan_out import FanOut, child_strand
from stepwell.core.footprints import Footprint
from stepwell.core.formats import decode
from stepwell.features.retention.compaction import ask_for_compaction
from stepwell.features.retention.messages import Expire, message_for
from stepwell.kernel import keys
from stepwell.kernel.concurrency import WIDTH, each
from stepwell.kernel.dead_letters import DeadLetters
from stepwell.kernel.fan_out.joins import ARITY
from stepwell.kernel.fan_out.slots import Slots, pools_of
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.records.definitions import Definitions, draft_of
from stepwell.kernel.records.positions import run_at
from stepwell.language.definition import split
from stepwell.language.resources import Machine, Resource, StatesCall, parse_resource
from stepwell.language.states import TaskState
from stepwell.ports import Ports
from stepwell.ports.store import Key, Row, Store

_ROWS_PER_READ = 200
_DEAD_LETTER_ROUND_MS = 5 * 60 * 1000
_LONGER_THAN_ANY_ERASURE_MS = 365 * 86400 * 1000


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Erasure:
    position: str
    footprint: Footprint
    deadline: int
    cleared: dict[str, int] = field(default_factory=dict)
    """How many children are gone, of each fan-out that is under way. It saves the next attempt from looking again."""

    @property
    def run_id(self) -> RunId:
        return run_at(self.position)


@dataclass(frozen=True)
class Eraser:
    ports: Ports
    dead_letters: DeadLetters
    definitions: Definitions
    outbox: Outbox
    stop_child: Callable[[RunId, str, int], Awaitable[None]]
    rows_of_call: Mapping[type[Resource], Callable[[Store, Any, RunId, str, Entry], Awaitable[list[Key]]]]
    """For the kinds of resource that keep rows outside the execution's own partitions."""
    others: Sequence[Callable[[RunId, Footprint], Awaitable[None]]]
    """Each deletes what another feature keeps for the execution's sake."""
    _self_contained: LRUCache[str, bool] = field(default_factory=lambda: LRUCache(1024))

    async def erase(self, job: Erasure) -> None:
        """All but the tombstone and the row by time. Raises `OutOfTime`."""
        expiry = self.ports.index.expiry
        if expiry.delete_range and await self.keeps_to_itself(job.footprint.definition):
            for prefix in keys.ranges_of(job.run_id):
                while not await expiry.delete_range(prefix):
                    self._check_time(job)
        else:
            await self._strand(job, ROOT, WIDTH)
            await self._partition(job, keys.map_runs(job.run_id))
        await self._dead_letters(job)
        for erase in self.others:
            await erase(job.run_id, job.footprint)
        if (definition := job.footprint.definition) == draft_of(job.run_id):
            await self._blobs(job, keys.Digest(definition))
            await self._partition(job, keys.header(definition).partition)
        await self._blobs(job, job.run_id)
        # A run of format 1 shares this partition with the record of its name's next holder.
        await self._partition(job, keys.of_run(job.run_id), but=(keys.record(job.run_id), keys.tombstone(job.run_id)))
        while not await expiry.unlist(job.position, job.footprint):
            self._check_time(job)
        if job.footprint.is_deletion:
            await expiry.purge(job.position, job.footprint)
            await ask_for_compaction(self.ports)

    async def keeps_to_itself(self, definition: str) -> bool:
        """Its runs have no rows in a queue and no child executions, so their journals can go unread."""
        if (known := self._self_contained.get(definition)) is None:
            try:
                pieces = split(await self.definitions.source(definition))[1].values()
            except LookupError:  # A draft's, which was never stored or has been erased.
                return False
            kinds = {type(parse_resource(piece["Resource"])) for piece in pieces if piece["Type"] == "Task"}
            known = self._self_contained[definition] = kinds.isdisjoint({Machine, StatesCall, *self.rows_of_call})
        return known

    async def _blobs(self, job: Erasure, scope: keys.BlobScope) -> None:
        while not await self.ports.blobs.clear(keys.blob(scope, "")):
            self._check_time(job)

    async def _dead_letters(self, job: Erasure) -> None:
        if job.footprint.is_deletion:  # Plain expiry saves these reads, and leaves a stray note to the sweep.
            await self.dead_letters.restore_own_notes(job.run_id)
        if await self.dead_letters.of(job.run_id):
            # A look through the letters hides them from a replay for a while, so erasures share one.
            due = (self.ports.clock.now() // _DEAD_LETTER_ROUND_MS + 1) * _DEAD_LETTER_ROUND_MS
            await self.outbox.send([message_for(Expire(()), due)])
            await self.dead_letters.erase(job.run_id)

    async def _queued(self, job: Erasure, strand: str, head: Entry) -> list[Key]:
        """The rows that the call of an entry may have left in the queue of an activity, of workers or of reviews."""
        if not ((isinstance(head.wait, Calling) or head.open_offer) and head.visit):
            return []
        state = await self.definitions.state(job.footprint.definition, head.visit.state)
        resource = parse_resource(state.resource) if isinstance(state, TaskState) else Resource()
        find = self.rows_of_call.get(type(resource))
        return await find(self.ports.store, resource, job.run_id, strand, head) if find else []

    async def _strand(self, job: Erasure, strand: str, width: int) -> None:
        """`width` is how many of its descendants may be worked on at once."""
        journal, store = keys.journal(job.run_id, strand), self.ports.store
        while rows := await store.scan(journal, _ROWS_PER_READ):
            entries = [decode(row.body, Entry) for row in rows]
            # The TTL may have taken the entry that began a fan-out, and left the later one that cancelled it.
            fan_outs = {one.id: one for entry in entries for one in (entry.cancel, entry.awaited_fan_out) if one}
            for fan_out in fan_outs.values():
                await self._fan_out(job, fan_out, width)
            if queued := [key for entry in entries for key in await self._queued(job, strand, entry)]:
                await store.delete(queued)
            if is_last := len(rows) < _ROWS_PER_READ:
                await self._let_go_of_child(job, strand, entries[-1])
                await self._partition(job, keys.of_strand(job.run_id, strand))
            # The last stays for the next round, so that the strand's end is always seen.
            await store.delete(_keys(journal, rows if is_last else rows[:-1]))
            for done in fan_outs:
                job.cleared.pop(done, None)
            if is_last:
                return
            self._check_time(job)

    async def _let_go_of_child(self, job: Erasure, strand: str, head: Entry) -> None:
        """If the cancel that was to stop a child execution has not come by now, it never will."""
        if not isinstance(head.wait, Ended):
            await self.stop_child(job.run_id, strand, head.transitions)

    async def _fan_out(self, job: Erasure, fan_out: FanOut, width: int) -> None:
        if job.cleared.get(fan_out.id) == fan_out.count:
            return
        started = await self._slots().close(job.run_id, fan_out)
        for first in range(job.cleared.get(fan_out.id, 0), started, width):
            indexes = range(first, min(first + width, started))
            share = width // len(indexes)
            await each(partial(self._strand, job, width=share), [child_strand(fan_out.id, index) for index in indexes])
            if nodes := [key for index in indexes for key in nodes_beginning_at(job.run_id, fan_out, index)]:
                await self.ports.store.delete(nodes)
            if indexes.stop < started:
                job.cleared[fan_out.id] = indexes.stop
                self._check_time(job)
        if fan_out.limit:
            await self.ports.store.delete(
                [keys.slots(job.run_id, fan_out.id, pool) for pool in range(pools_of(fan_out))]
            )
        job.cleared[fan_out.id] = fan_out.count

    def _slots(self) -> Slots:
        """Closing them writes a row. If the worker then dies, the TTL may take the entry that leads to that row."""
        ttl, expires = self.ports.ttl, self.ports.clock.now() + _LONGER_THAN_ANY_ERASURE_MS
        return Slots(ttl.until(expires) if ttl else self.ports.store)

    async def _partition(self, job: Erasure, partition: str, but: tuple[Key, ...] = ()) -> None:
        while True:
            rows = await self.ports.store.scan(partition, _ROWS_PER_READ)
            if doomed := [key for key in _keys(partition, rows) if key not in but]:
                await self.ports.store.delete(doomed)
            if len(rows) < _ROWS_PER_READ:
                return
            self._check_time(job)

    def _check_time(self, job: Erasure) -> None:
        """Called only after some progress, so that every attempt makes some."""
        if self.ports.clock.now() >= job.deadline:
            raise OutOfTime


def _keys(partition: str, rows: list[Row]) -> list[Key]:
    return [Key(partition, row.sort) for row in rows]


def nodes_beginning_at(run_id: RunId, fan_out: FanOut, child: int) -> list[Key]:
    """The rows of the join tree's nodes whose first child is this one."""
    found: list[Key] = []
    level, width = 0, ARITY
    while child % width == 0:
        node = run_id, fan_out.id, level, child // width
        found += keys.join_members(*node), keys.join_result(*node), keys.join_failures(*node)
        if width >= fan_out.count:
            break
        level, width = level + 1, width * ARITY
    return found
