import asyncio
import threading
import time

import pytest

from tests.support.asl import chain, each, passing, task

pytestmark = pytest.mark.anyio


def summing(count):
    return f"{{% $sum([1..{count}].($ * 2)) %}}"


def jsonata(*states):
    return chain(*states) | {"QueryLanguage": "JSONata"}


HEAVY = {
    "a selector": (jsonata(each(chain(Item=passing()), Items="{% [1..30] %}", ItemSelector={"n": summing(6000)})), 1),
    "many states": (jsonata(*(passing(Output=summing(15_000)) for _ in range(12))), 1),
    "one expression": (jsonata(passing(Output=summing(60_000))), 1),
    "one pattern": (jsonata(passing(Output="{% $contains($pad('', 60, 'a') & '!', /^(a|aa)+$/) %}")), 1),
    "many modest steps": (jsonata(passing(Output=summing(1500))), 200),
}


@pytest.mark.parametrize("kind", HEAVY)
async def test_another_machine_is_served_during_heavy_work(local, service, monkeypatch, kind):
    definition, count = HEAVY[kind]
    await local.run(chain(task(service.url)))
    await local.run(jsonata(passing(Output=summing(1))))
    await local.engine.machines.put("heavy", definition)
    await local.engine.machines.put("light", chain(task(service.url)))
    heavy = await asyncio.gather(*(local.engine.executions.start("heavy", {}) for _ in range(count)))
    light, _ = await local.engine.executions.start("light", {})
    # The order of the steps, and not of their commits, which a slow disk could hold up.
    stepped, run = [], local.engine.ports.scheduler.run

    async def noting(machine, compute):
        result = await run(machine, compute)
        stepped.append(machine)
        return result

    async def watch():
        assert (await local.engine.executions.get(light.id, 60)).status == "SUCCEEDED"
        return [await local.engine.executions.get(each.record.id, 60) for each in heavy][-1]

    monkeypatch.setattr(local.engine.ports.scheduler, "run", noting)
    ended = await local.runtime.consume_during(watch())
    assert stepped.index("light") < count, "the heavy steps were all over before the light one"
    assert ended.status == ("FAILED" if kind == "one pattern" else "SUCCEEDED")


async def test_a_long_step_gives_what_a_short_one_does(local):
    expression = "{% [$count($match($pad('', 30000, 'ab'), /a/)), $sum([1..20000].($ * 2)), $uuid()] %}"
    result = await local.run(jsonata(passing(Output=expression)))
    assert result.output[:2] == [15_000, 20_000 * 20_001]
    assert result.output[2] in str(await local.history(result.id))


async def test_a_long_step_that_is_no_longer_wanted_stops(local):
    await local.engine.machines.put("m", jsonata(*(passing(Output=summing(100_000)) for _ in range(100))))
    await local.engine.executions.start("m", {})

    async def find_its_thread():
        while True:
            await asyncio.sleep(0)
            for thread in threading.enumerate():
                if thread.name == "stepwell-step":
                    return thread

    async with asyncio.timeout(20):
        thread = await local.runtime.consume_during(find_its_thread())
    thread.join(20)
    assert not thread.is_alive()


async def test_an_engine_that_is_stopped_leaves_no_timer_to_touch_its_closed_database(local, monkeypatch):
    loop, timers, asleep = asyncio.get_running_loop(), [], asyncio.Event()
    call_later = loop.call_later

    def noting(*arguments, **options):
        timers.append(call_later(*arguments, **options))
        asleep.set()
        return timers[-1]

    monkeypatch.setattr(loop, "call_later", noting)
    await local.runtime.consume_during(asleep.wait())
    assert all(timer.cancelled() for timer in timers)


@pytest.mark.parametrize("is_sent_first", [True, False])
async def test_time_for_which_the_loop_was_held_is_not_the_calls(local, service, is_sent_first):
    loop, held = asyncio.get_running_loop(), threading.Event()

    def hold():
        held.set()
        time.sleep(1.2)

    def answer(request):
        if is_sent_first:
            loop.call_soon_threadsafe(hold)
            held.wait()
        return 200, "in time"

    await local.run(chain(task(service.url)))
    tasks = local.engine.ports.tasks
    call, service.answer = tasks.call, answer
    if not is_sent_first:
        tasks.call = lambda made: (loop.call_soon(hold), call(made))[1]
    result = await local.run(chain(task(service.url, TimeoutSeconds=1)))
    assert (result.status, result.output) == ("SUCCEEDED", "in time")
