"""`worker://` tasks: a worker's poll, and the state of the queues.

A poll writes a receipt for the tasks that it is about to claim, and its reply names that receipt. The worker's next
poll brings it back. If it brings another, the reply never arrived, and the same tasks are sent again.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.features.workers.claims import Candidate, TaskClaims, WorkerTask
from stepwell.features.workers.offers import Offers, Place, partitions_of, topic
from stepwell.features.workers.polling import Polling
from stepwell.features.workers.replies import WorkerReplies
from stepwell.features.workers.roster import Presence, Roster
from stepwell.kernel.concurrency import each
from stepwell.kernel.names import check_queue_name

MAX_TASKS = 256
MAX_WAIT_SECONDS = 20


class Poll(NamedTuple):
    worker: str
    """A name that no other live worker of the queue has. It has one poll open at a time."""
    receipt: str = ""
    max_tasks: int = 1
    wait_seconds: float = 0
    concurrency: int | None = None
    is_leaving: bool = False
    """It takes only what earlier polls claimed, and those that are still open will claim no more."""


class Taken(NamedTuple):
    tasks: list[WorkerTask]
    receipt: str


class QueueReading(NamedTuple):
    name: str
    backlog: int
    oldest_ms: int
    workers: list[Presence]


@dataclass(frozen=True)
class Workers:
    polling: Polling
    offers: Offers
    claims: TaskClaims
    replies: WorkerReplies
    roster: Roster
    _in_hand: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By queue, the offers that this process's polls are claiming. It only spares the others a race."""

    async def take(self, queue: str, poll: Poll) -> Taken:
        """Raises `Draining`."""
        await self.offers.list_queue(_checked(queue))
        if poll.is_leaving:
            return await self._leave(queue, poll)
        look, partitions = partial(self._look, queue, poll), partial(partitions_of, queue)
        taken: Taken | None = await self.polling.until_found(topic(queue), partitions, look, poll.wait_seconds)
        return taken or Taken([], poll.receipt)

    async def heartbeat(self, queue: str, worker: str, tokens: list[str]) -> list[str]:
        """Returns the tokens whose attempts are no longer wanted."""
        await self.roster.attend(_checked(queue), worker)
        return await self.replies.heartbeat(tokens)

    async def queues(self) -> list[QueueReading]:
        """Those that have a backlog or a live worker, in order of name."""
        shards = await self.polling.shards.to_read()

        async def read(queue: str) -> QueueReading:
            backlog, oldest = await self.offers.backlog(partitions_of(queue, shards))
            now = self.offers.ports.clock.now()
            return QueueReading(queue, backlog, max(now - (oldest or now), 0), await self.roster.live(queue))

        return [queue for queue in await each(read, await self.offers.queues()) if queue.backlog or queue.workers]

    async def _look(self, queue: str, poll: Poll, group: list[str]) -> Taken | bool:
        presence = await self.roster.attend(queue, poll.worker, poll.receipt, poll.concurrency)
        if presence.receipt != poll.receipt:
            return await self._again(queue, presence)
        in_hand = self._in_hand[queue]
        places = await self.offers.first(group, poll.max_tasks, presence.taken, in_hand)
        sorts = {place.sort for place in places} - in_hand
        in_hand |= sorts
        found: Taken | bool = bool(places)
        try:
            if candidates := await self.claims.candidates(queue, places):
                found = await self._claim(queue, poll, candidates)
            return found
        finally:
            in_hand -= sorts
            if len(sorts) > (len(found.tasks) if isinstance(found, Taken) else 0):
                # Another poll may have passed over some that this one leaves.
                self.offers.ports.signals.announce(topic(queue))

    async def _claim(self, queue: str, poll: Poll, candidates: list[Candidate]) -> Taken | bool:
        receipt, sorts = self._new_receipt(), tuple(candidate.place.sort for candidate in candidates)

        def sign(old: Presence) -> Presence | None:
            signed = replace(old, receipt=receipt, tasks=sorts, taken=old.taken + len(sorts), has_left=False)
            return signed if old.receipt == poll.receipt else None

        presence = await self.roster.amend(queue, poll.worker, sign)
        if presence is None or presence.receipt != receipt:
            return True
        return Taken(await self.claims.claim(queue, candidates, receipt, poll.worker), receipt)

    async def _again(self, queue: str, presence: Presence) -> Taken:
        candidates = await self.claims.candidates(queue, list(map(Place.at, presence.tasks)), presence.receipt)
        return Taken(await self.claims.claim(queue, candidates, presence.receipt, presence.name), presence.receipt)

    async def _leave(self, queue: str, poll: Poll) -> Taken:
        def close(old: Presence) -> Presence:
            if old.receipt != poll.receipt:
                return replace(old, has_left=True)
            return replace(old, receipt=self._new_receipt(), tasks=(), has_left=True)

        presence = await self.roster.amend(queue, poll.worker, close)
        return await self._again(queue, presence) if presence else Taken([], poll.receipt)

    def _new_receipt(self) -> str:
        return self.offers.ports.entropy.token(12)


def _checked(queue: str) -> str:
    check_queue_name(queue)
    return queue
