"""The definitions whose credentials an execution's data can hold: its own, its ancestors', and those they start."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from stepwell.api.masking.documents import Found, Place, credentials_in, rewritten
from stepwell.app import Engine
from stepwell.core.execution import ExecutionRecord
from stepwell.kernel.errors import NotFound
from stepwell.kernel.records.versions import Version
from stepwell.language.values import Json

_CACHED_DEFINITIONS = 4096
_CACHED_EXECUTIONS = 10_000
_MACHINE = re.compile(r"(?:^machine://|:stateMachine:)([\w.-]+)")
# A restart has its forerunner's input, and nothing but its name says that it had one.
_RESTART = re.compile(r".*-again-[0-9a-f]+")


class Known(NamedTuple):
    found: Found
    is_complete: bool
    """If not, a definition that cannot be traced may have given the execution a credential."""


class _Facts(NamedTuple):
    found: Found
    starts: frozenset[str]
    starts_unnamed: bool


class _Lineage(NamedTuple):
    definitions: frozenset[str] = frozenset()
    is_complete: bool = True


class Sources:
    """What it caches never changes: a stored definition, and an execution's ancestors."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._facts: LRUCache[str, _Facts] = LRUCache(_CACHED_DEFINITIONS)
        self._lineages: LRUCache[str, _Lineage] = LRUCache(_CACHED_EXECUTIONS)

    async def of_execution(self, execution: str, seen: dict[frozenset[str], Known]) -> Known:
        """`seen` lasts for one request, since a machine may gain a version at any time."""
        try:
            record = await self._engine.executions.get(execution)
        except NotFound:
            return Known(Found(), False)
        definitions, is_complete = await self._lineage(record)
        if definitions not in seen:
            seen[definitions] = await self._with_those_started(definitions)
        return Known(seen[definitions].found, is_complete and seen[definitions].is_complete)

    async def of_machine(self, machine: str | None) -> Known:
        """For what was written about its executions, and may be about those of other machines too."""
        versions = [each.definition async for each in self._engine.machines.every_version(machine)] if machine else []
        return Known((await self._with_those_started(versions)).found, is_complete=False)

    async def _lineage(self, record: ExecutionRecord) -> _Lineage:
        unknown, current = [], record
        while (lineage := self._lineages.get(current.run_id)) is None:
            unknown.append(current)
            if (parent := await self._parent(current)) is None:
                lineage = _Lineage(is_complete=current.origin is None and not _RESTART.fullmatch(current.name))
                break
            current = parent
        for each in reversed(unknown):
            lineage = self._lineages[each.run_id] = lineage._replace(
                definitions=lineage.definitions | {each.definition}
            )
        return lineage

    async def _parent(self, child: ExecutionRecord) -> ExecutionRecord | None:
        with suppress(NotFound):
            if child.origin:
                parent = await self._engine.executions.get(child.origin.execution)
                return parent if parent.run_id == child.origin.run_id and parent.run_id != child.run_id else None
        return None

    async def _with_those_started(self, definitions: Iterable[str]) -> Known:
        """A child's result may repeat what any version of its machine holds."""
        waiting, machines, facts = set(definitions), set[str](), dict[str, _Facts]()
        while waiting:
            definition = waiting.pop()
            facts[definition] = await self._facts_of(definition)
            for machine in facts[definition].starts - machines:
                machines.add(machine)
                waiting |= {each.definition async for each in self._engine.machines.every_version(machine)} - set(facts)
        values = frozenset[str]().union(*(each.found.values for each in facts.values()))
        aliases = frozenset[str]().union(*(each.found.aliases for each in facts.values()))
        return Known(Found(values, aliases), not any(each.starts_unnamed for each in facts.values()))

    async def _facts_of(self, definition: str) -> _Facts:
        if (facts := self._facts.get(definition)) is None:
            document = await self._engine.machines.source(Version("", 0, definition, 0))  # Only the digest is read.
            facts = self._facts[definition] = _Facts(credentials_in(document), *_machines_started_by(document))
        return facts


def _machines_started_by(document: Json) -> tuple[frozenset[str], bool]:
    """And whether it starts any that only its data names."""
    names: set[str | None] = set()

    def note(text: str, place: Place) -> str:
        if place.name == "StateMachineArn" and (place.is_path or text.startswith("{%")):
            names.add(None)
        elif place.name in ("Resource", "StateMachineArn"):
            names.update(_MACHINE.findall(text))
        return text

    rewritten(document, note)
    return frozenset(filter(None, names)), None in names
