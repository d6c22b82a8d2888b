"""`stepwell backup` and `stepwell restore`, between folders and Postgres."""

import asyncio
import gzip
import json
import sqlite3
import stat
from contextlib import closing

import pytest

from stepwell.adapters.sql import loading, sqlite
from stepwell.adapters.sql.backups import examine
from stepwell.cli.backups import back_up, restore_file
from stepwell.cli.errors import CommandError
from stepwell.core.filters import Filter
from stepwell.features.alerts.alert import Alert
from stepwell.features.bulk.orders import Action, Order
from stepwell.features.triggers.trigger import Trigger
from stepwell.kernel.executions import Start
from stepwell.runtimes.embedded import open_keyring
from stepwell.runtimes.embedded.storage import keyring_in, postgres_at
from tests.stored.dumps import HERE, dump, restore
from tests.support.asl import ask, chain, each, passing, task, wait
from tests.support.command import finished, flags_for, server, stepwell
from tests.support.local import open_local

pytestmark = pytest.mark.anyio

LARGE = {"text": "货\0" * 9000}


@pytest.fixture
def new_place(request, tmp_path):
    def make(kind, name):
        return postgres_at(request.getfixturevalue("cluster").new_database()) if kind == "postgres" else tmp_path / name

    return make


@pytest.fixture
def file(tmp_path):
    return tmp_path / "engine.backup"


async def restored(place, file, *, resume=False, stop_running=False):
    await asyncio.to_thread(restore_file, place, file, resume=resume, stop_running=stop_running)


async def with_keyring(place, local, work):
    if not hasattr(place, "url"):
        with open_keyring(place) as keyring:
            return await work(keyring)
    return await work(keyring_in(local.runtime.storage))


async def busy(local):
    """Returns the executions' ids by their names."""
    definitions = {
        "done": chain(passing()),
        "asking": chain(ask()),
        "napping": chain(wait(60), wait(7200), task()),
        "held": chain(Mend=task("fail", OnFailure="hold")),
        "parent": chain(passing(Result=[1, 2]), each(chain(Call=task("machine://napping")))),
    }
    return {
        name: await local.start(definition, LARGE, machine=name, labels={"kind": name})
        for name, definition in definitions.items()
    }


