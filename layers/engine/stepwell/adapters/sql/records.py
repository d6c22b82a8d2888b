"""The table of executions. A record and the columns that describe it change in one statement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stepwell.adapters.sql.database import Database, Steps, Write, WriteEach
from stepwell.core.execution import ExecutionRecord, RunId
from stepwell.core.formats import encode
from stepwell.kernel import keys
from stepwell.ports.records import Hold

INSERT_EXECUTION = "INSERT INTO executions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
INSERT_LABEL = "INSERT INTO labels VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
DELETE_LABEL = "DELETE FROM labels WHERE name = ? AND value = ? AND started = ? AND run = ?"
INSERT_HOLD = "INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
_UPDATE = """
UPDATE executions SET parent = ?, status = ?, stopped = ?, ended = ?, state = ?, error = ?, record = ?
WHERE id = ? AND record = ?
"""
_HOLDS = """
SELECT strand, seq, since, state, error FROM holds WHERE started = ? AND run = ? AND (strand, seq) > (?, ?)
ORDER BY strand, seq LIMIT ?
"""


@dataclass(frozen=True)
class SqlRecords:
    database: Database

    async def get(self, execution: str) -> str | None:
        row = await self.database.read_row("SELECT record FROM executions WHERE id = ?", execution)
        return row[0] if row else None

    async def insert(self, record: ExecutionRecord) -> str:
        insert = Write(INSERT_EXECUTION, columns_of(record, body := encode(record)))

        def with_labels() -> Steps[int]:
            inserted: int = yield insert
            if inserted:
                yield WriteEach(INSERT_LABEL, list(labels_of(record)))
            return inserted

        database = self.database
        while not await (
            database.transact(with_labels) if record.all_labels else database.write_row(insert, record.id)
        ):
            if holder := await self.get(record.id):  # Or it has expired since.
                return holder
        return body

    async def replace(self, old: ExecutionRecord, new: ExecutionRecord, body: str, expected: str) -> str | None:
        update = Write(_UPDATE, (_parent(new), *_status_columns(new), body, old.id, expected))

        def with_labels() -> Steps[int]:
            updated: int = yield update
            if updated:
                before, after = set(labels_of(old)), set(labels_of(new))
                yield WriteEach(DELETE_LABEL, list(before - after))
                yield WriteEach(INSERT_LABEL, list(after - before))
            return updated

        is_relabelled = new.state_labels != old.state_labels
        updated = await (
            self.database.transact(with_labels) if is_relabelled else self.database.write_row(update, old.id)
        )
        return body if updated else await self.get(old.id)

    async def list_labels(self, record: ExecutionRecord, names: Sequence[str]) -> None:
        """They were written with the record."""

    async def tidy(self, record: ExecutionRecord) -> None:
        """A statement leaves nothing half done."""

    async def withdraw(self, loser: ExecutionRecord) -> None:
        """Nothing is written for a start that loses."""

    async def add_hold(self, record: ExecutionRecord, hold: Hold) -> None:
        await self.database.write(Write(INSERT_HOLD, hold_columns(record.started, record.run_id, hold)))

    async def remove_hold(self, record: ExecutionRecord, strand: str, seq: int) -> None:
        delete = "DELETE FROM holds WHERE started = ? AND run = ? AND strand = ? AND seq = ?"
        await self.database.write(Write(delete, (record.started, record.run_id, strand, seq)))

    async def holds(self, record: ExecutionRecord, limit: int, after: Hold | None) -> list[Hold]:
        last = (after.strand, after.seq) if after else ("", 0)
        return [Hold(*row) for row in await self.database.read(_HOLDS, record.started, record.run_id, *last, limit)]


def columns_of(record: ExecutionRecord, body: str) -> tuple[object, ...]:
    version = 0 if record.expired else record.version  # Like a draft, what format 1 marked is found by no search.
    fixed = record.id, record.run_id, record.machine, version, record.name, _parent(record), record.started
    return *fixed, *_status_columns(record), body


def labels_of(record: ExecutionRecord) -> Iterator[tuple[object, ...]]:
    return ((name, value, record.started, record.run_id) for name, value in record.all_labels.items())


def hold_columns(started: int, run_id: RunId, hold: Hold) -> tuple[object, ...]:
    """With the key of its entry, so that a count can leave out a hold whose strand has moved on."""
    return started, run_id, *hold, keys.journal(run_id, hold.strand), keys.ordinal(hold.seq)


def _parent(record: ExecutionRecord) -> str | None:
    return record.origin.execution if record.origin else None


def _status_columns(record: ExecutionRecord) -> tuple[object, ...]:
    return record.status.value, record.stopped, record.ended, record.state, record.error
