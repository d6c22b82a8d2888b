"""Messages that keep failing. The queue sets them aside; this tells their executions why, and brings them back.

SQS cannot be read without hiding what is read, nor in pages. So the list comes from notes in the store.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from msgspec import DecodeError
from msgspec.structs import replace

from stepwell.core.execution import RunId
from stepwell.core.formats import NewerFormat, Record, Variant, decode, encode
from stepwell.kernel import keys
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Refusal
from stepwell.kernel.hooks import Hooks
from stepwell.kernel.messages import Message
from stepwell.kernel.paging import Listing, all_rows, cursor_at, position_of
from stepwell.kernel.records.positions import shards_of
from stepwell.kernel.shards import FEWEST
from stepwell.ports import Ports
from stepwell.ports.queue import DeadLetter, Outgoing
from stepwell.ports.store import Key

_MAX_REASON = 1000
_REPLAYING_MS = 15_000
_PER_LOAN = 100
_LONGER_THAN_SQS_KEEPS_MS = 15 * 86400 * 1000


class Stuck(Record, frozen=True):
    strand: str
    since: int
    reason: str
    id: str = ""
    execution: str = ""
    machine: str = ""
    queue: str = ""
    kind: str = ""
    source: str = ""
    """Where it came from, if not from one of the engine's queues."""


class Letter(NamedTuple):
    """A message that is becoming a dead letter."""

    id: str
    machine: str = ""


class Replayed(NamedTuple):
    replayed: int
    unreadable: int
    """Left where they are: not Stepwell's, or of a newer format."""
    more: bool = False
    refused: int = 0
    """Tried in place, and left where they are."""


