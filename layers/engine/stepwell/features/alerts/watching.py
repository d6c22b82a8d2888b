"""The events that nothing reports, and that have to be looked for: open breakers, backlogs and overdue reviews."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from urllib.parse import quote

from stepwell.core.formats import Record
from stepwell.features.alerts.alert import OF_SERVICES, Alert
from stepwell.features.alerts.groups import Example, Occurrence, Reason
from stepwell.ports.clock import Clock


class Service(Protocol):
    @property
    def service(self) -> str: ...
    @property
    def breaker(self) -> str: ...
    @property
    def calls(self) -> int: ...
    @property
    def oldest_ms(self) -> int: ...


class Review(Protocol):
    @property
    def execution(self) -> str: ...
    @property
    def machine(self) -> str: ...
    @property
    def state(self) -> str: ...


class Seen(Record, frozen=True):
    """What has been counted, so that it is not counted again."""

    breakers: tuple[str, ...] = ()
    backlogs: tuple[str, ...] = ()
    reviews: str | None = None
    """The position, among all reviews by age, up to which the overdue ones have been counted."""


class Sighting(NamedTuple):
    news: list[Occurrence]
    seen: Seen
    has_more: bool = False


@dataclass(frozen=True)
class Watcher:
    clock: Clock
    read_services: Callable[[], Awaitable[Sequence[Service]]]
    reviews_filed: Callable[[str | None, int], Awaitable[tuple[Sequence[Review], str | None, bool]]]
    """Some of those after a place and up to a time, the place that this has reached, and whether there are more."""

    async def look(self, alert: Alert, seen: Seen) -> Sighting:
        now, wait_ms, news = self.clock.now(), alert.after_seconds * 1000, []
        services = await self.read_services() if OF_SERVICES.intersection(alert.events) else []
        # Half open is still open, or each failed trial would be news.
        broken = [each for each in services if "breaker_open" in alert.events and each.breaker != "closed"]
        behind = [each for each in services if "backlog" in alert.events and each.calls and each.oldest_ms >= wait_ms]
        news += [_of_service("breaker_open", each, now, 1) for each in broken if each.service not in seen.breakers]
        news += [_of_service("backlog", each, now, each.calls) for each in behind if each.service not in seen.backlogs]
        place, has_more = seen.reviews, False
        if "review_overdue" in alert.events:
            overdue, place, has_more = await self.reviews_filed(place, now - wait_ms)
            news += [_of_review(review, now) for review in overdue if alert.covers("review_overdue", review.machine)]
        return Sighting(news, Seen(_names(broken), _names(behind), place), has_more)


def _names(services: Sequence[Service]) -> tuple[str, ...]:
    return tuple(each.service for each in services)


def _of_service(event: str, reading: Service, now: int, count: int) -> Occurrence:
    name = reading.service
    return Occurrence(name, now, Reason(event, service=name), Example(name, f"services/{quote(name, safe='')}"), count)


def _of_review(review: Review, now: int) -> Occurrence:
    reason = Reason("review_overdue", review.machine, review.state)
    return Occurrence(review.execution, now, reason, Example(review.execution, f"executions/{review.execution}"))
