"""What all workers know of a service. It is written when something changes, and never for a call that goes well."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.events import Limit
from stepwell.core.formats import Record
from stepwell.core.priorities import Priority
from stepwell.features.limits.breaker import Breaker, Ramp
from stepwell.features.limits.clocks import capped, is_ahead
from stepwell.features.limits.policy import PROBE_SECONDS, Endpoint, Policy

FAILURES_TO_EJECT = 3
EJECTION_MS = 10_000
LINGER_MS = 5000
MAX_PAUSE_MS = 3_600_000
PROBING_MS = (PROBE_SECONDS + 1) * 1000
# The scheduler's turns are not quite a second apart, and a probe that is nearly due should not wait for the next.
_EARLY_MS = 300
_STALE_MS = 4000
_NO_TARGET = "none"


class EndpointHealth(Record, frozen=True):
    is_down: bool = False
    """It failed its last probe."""
    load: float | None = None
    failures: int = 0
    """Of calls, in a row."""
    ejected_until: int = 0
    up_since: int = 0
    """When it last passed a probe after failing one."""

    def on_clock(self, now: int) -> "EndpointHealth":
        ejected_until = capped(self.ejected_until, now + EJECTION_MS)
        return replace(self, ejected_until=ejected_until, up_since=capped(self.up_since, now))

    def after_failures(self, count: int, now: int) -> "EndpointHealth":
        if now < self.ejected_until:
            return self
        failures = self.failures + count
        return replace(self, failures=failures, ejected_until=now + EJECTION_MS if failures >= FAILURES_TO_EJECT else 0)


class Watch(Record, frozen=True):
    """The backlog scheduler's: a chain of messages, one turn a second, that runs only while there is need."""

    turn: int = 0
    holder: str = ""
    """The message that took this turn."""
    taken: int = 0
    until: int = 0
    """A promise that the scheduler will look at the wait queue once more after this time."""
    backlog: Limit | None = None
    """What holds up the wait queue, if calls are in it. A newcomer goes behind them."""
    overtakings: dict[Priority, int] = {}  # noqa: RUF012 (msgspec copies it)
    """How many calls of a higher priority have been released since the last of each."""


class Obstacle(NamedTuple):
    limit: Limit
    until: int | None
    detail: str
    is_pause: bool = False


