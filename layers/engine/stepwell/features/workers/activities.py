"""Activities: tasks that wait in the store until a worker of the user's own asks for one."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from stepwell.core.awaiting import awaits
from stepwell.core.derived import Token
from stepwell.core.entries import Entry
from stepwell.core.events import Claimed, Failure, Withdrawn
from stepwell.core.execution import RunId, run_id_of
from stepwell.core.formats import Record, Variant, decode, encode
from stepwell.core.payloads import Payload
from stepwell.core.settings import Settings
from stepwell.features.workers import layout
from stepwell.features.workers.polling import Polling
from stepwell.kernel import keys
from stepwell.kernel.commits import Commits
from stepwell.kernel.concurrency import each
from stepwell.kernel.copies import Copies
from stepwell.kernel.errors import NotFound
from stepwell.kernel.fan_out.fence import is_fenced_off
from stepwell.kernel.jobs import Job
from stepwell.kernel.messages import Address, Message, NewMessage
from stepwell.kernel.names import check_name, is_name
from stepwell.kernel.paging import Listing, all_rows, page_of_rows
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.payloads import Payloads
from stepwell.kernel.shards import FEWEST, shards_of_run
from stepwell.language import resources
from stepwell.language.errors import RUNTIME, StatesError
from stepwell.language.values import Json
from stepwell.ports import Ports
from stepwell.ports.store import Key, Store

_OLDEST_FEW = 4
_WITHDRAWN_AT_ONCE = 50
_SPARE_MS = 60_000


class Activity(Record, frozen=True):
    name: str
    created: int


class WithdrawTasks(Variant, frozen=True, tag="withdrawtasks"):
    """Fail the tasks that wait for an activity, if it has been deleted."""

    activity: str


class ActivityTask(NamedTuple):
    token: str
    input: Json


class _Offer(Record, frozen=True):
    execution: str
    strand: str
    turn: int
    token: str
    input: Payload
    run: str = ""

    @property
    def run_id(self) -> RunId:
        return run_id_of(self.execution, self.run)


@dataclass(frozen=True)
class Activities:
    ports: Ports
    settings: Settings
    records: ExecutionRecords
    journals: Journals
    payloads: Payloads
    commits: Commits
    polling: Polling
    copies: Copies

    async def create(self, name: str) -> Activity:
        check_name(name, "An activity's name")
        body = encode(Activity(name, self.ports.clock.now()))
        return decode(await self.ports.store.put_if(Key(layout.ACTIVITIES, name), body, None) or body, Activity)

    async def get(self, name: str) -> Activity:
        body = await self.ports.store.get(Key(layout.ACTIVITIES, name)) if is_name(name) else None
        if body is None:
            raise _no_such(name)
        return decode(body, Activity)

    async def delete(self, name: str) -> None:
        """Its tasks that no worker has taken then fail."""
        if is_name(name):
            await self._send_withdrawal(name, self.ports.clock.now() + _SPARE_MS)  # In case this request dies.
            await self.ports.store.delete([Key(layout.ACTIVITIES, name)])
            await self.copies.outlast()
            await self._send_withdrawal(name)

    async def withdraw(self, message: Message[WithdrawTasks]) -> None:
        name = message.body.activity
        if await self.ports.store.get(Key(layout.ACTIVITIES, name)):
            return
        offers: list[tuple[Key, _Offer]] = []
        for group in await self.polling.all_groups(partial(_partitions, name)):
            offers = offers or await self._oldest(group, _WITHDRAWN_AT_ONCE)
        records = await each(lambda found: self.records.get(found[1].run_id), offers)
        failure = Failure.of(_missing(self.settings.arn("activity", name)))
        await self.commits.outbox.send(
            NewMessage(record, offer.strand, Withdrawn(offer.turn, failure))
            for record, (_, offer) in zip(records, offers, strict=True)
            if record
        )
        if offers:
            await self.ports.store.delete([key for key, _ in offers])
            await self._send_withdrawal(name)

    async def _send_withdrawal(self, name: str, due: int = 0) -> None:
        await self.commits.outbox.send([NewMessage(Address(), "", WithdrawTasks(name), due=due)])

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Activity]:
        rows, more = await page_of_rows(self.ports.store, layout.ACTIVITIES, limit, cursor)
        return Listing([decode(row.body, Activity) for row in rows], more)

    async def offer(self, job: Job) -> Json:
        """The call of an activity task."""
        record, strand, head, call, *_ = job
        name = call.resource.rpartition(":")[2]
        assert call.callback_url is not None
        input = await self.payloads.keep(record.run_id, call.input, record.max_bytes, "The task's input")
        offer = _Offer(record.id, strand, head.transitions, call.callback_url.rpartition("/")[2], input, record.run)
        await self.ports.store.put(key := offer_key(name, record.run_id, strand, head), encode(offer))
        # Only now, or its deletion could look for offers just before this one came.
        if not await self._exists(name):
            await self.ports.store.delete([key])
            raise _missing(call.resource)
        self.ports.signals.announce(_topic(name))
        return None

    async def take(self, name: str, worker: str | None, wait_seconds: float) -> ActivityTask | None:
        """About the oldest task, which no other worker will get. None if there is none within `wait_seconds`."""
        if not await self._exists(name):
            raise _no_such(name)

        async def look(group: list[str]) -> ActivityTask | bool:
            offers = await self._oldest(group, _OLDEST_FEW)
            for key, offer in offers:
                if task := await self._claim(key, offer, worker):
                    return task
            return bool(offers)

        return await self.polling.until_found(_topic(name), partial(_partitions, name), look, wait_seconds)

    async def _exists(self, name: str) -> bool:
        key = Key(layout.ACTIVITIES, name)
        return is_name(name) and await self.copies.confirmed(key, partial(self.ports.store.get, key)) is not None

    async def _oldest(self, shards: list[str], count: int) -> list[tuple[Key, _Offer]]:
        pages = await each(lambda shard: self.ports.store.scan(shard, count), shards)
        offers = [
            (Key(shard, row.sort), decode(row.body, _Offer))
            for shard, rows in zip(shards, pages, strict=True)
            for row in rows
        ]
        return sorted(offers, key=lambda offer: offer[0].sort)

    async def _claim(self, key: Key, offer: _Offer, worker: str | None) -> ActivityTask | None:
        """The entry that records the claim is the lock, so an offer that was made twice is still taken once."""
        claim, won = Claimed(offer.turn, self.ports.entropy.token(9), worker), False
        record, head = (
            await self.records.get(offer.run_id),
            await self.journals.head(offer.run_id, offer.strand),
        )
        token = Token.parse(offer.token)  # An execution that expired may have left its id to another.
        if (
            record
            and token
            and token.was_issued_by(record)
            and not record.status.ended
            and head
            and awaits(head, claim)
            and not await is_fenced_off(self.journals, record.run_id, offer.strand, head.link)
        ):
            await self.commits.submit(record, offer.strand, head, claim)
            since = self.journals.entries(record.run_id, offer.strand, head.seq + 1)
            won = claim in [entry.event async for entry in since]
        await self.ports.store.delete([key])
        return ActivityTask(offer.token, await self.payloads.read(offer.run_id, offer.input)) if won else None


def offer_key(activity: str, run_id: RunId, strand: str, head: Entry) -> Key:
    """`head` is the entry that waits for the call."""
    name = f"{run_id}#{strand}#{head.transitions}"
    shard = keys.shard(name, layout.activity_shards(shards_of_run(run_id)))
    return Key(layout.activity_tasks(activity, shard), f"{keys.instant(head.at)}#{name}")


async def offers_of(store: Store, resource: resources.Activity, run_id: RunId, strand: str, head: Entry) -> list[Key]:
    """The rows that the call of `head` may have left."""
    activity = resource.arn.rpartition(":")[2]
    if head.definition:
        return [offer_key(activity, run_id, strand, head)]
    at, found = keys.instant(head.at), []  # Format 1 named them after a key that goes with the execution's record.
    for shard in _partitions(activity, FEWEST):
        async for row in all_rows(store, shard, at):
            if not row.sort.startswith(at):
                break
            found += [Key(shard, row.sort)] if decode(row.body, _Offer).run_id == run_id else []
    return found


def _partitions(activity: str, shards: int) -> list[str]:
    return [layout.activity_tasks(activity, number) for number in range(layout.activity_shards(shards))]


def _no_such(name: str) -> NotFound:
    return NotFound(f"There is no activity named {name[:100]!r}.")


def _missing(arn: str) -> StatesError:
    return StatesError(RUNTIME, f"The activity {arn} does not exist.")


def _topic(activity: str) -> str:
    return f"activity/{activity}"
