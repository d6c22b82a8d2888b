"""Tasks that reserve something and have an `Undo`, in executions that fail, time out, are stopped or are restarted."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count
from math import inf

from stepwell.core.entries import Held
from stepwell.core.execution import RESTARTED, Status
from stepwell.features.repairs.restarts import Restart
from stepwell.language.errors import StatesError
from tests.simulation.clients import Ending
from tests.simulation.faults import CALLER
from tests.simulation.side_runs.setting import Onlooker, draw_world, together
from tests.simulation.virtual_time import seconds_now
from tests.support.asl import catch, chain, each, fail, parallel, passing, retry, task, wait


@dataclass
class _Call:
    execution: str
    what: tuple
    key: str
    began: float
    was_stalled: bool
    ended: float = inf
    took_effect: bool = False


class _Stock:
    def __init__(self, random):
        self.reserved, self.released, self._random = [], [], random
        self.is_mended = False

    async def call(self, call):
        is_undo = call.state.endswith(".Undo")
        asked = call.input["input"] if is_undo else call.input
        assert not is_undo or call.input["result"] in (None, asked), "an Undo was given another task's result"
        is_stalled = CALLER.get().stalled_until > seconds_now() - 2
        seen = _Call(asked["by"], (asked["state"], asked["n"]), call.idempotency_key, seconds_now(), is_stalled)
        (self.released if is_undo else self.reserved).append(seen)
        way = (
            "fine" if self.is_mended else self._random.choices(["fine", "refused", "crashed", "slow"], [14, 1, 1, 1])[0]
        )
        seen.took_effect = way == "fine" or not (is_undo or way == "refused")
        try:
            await asyncio.sleep(20 if way == "slow" else self._random.choice([0.05, 1, 3]))
        finally:
            seen.ended = seconds_now()
        if way != "fine":
            raise StatesError("Refused" if way == "refused" else "States.Http.StatusCode.503")
        return call.input


class _Shapes:
    def __init__(self, random):
        self._random, self._numbers = random, count()

    def name(self):
        return f"N{next(self._numbers)}"

    def work(self):
        parameters = {"by.$": "$$.Execution.Name", "state.$": "$$.State.Name", "n.$": "$.n"}
        undo = {"Resource": "lambda://release", "TimeoutSeconds": 5} | self._random.choice([{}, {"Retry": retry()}])
        retries = self._random.choice([{}, {}, {"Retry": retry(MaxAttempts=1)}])
        return task(Parameters=parameters, ResultPath=None, TimeoutSeconds=5, Undo=undo, **retries)

    def series(self, depth, *last):
        states = {}
        for _ in range(self._random.randint(1, 2 + (depth == 2))):
            states[self.name()] = state = self.piece(depth)
            if state["Type"] != "Wait" and self._random.random() < 0.3:
                state["Catch"] = catch(to=(after := self.name()), ResultPath=None)
                states[after] = self.work()
        return chain(**states | {self.name(): state for state in last})

    def piece(self, depth):
        match self._random.choice(["work"] * 3 + ["wait"] + ["parallel", "map", "child"] * (depth > 0)):
            case "parallel":
                other = self.series(0, fail()) if self._random.random() < 0.4 else self.series(0)
                return parallel(self.series(depth - 1), other, ResultPath=None)
            case "map":
                selector = {"n.$": "States.Format('{}.{}', $.n, $$.Map.Item.Index)", "rows": [1, 2]}
                limit = self._random.choice([0, 1])
                return each(
                    self.series(0), ItemsPath="$.rows", ItemSelector=selector, MaxConcurrency=limit, ResultPath=None
                )
            case "child":
                limit = self._random.choice([{}, {"TimeoutSeconds": 2}])
                return task(f"machine://{self._random.choice(['child', 'middle'])}", ResultPath=None, **limit)
            case "wait":
                return wait(1)
        return self.work()


async def play(random):
    stock, shapes = _Stock(random), _Shapes(random)
    world = draw_world(random, stock)
    options = random.choice([{}, {}, {"TimeoutSeconds": 6}, {"Checkpoint": "wait"}, {"Concurrency": {"Key": "all"}}])
    documents = {
        "m": shapes.series(2, random.choice([fail(), fail(), passing()])) | options,
        "child": chain(A=shapes.work(), B=shapes.work()),
        "middle": chain(task("machine://child")),
    }
    machines = world.observer().machines
    published = {(await machines.put(name, one)).version.definition for name, one in documents.items()}
    desk = _Desk(world, sorted(documents["m"]["States"]))
    await together(world, desk.attend())
    stock.is_mended = True
    await desk.see_through()
    await desk.check(stock)
    left = await desk.expire_all(published) if not desk.has_purged and random.random() < 0.3 else []
    assert not left, f"expiry left {len(left)}: {left[:5]}"
    return world, desk.tally


class _Desk(Onlooker):
    def __init__(self, world, states):
        super().__init__(world)
        self.tally, self._random, self._states = Counter(), world.random, states

    async def attend(self):
        await self.world.request(lambda engine: engine.executions.start("m", {"n": 0, "rows": [1, 2]}, name="sku-1"))
        for _ in range(self._random.choice([0, 1, 1, 3, 5])):
            await asyncio.sleep(self._random.choice([0, 0.1, 1, 3, 8]))
            record = self._random.choice(list(self.latest.values()))
            actions = (
                ["stop"] * 4 + ["pause", "resume", "revive", "purge"] + ["restart", "redrive"] * (not record.origin)
            )
            match self._random.choice(actions):
                case "purge":
                    self.purge()
                case "restart":
                    was_done = await self.do("restart", record.id, Restart(self._random.choice(self._states)))
                    self.tally["restarted from a state"] += bool(was_done)
                    if was_done and self._random.random() < 0.3:  # Perhaps before it has the key.
                        await self.do("stop", was_done.id)
                case action:
                    await self.do(action, record.id)

    async def see_through(self):
        for _ in range(20):
            await self.set_all_going()
            heads = {(run_id, strand): entry for run_id, strand, entry in self.entries}
            held = [(place, head) for place, head in heads.items() if isinstance(head.wait, Held)]
            for (run_id, strand), head in held:
                self.tally["held undo"] += 1
                await together(self.world, self.do("retry", self.latest[run_id].id, head.visit.state, strand=strand))
            if not held and all(record.status.ended for record in self.latest.values()):
                return
        raise AssertionError(f"{[one.name for one in self.latest.values() if not one.status.ended]} never ended")

    async def check(self, stock):
        by_name, made = {record.name: record for record in self.latest.values()}, Counter(c.key for c in stock.reserved)
        reserved, released = defaultdict(list), defaultdict(list)
        for calls, grouped in ((stock.reserved, reserved), (stock.released, released)):
            for call in calls:
                grouped[call.execution, call.what].append(call)
        for (name, what), calls in reserved.items():
            undos, owner = released[name, what], self._owner_of(by_name[name], what[0])
            effects = [call for call in calls if call.took_effect]
            if owner and owner.status is Status.SUCCEEDED:
                assert not undos or self._has_rival_heirs(), f"{what} was undone, though {owner.name} succeeded"
            elif owner and effects and not all(call.was_stalled for call in effects):
                assert any(undo.took_effect for undo in undos), f"{what} of {name} was never undone"
                self.tally["undone"] += 1
            if not self._has_rival_heirs():
                assert len({u.key for u in undos}) <= len({c.key for c in calls}), f"{what} was undone under two keys"
            for call in calls:
                is_excused = call.was_stalled or made[call.key] > 1 or by_name[name].error == RESTARTED
                assert is_excused or all(undo.began >= call.ended for undo in undos), f"{what} was undone too early"
        self._check_order(stock, by_name)
        self.tally["undoing without a key"] += sum(getattr(entry.wait, "lacks_key", 0) for *_, entry in self.entries)
        for record in self.latest.values():
            ending = await Ending.read(self.world.observer(), record)
            assert all(event["type"] != "DetailsUnavailable" for event in ending.history), "a step does not replay"

    def _owner_of(self, record, state):
        """Whose end decides whether the work is undone. None where a restart or its stop leaves that open."""
        heirs = [one for one in self.latest.values() if one.resumes and one.resumes.run == record.run_id]
        if not heirs:
            return None if self._is_below_restarted(record) else record
        root = [entry for run, strand, entry in self.entries if (run, strand) == (record.run_id, "root")]
        passed = [name for entry in root[: heirs[0].resumes.seq] for name in entry.passed]
        is_earlier = state in passed and state != heirs[0].resumes.state
        later = heirs[0]
        is_simple = len(heirs) == 1 and not record.redrives and later.error != RESTARTED and not self._has_rival_heirs()
        return later if is_earlier and is_simple and self._has_had_key(later) else None

    def _has_had_key(self, record):
        last = [entry for run, strand, entry in self.entries if (run, strand) == (record.run_id, "root")][-1]
        return not record.key or last.key_sequence > 0 or not (record.is_superseded or record.error == RESTARTED)

    def _is_below_restarted(self, record):
        while record.origin:
            record = self.latest[record.origin.run_id]
        return record.error == RESTARTED or not self._has_had_key(record)

    def _has_rival_heirs(self):
        return sum(bool(record.resumes) for record in self.latest.values()) > 1

    def _check_order(self, stock, by_name):
        """In a child, B is undone before A. And nothing above a stopped child is undone before the child's work is."""
        first, last = {}, {}
        for call in stock.released:
            first.setdefault((call.execution, call.what[0]), call.began)
            if call.took_effect:
                work = call.execution, call.what[0]  # Of twin deliveries, the later may return first.
                last[work] = min(call.ended, last.get(work, inf))
        for (name, state), began in first.items():
            if state == "A" and (name, "B") in last:
                assert last[name, "B"] <= began, "the older task was undone first"
        for (name, _), ended in last.items():
            top = by_name[name]
            while top.origin:
                top = self.latest[top.origin.run_id]
            if top.name != name and top.error != RESTARTED:
                early = [state for (other, state), began in first.items() if other == top.name and began < ended]
                assert not early, f"{early} were undone before the work of a child was"
