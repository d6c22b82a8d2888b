"""Servers and workers are killed for the first half. In the second, memory and storage must have stopped growing."""

import asyncio
import itertools
import json
import os
import signal
import statistics
import sys
import time
from collections import defaultdict
from contextlib import asynccontextmanager, closing
from datetime import datetime
from functools import partial
from pathlib import Path
from random import Random

from confluent_kafka import Producer

from scripts import postgres
from scripts.ports import free_port
from tests.faults.fleet import Fleet
from tests.faults.server import MEGABYTE
from tests.faults.soak.clients import Clients
from tests.faults.soak.shop import ROWS, TICK_SECONDS, documents, open_shop
from tests.faults.workload import authorization, open_workload, until
from tests.support.command import STEPWELL

ITEMS_A_SECOND = 4
RETENTION_SECONDS = 120
SECONDS_BETWEEN_KILLS = 20
MOST_GROWTH = 1.1
"""From the third quarter of the run to the fourth."""
_LEAST_MINUTES_TO_LEVEL = 20
_SAMPLE_SECONDS = 5


async def on_sqlite(folder, minutes=30):
    data = folder / "data"
    return await _run(folder, data, 1, lambda: sum(file.stat().st_size for file in data.glob("*.db*")), minutes)


async def on_postgres(folder, minutes=30):
    with postgres.cluster() as cluster:
        url = cluster.new_database()
        size = partial(cluster.sql, "SELECT pg_database_size(current_database())", url)
        return await _run(folder, url, 2, lambda: int(size()), minutes)


async def _run(folder, data, processes, stored_bytes, minutes):
    (folder / "rows.csv").write_text("\n".join(["row", *ROWS]))
    key, random, samples = authorization(data), Random(minutes), defaultdict(list)
    with closing(Producer({"test.mock.num.brokers": 1, "log_level": 0})) as kafka:
        [broker] = kafka.list_topics("feed", timeout=30).brokers.values()
        async with (
            open_workload(key) as workload,
            open_shop() as shop,
            _running(folder, data, processes, shop, key) as (fleet, workers),
        ):
            clients = Clients(workload, shop, fleet, random)
            for path, document in documents(shop.url, workload.service.url, f"{broker.host}:{broker.port}").items():
                await clients.request("PUT", path, document)
            began = time.monotonic()
            async with asyncio.TaskGroup() as group:
                killing = group.create_task(_kill(fleet, workers, random, began + minutes * 30))
                sampling = group.create_task(_sample(fleet, stored_bytes, samples))
                for number in itertools.count():
                    group.create_task(clients.see_through(number))
                    kafka.produce("feed", json.dumps({"number": number}))
                    kafka.poll(0)
                    await asyncio.sleep(random.expovariate(ITEMS_A_SECOND))
                    if time.monotonic() > began + minutes * 60:
                        break
                sampling.cancel()
            figures = {"SIGKILLs": killing.result(), **clients.counts}
            figures |= await _audit(clients, shop, records=number + 1)
    assert not [line for line in fleet.log if "Traceback" in line], fleet.log
    return figures | _levels(samples, must_level=minutes >= _LEAST_MINUTES_TO_LEVEL)


@asynccontextmanager
async def _running(folder, data, processes, shop, key):
    """Each server keeps its port, and has a worker."""
    fleet, workers = Fleet(), {}
    flags = "--retention-days", RETENTION_SECONDS / 86400, "--bucket", f"shop={folder}"
    environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": shop.url, "STEPWELL_KEY": key["Authorization"].split()[1]}

    async def keep_a_worker(port):
        functions, url = Path(__file__).with_name("functions.py"), f"http://127.0.0.1:{port}"
        command = [*STEPWELL, "worker", functions, "--queue", "soak", "--url", url]
        while True:
            workers[port] = await asyncio.create_subprocess_exec(
                *command, env=os.environ | environment, stderr=asyncio.subprocess.DEVNULL
            )
            try:
                assert await workers[port].wait() == -signal.SIGKILL
            finally:
                if workers[port].returncode is None:
                    workers[port].kill()

    async with asyncio.TaskGroup() as group:
        ports = [free_port() for _ in range(processes)]
        keepers = [group.create_task(fleet.keep_one_running(data, *flags, port=port, **environment)) for port in ports]
        await fleet.until_serving(processes)
        keepers += [group.create_task(keep_a_worker(port)) for port in ports]
        yield fleet, workers
        for keeper in keepers:
            keeper.cancel()


async def _kill(fleet, workers, random, end):
    kills = 0
    while time.monotonic() + (pause := random.uniform(0.5, 1.5) * SECONDS_BETWEEN_KILLS) < end:
        await asyncio.sleep(pause)
        kills += 1
        if kills % 3 == 0:
            random.choice(list(workers.values())).kill()
        else:
            await fleet.until_serving(1)
            fleet.kill(random.choice(fleet.urls))
    return kills


async def _sample(fleet, stored_bytes, samples):
    for count in itertools.count():
        await fleet.until_serving(1)
        samples["memory"].append(max(server.megabytes("VmRSS") for server in fleet.servers.values()))
        samples["storage"].append(await asyncio.to_thread(stored_bytes) / MEGABYTE)
        if count * _SAMPLE_SECONDS % 60 == 0:
            print(", ".join(f"{name} {values[-1]:.0f} MB" for name, values in samples.items()), file=sys.stderr)
        await asyncio.sleep(_SAMPLE_SECONDS)


async def _audit(clients, shop, records):
    """Of what no client followed."""
    await clients.request("POST", "triggers/tick/pause")
    await until(lambda: all(shop.times_done("record", number) for number in range(records)))
    await until(lambda: shop.counts["failures told"] >= clients.counts["items undone"])
    while (await clients.request("GET", "executions?status=RUNNING&limit=1"))["items"]:  # noqa: ASYNC110 (it polls)
        await asyncio.sleep(0.5)
    assert not (letters := (await clients.request("GET", "dead-letters"))["items"]), letters
    assert not shop.late_calls, shop.late_calls
    assert not (twice := [call for call, keys in shop.keys.items() if len(keys) > 1]), twice
    ticks = {about[0] for path, *about in shop.keys if path == "row"}
    assert all(shop.times_done("row", tick, row) for tick in ticks for row in ROWS)
    times = sorted(datetime.fromisoformat(tick.removeprefix("tick-")) for tick in ticks)
    assert {(later - earlier).total_seconds() for earlier, later in itertools.pairwise(times)} == {TICK_SECONDS}
    assert shop.counts["v1/traces"]
    return {"Kafka records": records, "due times": len(ticks), "failures told": shop.counts["failures told"]}


def _levels(samples, must_level):
    figures = {}
    for name, values in samples.items():
        quarter = len(values) // 4
        before, last = statistics.median(values[-2 * quarter : -quarter]), statistics.median(values[-quarter:])
        assert last <= before * MOST_GROWTH or not must_level, (name, values)
        figures |= {f"MB of {name}, third quarter": round(before), f"MB of {name}, last quarter": round(last)}
    return figures
