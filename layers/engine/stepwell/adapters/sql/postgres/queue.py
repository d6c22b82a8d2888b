"""The queues, on Postgres. A process leases the messages that it takes, and renews the leases while it lives."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress

from stepwell.adapters.sql.database import Database, Write, WriteEach
from stepwell.adapters.sql.group_scheduler import GroupScheduler
from stepwell.adapters.sql.postgres.session import Session
from stepwell.adapters.sql.queue import DEAD, SqlQueue, column_of, split_column
from stepwell.language.lanes import ADVANCE, DEFAULT_LANE
from stepwell.ports.clock import Clock
from stepwell.ports.queue import Outgoing, QueueReading, Queues, Received
from stepwell.ports.store import StorageAway, StorageFull

LEASE_MS = 20_000
_RENEW_AFTER_MS = 5000
# A burst is taken in parts, so that other processes get their share.
_MAX_TAKEN = 50

# Nothing tells which message killed a process. One that did has most likely just been taken, and will do it again.
_SUSPICION_IF_JUST_TAKEN, _SUSPICION_OTHERWISE, _SUSPICION_PER_CRASH = 4, 1, 8
_SPREAD_MS_PER_SUSPICION = 250

_KIND = "due"

_INSERT = "INSERT INTO messages (queue, sent, due, body) VALUES (?, ?, ?, ?)"
# The last row, with no id, says when the next message is due.
_TAKE = f"""
WITH taken AS (
    UPDATE messages SET holder = $5, taken = $3, lease = $3 + {LEASE_MS} WHERE id = ANY (array(
        SELECT id FROM messages WHERE queue = $1 AND lease IS NULL AND due >= $2 AND due <= $3
        ORDER BY due, id LIMIT $4 FOR UPDATE SKIP LOCKED
    )) RETURNING due, id, failures + 1, body, suspicion / {_SUSPICION_PER_CRASH}
)
SELECT * FROM taken UNION ALL (
    SELECT due, NULL, NULL, NULL, NULL FROM messages WHERE queue = $1 AND lease IS NULL AND due > $3
    ORDER BY due LIMIT 1
) ORDER BY 1, 2
"""
# In the order of their ids, as acknowledgements lock them, or each could wait for the other.
_HELD = "id = ANY (array(SELECT id FROM messages WHERE {} AND holder = ? ORDER BY id FOR UPDATE))"
_RENEW = f"UPDATE messages SET lease = ? WHERE {_HELD.format('id = ANY (?)')}"
_RELEASE = "holder = NULL, taken = NULL, lease = NULL"
_MOVE = f"""
UPDATE messages SET {_RELEASE}, suspicion = 0, queue = ?, sent = ?, due = ?, failures = ? WHERE id = ? AND holder = ?
"""
_LET_GO = f"UPDATE messages SET {_RELEASE}, failures = greatest(failures, 1) WHERE {_HELD.format('lease IS NOT NULL')}"
# However often a lease lapses, that is one delivery. Suspects come back at different times, so each is judged alone.
_TAKE_BACK = f"""
UPDATE messages SET {_RELEASE}, failures = greatest(failures, 1), sent = $1,
    due = CASE WHEN suspicion = 0 THEN due ELSE $1 + (random() * suspicion * {_SPREAD_MS_PER_SUSPICION})::bigint END,
    suspicion = suspicion + CASE WHEN lease = taken + {LEASE_MS} THEN {_SUSPICION_IF_JUST_TAKEN}
        ELSE {_SUSPICION_OTHERWISE} END
WHERE id = ANY (array(SELECT id FROM messages WHERE lease < $1 FOR UPDATE SKIP LOCKED))
"""
# A delay is a length of time, so what was written before the clock was set back counts as written just now.
_SHIFT = f"""
UPDATE messages SET due = due - (greatest(sent, $1) - $1), sent = least(sent, $1),
    lease = CASE WHEN lease > $1 + {LEASE_MS} THEN $1 + {LEASE_MS} ELSE lease END
