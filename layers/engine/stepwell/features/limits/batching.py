"""Making many executions' calls in one request, and splitting a batch that one of them spoils."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import replace

from stepwell.core.calls import Call
from stepwell.core.events import Failure, Limit, Released
from stepwell.core.takeover import may_have_taken_effect
from stepwell.features.limits.admission import Ticket
from stepwell.features.limits.batch_bodies import calls_for_split, request_for, results_in
from stepwell.features.limits.bookkeeping import best_effort
from stepwell.features.limits.gathering import Gatherer, Member, Room
from stepwell.features.limits.outcomes import BAD_REPLY, breach_in, check_code
from stepwell.features.limits.policy import Batch
from stepwell.features.limits.quotas import used_in
from stepwell.kernel.call_timeouts import timed_call
from stepwell.kernel.calls import MustWait
from stepwell.kernel.concurrency import each
from stepwell.kernel.jobs import Job
from stepwell.kernel.observer import Observer
from stepwell.kernel.worker import Worker
from stepwell.language.errors import StatesError
from stepwell.language.resources import Http, Service
from stepwell.language.values import Json, dumps
from stepwell.ports.tasks import DOUBTS, Throttled, raise_doubt

Admit = Callable[[Ticket, Call, Callable[[Call], Awaitable[Json]]], Awaitable[Json]]
"""Takes one request through its service's limits."""


class _AllBroken(StatesError):
    """It counts against the breaker. It quotes no result, since each belongs to another execution."""

    def __init__(self, service: str, breaches: list[StatesError | None]) -> None:
        super().__init__(BAD_REPLY, f"Every result in a reply of {service} breaks its reply_schema.")
        self.breaches = breaches


class _Spoilt(Exception):
    """One item may be at fault, so this says nothing of the service."""

    def __init__(self, error: StatesError) -> None:
        self.error = error


class _Emptied(Throttled):
    """None of its calls is still wanted."""


def can_be_batched(job: Job) -> bool:
    return isinstance(job.resource, Service | Http) and not job.call.waits


class Batcher:
    def __init__(self, admit: Admit, observer: Observer) -> None:
        self._admit = admit
        self._observer = observer
        self._gatherer = Gatherer(self._send)

    async def call(self, job: Job, ticket: Ticket, worker: Worker, batch: Batch) -> Json:
        call, request, policy = job.call, ticket.request, ticket.policy
        await ticket.line_up()
        # A split that had to wait for a limit goes on in smaller batches, or it might never get to its end.
        most_items = max(batch.max_items >> request.excused, 1)
        is_hashed = request.needs_endpoint and policy.balance == "hash"
        endpoint = ticket.choose_endpoint(await ticket.handle.recent()).id if is_hashed else None
        kind = call.service, call.resource, worker.seconds_for(call), endpoint, most_items, policy.etag
        wrapping = len(dumps(request_for(batch, [replace(call, input=0)]).input)) - 2
        most = Room(most_items, batch.max_bytes - wrapping, policy.quota.allowed_burst if policy.quota else math.inf)
        size = Room(1, len(dumps(call.input)) + 1, request.cost)
        member = Member(job, ticket, worker, asyncio.get_running_loop().create_future(), DOUBTS.get())
        wait_seconds = min(batch.max_wait_ms / 1000, request.spare_seconds / 2)
        result = await self._gatherer.join(kind, member, size, most, wait_seconds)
        check_code(policy.error_code, result)
        return result

    async def _send(self, members: list[Member], spoilt_by: StatesError | None = None) -> None:
        """Halves go one after the other, so that a service that is down is soon seen to be."""
        if not (members := await _still_wanted(members)):
            return
        ticket = _ticket_for(members, is_part=spoilt_by is not None)
        try:
            if ticket.request.spare_seconds < 0:
                ticket.hold(Limit.RATE)
            await ticket.line_up(is_ahead=True)
            outcomes = await self._admit(ticket, members[0].job.call, lambda call: self._request(members, ticket, call))
        except _Spoilt as spoilt:
            if may_have_taken_effect(Failure.of(spoilt.error)):
                raise_doubt()
            middle = len(members) // 2
            await self._send(members[:middle], spoilt.error)
            await self._send(members[middle:], spoilt.error)
            return
        except MustWait as held:
            excused = held.excused or spoilt_by
            places = (member.ticket.place(held.place.limit, excused, ticket.is_trial) for member in members)
            outcomes = [MustWait(place, excused) for place in places]
        except _AllBroken as broken:
            outcomes = broken.breaches
        except (StatesError, Throttled) as error:
            outcomes = [error] * len(members)
        for member, outcome in zip(members, outcomes, strict=True):
            if isinstance(outcome, Exception):
                member.fail(outcome)
            elif not member.outcome.done():
                member.outcome.set_result(outcome)

    async def _request(self, members: list[Member], ticket: Ticket, admitted: Call) -> list[Json | StatesError]:
        """It takes out of `members` those that were stopped while it waited for a limit."""
        members[:] = await _still_wanted(members)
        if not members:
            raise _Emptied
        policy, handle, seconds = ticket.policy, ticket.handle, members[0].worker.seconds_for(admitted)
        assert policy.batch is not None
        request = replace(
            request_for(policy.batch, [member.job.call for member in members]), endpoint=admitted.endpoint
        )
        ticket.used = sum(member.ticket.request.cost for member in members)
        for job in (member.job for member in members):
            assert job.note_sent is not None
            job.note_sent(request)
        DOUBTS.set([doubt for member in members for doubt in member.doubts])
        self._observer.counted("batches")
        self._observer.counted("batched_calls", len(members))
        try:
            reply = await timed_call(handle.ports.tasks, request, seconds)
        except StatesError as error:
            if error.error == "States.Http.InvalidJson":
                raise StatesError(BAD_REPLY, error.cause) from None
            raise _Spoilt(error) if len(members) > 1 and calls_for_split(error) else error from None
        with best_effort(handle):
            await handle.note_batch(len(members))
        results = results_in(policy.batch, handle.name, reply, len(members))
        if quota := policy.quota:
            ticket.used = next(
                n for n in (used_in(quota, [reply]), used_in(quota, results), ticket.used) if n is not None
            )
        breaches = [breach_in(policy, handle.name, result) for result in results]
        if all(breaches):
            raise _AllBroken(handle.name, breaches)
        return [breach or result for breach, result in zip(breaches, results, strict=True)]


async def _still_wanted(members: list[Member]) -> list[Member]:
    async def confirm(member: Member) -> None:
        assert member.job.confirm is not None
        try:
            await member.job.confirm()
        except Exception as error:  # It is that delivery's alone to deal with.
            member.fail(error)

    await each(confirm, [member for member in members if not member.outcome.done()])
    return [member for member in members if not member.outcome.done()]


def _ticket_for(members: list[Member], *, is_part: bool) -> Ticket:
    """A batch has the standing of a call in it that was released from the wait queue, and so has each part of one."""
    first, requests = members[0].ticket, [member.ticket.request for member in members]
    handle, now = first.handle, first.handle.ports.clock.now()
    released = next((request.released for request in requests if request.released), None)
    if is_part:
        released = Released(0, first.waiting_since, 0, handle.random.getrandbits(16))
    request = min(requests, key=lambda request: request.excused)._replace(
        released=released,
        spare_seconds=min(member.worker.spare_seconds(member.job.call, now) for member in members),
        confirm=None,
        is_urgent=any(request.is_urgent for request in requests),
        cost=sum(request.cost for request in requests),
        calls=len(members),
    )
    return Ticket(handle, first.policy, request, handle.ports.entropy.token(6), first.arrived, first.epoch)