@pytest.mark.parametrize(("source", "target"), [("sqlite", "postgres"), ("postgres", "sqlite")])
async def test_a_running_engine_is_copied_to_the_other_store_and_carries_on(new_place, file, source, target):
    old, new = new_place(source, "old"), new_place(target, "new")
    async with open_local(old) as local:
        ids, key = await busy(local), await with_keyring(old, local, lambda keyring: keyring.create("viewer", "ops"))
        [token], history = local.functions.tokens(), await local.history(ids["parent"])
        await asyncio.to_thread(back_up, old, file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with pytest.raises(CommandError, match=r"6 running executions.*--resume.*--stop-running"):
        await restored(new, file)
    await restored(new, file, resume=True)

    async with open_local(new) as local:
        assert (await with_keyring(new, local, lambda keyring: keyring.find(key))).name == "ops"
        assert await local.history(ids["parent"]) == history
        for wanted in (Filter(error="Oops"), Filter(labels=(("kind", "held"),))):
            assert [record.id for record in (await local.engine.search.find(wanted, 9)).items] == [ids["held"]]
        await local.engine.callbacks.succeed(token, LARGE)
        await local.engine.controls.skip(ids["held"], "Mend")
        await local.advance(8000)
        outputs = {name: (await local.result(id)).output for name, id in ids.items()}
        assert outputs == dict.fromkeys(ids, LARGE) | {"parent": [1, 2]}
    with pytest.raises(CommandError, match="already"):
        await restored(new, file, resume=True)


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
@pytest.mark.parametrize("dies", [False, True], ids=["whole", "cut off before the stops"])
async def test_with_stop_running_nothing_is_ever_called(local, data_place, new_place, file, target, dies, monkeypatch):
    ids, new = await busy(local), new_place(target, "new")
    await local.engine.executions.start("asking", {})
    await local.engine.executions.start_version(await local.engine.machines.draft(chain(task())), Start({}))
    operation = await local.engine.operations.start(Order(Action.RESTART), Filter())
    await asyncio.to_thread(back_up, data_place, file)
    with monkeypatch.context() as patches:
        if dies:
            patches.setattr("stepwell.runtimes.embedded.runtime.stop_restored", lambda *_: asyncio.sleep(0))
        await restored(new, file, stop_running=True)

    async with open_local(new) as copy:
        await copy.advance(8000)
        found = (await copy.engine.search.find(Filter(), 99)).items
        assert {(record.status, record.error) for record in found if record.id != ids["done"]} == {
            ("ABORTED", "Stepwell.Restored")
        }
        assert (len(found), copy.functions.calls) == (8, [])
        assert (await copy.engine.operations.get(operation.id)).phase == "CANCELLED"
        await copy.engine.controls.redrive(ids["napping"])
        await copy.advance(8000)
        assert (await copy.result(ids["napping"])).output == LARGE


async def test_a_copy_starts_nothing_by_its_triggers_unless_told_to(local, data_place, new_place, file):
    await local.engine.machines.put("m", chain(task()))
    await local.engine.triggers.put("t", Trigger.model_validate({"machine": "m", "schedule": {"every_seconds": 60}}))
    await asyncio.to_thread(back_up, data_place, file)
    with pytest.raises(CommandError, match="has 1 trigger"):
        await restored(new := new_place("sqlite", "new"), file)
    await restored(new, file, stop_running=True)
    async with open_local(new) as copy:
        await copy.advance(600)
        assert (copy.functions.calls, (await copy.engine.triggers.get("t")).trigger.paused) == ([], True)


async def test_a_copy_has_no_alerts_unless_told_to(local, data_place, new_place, file):
    await local.engine.alerts.put("ops", Alert.model_validate({"events": ["failed"], "url": "http://127.0.0.1/"}))
    await asyncio.to_thread(back_up, data_place, file)
    with pytest.raises(CommandError, match="has 1 alert"):
        await restored(new := new_place("sqlite", "new"), file)
    await restored(new, file, stop_running=True)
    async with open_local(new) as copy:
        assert await copy.engine.alerts.find("ops") is None


async def test_a_cut_damaged_or_foreign_file_is_refused_before_anything_is_written(local, data_place, file, tmp_path):
    await busy(local)
    await asyncio.to_thread(back_up, data_place, file)
    whole = file.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    cases = [
        *((whole[:length], "cut short|not a file") for length in (0, 1, 20, len(whole) // 2, len(whole) - 1)),
        (whole[:900] + bytes([whole[900] ^ 1]) + whole[901:], "damaged"),
        (whole + whole, "damaged"),
        (gzip.compress(b"".join(lines[:-1])), "cut short"),
        (gzip.compress(b"".join([lines[0], *lines[2:]])), "cut short"),
        (gzip.compress(b"".join([lines[0].replace(b":1,", b":99,"), *lines[1:]])), "newer release"),
        (gzip.compress(b'{"orders": []}'), "not a file"),
        ((data_place / "stepwell.db").read_bytes(), "not a file"),
    ]
    for content, cause in cases:
        file.write_bytes(content)
        with pytest.raises(CommandError, match=cause):
            await restored(tmp_path / "new", file, resume=True)
        assert not (tmp_path / "new").exists()


@pytest.mark.stores("sqlite", "postgres")
async def test_a_store_that_a_process_is_using_is_refused(local, data_place, file):
    await asyncio.to_thread(back_up, data_place, file)
    with pytest.raises(CommandError, match="is using"):
        await restored(data_place, file)


def test_a_backup_replaces_only_another_backup_and_needs_data(tmp_path, file, database_url):
    for place in (tmp_path / "typo", postgres_at(database_url)):
        with pytest.raises(CommandError, match="no data"):
            back_up(place, file)
    assert list(tmp_path.iterdir()) == []
    folder = first_release(tmp_path)
    with pytest.raises(CommandError, match="not a backup"):
        back_up(folder, folder / "stepwell.db")
    for _ in range(2):
        back_up(folder, file)
    assert examine(file).keys == 1


def first_release(tmp_path):
    (folder := tmp_path / "old").mkdir()
    for name in ("stepwell", "keys"):
        restore((HERE / f"format-1/{name}.sql").read_text(encoding="utf-8"), folder / f"{name}.db")
    return folder


async def test_the_first_releases_folder_is_left_as_it_is_by_a_backup_and_opens_on_postgres(tmp_path, file, new_place):
    folder, new = first_release(tmp_path), new_place("postgres", "new")
    before, facts = dump(folder / "stepwell.db"), json.loads((HERE / "format-1/facts.json").read_text(encoding="utf-8"))
    await asyncio.to_thread(back_up, folder, file)
    assert dump(folder / "stepwell.db") == before
    await restored(new, file, resume=True)
    async with open_local(new) as local:
        for known in facts["executions"].values():
            assert await local.history(known["id"]) == known["history"]
        assert await keyring_in(local.runtime.storage).find(facts["key"])
        await local.settle()
        assert (await local.result(facts["unstarted"])).output == "late"


def test_a_migration_that_is_cut_off_changes_nothing_and_is_made_again(tmp_path, monkeypatch):
    def dying(rows):
        yield from loading.statements_for(rows)[:1]
        raise KeyboardInterrupt

    path = first_release(tmp_path) / "stepwell.db"
    before = dump(path)
    with monkeypatch.context() as patches, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patches.setattr(sqlite, "statements_for", dying)
        sqlite.SqliteDatabase(path)
    assert dump(path) == before
    sqlite.SqliteDatabase(path).close()
    with closing(sqlite3.connect(path)) as sql:
        assert sql.execute("SELECT count(*) FROM executions").fetchone() == (before.count("','summary','"),)


def test_the_commands_move_a_live_server_to_postgres(tmp_path, file, database_url):
    with server(tmp_path / "data") as client:
        client.put("/v1/machines/m", json=chain(passing(Result="kept")))
        execution = client.post("/v1/machines/m/executions", json={}).json()["id"]
        finished(client, execution)
        assert "1 execution (0 running)" in stepwell("backup", file, *flags_for(tmp_path / "data")).stderr
    assert stepwell("restore", file, STEPWELL_DATABASE_URL=database_url).returncode == 0
    with server(database_url) as client:
        assert finished(client, execution)["output"] == "kept"
