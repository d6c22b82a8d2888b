"""Notes of the work that an execution may leave in flight when it ends, for those that must wait for it.

An execution that leaves none writes none, and one with no key or `Undo` over it never does.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from stepwell.core.execution import ROOT, ExecutionRecord, RunId
from stepwell.core.formats import Record, decode, encode
from stepwell.kernel import keys
from stepwell.kernel.paging import all_rows
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.ports.store import Key, Store


class LooseEnd(Record, frozen=True):
    """An entry that cuts a call short or cancels a fan-out or, with no `seq`, a child execution."""

    run: RunId
    strand: str = ROOT
    seq: int = 0
    redrives: int = 0
    ended: int = 0
    """How many of the fan-out's children are known to have ended."""


class _CallMark(Record, frozen=True):
    fate: Literal["taken", "withdrawn", "returned"]
    taker: str = ""


_WITHDRAWN, _RETURNED = encode(_CallMark("withdrawn")), encode(_CallMark("returned"))


@dataclass(frozen=True)
class LooseEnds:
    store: Store
    records: ExecutionRecords

    async def note_entry(self, record: ExecutionRecord, strand: str, seq: int) -> None:
        """Before it is committed, so another entry may take its place."""
        end = LooseEnd(record.run_id, strand, seq)
        if record.key or record.undoes:
            await self.keep(record.run_id, end)
        await self._note_above(record, end)

    async def note_child(self, child: ExecutionRecord, redrives: int) -> None:
        """Before it makes any call."""
        await self._note_above(child, LooseEnd(child.run_id, redrives=redrives))

    async def keep(self, holder: RunId, end: LooseEnd) -> None:
        await self.store.put(_key_of(holder, end), encode(end))

    async def of(self, holder: RunId, limit: int) -> list[LooseEnd]:
        partition, prefix = keys.loose_ends(holder)
        rows = await self.store.scan(partition, limit, after=prefix, until=f"{prefix}~")
        return [decode(row.body, LooseEnd) for row in rows]

    async def children_of(self, holder: RunId) -> AsyncIterator[LooseEnd]:
        partition, prefix = keys.loose_ends(holder)
        async for row in all_rows(self.store, partition, prefix):
            if row.sort.startswith(prefix) and not (end := decode(row.body, LooseEnd)).seq:
                yield end

    async def remove(self, holder: RunId, ends: list[LooseEnd]) -> None:
        await self.store.delete([_key_of(holder, end) for end in ends])

    async def take_call(self, run_id: RunId, strand: str, seq: int, taker: str) -> str:
        """For a call that came by message. Returns who took it first, or "" if it was withdrawn or has returned."""
        mark = await self.store.put_if(keys.call_mark(run_id, strand, seq), encode(_CallMark("taken", taker)), None)
        return decode(mark, _CallMark).taker if mark else ""

    async def withdraw_call(self, run_id: RunId, strand: str, seq: int) -> None:
        """Unless a worker has taken it."""
        await self.store.put_if(keys.call_mark(run_id, strand, seq), _WITHDRAWN, None)

    async def note_return(self, run_id: RunId, strand: str, seq: int, taker: str, *, was_made: bool) -> None:
        """A worker that did not make the call cannot speak for another that has taken it."""
        key = keys.call_mark(run_id, strand, seq)
        if was_made:
            await self.store.put(key, _RETURNED)
        elif (mark := await self.store.put_if(key, _WITHDRAWN, None)) == encode(_CallMark("taken", taker)):
            await self.store.put_if(key, _WITHDRAWN, mark)

    async def was_never_made(self, run_id: RunId, strand: str, seq: int) -> bool:
        return await self.store.get(keys.call_mark(run_id, strand, seq)) == _WITHDRAWN

    async def is_call_over(self, run_id: RunId, strand: str, seq: int) -> bool:
        return await self.store.get(keys.call_mark(run_id, strand, seq)) in (_WITHDRAWN, _RETURNED)

    async def _note_above(self, record: ExecutionRecord, end: LooseEnd) -> None:
        for holder in {holder.run: None for holder in record.under}:
            if await self.records.get(holder):  # Nothing would erase the note of one that has expired.
                await self.keep(holder, end)


def _key_of(holder: RunId, end: LooseEnd) -> Key:
    partition, prefix = keys.loose_ends(holder)
    return Key(partition, f"{prefix}{end.run}#{end.strand}#{end.seq}#{end.redrives}")
