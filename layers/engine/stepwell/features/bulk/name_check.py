"""Refusing an operation or an export that names a machine, a version or a state that there never was."""

from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass

from stepwell.core.filters import Filter
from stepwell.features.bulk.orders import Order
from stepwell.features.releases.machines import Machines
from stepwell.features.search.search import Search
from stepwell.kernel.errors import Invalid, NotFound
from stepwell.kernel.records.definitions import Definitions
from stepwell.language.definition import split
from stepwell.language.faults import Fault, did_you_mean

_MAX_DEFINITIONS_SUGGESTED_FROM = 50


@dataclass(frozen=True)
class NameCheck:
    machines: Machines
    definitions: Definitions
    search: Search

    async def check(self, order: Order, wanted: Filter) -> None:
        await self._check(wanted, "$.filter.", dict(_states_in(order)))
        if wanted.machine and (version := order.arguments.get("version")) is not None:
            try:
                await self.machines.find(f"{wanted.machine}:{version}")
            except NotFound as missing:
                raise Invalid(f"$.arguments.version: {missing}", [Fault("$.arguments.version", str(missing))]) from None

    async def check_filter(self, wanted: Filter) -> None:
        """One that was given in a query."""
        await self._check(wanted, "", {})

    async def _check(self, wanted: Filter, place: str, other_states: dict[str, str]) -> None:
        """A deleted machine is known, and so are the states of old versions."""
        if wanted.machine is not None and not await self.machines.has_existed(wanted.machine):
            known, _ = await self.search.machines_of(Filter())
            raise _unknown(f"{place}machine", "There is no machine", wanted.machine, known)
        if wanted.machine and wanted.version is not None:
            await self._check_version(wanted.machine, wanted.version, f"{place}version")
        states = {f"{place}state": wanted.state, f"{place}at": wanted.at}
        if not (unseen := {path: name for path, name in states.items() if name} | other_states):
            return
        machines, are_all = await self.search.machines_of(wanted)
        searched = []
        async for definition in self._definitions_of(machines):
            searched.append(definition)
            absent = {name for name in set(unseen.values()) if not await self.definitions.has_state(definition, name)}
            if not (unseen := {path: name for path, name in unseen.items() if name in absent}):
                return
        if are_all:
            sources = [await self.definitions.source(each) for each in searched[:_MAX_DEFINITIONS_SUGGESTED_FROM]]
            path, name = next(iter(unseen.items()))
            what = f"No version of {wanted.machine or 'any machine'} has a state"
            raise _unknown(path, what, name, (state for source in sources for state in split(source)[1]))

    async def _check_version(self, machine: str, number: int, path: str) -> None:
        """Versions are numbered without gaps."""
        newest = await anext(self.machines.every_version(machine))
        if number > newest.version:
            message = f"{machine} has no version {number}. Its newest is {newest.version}."
            raise Invalid(f"{path}: {message}", [Fault(path, message)])

    async def _definitions_of(self, machines: list[str]) -> AsyncIterator[str]:
        """Each machine's newest first, where a state is most likely to be."""
        seen = set()
        for only_newest in (True, False):
            for machine in machines:
                async for version in self.machines.every_version(machine):
                    if version.definition not in seen:
                        seen.add(version.definition)
                        yield version.definition
                    if only_newest:
                        break


def _states_in(order: Order) -> Iterator[tuple[str, str]]:
    """Each with its place in the request."""
    for field in ("state", "next", "from"):
        if order.arguments.get(field) is not None:
            yield f"$.arguments.{field}", order.arguments[field]
    for index, name in enumerate(order.arguments.get("states", ())):
        yield f"$.arguments.states[{index}]", name


def _unknown(path: str, what: str, name: str, known: Iterable[str]) -> Invalid:
    message = f"{what} named {name[:100]!r}: {did_you_mean(name, known, 'check its spelling.')}"
    return Invalid(f"{path}: {message}", [Fault(path, message)])
