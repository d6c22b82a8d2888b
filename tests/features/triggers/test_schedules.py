from datetime import datetime

import pytest

from tests.support.asl import chain, fail, passing, wait
from tests.support.local import DAY, open_local

pytestmark = pytest.mark.anyio


class Calendar:
    def __init__(self, local, api):
        self.local, self.api = local, api

    async def put(self, definition=None, trigger=None, **schedule):
        await self.local.engine.machines.put("m", definition or chain(passing()))
        reply = await self.api.put("/v1/triggers/t", json={"machine": "m", "schedule": schedule} | (trigger or {}))
        await self.local.settle()
        return reply

    async def executions(self):
        query = {"label": "trigger:t", "limit": 1000}
        return sorted((await self.api.get("/v1/executions", params=query)).json()["items"], key=lambda one: one["name"])

    async def times(self):
        return [execution["name"].removeprefix("t-") for execution in await self.executions()]

    async def minutes(self):
        return [int(time[11:13]) for time in await self.times()]

    async def state(self):
        return (await self.api.get("/v1/triggers/t")).json()["state"]

    def set_clock(self, time):
        self.local.clock.ms = int(datetime.fromisoformat(time).timestamp() * 1000)


@pytest.fixture
def calendar(local, api):
    return Calendar(local, api)


@pytest.mark.stores("sqlite", "rows", "postgres")
async def test_each_time_starts_once_however_often_it_is_put(calendar):
    for _ in range(3):
        await calendar.put(trigger={"input": {"full": True}}, every_seconds=60)
        await calendar.local.advance(70)
    first, *_ = executions = await calendar.executions()
    assert [one["started_at"][11:] for one in executions] == ["08:01:00.000Z", "08:02:00.000Z", "08:03:00.000Z"]
    assert (first["name"], (await calendar.local.result(first["id"])).output) == ("t-20270115T080100Z", {"full": True})
    state = await calendar.state()
    assert ([time[14:16] for time in state["next_at"]], state["schedule"]["started"]) == (
        ["04", "05", "06", "07", "08"],
        3,
    )
    assert (await calendar.api.delete("/v1/triggers/t")).status_code == 204
    await calendar.local.advance(600)
    assert (len(await calendar.times()), await calendar.local.settle()) == (3, None)


@pytest.mark.stores("postgres")
async def test_two_processes_start_each_time_once(calendar, data_place):
    await calendar.put(every_seconds=60, overlap="allow")
    async with open_local(data_place, calendar.local.clock) as other:
        for _ in range(3):
            calendar.local.clock.ms += 90_000
            for local in (other, calendar.local):
                await local.engine.schedules.wake("t")
                await local.settle()
    assert await calendar.minutes() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("start", "times"),
    [
        ("2027-03-27T00:00Z", ["20270327T013000Z", "20270328T010000Z", "20270329T003000Z"]),
        ("2027-10-30T00:00Z", ["20271030T003000Z", "20271031T003000Z", "20271101T013000Z"]),
    ],
    ids=["skipped", "repeated"],
)
async def test_a_daily_time_runs_once_on_the_day_that_the_clocks_change(calendar, start, times):
    calendar.set_clock(start)
    await calendar.put(cron="30 2 * * *", timezone="Europe/Berlin")
    await calendar.local.advance(3 * DAY - 3600)
    assert await calendar.times() == times


async def test_it_is_not_due_again_from_within_the_repeated_hour(calendar):
    calendar.set_clock("2027-10-31T01:10Z")
    reply = await calendar.put(cron="30 2 * * *", timezone="Europe/Berlin")
    assert reply.json()["state"]["next_at"][0] == "2027-11-01T01:30:00.000Z"


@pytest.mark.parametrize(("fields", "count"), [({}, 6), ({"catch_up_seconds": 0}, 0), ({"catch_up_seconds": 7200}, 12)])
async def test_after_a_day_of_suspension_only_recent_times_start(calendar, fields, count):
    await calendar.put(cron="*/10 * * * *", overlap="allow", **fields)
    await calendar.local.jump(DAY + 300)
    assert len(await calendar.times()) == count
    await calendar.local.advance(300)
    assert (await calendar.times())[count:] == ["20270116T081000Z"]


async def test_it_goes_on_after_the_clock_was_far_ahead(calendar):
    await calendar.put(every_seconds=60, catch_up_seconds=0)
    await calendar.local.jump(365 * DAY)
    await calendar.local.jump(-365 * DAY)
    await calendar.local.advance(130)
    assert (await calendar.times())[:2] == ["20270115T080100Z", "20270115T080200Z"]


