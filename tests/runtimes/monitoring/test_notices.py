"""Telling a webhook of executions' ends."""

import threading
from queue import Queue

import pytest

from stepwell.ports.queue import MAX_RECEIVES
from tests.support.asl import chain, each, task, wait
from tests.support.command import server, stepwell
from tests.support.webhooks import SECRET, is_signed

pytestmark = pytest.mark.anyio


def told(service, field):
    return [request.json[field] for request in service.requests]


async def test_each_end_of_an_execution_is_told_once_and_no_branchs(observed, service):
    async with observed(publish_ends_to=service.url) as local:
        id = await local.start(chain(wait(2), each(chain(Item=task()))), ["private"], name="one", labels={"sku": "壶"})
        await local.advance(2)
        await local.api.post(f"/v1/executions/{await local.start(chain(wait(60)))}/stop")
        await local.run(chain(wait(60)) | {"TimeoutSeconds": 5})
        await local.advance(100)
    assert told(service, "status") == ["SUCCEEDED", "ABORTED", "TIMED_OUT"]
    assert service.requests[0].json == {
        "id": service.requests[0].headers["Idempotency-Key"],
        "type": "execution.ended",
        "execution": id,
        "name": "one",
        "machine": "m",
        "version": 1,
        "status": "SUCCEEDED",
        "error": None,
        "labels": {"sku": "壶"},
        "started": "2027-01-15T08:00:00.000Z",
        "stopped": "2027-01-15T08:00:02.000Z",
        "redrives": 0,
    }


async def test_the_end_after_a_redrive_is_a_new_notice(observed, service):
    async with observed(publish_ends_to=service.url) as local:
        failed = await local.run(chain(task("lambda://fail")))
        local.functions.add(fail=lambda event: "mended")
        await local.api.post(f"/v1/executions/{failed.id}/redrive")
        await local.advance(3600)
    assert (told(service, "error"), told(service, "redrives")) == (["Oops", None], [0, 1])
    assert len(set(told(service, "id"))) == 2


async def test_a_redrive_tells_of_an_end_that_nobody_had_told_yet(observed, service):
    async with observed(publish_ends_to=service.url) as local:
        id = await local.start(chain(wait(60)))
        for action in ("stop", "redrive"):  # No worker runs between them.
            await local.api.post(f"/v1/executions/{id}/{action}")
        await local.advance(3600)
    assert sorted(told(service, "status")) == ["ABORTED", "SUCCEEDED"]


async def test_a_notice_that_is_not_taken_comes_again_and_at_last_can_be_replayed(observed, service, caplog):
    service.answer = lambda request: (500, "hush")
    async with observed(publish_ends_to=f"{service.url}/hush?key=hush") as local:
        assert (await local.run(chain(task()))).status == "SUCCEEDED"
        await local.advance(3600)
        assert (len(service.requests), (await local.scrape())["dead_letters",]) == (MAX_RECEIVES, 1)
        service.answer = lambda request: (200, b"thanks")
        await local.api.post("/v1/dead-letters/replay")
        await local.advance(3600)
    assert (len(service.requests), len(set(told(service, "id")))) == (MAX_RECEIVES + 1, 1)
    assert ("StatusCode.500" in caplog.text, "hush" in caplog.text) == (True, False)


async def test_a_webhook_outside_the_allow_list_is_not_called(observed, service, monkeypatch, caplog):
    monkeypatch.setenv("STEPWELL_ALLOWED_HOSTS", "10.0.0.0/8")
    async with observed(publish_ends_to=service.url) as local:
        await local.run(chain(task()))
    assert (service.requests, "States.Http.AddressRefused" in caplog.text) == ([], True)


def test_a_notice_outlives_a_server_that_is_killed_while_it_tells(tmp_path, service):
    heard, killed = Queue(), threading.Event()
    service.answer = lambda request: (heard.put(request.json), killed.wait(), (200, {}))[-1]
    with server(tmp_path, STEPWELL_PUBLISH_ENDS_TO=service.url) as client:
        client.put("/v1/machines/m", json=chain({"Type": "Pass"}))
        id = client.post("/v1/machines/m/executions", json={"input": {}}).json()["id"]
        first = heard.get(timeout=60)
    killed.set()
    with server(tmp_path, STEPWELL_PUBLISH_ENDS_TO=service.url):
        assert (first["execution"], heard.get(timeout=60)) == (id, first)


def test_a_target_that_is_neither_a_url_nor_a_topic_is_refused(tmp_path):
    ended = stepwell("serve", "--port", 0, "--data", tmp_path, STEPWELL_PUBLISH_ENDS_TO="hooks.example/hush")
    assert (ended.returncode, "STEPWELL_PUBLISH_ENDS_TO must be" in ended.stderr) == (2, True)
    assert "hush" not in ended.stderr


async def test_a_notice_is_signed_if_there_is_a_secret(observed, service, monkeypatch):
    monkeypatch.setenv("STEPWELL_NOTICE_SECRET", SECRET)
    async with observed(publish_ends_to=service.url) as local:
        await local.run(chain(task()))
    [request] = service.requests
    assert (is_signed(request.headers, request.json), "." in request.headers["webhook-id"]) == (True, False)


def test_a_secret_that_cannot_sign_is_refused(tmp_path):
    ended = stepwell("serve", "--port", 0, "--data", tmp_path, STEPWELL_NOTICE_SECRET="hush")
    assert (ended.returncode, "STEPWELL_NOTICE_SECRET cannot" in ended.stderr, "hush" in ended.stderr) == (
        2,
        True,
        False,
    )


async def test_a_stop_in_a_restored_copy_is_not_told(observed, service):
    async with observed(publish_ends_to=service.url) as local:
        for error in ("Stepwell.Restored", "Other"):
            await local.engine.controls.stop(await local.start(chain(wait(60))), error)
        await local.advance(100)
    assert told(service, "error") == ["Other"]
