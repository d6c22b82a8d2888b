"""Filing, listing, and leaving the list."""

import json
from unittest.mock import AsyncMock

import pytest

from stepwell.features.reviews.queues import ReviewQueues
from tests.support.asl import catch, chain, each, fail, parallel, passing, retry, task, wait
from tests.support.local import DAY

pytestmark = pytest.mark.anyio


def review(**fields):
    return task("review://brand", **fields)


async def test_a_review_is_listed_until_a_plain_post_answers_it(desk, local):
    execution = await local.start(chain(Check=review()), {"sku": "A1"})
    [listed] = await desk.listed(queue="brand")
    assert (listed["execution"], listed["input"], listed["title"]) == (execution, {"sku": "A1"}, "Check")
    assert await local.waiting(execution) == [("Check", "review")]
    assert await desk.listed(queue="other") == []

    assert (await desk.post(listed["callback_url"], json={"output": {"ok": True}})).status_code == 200
    assert await desk.listed() == []
    assert (await desk.get(f"/v1/reviews/{listed['id']}")).status_code == 410
    await local.settle()
    assert (await local.result(execution)).output == {"ok": True}


ITEM = {"title": "水壶", "fields": {"price": 9.5}, "images": ["https://img.example/1.jpg"], "choices": ["yes", "no"]}
MISSHAPEN = {"title": 7, "images": ["javascript:alert(1)"], "choices": ["a\nb"], "approvals": 3, "fields": []}


@pytest.mark.parametrize(
    ("input", "title", "fields", "images", "choices"),
    [
        (ITEM, "水壶", {"price": "9.5"}, ITEM["images"], ["yes", "no"]),
        ([1, None], "S0", {"input": "[1,null]"}, [], []),
        ("x" * 20_000, "S0", {"input": "x" * 3999 + "…"}, [], []),
        (
            MISSHAPEN,
            "S0",
            {
                "title": "7",
                "images": '["javascript:alert(1)"]',
                "choices": '["a\\nb"]',
                "approvals": "3",
                "fields": "[]",
            },
            [],
            [],
        ),
        (
            ITEM | {"images": [None, "http://x/1"], "choices": "yes"},
            "水壶",
            {"images": '[null,"http://x/1"]', "choices": "yes", "price": "9.5"},
            ["http://x/1"],
            [],
        ),
    ],
    ids=["whole", "list", "long", "misshapen", "misshapen beside fields"],
)
async def test_any_input_makes_an_item(desk, local, input, title, fields, images, choices):
    await local.start(chain(review()), input)
    [item] = await desk.listed()
    assert (item["input"], item["title"], item["images"], item["choices"]) == (input, title, images, choices)
    assert {field["name"]: field["value"] for field in item["fields"]} == fields
    assert item["approvals_needed"] == 1
    assert (await desk.get(item["callback_url"])).status_code == 200


async def test_pages_run_oldest_first_through_one_queue_or_all(desk, local):
    for number in range(12):
        await local.start(chain(task("review://品牌" if number % 3 else "review://legal")), number)
        await local.advance(1)

    async def inputs(**query):
        page = (await desk.get("/v1/reviews", params={"limit": 4, **query})).json()
        assert 0 < len(page["items"]) <= 4
        rest = await inputs(**query | {"cursor": page["next"]}) if page["next"] else []
        return [item["input"] for item in page["items"]] + rest

    assert await inputs() == list(range(12))
    assert await inputs(queue="legal") == [0, 3, 6, 9]
    assert await desk.counts() == {"legal": 4, "品牌": 8}


async def test_a_page_of_large_inputs_ends_early(desk, local):
    await local.start(chain(each(chain(Check=review()))), [letter * 600_000 for letter in "ab"])
    page = (await desk.get("/v1/reviews")).json()
    items = [*page["items"], *await desk.listed(cursor=page["next"])]
    assert (len(page["items"]), sorted(item["input"][0] for item in items)) == (1, ["a", "b"])


@pytest.mark.parametrize(
    ("path", "status"),
    [("?queue=a%23b", 422), ("?queue=", 422), ("?cursor=%00", 422), ("?limit=0", 422), ("/x", 404), ("/%00", 404)],
)
async def test_bad_requests(desk, path, status):
    assert (await desk.get(f"/v1/reviews{path}")).status_code == status


async def test_a_timeout_can_be_caught_to_escalate(desk, local):
    first = review(TimeoutSeconds=2 * DAY, Catch=catch("States.Timeout", to="Senior", ResultPath=None), End=True)
    await local.start(chain(first, Senior=task("review://senior")), {"sku": "A1"})
    [late] = await desk.listed()
    await local.advance(2 * DAY - 1)
    assert await desk.counts() == {"brand": 1}
    await local.advance(1)
    assert [(item["queue"], item["input"]) for item in await desk.listed()] == [("senior", {"sku": "A1"})]
    assert (await desk.act("answer", late, "ann", output=1)).status_code == 410
    assert (await desk.post(late["callback_url"], json={"output": 1})).status_code == 410


async def _pass_time(desk, execution, local):
    await local.advance(60)


def _control(action):
    async def act(desk, execution, local):
        body = {"error": "No", "cause": "by hand"} if action.endswith("fail") else {}
        reply = await desk.post(f"/v1/executions/{execution}/{action}", json=body)
        assert reply.status_code == 200, reply.text
        await local.settle()

    return act


