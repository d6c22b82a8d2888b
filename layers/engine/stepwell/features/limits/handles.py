"""A service as one process sees it: the shared records, and what the process keeps to itself."""

import asyncio
from collections import Counter
from functools import partial
from random import Random

from msgspec.structs import replace

from stepwell.core.events import Limit
from stepwell.core.settings import Settings
from stepwell.features.limits import layout
from stepwell.features.limits.balancing import Balancer
from stepwell.features.limits.batch_sizes import BatchSizes
from stepwell.features.limits.failure_buffer import FailureBuffer
from stepwell.features.limits.fields import value_at
from stepwell.features.limits.health import PROBING_MS, EndpointHealth, Obstacle, ServiceHealth
from stepwell.features.limits.limiters import LimiterShard, Shares
from stepwell.features.limits.outcomes import is_unsent
from stepwell.features.limits.pacing import Corrections, Pacer
from stepwell.features.limits.policy import Endpoint, HealthCheck, Policy
from stepwell.features.limits.quota_bucket import QuotaBucket
from stepwell.features.limits.registry import Services
from stepwell.features.limits.slot_waiters import SlotWaiters
from stepwell.features.limits.versioned_record import VersionedRecord
from stepwell.kernel.copies import Copies
from stepwell.language.errors import StatesError
from stepwell.ports import Ports

# How long a worker may go on calling after another has opened the breaker, where there are no copies.
_FRESH_MS = 250
_SIZES_EVERY_MS = 1000

_BACKLOGS = {
    Limit.RATE: "it is at its rate limit",
    Limit.QUOTA: "it has used up its quota",
    Limit.CONCURRENCY: "it has as many calls in flight as it allows",
    Limit.BREAKER: "it is recovering, and calls are being released gradually",
}
_AFTER_A_PAUSE = "it asked for a pause, with Retry-After, and calls are being released gradually"


