"""Releasing calls from a service's wait queue as there is room for them, and having its endpoints probed.

The scheduler is a chain of messages, one turn a second, whose cost does not depend on the backlog. It only sets the
pace: the limiter shards hold the limits, so a turn that is late, repeated or wrong breaks none.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.effects import JoinWaitQueue
from stepwell.core.events import Limit
from stepwell.features.limits.choosing import Chooser
from stepwell.features.limits.clocks import MAX_SKEW_MS
from stepwell.features.limits.handles import ServiceHandle, ServiceHandles
from stepwell.features.limits.health import LINGER_MS, ServiceHealth
from stepwell.features.limits.messages import CheckHealth, ReleaseCalls, ScheduleBacklog, ServiceMessage
from stepwell.features.limits.overtaking import after_release
from stepwell.features.limits.policy import Policy
from stepwell.features.limits.wait_queues import Front, WaitQueues
from stepwell.kernel.concurrency import each
from stepwell.kernel.hooks import Committed
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.language.lanes import DEFAULT_LANE
from stepwell.ports.clock import Clock

TURN_MS = 1000
MAX_PER_TURN = 8000
# The end of a pause brings the next turn forward. This is for a process that died before it could.
_PAUSED_TURN_MS = 60_000
# Beyond this, each shard of the wait queue gets a message of its own, since one worker could not keep up.
_MAX_RELEASED_HERE = 320
_MAX_PER_MESSAGE = 500
_HURRIED_TURN_MS = 200
_TIDIED_A_TURN = 50


class _Room(NamedTuple):
    limiters: list[int]
    """One for each call that may be released."""
    limit: Limit


@dataclass(frozen=True)
class BacklogScheduler:
    clock: Clock
    handles: ServiceHandles
    wait_queues: WaitQueues
    outbox: Outbox

    async def enqueue(self, committed: Committed, effect: JoinWaitQueue) -> None:
        place = effect.place
        await self.wait_queues.add(committed.record, committed.strand, committed.entry.seq, place)
        await self.ensure_running(handle := self.handles.of(place.service), place.limit)
        if committed.is_reviving:  # The turn that was promised may have been lost too.
            await self.wake(handle)
        elif committed.record.priority == "high" and place.limit is not Limit.BREAKER:
            await self.hurry(handle, turns=2)  # The first may find that all the room has just been given away.

    async def ensure_running(self, handle: ServiceHandle, backlog: Limit | None = None) -> None:
        """Make sure of a turn that begins after this call did. It also replaces a scheduler whose worker died."""

        def is_promised(health: ServiceHealth) -> bool:
            return self.clock.now() < health.watch.until and bool(health.watch.backlog or not backlog)

        if is_promised(await handle.recent()) or is_promised(health := await handle.health.read()):
            return
        await self._send_turn(handle, health.watch.turn + 1)
        await self._promise(handle, health.watch.turn, backlog or health.watch.backlog)

    async def wake(self, handle: ServiceHandle) -> None:
        """Bring the next turn forward."""
        await self._send_turn(handle, (await handle.health.read()).watch.turn + 1)

    async def hurry(self, handle: ServiceHandle, turns: int = 0) -> None:
        """Like `wake`, for what can happen thousands of times a second. That many quick turns follow the first."""
        now = self.clock.now()
        if now < handle.hurried_for <= now + _HURRIED_TURN_MS:
            return
        watch = (await handle.health.read()).watch
        # Turns that overlapped would release the same calls.
        due = max(now, min(max(watch.taken, handle.hurried_for), now) + _HURRIED_TURN_MS)
        await self._send_turn(handle, watch.turn + 1, due, turns)
        handle.hurried_for = due

    async def do(self, message: Message[ServiceMessage]) -> None:
        body = message.body
        handle = self.handles.of(body.service)
        policy = await handle.policy() or Policy()  # With no policy, each call is released, and fails by name.
        match body:
            case ScheduleBacklog():
                await self._take_turn(handle, policy, body.turn, message.id, body.hurried)
            case ReleaseCalls():
                overtakings = (await handle.recent()).watch.overtakings
                front, *_ = await self._chooser(handle, policy, [body.shard]).next(len(body.limiters), overtakings)
                await self.wait_queues.release(front, body.turn, body.limiters, policy.lane)
            case CheckHealth():
                await handle.probe_if_due(policy)

    async def _take_turn(self, handle: ServiceHandle, policy: Policy, turn: int, message: str, hurried: int) -> None:
        """Several messages may bring one turn. Only the one that claims it goes on, so the chain never forks."""

        def claim(old: ServiceHealth) -> ServiceHealth:
            watch = replace(old.watch, turn=turn, holder=message, taken=self.clock.now())
            return replace(old, watch=watch) if turn > old.watch.turn else old

        health = await handle.health.update(claim)
        if (health.watch.turn, health.watch.holder) != (turn, message):
            return
        if policy.paused:  # After the claim, so that a resume is either seen here or wakes the next turn.
            policy = await handle.stored_policy() or Policy()
        now, shards = self.clock.now(), await self.wait_queues.all_shards()
        is_promised = now <= health.watch.until + MAX_SKEW_MS
        if not is_promised and not (await self.wait_queues.front(handle.name, 0, shards)).has_more:
            await handle.health.update(lambda old: _with_watch(old, turn, backlog=None))
            return
        # First, so that a crash below costs only this turn.
        pause_ms = _PAUSED_TURN_MS if policy.paused else _HURRIED_TURN_MS if hurried else TURN_MS
        await self._send_turn(handle, turn + 1, now + pause_ms, max(hurried - 1, 0))
        if policy.paused:  # Nothing else would take out the calls that were stopped.
            await self.wait_queues.ready(await self.wait_queues.front(handle.name, _TIDIED_A_TURN, shards), policy.lane)
        if health.is_probe_due(policy, now):
            await self.outbox.send([NewMessage(Address(), "", CheckHealth(handle.name), policy.lane or DEFAULT_LANE)])
        await self._release_backlog(handle, policy, health, turn, shards, is_urgent=hurried > 0)

    async def _release_backlog(
        self, handle: ServiceHandle, policy: Policy, health: ServiceHealth, turn: int, shards: range, *, is_urgent: bool
    ) -> None:
        size = await _calls_per_request(handle, policy)
        limiters, limit = await self._room(handle, policy, health, size, is_urgent=is_urgent)
        count, chooser = min(len(limiters), _MAX_RELEASED_HERE), self._chooser(handle, policy, shards)
        if count == 1 and health.breaker.position(policy.breaker, self.clock.now()) != "closed":
            front, is_cut_short, is_at_quota = await chooser.trial()
        else:
            front, is_cut_short, is_at_quota = await chooser.next(count, health.watch.overtakings)
        has_more_room = front.has_more and len(limiters) > _MAX_RELEASED_HERE and not is_at_quota
        is_shared_out = has_more_room and not policy.quota  # Only here is it known what the calls cost in all.
        shares = _deal(limiters, front.depths) if is_shared_out else {}
        limiters = limiters[: sum(map(len, shares.values())) if is_shared_out else len(front.waiters)]
        await self._count_in_ramp(handle, health, len(limiters))
        await self._expect(handle, policy, turn, limiters, size)
        await self._expect_cost(handle, policy, turn, front)
        if is_shared_out:
            bodies = (ReleaseCalls(handle.name, turn, shard, tuple(share)) for shard, share in shares.items())
            await self.outbox.send(NewMessage(Address(), "", body) for body in bodies)
        else:
            await self.wait_queues.release(front, turn, limiters, policy.lane)
        priorities = [waiter.priority for _, waiter in front.waiters]
        if limiters or front.has_more:
            backlog = (Limit.QUOTA if is_at_quota else limit) if front.has_more else None
            await self._promise(handle, turn, backlog, overtakings=after_release(health.watch.overtakings, priorities))
        elif health.watch.backlog:
            await handle.health.update(lambda old: _with_watch(old, turn, backlog=None))
        for priority in sorted({*priorities, "normal"}) if front.has_more else ():
            await self.wait_queues.redate(handle.name, turn % len(shards), priority, self.clock.now())
        if is_cut_short or (has_more_room and not is_shared_out):
            await self._send_turn(handle, turn + 1)

    def _chooser(self, handle: ServiceHandle, policy: Policy, shards: Sequence[int]) -> Chooser:
        return Chooser(self.wait_queues, handle, policy, shards)

    async def _room(
        self, handle: ServiceHandle, policy: Policy, health: ServiceHealth, size: int, *, is_urgent: bool
    ) -> _Room:
        now, shares = self.clock.now(), handle.shares(policy)
        if obstacle := health.obstacle(policy, now):
            is_failing = obstacle.limit is Limit.BREAKER and policy.fails_when_open
            return _Room([0] * (_MAX_RELEASED_HERE if is_failing else 0), obstacle.limit)
        limiters = await each(lambda number: handle.limiter(number).read(), range(shares.count))
        rooms = [
            limiter.as_of(shares.of(n), now).room(shares.of(n), is_urgent=is_urgent)
            for n, limiter in enumerate(limiters)
        ] or [(None, Limit.RATE)]
        # Each place in a limiter shard is for one request, of `size` calls. The shards take turns, in a random order.
        most = max(MAX_PER_TURN // len(rooms) // size, 1)
        seats = [[number] * min(most if room is None else room, most) for number, (room, _) in enumerate(rooms)]
        handle.random.shuffle(seats)
        dealt = [number for row in zip_longest(*seats) for number in row if number is not None for _ in range(size)]
        allowance = 1 if health.breaker.wants_trial(policy.breaker, now) else health.ramp.allowance(now)
        if allowance is not None and allowance < len(dealt):
            return _Room(dealt[:allowance], Limit.RATE if health.ramp.since == health.paused_until else Limit.BREAKER)
        return _Room(dealt, rooms[0][1])

    async def _count_in_ramp(self, handle: ServiceHandle, health: ServiceHealth, count: int) -> None:
        """Before they are released, so that a crash slows the ramp, and gives no calls on top of it."""
        if count and health.ramp.allowance(self.clock.now()) is not None:
            await handle.health.update(
                lambda old: replace(old, ramp=replace(old.ramp, released=old.ramp.released + count))
            )

    async def _expect(self, handle: ServiceHandle, policy: Policy, turn: int, limiters: list[int], size: int) -> None:
        shares, counts = handle.shares(policy), Counter(limiters)

        async def tell(number: int) -> None:
            share = shares.of(number)
            await handle.limiter(number).update(
                lambda limiter: limiter.as_of(share, self.clock.now()).inviting(turn, math.ceil(counts[number] / size))
            )

        await each(tell, [number for number in counts if number < shares.count])

    async def _expect_cost(self, handle: ServiceHandle, policy: Policy, turn: int, front: Front) -> None:
        if (quota := policy.quota) and (cost := sum(waiter.cost for _, waiter in front.waiters)):
            await handle.quota.update(lambda bucket: bucket.as_of(quota, self.clock.now()).expecting(turn, cost))

    async def _send_turn(self, handle: ServiceHandle, turn: int, due: int = 0, hurried: int = 0) -> None:
        await self.outbox.send([NewMessage(Address(), "", ScheduleBacklog(handle.name, turn, hurried), due=due)])

    async def _promise(self, handle: ServiceHandle, turn: int, backlog: Limit | None, **changes: object) -> None:
        """For a caller that has sent the turn after `turn`."""
        await handle.health.update(
            lambda old: _with_watch(old, turn, until=self.clock.now() + LINGER_MS, backlog=backlog, **changes)
        )


async def _calls_per_request(handle: ServiceHandle, policy: Policy) -> int:
    """Where many workers share the calls, each may gather fewer than the policy allows."""
    if policy.batch is None:
        return 1
    sizes = (await handle.batch_sizes.read()).sizes if handle.is_shared else ()
    return min(policy.batch.max_items, math.ceil(1.25 * max(sizes))) if sizes else policy.batch.max_items


def _deal(limiters: list[int], depths: Sequence[float]) -> dict[int, list[int]]:
    """To the shards in turn, and to none more than it has calls or than one worker can release."""
    seats = (shard for row in range(_MAX_PER_MESSAGE) for shard, depth in enumerate(depths) if row < depth)
    shares: dict[int, list[int]] = {}
    for limiter, shard in zip(limiters, seats, strict=False):
        shares.setdefault(shard, []).append(limiter)
    return shares


def _with_watch(health: ServiceHealth, turn: int, **changes: object) -> ServiceHealth:
    """Only while it is still that turn. A later one has seen the wait queue since, and may have been the last."""
    return replace(health, watch=replace(health.watch, **changes)) if health.watch.turn == turn else health
