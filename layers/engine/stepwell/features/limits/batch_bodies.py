"""The request that stands for a batch, and what its reply means for each item."""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

from stepwell.core.calls import Call
from stepwell.features.limits.fields import placed_at, value_at
from stepwell.features.limits.outcomes import BAD_REPLY
from stepwell.features.limits.policy import Batch
from stepwell.language.errors import StatesError
from stepwell.language.expressions import describe
from stepwell.language.values import Json

_MAX_REPLY_BYTES = 32 * 1024 * 1024
# The errors with which one bad item can fail a whole batch.
_ONE_MAY_CAUSE = re.compile(r"States\.(Http\.StatusCode\.(500|4(?!08|29)\d\d)|DataLimitExceeded)")


def request_for(batch: Batch, calls: Sequence[Call]) -> Call:
    """The same items in the same order give the same idempotency key."""
    first, inputs = calls[0], [call.input for call in calls]
    key = blake2b(",".join(call.idempotency_key for call in calls).encode(), digest_size=16).hexdigest()
    return replace(
        first,
        input=placed_at(batch.items_path, inputs) if batch.items_path else inputs,
        attempt=max(call.attempt for call in calls),
        idempotency_key=key,
        max_reply_bytes=max(first.max_reply_bytes, min(sum(call.max_reply_bytes for call in calls), _MAX_REPLY_BYTES)),
        key_sequence=0,
        items=tuple(calls),
    )


def results_in(batch: Batch, service: str, reply: Json, count: int) -> list[Json]:
    results = value_at(batch.results_path or "$", reply)
    if isinstance(results, list) and len(results) == count:
        return results
    found = f"an array of {len(results)}" if isinstance(results, list) else describe(results)
    where = batch.results_path or "$"
    raise StatesError(BAD_REPLY, f"{service} was sent a batch of {count}, and its reply has {found} at {where}.")


def calls_for_split(error: StatesError) -> bool:
    return _ONE_MAY_CAUSE.fullmatch(error.error or "") is not None
