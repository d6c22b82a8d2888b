"""Reading and writing the attributes of messages on SQS and SNS."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aws_lambda_powertools.utilities.data_classes import SQSRecord
    from aws_lambda_powertools.utilities.data_classes.sns_event import SNSMessage
    from mypy_boto3_sqs.type_defs import MessageAttributeValueTypeDef

_MAX_MESSAGE_BYTES = 1024 * 1024


def attribute(record: SQSRecord, name: str) -> str | None:
    found = record.message_attributes[name]
    return found.get("stringValue") if found else None


def sns_attribute(message: SNSMessage, name: str) -> str | None:
    found = message.message_attributes.get(name) if "MessageAttributes" in message else None
    return found.value if found else None


def as_attributes(texts: Mapping[str, str | None]) -> dict[str, MessageAttributeValueTypeDef]:
    return {name: {"DataType": "String", "StringValue": text} for name, text in texts.items() if text}


def those_that_fit(body: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """SQS counts attributes in a message's size. A trigger's `machine` goes first, and has fitted before."""
    room, kept = _MAX_MESSAGE_BYTES - len(body.encode()), {}
    for name in sorted(attributes, key=lambda name: name != "machine"):
        parts = (name, *attributes[name].values())
        if (size := sum(len(part.encode() if isinstance(part, str) else part) for part in parts)) <= room:
            kept[name] = attributes[name]
            room -= size
    return kept
