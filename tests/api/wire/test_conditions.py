"""What a client sees under conditions that take a fake clock, or a hand on the engine, to bring about."""

import json
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from stepwell.core.derived import execution_id
from stepwell.core.execution import Status
from tests.api.wire.clients import DISTRIBUTED, ROLE, STATES
from tests.support.asl import chain, each, passing, wait
from tests.support.local import START, open_local

pytestmark = pytest.mark.anyio

MACHINE = f"{STATES}:stateMachine:m"


@pytest.fixture
async def local(tmp_path, monkeypatch):
    """With the stack's limit on a request. Whoever waits moves the clock."""
    async with open_local(tmp_path, longest_request_seconds=25) as opened:
        watch = SimpleNamespace(wait=opened.advance)
        monkeypatch.setattr(opened.engine.ports.signals, "watch", lambda _: watch)
        yield opened


async def call(api, operation, status=200, **body):
    reply = await api.post("/", json=body, headers={"X-Amz-Target": f"AWSStepFunctions.{operation}"})
    assert reply.status_code == status, reply.text
    return reply.json()


async def test_a_sync_execution_that_outlasts_its_request_says_where_it_went(local, api):
    await call(
        api, "CreateStateMachine", name="m", definition=json.dumps(chain(wait(60))), roleArn=ROLE, type="EXPRESS"
    )
    error = await call(api, "StartSyncExecution", 400, stateMachineArn=MACHINE)
    await local.advance(60)
    assert error["__type"] == "ExecutionStillRunning"
    assert (await api.get(error["message"].split()[-1].rstrip("."))).json()["status"] == "SUCCEEDED"


async def test_a_poll_that_finds_no_task_ends_within_a_request(local, api):
    made = await call(api, "CreateActivity", name="a")
    assert await call(api, "GetActivityTask", activityArn=made["activityArn"]) == {}
    assert local.clock.now() - START == 25_000


async def test_a_paused_execution_is_running(local, api):
    running = await local.engine.executions.get(await local.start(chain(wait(60))))
    paused = replace(running, id=execution_id("m", "paused"), name="paused", status=Status.PAUSED)
    await local.engine.executions.records.open(paused)
    assert (await call(api, "DescribeExecution", executionArn=f"{STATES}:execution:m:paused"))["status"] == "RUNNING"
    listed = await call(api, "ListExecutions", stateMachineArn=MACHINE, statusFilter="RUNNING")
    assert [execution["status"] for execution in listed["executions"]] == ["RUNNING", "RUNNING"]


async def test_results_count_as_written_once_they_are_exported(local, api, monkeypatch):
    async def accept(bucket, key, content):
        pass

    monkeypatch.setattr(local.engine.ports.tasks, "write_object", accept)
    writer = {"Resource": "arn:aws:states:::s3:putObject", "Parameters": {"Bucket": "results"}}
    await local.start(chain(each(chain(Item=passing()) | DISTRIBUTED, ResultWriter=writer)), [1, 2], name="e")
    [run] = (await call(api, "ListMapRuns", executionArn=f"{STATES}:execution:m:e"))["mapRuns"]
    assert (await call(api, "DescribeMapRun", mapRunArn=run["mapRunArn"]))["itemCounts"]["resultsWritten"] == 2


async def test_a_failed_store_is_an_error_that_sdks_retry(local, api, monkeypatch):
    async def broken(*_, **__):
        raise OSError("disk gone")

    monkeypatch.setattr(local.engine.ports.store, "scan", broken)
    assert (await call(api, "ListStateMachines", 503))["__type"] == "ServiceUnavailable"
