"""Starting and describing executions."""

import math
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.derived import derive, execution_id
from stepwell.core.entries import Ended
from stepwell.core.events import Failure
from stepwell.core.execution import (
    ROOT,
    Control,
    ExecutionKey,
    ExecutionRecord,
    KeyHolder,
    Origin,
    Resumption,
    RunId,
    Status,
    Trace,
)
from stepwell.core.labels import with_labels
from stepwell.core.lifetimes import is_stub
from stepwell.core.payloads import Contents, checked, pack
from stepwell.core.priorities import Priority
from stepwell.core.settings import Settings
from stepwell.core.traces import Sampling
from stepwell.kernel.concurrency import together
from stepwell.kernel.errors import Conflict, Invalid, NotFound, TooLarge
from stepwell.kernel.hooks import Hooks
from stepwell.kernel.lanes import Lanes
from stepwell.kernel.messages import Launch, NewMessage
from stepwell.kernel.names import check_name
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.records.definitions import Definitions, draft_of
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.payloads import Payloads
from stepwell.kernel.records.versions import Version
from stepwell.kernel.shards import Shards
from stepwell.kernel.start_checks import labels_and_key
from stepwell.kernel.timeouts import Timeouts
from stepwell.language.errors import StatesError
from stepwell.language.values import Json, same
from stepwell.ports import Ports

EXPRESS_SECONDS = 300

_ID = re.compile(r"[a-z2-7]{26}")


class Start(NamedTuple):
    """All that can be asked of a start, but for its machine."""

    input: Json
    name: str | None = None
    labels: Mapping[str, str] | None = None
    breakpoints: Sequence[str] = ()
    is_unique: bool = False
    """Its name starts only one execution, even on an EXPRESS machine."""
    origin: Origin | None = None
    parent: ExecutionRecord | None = None
    restart_of: RunId | None = None
    is_forced: bool = False
    resumes: Resumption | None = None
    blobs: Contents | None = None
    """Those that `resumes` names."""
    priority: Priority = "normal"
    trace: Trace | None = None


class Started(NamedTuple):
    record: ExecutionRecord
    created: bool
    """False if the same start was made before."""


class Outcome(NamedTuple):
    output: Json = None
    error: str | None = None
    cause: str | None = None


