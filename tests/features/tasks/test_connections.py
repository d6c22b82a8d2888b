"""Pooled connections that have died, for HTTP tasks and for AWS clients."""

import asyncio
import gc
import json
import socket
import time
from base64 import b64decode

import pytest
from botocore.session import Session

from stepwell.adapters.aws.clients import CONFIG
from stepwell.aws_clients import MAX_IDLE_SECONDS, create_client
from stepwell.core.settings import Settings
from stepwell.features.tasks.lambdas import LambdaFunctions
from stepwell.runtimes.embedded import Runtime
from tests.support.asl import chain, parallel, task
from tests.support.local import Local, ManualClock
from tests.support.raw_service import CLOSE, RESET, reply

pytestmark = pytest.mark.anyio


@pytest.fixture
async def local(tmp_path, raw, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", raw.url)
    clock = ManualClock()
    async with Runtime.open(tmp_path, Settings("http://127.0.0.1"), LambdaFunctions(), clock=clock) as runtime:
        yield Local(runtime, clock, None)


@pytest.fixture(params=["POST", "PUT", "DELETE", "GET", "lambda", "aws-sdk"])
def state(request, raw):
    others = {
        "POST": task(raw.url),
        "lambda": task("lambda://tag"),
        "aws-sdk": task("arn:aws:states:::aws-sdk:sqs:listQueues", Parameters={}),
    }
    parameters = {"ApiEndpoint": raw.url, "Method": request.param, "RequestBody": [1]}
    return others.get(request.param) or task("arn:aws:states:::http:invoke", Parameters=parameters)


async def fill_pool(raw, calling, size=3):
    together = asyncio.Barrier(size)
    raw.answer = lambda request: [together.wait(), reply()]
    await calling
    assert len({request.connection for request in raw.requests}) == size
    raw.requests.clear()


def call_in(request):
    return request.target, request.body, request.headers["Idempotency-Key"], request.headers["X-Amz-Client-Context"]


@pytest.mark.parametrize("end", [CLOSE, RESET])
async def test_a_call_that_dies_on_a_reused_connection_is_sent_again_on_a_new_one(local, raw, state, end):
    await fill_pool(raw, local.run(chain(parallel(*[chain(**{name: state}) for name in "ABC"]))))
    raw.answer = lambda request: [end if request.is_on_reused else reply()]
    assert (await local.run(chain(state))).status == "SUCCEEDED"
    lost, again = raw.requests
    assert call_in(lost) == call_in(again)


async def test_a_call_that_was_sent_again_keeps_its_key_whatever_the_second_reply_says(local, raw, state):
    await local.run(chain(state))
    raw.answer = lambda request: [CLOSE if request.is_on_reused else reply(status="409 Conflict")]
    await local.engine.controls.redrive(await local.start(chain(state)))
    await local.settle()
    lost, *_, redriven = raw.requests[1:]
    assert len(raw.requests) > 3
    assert call_in(lost)[2] == call_in(redriven)[2]
    assert lost.headers["X-Amz-Client-Context"] is None or key_in_context(lost) == key_in_context(redriven)


def key_in_context(request):
    return json.loads(b64decode(request.headers["X-Amz-Client-Context"]))["custom"]["Idempotency-Key"]


@pytest.mark.parametrize(("is_reused", "requests"), [(False, 1), (True, 2)])
async def test_no_other_death_is_followed_by_another_request(local, raw, state, is_reused, requests):
    if is_reused:
        await local.run(chain(state))
        raw.requests.clear()
    raw.answer = lambda request: [CLOSE]
    assert (await local.run(chain(state))).error.endswith(("Http.Socket", "SdkClientException"))
    assert len(raw.requests) == requests


@pytest.mark.parametrize("sent", [reply(b"[1, 2]")[:-2], b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n"])
async def test_a_call_that_had_begun_to_be_answered_is_not_sent_again(local, raw, state, sent):
    await local.run(chain(state))
    raw.answer = lambda request: [sent, CLOSE]
    assert (await local.run(chain(state))).error.endswith(("Http.Socket", "SdkClientException"))
    assert len(raw.requests) == 2


async def test_the_engines_own_clients_get_past_more_dead_connections_than_they_have_retries(raw, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", raw.url)
    sqs = create_client(Session(), "sqs", CONFIG)
    await fill_pool(raw, asyncio.gather(*[asyncio.to_thread(sqs.list_queues) for _ in range(5)]), 5)
    raw.answer = lambda request: [RESET if request.is_on_reused else reply()]
    await asyncio.to_thread(sqs.list_queues)
    assert [request.is_on_reused for request in raw.requests] == [True, False]


@pytest.mark.parametrize(("idle", "is_reused"), [(10, True), (MAX_IDLE_SECONDS + 1, False), (-86_400, False)])
async def test_an_aws_client_leaves_a_connection_that_was_idle_for_long(local, raw, monkeypatch, idle, is_reused):
    await local.run(chain(task("lambda://tag")))
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + idle)
    await local.run(chain(task("lambda://tag")))
    assert raw.requests[1].is_on_reused is is_reused


@pytest.mark.skipif(not hasattr(socket, "TCP_KEEPIDLE"), reason="The option has this name on Linux.")
async def test_a_silent_connection_is_probed_before_a_nat_gateway_forgets_it(local, raw, state):
    await local.run(chain(state))
    sockets = (each for each in gc.get_objects() if isinstance(each, socket.socket) and each.fileno() >= 0)
    [connection] = (each for each in sockets if each.getsockname() == raw.requests[0].peer)
    assert connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) < 350
