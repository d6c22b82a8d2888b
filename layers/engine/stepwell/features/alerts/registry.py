"""The stored alerts, by name."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from stepwell.core.formats import Record, decode
from stepwell.features.alerts import layout
from stepwell.features.alerts.alert import Alert
from stepwell.features.alerts.messages import ProcessAlert, for_lane
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.conditions import Condition, Superseded, always
from stepwell.kernel.errors import Invalid, NotFound, Refusal
from stepwell.kernel.names import check_routed_name, is_name
from stepwell.kernel.outbox import Outbox
from stepwell.kernel.paging import Listing, all_rows, page_of_rows
from stepwell.language.faults import Fault
from stepwell.language.values import Json
from stepwell.ports import Ports

_REMEMBERED_MS = 1000
# Longer than a request can last.
_CLEAN_UP_MS = 60_000


class _Stored(Record, frozen=True):
    document: Json
    id: str
    made: int = 0


class Registered(NamedTuple):
    name: str
    id: str
    alert: Alert
    made: int


def check_alert_name(name: str) -> None:
    check_routed_name(name, "An alert's name")


class Alerts:
    def __init__(self, ports: Ports, outbox: Outbox, find_machine: Callable[[str], Awaitable[object]]) -> None:
        self._store, self._clock, self._entropy = ports.store, ports.clock, ports.entropy
        self._outbox = outbox
        self._find_machine = find_machine
        self._recent: tuple[int, list[Registered]] | None = None
        self._reading = asyncio.Lock()

    async def put(self, name: str, alert: Alert, *, based_on: Condition = always) -> Registered:
        """What is still to be sent goes to the new URL, at once."""
        check_alert_name(name)
        if alert.machine:  # A misspelt name would mean silence.
            try:
                await self._find_machine(alert.machine)
            except Refusal as refusal:
                raise Invalid(f"$.machine: {refusal}", [Fault("$.machine", str(refusal))]) from None

        def change(old: _Stored | None) -> _Stored:
            _check_condition(name, _registered(name, old).alert if old else None, based_on)
            new = old or _Stored(None, self._entropy.token(12), self._clock.now())
            return _Stored(alert.document, new.id, new.made)

        stored = await update(self._store, layout.alert(name), _Stored, change)
        assert stored is not None
        await self._forget()
        await self._outbox.send([for_lane(ProcessAlert(name, stored.id))])
        return _registered(name, stored)

    async def delete(self, name: str, *, based_on: Condition = always) -> None:
        """What it has not sent yet is dropped."""
        await self.get(name)
        while body := await self._store.get(key := layout.alert(name)):
            _, id, alert, _ = _registered(name, decode(body, _Stored))
            _check_condition(name, alert, based_on)
            await self._outbox.send([for_lane(ProcessAlert(name, id), self._clock.now() + _CLEAN_UP_MS)])
            await self._store.delete_if(key, body)
        await self._forget()

    async def get(self, name: str) -> Registered:
        if (found := await self.find(name)) is None:
            raise NotFound(f"There is no alert named {name[:100]!r}.")
        return found

    async def find(self, name: str, id: str | None = None) -> Registered | None:
        body = await self._store.get(layout.alert(name)) if is_name(name) else None
        found = _registered(name, decode(body, _Stored)) if body else None
        return found if found and id in (None, found.id) else None

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Registered]:
        rows, more = await page_of_rows(self._store, layout.ALERTS, limit, cursor)
        return Listing([_registered(name, decode(body, _Stored)) for name, body in rows], more)

    async def recent(self) -> list[Registered]:
        """All of them, as they were within the last second. A storm of failures costs a process one read a second."""
        async with self._reading:
            now = self._clock.now()
            if self._recent is None or not 0 <= now - self._recent[0] < _REMEMBERED_MS:
                rows = all_rows(self._store, layout.ALERTS)
                self._recent = now, [_registered(name, decode(body, _Stored)) async for name, body in rows]
            return self._recent[1]

    async def sweep(self, deadline: int | None = None) -> int:
        """Has each alert look at breakers, backlogs and reviews. That also makes up for a message that was lost."""
        messages = [for_lane(ProcessAlert(name, id, looks=True)) for name, id, *_ in await self.recent()]
        return len(await self._outbox.send(messages))

    async def _forget(self) -> None:
        async with self._reading:
            self._recent = None


def _registered(name: str, stored: _Stored) -> Registered:
    return Registered(name, stored.id, Alert.restored(stored.document), stored.made)


def _check_condition(name: str, old: Alert | None, based_on: Condition) -> None:
    if not based_on(old.etag if old else None):
        raise Superseded(f"The alert {name}", f'has the etag "{old.etag}"' if old else None)
