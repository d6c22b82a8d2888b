"""`/metrics`, for Prometheus."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar, get_args

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from stepwell.api.requests import TheEngine
from stepwell.features.inspection.gauges import ReviewReading, ServiceReading, read_reviews, read_services
from stepwell.features.limits.breaker import Position
from stepwell.features.workers.workers import QueueReading
from stepwell.ports.queue import Queues

if TYPE_CHECKING:
    from prometheus_client import Metric

# Of each kind, such as machines or queues. The rest are counted together, under a name that none can have.
MAX_NAMES = 100
OTHERS = "(other)"

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

T = TypeVar("T")

router = APIRouter(tags=["operations"])


class Sources(NamedTuple):
    """What only a runtime knows. It puts this in the application's state, as `metrics`."""

    queues: Callable[[], Awaitable[Queues]]
    counters: Callable[[], Iterable["Metric"]] = tuple


class _Backlog(NamedTuple):
    name: str
    length: int
    oldest_ms: int | None


@dataclass(frozen=True)
class _Collected:
    metrics: list["Metric"]

    def collect(self) -> list["Metric"]:
        return self.metrics


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request, engine: TheEngine) -> PlainTextResponse:
    """In Prometheus's text format. The stack has only the gauges here, and counts the rest in CloudWatch."""
    from prometheus_client import generate_latest  # Most processes are never scraped.

    metrics = list(_service_gauges(await read_services(engine.services)))
    metrics += _review_gauges(await read_reviews(engine.reviews))
    metrics += _worker_gauges(await engine.workers.queues())
    sources: Sources | None = getattr(request.app.state, "metrics", None)
    if sources:
        metrics += [*_queue_gauges(await sources.queues()), *sources.counters()]
    return PlainTextResponse(generate_latest(_Collected(metrics)), media_type=_CONTENT_TYPE)


def _queue_gauges(queues: Queues) -> Iterator["Metric"]:
    yield from _backlog_gauges(
        "queue", "Messages that are due, and wait for a worker", map(_Backlog._make, queues.readings)
    )
    yield _gauge("dead_letters", "Messages that kept failing", [], [([], queues.dead_letters)])


def _service_gauges(services: Sequence[ServiceReading]) -> Iterator["Metric"]:
    backlogs = (_Backlog(each.service, each.calls, each.oldest_ms) for each in services)
    yield from _backlog_gauges("service", "Calls that wait for the service, counted to about 10,000", backlogs)
    counts = [
        ([name, position], sum(each.breaker == position for each in group))
        for name, group in _within_bound(services, lambda each: each.service)
        for position in get_args(Position)
    ]
    yield _gauge("service_breaker", "1 for the state that the breaker is in", ["service", "state"], counts)


def _review_gauges(queues: Sequence[ReviewReading]) -> Iterator["Metric"]:
    """Not named as backlogs, whose alarm is for minutes: a review may rightly wait for days."""
    groups = _within_bound(queues, lambda each: each.queue)
    counts = [([name], sum(each.reviews for each in group)) for name, group in groups]
    ages = [([name], max(each.oldest_ms for each in group) / 1000) for name, group in groups]
    yield _gauge("reviews_open", "Reviews that wait for an answer, counted to 1,000", ["queue"], counts)
    yield _gauge("review_age_seconds", "How long the oldest open review has waited", ["queue"], ages)


def _worker_gauges(queues: Sequence[QueueReading]) -> Iterator["Metric"]:
    backlogs = (_Backlog(each.name, each.backlog, each.oldest_ms) for each in queues)
    yield from _backlog_gauges("worker_queue", "Tasks that no worker has taken, counted to 10,000", backlogs)
    groups = _within_bound(queues, lambda each: each.name)
    counts = [([name], sum(len(each.workers) for each in group)) for name, group in groups]
    yield _gauge("workers", "Workers that were heard from in the last 30 seconds", ["worker_queue"], counts)


def _backlog_gauges(kind: str, meaning: str, backlogs: Iterable[_Backlog]) -> Iterator["Metric"]:
    groups = _within_bound(list(backlogs), lambda backlog: backlog.name)
    lengths = [([name], sum(backlog.length for backlog in group)) for name, group in groups]
    ages = [
        ([name], max(backlog.oldest_ms or 0 for backlog in group) / 1000) for name, group in groups if _has_age(group)
    ]
    yield _gauge(f"{kind}_backlog", meaning, [kind], lengths)
    yield _gauge(f"{kind}_backlog_age_seconds", "How long the first of them has waited", [kind], ages)


def _has_age(backlogs: Sequence[_Backlog]) -> bool:
    return backlogs[0].oldest_ms is not None


def _within_bound(readings: Sequence[T], name: Callable[[T], str]) -> list[tuple[str, Sequence[T]]]:
    named: list[tuple[str, Sequence[T]]] = [(name(reading), [reading]) for reading in readings[:MAX_NAMES]]
    return [*named, (OTHERS, readings[MAX_NAMES:])] if len(readings) > MAX_NAMES else named


def _gauge(name: str, meaning: str, labels: list[str], samples: Iterable[tuple[list[str], float]]) -> "Metric":
    from prometheus_client.core import GaugeMetricFamily

    gauge = GaugeMetricFamily(f"stepwell_{name}", meaning, labels=labels)
    for values, value in samples:
        gauge.add_metric(values, value)
    return gauge
