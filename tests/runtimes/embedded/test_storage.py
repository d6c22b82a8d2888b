import asyncio
import json
import sqlite3
import struct
from contextlib import closing
from random import Random

import pytest

from stepwell.adapters.sql.sqlite import SqliteDatabase
from stepwell.adapters.sql.sqlite_queue import SqliteQueue
from stepwell.adapters.sql.store import SqlBlobs, SqlStore
from stepwell.core import formats
from stepwell.kernel import keys
from stepwell.ports.queue import Outgoing
from stepwell.ports.store import Key, StorageFull
from stepwell.runtimes.embedded import DataError
from tests.support.asl import chain, passing, task, wait
from tests.support.local import DAY, START, ManualClock, open_local

pytestmark = pytest.mark.anyio

SCHEMA_1 = f"""
CREATE TABLE rows (part TEXT, sort TEXT, body TEXT NOT NULL, PRIMARY KEY (part, sort));
CREATE TABLE blobs (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, due INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0, body TEXT NOT NULL
);
CREATE INDEX messages_by_turn ON messages (queue, due, id);
PRAGMA application_id = {int.from_bytes(b"Stwl")};
PRAGMA user_version = 1;
INSERT INTO rows VALUES ('p', 's', 'kept');
INSERT INTO messages (queue, due, failures, body)
VALUES ('default/m', {START}, 2, 'now'), ('advance', {START + 5}, 0, 'soon');
"""


@pytest.fixture
def database(tmp_path):
    with closing(SqliteDatabase(tmp_path / "stepwell.db")) as database:
        yield database


def sql(data, statement, *values):
    with closing(sqlite3.connect(data / "stepwell.db")) as connection, connection:
        return connection.execute(statement, values).fetchall()


async def test_a_write_that_is_refused_fails_alone(database):
    store, names = SqlStore(database), ["a", "b", "\ud83d", "c", "\udc00", "d", "e"]
    outcomes = await asyncio.gather(*(store.put(Key("p", name), "1") for name in names), return_exceptions=True)
    assert [name for name, outcome in zip(names, outcomes, strict=True) if outcome] == ["\ud83d", "\udc00"]
    assert [row.sort for row in await store.scan("p", 10)] == list("abcde")


async def test_a_send_that_is_refused_leaves_none_of_its_messages(database):
    queue = SqliteQueue(database, ManualClock())
    sends = [[Outgoing("q", "1")], [Outgoing("q", "2"), Outgoing("q", "\ud83d")], [Outgoing("q", "3")]]
    await asyncio.gather(*map(queue.send, sends), return_exceptions=True)
    assert [message.body for message in await queue.receive(10)] == ["1", "3"]


async def test_a_write_with_no_room_says_so_and_spares_smaller_ones(database):
    store, blobs = SqlStore(database), SqlBlobs(database)
    database.connection.execute("PRAGMA max_page_count = 100")
    writes = store.put(Key("p", "a"), "1"), blobs.put("large", bytes(3_000_000)), store.put(Key("p", "b"), "2")
    before, large, after = await asyncio.gather(*writes, return_exceptions=True)
    assert (before, after) == (None, None)
    assert isinstance(large, StorageFull)
    database.connection.execute("PRAGMA max_page_count = 100000")
    await blobs.put("large", bytes(3_000_000))