class DeadLetters:
    def __init__(self, ports: Ports, hooks: Hooks) -> None:
        self._ports = ports
        self._hooks = hooks
        self.tried_in_place: set[type[Variant]] = set()
        """Kinds of message that a replay handles itself, in turn. One whose handler refuses it stays a dead letter."""
        self.before_setting_aside: list[Callable[[Letter], Awaitable[None]]] = []

    async def add(self, message: Message[Variant], reason: str, source: str) -> bool:
        """Make a dead letter of what has been on no queue. False if one with its id is listed already."""
        if await self._ports.store.get(_keys(message.run_id, message.id)[0]):
            return False
        await self.announce(body := encode(message), message.id)
        await self._ports.queue.add_dead_letter(body)
        await self.explain(message, reason, source)
        return True

    async def announce(self, body: str, id: str) -> None:
        """A runtime calls this before it sets a message aside. `id` is for one that is not the engine's."""
        try:
            message = self._hooks.read_message(body)
            letter = Letter(message.id, message.machine)
        except (DecodeError, NewerFormat, UnicodeError):
            letter = Letter(id)
        for tell in self.before_setting_aside:
            with suppress(DecodeError, NewerFormat):  # A row that cannot be read must not keep it on its queue.
                await tell(letter)

    async def explain(self, message: Message[Variant], reason: str, source: str = "") -> None:
        about = message.id, message.execution, message.machine, message.queue, type(message.body).__name__
        stuck = Stuck(message.strand, self._ports.clock.now(), reason[:_MAX_REASON], *about, source)
        listed, own = _keys(message.run_id, message.id)
        await self._ports.store.put(listed, encode(stuck))
        if not message.run_id:
            return  # It has no execution to read the second note, or to erase it.
        # A twin may forget the first before this is written, and no erasure comes to an execution that has a TTL.
        store = ttl.until(stuck.since + _LONGER_THAN_SQS_KEEPS_MS) if (ttl := self._ports.ttl) else self._ports.store
        await store.put(own, encode(stuck))

    async def forget(self, message: Message[Variant]) -> None:
        await self._forget(message.run_id, message.id)

    async def erase(self, run_id: RunId) -> None:
        """Only the notes."""
        async for row in all_rows(self._ports.store, keys.stuck_strands(run_id)):
            await self._forget(run_id, row.sort)

    async def restore_own_notes(self, run_id: RunId) -> None:
        """Copy the list's notes to the execution, since a worker that died may have left a note in the list alone."""
        store = self._ports.store
        scan = partial(store.scan, limit=_PER_LOAN, after=f"{run_id}#", until=f"{run_id}$")
        for page in await each(scan, shards_of(keys.DEAD_LETTERS)):
            for row in page:
                await store.put(_keys(run_id, decode(row.body, Stuck).id)[1], row.body)

    async def forget_dropped(self, kept_seconds: float) -> None:
        """Notes whose letters the queue must have dropped. No erasure finds those whose message has no execution."""
        now = self._ports.clock.now()
        for partition in shards_of(keys.DEAD_LETTERS):
            for row in await self._ports.store.scan(partition, _PER_LOAN):
                if now > (stuck := decode(row.body, Stuck)).since + kept_seconds * 1000:
                    await self._forget(RunId(row.sort.rpartition("#")[0]), stuck.id)

    async def of(self, run_id: RunId) -> list[Stuck]:
        return [decode(row.body, Stuck) async for row in all_rows(self._ports.store, keys.stuck_strands(run_id))]

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Stuck]:
        """Those of one execution come together."""
        after, store = position_of(cursor), self._ports.store
        pages = await each(lambda shard: store.scan(shard, limit + 1, after=after), shards_of(keys.DEAD_LETTERS))
        rows = sorted(row for page in pages for row in page)
        more = cursor_at(rows[limit - 1].sort) if len(rows) > limit else None
        return Listing([decode(row.body, Stuck) for row in rows[:limit]], more)

    async def replay(self) -> Replayed:
        """All of them, or as many as a request has time for."""
        deadline, replayed, unreadable = self._ports.clock.now() + _REPLAYING_MS, 0, set[str]()
        refused: dict[int, DeadLetter] = {}  # Only their receipts are kept, by the hash of the body.
        while self._ports.clock.now() < deadline:
            before, to_send = (replayed, len(unreadable), len(refused)), []
            for letter in await self._ports.queue.dead_letters(_PER_LOAN):
                try:
                    message = self._hooks.read_message(letter.body)
                except (DecodeError, NewerFormat):
                    unreadable.add(letter.body)
                    continue
                if type(message.body) not in self.tried_in_place:
                    to_send.append((letter, message))
                elif await self._try(letter, message):
                    replayed += 1
                else:
                    refused[hash(letter.body)] = letter._replace(body="")
            replayed += len(await each(lambda pair: self._send_again(*pair), to_send))
            if (replayed, len(unreadable), len(refused)) == before:
                await each(self._ports.queue.release, refused.values())
                return Replayed(replayed, len(unreadable), refused=len(refused))
        # Those that were refused stay on loan, so that the next call gets past them.
        return Replayed(replayed, len(unreadable), more=True, refused=len(refused))

    async def discard_if(self, is_unwanted: Callable[[Message[Variant]], Awaitable[bool]], deadline: int) -> bool:
        """False if there was no time to look at them all."""

        async def look_at(letter: DeadLetter) -> None:
            with suppress(DecodeError, NewerFormat):
                if await is_unwanted(message := self._hooks.read_message(letter.body)):
                    await self.forget(message)
                    await self._ports.queue.discard(letter)

        seen: set[int] = set()
        while letters := [
            letter for letter in await self._ports.queue.dead_letters(_PER_LOAN) if hash(letter.body) not in seen
        ]:
            seen.update(hash(letter.body) for letter in letters)
            await each(look_at, letters)
            if self._ports.clock.now() >= deadline:
                return False
        return True

    async def _send_again(self, letter: DeadLetter, message: Message[Variant]) -> None:
        """It goes back to its queue under its old id, since it may have effects to dispatch."""
        await self._ports.queue.send([Outgoing(message.queue, letter.body, group=message.machine)])
        await self.forget(message)
        await self._ports.queue.discard(letter)

    async def _try(self, letter: DeadLetter, message: Message[Variant]) -> bool:
        try:
            await self._hooks.messages[type(message.body)](message)
        except Refusal as refusal:
            reason = str(refusal)[:_MAX_REASON]
        else:
            await self.forget(message)
            await self._ports.queue.discard(letter)
            return True
        for key in _keys(message.run_id, message.id):
            await update(self._ports.store, key, Stuck, lambda old: old and replace(old, reason=reason))
        return False

    async def _forget(self, run_id: RunId, message: str) -> None:
        for key in reversed(_keys(run_id, message)):
            await self._ports.store.delete([key])


def _keys(run_id: RunId, message: str) -> tuple[Key, Key]:
    """The list's note, which a sweep finds if it is left alone, and then the execution's own."""
    shard = shards_of(keys.DEAD_LETTERS)[keys.shard(message, FEWEST)]
    return Key(shard, f"{run_id}#{message}"), Key(keys.stuck_strands(run_id), message)