class ServiceHealth(Record, frozen=True):
    breaker: Breaker = Breaker()
    endpoints: dict[str, EndpointHealth] = {}  # noqa: RUF012 (msgspec copies it)
    probed: int = 0
    probing_until: int = 0
    paused_until: int = 0
    """By a `Retry-After`."""
    ramp: Ramp = Ramp()
    watch: Watch = Watch()
    nonce: str = ""
    paused_at: int = 0
    recovered: int = 0
    """When a trial last closed the breaker."""
    target: str = ""
    """The `target` of the policy under which all this was learnt. Empty in a record of format 1."""
    epoch: int = 0
    """Rises with each reset. A call or a probe that began in an earlier one changes nothing here."""

    def on_clock(self, now: int) -> "ServiceHealth":
        """Nothing that a clock which was ahead wrote may last longer than if it were written now."""
        paused_at, paused_until = self.paused_at, self.paused_until
        if is_ahead(paused_at, now):
            paused_at, paused_until = now, now + paused_until - paused_at
        elif is_ahead(paused_until, now + MAX_PAUSE_MS):
            paused_until = 0  # Format 1 does not say how long it was meant to be.
        resumes = max(now, paused_until)
        return replace(
            self,
            breaker=self.breaker.on_clock(now),
            endpoints={name: health.on_clock(now) for name, health in self.endpoints.items()},
            probed=0 if is_ahead(self.probed, now) else self.probed,
            probing_until=0 if is_ahead(self.probing_until, now + PROBING_MS) else self.probing_until,
            paused_at=paused_at,
            paused_until=paused_until,
            recovered=0 if is_ahead(self.recovered, now) else self.recovered,
            ramp=Ramp(resumes) if is_ahead(self.ramp.since, resumes) else self.ramp,
            watch=replace(self.watch, until=0) if is_ahead(self.watch.until, now + LINGER_MS) else self.watch,
        )

    def is_about(self, policy: Policy | None) -> bool:
        return self.target in ("", policy.target if policy else _NO_TARGET)

    def after_reset(self, policy: Policy | None, now: int) -> "ServiceHealth":
        """All that was held against the service is forgotten. Calls that were held back are released gradually."""
        return ServiceHealth(
            breaker=self.breaker.closed(),
            ramp=Ramp(now) if policy and self.watch.backlog and self._was_holding(now) else Ramp(),
            watch=self.watch,
            nonce=self.nonce,
            target=policy.target if policy else _NO_TARGET,
            epoch=self.epoch + 1,
        )

    def of_endpoint(self, endpoint: Endpoint) -> EndpointHealth:
        return self.endpoints.get(endpoint.id, EndpointHealth())

    def with_endpoint(self, endpoint: Endpoint, health: EndpointHealth) -> "ServiceHealth":
        return replace(self, endpoints={**self.endpoints, endpoint.id: health})

    def usable(self, policy: Policy, now: int) -> list[Endpoint]:
        """Failed calls alone never eject them all: that is the breaker's decision."""
        up = [each for each in policy.http_endpoints if not (policy.health and self.of_endpoint(each).is_down)]
        return [each for each in up if now >= self.of_endpoint(each).ejected_until] or up

    def loads(self) -> dict[str, float]:
        return {name: health.load for name, health in self.endpoints.items() if health.load is not None}

    def obstacle(self, policy: Policy, now: int) -> Obstacle | None:
        """Why no call at all may go now."""
        if policy.paused:
            return Obstacle(Limit.BREAKER, None, "it is paused, until someone resumes it", is_pause=True)
        position = self.breaker.position(policy.breaker, now)
        if policy.breaker and position == "open":
            return Obstacle(Limit.BREAKER, self.breaker.reopens_at(policy.breaker), "its breaker is open")
        if position == "half_open" and not self.breaker.wants_trial(policy.breaker, now):
            return Obstacle(Limit.BREAKER, None, "its breaker is half open, and one call is trying it")
        if policy.is_probed and not self.usable(policy, now):
            return Obstacle(Limit.BREAKER, None, "none of its endpoints is healthy")
        if now < self.paused_until:
            return Obstacle(Limit.RATE, self.paused_until, "it asked for a pause, with Retry-After")
        return None

    def is_pausing(self, now: int) -> bool:
        """A `Retry-After` holds calls, or those that it held are still being released gradually."""
        is_releasing = self.ramp.since == self.paused_until != 0 and self.ramp.allowance(now) is not None
        return now < self.paused_until or is_releasing

    def has_worked_since(self, moment: int, policy: Policy, endpoint: Endpoint | None) -> bool:
        """Another call has closed the breaker since then, or the endpoint has passed probes and failed none."""
        if self.recovered > moment:
            return True
        healths = map(self.of_endpoint, [endpoint] if endpoint else policy.http_endpoints)
        is_steady = any(not health.is_down and health.up_since < moment for health in healths)
        return policy.is_probed and self.probed > moment and is_steady

    def is_probe_due(self, policy: Policy, now: int) -> bool:
        is_wanted = policy.is_probed and not policy.paused
        return is_wanted and now >= max(self._next_probe(policy) - _EARLY_MS, self.probing_until)

    def is_health_stale(self, policy: Policy, now: int) -> bool:
        """The service has been idle."""
        if not policy.is_probed:
            return False
        return now > self._next_probe(policy) + _STALE_MS

    def after_probes(self, policy: Policy, found: Mapping[str, EndpointHealth], now: int) -> "ServiceHealth":
        """An endpoint that was down and is up again has a clean record. Those that left the policy are forgotten."""
        endpoints = {}
        for name, probe in found.items():
            old = self.endpoints.get(name, EndpointHealth())
            if old.is_down:
                endpoints[name] = probe if probe.is_down else replace(probe, up_since=now)
            else:
                endpoints[name] = replace(old, is_down=probe.is_down, load=probe.load)
        after = replace(self, endpoints=endpoints, probed=now, probing_until=0)
        has_recovered = after.usable(policy, now) and not self.usable(policy, now)
        return replace(after, ramp=Ramp(now)) if has_recovered else after

    def _was_holding(self, now: int) -> bool:
        is_slowed = now < self.paused_until or self.ramp.allowance(now) is not None
        return is_slowed or self.breaker.is_open or any(health.is_down for health in self.endpoints.values())

    def _next_probe(self, policy: Policy) -> int:
        return self.probed + round(policy.health.interval_seconds * 1000) if policy.health else 0