async def test_a_file_of_the_first_schema_opens_with_all_that_it_holds(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(SCHEMA_1)
    for _ in range(2):
        with closing(SqliteDatabase(tmp_path / "old.db")) as database:
            queue = SqliteQueue(database, ManualClock())
            assert await SqlStore(database).get(Key("p", "s")) == "kept"
            assert [(message.body, message.receives) for message in await queue.receive(10)] == [("now", 3)]
            assert queue.next_due() == START + 5


async def test_data_that_a_newer_release_has_served_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(formats, "FORMAT", formats.FORMAT + 1)
        async with open_local(tmp_path) as local:
            await local.runtime.folder.remember("stepwell serve", serves=True)
    with pytest.raises(DataError, match="newer release"):
        async with open_local(tmp_path):
            pass


@pytest.mark.parametrize("body", ["{", '{"f": 999, "r": {}}'])
async def test_a_message_that_cannot_be_read_counts_as_unfinished_work(local, body):
    await local.runtime.queue.send([Outgoing("advance", body)])
    assert await local.runtime.has_unfinished_work()


async def test_unreadable_timers_block_nothing_and_are_kept_and_reported(tmp_path, caplog):
    async with open_local(tmp_path, retention_seconds=DAY) as local:
        old, napping = await local.start(chain(passing())), await local.start(chain(wait(2 * DAY)))
        [(shard,)] = sql(tmp_path, "SELECT part FROM rows WHERE body LIKE '%\"due\"%' AND part LIKE 'timers#%'")
        bodies = ["{", '{"f": 999, "r": {}}', '{"f": 1, "r": {"id": 1}}'] * 40
        rows = [(f"{keys.instant(START)}#{number}", body) for number, body in enumerate(bodies)]
        await asyncio.gather(*(local.engine.ports.store.put(Key(shard, sort), body) for sort, body in rows))
        await local.jump(2 * DAY)
        await local.jump(120)
        assert (await local.result(napping)).status == "SUCCEEDED"
        assert not sql(tmp_path, "SELECT 1 FROM executions WHERE id = ?", old)
        assert sql(tmp_path, "SELECT sort, body FROM rows WHERE part = ? ORDER BY sort", shard) == sorted(rows)
        assert f"120 timer(s) in {shard} cannot be read" in caplog.text
        assert await local.settle() is None


async def test_a_timer_goes_to_the_queue_as_it_was_stored(tmp_path):
    async with open_local(tmp_path) as local:
        await local.start(chain(wait(1000)))
        [(sort, body)] = sql(tmp_path, "SELECT sort, body FROM rows WHERE part LIKE 'timers#%'")
        newer = json.loads(body)
        newer["r"]["added_later"] = True
        sql(tmp_path, "UPDATE rows SET body = ? WHERE sort = ?", json.dumps(newer), sort)
        await local.jump(500)
        assert sql(tmp_path, "SELECT body FROM messages") == [(json.dumps(newer),)]


async def test_expiry_goes_on_while_the_sweep_of_timers_fails(tmp_path, monkeypatch):
    async def broken():
        raise OSError("as asked")

    async with open_local(tmp_path, retention_seconds=DAY) as local:
        old = await local.start(chain(passing()))
        monkeypatch.setattr(local.engine.timers, "sweep", broken)
        await local.jump(2 * DAY)
        assert not sql(tmp_path, "SELECT 1 FROM executions WHERE id = ?", old)


def without_gaps(file):
    """When SQLite repacks a page, it leaves old bytes between the list of cells and the cells."""
    content = bytearray(file.read_bytes())
    if file.suffix == ".db":
        size = int.from_bytes(content[16:18])
        for page in range(size, len(content), size):
            if content[page] in (10, 13):  # A leaf.
                cells, first = struct.unpack_from(">HH", content, page + 3)
                content[page + 8 + 2 * cells : page + first] = bytes(first - 8 - 2 * cells)
    return content


async def test_what_has_expired_is_left_in_no_row_no_freed_space_and_no_log(tmp_path):
    """Among executions that stay, so that rows are moved from page to page."""
    random = Random(1)

    async def start_many(word):
        inputs = [{"text": word * random.choice([1, 10, 100, 2000])} for _ in range(150)]
        await asyncio.gather(*(local.engine.executions.start("m", input, labels={"who": word}) for input in inputs))
        await local.settle()

    def files_with(word):
        return [file.name for file in tmp_path.iterdir() if word.encode() in without_gaps(file)]

    async with open_local(tmp_path, retention_seconds=DAY) as local:
        await local.engine.machines.put("m", chain(task(), wait(1), task()))
        await start_many("forget-me")
        await local.advance(DAY / 2)
        await start_many("keep-this")
        await local.advance(DAY / 2)
        assert files_with("forget-me")
        await local.jump(3600)
        await local.advance(120)
        assert files_with("keep-this")
        assert files_with("forget-me") == []
