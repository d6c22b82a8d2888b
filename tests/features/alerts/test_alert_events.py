"""What each event tells, and how occurrences add up to messages."""

import json
from types import SimpleNamespace

import pytest

from stepwell.features.alerts.groups import MAX_REASONS
from stepwell.ports.queue import Outgoing
from tests.support.asl import chain, fail, parallel, passing, task, wait
from tests.support.local import DAY

pytestmark = pytest.mark.anyio

HELD = chain(Call=task("fail", OnFailure="hold"))


async def start_many(local, definition, inputs):
    await local.engine.machines.put("m", definition)
    ids = [(await local.engine.executions.start("m", input)).record.id for input in inputs]
    await local.settle()
    return ids


async def rows_of_alerts(local):
    return await local.runtime.storage.database.read("SELECT body FROM rows WHERE part LIKE 'alert#%'")


@pytest.mark.stores("sqlite", "postgres")
async def test_200_holds_are_a_few_messages_though_the_receiver_was_down(local, receiver):
    await receiver.put("held")
    receiver.is_down = True
    ids = await start_many(local, HELD, [{"card": "4111-secret"}] * 50)
    for _ in range(3):
        await local.advance(100)
        ids += await start_many(local, HELD, [{}] * 50)
    await local.advance(60)
    state = await receiver.state()
    assert (state["waiting"], state["sent"], state["error"]) == (200, 0, "The receiver answered 503.")
    receiver.is_down = False
    await local.advance(400)
    assert receiver.told("event", "machine", "state", "error", "count") == [
        ("held", "m", "Call", "Oops", count) for count in (50, 150)
    ]
    first = receiver.taken[0]
    assert {request.headers["Idempotency-Key"] for request in receiver.service.requests[:-1]} == {
        first.headers["Idempotency-Key"]
    }
    assert len(first.json["examples"]) == 5
    for example in first.json["examples"]:
        assert (example["id"] in ids, example["url"]) == (True, f"http://127.0.0.1:8083/#/executions/{example['id']}")
    state = await receiver.state()
    assert (state["waiting"], state["sent"], state["error"], bool(state["last_sent_at"])) == (0, 2, None, True)


async def test_what_is_reported_again_days_later_is_not_told_again(local, api, receiver):
    await receiver.put("held")
    execution = await local.start(HELD)
    await local.advance(3 * DAY)
    for method, action, body in [("POST", "revive", {}), ("PUT", "variables", {"variables": {"a": 1}})]:
        assert (await api.request(method, f"/v1/executions/{execution}/{action}", json=body)).is_success
        await local.advance(200)
    assert receiver.told("count") == [(1,)]
    assert (await api.post(f"/v1/executions/{execution}/states/Call/retry")).is_success
    await local.advance(200)
    assert receiver.told("count") == [(1,), (1,)], "it failed once more"


async def test_failures_and_timeouts_are_told_and_other_ends_are_not(local, api, receiver):
    await receiver.put("failed")
    await local.start(chain(parallel(chain(Deep=fail()))), machine="failing")
    await local.start(chain(Nap=wait(100)) | {"TimeoutSeconds": 5}, machine="slow")
    await local.start(chain(passing()))
    stopped = await local.start(chain(wait(100)))
    await api.post(f"/v1/executions/{stopped}/stop")
    await start_many(local, chain(wait(1)) | {"Concurrency": {"Key": "k", "WhenBusy": "skip"}}, [{}, {}])
    assert (await api.post("/v1/drafts/executions", json={"definition": chain(fail())})).is_success
    await local.advance(200)
    assert receiver.told("machine", "state", "error", "count") == [
        ("failing", "Deep", "Nope", 1),
        ("slow", "Nap", "States.Timeout", 1),
    ]


async def test_an_alert_covers_only_its_events_and_its_machine(local, receiver):
    await local.start(chain(passing()), machine="mine")
    await receiver.put("failed", machine="mine")
    await local.start(HELD, machine="mine")
    await local.start(chain(fail()), machine="mine")
    await local.start(chain(fail()), machine="other")
    await local.advance(60)
    assert receiver.told("event", "machine", "count") == [("failed", "mine", 1)]


async def test_many_different_errors_are_still_a_few_messages(local, receiver):
    await receiver.put("failed")
    await start_many(local, chain({"Type": "Fail", "ErrorPath": "$"}), [f"E{n}" for n in range(40)])
    await local.advance(60)
    assert receiver.told("count") == [(1,)] * MAX_REASONS + [(40 - MAX_REASONS,)]
    assert receiver.told("machine", "error")[-1] == (None, None)


async def test_a_message_that_is_always_refused_blocks_no_other_and_is_dropped_after_a_week(local, receiver):
    await receiver.put("failed")
    take = receiver.service.answer
    receiver.service.answer = lambda request: (400, b"") if request.json["machine"] == "bad" else take(request)
    await local.start(chain(fail()), machine="bad")
    await local.advance(100)
    await local.start(chain(fail()), machine="good")
    await local.advance(400)
    assert receiver.told("machine") == [("good",)]
    await local.jump(7 * DAY)
    state = await receiver.state()
    assert (state["dropped"], state["waiting"]) == (1, 0)


