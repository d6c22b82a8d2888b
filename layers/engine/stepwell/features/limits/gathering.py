"""Gathering one process's calls into batches.

Nothing is stored. Each call's message stays unacknowledged while it waits here, so after a crash they all come again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stepwell.features.limits.admission import Ticket
from stepwell.kernel.jobs import Job
from stepwell.kernel.worker import Worker
from stepwell.language.values import Json
from stepwell.ports.tasks import Doubt


class Member(NamedTuple):
    job: Job
    ticket: Ticket
    """It says where the call would wait. The batch's requests have tickets of their own."""
    worker: Worker
    outcome: asyncio.Future[Json]
    doubts: Sequence[Doubt]

    def fail(self, error: BaseException) -> None:
        if not self.outcome.done():
            self.outcome.set_exception(error)


class Room(NamedTuple):
    items: int
    bytes: float
    cost: float

    def less(self, other: "Room") -> "Room":
        return Room(self.items - other.items, self.bytes - other.bytes, self.cost - other.cost)


@dataclass
class _Batch:
    room: Room
    members: list[Member] = field(default_factory=list)
    closed: asyncio.Event = field(default_factory=asyncio.Event)
    sending: asyncio.Task[None] = field(init=False)


class Gatherer:
    def __init__(self, send: Callable[[list[Member]], Awaitable[None]]) -> None:
        """`send` gives each member its outcome."""
        self._send = send
        self._open: dict[Hashable, _Batch] = {}

    async def join(self, kind: Hashable, member: Member, size: Room, most: Room, wait_seconds: float) -> Json:
        """Only calls of one `kind` go together. One that is larger than `most` goes alone."""
        if (batch := self._open.get(kind)) and min(batch.room.less(size)) < 0:
            self._close(kind, batch)
        if (batch := self._open.get(kind)) is None:
            batch = self._open[kind] = _Batch(most)
            batch.sending = asyncio.create_task(self._send_when_closed(kind, batch))
        batch.members.append(member)
        batch.room = batch.room.less(size)
        if batch.room.items <= 0 or batch.room.bytes <= 0:
            self._close(kind, batch)
        timer = asyncio.get_running_loop().call_later(wait_seconds, self._close, kind, batch)
        try:
            return await member.outcome
        finally:
            timer.cancel()
            if all(each.outcome.done() for each in batch.members):  # Lambda would freeze a task that was left.
                self._close(kind, batch)
                batch.sending.cancel()
                await asyncio.wait([batch.sending])

    def _close(self, kind: Hashable, batch: _Batch) -> None:
        if self._open.get(kind) is batch:
            del self._open[kind]
        batch.closed.set()

    async def _send_when_closed(self, kind: Hashable, batch: _Batch) -> None:
        try:
            await batch.closed.wait()
            await self._send(batch.members)
        except BaseException as error:  # Whatever it is, each member's delivery must end with it.
            self._close(kind, batch)
            for member in batch.members:
                member.outcome.cancel() if isinstance(error, asyncio.CancelledError) else member.fail(error)
