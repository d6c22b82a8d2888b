"""Making a call, and turning whatever comes of it into an event."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from stepwell.core.calls import Call, Purpose
from stepwell.core.events import Deferred, Event, Failure, Place, Returned
from stepwell.core.payloads import Contents, Payload, checked, pack
from stepwell.core.settings import Settings
from stepwell.kernel.call_timeouts import timed_call
from stepwell.kernel.hooks import Hooks
from stepwell.kernel.jobs import Job
from stepwell.kernel.lanes import Lanes
from stepwell.kernel.worker import Worker
from stepwell.language.errors import StatesError
from stepwell.language.values import Json
from stepwell.ports import Ports
from stepwell.ports.tasks import DOUBTS, Doubt, Throttled

Objection = Callable[[], Awaitable[Event | None]]
"""What to commit in place of the call, if it is no longer wanted."""


class MustWait(Exception):
    """The call has to wait in its service's wait queue."""

    def __init__(self, place: Place, excused: StatesError | None = None) -> None:
        super().__init__(place)
        self.place = place
        self.excused = excused
        """The failure of the call, if it was made."""


class _Unwanted(Throttled):
    """A stop, a pause or a cancel came while the call waited for its service's limit."""

    def __init__(self, instead: Event) -> None:
        self.instead = instead


@dataclass(frozen=True)
class Caller:
    ports: Ports
    settings: Settings
    lanes: Lanes
    hooks: Hooks

    async def make(self, job: Job, worker: Worker, objection: Objection) -> tuple[Event, Contents]:
        """With the blob of a large result, which is not stored yet."""
        call, seq, clock = job.call, job.head.seq, self.ports.clock
        if not worker.can_make(call, await self.lanes.of_call(job.record, call.service), clock.now()):
            return Deferred(seq), {}
        began, endpoint, doubt = clock.now(), None, Doubt()
        DOUBTS.set([doubt])

        async def confirm() -> None:
            if instead := await objection():
                raise _Unwanted(instead)

        def note_sent(admitted: Call) -> None:
            nonlocal began, endpoint
            began, endpoint = clock.now(), admitted.endpoint  # Waiting for a policy spends none of its time.

        async def perform(admitted: Call) -> Json:
            await confirm()
            note_sent(admitted)
            return await self._perform(job._replace(call=admitted, seconds=worker.seconds_for(admitted)))

        try:
            if call.service and (admit := self.hooks.admit):
                result = await admit(job._replace(confirm=confirm, note_sent=note_sent), worker, perform)
            else:
                result = await self._perform(job._replace(seconds=worker.seconds_for(call)))
            blobs: Contents = {}
            output = None if call.waits else self._pack(result, call, blobs)
        except MustWait as held:
            excused = Returned(seq, began, None, Failure.of(held.excused), endpoint) if held.excused else None
            return Deferred(seq, place=held.place, excused=excused, repeated=doubt.is_raised), {}
        except _Unwanted as unwanted:
            # A cancel has no place for the doubt, and is met again before the next try.
            return Deferred(seq, repeated=True) if doubt.is_raised else unwanted.instead, {}
        except Throttled:
            return Deferred(seq, throttled=True, repeated=doubt.is_raised), {}
        except StatesError as error:
            return Returned(seq, began, failure=Failure.of(error), endpoint=endpoint, repeated=doubt.is_raised), {}
        return Returned(seq, began, output, endpoint=endpoint), blobs

    def _pack(self, result: Json, call: Call, blobs: Contents) -> Payload:
        content = checked(result, call.max_reply_bytes, "The result")
        return pack(result, content, blobs, compressed=self.settings.compresses_rows)

    async def _perform(self, job: Job) -> Json:
        """Only a call that leaves the engine is timed. Slow storage is the queue's to retry, not the workflow's."""
        call = job.call
        if performer := self.hooks.performers.get(type(job.resource) if call.purpose is Purpose.TASK else call.purpose):
            return await performer(job)
        return await timed_call(self.ports.tasks, call, job.seconds)
