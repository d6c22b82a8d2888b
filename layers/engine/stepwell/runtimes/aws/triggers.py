"""Starting an execution, or sending an event, for each message on the trigger queue or topic."""

from __future__ import annotations

import asyncio
from typing import NamedTuple

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes import SNSEvent, SQSRecord
from aws_lambda_powertools.utilities.data_classes.sns_event import SNSMessage
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel, ValidationError

from stepwell.adapters.aws.clients import in_thread
from stepwell.app import Engine
from stepwell.core.formats import NewerFormat, encode
from stepwell.core.priorities import Priority
from stepwell.features.events.sending import DEFAULT_KEEP_SECONDS
from stepwell.kernel.errors import Invalid, Refusal
from stepwell.kernel.executions import Start as BatchStart
from stepwell.kernel.executions import Started
from stepwell.kernel.records.versions import Version
from stepwell.language.values import BadJson, Json, loads
from stepwell.runtimes.aws import batches
from stepwell.runtimes.aws.attributes import as_attributes, attribute, sns_attribute, those_that_fit
from stepwell.runtimes.aws.copies import FIRST_ID, first_id
from stepwell.runtimes.aws.invocations import Event, run
from stepwell.runtimes.aws.runtime import Runtime, log
from stepwell.runtimes.aws.upgrades import leave_for_newer

_MAX_REASON = 1000
_SHAPES = (
    'Send {"machine", "input", "name"?, "labels"?, "priority"?}, or the bare input with a message attribute '
    'named machine, or {"event", "key", "payload"?, "id"?, "keep_seconds"?}.'
)


class Start(BaseModel, extra="forbid", strict=True, frozen=True):
    machine: str
    input: Json
    name: str | None = None
    labels: dict[str, str] | None = None
    priority: Priority = "normal"


class SentEvent(BaseModel, extra="forbid", strict=True, frozen=True):
    event: str
    key: Json
    payload: Json = None
    id: Json = None
    keep_seconds: float = DEFAULT_KEEP_SECONDS


class Trigger(NamedTuple):
    id: str
    """The same on every delivery of the message."""
    body: str
    machine: str | None
    """From the message's attributes. If it is there, the whole body is the input."""
    record: SQSRecord | None = None

    @classmethod
    def from_sqs(cls, record: SQSRecord) -> Trigger:
        return cls(first_id(record), record.body, attribute(record, "machine"), record)

    @classmethod
    def from_sns(cls, message: SNSMessage) -> Trigger:
        return cls(message.message_id, message.message, sns_attribute(message, "machine"))

    def parse(self) -> Start | SentEvent:
        try:
            value = loads(self.body.removeprefix("\N{BYTE ORDER MARK}"))
        except BadJson as error:
            raise Invalid(f"The message is not JSON: {error}.") from None
        if self.machine is not None:
            return Start(machine=self.machine, input=value, name=self.id)
        if self.record and (inner := self._unwrapped(value)):
            return inner.parse()
        if not isinstance(value, dict):
            raise Invalid(f"The message is not a JSON object. {_SHAPES}")
        try:
            start = (SentEvent if "event" in value and "machine" not in value else Start).model_validate(value)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise Invalid(f"{'; '.join(faults)}. {_SHAPES}") from None
        # Named after its message unless it says otherwise, so that a redelivery starts nothing.
        field = "name" if isinstance(start, Start) else "id"
        return start.model_copy(update={field: self.id}) if getattr(start, field) is None else start

    @classmethod
    def _unwrapped(cls, body: Json) -> Trigger | None:
        """A topic's message, which keeps its own id: SNS may put it on the queue twice, under two of the queue's."""
        match body:
            case {"requestContext": dict(), "requestPayload": {"Records": [{"Sns": envelope}]}}:
                return cls._unwrapped(envelope)  # Lambda's record of a failure, sent again from the dead letters.
            case {"Type": "Notification", "TopicArn": str(), "MessageId": str(id), "Message": str(message)}:
                match body.get("MessageAttributes"):
                    case {"machine": {"Value": str(machine)}}:
                        return cls(id, message, machine)
                return cls(id, message, None)
            case {"Type": "SubscriptionConfirmation", "TopicArn": str()}:
                raise Invalid("The message asks to confirm a topic's subscription. Open its SubscribeURL to do so.")
        return None