ENDINGS = {
    "timed out": (chain(review(TimeoutSeconds=60)), _pass_time),
    "held": (chain(review(TimeoutSeconds=60, OnFailure="hold")), _pass_time),
    "expired": (chain(review()) | {"TimeoutSeconds": 60}, _pass_time),
    "sibling failed": (chain(parallel(chain(Check=review()), chain(W=wait(60), F=fail()))), _pass_time),
    "no checkpoints": (
        chain(review(TimeoutSeconds=60, Catch=catch(to="S1")), task(), task()) | {"Checkpoint": "wait"},
        _pass_time,
    ),
    "stopped": (chain(parallel(chain(Check=review()))), _control("stop")),
    "skipped": (chain(review(), wait(DAY)), _control("states/S0/skip")),
    "failed by hand": (chain(review()), _control("states/S0/fail")),
}


@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_review_that_ends_in_any_way_leaves_no_row(desk, local, ending):
    definition, end = ENDINGS[ending]
    execution = await local.start(definition)
    [listed] = await desk.listed()
    await end(desk, execution, local)
    assert await local.engine.reviews.queues.count("brand", 10) == 0  # Before a list could tidy up.
    assert (await desk.post(listed["callback_url"], json={"output": 1})).status_code == 410
    assert (await desk.act("claim", listed, "ann")).status_code == 410


async def test_rows_that_a_crash_left_behind_are_neither_listed_nor_counted(desk, local, monkeypatch):
    await local.start(chain(each(chain(Check=review(TimeoutSeconds=60)))), list(range(9)))
    await local.advance(1)
    survivor = await local.start(chain(review()))

    with monkeypatch.context() as patch:
        patch.setattr(ReviewQueues, "remove", AsyncMock())  # As if each worker died just after its commit.
        await local.advance(600)
    assert await local.engine.reviews.queues.count("brand", 100) == 10
    assert [item["execution"] for item in await desk.listed(limit=2)] == [survivor]
    assert await desk.counts() == {"brand": 1}


async def test_a_retry_after_a_timeout_is_the_same_review_and_one_after_an_answer_is_new(desk, local):
    execution = await local.start(chain(review(TimeoutSeconds=60, Retry=retry(MaxAttempts=5)), passing()))
    [first] = await desk.listed()
    await desk.act("claim", first, "ann")
    await local.advance(70)
    [again] = await desk.listed()
    assert (again["id"], again["claim"]["reviewer"]) == (first["id"], "ann")

    assert (await desk.act("answer", first, "ann", error="Unsure")).status_code == 200
    assert await desk.listed() == []
    await local.advance(5)
    [fresh] = await desk.listed()
    assert (await desk.act("answer", fresh, "bob", output="fine")).status_code == 200
    await local.settle()
    assert (await local.result(execution)).output == "fine"


async def test_a_redrive_files_the_review_again(desk, local):
    execution = await local.start(chain(review(TimeoutSeconds=60)))
    [old] = await desk.listed()
    await local.advance(60)
    await _control("redrive")(desk, execution, local)
    [new] = await desk.listed()
    assert [(await desk.act("answer", one, "ann", output=1)).status_code for one in (old, new)] == [410, 200]


@pytest.mark.parametrize(
    ("resource", "fault"),
    [
        ("review://", "1 to 80"),
        ("review://a/b", "1 to 80"),
        ("review://q?approvals=21", "from 1 to 20"),
        ("review://q?aprovals=2", "approvals=N"),
        ("review://q?notify=https://hooks.example/a&approvals=2", "in order"),
        ("review://q?notify=ann@shop.example", "SNS topic"),
        ("review://q?notify=https://", "a host"),
    ],
)
async def test_a_bad_resource_is_refused(desk, resource, fault):
    [error] = (await desk.put("/v1/machines/m", json=chain(task(resource)))).json()["errors"]
    assert error["path"] == "$.States.S0.Resource"
    assert fault in error["message"]


async def test_an_express_machine_cannot_wait_for_a_review(desk):
    request = {"definition": json.dumps(chain(review())), "type": "EXPRESS"}
    headers = {"X-Amz-Target": "AWSStepFunctions.ValidateStateMachineDefinition"}
    [diagnostic] = (await desk.post("/", json=request, headers=headers)).json()["diagnostics"]
    assert "wait for a review" in diagnostic["message"]


async def test_a_paused_execution_keeps_its_review_and_the_answer(desk, local):
    execution = await local.start(chain(review(), task()))
    await _control("pause")(desk, execution, local)
    [listed] = await desk.listed()
    assert (await desk.act("answer", listed, "ann", output="fine")).status_code == 200
    await local.settle()
    assert (await desk.listed(), local.functions.calls) == ([], [])
    await _control("resume")(desk, execution, local)
    assert (await local.result(execution)).output == "fine"


async def test_a_review_that_misses_its_deadline_has_timed_out(local, api):
    await local.start(chain(task("review://q", DeadlineSeconds=10)))
    [review] = (await api.get("/v1/reviews")).json()["items"]
    await local.advance(20)
    assert (await api.get(f"/v1/reviews/{review['id']}/outcome")).json()["how"] == "timed_out"
