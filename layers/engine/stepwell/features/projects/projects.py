"""The projects' records. They are kept for `stepwell apply`, and mean nothing to the engine."""

from typing import NamedTuple

from stepwell.core.formats import Record, decode
from stepwell.kernel.compare_and_swap import update
from stepwell.kernel.conditions import Condition, Superseded
from stepwell.kernel.errors import NotFound, TooLarge
from stepwell.kernel.names import check_routed_name, is_name
from stepwell.kernel.paging import Listing, page_of_rows
from stepwell.language.values import dumps
from stepwell.ports import Ports
from stepwell.ports.store import Key

_PARTITION = "projects"
# A record is one row, and DynamoDB's hold 400 KB.
MAX_RECORD_BYTES = 256 * 1024


class Applied(Record, frozen=True):
    resources: dict[str, list[str]]
    revision: int
    at: int
    by: str


class Project(NamedTuple):
    name: str
    applied: Applied


class Projects:
    def __init__(self, ports: Ports) -> None:
        self._store = ports.store
        self._clock = ports.clock

    async def put(self, name: str, resources: dict[str, list[str]], by: str, *, based_on: Condition) -> Project:
        check_routed_name(name, "A project's name")
        if (size := len(dumps(resources))) > MAX_RECORD_BYTES:
            raise TooLarge(f"A project's record is limited to {MAX_RECORD_BYTES:,} bytes, not {size:,}. Split it.")

        def change(old: Applied | None) -> Applied:
            _require(based_on, name, old)
            return Applied(resources, old.revision + 1 if old else 1, self._clock.now(), by)

        applied = await update(self._store, Key(_PARTITION, name), Applied, change)
        assert applied is not None
        return Project(name, applied)

    async def delete(self, name: str, *, based_on: Condition) -> None:
        """What it applied stays."""
        key = Key(_PARTITION, name)
        if not (body := await self._store.get(key) if is_name(name) else None):
            raise NotFound(f"There is no project named {name[:100]!r}.")
        while body:
            _require(based_on, name, decode(body, Applied))
            await self._store.delete_if(key, body)
            body = await self._store.get(key)

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Project]:
        rows, more = await page_of_rows(self._store, _PARTITION, limit, cursor)
        return Listing([Project(name, decode(body, Applied)) for name, body in rows], more)


def _require(condition: Condition, name: str, applied: Applied | None) -> None:
    if not condition(str(applied.revision) if applied else None):
        now = f"is at revision {applied.revision}, from an apply by {applied.by}," if applied else None
        raise Superseded(f"The project {name}", now)
