"""What becomes of a topic's records on any runtime. They are handed in, so time can be moved."""

import asyncio
import json

import pytest

from stepwell.features.triggers.kafka_records import KafkaRecord
from stepwell.features.triggers.kafka_room import RESERVED_MS, Room
from stepwell.kernel.executions import Executions
from stepwell.ports.store import StorageAway
from tests.stored.harness import client_of
from tests.support.asl import chain, task, wait
from tests.support.local import DAY, open_local

pytestmark = pytest.mark.anyio

KEYED = chain(task()) | {"Concurrency": {"Key.$": "$.sku"}}
SOURCE = {"cluster": "127.0.0.1:9092", "topic": "products"}


@pytest.fixture
async def api(local):
    await local.engine.machines.put("m", KEYED)
    async with client_of(local) as api:
        (await put(api, "t")).raise_for_status()
        yield api


async def put(api, name, machine="m", **source):
    return await api.put(f"/v1/triggers/{name}", json={"machine": machine, "kafka": SOURCE | source})


def records(*values):
    contents = (value if value is None or isinstance(value, bytes) else json.dumps(value).encode() for value in values)
    return [KafkaRecord("products", 2, offset, 1000, content) for offset, content in enumerate(contents)]


async def take(local, some, name="t"):
    return await local.engine.record_starts.take(name, (await local.engine.triggers.get(name)).trigger, some)


async def listed(api, what):
    return (await api.get(f"/v1/{what}")).json()["items"]


async def test_a_record_starts_once_and_no_other_is_taken_for_it(local, api):
    long = "n" * 47
    (first,) = records({"sku": 1})
    first = first._replace(partition=2**31 - 1, offset=2**63 - 1)
    others = [first._replace(timestamp=2000), first._replace(value=b'{"sku": 2}'), first._replace(topic="other")]
    for name in (f"{long}a", f"{long}b"):
        await put(api, name)
        assert await take(local, [first, *others], name) == (4, 4, 0, None)
        assert await take(local, [first], name) == (1, 0, 0, None)
    assert len({execution["name"] for execution in await listed(api, "executions")}) == 8


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.settings(max_payload_bytes=20_000)
async def test_a_record_that_can_start_nothing_is_one_dead_letter_and_the_rest_go_on(local, api):
    some = records(b"{oops", b'"\xff"', None, {"sku": 1, "text": "x" * 30_000}, {"id": 1}, b"", {"sku": "good"})
    assert await take(local, some) == (7, 1, 6, None)
    assert await take(local, some) == (7, 0, 0, None)
    reasons = {letter["source"]: letter["reason"] for letter in await listed(api, "dead-letters")}
    for offset, words in enumerate(("not JSON: line 1", "not UTF-8", "tombstone", "20,000", "$.sku", "not JSON")):
        assert words in reasons[f"products, partition 2, offset {offset}"]
    assert (await local.runtime.queue.read()).dead_letters == 6


@pytest.mark.stores("sqlite", "postgres")
async def test_a_replay_starts_in_order_what_now_can_and_keeps_the_rest(local, api):
    values = [{"id": "A", "n": n, "text": "x" * 5000 * n} for n in range(3)]
    for record in records(*values, {}):
        await take(local, [record])
    assert (await api.post("/v1/dead-letters/replay")).json()["refused"] == 4
    await local.engine.machines.put("other", chain(task()) | {"Concurrency": {"Key.$": "$.id"}})
    await put(api, "t", "other")
    answer = (await api.post("/v1/dead-letters/replay")).json()
    assert answer == {"replayed": 3, "unreadable": 0, "more": False, "refused": 1}
    await local.settle()
    assert [call.event for call in local.functions.calls] == values
    (left,) = await listed(api, "dead-letters")
    assert "$.id" in left["reason"]


