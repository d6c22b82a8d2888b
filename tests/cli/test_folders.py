"""What `serve` and `run` do with a data folder that has been used before."""

import json
import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from stepwell.adapters.sql.sqlite import SqliteDatabase
from stepwell.runtimes.embedded import DataError
from tests.support.asl import chain, passing, task, wait
from tests.support.command import STEPWELL, finished, saved, server, stepwell
from tests.support.local import DAY, ManualClock, open_local

pytestmark = pytest.mark.anyio

FUNCTIONS = """
import os, threading

def price(event, context):
    if os.environ.get("HANG"):
        print("called", flush=True)
        threading.Event().wait()
    return 4
"""


def open_to_others(folder):
    return [path.name for path in folder.iterdir() if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_the_files_are_private_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    with server(tmp_path) as client:
        client.put("/v1/machines/m", json=chain(passing())).raise_for_status()
        assert {"stepwell.db", "stepwell.db-wal", "keys.db"} <= {path.name for path in tmp_path.iterdir()}
        assert open_to_others(tmp_path) == []
    for path in tmp_path.glob("*.db*"):  # As the first release left them.
        path.chmod(0o644)
    with server(tmp_path):
        assert open_to_others(tmp_path) == []
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755


def test_a_sqlite_that_is_too_old_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(DataError, match=r"needs SQLite 3\.24\.0 or later, and this Python has 3\.22\.0"):
        SqliteDatabase(tmp_path / "stepwell.db")


async def ended_long_ago(data):
    clock = ManualClock()
    clock.ms = 1_600_000_000_000
    async with open_local(data, clock) as local:
        return (await local.run(chain(passing()))).id


def is_kept_by(data, execution, *flags):
    """The sweep comes first, and the steps of another execution queue behind what it hands on."""
    with server(data, *flags) as client:
        client.put("/v1/machines/later", json=chain(wait(1)))
        finished(client, client.post("/v1/machines/later/executions").json()["id"])
        return client.get(f"/v1/executions/{execution}").is_success


@pytest.mark.parametrize(("first", "is_kept"), [(["--retention-days", 0], True), ([], False)])
async def test_a_folder_keeps_its_retention(tmp_path, first, is_kept):
    with server(tmp_path / "data", *first):
        pass
    execution = await ended_long_ago(tmp_path / "data")
    assert stepwell("run", saved(tmp_path / "m.json", chain(passing())), "--data", tmp_path / "data").returncode == 0
    assert is_kept_by(tmp_path / "data", execution) is is_kept


async def test_a_folder_with_no_record_of_its_retention_loses_nothing_until_it_is_given_one(tmp_path):
    execution = await ended_long_ago(tmp_path)
    with server(tmp_path) as client:
        assert "until --retention-days is given" in client.process.stderr.readline()
    assert is_kept_by(tmp_path, execution)
    assert not is_kept_by(tmp_path, execution, "--retention-days", 30)


def rows_of(data):
    with closing(sqlite3.connect(data / "stepwell.db")) as database:
        return [database.execute(f"SELECT * FROM {table}").fetchall() for table in ("rows", "executions")]


@pytest.mark.parametrize("is_draft", [False, True])
def test_run_leaves_a_servers_unfinished_executions_alone(tmp_path, is_draft):
    data, functions = tmp_path / "data", saved(tmp_path / "functions.py", FUNCTIONS)
    definition, other = chain(task("lambda://price")), saved(tmp_path / "other.json", chain(passing()))
    with server(data, "--functions", functions, HANG="1") as client:
        client.put("/v1/machines/m", json=definition)
        start = ("/v1/drafts/executions", {"definition": definition}) if is_draft else ("/v1/machines/m/executions", {})
        execution = client.post(start[0], json=start[1]).json()["id"]
    before, refused = rows_of(data), stepwell("run", other, "--data", data)
    assert (refused.returncode, rows_of(data)) == (2, before)
    assert f"`stepwell serve --functions {functions}` left unfinished" in refused.stderr
    with server(data, "--functions", functions) as client:
        assert finished(client, execution)["output"] == 4
    assert stepwell("run", other, "--data", data).returncode == 0


def test_run_does_not_replace_a_servers_machine(tmp_path):
    data, published = tmp_path / "data", chain(passing(Result="published"))
    with server(data) as client:
        client.put("/v1/machines/m", json=published)
    assert stepwell("run", saved(tmp_path / "m.json", published), "--data", data).returncode == 0
    before, refused = rows_of(data), stepwell("run", saved(tmp_path / "m.json", chain(passing())), "--data", data)
    assert (refused.returncode, rows_of(data)) == (2, before)
    assert "has another definition" in refused.stderr


def test_run_neither_replaces_a_servers_policy_nor_fires_its_schedule(tmp_path):
    data, file = tmp_path / "data", saved(tmp_path / "m.json", chain(passing()))
    with server(data) as client:
        client.put("/v1/machines/m", json=chain(passing()))
        client.put("/v1/services/s", json={"max_concurrency": 2})
        client.put("/v1/triggers/t", json={"machine": "m", "schedule": {"cron": "0 0 29 2 *"}}).raise_for_status()
    services = saved(tmp_path / "services.json", {"s": {}})
    assert "service s has another policy" in stepwell("run", file, "--data", data, "--services", services).stderr
    assert "schedule t would start" in stepwell("run", file, "--data", data).stderr


def test_only_the_same_run_carries_on_what_a_run_left(tmp_path):
    definition = saved(tmp_path / "m.json", chain(task("lambda://price", TimeoutSeconds=DAY)))
    plain = ["run", definition, "--data", tmp_path / "data"]
    whole = [*plain, "--functions", saved(tmp_path / "functions.py", FUNCTIONS)]
    with subprocess.Popen([*STEPWELL, *whole], env=os.environ | {"HANG": "1"}, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"called\n"
        process.kill()
    assert "left unfinished" in stepwell(*plain).stderr
    assert stepwell(*whole).stdout == "4\n"


def test_run_prints_no_control_character(tmp_path):
    text = "a\x9b31m\u2028b\u202ec\x1b品"
    source = "import logging\ndef shout(event, context):\n    logging.warning(event)\n    return event\n"
    arguments = ["--functions", saved(tmp_path / "functions.py", source), "--input", json.dumps(text)]
    done = stepwell("run", saved(tmp_path / "m.json", chain(task("lambda://shout"))), *arguments)
    assert json.loads(done.stdout) == text
    for stream in (done.stdout, done.stderr):
        assert (stream.removesuffix("\n").isprintable(), "品" in stream) == (True, True)