async def test_a_dead_letter_is_told_even_if_it_cannot_be_read(local, receiver):
    await receiver.put("dead_letter")
    local.runtime.consumer._keep_trying = True
    await local.runtime.queue.send([Outgoing("advance", '"not a message"')])
    await local.advance(600)
    assert receiver.taken == [], "it has tries left"
    await local.advance(1000)
    assert receiver.told("event", "machine", "count") == [("dead_letter", None, 1)]
    assert receiver.taken[0].json["examples"][0]["url"].endswith("/#/executions/dead-letters")


async def test_an_open_breaker_and_its_backlog_are_each_told_once_an_outage(local, api, receiver):
    await receiver.put("breaker_open", "backlog", after_seconds=300, group_seconds=1)
    gpu = SimpleNamespace(status=503)
    take = receiver.service.answer
    receiver.service.answer = lambda request: (gpu.status, {}) if request.path == "/gpu" else take(request)
    await api.put("/v1/services/gpu", json={"breaker": {"failures": 1, "open_seconds": 3600}})
    definition = chain(task(f"{receiver.service.url}/gpu", Service="gpu"))
    for outage in (1, 2):
        gpu.status = 503
        await local.start(definition)
        await start_many(local, definition, [{}] * 3)
        for seconds in (60, 60, 1):
            await local.jump(seconds)
        assert receiver.told("event", "count")[2 * outage - 2 :] == [("breaker_open", 1)]
        for seconds in (240, 60, 60, 1):
            await local.jump(seconds)
        assert receiver.told("event", "count") == [("breaker_open", 1), ("backlog", 3)] * outage
        gpu.status = 200
        await api.post("/v1/services/gpu/reset")
        await local.advance(5)
        await local.jump(60)
    assert receiver.taken[0].json["examples"] == [{"id": "gpu", "url": "http://127.0.0.1:8083/#/services/gpu"}]


async def test_each_overdue_review_is_told_once(local, api, receiver):
    await receiver.put("review_overdue", after_seconds=600)
    definition = chain(Check=task("review://brand"))
    await start_many(local, definition, [{}] * 105)
    [answered] = (await api.get("/v1/reviews?limit=1")).json()["items"]
    await api.post(answered["callback_url"], json={"output": 1})
    await local.advance(500)
    later = await local.start(definition)
    for _ in range(4):
        await local.advance(60)
    assert receiver.told("event", "machine", "state", "count") == [("review_overdue", "m", "Check", 104)]
    for _ in range(12):
        await local.advance(60)
    assert receiver.told("count") == [(104,), (1,)]
    assert receiver.taken[1].json["examples"][0]["id"] == later


async def test_its_rows_hold_no_data_and_go_with_it(local, api, receiver):
    await receiver.put("failed")
    receiver.is_down = True
    await local.start(chain({"Type": "Fail", "Error": "E", "CausePath": "$.card"}), {"card": "4111-private"})
    stored = await rows_of_alerts(local)
    await local.advance(70)
    stored += await rows_of_alerts(local)
    assert (len(stored), "4111" in json.dumps(stored)) == (3, False)
    assert (await api.delete("/v1/alerts/ops")).status_code == 204
    await local.advance(70)
    assert await rows_of_alerts(local) == []


async def test_receipts_expire(local, receiver):
    await receiver.put("failed")
    await start_many(local, chain(fail()), [{}] * 20)
    await local.advance(9 * DAY)
    assert len(await rows_of_alerts(local)) == 21
    for _ in range(16):
        await local.advance(60)
    assert len(await rows_of_alerts(local)) == 1


async def test_with_no_alert_nothing_is_written(local):
    await local.start(chain(fail()))
    assert (await local.settle(), await rows_of_alerts(local)) == (None, [])


async def test_a_review_that_a_pause_held_back_is_overdue_in_its_own_time(local, receiver):
    await receiver.put("review_overdue", after_seconds=600)
    paused, _ = await start_many(local, chain(wait(10), Check=task("review://brand")), [{}, {}])
    await local.engine.controls.pause(paused)
    for minute in range(40):
        if minute == 20:
            await local.engine.controls.resume(paused)
        await local.advance(60)
    assert receiver.told("count") == [(1,), (1,)]


async def test_a_redrive_does_not_tell_of_a_failure_that_is_older_than_the_alert(local, receiver):
    failed = await local.run(chain(task("fail")))
    await local.advance(3600)
    await receiver.put("failed")
    local.functions.add(fail=lambda event: "mended")
    await local.engine.controls.redrive(failed.id)
    await local.advance(120)
    assert ((await local.result(failed.id)).status, receiver.taken) == ("SUCCEEDED", [])
