"""Letting one call through its service's policy, or saying what holds it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, cast

from msgspec.structs import replace

from stepwell.core.events import Limit, Place, Released
from stepwell.features.limits.clocks import LEASE_MS
from stepwell.features.limits.handles import ServiceHandle
from stepwell.features.limits.health import Obstacle, ServiceHealth
from stepwell.features.limits.limiters import MAX_WAIT_MS, Lease, LimiterShard, Shares
from stepwell.features.limits.policy import PROBE_SECONDS, Endpoint, Policy
from stepwell.kernel.calls import MustWait
from stepwell.language.errors import StatesError
from stepwell.language.values import Json

RENEWAL_SECONDS = 5

_NEWCOMERS_WAIT_MS = 1000
_LIMITERS_TRIED = 3
_LATEST_MS = 1000
# A call that is later than this for its place in the rate takes a new one.
_ON_TIME_MS = 100
_PROBE_POLL_SECONDS = 0.1


class Request(NamedTuple):
    input: Json
    needs_endpoint: bool
    avoid: str | None
    released: Released | None
    spare_seconds: float
    failures: int
    """Of the visit's calls so far, whether they spent an attempt or not."""
    excused: int
    excused_at: int
    confirm: Callable[[], Awaitable[None]] | None
    is_urgent: bool = False
    cost: float = 0
    calls: int = 1
    """How many calls it stands for, which is more than one for a batch."""


class _Grant(NamedTuple):
    limiter: int
    lease: Lease
    endpoint: Endpoint | None
    is_delayed: bool
    """The call has to wait for its place, since the rate is being used in full."""


