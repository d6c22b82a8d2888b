"""How the children of a Map's run have fared, a page at a time."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from stepwell.core.entries import Ended, Entry
from stepwell.core.events import Failure
from stepwell.core.execution import RunId, Status
from stepwell.core.fan_out import PAGE_SIZE, FanOut, child_strand, page_name
from stepwell.core.formats import Record, decode, encode
from stepwell.core.payloads import Payload
from stepwell.kernel.concurrency import each
from stepwell.kernel.fan_out.slots import longest_gap
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.payloads import Payloads


class Result(Record, frozen=True):
    status: Status
    started: int
    stopped: int | None = None
    output: Payload | None = None
    failure: Failure | None = None
    items: int = 1

    @classmethod
    def of(cls, head: Entry | None) -> "Result | None":
        """None for a child that has not started."""
        if head is None or head.link is None:
            return None
        if not isinstance(end := head.wait, Ended):
            return cls(Status.RUNNING, head.link.since, items=head.link.items)
        output = head.data if end.status is Status.SUCCEEDED else None
        return cls(end.status, head.link.since, head.at, output, end.failure, head.link.items)


class _Kept(Record, frozen=True):
    results: list[Result | None]


@dataclass(frozen=True)
class Results:
    journals: Journals
    payloads: Payloads

    async def keep(self, run_id: RunId, fan_out: str, first: int, heads: list[Entry]) -> None:
        """Once a page of children has ended, so that collecting takes one read for the 64 of them."""
        content = encode(_Kept([Result.of(head) for head in heads])).encode()
        await self.payloads.store(run_id, {_name(fan_out, first): content})

    async def of(self, run_id: RunId, fan_out: FanOut, start: int = 0) -> AsyncIterator[tuple[int, Result]]:
        """Each child from `start` on that has started, with its index."""
        reached = start
        for first in range(start - start % PAGE_SIZE, fan_out.count, PAGE_SIZE):
            if first > reached + longest_gap(fan_out):
                return  # The rest have not had their turn.
            for index, result in enumerate(await self._page(run_id, fan_out, first), start=first):
                if result and index >= start:
                    reached = index
                    yield index, result

    async def _page(self, run_id: RunId, fan_out: FanOut, first: int) -> list[Result | None]:
        try:
            return decode(await self.payloads.content(run_id, _name(fan_out.id, first)), _Kept).results
        except LookupError:
            strands = (child_strand(fan_out.id, index) for index in range(first, min(first + PAGE_SIZE, fan_out.count)))
            return list(map(Result.of, await each(lambda strand: self.journals.head(run_id, strand), strands)))


def _name(fan_out: str, index: int) -> str:
    return page_name(f"results-{fan_out}", index)
