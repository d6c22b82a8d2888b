"""A backup: gzip of JSON Lines. It has a header, batches of one kind each, and an end that counts them.

It is the same from either database, and knows nothing of their tables: executions and holds are rows in it, as they
are in DynamoDB.
"""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias

import msgspec

from stepwell.adapters.index_rows.layout import EVERY_MACHINE, IndexEntry, hold_row
from stepwell.adapters.sql.database import DataError, Rows, Statement, WriteEach
from stepwell.adapters.sql.loading import statements_for
from stepwell.adapters.sql.queue import DEAD
from stepwell.core.execution import ExecutionRecord
from stepwell.core.formats import FORMAT, NewerFormat, decode, encode
from stepwell.kernel import keys
from stepwell.kernel.records.positions import position_at

BACKUP_FORMAT = 1
_MAGIC = b'{"stepwell_backup":'
_SETS_GOING = re.compile(r'"body":\{"is":"(launch|operate|redriven)"')
_BATCH_BYTES = 1024 * 1024
# Far above a batch with the largest payload in it.
_MAX_LINE_BYTES = 512 * 1024 * 1024

Select: TypeAlias = Callable[[str], AsyncIterator[Any]]
"""Gives a query's rows, all from one snapshot."""
Kind: TypeAlias = Literal["keys", "rows", "blobs", "messages"]


class Header(msgspec.Struct):
    stepwell_backup: int
    records: int
    """The newest format that its rows may have."""
    made: int


class _Batch(msgspec.Struct, omit_defaults=True):
    keys: list[tuple[str, str, str]] = []
    rows: list[tuple[str, str, str]] = []
    blobs: list[tuple[str, bytes]] = []
    messages: list[tuple[str, int, int, str]] = []
    """Each with its queue, when it is due, and how often it has failed."""
    end: int | None = None
    """How many items came before."""


class Contents(NamedTuple):
    made: int
    executions: int
    running: int
    keys: int
    has_work: bool
    """A start or a bulk operation is queued, which would set executions going."""
    triggers: int
    alerts: int


class Source(NamedTuple):
    select: Select
    keys: AsyncIterator[Any]
    due: str
    """An expression for a message's due time, by the wall clock."""
    has_executions_table: bool


async def write(source: Source, file: BinaryIO, now: int) -> None:
    with gzip.GzipFile("", "wb", 1, file) as packed:
        packed.write(msgspec.json.encode(Header(BACKUP_FORMAT, FORMAT, now)) + b"\n")
        count = 0
        async for kind, items in _batches(source):
            packed.write(msgspec.json.encode({kind: items}) + b"\n")
            count += len(items)
        packed.write(msgspec.json.encode(_Batch(end=count)) + b"\n")


def examine(path: Path) -> Contents:
    """Reads the whole file. Raises `DataError` unless it is a whole backup that this release can load."""
    counts = Counter[str]()
    for batch in _read(path):
        counts.update(keys=sum(part == "keys" for part, _, _ in batch.keys))
        counts.update(work=sum(queue != DEAD and bool(_SETS_GOING.search(body)) for queue, *_, body in batch.messages))
        for part, sort, body in batch.rows:
            counts.update(triggers=part == "triggers", alerts=part == "alerts")
            if (part, sort) == keys.record(part.partition("#")[2]):
                counts.update(executions=1, running=_is_running(body))
    with gzip.open(path) as packed:
        made = _header(packed, path).made
    executions, running, has_work = counts["executions"], counts["running"], counts["work"] > 0
    return Contents(made, executions, running, counts["keys"], has_work, counts["triggers"], counts["alerts"])


def is_backup(path: Path) -> bool:
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as packed:
        return packed.read(len(_MAGIC)) == _MAGIC
    return False


def key_statements(path: Path, table: str) -> Iterator[Statement]:
    for batch in _read(path):
        if not batch.keys:  # They come first.
            return
        yield WriteEach(f"INSERT INTO {table} VALUES (?, ?, ?) ON CONFLICT DO NOTHING", batch.keys)


def data_statements(path: Path, now: int, *, keeps_messages: bool) -> Iterator[Statement]:
    """Any message may have been delivered since the backup was made, so each counts as a repeat."""
    for batch in _read(path):
        yield from statements_for(batch.rows)
        if batch.blobs:
            yield WriteEach("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING", batch.blobs)
        kept = (message for message in batch.messages if keeps_messages or message[0] == DEAD)
        if messages := [(queue, now, due, max(failures, 1), body) for queue, due, failures, body in kept]:
            yield WriteEach("INSERT INTO messages (queue, sent, due, failures, body) VALUES (?, ?, ?, ?, ?)", messages)


async def _batches(source: Source) -> AsyncIterator[tuple[Kind, Rows]]:
    parts: list[tuple[Kind, AsyncIterator[Any]]] = [
        ("keys", source.keys),
        ("rows", source.select("SELECT part, sort, body FROM rows")),
        ("blobs", source.select("SELECT name, content FROM blobs")),
        ("messages", source.select(f"SELECT queue, {source.due}, failures, body FROM messages ORDER BY id")),
    ]
    if source.has_executions_table:
        parts.append(("rows", _executions_as_rows(source.select)))
    for kind, rows in parts:
        batch, size = [], 0
        async for row in rows:
            batch.append(row)
            if (size := size + len(row[-1])) >= _BATCH_BYTES:
                yield kind, batch
                batch, size = [], 0
        if batch:
            yield kind, batch


async def _executions_as_rows(select: Select) -> AsyncIterator[tuple[str, str, str]]:
    async for id, record in select("SELECT id, record FROM executions"):
        yield *keys.record(id), record
    async for started, run, strand, seq, *entry in select(
        "SELECT started, run, strand, seq, since, state, error FROM holds"
    ):
        yield *hold_row(EVERY_MACHINE, position_at(started, run), strand, seq), encode(IndexEntry(*entry))


def _read(path: Path) -> Iterator[_Batch]:
    count, decoder = 0, msgspec.json.Decoder(_Batch)
    try:
        with gzip.open(path) as packed:
            _header(packed, path)
            while (batch := decoder.decode(packed.readline(_MAX_LINE_BYTES))).end is None:
                count += len(batch.keys) + len(batch.rows) + len(batch.blobs) + len(batch.messages)
                yield batch
            if batch.end != count or packed.read(1):  # Reading to its end also checks gzip's checksum.
                raise EOFError
    except (EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError, UnicodeDecodeError):
        raise DataError(f"{path} is cut short or damaged, so nothing was restored.") from None
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from None


def _header(packed: gzip.GzipFile, path: Path) -> Header:
    try:
        line = packed.readline(1000)
    except gzip.BadGzipFile:
        line = b""
    if not line.startswith(_MAGIC):
        raise DataError(f"{path} is not a file that `stepwell backup` wrote, so nothing was restored.")
    header = msgspec.json.decode(line, type=Header)
    if header.stepwell_backup > BACKUP_FORMAT or header.records > FORMAT:
        raise DataError(f"{path} was written by a newer release of Stepwell, so nothing was restored.")
    return header


def _is_running(body: str) -> bool:
    try:
        return not decode(body, ExecutionRecord).status.ended
    except (msgspec.DecodeError, NewerFormat):
        return False
