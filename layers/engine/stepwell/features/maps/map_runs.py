"""Distributed Maps as Step Functions shows them: a map run, with an execution for each child. Both are only views."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from stepwell.core.effects import RecordMapRun
from stepwell.core.entries import Entry
from stepwell.core.events import Failure, Joined, Returned
from stepwell.core.execution import ExecutionRecord, RunId, Status
from stepwell.core.fan_out import FanOut, Item, child_strand, place_of
from stepwell.core.formats import Record, decode, encode
from stepwell.core.settings import Settings
from stepwell.kernel import keys
from stepwell.kernel.errors import NotFound
from stepwell.kernel.fan_out.results import Result, Results
from stepwell.kernel.hooks import Committed
from stepwell.kernel.paging import Listing, all_rows, bad_cursor, cursor_at, position_of
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.payloads import Payloads
from stepwell.language.values import Json
from stepwell.ports.store import Key, Store

_RUN_ARN = re.compile(r".*:mapRun:.*:([a-z2-7]{26})-([0-9a-f]{16})")
_CHILD_ARN = re.compile(r".*:execution:.*/.*:([a-z2-7]{26})-([0-9a-f]{16}-[0-9]{1,9})")


class _Registered(Record, frozen=True):
    strand: str
    seq: int
    at: int
    fan_out: FanOut


class MapRun(NamedTuple):
    arn: str
    record: ExecutionRecord
    status: Status
    started: int
    stopped: int | None
    max_concurrency: int
    tolerated_count: int
    tolerated_percentage: float
    redrive_count: int
    label: str
    fan_out: FanOut
    strand: str
    seq: int
    """The entry that started it."""


class Counts(NamedTuple):
    total: int
    pending: int
    running: int
    succeeded: int
    failed: int
    aborted: int


class Child(NamedTuple):
    arn: str
    name: str
    record: ExecutionRecord
    """Of the execution that the Map belongs to."""
    strand: str
    status: Status
    started: int
    stopped: int | None
    items: int
    error: str | None
    cause: str | None
    input: Json = None
    output: Json = None
    """A list leaves out these two."""


@dataclass(frozen=True)
class MapRuns:
    settings: Settings
    store: Store
    records: ExecutionRecords
    journals: Journals
    payloads: Payloads
    results: Results

    async def on_start(self, committed: Committed, effect: RecordMapRun) -> None:
        await self.register(committed.record.run_id, committed.strand, committed.entry)

    async def register(self, run_id: RunId, strand: str, head: Entry) -> None:
        """Does nothing unless the head's children are those of a distributed Map."""
        fan_out = head.visit.fan_out if head.visit else None
        if fan_out and fan_out.run and fan_out.run.label:
            row = _Registered(strand, head.seq, head.at, fan_out)
            await self.store.put(Key(keys.map_runs(run_id), fan_out.first_id), encode(row))

    async def of(self, record: ExecutionRecord) -> list[MapRun]:
        runs = [await self._run(record, row.body) async for row in all_rows(self.store, keys.map_runs(record.run_id))]
        return sorted(runs, key=lambda run: run.started, reverse=True)

    async def get(self, arn: str) -> MapRun:
        named = _RUN_ARN.fullmatch(arn)
        if named and (record := await self.records.by_id(named[1])):  # noqa: SIM102
            if body := await self.store.get(Key(keys.map_runs(record.run_id), named[2])):
                return await self._run(record, body)
        raise NotFound(f"There is no map run {arn[:300]!r}.")

    async def run_of(self, child: Child) -> MapRun:
        fan_out, _ = place_of(child.strand)
        async for row in all_rows(self.store, keys.map_runs(child.record.run_id)):
            known = decode(row.body, _Registered).fan_out
            if fan_out in (known.id, *known.earlier):
                return await self._run(child.record, row.body)
        raise NotFound(f"There is no map run for {child.arn!r}.")

    async def counts(self, run: MapRun) -> tuple[Counts, Counts]:
        """Of children and, since a batch holds several, of items."""
        assert run.fan_out.run is not None
        children, items = Counter[Status](), Counter[Status]()
        async for _, result in self.results.of(run.record.run_id, run.fan_out):
            children[result.status] += 1
            items[result.status] += result.items
        return _counts(run.fan_out.count, children), _counts(run.fan_out.run.items, items)

    async def has_exported(self, run: MapRun) -> bool:
        """Whether a ResultWriter has put its results in S3. Only then does collecting them give an object."""
        if run.status is Status.SUCCEEDED:
            async for entry in self.journals.entries(run.record.run_id, run.strand, run.seq + 1):
                for event in (*(step.event for step in entry.folded), entry.event):
                    if isinstance(event, Returned):
                        return event.output is not None and isinstance(event.output.value, dict)
        return False

    async def children(
        self, run: MapRun, limit: int, cursor: str | None = None, *, status: Status | None = None
    ) -> Listing[Child]:
        start, found = position_of(cursor) or "0", list[Child]()
        if not start.isdecimal():
            raise bad_cursor()
        async for index, result in self.results.of(run.record.run_id, run.fan_out, int(start)):
            if status not in (None, result.status):
                continue
            if len(found) == limit:
                return Listing(found, cursor_at(str(index)))
            found.append(self._child(run.record, Item(run.label, child_strand(run.fan_out.id, index)), result))
        return Listing(found, None)

    async def child(self, arn: str) -> Child:
        named = _CHILD_ARN.fullmatch(arn)
        if named and (record := await self.records.by_id(named[1])):
            start = await self.journals.start(record.run_id, named[2])
            result = Result.of(await self.journals.head(record.run_id, named[2]))
            if start and start.item and start.item.strand == named[2] and result:
                input = await self.payloads.read(record.run_id, start.input)
                output = await self.payloads.read(record.run_id, result.output) if result.output else None
                return self._child(record, start.item, result)._replace(input=input, output=output)
        raise NotFound(f"There is no execution {arn[:300]!r}.")

    async def _run(self, record: ExecutionRecord, body: str) -> MapRun:
        row = decode(body, _Registered)
        fan_out, run = row.fan_out, row.fan_out.run
        assert run is not None
        assert run.label is not None
        after = await self.journals.entry(record.run_id, row.strand, row.seq + 1) if fan_out.count else None
        if fan_out.count == 0:
            status, stopped = Status.SUCCEEDED, row.at
        elif after is None:
            status, stopped = Status.RUNNING, None
        elif isinstance(report := after.first_event, Joined):
            status, stopped = Status.FAILED if report.failure else Status.SUCCEEDED, after.at
        else:
            status, stopped = Status.ABORTED, after.at
        arn = self.settings.map_run_arn(record, run.label, fan_out.first_id)
        limits = run.concurrency, run.failures or 0, run.percentage or 0
        return MapRun(
            arn, record, status, row.at, stopped, *limits, len(fan_out.earlier), run.label, fan_out, row.strand, row.seq
        )

    def _child(self, record: ExecutionRecord, item: Item, result: Result) -> Child:
        arn, failure = self.settings.item_arn(record, item), result.failure or Failure()
        course = result.status, result.started, result.stopped, result.items
        return Child(arn, arn.rpartition(":")[2], record, item.strand, *course, failure.error, failure.cause)


def _counts(total: int, seen: Counter[Status]) -> Counts:
    by_status = (seen[status] for status in (Status.RUNNING, Status.SUCCEEDED, Status.FAILED, Status.ABORTED))
    return Counts(total, total - seen.total(), *by_status)
