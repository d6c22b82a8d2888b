"""A SQLite file whose commits are synced to disk, and shared by all the writes that are ready together."""

import asyncio
import logging
import sqlite3
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from stepwell.adapters.sql import schema
from stepwell.adapters.sql.database import DataError, Read, Rows, Statement, Steps, Write, WriteEach
from stepwell.adapters.sql.loading import statements_for
from stepwell.adapters.sql.schema import SCHEMA_VERSION
from stepwell.adapters.sql.vacuum import vacuum_if_small
from stepwell.ports.store import StorageFull

log = logging.getLogger("stepwell")

T = TypeVar("T")
Change = Callable[[sqlite3.Connection], T]

# The first to have ON CONFLICT ... DO UPDATE, and then only with its columns named.
MIN_SQLITE_VERSION = (3, 24, 0)
PRIVATE_MODE = 0o600
_IN_MEMORY = Path(":memory:")
_APPLICATION_ID = int.from_bytes(b"Stwl")
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS rows (part TEXT, sort TEXT, body TEXT NOT NULL, PRIMARY KEY (part, sort));
CREATE TABLE IF NOT EXISTS blobs (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    queue TEXT NOT NULL,
    due INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS messages_by_turn ON messages (queue, due, id);
PRAGMA application_id = {_APPLICATION_ID};
"""
# By the version that each leads from. A new file goes through them all.
_MIGRATIONS = {
    0: _SCHEMA,
    1: """
    ALTER TABLE messages ADD COLUMN sent INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN skew INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN crashes INTEGER NOT NULL DEFAULT 0;
    """,
    2: ";".join(schema.executions(schema.SQLITE)),
}
# Before schema 3, executions and their indexes were rows.
_INDEXED_ROWS = """
SELECT rowid, part, sort, body FROM rows WHERE rowid > ? AND rowid <= ?
AND ((part LIKE 'index#%' AND part NOT LIKE 'index#all#%') OR (part LIKE 'execution#%' AND sort = 'summary'))
ORDER BY rowid LIMIT 1000
"""
_BUSY_TIMEOUT_MS = 5000
_MAX_IDLE_READERS = 4
# SQLite has a code for a full disk, but reports a quota or a limit on a file's size as a write that failed.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)

_Pending = tuple[Change[Any], asyncio.Future[Any]]


class SqliteDatabase:
    """Used from the event loop's thread only.

    A write waits for the loop's next turn, when all that have gathered run in one transaction. The loop blocks for
    that one sync: handing it to a thread would cost about as much again. No transaction is open between turns, so a
    read never sees what a power cut could take back.
    """

    def __init__(self, path: Path) -> None:
        try:
            self.connection = _connect(path)
        except sqlite3.Error as error:
            raise DataError(f"{path} cannot be opened as Stepwell's data: {error}") from None
        self._path = path
        self._readers: list[sqlite3.Connection] = []
        self._is_closed = False
        self._pending: list[_Pending] = []
        self._changes_at_truncation = -1
        self._wants_truncation = False

    async def read(self, sql: str, *values: object) -> Rows:
        return self.connection.execute(sql, values).fetchall()

    async def read_long(self, sql: str, *values: object) -> Rows:
        """In a thread, on a connection of its own."""
        if self._path == _IN_MEMORY:
            return await self.read(sql, *values)
        reader = self._readers.pop() if self._readers else open_reader(self._path)
        reading = asyncio.get_running_loop().run_in_executor(None, lambda: reader.execute(sql, values).fetchall())
        reading.add_done_callback(lambda _: self._keep(reader, reading))
        try:
            return await asyncio.shield(reading)
        except asyncio.CancelledError:
            if not reading.done():
                reader.interrupt()
            raise

    async def read_row(self, sql: str, *values: object) -> Sequence[Any] | None:
        rows = await self.read(sql, *values)
        return rows[0] if rows else None

    async def write_row(self, statement: Write, key: Sequence[Any]) -> int:
        return await self.write(statement)

    async def write(self, statement: Write | WriteEach) -> int:
        changed: int = await self.change(partial(run, statement=statement))
        return changed

    async def transact(self, steps: Callable[[], Steps[T]]) -> T:
        def change(sql: sqlite3.Connection) -> T:
            running, result = steps(), None
            try:
                while True:
                    result = run(sql, running.send(result))
            except StopIteration as end:
                value: T = end.value
                return value

        return await self.change(change)

    def note_erasure(self) -> None:
        self._wants_truncation = True

    async def compact(self) -> None:
        vacuum_if_small(self.connection, self._path)
        self._changes_at_truncation = -1  # A vacuum fills the log, and counts as no change.
        self.note_erasure()
        self.drop_erased()

    def drop_erased(self) -> None:
        try:
            if self._wants_truncation:
                self._truncate_log()
        except sqlite3.Error as error:
            self._wants_truncation = False
            log.warning("The database's log could not be emptied, and will be after the next sweep: %r", error)

    def change(self, change: Change[T]) -> asyncio.Future[T]:
        """`change` may be run again after a rollback. Raises `StorageFull`."""
        loop = asyncio.get_running_loop()
        if not self._pending:
            loop.call_soon(self._commit)
        durable: asyncio.Future[T] = loop.create_future()
        self._pending.append((change, durable))
        return durable

    def _truncate_log(self) -> None:
        """The write-ahead log keeps old copies of pages, and so of what was deleted, until they are overwritten.

        Commits are slower while it grows again, so this is not for every deletion.
        """
        sql = self.connection
        if sql.total_changes != self._changes_at_truncation:
            sql.execute("PRAGMA busy_timeout = 0")  # Another program that is reading must not hold the loop.
            try:
                if sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
            finally:
                sql.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
        self._changes_at_truncation, self._wants_truncation = sql.total_changes, False

    def close(self) -> None:
        self._commit()
        self._is_closed = True
        for connection in (*self._readers, self.connection):
            connection.close()

    def _keep(self, reader: sqlite3.Connection, reading: asyncio.Future[Any]) -> None:
        if reading.cancelled():
            return
        if reading.exception() or self._is_closed or len(self._readers) >= _MAX_IDLE_READERS:
            reader.close()
        else:
            self._readers.append(reader)

    def _commit(self) -> None:
        group, self._pending = self._pending, []
        if group:
            self._commit_together(group)

    def _commit_together(self, group: list[_Pending]) -> None:
        """A group that fails is halved until the write at fault is alone. Savepoints would slow every commit."""
        try:
            self.connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            return _fail(group, error)
        try:
            with self.connection:
                results = [change(self.connection) for change, _ in group]
        except Exception as error:
            if len(group) == 1:
                return _fail(group, error)
        else:
            for (_, durable), result in zip(group, results, strict=True):
                if not durable.done():
                    durable.set_result(result)
            return None
        self._commit_together(group[: len(group) // 2])
        return self._commit_together(group[len(group) // 2 :])


def run(sql: sqlite3.Connection, statement: Statement) -> Any:
    if isinstance(statement, WriteEach):
        return sql.executemany(*statement).rowcount
    cursor = sql.execute(*statement)
    return cursor.fetchall() if isinstance(statement, Read) else cursor.rowcount


def open_reader(path: Path) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode=ro"
    reader = sqlite3.connect(
        uri, timeout=_BUSY_TIMEOUT_MS / 1000, isolation_level=None, check_same_thread=False, uri=True
    )
    reader.execute("PRAGMA temp_store = MEMORY")
    return reader


def check_origin(connection: sqlite3.Connection, path: Path) -> int:
    """Returns the version of its schema, which is 0 in a new file."""
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and (application != _APPLICATION_ID or version > SCHEMA_VERSION):
        connection.close()
        whose = "a newer release of Stepwell" if application == _APPLICATION_ID else "another program"
        raise DataError(f"{path} was written by {whose}, and has been left as it is.")
    return int(version)


def _fail(group: list[_Pending], error: Exception) -> None:
    if getattr(error, "sqlite_errorcode", None) in _NO_ROOM:
        error = StorageFull(f"There is no room for the data: {error}")
    for _, durable in group:
        if not durable.done():
            durable.set_exception(error)


def _connect(path: Path) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < MIN_SQLITE_VERSION:
        needed, found = (".".join(map(str, each)) for each in (MIN_SQLITE_VERSION, sqlite3.sqlite_version_info))
        raise DataError(f"Stepwell needs SQLite {needed} or later, and this Python has {found}.")
    if path != _IN_MEMORY:
        with suppress(OSError):  # It is there already, or SQLite will say why it cannot be.
            path.touch(PRIVATE_MODE, exist_ok=False)  # SQLite gives its log and its index the same mode.
    connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_MS / 1000, isolation_level=None)
    version = check_origin(connection, path)
    if path != _IN_MEMORY:
        for suffix in ("", "-wal", "-shm"):
            _make_private(Path(f"{path.resolve()}{suffix}"))
    # On macOS only `fullfsync` reaches the disk itself. Elsewhere it changes nothing.
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")
    # What is deleted is overwritten, and never copied to a temporary file.
    connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")
    if version < SCHEMA_VERSION:
        _migrate(connection)
    return connection


def _make_private(path: Path) -> None:
    """One that is shared with its group alone stays so, since its owner chose that."""
    try:
        if path.stat().st_mode & stat.S_IRWXO:
            path.chmod(PRIVATE_MODE)
    except FileNotFoundError:
        pass
    except OSError as error:
        log.warning("%s is open to every user, and its mode cannot be changed: %s", path, error.strerror)


def _migrate(connection: sqlite3.Connection) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        # Read again under the lock, since two processes may open the keys' file at once.
        for version in range(connection.execute("PRAGMA user_version").fetchone()[0], SCHEMA_VERSION):
            for statement in _MIGRATIONS[version].split(";"):
                connection.execute(statement)
            if version == 2:
                _move_executions(connection)
        connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _move_executions(sql: sqlite3.Connection) -> None:
    after, (last,) = 0, sql.execute("SELECT coalesce(max(rowid), 0) FROM rows").fetchone()
    while rows := sql.execute(_INDEXED_ROWS, (after, last)).fetchall():
        sql.executemany("DELETE FROM rows WHERE rowid = ?", [row[:1] for row in rows])
        for statement in statements_for([row[1:] for row in rows]):
            run(sql, statement)
        after = rows[-1][0]
