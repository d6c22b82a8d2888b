"""Finding the message that kills its worker, among those that only came with it or were never tried.

SQS counts a receive against every message of a batch whose worker died, and of one that Lambda throttled. So a
message that has come a few times is handled alone, and the rest of its batch is sent again. Only a try that it makes
alone counts against it. That is noted in the table beforehand, since a worker that dies notes nothing.
"""

from aws_lambda_powertools.utilities.data_classes import SQSRecord

from stepwell.adapters.aws.clients import in_thread
from stepwell.adapters.aws.dynamodb import EXPIRES, MEMBERS, PARTITION, SORT
from stepwell.kernel.concurrency import each
from stepwell.ports.store import Key
from stepwell.runtimes.aws.copies import Past, first_id, move, not_begun, own_receives
from stepwell.runtimes.aws.runtime import Runtime, log

ALONE_FROM_RECEIVE = 3
# The copies are spread over this long, so that on a quiet queue they do not all meet again.
SPREAD_SECONDS = 10

_KEPT_SECONDS = 14 * 86400  # As long as a message is.


def is_suspect(record: SQSRecord) -> bool:
    return own_receives(record) >= ALONE_FROM_RECEIVE


def tries_key(message_id: str) -> Key:
    return Key(f"tries#{message_id}", "alone")


async def single_out(runtime: Runtime, url: str, records: list[SQSRecord]) -> list[SQSRecord]:
    """The likeliest suspect, and then any of the others that could not be sent again."""
    # Counting its earlier lives, the one that kills has always come most often, once it is among new neighbours.
    suspect, *others = sorted(records, key=lambda record: (not is_suspect(record), -not_begun(record).earlier_receives))

    async def send_again(place: int) -> bool:
        try:
            await move(runtime, others[place], url, url, not_begun(others[place]), place % SPREAD_SECONDS + 1)
        except Exception as error:
            log.warning("A message could not be parted from its batch: %s", type(error).__name__)
            return False
        return True

    sent = await each(send_again, range(len(others)))
    return [suspect, *(record for record, is_sent in zip(others, sent, strict=True) if not is_sent)]


async def count_try(runtime: Runtime, record: SQSRecord) -> SQSRecord:
    """Notes that a try begins. The record comes back with those before it among its failures."""
    key = tries_key(first_id(record))
    try:
        reply = await in_thread(
            runtime.dynamodb.update_item,
            TableName=runtime.environment.table,
            Key={PARTITION: {"S": key.partition}, SORT: {"S": key.sort}},
            # A set, since botocore may send this twice.
            UpdateExpression=f"ADD {MEMBERS} :receive SET {EXPIRES} = :expires",
            ExpressionAttributeValues={
                ":receive": {"SS": [f"{record.message_id}#{own_receives(record)}"]},
                ":expires": {"N": str(runtime.clock.now() // 1000 + _KEPT_SECONDS)},
            },
            ReturnValues="ALL_NEW",
        )
    except Exception as error:
        log.warning("A try could not be counted: %s", type(error).__name__, extra={"message_id": record.message_id})
        return record
    alone_before = len(reply["Attributes"][MEMBERS]["SS"]) - 1
    past = Past.of(record)
    past = past._replace(failures=max(past.failures, ALONE_FROM_RECEIVE - 1 + alone_before))
    noted = {name: {"dataType": "String", "stringValue": text} for name, text in past.attributes.items() if text}
    return SQSRecord(
        record.raw_event | {"messageAttributes": (record.raw_event.get("messageAttributes") or {}) | noted}
    )


async def forget_tries(runtime: Runtime, record: SQSRecord) -> None:
    if not is_suspect(record):
        return
    try:
        await runtime.store.delete([tries_key(first_id(record))])
    except Exception as error:
        log.warning("Tries could not be forgotten: %s", type(error).__name__, extra={"message_id": record.message_id})
