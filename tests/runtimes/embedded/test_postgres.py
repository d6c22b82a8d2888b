"""Two engines on one Postgres, and what they do when it is away or cannot be used."""

import asyncio
import socket
import subprocess
from contextlib import AsyncExitStack, contextmanager

import httpx
import pytest

from scripts import postgres
from scripts.ports import free_port
from stepwell.adapters.sql.database import DataError
from stepwell.api.app import create_app
from stepwell.ports.queue import MAX_RECEIVES
from stepwell.ports.store import StorageAway
from stepwell.runtimes.embedded.storage import keyring_in, open_storage, postgres_at
from tests.support.asl import ask, chain, each, fail, passing, task, wait
from tests.support.local import DAY, ManualClock, open_local
from tests.support.queues import Gate

pytestmark = pytest.mark.anyio


@pytest.fixture
async def pair(database_url):
    clock, server = ManualClock(), postgres_at(database_url)
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(open_local(server, clock, retention_seconds=DAY)) for _ in range(2)]


async def refusal(url):
    with pytest.raises(DataError) as refused:
        async with open_storage(postgres_at(url)):
            pass
    return str(refused.value)


async def until(condition):
    while not await condition():  # noqa: ASYNC110 (the server says nothing when it is back)
        await asyncio.sleep(0.05)


async def test_a_wait_in_one_process_is_woken_by_an_end_in_the_other(pair, monkeypatch):
    waiter, worker = pair
    monkeypatch.setattr(waiter.runtime.storage.signals, "longest_wait_seconds", 3600)
    execution = await worker.start(chain(ask()))
    waiting = asyncio.create_task(waiter.engine.executions.get(execution, 3600))
    await waiter.engine.executions.get(execution)
    await worker.engine.callbacks.succeed(worker.functions.tokens()[0], "yes")
    await worker.settle()
    assert (await waiting).status == "SUCCEEDED"


async def test_a_wait_whose_notification_was_lost_in_a_reconnect_is_woken(pair, cluster, database_url, monkeypatch):
    waiter, worker = pair
    monkeypatch.setattr(waiter.runtime.storage.signals, "longest_wait_seconds", 3600)
    monkeypatch.setattr(worker.runtime.storage.signals, "announce", lambda topic: None)
    execution = await worker.start(chain(ask()))
    waiting = asyncio.create_task(waiter.engine.executions.get(execution, 3600))
    await waiter.engine.executions.get(execution)
    await worker.engine.controls.stop(execution)
    assert not waiting.done()
    listeners = "SELECT pid FROM pg_locks WHERE locktype = 'advisory'"
    cluster.sql(f"SELECT pg_terminate_backend(pid) FROM ({listeners}) listeners", database_url)
    assert (await waiting).status == "ABORTED"


async def test_timers_and_expiry_that_one_process_left_are_the_others_work(pair, cluster, database_url):
    first, second = pair
    execution = await first.start(chain(each(chain(Nap=wait(3600))), task()), [1, 2], labels={"sku": "A1"})
    await second.jump(3600)
    assert (await second.result(execution)).output == [1, 2]
    await second.jump(DAY + 60)
    await second.advance(600)
    left = "SELECT part FROM stepwell.rows WHERE part !~ '^(definition#|machines|versions#|timers#expiry)'"
    others = (f"SELECT '{table}' FROM stepwell.{table}" for table in ("executions", "labels", "messages"))
    assert cluster.sql(" UNION ALL ".join([left, *others]), database_url) == ""


async def test_nul_passes_through_payloads_errors_and_state_names(pair):
    local, _ = pair
    states = {"say\0": task(), "end\0": fail("bad\0name", "be\0cause")}
    assert (await local.run(chain(passing(), task()), {"a\0": "b\0" * 9000})).output == {"a\0": "b\0" * 9000}
    result = await local.run(chain(**states))
    assert (result.error, result.cause) == ("bad\0name", "be\0cause")


async def test_while_postgres_is_away_starts_get_503_and_nothing_is_lost_or_repeated():
    if postgres.programs() is None:
        pytest.skip(postgres.MISSING)
    with postgres.cluster(is_durable=False) as cluster:
        async with open_local(postgres_at(cluster.url())) as local:
            transport = httpx.ASGITransport(create_app(local.engine, keyring_in(local.runtime.storage), is_local=True))
            api = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")

            async def is_ready():
                return (await api.get("/readyz")).status_code == 200

            local.functions.add(charge=(gate := Gate()))
            await local.engine.machines.put("m", chain(task("charge"), task()))
            execution = (await local.engine.executions.start("m", 7)).record.id
            async with gate.in_flight(local):
                cluster.stop()
                refused = await api.post("/v1/machines/m/executions", json={})
                assert (refused.status_code, await is_ready()) == (503, False)
                assert "cannot be reached" in refused.json()["detail"]
                assert (await api.get("/healthz")).status_code == 200
                gate.open()
                await asyncio.to_thread(cluster.start)
                await until(is_ready)
            assert (await local.result(execution)).output == 7
            assert [call.name for call in local.functions.calls] == ["charge", "echo"]


