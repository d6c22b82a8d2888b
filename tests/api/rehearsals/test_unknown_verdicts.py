"""What the recorded execution does not show, a rehearsal does not guess."""

import pytest

from tests.api.rehearsals.samples import FAILING, above, catching, polling, retrying
from tests.support.asl import chain, each, fail, parallel, passing, retry, task, wait

pytestmark = pytest.mark.anyio


def wide(state, name):
    return each(chain(**{f"Fill{name}": passing(Result=[0] * 60), name: state}))


UUID = passing(Parameters={"id.$": "States.UUID()"})
UNTOLD = {
    "a new task": (chain(A=task()), chain(A=task(), B=task("score")), "B would be called, and it was not then"),
    "a second call": (chain(A=task()), chain(A=task(), B=task()), "B would be called"),
    "another input": (chain(A=task()), chain(A=task(Parameters={"x": 1})), "another input"),
    "another resource": (chain(A=task()), chain(A=task("score")), "or resource"),
    "more retries": (retrying(1), retrying(2), "only 2 of its attempts are recorded"),
    "a retried Parallel": (chain(FAILING), chain(FAILING | {"Retry": retry()}), "once more"),
    "a branch that was cut off": (
        chain(FAILING),
        chain(parallel(catching(task("fail")), FAILING["Branches"][1])),
        "B was cut off",
    ),
    "more polls": (polling(2), polling(3), "only 2 of its attempts"),
    "chance": (chain(UUID), chain(passing(), UUID), "chance decides, such as at $.output.id"),
    "Maps within Maps": (
        chain(passing()),
        chain(passing(Result=[0] * 60), wide(wide(wide(passing(), "A"), "B"), "C")),
        "steps",
    ),
    "a loop": (
        chain(A=passing()),
        chain(A=passing(), W=wait(1), C=above(99)["States"]["Test"] | {"Default": "A"}, High=fail()),
        "steps",
    ),
}


@pytest.mark.parametrize(("old", "new", "reason"), UNTOLD.values(), ids=UNTOLD)
async def test_what_the_record_does_not_show_is_not_guessed(local, rehearse, old, new, reason):
    await local.run(old, 4)
    found = await rehearse(new)
    assert (found["verdict"], found["would_end"]) == ("unknown", None)
    assert reason in found["reason"]


async def test_an_execution_that_was_stopped_or_runs_cannot_be_told(api, local, rehearse):
    execution = await local.start(chain(wait(60)))
    assert (await rehearse(chain(wait(60)), executions=[execution]))["reason"] == "It has not ended."
    await api.post(f"/v1/executions/{execution}/stop")
    assert "Someone stopped it" in (await rehearse(chain(wait(60))))["reason"]


async def test_a_pause_is_no_obstacle_and_a_repair_is(api, local, rehearse):
    definition = chain(A=task(), B=task("fail"))
    await api.put("/v1/machines/m", json=definition)
    id = (await api.post("/v1/machines/m/executions", json={"breakpoints": ["B"]})).json()["id"]
    await local.settle()
    (await api.post(f"/v1/executions/{id}/resume")).raise_for_status()
    await local.settle()
    assert (await rehearse(definition))["verdict"] == "same"

    (await api.post(f"/v1/executions/{id}/states/B/skip")).raise_for_status()
    await local.settle()
    assert (await rehearse(definition))["verdict"] == "unknown"