@dataclass
class Ticket:
    """One call's passage. Whatever becomes of the call, it ends with `leave`."""

    handle: ServiceHandle
    policy: Policy
    request: Request
    name: str
    arrived: int
    epoch: int
    """Of the service's health record."""
    endpoint: Endpoint | None = None
    is_trial: bool = False
    """Also while it is claiming the trial, since it may be cancelled before it learns that it has it."""
    has_entered: bool = False
    used: float | None = None
    """Of the quota, if that is known."""
    has_run: bool = False
    """The call was made, and came to its end."""
    is_withdrawn: bool = False
    """It was let through, and then not sent."""
    _limiters: set[int] = field(default_factory=set)
    """The shards at which it has a lease, or may have one, since it may be cancelled in the middle of a write."""
    _health: ServiceHealth = field(init=False)
    _grant: _Grant | None = None
    _limit: Limit = Limit.CONCURRENCY

    @property
    def _now(self) -> int:
        return self.handle.ports.clock.now()

    @property
    def _shares(self) -> Shares:
        return self.handle.shares(self.policy)

    @property
    def has_lease(self) -> bool:
        return self._grant is not None and self._shares.keeps_leases

    @property
    def waiting_since(self) -> int:
        released = self.request.released
        return min(released.since if released else self.arrived, self._now)

    @property
    def patience_ms(self) -> float:
        """How long it may wait for a limit inside its worker."""
        return min(MAX_WAIT_MS if self.request.released else _NEWCOMERS_WAIT_MS, self.request.spare_seconds * 1000)

    async def line_up(self, *, is_ahead: bool = False) -> None:
        """Raises `MustWait` if no call may go or others wait, or `StatesError` if the policy says to fail instead."""
        if self.policy.paused:
            self.hold(Limit.BREAKER)
        health = self._health = await self._with_fresh_health()
        self._check(health)
        if not (is_ahead or self.request.released) and health.watch.backlog and self._now < health.watch.until:
            self.hold(health.watch.backlog)

    async def enter(self) -> None:
        """After `line_up`, and it raises the same. Returns when the call may go."""
        health = self._health
        if self.policy.quota:  # It may have waited for that.
            self._check(health := await self.handle.recent())
        if self._shares.count:
            await self._pass_limiter(health)
            self._check(health := await self.handle.recent())
        if health.breaker.position(self.policy.breaker, self._now) != "closed":
            await self._become_trial()
        if self.request.needs_endpoint and self.endpoint not in health.usable(self.policy, self._now):
            self.endpoint = self.choose_endpoint(health)
        self.has_entered = True

    async def renew(self) -> None:
        if grant := self._grant:
            lease = replace(grant.lease, until=self._now + LEASE_MS)
            await self.handle.limiter(grant.limiter).update(lambda limiter: limiter.renewing(self.name, lease))
        if self.is_trial:
            await self.handle.health.update(self._holding_trial)

    async def leave(self) -> bool:
        """Returns whether to wake the backlog scheduler, since the slot would otherwise be idle until its turn."""
        if not (self._shares.keeps_leases or self.is_withdrawn):
            return False
        return any([await self._release(number) for number in sorted(self._limiters)])

    def hold(self, limit: Limit, excused: StatesError | None = None) -> NoReturn:
        raise MustWait(self.place(limit, excused, self.is_trial), excused)

    def place(self, limit: Limit, excused: StatesError | None, was_trial: bool) -> Place:
        """A failed trial goes to the back, so that the calls which have not been tried are the first to be released."""
        since = self._now if excused and was_trial else self.waiting_since
        return Place(self.handle.name, limit, since, self.request.failures + bool(excused), self.request.cost)

    def choose_endpoint(self, health: ServiceHealth) -> Endpoint:
        return self._choose(health, self.handle.in_flight)

    async def _release(self, number: int) -> bool:
        share, is_wanted = self._shares.of(number), (await self.handle.recent()).watch.backlog is Limit.CONCURRENCY
        is_refunded = self.is_withdrawn and self._grant is not None and self._grant.limiter == number
        self.is_withdrawn &= not is_refunded  # It may be cancelled here, and leave again.

        def release(limiter: LimiterShard) -> tuple[LimiterShard, bool]:
            limiter = limiter.as_of(share, self._now).releasing(self.name, is_timed=self.has_run)
            limiter = limiter.refunding(share) if is_refunded else limiter
            should_wake = is_wanted and limiter.has_unclaimed_slot(share) and not limiter.has_rung
            return replace(limiter, has_rung=limiter.has_rung or should_wake), should_wake

        should_wake = await self.handle.limiter(number).change(release)
        self.handle.slot_waiters(number).slot_freed()
        return should_wake

    def _check(self, health: ServiceHealth) -> None:
        if obstacle := health.obstacle(self.policy, self._now):
            self._refuse(obstacle)

    def _refuse(self, obstacle: Obstacle) -> NoReturn:
        if obstacle.limit is Limit.BREAKER and self.policy.fails_when_open:
            raise StatesError("Service.CircuitOpen", f"{self.handle.name} was not called: {obstacle.detail}.")
        self.hold(obstacle.limit)

    async def _with_fresh_health(self) -> ServiceHealth:
        """The first calls after a quiet time wait for a probe, so that they are not all sent blind."""
        health = await self.handle.recent()
        for _ in range(round(PROBE_SECONDS / _PROBE_POLL_SECONDS)):
            if not health.is_health_stale(self.policy, self._now):
                break
            if health.is_probe_due(self.policy, self._now):
                await self.handle.probe_if_due(self.policy)
            else:
                await asyncio.sleep(_PROBE_POLL_SECONDS)
            health = await self.handle.recent()
        return health

    async def _pass_limiter(self, health: ServiceHealth) -> None:
        shares, released, wait_ms = self._shares, self.request.released, self.patience_ms
        if released:
            self._grant = await self._wait_at(released.limiter % shares.count, health, wait_ms)
        else:
            for number in self.handle.random.sample(range(shares.count), min(shares.count, _LIMITERS_TRIED)):
                self._grant = self._grant or await self._try(number, health, wait_ms)
        if self._grant is None:
            self.hold(self._limit)
        if rate := self.policy.rate:
            late_ms = await self._sleep_until(self._grant)
            if shares.is_split and self._grant.is_delayed and _ON_TIME_MS < late_ms <= _LATEST_MS:
                # The pacer cannot see other processes, whose calls have kept the rate meanwhile.
                self._grant = await self._try(self._grant.limiter, health, wait_ms) or self.hold(Limit.RATE)
                late_ms = await self._sleep_until(self._grant)
            if late_ms > _LATEST_MS:
                self.hold(Limit.RATE)  # The moment that it was given has gone by, and others have theirs now.
            await self.handle.pacer.wait(rate)
        self.endpoint = self._grant.endpoint
        if self.has_lease and self._now > self._grant.lease.until - 2 * RENEWAL_SECONDS * 1000:
            self.hold(Limit.CONCURRENCY)

    async def _sleep_until(self, grant: _Grant) -> int:
        """Waits for the time of the grant. Returns how many milliseconds late the call then is."""
        await asyncio.sleep(max(grant.lease.since - self._now, 0) / 1000)
        if self.request.confirm:  # Or a slow store would bunch the calls after they had been spaced.
            self.is_withdrawn = True
            await self.request.confirm()
            self.is_withdrawn = False
        return self._now - grant.lease.since

    async def _wait_at(self, number: int, health: ServiceHealth, wait_ms: float) -> _Grant | None:
        slots = self._shares.of(number).slots
        if slots is None:
            return await self._try(number, health, wait_ms)
        slot_waiters, clock = self.handle.slot_waiters(number), asyncio.get_running_loop().time
        began = clock()

        async def try_in_time_left() -> _Grant | None:
            """The waits for a slot and for a place in the rate share one allowance."""
            return await self._try(number, health, max(wait_ms - int((clock() - began) * 1000), 0))

        grant = await slot_waiters.wait(try_in_time_left, slots, wait_ms / 1000, is_urgent=self.request.is_urgent)
        return cast(_Grant | None, grant)

    async def _try(self, number: int, health: ServiceHealth, wait_ms: float) -> _Grant | None:
        share, released = self._shares.of(number), self.request.released
        counts_connections = self.request.needs_endpoint and self.policy.balance == "least_connections"

        def admit(stored: LimiterShard) -> tuple[LimiterShard, _Grant | None]:
            limiter = stored.as_of(share, self._now)
            limiter = replace(
                limiter, leases={name: lease for name, lease in limiter.leases.items() if name != self.name}
            )
            if (delay := limiter.delay_ms(share)) > wait_ms or limiter.is_full(share):
                self._limit = Limit.RATE if delay > 0 else Limit.CONCURRENCY
                return stored, None
            endpoint = self._choose(health, limiter.in_flight()) if counts_connections else None
            lease = Lease(limiter.at + delay, limiter.at + delay + LEASE_MS, endpoint.id if endpoint else "")
            self._limiters.add(number)
            admitted = limiter.admitting(share, self.name, lease, released.turn if released else None)
            return admitted, _Grant(number, lease, endpoint, delay > 0)

        return await self.handle.limiter(number).change(admit)

    async def _become_trial(self) -> None:
        def claim(health: ServiceHealth) -> ServiceHealth:
            if health.breaker.wants_trial(self.policy.breaker, self._now):
                health = replace(health, breaker=replace(health.breaker, trial=self.name))
            return self._holding_trial(health)

        self.is_trial = True
        health = await self.handle.health.update(claim)
        self.is_trial = health.breaker.trial == self.name
        if not self.is_trial:
            self._check(health)

    def _holding_trial(self, health: ServiceHealth) -> ServiceHealth:
        if health.breaker.trial != self.name:
            return health
        return replace(health, breaker=replace(health.breaker, trial_until=self._now + LEASE_MS))

    def _choose(self, health: ServiceHealth, in_flight: dict[str, int]) -> Endpoint:
        usable, request = health.usable(self.policy, self._now), self.request
        return self.handle.balancer.choose(self.policy, usable, request.input, request.avoid, health.loads(), in_flight)
