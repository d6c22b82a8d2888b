"""Writing executions' records, and the rows that lead to them."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.adapters.index_rows import layout
from stepwell.adapters.index_rows.layout import EVERY_MACHINE, IndexEntry, status_rows
from stepwell.adapters.index_rows.machines import ListedMachines
from stepwell.core.execution import ExecutionRecord, Status
from stepwell.core.footprints import Footprint
from stepwell.core.formats import Record, decode, encode
from stepwell.kernel import keys
from stepwell.kernel.concurrency import each
from stepwell.kernel.records.positions import index_position, row_at, row_by_time
from stepwell.ports.records import Hold
from stepwell.ports.store import Key, Store
from stepwell.ports.ttl import Ttl

_LABEL_ROW = encode(Record())


@dataclass(frozen=True)
class RowRecords:
    store: Store
    ttl: Ttl | None
    machines: ListedMachines

    async def get(self, execution: str) -> str | None:
        return await self.store.get(keys.record(execution))

    async def insert(self, record: ExecutionRecord) -> str:
        if rows := listings(record):
            await self.machines.add(record.machine)
        store = self._store_for(record)
        await each(lambda key: store.put(key, rows[key]), rows)
        body = await store.put_if(keys.record(record.id), encode(record), None)
        assert body is not None
        holder = decode(body, ExecutionRecord)
        if holder.seed != record.seed:
            await self.store.delete(list(rows) if record.run else [])  # In format 1 they are the holder's too.
        elif status_rows(holder) != status_rows(record) and _is_outdated(record, holder):
            await self.store.delete(status_rows(record))  # Its message and its request both insert it. One was slow.
        return body

    async def replace(self, old: ExecutionRecord, new: ExecutionRecord, body: str, expected: str) -> str | None:
        store = self._store_for(new)
        if new.ttl != old.ttl:  # Its epoch may rise before expiry reads this, and only 0 spares that a search.
            await store.put(row_by_time(new), encode(replace(Footprint.of(new), epoch=max(new.epoch, 1))))
        elif new.is_packed != old.is_packed:
            await store.put(row_by_time(new), encode(Footprint.of(new)))
        if new.state_labels != old.state_labels:  # First, since afterwards nothing would lead to these rows.
            rows = layout.current_label_rows(new)
            await self.store.delete([key for name, key in layout.current_label_rows(old).items() if key != rows[name]])
        if is_moving := _is_listed(old) and status_rows(new) != status_rows(old):
            await each(lambda key: store.put(key, encode(IndexEntry.of(new))), status_rows(new))
        stored = await store.put_if(keys.record(old.id), body, expected)
        if is_moving:  # Only the rows that can never be wanted again.
            current = new if stored == body else stored and decode(stored, ExecutionRecord)
            outdated = [record for record in (old, new) if not current or _is_outdated(record, current)]
            if keys_to_delete := [key for record in outdated for key in status_rows(record)]:
                await self.store.delete(keys_to_delete)
        return stored

    async def list_labels(self, record: ExecutionRecord, names: Sequence[str]) -> None:
        rows = [key for name, key in layout.current_label_rows(record).items() if name in names and _is_listed(record)]
        await each(lambda key: self._store_for(record).put(key, _LABEL_ROW), rows)
        # A label may have been replaced meanwhile, or the execution erased.
        current = decode(body, ExecutionRecord) if (body := await self.get(record.id)) else None
        wanted = layout.current_label_rows(current).values() if current else ()
        await self.store.delete([key for key in rows if key not in wanted])

    async def tidy(self, record: ExecutionRecord) -> None:
        if record.is_packed:
            return
        if record.status.ended:
            numbers = {Status.RUNNING: record.epoch, Status.PAUSED: record.epoch - 1}
        else:
            numbers = {status: record.redrives - 1 for status in Status if status.ended}
        places = [(status, index_position(record), number) for status, number in numbers.items() if number >= 0]
        await self.store.delete([key for place in places for key in layout.status_rows_at(record.machine, *place)])

    async def withdraw(self, loser: ExecutionRecord) -> None:
        await self.store.delete(list(listings(loser)))

    async def add_hold(self, record: ExecutionRecord, hold: Hold) -> None:
        # Its machine's row comes first and goes last, since that is the one by which readers clean up the other.
        for key in _hold_rows(record, hold.strand, hold.seq):
            await self._store_for(record).put(key, encode(IndexEntry(hold.since, hold.state, hold.error)))

    async def remove_hold(self, record: ExecutionRecord, strand: str, seq: int) -> None:
        for key in reversed(_hold_rows(record, strand, seq)):
            await self.store.delete([key])

    async def holds(self, record: ExecutionRecord, limit: int, after: Hold | None) -> list[Hold]:
        place = row_at(layout.by_held(record.machine), position := index_position(record))
        last = after and layout.hold_row(record.machine, position, after.strand, after.seq).sort
        return list(map(layout.hold_in, await layout.rows_at(self.store, place, limit, last or None)))

    def _store_for(self, record: ExecutionRecord) -> Store:
        return layout.store_for(self.store, self.ttl, record.ttl)


def listings(record: ExecutionRecord) -> dict[Key, str]:
    """Its rows by status and by label."""
    if not _is_listed(record):
        return {}
    labels = layout.current_label_rows(record).values()
    return dict.fromkeys(status_rows(record), encode(IndexEntry.of(record))) | dict.fromkeys(labels, _LABEL_ROW)


def _hold_rows(record: ExecutionRecord, strand: str, seq: int) -> list[Key]:
    return [layout.hold_row(name, index_position(record), strand, seq) for name in (record.machine, EVERY_MACHINE)]


def _is_outdated(record: ExecutionRecord, current: ExecutionRecord) -> bool:
    if current.run_id != record.run_id or current.expired:
        return True
    if record.status.ended or record.redrives != current.redrives:
        return record.redrives < current.redrives
    return current.status.ended or record.epoch < current.epoch


def _is_listed(record: ExecutionRecord) -> bool:
    """Version 0 is a draft that is being tried out."""
    return record.version > 0
