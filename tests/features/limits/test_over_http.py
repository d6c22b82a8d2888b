"""Policies on the embedded runtime, against real HTTP servers."""

import asyncio
import socket
import time
from contextlib import ExitStack

import pytest

from stepwell.features.limits.policy import PROBE_SECONDS, Policy
from stepwell.features.tasks.secrets import Secrets
from tests.support.asl import ask, catch, chain, each, passing, retry, task
from tests.support.service import http_service

pytestmark = pytest.mark.anyio


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield [stack.enter_context(http_service()) for _ in range(2)]


async def put(local, *servers, **fields):
    await local.engine.services.put("brand", Policy(endpoints=[{"url": server.url} for server in servers], **fields))


async def test_weights_of_three_to_one_give_three_to_one(local, servers):
    endpoints = [{"url": servers[0].url + "/v2/", "weight": 3}, {"url": servers[1].url}]
    await local.engine.services.put("brand", Policy(endpoints=endpoints))
    result = await local.run(chain(each(chain(Find=task("service://brand/find?lang=zh")))), list(range(40)))
    assert result.output == list(range(40))
    assert [len(server.requests) for server in servers] == [30, 10]
    assert [server.requests[0].path for server in servers] == ["/v2/find?lang=zh", "/find?lang=zh"]


async def test_the_history_shows_each_attempts_endpoint(local, servers):
    await put(local, *servers)
    for server in servers:
        server.answer = lambda request: (500 if request.headers["Stepwell-Attempt"] == "1" else 200, {})
    result = await local.run(chain(task("service://brand/find", Retry=retry())))
    started = [
        event["taskStartedEventDetails"] for event in await local.history(result.id) if event["type"] == "TaskStarted"
    ]
    assert sorted(details["endpoint"] for details in started) == sorted(server.url for server in servers)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ({"code": 0}, None),
        ({"code": "0"}, None),
        ({}, None),
        ([1], None),
        ({"code": 4003}, "Service.4003"),
        ({"code": "禁售"}, "Service.禁售"),
    ],
)
async def test_an_error_code_in_a_good_reply_can_be_caught(local, service, reply, error):
    await put(local, service, error_code={"path": "$.code", "ok": [0]})
    service.answer = lambda request: (200, reply)
    find = task("service://brand", Catch=catch("Service.4003", "Service.禁售", to="Caught"), End=True)
    result = await local.run(chain(find, Caught=passing(InputPath="$.Error")))
    assert result.output == (error or reply)


async def test_an_error_code_fails_a_task_that_would_wait_for_a_callback(local, service):
    await put(local, service, error_code={"path": "$.code"})
    service.answer = lambda request: (200, {"code": 7})
    assert (await local.run(chain(ask(Resource="service://brand")))).error == "Service.7"


async def test_an_outage_is_sat_out(local, service):
    await put(local, service, breaker={"failures": 1, "open_seconds": 30})
    service.answer = lambda request: (503, {})
    executions = [await local.start(chain(task("service://brand", Retry=retry(MaxAttempts=1)))) for _ in range(20)]
    await local.advance(65)
    assert len(service.requests) == 3
    assert await local.waiting(executions[-1]) == [("S0", "breaker")]
    service.answer = lambda request: (200, {})
    await local.advance(40)
    assert {(await local.result(execution)).status for execution in executions} == {"SUCCEEDED"}


@pytest.mark.parametrize(("status", "pauses"), [(429, True), (503, True), (500, False)])
async def test_retry_after_holds_the_other_calls(local, service, status, pauses):
    await put(local, service)
    service.answer = lambda request: (status, {}, ("Retry-After", "30"))
    assert (await local.run(chain(task("service://brand")))).error == f"States.Http.StatusCode.{status}"
    service.answer = lambda request: (200, {})
    assert ((await local.run(chain(task("service://brand")))).seconds >= 30) == pauses


@pytest.fixture
def far_east(monkeypatch):
    monkeypatch.setenv("TZ", "CST-8")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("form", ["%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"])