class ServiceHandle:
    def __init__(self, name: str, ports: Ports, settings: Settings, services: Services, copies: Copies) -> None:
        self.name = name
        self.ports = ports
        self.is_shared = settings.splits_hot_rows
        self.random = Random(ports.entropy.token(12))
        self.health = VersionedRecord(ports, layout.health(name), ServiceHealth(), self.random)
        self.quota = VersionedRecord(ports, layout.quota(name), QuotaBucket(), self.random)
        self.batch_sizes = VersionedRecord(ports, layout.batch_sizes(name), BatchSizes(), self.random)
        self.sent_of_quota = QuotaBucket()
        """What this process alone has sent, by which it paces its calls."""
        self.corrections = Corrections()
        self.hurried_for = 0
        """The time of the last early turn that this process asked the backlog scheduler for."""
        self.balancer = Balancer(self.random)
        self.pacer = Pacer()
        self.in_flight: Counter[str] = Counter()
        """This process's calls, by endpoint id."""
        self._services = services
        self._copies = copies
        self._sizes: list[int] = []
        self._sizes_stored = 0
        self._failure_buffer = FailureBuffer()
        self._limiters: dict[int, VersionedRecord[LimiterShard]] = {}
        self._slot_waiters: dict[int, SlotWaiters[object]] = {}

    async def policy(self) -> Policy | None:
        """A recent one. If its target has changed, the health is reset here, so a writer's crash loses no reset."""
        policy = await self._services.recent(self.name)
        if (await self.recent()).is_about(policy):
            return policy
        epoch = (await self.health.read()).epoch
        self._services.forget(self.name)
        current = await self._services.recent(self.name)

        def follow(old: ServiceHealth) -> ServiceHealth:
            is_settled = old.is_about(current) or old.epoch != epoch
            return old if is_settled else old.after_reset(current, self.ports.clock.now())

        await self.health.update(follow)
        return current

    async def stored_policy(self) -> Policy | None:
        return await self._services.get(self.name)

    async def reset(self, policy: Policy) -> None:
        await self.health.update(lambda old: old.after_reset(policy, self.ports.clock.now()))
        if quota := policy.quota:  # A debt is forgiven.
            await self.quota.update(lambda old: replace(old, level=min(old.level, quota.allowed_burst)))

    async def note_batch(self, size: int) -> None:
        self._sizes.append(size)
        if abs((now := self.ports.clock.now()) - self._sizes_stored) >= _SIZES_EVERY_MS:
            sizes, self._sizes, self._sizes_stored = self._sizes, [], now
            await self.batch_sizes.update(lambda old: old.adding(sizes))

    def failure_buffer(self, epoch: int) -> FailureBuffer:
        if epoch > self._failure_buffer.epoch:
            self._failure_buffer = FailureBuffer(epoch)
        return self._failure_buffer if epoch == self._failure_buffer.epoch else FailureBuffer(epoch)

    def shares(self, policy: Policy) -> Shares:
        return Shares(policy, is_split=self.is_shared)

    def limiter(self, number: int) -> VersionedRecord[LimiterShard]:
        if number not in self._limiters:
            key = layout.limiter(self.name, number)
            self._limiters[number] = VersionedRecord(self.ports, key, LimiterShard(), self.random)
        return self._limiters[number]

    def slot_waiters(self, number: int) -> SlotWaiters[object]:
        return self._slot_waiters.setdefault(number, SlotWaiters())

    async def recent(self) -> ServiceHealth:
        return await self.health.recent(_FRESH_MS, self._copies)

    async def explain(self, limit: Limit) -> Obstacle:
        """Why a call that `limit` put in the wait queue is still there."""
        policy, health = await self.policy() or Policy(), await self.recent()
        limit, now = health.watch.backlog or limit, self.ports.clock.now()
        detail = _AFTER_A_PAUSE if limit is Limit.RATE and health.is_pausing(now) else _BACKLOGS[limit]
        obstacle = health.obstacle(policy, now) or Obstacle(limit, None, detail)
        return obstacle._replace(detail=f"{self.name}: {obstacle.detail}.")

    async def probe_if_due(self, policy: Policy) -> None:
        """Of all the workers that ask at once, one does it."""
        clock = self.ports.clock

        def claim(health: ServiceHealth) -> tuple[ServiceHealth, int | None]:
            if not (health.is_probe_due(policy, clock.now()) and health.is_about(policy)):
                return health, None
            return replace(health, probing_until=clock.now() + PROBING_MS), health.epoch

        epoch = await self.health.change(claim)
        if epoch is not None and policy.health:
            began, endpoints = clock.now(), policy.http_endpoints
            results = await asyncio.gather(*(self._probe(policy.health, endpoint) for endpoint in endpoints))
            found = {endpoint.id: health for endpoint, health in zip(endpoints, results, strict=True)}
            await self.health.update(lambda old: old.after_probes(policy, found, began) if old.epoch == epoch else old)

    async def _probe(self, check: HealthCheck, endpoint: Endpoint) -> EndpointHealth:
        try:
            reply = await self.ports.tasks.probe(self.name, endpoint.url.rstrip("/") + check.path)
        except StatesError as error:
            # A probe that never left says nothing of the endpoint. Calls then fail with the reason, and do not wait.
            return EndpointHealth(is_down=not is_unsent(error))
        load = value_at(check.load_path, reply) if check.load_path else None
        return EndpointHealth(load=float(min(max(load, 0), 100)) if isinstance(load, int | float) else None)


class ServiceHandles:
    def __init__(self, ports: Ports, settings: Settings, services: Services, copies: Copies) -> None:
        self._make = partial(ServiceHandle, ports=ports, settings=settings, services=services, copies=copies)
        self._handles: dict[str, ServiceHandle] = {}

    def of(self, service: str) -> ServiceHandle:
        if service not in self._handles:
            self._handles[service] = self._make(service)
        return self._handles[service]
