"""What the queues share on both databases: one table of messages, turns among groups, and dead letters."""

import asyncio
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Container

from stepwell.adapters.sql.database import Database, Read, Steps, Write
from stepwell.adapters.sql.group_scheduler import GroupScheduler
from stepwell.ports.clock import Clock
from stepwell.ports.queue import MAX_RECEIVES, DeadLetter, Received, redelivery_seconds

# It sorts before the name of any queue.
DEAD = "#dead"

# The `queue` column holds "QUEUE/GROUP", so that the index keeps each group's messages together.
_SEPARATOR = "/"
_BORROW_MS = 30_000
# One that is due later than any loan would make it was lent before the clock was set back.
_TO_LEND = "SELECT body, id, due FROM messages WHERE queue = ? AND (due <= ? OR due > ?) {} ORDER BY due, id LIMIT ?"
_LEND = "UPDATE messages SET due = ? WHERE id = ? AND due = ?"


class SqlQueue(ABC):
    _UNLEASED = ""

    def __init__(self, database: Database, clock: Clock, queues: Container[str] | None) -> None:
        """It receives only from `queues`, if those are given."""
        self.changed = asyncio.Event()
        self.clock = clock
        self._database = database
        self._queues = queues
        self._schedulers: defaultdict[str, GroupScheduler] = defaultdict(GroupScheduler)

    def next_due(self) -> int | None:
        return min(filter(None, (scheduler.next_alarm for _, scheduler in self._served())), default=None)

    async def acknowledge(self, message: Received) -> None:
        await self._database.write_row(Write("DELETE FROM messages WHERE id = ?", (message.id,)), (message.id,))
        self._settled(message)

    async def give_back(self, message: Received, *, counts: bool = True) -> None:
        if counts and message.receives >= MAX_RECEIVES:
            return await self.set_aside(message)
        failures = message.receives if counts else max(message.receives - 1, 1)
        await self._move(message, column_of(message.queue, message.group), redelivery_seconds(failures), failures)
        return self._settled(message)

    async def set_aside(self, message: Received) -> None:
        await self._move(message, DEAD, 0, 0)
        self._settled(message)

    async def dead_letters(self, limit: int) -> list[DeadLetter]:
        def borrow() -> Steps[list[DeadLetter]]:
            now, lent = self.clock.now(), []
            rows = yield Read(_TO_LEND.format(self._UNLEASED), (DEAD, now, now + _BORROW_MS, limit))
            for body, number, due in rows:
                if (yield Write(_LEND, (now + _BORROW_MS, number, due))):  # Or another process has borrowed it.
                    lent.append(DeadLetter(body, str(number)))
            return lent

        return await self._database.transact(borrow)

    async def discard(self, letter: DeadLetter) -> None:
        await self._database.write(Write("DELETE FROM messages WHERE id = ?", (int(letter.receipt),)))

    async def release(self, letter: DeadLetter) -> None:
        await self._database.write(Write("UPDATE messages SET due = sent WHERE id = ?", (int(letter.receipt),)))

    @abstractmethod
    async def _move(self, message: Received, column: str, delay_seconds: float, failures: int) -> None:
        """Put a message that was received back in the table."""

    def _serves(self, queue: str) -> bool:
        return self._queues is None or queue in self._queues

    def _served(self) -> list[tuple[str, GroupScheduler]]:
        return [(queue, scheduler) for queue, scheduler in self._schedulers.items() if self._serves(queue)]

    def _expect(self, column: str, due: int, now: int) -> None:
        queue, group = split_column(column)
        self._schedulers[queue].expect(self._schedulers[queue].group(group), due, now)

    def _settled(self, message: Received) -> None:
        scheduler = self._schedulers[message.queue]
        scheduler.finished(scheduler.group(message.group))


def column_of(queue: str, group: str) -> str:
    return f"{queue}{_SEPARATOR}{group}" if group else queue


def split_column(column: str) -> tuple[str, str]:
    queue, _, group = column.partition(_SEPARATOR)
    return queue, group
