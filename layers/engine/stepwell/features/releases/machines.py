"""Machines: each a name for a sequence of immutable versions. Every change, deletion too, appends one."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from stepwell.core.formats import Record, decode, encode, rewrite
from stepwell.features.releases import layout
from stepwell.features.releases.key_changes import key_changes
from stepwell.features.releases.releases import PUBLISHED_NUMBER, Releases, Route
from stepwell.kernel import keys
from stepwell.kernel.concurrency import each
from stepwell.kernel.conditions import Condition, Superseded, always
from stepwell.kernel.copies import Copies
from stepwell.kernel.errors import Conflict, Invalid, NotFound
from stepwell.kernel.lanes import Lanes
from stepwell.kernel.names import check_routed_name, is_name
from stepwell.kernel.paging import Listing, all_rows, cursor_at, page_of_rows, position_of
from stepwell.kernel.records.definitions import Definitions
from stepwell.kernel.records.versions import DraftVersion, Version
from stepwell.language.validation import Fault, Report, validate
from stepwell.language.values import Json, as_text
from stepwell.ports import Ports
from stepwell.ports.store import Key

T = TypeVar("T")

# No machine can have this name, so none shares its executions' names with the drafts.
DRAFT = "~draft"


class Published(NamedTuple):
    version: Version
    warnings: list[Fault]


class Source(NamedTuple):
    """A definition, and the text that it was read from."""

    document: Json
    text: str


class _Targets(Record, frozen=True):
    """All that a reference may start."""

    versions: list[Version]
    weights: list[int]


class Machines:
    def __init__(
        self, ports: Ports, definitions: Definitions, releases: Releases, lanes: Lanes, copies: Copies
    ) -> None:
        self._store = ports.store
        self._clock = ports.clock
        self._entropy = ports.entropy
        self._definitions = definitions
        self._releases = releases
        self._lanes = lanes
        self._copies = copies

    async def put(
        self, name: str, document: Json, *, express: bool | None = None, based_on: Condition = always
    ) -> Published:
        """Make `document` the machine's newest version, unless it is that already. Its type and role stay."""
        check_routed_name(name, "A machine's name")
        warnings: list[Fault] = []

        async def change(current: Version | None) -> Version:
            is_express = current.express if current else bool(express)
            if express not in (None, is_express):
                raise Conflict(f"{name} has the other type, and a machine's type cannot change. Delete it first.")
            definition, warnings[:] = await self._save(document, express=is_express)
            if current and definition == current.definition:
                return current
            _require(based_on, name, current)
            if current and (await self._definitions.header(current.definition)).concurrency:
                warnings.extend(key_changes(name, await self.source(current), document))
            return replace(current or Version(name, 0, definition, 0, is_express), definition=definition, wording=None)

        return Published(await self._append(name, change), warnings)

    async def create(self, name: str, source: Source, *, express: bool, role: str, options: dict[str, Json]) -> Version:
        """A repeat changes nothing, even with another role. Any other difference is a conflict."""
        check_routed_name(name, "A machine's name")
        definition, wording = await self._save_source(source, express=express)

        async def change(current: Version | None) -> Version:
            if current and (current.definition, current.express, current.options) != (definition, express, options):
                raise Conflict(f"There is a machine named {name} already, with another definition, type or settings.")
            return current or Version(name, 0, definition, 0, express, role, wording=wording, options=options)

        return await self._append(name, change)

    async def update(self, name: str, source: Source | None, role: str | None, options: Mapping[str, Json]) -> Version:
        """What is not given stays as it is."""

        async def change(current: Version | None) -> Version:
            if current is None:
                raise _no_such(name)
            if source:
                definition, wording = await self._save_source(source, express=current.express)
                current = replace(current, definition=definition, wording=wording)
            return replace(current, role=role or current.role, options={**current.options, **options})

        return await self._append(name, change)

    async def delete(self, name: str, *, based_on: Condition = always) -> None:
        """Its versions and definitions stay, so its executions go on, and can still be found."""
        while (newest := await self._newest(name)) and not newest.deleted:
            _require(based_on, name, newest)
            end = replace(newest, version=newest.version + 1, created=self._clock.now(), deleted=True)
            await self._commit(end, follows=True)
        if newest:
            await self._releases.forget(newest)
            await self._store.delete([Key(layout.MACHINES, name)])
            if await self._current(name):  # It was created again meanwhile.
                await self._enlist(name)
            await self._copies.outlast()

    async def draft(self, document: Json, role: str | None = None, *, express: bool = False) -> Version:
        """A version of no machine. Nothing is stored unless it is started, and no list shows its executions."""
        await self._validate(document, express=express)
        held = self._definitions.hold(document)
        return DraftVersion(DRAFT, 0, held.id, self._clock.now(), role=role, held=held)

    async def check(self, document: Json, *, express: bool = False) -> Report:
        """All that saving it would find. Nothing is stored."""
        report = validate(document, express=express)
        if not report.errors:
            try:
                await self._lanes.check_for_machine(document.get("Lane"))
            except Invalid as unknown:
                return Report(list(unknown.faults), report.warnings)
        return report

    async def newest(self, name: str) -> Version:
        if current := await self._current(name):
            return current
        raise _no_such(name)

    async def find(self, reference: str, *, is_arn: bool = False) -> Version:
        """`NAME` is the newest version, `NAME:3` version 3, and `NAME:alias` one of the alias's, by weight.

        It is for starts, and reads through copies. In an ARN, a number is one of Step Functions' published versions.
        """
        name, _, qualifier = reference.partition(":")
        is_own_number = not is_arn and PUBLISHED_NUMBER.fullmatch(qualifier) is not None
        if not self._copies.count:
            return await (self._numbered(reference) if is_own_number else self.get(reference))

        async def read() -> str:
            return encode(
                _Targets([await self._numbered(reference)], [100]) if is_own_number else await self._targets(reference)
            )

        key = Key(layout.versions(name), f"{'version' if is_own_number else 'arn'}#{reference}")
        seen = await self._copies.confirmed(key, read)
        assert seen is not None
        targets = decode(seen.text, _Targets)
        return self._draw(targets.versions, targets.weights)

    async def get(self, reference: str) -> Version:
        """Like `find` for an ARN, but never from a copy."""
        name, is_qualified, qualifier = reference.partition(":")
        current = await self.newest(name)
        if not is_qualified:
            return current
        routes, alias = await self._releases.routes(current, qualifier)
        return await self._follow(current, self._draw(routes, [route.weight for route in routes]), alias)

    async def _numbered(self, reference: str) -> Version:
        name, _, number = reference.partition(":")
        return await self.of_life(await self.newest(name), int(number))

    async def _targets(self, reference: str) -> _Targets:
        name, is_qualified, qualifier = reference.partition(":")
        current = await self.newest(name)
        if not is_qualified:
            return _Targets([current], [100])
        routes, alias = await self._releases.routes(current, qualifier)
        return _Targets(
            [await self._follow(current, route, alias) for route in routes], [route.weight for route in routes]
        )

    async def _follow(self, current: Version, route: Route, alias: str | None) -> Version:
        version = current if route.version == current.version else await self.at(current.machine, route.version)
        return replace(version, published=route.published, alias=alias)

    def _draw(self, choices: Sequence[T], weights: Sequence[int]) -> T:
        return choices[0] if len(choices) == 1 else Random(self._entropy.token(9)).choices(choices, weights)[0]

    async def at(self, name: str, number: int) -> Version:
        """By Stepwell's own number, even if the machine has been deleted since."""
        body = await self._store.get(Key(layout.versions(name), keys.ordinal(number))) if is_name(name) else None
        if body is None or (version := decode(body, Version)).deleted:
            raise NotFound(f"There is no version {number} of a machine named {name[:100]!r}.")
        return version

    async def of_life(self, newest: Version, number: int) -> Version:
        """A version that may be started: not one of a deleted machine that had the same name."""
        if not newest.life <= number <= newest.version:
            raise NotFound(f"{newest.machine} has no version {number}. Its newest is {newest.version}.")
        return newest if number == newest.version else await self.at(newest.machine, number)

    async def versions(self, newest: Version, limit: int, cursor: str | None = None) -> Listing[Version]:
        """Newest first."""
        rows = await self._store.scan(layout.versions(newest.machine), limit, after=position_of(cursor), reverse=True)
        found = [version for row in rows if (version := decode(row.body, Version)).life == newest.life]
        has_more = len(found) == limit and found[-1].version > newest.life
        return Listing(
            [version for version in found if not version.deleted], cursor_at(rows[-1].sort) if has_more else None
        )

    async def has_existed(self, name: str) -> bool:
        return await self._newest(name) is not None

    async def every_version(self, name: str) -> AsyncIterator[Version]:
        """Newest first, with those of deleted machines that had the name."""
        if newest := await self._newest(name):
            yield newest
            async for row in all_rows(self._store, layout.versions(name), keys.ordinal(newest.version), reverse=True):
                yield decode(row.body, Version)

    async def first(self, version: Version) -> Version:
        return version if version.version == version.life else await self.at(version.machine, version.life)

    async def source(self, version: Version) -> Json:
        return await self._definitions.source(version.definition)

    async def text(self, version: Version) -> str:
        if version.wording is None:
            return as_text(await self.source(version))
        return await self._definitions.text(version.definition, version.wording)

    async def names(self) -> list[str]:
        return [row.sort async for row in all_rows(self._store, layout.MACHINES)]

    async def page(self, limit: int, cursor: str | None = None) -> Listing[Version]:
        rows, more = await page_of_rows(self._store, layout.MACHINES, limit, cursor)
        return Listing([version for version in await each(self._current, [row.sort for row in rows]) if version], more)

    async def _validate(self, document: Json, *, express: bool) -> list[Fault]:
        """Returns the warnings."""
        report = validate(document, express=express)
        if report.errors:
            raise Invalid("The definition is not valid.", report.errors)
        await self._lanes.check_for_machine(document.get("Lane"))
        return report.warnings

    async def _save(self, document: Json, *, express: bool) -> tuple[str, list[Fault]]:
        warnings = await self._validate(document, express=express)
        return await self._definitions.save(document), warnings

    async def _save_source(self, source: Source, *, express: bool) -> tuple[str, str]:
        definition, _ = await self._save(source.document, express=express)
        return definition, await self._definitions.save_text(definition, source.text)

    async def _append(self, name: str, change: Callable[[Version | None], Awaitable[Version]]) -> Version:
        """Number and store what `change` makes of the current version. After a lost race it is asked again."""
        while True:
            newest = await self._newest(name)
            current = None if newest is None or newest.deleted else newest
            version = await change(current)
            if version == current:
                break
            number = newest.version + 1 if newest else 1
            version = replace(
                version, version=number, created=self._clock.now(), life=current.life if current else number
            )
            if await self._commit(version, follows=current is not None):
                break
        await self._enlist(name)  # Afterwards, or a deletion that is still under way could take the row away.
        if newest:  # Even if nothing changed: this may be a repeat, of a request that died before it had waited.
            await self._copies.outlast()
        return version

    async def _commit(self, version: Version, *, follows: bool) -> bool:
        """One that `follows` is a changed copy of the version before it, and keeps what a newer release put there."""
        partition = layout.versions(version.machine)
        before = await self._store.get(Key(partition, keys.ordinal(version.version - 1))) if follows else None
        body = rewrite(before, version) if before else encode(version)
        return await self._store.put_if(Key(partition, keys.ordinal(version.version)), body, None) == body

    async def _enlist(self, name: str) -> None:
        await self._store.put(Key(layout.MACHINES, name), encode(Record()))

    async def _current(self, name: str) -> Version | None:
        newest = await self._newest(name)
        return None if newest is None or newest.deleted else newest

    async def _newest(self, name: str) -> Version | None:
        rows = await self._store.scan(layout.versions(name), 1, reverse=True) if is_name(name) else []
        return decode(rows[0].body, Version) if rows else None


def _require(condition: Condition, name: str, current: Version | None) -> None:
    if not condition(str(current.version) if current else None):
        raise Superseded(name, f"is at version {current.version}" if current else None)


def _no_such(name: str) -> NotFound:
    return NotFound(f"There is no machine named {name[:100]!r}.")
