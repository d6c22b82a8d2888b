"""When a message comes again, and when it becomes a dead letter. It goes round the handler of every queue.

SQS's count of receives cannot decide that, as it also rises when Lambda is throttled or a batch-mate kills the worker.
So a message that fails is sent again with a count of its own, and suspects.py counts for one whose worker dies.
"""

from collections.abc import Callable
from dataclasses import dataclass

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes import SNSEvent, SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from stepwell.adapters.aws.clients import in_thread
from stepwell.kernel.concurrency import each
from stepwell.kernel.dead_letters import DeadLetters
from stepwell.ports.queue import MAX_RECEIVES, redelivery_seconds
from stepwell.runtimes.aws import batches, suspects
from stepwell.runtimes.aws.attributes import as_attributes, sns_attribute
from stepwell.runtimes.aws.copies import FIRST_ID, Past, move, own_receives, receives_of
from stepwell.runtimes.aws.invocations import Event, run
from stepwell.runtimes.aws.outages import is_outage
from stepwell.runtimes.aws.runtime import Runtime, log

# By how much each queue's visibility timeout exceeds its function's timeout, in template.yaml.
SLACK_SECONDS = 45
# A week of them. What fails for longer, while all else works, is no outage.
MAX_OUTAGES = 1000

# Gathering a batch may take 20 s, and a cold start 10.
_LATE_SECONDS = 35


@dataclass(frozen=True)
class Redelivery:
    runtime: Runtime
    dead_letters: DeadLetters
    url: str
    dead_letter_url: str
    handler: Callable[[Event, LambdaContext], PartialItemFailureResponse | None]

    def __call__(self, event: Event, context: LambdaContext) -> PartialItemFailureResponse | None:
        if "Sns" in event["Records"][0]:
            return self._from_topic(event, context)
        records = run(self._admit([SQSRecord(record) for record in event["Records"]], context))
        if not records:
            return {"batchItemFailures": []}
        with batches.on_error(self._failed):
            return self.handler({**event, "Records": [record.raw_event for record in records]}, context)

    async def _admit(self, records: list[SQSRecord], context: LambdaContext) -> list[SQSRecord]:
        """Those that are to be tried now."""
        if any(map(suspects.is_suspect, records)):
            records = await suspects.single_out(self.runtime, self.url, records)
            if len(records) == 1:
                records = [await suspects.count_try(self.runtime, records[0])]
                if Past.of(records[0]).failures >= MAX_RECEIVES:
                    await self._set_aside(records[0])
                    return []
        seconds = context.get_remaining_time_in_millis() // 1000 + SLACK_SECONDS
        if late := [record for record in records if self._seconds_late(record, seconds) > _LATE_SECONDS]:
            await each(lambda record: self._keep_hidden(record, seconds), late)
        return records

    def _seconds_late(self, record: SQSRecord, visibility_seconds: int) -> float:
        """At most how long Lambda has held it. SQS tells the time of the first receive only."""
        first = record.raw_event["attributes"].get("ApproximateFirstReceiveTimestamp")
        since_first = (self.runtime.clock.now() - int(first)) / 1000 if first else 0
        return since_first - (own_receives(record) - 1) * visibility_seconds

    async def _keep_hidden(self, record: SQSRecord, seconds: int) -> None:
        """A throttled batch begins late. It would go to a second worker while this one still makes its calls."""
        try:
            await in_thread(
                self.runtime.sqs.change_message_visibility,
                QueueUrl=self.url,
                ReceiptHandle=record.receipt_handle,
                VisibilityTimeout=seconds,
            )
        except Exception as error:
            log.warning("A late message could not be kept hidden: %s", type(error).__name__)

    async def _failed(self, record: SQSRecord, error: Exception) -> None:
        """If this fails too, the message comes again all the same, after the queue's own timeout."""
        past = Past.of(record)
        past = past._replace(earlier_receives=past.earlier_receives + own_receives(record))
        is_excused = is_outage(error) and past.outages < MAX_OUTAGES
        if not is_excused and receives_of(record) >= MAX_RECEIVES:
            await self._set_aside(record)
            return
        past = past._replace(outages=past.outages + 1) if is_excused else past._replace(failures=past.failures + 1)
        try:
            await move(self.runtime, record, self.url, self.url, past, redelivery_seconds(past.failures + past.outages))
        finally:
            if is_excused:
                await suspects.forget_tries(self.runtime, record)

    async def _set_aside(self, record: SQSRecord) -> None:
        """With no past, so that it has all its tries if it is sent back."""
        try:
            await self.dead_letters.announce(record.body, record.message_id)
        except Exception as error:  # It may be dying of the very fault, and the queue's alarm tells of it all the same.
            log.warning("No alert could be told of a dead letter: %s", type(error).__name__)
        await move(self.runtime, record, self.url, self.dead_letter_url, Past())
        log.warning("A message became a dead letter", extra={"message_id": record.message_id})
        await suspects.forget_tries(self.runtime, record)

    def _from_topic(self, event: Event, context: LambdaContext) -> PartialItemFailureResponse | None:
        """Lambda would give up on it after three minutes, so it waits out an outage on the queue."""
        try:
            return self.handler(event, context)
        except Exception as error:
            if not is_outage(error):
                raise
        message = SNSEvent(event).record.sns
        notes = {FIRST_ID: message.message_id, "machine": sns_attribute(message, "machine")}
        self.runtime.sqs.send_message(
            QueueUrl=self.url,
            MessageBody=message.message,
            DelaySeconds=redelivery_seconds(1),
            MessageAttributes=as_attributes(notes | Past(earlier_receives=1, outages=1).attributes),
        )
        return None