@dataclass(frozen=True)
class Executions:
    ports: Ports
    settings: Settings
    find_version: Callable[[str], Awaitable[Version]]
    definitions: Definitions
    records: ExecutionRecords
    journals: Journals
    payloads: Payloads
    outbox: Outbox
    lanes: Lanes
    shards: Shards
    timeouts: Timeouts
    hooks: Hooks
    sampling: Sampling = field(default_factory=Sampling)

    async def start(
        self,
        machine: str,
        input: Json,
        *,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        breakpoints: Sequence[str] = (),
        priority: Priority = "normal",
    ) -> Started:
        """When this returns, the execution will reach an end. A name is good for one execution of its machine."""
        start = Start(input, name, labels, breakpoints, priority=priority)
        return await self.start_version(await self.find_version(machine), start)

    async def start_version(self, version: Version, start: Start) -> Started:
        return await self.launch(start, *await self.propose(version, start))

    async def launch(self, start: Start, proposed: ExecutionRecord, blobs: Contents) -> Started:
        if held := self.definitions.held(proposed.definition):
            proposed = replace(proposed, definition=draft_of(proposed.run_id))
        record = await self.holder_of(proposed) if start.name else None
        if record is None:
            for check in self.hooks.before_repair if start.restart_of and not start.is_forced else ():
                await check(proposed, False)
            if is_announced := bool(blobs or held):
                await self.records.announce(proposed)
            if held:
                await self.definitions.save(held.document, proposed.definition)
            await self.payloads.store(proposed.run_id, blobs)
            # The message goes first: a record with no message behind it would stay RUNNING for ever.
            send = partial(self.outbox.send, [await self.launch_message(proposed)])
            await (send() if is_announced else together(send, partial(self.records.announce, proposed)))
            record = await self.records.open(proposed)
        started = await self.verdict(proposed, start.input, record)
        for finish in self.hooks.before_acknowledging:
            await finish(record, None)
        return started

    async def holder_of(self, proposed: ExecutionRecord) -> ExecutionRecord | None:
        """Of its name."""
        record = await self.records.holder(proposed.id)
        if record and self.hooks.free_name and self.records.has_lapsed(record):
            await self.hooks.free_name(record)
            return await self.records.holder(proposed.id)
        return record

    async def launch_message(self, proposed: ExecutionRecord) -> NewMessage:
        first = (await self.definitions.start_of(proposed)).state
        return NewMessage(proposed, ROOT, Launch(proposed), await self.lanes.for_entering(proposed, first))

    async def verdict(self, proposed: ExecutionRecord, input: Json, holder: ExecutionRecord) -> Started:
        """Raises unless the holder of the name is this start's, or that of an earlier one that was the same."""
        if holder.expired or self.records.has_lapsed(holder):
            what, when = ("is deleted", "within a day") if is_stub(holder) else ("has expired", "in a few minutes")
            raise Conflict(f"The execution named {proposed.name} {what}. Its name will be free {when}.")
        created, origin = holder.seed == proposed.seed, proposed.origin
        is_its_child = origin and holder.origin and holder.origin.is_of(origin.run_id, origin.attempt)
        if not (created or is_its_child or same(await self.input(holder), input)):
            raise Conflict(f"{proposed.machine} already has an execution named {proposed.name}, with another input.")
        return Started(holder, created)

    async def find(self, execution: str) -> ExecutionRecord | None:
        record = await self.records.by_id(execution)
        return record and await self.timeouts.enforce(record)

    async def get(self, execution: str, wait_seconds: float = 0) -> ExecutionRecord:
        """With `wait_seconds`, holds the answer that long or until the execution ends."""
        deadline = self.ports.clock.now() + wait_seconds * 1000
        while is_execution_id(execution):
            watch = self.ports.signals.watch(execution)
            if (record := await self.find(execution)) is None:
                break
            seconds_left = (deadline - self.ports.clock.now()) / 1000
            if record.status.ended or seconds_left <= 0:
                return record
            await watch.wait(seconds_left)
        raise NotFound(f"There is no execution with the id {execution[:100]!r}.")

    async def input(self, record: ExecutionRecord) -> Json:
        return await self.payloads.read(record.run_id, record.input)

    async def outcome(self, record: ExecutionRecord) -> Outcome:
        last = await self.journals.entry(record.run_id, ROOT, record.seq) if record.status.ended else None
        if last is None or not isinstance(last.wait, Ended):
            return Outcome()
        if last.wait.status is Status.SUCCEEDED and last.data:
            return Outcome(await self.payloads.read(record.run_id, last.data))
        failure = last.wait.failure or Failure()
        return Outcome(None, failure.error, failure.cause)

    async def check_states(self, record: ExecutionRecord, names: Sequence[str]) -> None:
        """Raises unless each is a state of the execution's definition."""
        for name in names:
            if not await self.definitions.has_state(record.definition, name):
                raise Invalid(f"Version {record.version} of {record.machine} has no state named {name[:100]!r}.")

    async def propose(self, version: Version, start: Start, now: int | None = None) -> tuple[ExecutionRecord, Contents]:
        """It stores nothing. Raises whatever is wrong with the start itself."""
        input, name = start.input, self.ports.entropy.token(15) if start.name is None else start.name
        check_name(name, "An execution's name")
        now, seed = now or self.ports.clock.now(), self.ports.entropy.token(24)
        header = await self.definitions.header(version.definition)
        blobs: Contents = dict(start.blobs or {})
        try:
            content = checked(input, self.settings.max_payload_bytes, "The input")
        except StatesError as error:
            raise TooLarge(error.cause) from None
        payload = pack(input, content, blobs, compressed=self.settings.compresses_rows)
        limits = [header.timeout_seconds, EXPRESS_SECONDS if version.express else None]
        is_unique = start.is_unique or start.name is None
        starter = start.restart_of or start.origin or seed
        record = ExecutionRecord(
            id=execution_id(version.machine, name) if is_unique else id_for(version, name, starter),
            name=name,
            machine=version.machine,
            version=version.version,
            definition=version.definition,
            input=payload,
            started=now,
            seed=seed,
            run=await self.shards.mark(derive(seed, 5, "run")),
            timeout_ms=min((seconds * 1000 for seconds in limits if seconds), default=None),
            lane=header.lane,
            priority=start.parent.priority if start.parent else start.priority,
            express=version.express,
            role=version.role,
            published=version.published,
            alias=version.alias,
            origin=start.origin,
            trace=self.sampling.choose(seed, start.trace, start.parent),
            restart_of=start.restart_of,
            undoes=bool(header.undoable),
            resumes=start.resumes and replace(start.resumes, labels=()),
            state_labels=with_labels({}, start.resumes.labels, now) if start.resumes else {},
            retention_ms=None if header.retention_days is None else math.ceil(header.retention_days * 86_400_000),
            max_bytes=self.settings.max_payload_bytes,
            region=self.settings.region,
            account=self.settings.account,
        )
        labels, key = labels_and_key(header, self.settings, record, input, start.labels or {})
        if key or start.parent:
            record = self._with_key(record, key, start)
        if start.breakpoints:
            await self.check_states(record, start.breakpoints)
            record = replace(record, control=Control(breakpoints=tuple(start.breakpoints)))
        expires = await self.hooks.expiry_for(record) if self.hooks.expiry_for else None
        return replace(record, labels=labels, expires=expires), blobs

    def _with_key(self, record: ExecutionRecord, key: ExecutionKey | None, start: Start) -> ExecutionRecord:
        key = replace(key, forced=True) if key and start.is_forced else key
        if (parent := start.parent) is None:
            return replace(record, key=key)
        above = [*parent.under, *([KeyHolder(parent.key.digest, parent.run_id)] if parent.key else [])]
        if start.origin and start.origin.form:
            above += [KeyHolder("", parent.run_id)] if parent.undoes or record.undoes else []
        else:
            # Only a shared key ties it to those above, and in a long chain of hand-overs the first and last will do.
            sharing = [holder for holder in above if key and holder.digest == key.digest]
            above = sharing[:1] + sharing[1:][-1:]
        return replace(record, key=key, under=tuple(above))


def is_execution_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def id_for(version: Version, name: str, starter: Origin | str) -> str:
    """An EXPRESS machine may use a name again and again, so there the id also tells who started the execution."""
    if not version.express:
        return execution_id(version.machine, name)
    who = starter if isinstance(starter, str) else f"{starter.execution}/{starter.strand}/{starter.turn}"
    return execution_id(version.machine, f"{name}/{who}")