async def test_a_date_in_retry_after_is_in_utc(local, service, far_east, form):
    await put(local, service)
    service.answer = lambda request: (429, {}, ("Retry-After", time.strftime(form, time.gmtime(time.time() + 200))))
    await local.run(chain(task("service://brand")))
    service.answer = lambda request: (200, {})
    assert 30 < (await local.run(chain(task("service://brand")))).seconds < 230


async def test_an_endpoint_that_fails_its_probe_gets_no_call(local, servers):
    await put(local, *servers, health={"path": "/ready"})
    servers[0].health = 503, {}
    await local.run(chain(each(chain(Find=task("service://brand")))), list(range(10)))
    assert [len(server.requests) for server in servers] == [0, 10]
    assert [server.probes for server in servers] == [["/ready"], ["/ready"]]


async def test_any_kind_of_task_can_be_put_under_a_service(local):
    await put(local, breaker={"failures": 1, "when_open": "fail"}, error_code={"path": "$.code"})
    assert (await local.run(chain(task(Service="brand")), {"code": 9})).error == "Service.9"


async def test_a_service_that_is_unknown_or_empty_is_named(local):
    result = await local.run(chain(task("service://brnd/find")))
    assert (result.error, result.cause) == (
        "Service.Unknown",
        "There is no service named brnd. PUT its policy to /v1/services/brnd.",
    )
    await put(local)
    assert (await local.run(chain(task("service://brand/find")))).error == "Service.NoEndpoints"


async def test_deleting_a_service_by_force_fails_the_calls_that_wait_for_it(local, service):
    await put(local, service, rate={"per_second": 0.001})
    first, second = [await local.start(chain(task("service://brand"))) for _ in range(2)]
    await local.engine.services.delete("brand", force=True)
    await local.advance(3)
    assert [(await local.result(execution)).error for execution in (first, second)] == [None, "Service.Unknown"]


async def test_only_the_endpoints_own_time_counts_against_a_probe(local, service, monkeypatch):
    async def slowly(*arguments):
        await asyncio.sleep(PROBE_SECONDS + 0.1)
        return await reveal(*arguments)

    reveal = Secrets.reveal
    monkeypatch.setattr(Secrets, "reveal", slowly)
    policy = Policy(endpoints=[{"url": service.url}], health={})
    await local.engine.services.put("shop", policy)
    await local.engine.services.handles.of("shop").probe_if_due(policy)
    assert [each.health for each in (await local.engine.services.state("shop", policy)).endpoints] == ["healthy"]


async def test_an_endpoint_that_never_answers_its_probe_is_unhealthy(local, monkeypatch):
    monkeypatch.setattr("stepwell.features.tasks.http.PROBE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        policy = Policy(endpoints=[{"url": f"http://127.0.0.1:{silent.getsockname()[1]}"}], health={})
        await local.engine.services.put("shop", policy)
        await local.engine.services.handles.of("shop").probe_if_due(policy)
    assert [each.health for each in (await local.engine.services.state("shop", policy)).endpoints] == ["unhealthy"]


@pytest.mark.stores("sqlite", "postgres")
async def test_a_batch_has_each_items_key_in_order_through_a_split(local, servers):
    servers[0].answer = lambda request: (422, {}) if 2 in request.json else (200, request.json)
    await put(local, servers[0], batch={"max_items": 4, "max_wait_ms": 10_000})
    item = chain(Ask=task("service://brand/ask", End=True, Catch=catch(to="Bad")), Bad=passing(Result="bad"))
    assert (await local.run(chain(each(item)), [0, 1, 2, 3])).output == [0, 1, "bad", 3]
    requests = servers[0].requests
    keys = [zip(one.json, one.headers["Stepwell-Idempotency-Keys"].split(","), strict=True) for one in requests]
    assert len({pair for pairs in keys for pair in pairs}) == 4
    assert len({request.headers["Idempotency-Key"] for request in requests}) == len(requests) == 5
