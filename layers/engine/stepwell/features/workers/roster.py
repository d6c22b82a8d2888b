"""A row for each live worker of a queue. It also holds the receipt for the last tasks that the worker was sent."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.formats import Record, Variant, decode
from stepwell.core.leases import LEASE_SECONDS
from stepwell.features.workers import layout
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.paging import all_rows
from stepwell.ports import Ports
from stepwell.ports.store import Key

_LIVE_MS = LEASE_SECONDS * 1000
_NOTE_EVERY_MS = 5000
_KEEP_MS = 4 * _LIVE_MS


class ForgetWorker(Variant, frozen=True, tag="forgetworker"):
    """Delete its row if it has fallen silent, and otherwise look again later."""

    queue: str
    worker: str


class Presence(Record, frozen=True):
    name: str
    since: int
    seen: int
    concurrency: int | None = None
    taken: int = 0
    receipt: str = ""
    """Of the last reply. The journals record it as the claim on each of `tasks`."""
    tasks: tuple[str, ...] = ()
    """The sort keys of their offers."""
    has_left: bool = False
    is_watched: bool = False
    """A `ForgetWorker` is on its way."""


@dataclass(frozen=True)
class Roster:
    ports: Ports
    outbox: Outbox

    async def attend(self, queue: str, name: str, receipt: str = "", concurrency: int | None = None) -> Presence:
        """Note that the worker is alive. One that was forgotten comes back with the `receipt` that it has."""
        now = self.ports.clock.now()

        def change(old: Presence | None) -> Presence:
            if old is None:
                return Presence(name, now, now, concurrency, receipt=receipt)
            is_due = abs(now - old.seen) >= _NOTE_EVERY_MS
            return replace(old, seen=now if is_due else old.seen, concurrency=concurrency or old.concurrency)

        presence = await update(self.ports.store, _key(queue, name), Presence, change)
        assert presence is not None
        if not presence.is_watched:  # Only now, or the message could come before the row and find nothing.
            await self._look_later(queue, name)
            since = presence.since
            await self.amend(queue, name, lambda old: replace(old, is_watched=True) if old.since == since else None)
        return presence

    async def amend(self, queue: str, name: str, change: Callable[[Presence], Presence | None]) -> Presence | None:
        return await update(self.ports.store, _key(queue, name), Presence, lambda old: old and change(old))

    async def live(self, queue: str) -> list[Presence]:
        live = []
        async for row in all_rows(self.ports.store, layout.roster(queue)):
            presence = decode(row.body, Presence)
            if (silence := self.ports.clock.now() - presence.seen) > 3 * _KEEP_MS:  # Its message was lost.
                await self.ports.store.delete_if(_key(queue, row.sort), row.body)
            elif silence <= _LIVE_MS and not presence.has_left:
                live.append(presence)
        return live

    async def forget(self, message: Message[ForgetWorker]) -> None:
        store, key = self.ports.store, _key(message.body.queue, message.body.worker)
        body = await store.get(key)
        if body and self.ports.clock.now() - decode(body, Presence).seen >= _KEEP_MS:
            await store.delete_if(key, body)
            body = await store.get(key)
        if body:
            await self._look_later(message.body.queue, message.body.worker)

    async def _look_later(self, queue: str, name: str) -> None:
        due = self.ports.clock.now() + _KEEP_MS
        await self.outbox.send([NewMessage(Address(), "", ForgetWorker(queue, name), due=due)])


def _key(queue: str, name: str) -> Key:
    return Key(layout.roster(queue), name)
