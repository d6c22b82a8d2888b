"""Making a backup of a folder or of Postgres, and loading one into either."""

import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from stepwell.adapters.sql import backups, sqlite
from stepwell.adapters.sql.database import DataError, Read, Statement, Steps, Write
from stepwell.adapters.sql.sqlite import SqliteDatabase
from stepwell.adapters.system import SystemClock
from stepwell.core.formats import Record, encode
from stepwell.core.settings import Settings
from stepwell.features.tasks.local_functions import LocalFunctions
from stepwell.runtimes.embedded.restored import STOP_MARK
from stepwell.runtimes.embedded.runtime import Runtime
from stepwell.runtimes.embedded.storage import DATA_FILE, KEYS_FILE, Place, sole_use

if TYPE_CHECKING:
    from stepwell.adapters.sql.postgres.connecting import Connection, Server

# A server writes these rows even if it is given nothing to do, so a place that has only them counts as empty.
_IDLE_ROWS = "part = 'folder' OR part = 'timers#expiry'"
_ANY_DATA = f"""
SELECT EXISTS (SELECT 1 FROM rows WHERE NOT ({_IDLE_ROWS})) OR EXISTS (SELECT 1 FROM executions)
    OR EXISTS (SELECT 1 FROM messages)
"""
# A cursor fetches this many at once, and a blob can be as large as a payload.
_ROWS_PER_FETCH, _BLOBS_PER_FETCH = 1000, 8


async def back_up(place: Place, file: BinaryIO) -> None:
    """Raises `DataError`."""
    async with _folder_snapshot(place) if isinstance(place, Path) else _postgres_snapshot(place) as source:
        await backups.write(source, file, SystemClock().now())


async def restore(place: Place, path: Path, *, stops_running: bool) -> None:
    """All of a backup that has been examined, or none of it. Raises `DataError`."""
    data = backups.data_statements(path, SystemClock().now(), keeps_messages=not stops_running)
    if stops_running:
        data = chain(
            data, [Write("INSERT INTO rows VALUES (?, ?, ?) ON CONFLICT DO NOTHING", (*STOP_MARK, encode(Record())))]
        )
    keys = partial(backups.key_statements, path)
    await (_load_folder(place, keys, data) if isinstance(place, Path) else _load_postgres(place, keys, data))
    if stops_running:
        async with Runtime.open(place, Settings(""), LocalFunctions({}), lanes=()):
            pass  # Opening does the stopping.


def _loading(place: Place, statements: Iterable[Statement]) -> Steps[None]:
    [(has_data,)] = yield Read(_ANY_DATA)
    if has_data:
        raise DataError(f"{place} has machines or executions already, so nothing was restored. Choose an empty one.")
    for statement in statements:  # noqa: UP028 (it is sent each result)
        yield statement


def _replacing_idle_rows(data: Iterable[Statement]) -> Iterator[Statement]:
    return chain([Write(f"DELETE FROM rows WHERE {_IDLE_ROWS}")], data)


async def _load_folder(folder: Path, keys: Callable[[str], Iterable[Statement]], data: Iterable[Statement]) -> None:
    with sole_use(folder), closing(SqliteDatabase(folder / DATA_FILE)) as database:
        await database.transact(partial(_loading, folder, ()))
        # The keys go first, or a crash could leave the data unguarded.
        with closing(SqliteDatabase(folder / KEYS_FILE)) as keyring:
            await keyring.transact(lambda: (statement for statement in keys("rows")))
        await database.transact(partial(_loading, folder, _replacing_idle_rows(data)))


async def _load_postgres(
    server: "Server", keys: Callable[[str], Iterable[Statement]], data: Iterable[Statement]
) -> None:
    from stepwell.adapters.sql.postgres import tables
    from stepwell.adapters.sql.postgres.database import run_steps

    async with _connection(server) as connection:
        if not await connection.fetchval(f"SELECT pg_try_advisory_lock({tables.RUNNING_LOCK})"):
            raise DataError(f"A Stepwell process is using {server}, so nothing was restored. Stop it first.")
        await tables.prepare(connection, server, may_create=True)
        await run_steps(connection, partial(_loading, server, chain(keys("keys"), _replacing_idle_rows(data))))
        await connection.execute("ANALYZE rows, executions, labels, holds, messages")
        await connection.execute("SELECT pg_advisory_unlock_all()")


@asynccontextmanager
async def _folder_snapshot(folder: Path) -> AsyncIterator[backups.Source]:
    """It only reads, so it leaves the folder of an older release to that release."""
    if not (folder / DATA_FILE).is_file():
        raise DataError(f"{folder} has no data of Stepwell's. Give the server's folder with --data.")

    async def select(reader: sqlite3.Connection | None, sql: str) -> AsyncIterator[Any]:
        for row in reader.execute(sql) if reader else ():
            yield row

    try:
        with ExitStack() as stack:
            data = stack.enter_context(closing(sqlite.open_reader(folder / DATA_FILE)))
            data.execute("BEGIN")
            version = sqlite.check_origin(data, folder / DATA_FILE)
            has_keys = (folder / KEYS_FILE).is_file()
            keys = stack.enter_context(closing(sqlite.open_reader(folder / KEYS_FILE))) if has_keys else None
            due = "due - (SELECT skew FROM messages ORDER BY id DESC LIMIT 1)" if version >= 2 else "due"
            yield backups.Source(partial(select, data), select(keys, "SELECT * FROM rows"), due, version >= 3)
    except sqlite3.Error as error:
        raise DataError(f"{folder} cannot be read: {error}.") from None


@asynccontextmanager
async def _postgres_snapshot(server: "Server") -> AsyncIterator[backups.Source]:
    from stepwell.adapters.sql.postgres import tables
    from stepwell.adapters.sql.postgres.database import unescaped

    async def select(sql: str) -> AsyncIterator[Any]:
        async for row in connection.cursor(sql, prefetch=_BLOBS_PER_FETCH if "blobs" in sql else _ROWS_PER_FETCH):
            yield unescaped(row)

    async with _connection(server) as connection:
        await tables.prepare(connection, server, may_create=False)
        async with connection.transaction(isolation="repeatable_read", readonly=True):
            yield backups.Source(select, select("SELECT * FROM keys"), "due", has_executions_table=True)


@asynccontextmanager
async def _connection(server: "Server") -> AsyncIterator["Connection"]:
    """For one long transaction over whole tables."""
    from stepwell.adapters.sql.postgres.connecting import FAULTS

    connection = await server.first_connection()
    try:
        await connection.execute(
            "RESET enable_seqscan; SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0"
        )
        yield connection
    except FAULTS as error:
        if isinstance(error, OSError) and not connection.is_closed():  # The file's, and not the database's.
            raise
        raise server.refusal(error) from None
    finally:
        connection.terminate()
