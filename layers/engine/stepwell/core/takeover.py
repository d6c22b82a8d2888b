"""Idempotency keys and child executions, when a redrive or an operator's retry begins a state again.

The new visit keeps the old one's key if a call under it may have taken effect, and the call's input is the same. The
visits that follow carry on the old series of keys, since under `"Checkpoint": "wait"` they may have made their calls.
"""

import re

from msgspec.structs import replace

from stepwell.core.derived import derive
from stepwell.core.entries import Calling, Ended, Entry, Held, Listening, Sleeping, Why
from stepwell.core.events import Failure, Interruption
from stepwell.core.handover import AttemptRef, Handover, VisitRef
from stepwell.core.step_context import StepContext
from stepwell.core.subflows import awaited_form
from stepwell.language.resources import parse_resource
from stepwell.language.states import TaskState

# A call that ended with one of these may have been carried out all the same: its reply was lost, or of no use.
_IN_DOUBT = re.compile(
    r"States\.(Timeout|DataLimitExceeded|Http\.Socket|Http\.StatusCode\.50[24])"
    r"|States\.(Runtime|Http\.InvalidJson)|Lambda\.InvalidJson|Runtime\.MarshalError|Function\.ResponseSizeTooLarge"
    r"|Sandbox\.Timedout|Lambda\.Unknown|\w+\.SdkClientException|Service\.BadReply"
    r"|Kafka\.(Transport|Authentication|AllBrokersDown|\w*TimedOut\w*|NotEnoughReplicasAfterAppend)"
)
_SERVER_ERROR = re.compile(r"States\.Http\.StatusCode\.5\d\d|Lambda\.ServiceException|\w+\.Internal\w*")
_MAX_CHILD_ATTEMPTS = 128


def leaves_doubt(failure: Failure | None) -> bool:
    return failure is not None and _IN_DOUBT.fullmatch(failure.error or "") is not None


def may_have_taken_effect(failure: Failure | None) -> bool:
    """For an `Undo`, which had better be called once too often. A service can fail after it has done the work."""
    return leaves_doubt(failure) or (failure is not None and _SERVER_ERROR.fullmatch(failure.error or "") is not None)


def may_be_calling(head: Entry) -> bool:
    """A worker that commits only at waits may have gone on from a yield without saying so."""
    has_yielded = isinstance(head.wait, Sleeping) and head.wait.why is Why.YIELDED
    return has_yielded or isinstance(head.wait, Calling | Listening)


def handover_from(strand: str, last: Entry) -> Handover:
    """`last` is the strand's head, in a visit that is held, waits for a retry, or has ended."""
    visit = last.visit
    assert visit is not None
    in_doubt = visit.in_doubt
    if not visit.index:  # Format 1 kept no record of it, so the last event is all that can tell.
        in_doubt |= isinstance(last.event, Interruption) or leaves_doubt(getattr(last.event, "failure", None))
        in_doubt |= isinstance(last.wait, Held | Ended) and leaves_doubt(last.wait.failure)
    callback = visit.callback or VisitRef(strand, visit.number, visit.since, per_attempt=bool(visit.index))
    return Handover(
        series=visit.series or strand,
        index=visit.index or visit.number,
        in_doubt=in_doubt,
        polls=visit.polls,
        input_digest=visit.input_digest,
        callback=replace(callback, handovers=callback.handovers + 1),
        children=(AttemptRef(strand, last.transitions), *visit.children)[:_MAX_CHILD_ATTEMPTS],
        put_off=bool(visit.scheduled) and isinstance(last.event, Interruption),
    )


def for_retry(handover: Handover) -> Handover:
    """A redrive carries on the child execution, and a retry starts another."""
    return replace(handover, children=tuple(replace(child, replaced=True) for child in handover.children))


def take_over(ctx: StepContext, handover: Handover) -> None:
    """For a visit that has just been arrived at."""
    if not ctx.visit.index:
        return  # A replay of format 1, which took nothing over.
    state = ctx.state
    ctx.amend_visit(series=handover.series, index=handover.index)
    if not isinstance(state, TaskState):
        return
    resource = parse_resource(state.resource)
    if awaited_form(resource):
        ctx.amend_visit(children=handover.children)
    elif (handover.in_doubt or handover.put_off) and resource.keeps_key:
        callback = handover.callback if state.wait_for_callback else None
        ctx.amend_visit(
            in_doubt=handover.in_doubt, polls=handover.polls, input_digest=handover.input_digest, callback=callback
        )
    else:
        ctx.renew_key()


def idempotency_key(ctx: StepContext) -> str:
    visit, strand = ctx.visit, ctx.inputs.strand
    series, index = visit.series or strand, visit.index or visit.number
    if visit.children:  # A child execution is named after the key, and one that replaces another needs a new name.
        series, index = f"{strand}.child", visit.number
    return derive(ctx.inputs.record.seed, 16, series, "idempotency", visit.state, index, visit.polls)