class Triggers:
    def __init__(self, runtime: Runtime, engine: Engine) -> None:
        self._runtime = runtime
        self._engine = engine
        self._newest: dict[str, asyncio.Task[Version]] = {}
        self._gathering: dict[str, tuple[list[BatchStart], asyncio.Task[list[Started | Exception]]]] = {}

    def __call__(self, event: Event, context: LambdaContext) -> PartialItemFailureResponse | None:
        self._newest.clear()
        self._gathering.clear()
        if "Sns" in event["Records"][0]:
            # SNS sends one message at a time. If this raises, Lambda tries again, and at last dead-letters the event.
            run(self._start(Trigger.from_sns(SNSEvent(event).record.sns)))
            return None
        return batches.process(event, context, lambda record: self._start(Trigger.from_sqs(record)))

    async def _start(self, trigger: Trigger) -> None:
        try:
            await self._start_or_reject(trigger)
        except Exception as error:
            self._runtime.meter.delivery_failed()
            log.warning("A trigger failed, and will come again: %s", error, extra={"message_id": trigger.id})
            raise

    async def _start_or_reject(self, trigger: Trigger) -> None:
        try:
            if isinstance(start := trigger.parse(), SentEvent):
                await self._engine.events.send(start.event, start.key, start.payload, start.id, start.keep_seconds)
            else:
                await self._start_with_others(await self._version(start.machine), start)
        except NewerFormat as newer:
            queue, notes = self._runtime.environment.trigger_queue, {FIRST_ID: trigger.id, "machine": trigger.machine}
            await leave_for_newer(self._runtime, newer, queue, trigger.body, trigger.record, notes)
        except Refusal as refusal:
            # The reason may quote the input, so it goes with the message and not into the log.
            log.warning("A trigger was refused as %s", type(refusal).__name__, extra={"message_id": trigger.id})
            await self._dead_letter(trigger, str(refusal))

    async def _start_with_others(self, version: Version, start: Start) -> None:
        """Those of one machine all get its version in the same turn of the loop, and start together in the next."""
        key = encode(version)

        async def start_all() -> list[Started | Exception]:
            return await self._engine.batches.start(version, self._gathering.pop(key)[0])

        if key not in self._gathering:
            self._gathering[key] = [], asyncio.create_task(start_all())
        starts, results = self._gathering[key]
        place = len(starts)
        starts.append(BatchStart(start.input, start.name, start.labels, priority=start.priority))
        if isinstance(result := (await results)[place], Exception):
            raise result

    async def _version(self, machine: str) -> Version:
        """One read serves a batch, since every start of a machine reads the same row. An alias draws for each."""
        if ":" in machine:
            return await self._engine.machines.find(machine)
        if machine not in self._newest:
            self._newest[machine] = asyncio.create_task(self._engine.machines.find(machine))
        return await self._newest[machine]

    async def _dead_letter(self, trigger: Trigger, reason: str) -> None:
        """The body and the machine stay as they came, so that the message can be sent again after a repair."""
        notes = {"reason": _printable(reason[:_MAX_REASON]), "message_id": trigger.id, "machine": trigger.machine}
        await self._engine.dead_letters.announce("", trigger.id)  # Its sender wrote the body, which proves nothing.
        await in_thread(
            self._runtime.sqs.send_message,
            QueueUrl=self._runtime.environment.trigger_dead_letter_queue,
            MessageBody=trigger.body,
            MessageAttributes=those_that_fit(trigger.body, as_attributes(notes)),
        )


def _printable(text: str) -> str:
    """SQS refuses control characters, and a reason can quote a name that holds one."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
