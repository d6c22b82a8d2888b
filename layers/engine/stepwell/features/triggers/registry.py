"""The stored triggers, by name."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from operator import eq
from typing import NamedTuple

from stepwell.core.formats import Record, decode
from stepwell.features.triggers import layout
from stepwell.features.triggers.trigger import Trigger
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.conditions import Condition, Superseded
from stepwell.kernel.errors import Invalid, NotFound, Refusal, TooLarge
from stepwell.kernel.executions import Executions, Start
from stepwell.kernel.names import check_labels, check_routed_name, is_name
from stepwell.kernel.paging import Listing, all_rows, page_of_rows
from stepwell.language.faults import Fault
from stepwell.language.values import Json, dumps
from stepwell.ports.clock import Clock
from stepwell.ports.store import Store

# So that an execution's name has room for it, a time, and the mark of a restart.
MAX_NAME_LENGTH = 48
MAX_INPUT_BYTES = 256 * 1024


class _Stored(Record, frozen=True):
    document: Json
    made: int
    armed: int


class Registered(NamedTuple):
    name: str
    trigger: Trigger
    made: int
    """When it got the times that its schedule has."""
    armed: int
    """When it was made, or last came out of a pause. No earlier time is due."""


def check_trigger_name(name: str) -> None:
    check_routed_name(name, "A trigger's name")
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid(f"A trigger's name is limited to {MAX_NAME_LENGTH} characters, and this one has {len(name)}.")


@dataclass(frozen=True)
class Triggers:
    store: Store
    clock: Clock
    executions: Executions
    before_put: list[Callable[[str, Trigger], Awaitable[None]]] = field(default_factory=list)
    """Each may refuse it."""
    after_change: list[Callable[[str], Awaitable[None]]] = field(default_factory=list)
    """After every put and delete, even one that changed nothing, since the last may have died half-way."""

    async def put(self, name: str, trigger: Trigger, *, based_on: Condition | None = None) -> Registered:
        """Putting the same one again changes nothing."""
        check_trigger_name(name)
        await self._check(name, trigger)

        def change(body: _Stored | None) -> _Stored:
            old, now = _registered(name, body) if body else None, self.clock.now()
            _check_condition(name, old, based_on)
            was, wanted = old and old.trigger.schedule, trigger.schedule
            if old is None or not (was.has_same_times(wanted) if was and wanted else was == wanted):
                return _Stored(trigger.document, now, now)
            return _Stored(trigger.document, old.made, now if old.trigger.paused and not trigger.paused else old.armed)

        stored = await update(self.store, layout.trigger(name), _Stored, change)
        assert stored is not None
        await self._announce(name)
        return _registered(name, stored)

    async def set_paused(self, name: str, paused: bool) -> Registered:
        """It changes nothing else, and is safe to repeat."""
        while True:
            old = (await self.get(name)).trigger
            document = {field: value for field, value in old.document.items() if field != "paused"}
            wanted = old if old.paused == paused else Trigger.restored(document | ({"paused": True} if paused else {}))
            with suppress(Superseded):
                return await self.put(name, wanted, based_on=partial(eq, old.etag))

    async def delete(self, name: str, *, based_on: Condition | None = None) -> None:
        """Its executions go on."""
        await self.get(name)
        while body := await self.store.get(key := layout.trigger(name)):
            _check_condition(name, _registered(name, decode(body, _Stored)), based_on)
            await self.store.delete_if(key, body)
        await self._announce(name)

    async def get(self, name: str) -> Registered:
        if (found := await self.find(name)) is None:
            raise NotFound(f"There is no trigger named {name[:100]!r}.")
        return found

    async def find(self, name: str) -> Registered | None:
        body = await self.store.get(layout.trigger(name)) if is_name(name) else None
        return _registered(name, decode(body, _Stored)) if body else None

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Registered]:
        rows, more = await page_of_rows(self.store, layout.TRIGGERS, limit, cursor)
        return Listing([_registered(name, decode(body, _Stored)) for name, body in rows], more)

    async def all(self) -> AsyncIterator[Registered]:
        async for name, body in all_rows(self.store, layout.TRIGGERS):
            yield _registered(name, decode(body, _Stored))

    async def _check(self, name: str, trigger: Trigger) -> None:
        """One that is paused need not be able to start anything, or it could not be paused once its machine is gone."""
        if (size := len(dumps(trigger.input))) > MAX_INPUT_BYTES:
            raise TooLarge(f"A trigger's input is limited to {MAX_INPUT_BYTES:,} bytes, and this one has {size:,}.")
        path = "$.labels"
        try:
            check_labels(trigger.labels_for(name))
            if not trigger.paused:
                path = "$.machine"
                version = await self.executions.find_version(trigger.machine)
                path = "$.input"
                if trigger.schedule:
                    await self.executions.propose(version, Start(trigger.input, labels=trigger.labels_for(name)))
        except Refusal as refusal:
            raise Invalid(f"{path}: {refusal}", [Fault(path, str(refusal))]) from None
        for check in self.before_put:
            await check(name, trigger)

    async def _announce(self, name: str) -> None:
        for follow in self.after_change:
            await follow(name)


def _registered(name: str, stored: _Stored) -> Registered:
    return Registered(name, Trigger.restored(stored.document), stored.made, stored.armed)


def _check_condition(name: str, old: Registered | None, based_on: Condition | None) -> None:
    if based_on and not based_on(old.trigger.etag if old else None):
        raise Superseded(f"The trigger {name}", old and f'has the etag "{old.trigger.etag}"')