@pytest.mark.settings(retention_seconds=DAY)
async def test_a_dead_letter_and_its_value_go_once_the_retention_has_passed(local, api):
    async def kept():
        ((blobs,),) = await local.runtime.storage.database.read("SELECT count(*) FROM blobs")
        return len(await listed(api, "dead-letters")), (await local.runtime.queue.read()).dead_letters, blobs

    first, second = records(b"x" * 10_000, b"y" * 10_000)
    await take(local, [first])
    await local.advance(DAY)
    await take(local, [second])
    assert await kept() == (2, 2, 2)
    await local.advance(DAY)
    assert await kept() == (1, 1, 1)
    await local.advance(DAY)
    assert await kept() == (0, 0, 0)


async def test_a_failed_start_is_overtaken_by_no_later_one_of_its_key(local, api, monkeypatch):
    launch, failures = Executions.launch, [StorageAway("as asked")]

    async def failing_once(executions, start, *rest):
        if start.input["n"] == 1 and failures:
            raise failures.pop()
        return await launch(executions, start, *rest)

    monkeypatch.setattr(Executions, "launch", failing_once)
    some = records({"sku": "A", "n": 0}, {"sku": "A", "n": 1}, None, {"sku": "B", "n": 9}, {"sku": "A", "n": 2})
    taken = await take(local, some)
    assert (taken.settled, type(taken.failure)) == (1, StorageAway)
    await local.settle()
    assert (await take(local, some[1:])).settled == 4
    await local.settle()
    assert [call.event["n"] for call in local.functions.calls if call.event["sku"] == "A"] == [0, 1, 2]
    assert (len(local.functions.calls), len(await listed(api, "dead-letters"))) == (4, 1)


async def test_a_missing_machine_holds_the_records_and_shows(local, api):
    (await api.delete("/v1/machines/m")).raise_for_status()
    assert (await take(local, records({"sku": 1}))).settled == 0
    assert await listed(api, "dead-letters") == []
    assert "no machine named 'm'" in (await api.get("/v1/triggers/t")).json()["state"]["error"]


async def test_an_unknown_cluster_and_a_group_that_would_split_a_topic_are_refused(api):
    assert "$.kafka.cluster: No service named 'nowhere'" in (await put(api, "u", cluster="nowhere")).json()["detail"]
    assert [(await put(api, name, group="g")).is_success for name in ("u", "u", "v")] == [True, True, False]


async def test_each_trigger_of_each_engine_has_a_group_of_its_own_and_keeps_it(api, tmp_path):
    async def group(api, name):
        return (await put(api, name)).json()["state"]["kafka"]["group"]

    async with open_local(tmp_path / "other") as other, client_of(other) as theirs:
        await other.engine.machines.put("m", KEYED)
        groups = [await group(api, "t"), await group(api, "u"), await group(theirs, "t")]
    await api.delete("/v1/triggers/t")
    assert (len(set(groups)), await group(api, "t")) == (3, groups[0])


@pytest.mark.stores("sqlite", "postgres")
async def test_processes_share_the_room_and_a_dead_ones_comes_back(local, api):
    engine = local.engine
    await engine.machines.put("m", chain(wait(600)))
    await engine.executions.start("m", "none of the trigger's")
    await take(local, records(1, 2, 3))
    trigger = (await engine.triggers.get("t")).trigger

    async def reserve(holder):
        room = Room(engine.ports.store, local.clock, "t", holder)
        return await room.reserve(4, 10, lambda: engine.topics.running("t", trigger, 10))

    assert sorted(await asyncio.gather(*map(reserve, "abc"))) == [0, 3, 4]
    local.clock.ms += RESERVED_MS
    assert await reserve("d") == 4
    await local.advance(600)
    assert (await api.get("/v1/triggers/t")).json()["state"]["kafka"]["running"] == 0


async def test_a_paused_execution_counts_against_max_running(local, api):
    await local.engine.machines.put("m", chain(wait(60)))
    await take(local, records({}, {}))
    await api.post(f"/v1/executions/{(await listed(api, 'executions'))[0]['id']}/pause")
    assert (await api.get("/v1/triggers/t")).json()["state"]["kafka"]["running"] == 2
