"""Sending a message again as a new one, with what has happened to it so far in its attributes."""

from base64 import b64decode
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from aws_lambda_powertools.utilities.data_classes import SQSRecord

from stepwell.adapters.aws.clients import in_thread
from stepwell.runtimes.aws.attributes import as_attributes, attribute, those_that_fit
from stepwell.runtimes.aws.runtime import Runtime

FIRST_ID = "stepwell_first_id"
"""SQS gives a copy a new id, and a trigger's execution is named after the first."""

_MAX_ATTRIBUTES = 10


class Past(NamedTuple):
    earlier_receives: int = 0
    """Those of the messages that this one is a copy of."""
    failures: int = 0
    """The tries that count against it."""
    outages: int = 0
    """Those that do not, since AWS failed."""

    @classmethod
    def of(cls, record: SQSRecord) -> "Past":
        given = (attribute(record, f"stepwell_{name}") or "" for name in cls._fields)
        return cls(*(int(text) if text.isdecimal() else 0 for text in given))

    @property
    def attributes(self) -> dict[str, str | None]:
        return {f"stepwell_{name}": str(count) if count else None for name, count in self._asdict().items()}


def own_receives(record: SQSRecord) -> int:
    return int(record.attributes.approximate_receive_count)


def receives_of(record: SQSRecord) -> int:
    """For the engine: which of its tries this is. One that may have been begun before is not the first."""
    past = Past.of(record)
    return max(past.failures + 1, 2 if past.earlier_receives or own_receives(record) > 1 else 1)


def not_begun(record: SQSRecord) -> Past:
    """For a copy of a record on which no work was done at this receive."""
    past = Past.of(record)
    return past._replace(earlier_receives=past.earlier_receives + own_receives(record) - 1)


def first_id(record: SQSRecord) -> str:
    return attribute(record, FIRST_ID) or record.message_id


async def move(runtime: Runtime, record: SQSRecord, source: str, to: str, past: Past, delay_seconds: int = 0) -> None:
    """The original is deleted here, as a worker that dies acknowledges nothing."""
    ours = past.attributes | {FIRST_ID: first_id(record)}
    attributes = _attributes(record, ours)
    if to != source:  # Without its counts it would go round for ever. If they do not fit, SQS brings it again.
        attributes = those_that_fit(record.body, attributes)
    copy: dict[str, Any] = {"MessageBody": record.body, "MessageAttributes": attributes}
    if group := record.attributes.message_group_id:
        copy["MessageGroupId"] = group
    await in_thread(lambda: runtime.sqs.send_message(QueueUrl=to, DelaySeconds=delay_seconds, **copy))
    await in_thread(runtime.sqs.delete_message, QueueUrl=source, ReceiptHandle=record.receipt_handle)


def _attributes(record: SQSRecord, ours: Mapping[str, str | None]) -> dict[str, Any]:
    """Those that Stepwell reads, and as many of a trigger's others as SQS has room for."""
    theirs = record.raw_event.get("messageAttributes") or {}
    names = sorted(theirs.keys() - ours.keys())
    names.sort(key=lambda name: name != "machine" and not name.startswith("stepwell_"))
    attributes = as_attributes(ours) | {name: _for_sending(theirs[name]) for name in names}
    return dict(islice(attributes.items(), _MAX_ATTRIBUTES))


def _for_sending(value: Mapping[str, Any]) -> Any:
    if value["dataType"].startswith("Binary"):
        return {"DataType": value["dataType"], "BinaryValue": b64decode(value["binaryValue"])}
    return {"DataType": value["dataType"], "StringValue": value["stringValue"]}
