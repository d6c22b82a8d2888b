"""What the world is told of an execution's end. It has no payloads, which may be large or hold tokens."""

from dataclasses import dataclass

from stepwell.core.effects import AnnounceEnd
from stepwell.core.entries import Ended, Entry
from stepwell.core.events import Stopped
from stepwell.core.execution import RESTORED, ROOT, ExecutionRecord, Status
from stepwell.core.formats import Record, Variant, encode
from stepwell.features.notices import layout
from stepwell.kernel.hooks import Committed
from stepwell.kernel.messages import Message, NewMessage
from stepwell.kernel.observer import Observer
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.language.lanes import DEFAULT_LANE
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import Json
from stepwell.ports.clock import Clock
from stepwell.ports.store import Store

# Time for the notice that the entry's owner sent to be published first.
_SPARE_DELAY_MS = 60_000
# A webhook that hangs must not hold up a machine's calls.
_GROUP = "#notices"


class Publish(Variant, frozen=True, tag="publish"):
    """Tell the world of an execution's end."""

    notice: dict[str, Json]


@dataclass(frozen=True)
class Notices:
    store: Store
    clock: Clock
    outbox: Outbox
    records: ExecutionRecords
    observer: Observer

    async def send(self, committed: Committed, effect: AnnounceEnd) -> None:
        """A redrive sends a spare, since the owner of the end that it moves past may have died before sending any."""
        record, _, last, is_spare, _ = committed
        if not (self.observer.publishes_ends and record.version):  # Version 0 is a draft that is being tried out.
            return
        if isinstance(last.event, Stopped) and last.event.failure and last.event.failure.error == RESTORED:
            return
        if is_spare and not last.definition and record.seq >= last.seq:
            return  # Format 1 noted no publication, but sent its notice as soon as the record showed the end.
        due = self.clock.now() + _SPARE_DELAY_MS if is_spare else 0
        await self.outbox.send(
            [NewMessage(record, ROOT, Publish(notice_of(record, last)), DEFAULT_LANE, due, group=_GROUP)]
        )

    async def publish(self, message: Message[Publish]) -> None:
        """That of an end which can be redriven is noted, so that no copy follows it."""
        run_id, notice = message.run_id, message.body.notice
        if notice["status"] == Status.SUCCEEDED:
            await self.observer.publish(notice)
        elif await self.store.get(key := layout.notice(run_id, notice["id"])) is None:
            await self.observer.publish(notice)
            if await self.records.get(run_id):
                await self.store.put(key, encode(Record()))


def notice_of(record: ExecutionRecord, last: Entry) -> dict[str, Json]:
    """`id` is the same in every copy, and new for the end that follows a redrive."""
    end = last.wait
    assert isinstance(end, Ended)
    return {
        "id": f"{record.run_id}.{last.seq}",
        "type": "execution.ended",
        "execution": record.id,
        "name": record.name,
        "machine": record.machine,
        "version": record.version,
        "status": end.status.value,
        "error": end.failure.error if end.failure else None,
        "labels": record.all_labels,
        "started": format_timestamp(record.started),
        "stopped": format_timestamp(last.at),
        "redrives": last.redrives,
    }
