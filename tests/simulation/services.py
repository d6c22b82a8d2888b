"""The services that the workflows call. They honour idempotency keys, and keep a record of all that they saw."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from stepwell.language.errors import StatesError
from stepwell.ports.tasks import Throttled
from tests.simulation.faults import CALLER, EXECUTION
from tests.simulation.planner import MENDABLE
from tests.simulation.plans import LOST_CONNECTION, Data, Place, Polled, Review, Rework, Task
from tests.simulation.reviewers import Reviewers
from tests.simulation.virtual_time import seconds_now

_LINGERING_SECONDS = 5000


@dataclass
class Seen:
    """One call. Its span tells which attempt it is."""

    task: str
    place: Place
    data: Data
    key: str
    attempt: int
    execution: str
    trace: str
    span: str
    url: str | None
    at: float
    queue: str
    was_stalled: bool
    """Its worker had just hung, so whatever it had read before was stale."""
    in_flight: int
    outcome: str = "failed"
    """Or `succeeded`, or `unknown` if the caller cannot tell. `pending` if the result is for a later call or answer."""

    @property
    def maker(self):
        """An id may be used again after expiry, and a trace is shared with children."""
        return self.execution, self.trace


class Services:
    def __init__(self, places):
        self.calls = []
        self.objects = {}  # What ResultWriters wrote, by key.
        self.is_mended = False
        self.reviewers = None
        self._places = places
        self._first_keys = {}
        self._errors = {}  # By key and span: a repeat of an attempt gets the same reply.
        self._succeeded = set()
        self._in_flight = Counter()

    def join(self, world):
        self._random, self._thrown = world.random, world.dice.thrown
        self.reviewers = Reviewers(world)

    def chunks_of(self, source):
        self._thrown["read"] += 1
        items = list(range(int(source.arguments["Key"])))
        size = self._random.choice([2, 50])
        return [items[start : start + size] for start in range(0, len(items), size)]

    async def call(self, call):
        name = call.resource.removeprefix("lambda://")
        place = self._places[name.partition("-")[0]]
        piece = place.piece if place.piece.name == name else Task(name, "ok")
        if isinstance(piece, Task) and piece.mood == "throttled" and self._random.random() < 0.6:
            raise Throttled
        seen = self._record(name, place, call)
        if name.endswith("-seen"):
            seen.outcome = "succeeded"
            self.reviewers.verdicts_seen[place.piece.name, seen.data.exact].append(call.input["verdict"])
            return seen.data.result(place.piece.name)
        self._in_flight[name, seen.data.sku] += 1
        try:
            return await self._reply(piece, seen)
        finally:
            self._in_flight[name, seen.data.sku] -= 1

    def _record(self, name, place, call):
        is_review = isinstance(place.piece, Review)
        data, process = Data.of(call.input["item"] if is_review else call.input), CALLER.get()
        _, trace, span, _ = call.traceparent.split("-")
        now, in_flight = seconds_now(), self._in_flight[name, data.sku] + 1
        who = call.idempotency_key, call.attempt, EXECUTION.get(), trace, span, call.callback_url
        seen = Seen(name, place, data, *who, now, process.queue, now < process.stalled_until + 5, in_flight)
        self.calls.append(seen)
        return seen

    async def _reply(self, piece, seen):
        is_first_key = self._first_keys.setdefault((seen.task, seen.data.exact, seen.maker), seen.key) == seen.key
        if isinstance(piece, Polled):
            seen.outcome = "pending"
            return not is_first_key
        if isinstance(piece, Rework):
            seen.outcome = "pending"
            return self.reviewers.rework(seen)
        if (attempt := (seen.key, seen.span)) not in self._errors:
            self._errors[attempt] = None if seen.key in self._succeeded else self._error(piece, seen, is_first_key)
        error = self._errors[attempt]
        seen.outcome = {None: "succeeded", "Hang": "unknown", LOST_CONNECTION: "unknown"}.get(error, "failed")
        if error is None:
            self._succeeded.add(seen.key)
        if isinstance(piece, Review):
            self.reviewers.file(piece, seen)  # Even if the call then fails.
        await asyncio.sleep(3600 if error == "Hang" else self._seconds(piece))
        if error:
            raise StatesError(error)
        return piece.result(seen.data) if isinstance(piece, Task) else None

    def _error(self, piece, seen, is_first_key):
        if isinstance(piece, Review):
            return "Flaky" if seen.attempt == 1 and self._random.random() < 0.2 else None
        if seen.attempt == 1 and piece.mood in ("slow", "hung", "cut"):
            return LOST_CONNECTION if piece.mood == "cut" else "Hang"
        if piece.mood == "broken" or (piece.mood in MENDABLE and not self.is_mended):
            return "Broken"
        if piece.mood == "stuck" and is_first_key:
            return "Stuck"
        return "Flaky" if piece.mood == "flaky" and seen.attempt < 3 else None

    def _seconds(self, piece):
        if isinstance(piece, Review):
            return self._random.choice([0, 0.1])
        return _LINGERING_SECONDS if piece.mood == "lingering" else self._random.choice([0, 0.05, 2])
