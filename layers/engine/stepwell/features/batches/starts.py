"""Starting many executions at once. Each has the promises of a start of its own."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from stepwell.core.execution import ExecutionRecord
from stepwell.core.payloads import Contents
from stepwell.features.batches.settlement import Settlement
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Refusal
from stepwell.kernel.executions import Executions, Start, Started
from stepwell.kernel.records.versions import Version

MAX_MEMBERS = 10
"""So that a batch's row is one write unit."""
# Fewer would pay more for their batch's rows than for their own.
_MIN_MEMBERS = 3

T = TypeVar("T")
R = TypeVar("R")

_Results: TypeAlias = dict[int, Started | Exception]


class NotTried(Exception):
    """Time ran out, or it would have overtaken an earlier start of its key that failed. It may be sent again."""


class _Proposal(NamedTuple):
    place: int
    start: Start
    record: ExecutionRecord
    blobs: Contents


@dataclass(frozen=True)
class BatchStarts:
    executions: Executions
    settlement: Settlement

    async def start(self, version: Version, starts: Sequence[Start]) -> list[Started | Exception]:
        """One that is refused, or fails, gives its error in its place. Those of one key are acknowledged in order."""
        return await self._start([version] * len(starts), starts, None)

    async def start_machine(
        self, machine: str, starts: Sequence[Start], deadline: int | None = None
    ) -> list[Started | Exception]:
        """Like `start`, but an alias draws for each. Raises if there is no such machine."""
        first = await self.executions.find_version(machine)
        rest = await each(self.executions.find_version, [machine] * (len(starts) - 1)) if first.alias else []
        return await self._start([first, *rest] if rest else [first] * len(starts), starts, deadline)

    async def _start(
        self, versions: Sequence[Version], starts: Sequence[Start], deadline: int | None
    ) -> list[Started | Exception]:
        now, results, proposals = self.executions.ports.clock.now(), _Results(), []
        proposed = await _each_or_error(
            lambda n: self.executions.propose(versions[n], starts[n], now), range(len(starts))
        )
        for place, outcome in enumerate(proposed):
            if not isinstance(outcome, Exception):
                proposals.append(_Proposal(place, starts[place], *outcome))
            elif isinstance(outcome, Refusal):
                results[place] = outcome
            else:  # Its key is not known, so any of the others might overtake it.
                return [outcome] * len(starts)
        # Batches first, since one of the others may repeat a member's name.
        for some in await each(self._start_together, self._batches(proposals)):
            results |= some
        series: dict[str, list[_Proposal]] = defaultdict(list)
        for proposal in (proposal for proposal in proposals if proposal.place not in results):
            series[proposal.record.key.digest if proposal.record.key else proposal.record.id].append(proposal)
        for some in await each(lambda one: self._start_in_order(one, deadline), series.values()):
            results |= some
        return [results[place] for place in range(len(starts))]

    def _batches(self, proposals: list[_Proposal]) -> list[list[_Proposal]]:
        """Groups the proposals that can share index rows."""
        by_version: dict[int, list[_Proposal]] = defaultdict(list)
        firsts = {proposal.record.id: proposal for proposal in reversed(proposals)}
        for proposal in proposals if self.settlement.batches else ():
            record = proposal.record
            is_apart = proposal.blobs or record.key or record.retention_ms is not None
            if firsts[record.id] is proposal and record.version and not is_apart:
                by_version[record.version].append(proposal)
        parts = (some[n : n + MAX_MEMBERS] for some in by_version.values() for n in range(0, len(some), MAX_MEMBERS))
        return [part for part in parts if len(part) >= _MIN_MEMBERS]

    async def _start_together(self, proposals: list[_Proposal]) -> _Results:
        """Rows, then messages, then records: a worker may store a record as soon as it has the message."""
        executions = self.executions

        async def is_new(proposal: _Proposal) -> bool:
            return not (proposal.start.name and await executions.holder_of(proposal.record))

        async def finish(member: _Proposal) -> Started:
            holder = await executions.records.open(member.record)
            return await executions.verdict(member.record, member.start.input, holder)

        found = zip(proposals, await _each_or_error(is_new, proposals), strict=True)
        members = [one._replace(record=replace(one.record, is_packed=True)) for one, new in found if new is True]
        if len(members) < _MIN_MEMBERS:
            return {}
        try:
            launches = [await executions.launch_message(member.record) for member in members]
            await executions.outbox.send([await self.settlement.open([one.record for one in members]), *launches])
        except Exception as error:
            return {member.place: error for member in members}
        return dict(zip((member.place for member in members), await _each_or_error(finish, members), strict=True))

    async def _start_in_order(self, proposals: list[_Proposal], deadline: int | None) -> _Results:
        results: _Results = {proposal.place: NotTried() for proposal in proposals}
        for place, start, record, blobs in proposals:
            if deadline is not None and self.executions.ports.clock.now() > deadline:
                break
            try:
                results[place] = await self.executions.launch(start, record, blobs)
            except Exception as error:
                results[place] = error
                if not isinstance(error, Refusal):
                    break
        return results


async def _each_or_error(action: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R | Exception]:
    async def attempt(item: T) -> tuple[R | Exception]:  # `each` would raise an error that is not wrapped.
        try:
            return (await action(item),)
        except Exception as error:
            return (error,)

    return [result for (result,) in await each(attempt, items)]