async def test_a_delivery_that_finds_postgres_away_is_not_used_up(pair, monkeypatch):
    local, _ = pair
    deliver, failures = local.engine.deliver, [StorageAway()] * 3 * MAX_RECEIVES

    async def flaky(*arguments):
        if failures:
            raise failures.pop()
        return await deliver(*arguments)

    monkeypatch.setattr(local.engine, "deliver", flaky)
    assert (await local.run(chain(task()), 1)).output == 1


async def test_an_older_process_stops_at_a_newer_schema_and_does_not_start_on_one(pair, cluster, database_url):
    cluster.sql("UPDATE stepwell.schema_version SET version = version + 1", database_url)
    with pytest.raises(DataError, match="newer release"):
        await pair[0].runtime.consume_during(asyncio.Event().wait())
    assert "newer release" in await refusal(database_url)


async def test_commits_are_durable_even_where_the_server_would_not_wait_for_them(cluster, database_url):
    cluster.sql(f"ALTER DATABASE {database_url.rpartition('/')[2]} SET synchronous_commit = off")
    async with open_storage(postgres_at(database_url)) as storage:
        assert await storage.database.read("SHOW synchronous_commit") == [["on"]]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://stepwell:hunter2@{server}/postgres", "password authentication failed"),
        ("postgresql://stepwell@{server}/postgres?password=hunter2", "password authentication failed"),
        ("postgresql://stepwell:{password}@{server}/nowhere", 'database "nowhere" does not exist'),
        ("postgresql://stepwell:hunter2@{closed}/postgres", "nothing is listening"),
        ("postgresql://stepwell:hunter2@{server}/postgres?sslmode=perhaps", "sslmode"),
        ("postgresql://stepwell:hunter2@{server}/postgres?sslmode=verify-full", "root certificate file"),
        ("postgresql://stepwell:hunter2@{server}/postgres?sslmode=verify-ca&sslrootcert=/none", "in sslrootcert"),
        ("postgresql://stepwell:hunter2@{server}/postgres?channel_binding=require", "requires channel_binding"),
        ("postgresql://stepwell:hunter2@127.0.0.1:port/postgres", "must be like"),
        ("postgresql://stepwell:hunter2@127.0.0.1:99999/postgres", "must be like"),
        ("postgresql://stepwell:a@hunter2@{server}/postgres", "%40"),
        ("postgresql://stepwell:hunter2/x@{server}/postgres", "%2F"),
        ("postgresql://stepwell:hunter2?x@{server}/postgres", "%3F"),
        ("postgresql://stepwell:hunter2#x@{server}/postgres", "%23"),
        ("postgresql://stepwell:hunter2@[::1/postgres", "must be like"),
        ("mysql://stepwell:hunter2@{server}/postgres", "must be like"),
        ("host=127.0.0.1 password=hunter2", "must be like"),
    ],
)
async def test_a_wrong_url_gets_one_line_without_its_password(cluster, url, cause, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    places = {"server": f"127.0.0.1:{cluster.port}", "closed": f"127.0.0.1:{free_port()}"}
    message = await refusal(url.format(password=cluster.password, **places))
    assert cause in message
    assert [text for text in ("\n", "hunter2", cluster.password) if text in message] == []


async def test_libpqs_options_for_the_client_are_accepted(database_url):
    options = "connect_timeout=10&keepalives=1&sslmode=prefer&keepalives_idle=30&channel_binding=prefer"
    async with open_local(postgres_at(f"{database_url}?{options}")) as local:
        assert (await local.result(await local.start(chain(task()), 7))).output == 7


async def test_a_database_that_is_not_fit_is_refused_and_left_alone(cluster, database_url):
    assert "encoding LATIN1" in await refusal(cluster.new_database("ENCODING 'LATIN1' TEMPLATE template0"))
    cluster.sql("CREATE SCHEMA stepwell; CREATE TABLE stepwell.orders (id int)", database_url)
    assert "another program's" in await refusal(database_url)
    cluster.sql(f"ALTER DATABASE {database_url.rpartition('/')[2]} SET default_transaction_read_only = on")
    assert "takes no writes" in await refusal(database_url)


@contextmanager
def pooler(cluster, mode):
    """Gives its port."""
    port, settings = free_port(), cluster.folder / f"{mode}.ini"
    (cluster.folder / "users").write_text(f'"{postgres.USER}" "{cluster.password}"')
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\npool_mode = {mode}\nauth_type = scram-sha-256\nauth_file = users\n"
    )
    options = {"user": postgres.owner(), "cwd": cluster.folder, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([postgres.pgbouncer(), settings], **options) as process:
        try:
            assert any("process up" in line for line in process.stderr)
            socket.create_connection(("127.0.0.1", port)).close()
            yield port
        finally:
            process.kill()


@pytest.mark.skipif(postgres.pgbouncer() is None, reason="PgBouncer is not installed")
async def test_pgbouncer_works_in_session_mode_and_is_refused_in_transaction_mode(cluster, database_url, monkeypatch):
    with pooler(cluster, "session") as port:
        async with open_local(postgres_at(database_url.replace(f":{cluster.port}/", f":{port}/"))) as local:
            assert (await local.run(chain(task()), 1)).output == 1
    monkeypatch.setattr("stepwell.adapters.sql.postgres.session._ECHO_SECONDS", 0.5)
    with pooler(cluster, "transaction") as port:
        for _ in ("on fresh server connections", "on used ones"):
            assert "transaction mode" in await refusal(database_url.replace(f":{cluster.port}/", f":{port}/"))
