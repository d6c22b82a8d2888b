"""Keeping one of Lambda's event source mappings for each Kafka trigger.

A put or a delete does so at once. A mapping cannot be changed while it is changing, so the timer function does the
same each minute. Nothing is remembered: each round compares what Lambda lists with the triggers.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from botocore.exceptions import BotoCoreError, ClientError

from stepwell.adapters.aws.clients import in_thread
from stepwell.app import Engine
from stepwell.features.limits.registry import Services
from stepwell.features.tasks.addresses import AddressRules
from stepwell.features.tasks.brokers import check_brokers, find_cluster
from stepwell.features.triggers.kafka_source import KafkaSource
from stepwell.features.triggers.kafka_topics import Report, refusal
from stepwell.features.triggers.registry import Registered
from stepwell.features.triggers.trigger import Trigger
from stepwell.kernel.errors import Refusal
from stepwell.language.errors import StatesError
from stepwell.runtimes.aws.kafka_access import access_for
from stepwell.runtimes.aws.runtime import Runtime, log

Mapping: TypeAlias = dict[str, Any]

_BATCH_SIZE = 100
_MAX_BROKERS = 10
_BROKER = re.compile(r"[A-Za-z0-9.-]+:\d{1,5}")
_GROUP = re.compile(r"[A-Za-z0-9/*:_+=.@-]+")
_STEADY = ("Enabled", "Disabled")
_REPORT_KEPT_MS = 5 * 60_000


class _Shape(NamedTuple):
    """What a mapping is made again for, if it differs."""

    brokers: frozenset[str]
    group: str
    access: frozenset[tuple[str, str]]


class KafkaMappings:
    def __init__(self, runtime: Runtime, engine: Engine) -> None:
        self._runtime = runtime
        self._engine = engine
        self._function = runtime.environment.kafka_function

    async def check(self, name: str, trigger: Trigger) -> None:
        if (source := trigger.kafka) is None:
            return
        if not self._function:
            raise refusal("", "This stack may not read Kafka. Deploy it with the parameter KafkaTriggers=true.")
        async for other in self._engine.triggers.all():
            if other.name != name and other.trigger.kafka and other.trigger.kafka.topic == source.topic:
                raise refusal(".topic", _has_a_reader(other.name, source.topic))
        if not trigger.paused:
            await self._shape_for(name, source)

    async def after_change(self, name: str) -> None:
        if self._function:
            with suppress(BotoCoreError, ClientError):  # The change is stored, and the next round reports this.
                await self.reconcile()

    async def reconcile(self, deadline: int | None = None) -> int:
        """Mappings are listed first, so that one which a put has just made is not taken for an orphan."""
        if not self._function:
            return 0
        try:
            by_topic = await in_thread(self._list)
        except (BotoCoreError, ClientError) as error:
            for registered, _ in await self._triggers():
                await self._report(registered.name, None, f"Lambda's mappings cannot be listed: {error}")
            raise
        readers: dict[str, str] = {}
        for registered, source in await self._triggers():
            if (first := readers.setdefault(source.topic, registered.name)) != registered.name:
                await self._report(registered.name, None, _has_a_reader(first, source.topic))
                continue
            mappings = by_topic.pop(source.topic, [])
            try:
                state, problem = await self._reconcile_trigger(registered, source, mappings)
            except (BotoCoreError, ClientError) as error:
                state, problem = mappings[0]["State"] if mappings else None, f"Lambda refused the mapping: {error}"
            await self._report(registered.name, state, problem)
        for orphan in (mapping for mappings in by_topic.values() for mapping in mappings):
            try:
                await self._delete(orphan)
            except (BotoCoreError, ClientError) as error:
                log.warning("The mapping %s has no trigger, and could not be deleted: %s", orphan["UUID"], error)
        return len(readers)

    async def _reconcile_trigger(
        self, registered: Registered, source: KafkaSource, mappings: list[Mapping]
    ) -> tuple[str | None, str | None]:
        """One step towards what the trigger says. Returns the mapping's state, and what is wrong."""
        shape, problem = None, None
        try:
            shape = None if registered.trigger.paused else await self._shape_for(registered.name, source)
        except Refusal as refused:
            problem = str(refused)
        if shape is None:
            states = [await self._switch(mapping, is_on=False) for mapping in mappings]
            return next(iter(states), None), problem
        fitting = next((one for one in mappings if _shape_of(one) == shape and one["State"] != "Deleting"), None)
        for mapping in mappings:
            if mapping is not fitting:
                await self._delete(mapping)
        if fitting:
            result = fitting.get("LastProcessingResult") or ""
            return await self._switch(fitting, is_on=True), result if result.startswith("PROBLEM") else None
        if mappings:  # No two may have one group, so the old one must be gone first.
            return "Replacing", None
        return await self._create(shape, source), None

    async def _shape_for(self, name: str, source: KafkaSource) -> _Shape:
        runtime, environment = self._runtime, self._runtime.environment
        try:
            brokers, security = await find_cluster(Services(runtime.store, runtime.clock), source.cluster)
            brokers = [broker if ":" in broker else f"{broker}:9092" for broker in brokers[:_MAX_BROKERS]]
            await check_brokers(AddressRules.from_environment(), ",".join(brokers))
        except StatesError as error:
            raise refusal(".cluster", error.cause or "") from None
        if unfit := next((broker for broker in brokers if not _BROKER.fullmatch(broker)), None):
            raise refusal(
                ".cluster", f"Lambda takes a broker as a host's name or IPv4 address and a port, not {unfit}."
            )
        if not _GROUP.fullmatch(group := await self._engine.topics.group_of(name, source)):
            raise refusal(".group", "Lambda takes only letters, digits and /*:_+=.@- in a group.")
        subnets, groups = (
            text.replace(",", " ").split() for text in (environment.subnets, environment.security_groups)
        )
        return _Shape(frozenset(brokers), group, frozenset(access_for(security, subnets, groups)))

    async def _create(self, shape: _Shape, source: KafkaSource) -> str:
        """With no limit on retries and no destination for failures, so Lambda gives up on no batch."""
        made = await in_thread(
            self._lambda.create_event_source_mapping,
            FunctionName=self._function,
            Topics=[source.topic],
            BatchSize=_BATCH_SIZE,
            StartingPosition="LATEST" if source.start == "latest" else "TRIM_HORIZON",
            SelfManagedEventSource={"Endpoints": {"KAFKA_BOOTSTRAP_SERVERS": sorted(shape.brokers)}},
            SelfManagedKafkaEventSourceConfig={"ConsumerGroupId": shape.group},
            SourceAccessConfigurations=[{"Type": kind, "URI": uri} for kind, uri in sorted(shape.access)],
        )
        return str(made["State"])

    async def _switch(self, mapping: Mapping, *, is_on: bool) -> str:
        if mapping["State"] == ("Disabled" if is_on else "Enabled"):
            mapping = await in_thread(self._lambda.update_event_source_mapping, UUID=mapping["UUID"], Enabled=is_on)
        return str(mapping["State"])

    async def _delete(self, mapping: Mapping) -> None:
        if mapping["State"] in _STEADY:
            await in_thread(self._lambda.delete_event_source_mapping, UUID=mapping["UUID"])

    def _list(self) -> dict[str, list[Mapping]]:
        by_topic = defaultdict(list)
        for page in self._lambda.get_paginator("list_event_source_mappings").paginate(FunctionName=self._function):
            for mapping in page["EventSourceMappings"]:
                if mapping.get("SelfManagedEventSource"):
                    by_topic[mapping["Topics"][0]].append(mapping)
        return by_topic

    async def _triggers(self) -> list[tuple[Registered, KafkaSource]]:
        return [(one, one.trigger.kafka) async for one in self._engine.triggers.all() if one.trigger.kafka]

    async def _report(self, name: str, state: str | None, problem: str | None) -> None:
        report = Report(self._runtime.clock.now() + _REPORT_KEPT_MS, problem, mapping=state)
        await self._engine.topics.report(name, "lambda", report)

    @cached_property
    def _lambda(self) -> Any:
        return self._runtime.client("lambda")


def _shape_of(mapping: Mapping) -> _Shape:
    return _Shape(
        frozenset(mapping["SelfManagedEventSource"]["Endpoints"]["KAFKA_BOOTSTRAP_SERVERS"]),
        mapping.get("SelfManagedKafkaEventSourceConfig", {}).get("ConsumerGroupId", ""),
        frozenset((one["Type"], one["URI"]) for one in mapping.get("SourceAccessConfigurations", ())),
    )


def _has_a_reader(trigger: str, topic: str) -> str:
    return f"The trigger {trigger} reads {topic}, and on the stack a topic can have only one."
