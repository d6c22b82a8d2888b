"""Services as their operators see them: a policy, and the state that it is in."""

import logging
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from stepwell.core.events import Limit
from stepwell.features.limits.backlog_scheduler import BacklogScheduler
from stepwell.features.limits.breaker import Position, Ramp
from stepwell.features.limits.handles import ServiceHandle, ServiceHandles
from stepwell.features.limits.health import ServiceHealth
from stepwell.features.limits.limiters import LimiterShard
from stepwell.features.limits.policy import Endpoint, Policy
from stepwell.features.limits.registry import Services
from stepwell.features.limits.wait_queues import Backlog, WaitQueues
from stepwell.kernel import conditions
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Conflict, NotFound
from stepwell.kernel.lanes import Lanes
from stepwell.kernel.names import check_routed_name, is_name
from stepwell.kernel.paging import Listing, cursor_at, position_of

log = logging.getLogger("stepwell")

HealthName = Literal["healthy", "unhealthy", "ejected", "unknown", "no_scheme"]
Holder = Limit | Literal["retry_after"]


class EndpointState(NamedTuple):
    url: str
    health: HealthName
    load: float | None
    in_flight: int | None


class ServiceState(NamedTuple):
    breaker: Position
    failures: int
    in_flight: int | None
    """None where nothing counts them: on the stack, with no limit on concurrency."""
    backlog: Backlog
    held_by: Holder | None
    held_until: int | None
    probed: int | None
    is_idle_after_failure: bool
    endpoints: list[EndpointState]
    quota_per_second: float | None
    batch_sizes: tuple[int, ...]


@dataclass(frozen=True)
class ServiceAdmin:
    services: Services
    handles: ServiceHandles
    wait_queues: WaitQueues
    lanes: Lanes
    backlog_scheduler: BacklogScheduler

    async def put(self, name: str, policy: Policy, *, based_on: conditions.Condition = conditions.always) -> None:
        check_routed_name(name, "A service's name")
        self.lanes.check_for_service(policy.lane)
        handle, is_written = self.handles.of(name), False
        while not is_written:
            old = await self.services.get(name)
            _require(based_on, name, old)
            await (_prepare_change(handle, old) if old else _start_afresh(handle, policy))
            is_written = await self.services.replace(name, old, policy)
        await handle.policy()
        if old and old.paused and not policy.paused:
            await self._end_pause(handle)

    async def set_paused(self, name: str, paused: bool) -> Policy:
        """It changes nothing else in the policy, and is safe to repeat."""
        old = await self.get(name)
        policy = await self.services.set_paused(name, paused) or await self.get(name)
        if old.paused and not paused:
            await self._end_pause(self.handles.of(name))
        log.info("Service %r was %s.", name, "paused" if paused else "resumed")
        return policy

    async def _end_pause(self, handle: ServiceHandle) -> None:
        """What has piled up is released gradually, as after an outage."""
        now = handle.ports.clock.now()
        await handle.health.update(
            lambda old: replace(old, ramp=Ramp(max(now, old.paused_until))) if old.watch.backlog else old
        )
        await self.backlog_scheduler.wake(handle)

    async def get(self, name: str) -> Policy:
        policy = await self.services.get(name) if is_name(name) else None
        if policy is None:
            raise NotFound(f"There is no service named {name[:100]!r}.")
        return policy

    async def delete(
        self, name: str, *, force: bool = False, based_on: conditions.Condition = conditions.always
    ) -> None:
        policy, handle = await self.get(name), self.handles.of(name)
        _require(based_on, name, policy)
        if not force:
            _check_empty(name, await self.wait_queues.waiting(name))
        await _prepare_change(handle, policy)
        await self.services.delete(name, partial(_require, based_on, name))
        await handle.policy()
        if policy.paused:
            await self.backlog_scheduler.wake(handle)

    async def reset(self, name: str) -> Policy:
        """Close the breaker, end a `Retry-After`, and take every endpoint back. It forgives a quota's debt too."""
        policy, handle = await self.get(name), self.handles.of(name)
        await handle.reset(policy)
        await self.backlog_scheduler.wake(handle)
        log.info("Service %r was reset.", name)
        return policy

    async def page(self, limit: int, cursor: str | None = None) -> Listing[tuple[str, Policy]]:
        found: list[tuple[str, Policy]] = []
        async with aclosing(self.services.all(position_of(cursor))) as services:
            async for service in services:
                if len(found) == limit:
                    return Listing(found, cursor_at(found[-1][0]))
                found.append(service)
        return Listing(found, None)

    async def state(self, name: str, policy: Policy) -> ServiceState:
        handle = self.handles.of(name)
        health, backlog = await handle.health.read(), await self.wait_queues.backlog(name)
        now, in_flight = handle.ports.clock.now(), await _in_flight(handle, policy)
        # Nothing probes an idle service or tries its breaker, so what is known against it only gets older.
        is_stale = health.is_health_stale(policy, now) and not backlog.calls
        outdated = {name for name, own in health.endpoints.items() if is_stale and own.is_down}
        health = replace(health, endpoints={n: h for n, h in health.endpoints.items() if n not in outdated})
        is_untried = health.breaker.wants_trial(policy.breaker, now) and not backlog.calls
        obstacle = health.obstacle(policy, now)
        limit = obstacle.limit if obstacle else health.watch.backlog if backlog.calls else None
        by_endpoint = None if handle.is_shared and policy.balance != "least_connections" else in_flight
        return ServiceState(
            breaker=health.breaker.position(policy.breaker, now),
            failures=health.breaker.failures,
            in_flight=None if in_flight is None else in_flight.total(),
            backlog=backlog._replace(oldest=backlog.oldest and min(backlog.oldest, now)),
            held_by="retry_after" if limit is Limit.RATE and health.is_pausing(now) else limit,
            held_until=obstacle.until if obstacle else None,
            probed=health.probed or None,
            is_idle_after_failure=is_untried or bool(outdated),
            quota_per_second=(await handle.quota.read()).as_of(policy.quota, now).per_second if policy.quota else None,
            batch_sizes=(await handle.batch_sizes.read()).sizes if policy.batch else (),
            endpoints=[
                EndpointState(
                    endpoint.url,
                    _health(health, policy, endpoint, now),
                    health.of_endpoint(endpoint).load,
                    None if by_endpoint is None else by_endpoint[endpoint.id],
                )
                for endpoint in policy.endpoints
            ],
        )


