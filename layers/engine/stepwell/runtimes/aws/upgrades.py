"""Leaving a message for a newer release, while traffic shifts to it.

Failing it would spend one of its eight tries. With a tenth of the traffic on the new release, 43% of its
messages would become dead letters. A copy spends none.
"""

from collections.abc import Mapping

from aws_lambda_powertools.utilities.data_classes import SQSRecord

from stepwell.adapters.aws.clients import in_thread
from stepwell.core.formats import NewerFormat
from stepwell.runtimes.aws.attributes import as_attributes, attribute
from stepwell.runtimes.aws.runtime import Runtime, log

# By then the newer release has been rolled back for good. The message fails like any other, and can be replayed.
PATIENCE_SECONDS = 24 * 3600

_SINCE = "stepwell_left_since"
_SHORTEST_DELAY_SECONDS = 2
_MAX_DELAY_SECONDS = 300


async def leave_for_newer(
    runtime: Runtime,
    newer: NewerFormat,
    url: str,
    body: str,
    record: SQSRecord | None,
    attributes: Mapping[str, str | None] = {},
) -> None:
    """Once this returns, the original may be acknowledged. Raises `newer` if it has waited too long."""
    now = runtime.clock.now() // 1000
    given = attribute(record, _SINCE) if record else None
    since = int(given) if given and given.isdecimal() else now
    if now - since >= PATIENCE_SECONDS:
        raise newer
    await in_thread(
        runtime.sqs.send_message,
        QueueUrl=url,
        MessageBody=body,
        DelaySeconds=min(max((now - since) // 20, _SHORTEST_DELAY_SECONDS), _MAX_DELAY_SECONDS),
        MessageAttributes=as_attributes({**attributes, _SINCE: str(since)}),
    )
    runtime.meter.left_for_newer()
    log.info("A message was left for a newer release: %s", newer)