WHERE id = ANY (array(SELECT id FROM messages WHERE sent > $1 OR lease > $1 + {LEASE_MS} FOR UPDATE SKIP LOCKED))
"""
# One look in the index for each group, however many messages it has.
_FIRST_OF_EACH_GROUP = """
WITH RECURSIVE firsts (queue, due) AS (
    (SELECT queue, due FROM messages WHERE lease IS NULL AND queue > ? ORDER BY queue, due LIMIT 1)
    UNION ALL SELECT next.* FROM firsts, LATERAL (
        SELECT queue, due FROM messages WHERE lease IS NULL AND queue > firsts.queue ORDER BY queue, due LIMIT 1
    ) next
) SELECT * FROM firsts
"""
_WAITING = "SELECT queue, count(*), min(due) FROM messages WHERE lease IS NULL AND (due <= ? OR queue = ?) GROUP BY 1"


class PostgresQueue(SqlQueue):
    _UNLEASED = "AND lease IS NULL"

    def __init__(self, database: Database, session: Session, clock: Clock, queues: Container[str] | None) -> None:
        super().__init__(database, clock, queues)
        self._session = session
        self._leased: dict[int, int] = {}
        """When each message that this process holds was last leased."""
        self._news: dict[str, int] = {}
        """The earliest due time that has been heard of for each group, since the last look."""
        self._floors: dict[str, int] = {}
        """Below this due time a group has only dead rows, which a long transaction can keep in the index."""
        self._trusts_leases_from = 0
        session.listeners[_KIND] = self._hear
        session.on_return.append(self._allow_renewals)
        session.on_beat.append(self.keep_up)

    async def send(self, messages: Sequence[Outgoing]) -> None:
        now = self.clock.now()
        rows = [(column_of(m.queue, m.group), now, now + math.ceil(m.delay_seconds * 1000), m.body) for m in messages]
        if len(rows) == 1:
            await self._database.write_row(Write(_INSERT, rows[0]), ())
        elif rows:
            await self._database.write(WriteEach(_INSERT, rows))
        for column, _, due, _ in rows:
            self._announce(column, due)

    async def add_dead_letter(self, body: str) -> None:
        now = self.clock.now()
        await self._database.write(Write(_INSERT, (DEAD, now, now, body)))

    async def receive(self, workers: int) -> list[Received]:
        while True:
            news, self._news, now = self._news, {}, self.clock.now()
            for column, due in news.items():
                self._floors[column] = min(due, self._floors.get(column, due))
                self._expect(column, due, now)
            turns = await asyncio.gather(*(self._take(*served, workers) for served in self._served()))
            if all(turn is None for turn in turns):
                return []
            if received := [message for turn in turns for message in turn or ()]:
                self.changed.set()
                return received

    async def read(self) -> Queues:
        now, dead = self.clock.now(), 0
        counts, oldest = dict.fromkeys((ADVANCE, DEFAULT_LANE), 0), defaultdict[str, int](lambda: now)
        for column, count, due in await self._database.read_long(_WAITING, now, DEAD):
            if column == DEAD:
                dead = count
            else:
                queue = split_column(column)[0]
                counts[queue], oldest[queue] = counts.get(queue, 0) + count, min(oldest[queue], due)
        return Queues([QueueReading(queue, count, now - oldest[queue]) for queue, count in counts.items()], dead)

    async def keep_up(self, was_set_back: bool = False) -> None:
        """Renew this process's leases, take back lapsed ones, and look for messages whose notification was lost."""
        now = self.clock.now()
        if was_set_back:
            await self._database.write(Write(_SHIFT, (now,)))
            self._allow_renewals()
        if old := [id for id, since in self._leased.items() if not 0 <= now - since < _RENEW_AFTER_MS]:
            await self._database.write(Write(_RENEW, (now + LEASE_MS, old, self._session.id)))
            self._leased.update((id, now) for id in old if id in self._leased)
        if now >= self._trusts_leases_from:
            await self._database.write(Write(_TAKE_BACK, (now,)))
        for column, due in await self._database.read(_FIRST_OF_EACH_GROUP, DEAD):
            self._note(column, due)

    async def let_go(self) -> None:
        """At a stop, so that others need not wait for the leases to lapse."""
        with suppress(StorageAway, StorageFull):
            await self._database.write(Write(_LET_GO, (self._session.id,)))

    async def _take(self, queue: str, scheduler: GroupScheduler, workers: int) -> list[Received] | None:
        """One group's turn. None if there is none to take, or until Postgres is back."""
        now = self.clock.now()
        if (turn := scheduler.next_turn(workers, now)) is None:
            return None
        group, most, column = turn[0], min(turn[1], _MAX_TAKEN), column_of(queue, turn[0].name)
        try:
            rows = await self._database.read(_TAKE, column, self._floors.get(column, 0), now, most, self._session.id)
        except (StorageAway, StorageFull):
            return None
        taken = [Received(queue, group.name, *row) for row in rows if row[1] is not None]
        next_due = taken[-1].due if len(taken) == most else next((row[0] for row in rows if row[1] is None), None)
        if next_due is None:
            self._floors.pop(column, None)
        else:
            self._floors[column] = next_due
        new = [message for message in taken if message.id not in self._leased]  # Or its own, whose lease had lapsed.
        self._leased.update((message.id, now) for message in taken)
        scheduler.took(group, len(new), next_due, now)
        return new

    async def _move(self, message: Received, column: str, delay_seconds: float, failures: int) -> None:
        now = self.clock.now()
        due = now + math.ceil(delay_seconds * 1000)
        await self._database.write(Write(_MOVE, (column, now, due, failures, message.id, self._session.id)))
        if column != DEAD:
            self._announce(column, due)

    def _settled(self, message: Received) -> None:
        self._leased.pop(message.id, None)
        super()._settled(message)

    def _announce(self, column: str, due: int) -> None:
        self._note(column, due)
        self._session.notify(_KIND, f"{due} {column}")

    def _hear(self, text: str) -> None:
        due, _, column = text.partition(" ")
        self._note(column, int(due))

    def _note(self, column: str, due: int) -> None:
        """Not told to the scheduler yet, since that group's turn may be under way."""
        if self._serves(split_column(column)[0]):
            self._news[column] = min(due, self._news.get(column, due))
            self.changed.set()

    def _allow_renewals(self) -> None:
        """No process could renew during an outage, so for a while no lease is taken back, or calls would repeat."""
        self._trusts_leases_from = self.clock.now() + _RENEW_AFTER_MS
        self.changed.set()