async def _start_afresh(handle: ServiceHandle, policy: Policy) -> None:
    """A service that had this name leaves nothing to the new one, but for the slots of its calls in flight."""

    async def empty(number: int) -> None:
        await handle.limiter(number).update(
            lambda limiter: LimiterShard(at=limiter.at, leases=limiter.leases, nonce=limiter.nonce)
        )

    await handle.reset(policy)
    await each(empty, range(handle.shares(policy).count))


async def _prepare_change(handle: ServiceHandle, old: Policy) -> None:
    """The health record must name the old target, for a new one to be noticed. A new breaker starts closed."""

    def prepare(health: ServiceHealth) -> ServiceHealth:
        breaker = health.breaker if old.breaker else health.breaker.closed()
        return replace(health, target=health.target or old.target, breaker=breaker)

    await handle.health.update(prepare)


def _require(based_on: conditions.Condition, name: str, stored: Policy | None) -> None:
    if not based_on(stored.etag if stored else None):
        raise conditions.Superseded(f"The policy of {name}", f'has the etag "{stored.etag}"' if stored else None)


def _check_empty(name: str, wait_queue: Backlog) -> None:
    remedy = "add ?force=true (in the command, --force)"
    if wait_queue.calls:
        calls = "1 call waits" if wait_queue.calls == 1 else f"{wait_queue.calls:,} calls wait"
        raise Conflict(
            f"{calls if wait_queue.is_exact else f'At least {calls}'} for {name}, and would fail with Service.Unknown. "
            f"To delete it all the same, {remedy}."
        )
    if not wait_queue.is_exact:
        raise Conflict(f"The line of {name} is too long to check at once. Try again to check more of it, or {remedy}.")


async def _in_flight(handle: ServiceHandle, policy: Policy) -> Counter[str] | None:
    if not handle.is_shared:
        return handle.in_flight
    shares, now = handle.shares(policy), handle.ports.clock.now()
    if not shares.keeps_leases:
        return None
    limiters = await each(lambda number: handle.limiter(number).read(), range(shares.count))
    return sum(
        (limiter.as_of(shares.of(number), now).in_flight() for number, limiter in enumerate(limiters)), Counter()
    )


def _health(health: ServiceHealth, policy: Policy, endpoint: Endpoint, now: int) -> HealthName:
    own = health.of_endpoint(endpoint)
    if not endpoint.has_scheme and policy.kafka is None:
        return "no_scheme"
    if policy.health and own.is_down:
        return "unhealthy"
    if now < own.ejected_until:
        return "ejected"
    return "healthy" if policy.health and endpoint.id in health.endpoints else "unknown"
