"""Running an execution again as a new one, and remembering that it was.

A mark on the old execution names the new one before that starts. Whoever finds a mark unfinished makes the same start,
which is safe to repeat. So neither a crash nor a race starts two, or none.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.derived import derive
from stepwell.core.events import Event, Failure, Started, Stopped
from stepwell.core.execution import RESTARTED, ExecutionRecord, Redrive, RunId, Status, execution_of
from stepwell.core.formats import Record, decode, encode, rewrite
from stepwell.features.repairs.resuming import Resuming
from stepwell.kernel import keys
from stepwell.kernel.errors import Conflict, NotFound
from stepwell.kernel.executions import Executions, Start
from stepwell.kernel.names import MAX_NAME_LENGTH
from stepwell.kernel.records.requests import Actor
from stepwell.kernel.records.versions import Version
from stepwell.ports.store import Key, Store


class Restart(NamedTuple):
    state: str | None = None
    """The one to begin at, if not the first."""
    version: int | str | None = None
    """A number or an alias. By default, the one that a new start would get."""


class _Mark(Record, frozen=True):
    name: str
    execution: str | None = None
    """Set once it has started."""
    request: str | None = None
    """The one that set that, and so counts the restart as its own."""


class _Heir(Record, frozen=True):
    """The latest restart from a state."""

    run: RunId


@dataclass(frozen=True)
class Restarts:
    store: Store
    executions: Executions
    resuming: Resuming
    check_key: Callable[[ExecutionRecord, bool], Awaitable[None]]
    """Refuses a repair of an execution whose key has a newer start."""

    async def check(self, old: ExecutionRecord, wanted: Restart, by: Actor, *, once: bool) -> None:
        """Raises what `restart` would, and changes nothing."""
        if once and await self.was_restarted(old):
            raise Conflict("The execution has been restarted already.")
        version, start = await self._plan(old, wanted, by)
        await self._check_heir(old, start, None)
        proposed, _ = await self.executions.propose(version, start)
        for check in () if by.is_forcing else self.executions.hooks.before_repair:
            await check(proposed, True)

    async def restart(self, old: ExecutionRecord, wanted: Restart, by: Actor, *, once: bool) -> ExecutionRecord:
        """With `once`, it is a conflict if any other request has restarted it."""
        version, start = await self._plan(old, wanted, by)
        suffix = "-again-" + derive(old.seed, 4, by.request or self.executions.ports.entropy.token(9))
        name = old.name[: MAX_NAME_LENGTH - len(suffix)] + suffix
        if not once:  # Or its mark sees to that.
            await self._check_heir(old, start, name)
        proposed = encode(_Mark(name))
        body = await self.store.put_if(_key(old), proposed, None) or proposed
        mark, new = decode(body, _Mark), None
        if not (once and mark.execution):
            new, _ = await self.executions.start_version(version, start._replace(name=mark.name if once else name))
        if new and not mark.execution:
            finished = rewrite(body, replace(mark, execution=new.id, request=by.request))
            mark = decode(await self.store.put_if(_key(old), finished, body) or finished, _Mark)
        if once and mark.request != by.request:
            raise Conflict("The execution has been restarted already.")
        return new or await self.executions.get(mark.execution or "")

    async def was_restarted(self, record: ExecutionRecord) -> bool:
        return await self._first_restart(record) is not None

    async def restarted_as(self, record: ExecutionRecord) -> str | None:
        heir = await self._heir_of(record)
        return execution_of(heir) if heir else await self._first_restart(record)

    async def note_heir(self, record: ExecutionRecord, redrive: Redrive | None = None) -> ExecutionRecord | None:
        """Returns the rival that has taken over the `Undo`s instead, since only one execution can own them."""
        if not record.resumes or redrive or not (old := await self.executions.records.get(record.resumes.run)):
            return None
        key, own = _heir_key(old.run_id), encode(_Heir(record.run_id))
        body = await self.store.get(key)
        while body != own:
            if rival := await self._owner_of_undos(old, decode(body, _Heir).run if body else None):
                return rival
            body = await self.store.put_if(key, own, body)
        return None

    async def before_launch(self, record: ExecutionRecord, start: Event) -> Event:
        rival = await self.note_heir(record) if isinstance(start, Started) else None
        return Stopped(Failure(RESTARTED, f"The restart {rival.id} came first."), undo=False) if rival else start

    async def _check_heir(self, old: ExecutionRecord, start: Start, own_name: str | None) -> None:
        heir = await self._owner_of_undos(old, await self._heir_of(old)) if start.resumes else None
        if heir and heir.name != own_name:
            advice = 'Restart that one, or run this one again in full, with no "from".'
            raise Conflict(f"Its restart {heir.id} has taken over its work, and may have undone it. {advice}")

    async def _owner_of_undos(self, old: ExecutionRecord, heir: RunId | None) -> ExecutionRecord | None:
        """One that was dropped before its first state took over nothing."""
        record = await self.executions.records.get(heir) if heir and old.undoes else None
        return None if record and record.status is Status.ABORTED and not (record.state or record.is_undone) else record

    async def is_needed(self, record: ExecutionRecord) -> bool:
        """By a restart that took over its `Undo`s, and that may yet read them from its journals."""
        heir = await self._heir_of(record) if record.undoes else None
        later = await self.executions.records.get(heir) if heir else None
        if later is None or later.status is Status.SUCCEEDED or later.is_undone:
            return later is not None and await self.is_needed(later)
        return True

    async def check_redrive(self, record: ExecutionRecord, is_dry_run: bool) -> None:
        if record.undoes and record.status.ended and (heir := await self._heir_of(record)):
            raise Conflict(f"The execution cannot be redriven: {execution_of(heir)} has taken over its work.")
        above = record if record.status.ended else None
        while above:
            if restart := await self.restarted_as(above):
                who = "It" if above is record else f"{above.id}, above it,"
                advice = 'Give "force": true, or --force, to redrive it all the same.'
                raise Conflict(f"{who} has been restarted as {restart}, so its work could be done twice. {advice}")
            origin = above.origin
            above = await self.executions.records.get(origin.run_id) if origin and origin.form else None

    async def _plan(self, old: ExecutionRecord, wanted: Restart, by: Actor) -> tuple[Version, Start]:
        qualifier = old.alias if wanted.version is None else str(wanted.version)
        try:
            version = await self.executions.find_version(":".join(filter(None, (old.machine, qualifier))))
        except NotFound as missing:
            raise (missing if wanted.version is None else Conflict(str(missing))) from None
        resumes, blobs = await self.resuming.point(old, version, wanted.state) if wanted.state else (None, {})
        start = Start(
            await self.executions.input(old), None, old.labels, restart_of=old.run_id, is_forced=by.is_forcing
        )
        if old.key and old.status.ended and version.definition != old.definition and not by.is_forcing:
            key = (await self.executions.propose(version, start))[0].key
            if key is None or key.digest != old.key.digest:  # The new one's own claim would not see the old key.
                await self.check_key(old, True)
        return version, start._replace(resumes=resumes, blobs=blobs, priority=old.priority)

    async def _first_restart(self, record: ExecutionRecord) -> str | None:
        body = await self.store.get(_key(record))
        return decode(body, _Mark).execution if body else None

    async def _heir_of(self, record: ExecutionRecord) -> RunId | None:
        body = await self.store.get(_heir_key(record.run_id))
        return decode(body, _Heir).run if body else None


def _key(record: ExecutionRecord) -> Key:
    return Key(keys.of_run(record.run_id), "restart")


def _heir_key(run_id: RunId) -> Key:
    return Key(keys.of_run(run_id), "heir")
