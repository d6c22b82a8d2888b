"""Answers and heartbeats reach a rehearsal when they reached the recorded execution."""

import pytest

from tests.support.asl import ask, chain, passing, retry, task, wait

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("seconds", "verdict", "end"), [(3600, "same", "SUCCEEDED"), (60, "different", "FAILED")])
async def test_an_answer_comes_as_late_as_it_did(local, rehearse, seconds, verdict, end):
    asking = ask(Parameters={"url.$": "$$.Task.CallbackUrl"})
    await local.start(chain(Ask=asking))
    await local.advance(100)
    await local.engine.callbacks.succeed(local.functions.tokens()[0], "yes")
    await local.settle()

    found = await rehearse(chain(First=passing(), Ask=asking | {"TimeoutSeconds": seconds}))

    assert (found["verdict"], found["would_end"]) == (verdict, end)


@pytest.mark.parametrize(
    ("end", "limits", "verdict"),
    [
        ("answer", {}, "same"),
        ("answer", {"HeartbeatSeconds": 45}, "same"),
        ("answer", {"HeartbeatSeconds": 10}, "unknown"),
        ("answer", {"TimeoutSeconds": 60}, "different"),
        ("silence", {}, "same"),
        ("silence", {"HeartbeatSeconds": 45}, "unknown"),
        ("silence", {"TimeoutSeconds": 60}, "different"),
        ("deadline", {}, "same"),
        ("deadline", {"TimeoutSeconds": 900}, "unknown"),
    ],
)
async def test_heartbeats_keep_a_wait_alive_as_they_did(local, rehearse, end, limits, verdict):
    asking = ask(HeartbeatSeconds=30, TimeoutSeconds=110 if end == "deadline" else 600)
    await local.start(chain(Ask=asking))
    [token] = local.functions.tokens()
    for _ in range(5):
        await local.advance(20)
        await local.engine.callbacks.heartbeat(token)
    if end == "answer":
        await local.engine.callbacks.succeed(token, "yes")
    await local.advance(60)
    assert (await rehearse(chain(Ask=asking | limits)))["verdict"] == verdict


async def test_an_activitys_claim_and_answer_reach_a_state_that_has_moved(local, rehearse):
    await local.engine.activities.create("work")
    work = task("arn:aws:states:us-east-1:000000000000:activity:work", TimeoutSeconds=60)
    await local.start(chain(Work=work))
    await local.advance(100)
    taken = await local.engine.activities.take("work", "worker", 0)
    await local.advance(30)
    await local.engine.callbacks.succeed(taken.token, "done")
    await local.settle()

    assert (await rehearse(chain(wait(1), passing(), Work=work)))["verdict"] == "same"
    assert (await rehearse(chain(Work=work | {"TimeoutSeconds": 20})))["would_end"] == "FAILED"


async def test_an_answer_can_come_between_two_attempts(local, rehearse):
    asking = ask(TimeoutSeconds=10, Retry=retry(IntervalSeconds=60))
    await local.start(chain(Ask=asking))
    await local.advance(30)
    await local.engine.callbacks.succeed(local.functions.tokens()[0], "yes")
    await local.settle()

    found = await rehearse(chain(wait(1), Ask=asking))
    assert (found["verdict"], found["would_end"]) == ("same", "SUCCEEDED")


async def test_nobody_knows_what_a_longer_wait_would_bring(local, rehearse):
    await local.run(chain(Ask=ask(TimeoutSeconds=60)))
    assert (await rehearse(chain(Ask=ask(TimeoutSeconds=30))))["verdict"] == "same"
    assert "wait for longer" in (await rehearse(chain(Ask=ask(TimeoutSeconds=90))))["reason"]