@pytest.mark.parametrize(
    ("overlap", "started"),
    [
        ("skip", ["01:00", "03:00", "05:00"]),
        ("queue", ["01:00", "02:30", "04:00"]),
        ("allow", [f"0{n}:00" for n in range(1, 6)]),
    ],
)
async def test_overlap(calendar, overlap, started):
    await calendar.put(chain(wait(90)), every_seconds=60, overlap=overlap)
    await calendar.local.advance(301)
    assert [execution["started_at"][14:19] for execution in await calendar.executions()] == started


async def test_times_that_pass_during_a_pause_are_not_made_up(calendar):
    await calendar.put(trigger={"paused": True}, every_seconds=60)
    await calendar.local.advance(150)
    assert (await calendar.state())["next_at"] == []
    await calendar.put(every_seconds=60)
    await calendar.local.advance(60)
    assert await calendar.minutes() == [3]


@pytest.mark.parametrize(("overlap", "at_once", "at_last"), [("skip", 1, 1), ("queue", 1, 4), ("allow", 4, 4)])
async def test_a_backfill_obeys_overlap(calendar, overlap, at_once, at_last):
    await calendar.put(chain(wait(10)), {"paused": True}, cron="@daily", overlap=overlap)
    body = {"from": "2027-01-12T00:00:00Z", "to": "2027-02-01T00:00:00Z"}
    reply = await calendar.api.post("/v1/triggers/t/backfill", json=body)
    assert (reply.status_code, reply.json()["times"]) == (202, 4)
    await calendar.local.settle()
    assert len(await calendar.times()) == at_once
    await calendar.local.advance(100)
    assert len(await calendar.times()) == at_last


async def test_times_that_queue_behind_a_long_run_leave_room_for_a_backfill(calendar, monkeypatch):
    monkeypatch.setattr("stepwell.features.triggers.schedules.MAX_STRETCHES", 3)
    await calendar.put(chain(wait(30 * DAY)), cron="@daily", overlap="queue")
    await calendar.local.advance(5 * DAY)
    body = {"from": "2027-01-12T00:00:00Z", "to": "2027-01-13T00:00:00Z"}
    assert (await calendar.api.post("/v1/triggers/t/backfill", json=body)).status_code == 202
    assert (await calendar.state())["schedule"]["queued"] == 4 + 2


@pytest.mark.parametrize("action", ["redrive", "restart"])
async def test_a_run_by_hand_obeys_overlap_and_holds_back_the_schedule(calendar, action):
    await calendar.put(chain(wait(50), wait(50), fail()), every_seconds=60)
    await calendar.local.advance(70)
    [first] = await calendar.executions()
    await calendar.local.engine.controls.stop(first["id"])
    await calendar.local.advance(60)
    url = f"/v1/executions/{first['id']}/{action}"
    assert (await calendar.api.post(url)).status_code == 409
    await calendar.local.advance(100)
    assert (await calendar.api.post(url)).is_success
    await calendar.local.advance(75)
    assert sorted(set(await calendar.minutes())) == [1, 2]


async def test_a_start_that_is_refused_is_shown_and_the_schedule_goes_on(calendar):
    await calendar.put(every_seconds=60)
    await calendar.api.delete("/v1/machines/m")
    await calendar.local.advance(60)
    assert "no machine" in (await calendar.state())["error"]
    await calendar.local.engine.machines.put("m", chain(passing()))
    await calendar.local.advance(60)
    assert (await calendar.minutes(), (await calendar.state())["error"]) == ([2], None)


@pytest.mark.parametrize(
    ("schedule", "path", "words"),
    [
        ({"cron": "0 2 * *"}, "$.schedule.cron", "4 field"),
        ({"cron": "61 2 * * *"}, "$.schedule.cron", "minute"),
        ({"cron": "0 0 31 2 *"}, "$.schedule.cron", "day-of-month"),
        ({"cron": "0 2 * * *", "timezone": "Europe/Berlim"}, "$.schedule.timezone", "Europe/Berlin"),
        ({"cron": "0 2 * * *", "timezone": "../etc/passwd"}, "$.schedule.timezone", "not a time zone"),
        ({"every_seconds": 0}, "$.schedule.every_seconds", "at least 1"),
        ({}, "$.schedule", "either"),
    ],
)
async def test_a_bad_schedule_is_refused(calendar, schedule, path, words):
    [fault] = (await calendar.put(**schedule)).json()["errors"]
    assert (fault["path"], words in fault["message"]) == (path, True), fault


async def test_a_trigger_that_could_start_nothing_is_refused(calendar):
    keyed = chain(passing()) | {"Concurrency": {"Key.$": "$.sku"}}
    replies = [await calendar.put(keyed, trigger, every_seconds=1) for trigger in ({"machine": "m:live"}, {})]
    assert [reply.json()["errors"][0]["path"] for reply in replies] == ["$.machine", "$.input"]
