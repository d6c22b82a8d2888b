"""People who pause, repair and revive executions while they run, and who clear up once the world has gone quiet."""

import asyncio
import itertools
from contextlib import suppress

from stepwell.core.execution import Status
from stepwell.core.filters import Filter
from stepwell.core.reviews import Vote
from stepwell.features.bulk.orders import Action, Order
from stepwell.kernel.errors import Conflict, Gone, NotFound
from stepwell.kernel.records.requests import Actor
from tests.simulation.plans import DOOMED_ACTIVITY, Child, DoomedWork, Work

MOMENTS = [0, 0.05, 0.1, 0.3, 1, 4, 70, 1000]
MAX_ROUNDS = 500


class Operators:
    def __init__(self, world, theme, services, workers, places):
        self.pauses = []  # Those that were left in force: the execution, and from when until when.
        self.has_purged = False
        self.has_lost_cancels = False  # The strands of an execution that has ended may then wait on, to no effect.
        self.latest = {}  # The record of each run, as it was last stored.
        self._world, self._random, self._theme = world, world.random, theme
        self._services, self._workers = services, workers
        self._pieces = [place.piece for place in places.values()]
        self._top_children = [name for name, place in places.items() if _is_top_child(place)]
        self._requests = (Actor("ops", f"request-{number}") for number in itertools.count())
        self._paused_alone = {}  # Children, and how often each had been redriven by then.
        self._is_doom_pending = any(isinstance(piece, DoomedWork) for piece in self._pieces)
        if self._is_doom_pending and self._random.random() < 0.5:
            world.spawn(self._delete_activity(self._random.choice(MOMENTS)))

    def attend(self, execution):
        """Several of these may run at once, so any action can be refused."""
        actions = {
            "meddling": ["pause", "pause", "resume", "resume", "edit", "edit all", "repair", "revive"],
            "reviving": ["revive"],
        }.get(self._theme)
        for _ in range(self._random.randint(1, 2) if actions else 0):
            self._world.spawn(self._meddle(execution, actions))

    def notice(self, record):
        before, self.latest[record.run_id] = self.latest.get(record.run_id), record
        if self._theme == "meddling" and record.origin and not before and self._random.random() < 0.3:
            self._world.spawn(self._pause_alone(record))
        has_failed = record.status in (Status.FAILED, Status.ABORTED) and not (before and before.seq == record.seq)
        if self._theme == "mending" and has_failed and (not record.origin or self._random.random() < 0.2):
            self._world.spawn(self._mend(record))

    async def purge(self):
        await asyncio.sleep(self._random.choice(MOMENTS))
        self.has_purged = True
        self._world.purge()

    async def sweep_now_and_then(self):
        for _ in range(6):
            await asyncio.sleep(self._random.choice([60, 900, 2000]))
            await self._world.request(lambda engine: engine.retention.sweep())

    async def see_through(self):
        """Let the world go quiet, and do only what an execution is openly waiting for, until none is."""
        await self._world.settle()
        if self.has_purged:
            await self._revive_all()
        for _ in range(MAX_ROUNDS):
            if not await self._do_what_is_awaited():
                return
        raise AssertionError("pauses, holds, reviews and failures never came to an end")

    async def expire_all(self, is_done):
        """A retention period begins to apply, and its sweeps go round under the same faults."""
        self._world.dice.worst_skew = max(self._world.dice.skews, default=0)
        self._world.dice.skews = tuple(skew for skew in self._world.dice.skews if abs(skew) < 60_000)
        kept = self._world.settings.retention_seconds or 3600
        self._world.reconfigure(retention_seconds=self._random.choice([kept, min(kept, 3600)]))
        with_data = [body for body in self._world.sent if '"sku"' in body and '"launch"' not in body]
        if with_data and self._theme != "expiring" and not self._world.has_ttl and self._random.random() < 0.3:
            await self._world.neglect(self._random.choice(with_data))
            self._world.dice.thrown["dead letter"] += 1
        # A crash may leave an erasure to the next sweep, several times over.
        for seconds in [7200] * 3 + [86400] * 3 + [14 * 86400] * 4 + [86400] * 3:
            await asyncio.sleep(seconds)
            await self._world.take_expired_rows(chance=1)
            await self._for_each([lambda engine: engine.retention.sweep()], self._world.request)
            if is_done():
                return

    async def _revive_all(self):
        """Those that have ended are revived only now and then, and a lost stop must reach a child all the same."""
        self.has_lost_cancels = self._random.random() < 0.3
        unfinished = await self._unfinished()  # First, since a read ends one that is overdue.
        ended = [] if self.has_lost_cancels else [record for record in self.latest.values() if record.status.ended]
        await self._for_each([*unfinished, *ended], lambda record: self._do("revive", record.id))

    async def _do_what_is_awaited(self):
        unfinished = await self._unfinished()
        waits = {record.id: await self._waits(record.id) for record in unfinished}
        held = [execution for execution in waits if any(wait.reason == "held" for wait in waits[execution])]
        reviews = (await self._world.observer().reviews.page("q", 1000)).items if unfinished else []
        work = {piece.name for piece in self._pieces if type(piece) is Work}
        needs_workers = any(wait.state in work for found in waits.values() for wait in found)
        failed = [
            record
            for record in self.latest.values()
            if self._theme == "mending" and not record.origin and record.status in (Status.FAILED, Status.ABORTED)
        ]
        is_doom_due = self._is_doom_pending and unfinished
        has_resumed = await self._resume(unfinished)
        await self._for_each(itertools.product(reviews, ("ann", "bo", "cy")), lambda pair: self._approve(*pair))
        await self._for_each(held * 2, self._repair)
        await self._for_each([None] * needs_workers, lambda _: self._workers.poll())
        await self._for_each([0] * bool(is_doom_due), self._delete_activity)
        await self._for_each(failed, self._mend)
        return has_resumed or held or reviews or needs_workers or failed or is_doom_due

    async def _resume(self, unfinished):
        """Parents first, so that a child that was paused by itself has to outlast its parent's resume."""
        alone = [record for record in unfinished if self._paused_alone.get(record.id) == record.redrives]
        assert all(record.is_paused for record in alone), "a child that was paused by itself was resumed"
        paused = [record for record in unfinished if record.is_paused and not record.origin] or alone
        self.pauses += [(record, self._world.clock.now()) for record in paused]
        for record in paused:
            self._paused_alone.pop(record.id, None)
        if paused and not paused[0].origin and self._random.random() < 0.3 and not self.has_purged:
            await self._for_each([Filter("m", Status.PAUSED)], lambda wanted: self._in_bulk(Action.RESUME, wanted))
        else:
            await self._for_each(paused, lambda record: self._do("resume", record.id))
        return bool(paused)

    async def _meddle(self, execution, actions):
        for _ in range(self._random.randint(1, 5)):
            await asyncio.sleep(self._random.choice(MOMENTS))
            action = self._random.choice(actions)
            if action == "edit":
                await self._do("pause", execution)  # Or it would nearly always be refused.
                await self._do("set_variables", execution, {"note": "of a sku-"})
            elif action == "edit all":
                await self._in_bulk(Action.VARIABLES, Filter("m"), variables={"note": "of every sku-"})
            elif action == "repair":
                await self._repair(execution)
            else:
                await self._do(action, execution)

    async def _pause_alone(self, child):
        await asyncio.sleep(self._random.choice(MOMENTS[:5]))
        if paused := await self._do("pause", child.id):
            # A repeat of the request may be answered after the child has ended and been redriven.
            self._paused_alone[child.id] = paused.redrives if paused.is_paused else child.redrives
            self._world.dice.thrown["pause a child"] += 1
            if not self.latest[child.origin.run_id].origin:
                await self._do("pause", child.origin.execution)

    async def _mend(self, failed):
        """At once, as a script would, and not always after the cause has been put right."""
        random = self._random
        await asyncio.sleep(random.choice([0, 0, 0, 1, 100]))
        self._services.is_mended |= failed.redrives > 1 or random.random() < 0.7
        children = [
            record.id
            for record in self.latest.values()
            if record.origin and record.origin.execution == failed.id and record.status.ended
        ]
        way = random.choice(["alone", "alone", "in turn", "together", "bulk", "retry", "retry"])
        family = random.sample([failed.id, *children], len(children) + 1)
        if way == "retry" and failed.state in self._top_children:
            await self._do("retry", failed.id, failed.state)
        elif way == "bulk":
            await self._in_bulk(Action.REDRIVE, random.choice([Filter(error="Broken"), Filter(status=Status.FAILED)]))
        elif way == "together":
            await asyncio.gather(*(self._do("redrive", execution) for execution in family))
        else:
            for execution in family if way == "in turn" else [failed.id]:
                await self._do("redrive", execution)
                await asyncio.sleep(random.choice([0, 0, 30]))

    async def _delete_activity(self, delay):
        self._is_doom_pending = False
        await asyncio.sleep(delay)
        await self._world.request(lambda engine: engine.activities.delete(DOOMED_ACTIVITY))
        self._world.dice.thrown["delete an activity"] += 1

    async def _in_bulk(self, action, wanted, **arguments):
        await self._world.request(lambda engine: engine.operations.start(Order(action, arguments), wanted))
        self._world.dice.thrown[f"bulk {action}"] += 1

    async def _approve(self, review, reviewer):
        with suppress(Conflict, Gone, NotFound):
            await self._world.request(lambda engine: engine.reviews.choose(review.id, Vote(reviewer, "yes")))
            self._world.dice.thrown["approve"] += 1

    async def _for_each(self, things, action):
        for thing in things:
            self._world.spawn(action(thing))
        await self._world.settle()

    async def _unfinished(self):
        """No list shows drafts, so their authors keep the ids."""
        live = [record for record in self.latest.values() if not record.status.ended]
        if not self.has_purged:
            return live
        engine = self._world.observer()
        listed = [(await engine.search.find(Filter(status=status), 100_000)).items for status in _LIVE]
        return [*itertools.chain(*listed), *(record for record in live if not record.version)]

    async def _waits(self, execution):
        engine = self._world.observer()
        return await engine.waits.of(await engine.executions.get(execution))

    async def _repair(self, execution):
        if held := [wait for wait in await self._waits(execution) if wait.reason == "held"]:
            wait = self._random.choice(held)
            strand = "*" if wait.strands > 1 or len(held) > 9 else self._random.choice([wait.strand, "*"])
            # It is meant for the hold, and would otherwise redrive an execution that has ended meanwhile.
            as_of = None if self._theme == "mending" else 0
            await self._do(self._random.choice(["retry", "skip"]), execution, wait.state, strand=strand, as_of=as_of)

    async def _do(self, action, *arguments, as_of=None, **options):
        """Returns None if it is refused."""
        by = next(self._requests)._replace(as_of=as_of)
        with suppress(Conflict, *[NotFound] * (self._theme == "expiring")):
            done = await self._world.request(
                lambda engine: getattr(engine.controls, action)(*arguments, **options, by=by)
            )
            self._world.dice.thrown[action] += 1
            return done


_LIVE = Status.RUNNING, Status.PAUSED


def _is_top_child(place):
    return isinstance(place.piece, Child) and place.machine == "m" and not place.fan_outs
