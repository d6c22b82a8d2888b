"""The request itself: what it refuses, when it gives up, and that it stores nothing."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from stepwell.api import create_app
from stepwell.kernel.stepper import Stepper
from tests.api.rehearsals.samples import BIG, scoring
from tests.support.asl import chain, each, passing, task, wait

pytestmark = pytest.mark.anyio


@pytest.mark.stores("sqlite")
async def test_a_rehearsal_writes_nothing(local, rehearse, tmp_path):
    def stored():
        with closing(sqlite3.connect(tmp_path / "data/stepwell.db")) as database:
            return list(database.iterdump())

    slow = each(chain(Nap=wait(3600), Echo=task()), ToleratedFailureCount=1)
    await local.run(chain(slow), [BIG, BIG])
    before = stored()
    found = await rehearse(chain(slow, passing(Parameters={"all.$": "$"})))
    assert (found["verdict"], stored()) == ("different", before)


async def test_it_stops_when_its_client_has_gone(local, monkeypatch):
    await local.run(scoring(), list(range(20, 60)))
    run, steps, incoming = Stepper.run, [], asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": json.dumps({"version": 1}).encode()})

    async def counting(*arguments, **options):
        steps.append(1)
        if len(steps) == 5:
            incoming.put_nowait({"type": "http.disconnect"})
        return await run(*arguments, **options)

    monkeypatch.setattr(Stepper, "run", counting)
    scope = {"type": "http", "method": "POST", "path": "/v1/machines/m/rehearsals", "query_string": b""}
    scope |= {"headers": [(b"host", b"127.0.0.1")], "client": ("127.0.0.1", 1), "scheme": "http"}
    await create_app(local.engine, None)(scope, incoming.get, asyncio.Queue().put)
    assert 5 <= len(steps) < 10


async def test_what_a_request_has_no_time_for_cannot_be_told(local, rehearse, monkeypatch):
    await local.run(chain(task()))
    monkeypatch.setattr("stepwell.api.rehearsals._TIMEOUT_SECONDS", 0)
    assert "ran out of time" in (await rehearse(chain(task())))["reason"]


@pytest.mark.stores("sqlite")
async def test_a_rehearsed_definition_is_not_stored(local, rehearse, tmp_path):
    await local.run(chain(passing()))
    assert (await rehearse(chain(passing(Result="private"))))["verdict"] == "different"
    assert not any(b"private" in file.read_bytes() for file in (tmp_path / "data").glob("stepwell.db*"))


async def test_bad_requests(api, local):
    await local.run(chain(passing()))
    other = await local.start(chain(passing()), machine="other")
    for body, status in [
        ({}, 422),
        ({"definition": {"StartAt": "Nowhere"}}, 422),
        ({"version": 2}, 404),
        ({"version": 1, "executions": ["nothing"]}, 404),
        ({"version": 1, "executions": [other]}, 422),
    ]:
        assert (await api.post("/v1/machines/m/rehearsals", json=body)).status_code == status, body
