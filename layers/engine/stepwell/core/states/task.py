"""The Task state: a call, and then perhaps a wait for a callback, a worker or a child execution."""

from hashlib import blake2b
from typing import NoReturn

from msgspec.structs import replace

from stepwell.core import leases
from stepwell.core.calls import Call
from stepwell.core.entries import Calling, Lease, Listening, Offer, Sleeping, Why
from stepwell.core.events import Answered, Beat, ChildEnded, Claimed, Due, Failure, Received, Reply, Returned, Withdrawn
from stepwell.core.moves import Move
from stepwell.core.step_context import StepContext
from stepwell.core.subflows import awaited_form
from stepwell.core.takeover import idempotency_key, leaves_doubt
from stepwell.core.traces import traceparent
from stepwell.language.errors import HEARTBEAT_TIMEOUT, TIMEOUT, StatesError
from stepwell.language.resources import Activity, Lambda, WorkerFunction, parse_resource
from stepwell.language.states import TaskState
from stepwell.language.values import Json

DEFAULT_CALL_SECONDS = 60

# Of a visit's callback URLs that have brought a failure, it remembers this many. Older ones can bring none.
MAX_FAILED_URLS = 100


def begin(ctx: StepContext, state: TaskState) -> Move:
    """An attempt. The first of a visit that has kept an earlier one's key gives that up, if its input is another."""
    if not ctx.visit.deadline and (seconds := state.deadline_for(ctx.data, ctx)):
        ctx.amend_visit(deadline=ctx.now + seconds * 1000, deadline_set=ctx.seq)
        ctx.begin_attempt()
    call, digest = _prepare(ctx, state)
    if ctx.visit.attempt == 1:
        if ctx.visit.input_digest not in ("", digest):
            ctx.renew_key()
            ctx.begin_attempt()
            call, digest = _prepare(ctx, state)
        if digest:
            ctx.amend_visit(input_digest=digest)
    return schedule(ctx, state, call)


def schedule(ctx: StepContext, state: TaskState, call: Call) -> Calling:
    ctx.call = call
    if ctx.is_recording:
        timeout, heartbeat = _limits(ctx, state)
        _note(ctx, state, "Scheduled", input=call.input, timeoutInSeconds=timeout, heartbeatInSeconds=heartbeat)
    return Calling()


def prepare_call(ctx: StepContext, state: TaskState) -> Call:
    """The entry does not hold its call's input: whoever makes the call computes it from the head."""
    return _prepare(ctx, state)[0]


def _prepare(ctx: StepContext, state: TaskState) -> tuple[Call, str]:
    """With the digest of its input, if that is not the state's own."""
    effective, visit, digest = state.effective_input(ctx.data, ctx), ctx.visit, ""
    arguments = state.arguments_for(effective, ctx)
    if arguments is not ctx.data:
        content = ctx.checked_if_new(arguments, f"The input of the task {visit.state}")
        digest = blake2b(content, digest_size=8).hexdigest()
    timeout, _ = _limits(ctx, state)
    resource, origin = parse_resource(state.resource), ctx.inputs.record.origin
    call = Call(
        state=visit.state,
        resource=state.resource,
        input=arguments,
        attempt=visit.attempt,
        idempotency_key=idempotency_key(ctx),
        traceparent=traceparent(ctx.inputs.record, ctx.inputs.strand, ctx.transitions),
        timeout_seconds=call_timeout(state, timeout),
        max_reply_bytes=ctx.max_bytes,
        callback_url=ctx.callback_url() if state.wait_for_callback else None,
        credentials=state.credentials_for(effective, ctx),
        waits=state.wait_for_callback or resource.is_claimed or bool(resource.waits_for or awaited_form(resource)),
        service=state.service,
        key_sequence=ctx.key_sequence or (origin.key_sequence if origin else 0),
    )
    return call, digest


def resume(ctx: StepContext, state: TaskState, event: Reply | Due) -> Move:
    assert ctx.head is not None
    wait = ctx.head.wait
    match event:
        case Returned():
            return _returned(ctx, state, event)
        case Claimed():
            _note(ctx, state, "Started", workerName=event.worker)
            offer = ctx.head.open_offer
            return _lease(ctx, state, offer, event.claim) if offer else _listen(ctx, state, ctx.now)
        case Withdrawn():
            return _refuse(ctx, state, event.failure)
        case Answered() | ChildEnded() | Received():
            if isinstance(wait, Calling):
                _note(ctx, state, "Started")
            if isinstance(event, Answered):
                _count_answer(ctx, event)
            return _finish(ctx, state, event)
        case Beat():
            assert isinstance(wait, Listening)
            return _listening(ctx, wait.deadline, wait.heartbeat_ms)
        case Due():
            assert isinstance(wait, Listening)
            abandon_child(ctx, state)
            is_deadline = event.deadline or wait.until == wait.deadline
            if wait.offer and not is_deadline and leases.runs_out_first(_limits(ctx, state)[1]):
                return _lapse(ctx, state, wait.offer)
            return _time_out(ctx, state, is_deadline=is_deadline)


def keep_input(ctx: StepContext) -> None:
    """An offer that is put off is made again with the input that it had."""
    if ctx.head and (offer := ctx.head.open_offer):
        ctx.amend_visit(scheduled=ctx.visit.scheduled or offer.at)


def miss_deadline(ctx: StepContext, state: TaskState) -> NoReturn:
    abandon_child(ctx, state)
    ctx.is_out_of_time = True
    _fail(ctx, state, StatesError(TIMEOUT, "The task did not end within DeadlineSeconds."))


def excuse(ctx: StepContext, state: TaskState, call: Returned) -> None:
    """Record a call that failed in an outage of its service, and that spends no attempt."""
    assert ctx.head is not None
    assert call.failure is not None
    _note(ctx, state, "Started", at=max(call.began, ctx.head.at), endpoint=call.endpoint)
    _note_failure(ctx, state, call.failure.as_error(), excused=True)
    ctx.amend_visit(excused=ctx.visit.excused + 1, excused_at=ctx.now, failed_at=call.endpoint, reschedule=True)


def abandon_child(ctx: StepContext, state: TaskState) -> None:
    """For an attempt that ends before the execution that it may have started."""
    if awaited_form(parse_resource(state.resource)):
        ctx.abandon = ctx.transitions


def _limits(ctx: StepContext, state: TaskState) -> tuple[int | None, int | None]:
    effective = state.effective_input(ctx.data, ctx)
    return state.timeout_for(effective, ctx), state.heartbeat_for(effective, ctx)


def call_timeout(state: TaskState, stated: int | None) -> int | None:
    if not parse_resource(state.resource).has_default_timeout:
        return stated
    if stated and state.wait_for_callback:
        # Three days are for the reviewer, not for the request that files the review.
        return min(stated, DEFAULT_CALL_SECONDS)
    return stated or DEFAULT_CALL_SECONDS


def _returned(ctx: StepContext, state: TaskState, event: Returned) -> Move:
    assert ctx.head is not None
    if (resource := parse_resource(state.resource)).is_claimed:
        if event.failure:
            _refuse(ctx, state, event.failure)
        offer = None
        if isinstance(resource, WorkerFunction):
            offer = Offer(resource.queue, ctx.head.seq, ctx.head.at, ctx.inputs.record.priority)
        return Listening(unclaimed=True, offer=offer)  # Its timeouts run from the moment that a worker takes it.
    _note(ctx, state, "Started", at=max(event.began, ctx.head.at), endpoint=event.endpoint)
    if event.failure:
        ctx.amend_visit(failed_at=event.endpoint, in_doubt=ctx.visit.in_doubt or event.repeated, scheduled=0)
        abandon_child(ctx, state)
    elif event.output is None:
        _note(ctx, state, "Submitted")
        return _listen(ctx, state, event.began)
    return _finish(ctx, state, event)


def _refuse(ctx: StepContext, state: TaskState, failure: Failure) -> NoReturn:
    _note(ctx, state, "ScheduleFailed", error=failure.error, cause=failure.cause)
    raise failure.as_error()


def _count_answer(ctx: StepContext, event: Answered) -> None:
    ctx.amend_visit(answers=event.answers + 1)
    if event.failure and event.attempt:
        ctx.amend_visit(failed_by=tuple(sorted((*ctx.visit.failed_by, event.attempt))[-MAX_FAILED_URLS:]))


def _listen(ctx: StepContext, state: TaskState, began: int) -> Move:
    timeout, heartbeat = _limits(ctx, state)
    heartbeat = heartbeat if state.wait_for_callback else None
    return _listening(ctx, timeout and began + timeout * 1000, heartbeat and heartbeat * 1000)


def _lease(ctx: StepContext, state: TaskState, offer: Offer, claim: str) -> Listening:
    timeout, heartbeat = _limits(ctx, state)
    wait = _listening(ctx, timeout and ctx.now + timeout * 1000, leases.silence_ms(heartbeat))
    return replace(wait, offer=offer, lease=Lease(claim, ctx.seq))


def _lapse(ctx: StepContext, state: TaskState, offer: Offer) -> Listening:
    ctx.amend_visit(in_doubt=True)
    if offer.lapses == leases.MAX_LAPSES:
        _fail(ctx, state, leases.lost_for_good(offer.queue))
    _note_failure(ctx, state, leases.lost(), excused=True)
    return Listening(unclaimed=True, offer=replace(offer, lapses=offer.lapses + 1))


def _listening(ctx: StepContext, deadline: int | None, heartbeat_ms: int | None) -> Listening:
    limits = [deadline, heartbeat_ms and ctx.now + heartbeat_ms]
    return Listening(deadline, heartbeat_ms, min(filter(None, limits), default=None))


def _time_out(ctx: StepContext, state: TaskState, *, is_deadline: bool) -> NoReturn:
    if is_deadline:
        _fail(ctx, state, StatesError(TIMEOUT, "No answer came within TimeoutSeconds."))
    _fail(ctx, state, StatesError(TIMEOUT, "No heartbeat came within HeartbeatSeconds.", also=HEARTBEAT_TIMEOUT))


def _finish(ctx: StepContext, state: TaskState, event: Returned | Answered | ChildEnded | Received) -> Move:
    reviewers = list(event.by) if isinstance(event, Answered) and event.by else None
    if event.failure:
        _fail(ctx, state, event.failure.as_error(), answeredBy=reviewers)
    assert event.output is not None
    result = ctx.inputs.read(event.output)
    _note(ctx, state, "Succeeded", output=result, answeredBy=reviewers)
    ctx.amend_visit(in_doubt=True)  # It took effect, and the state can still fail on its result.
    if state.poll and not state.poll.is_done(ctx.data, result, ctx):
        ctx.amend_visit(polls=ctx.visit.polls + 1, retries=(), in_doubt=False, input_digest="", failed_by=())
        return Sleeping(Why.POLL, ctx.now + state.poll.interval_seconds * 1000)
    return state.conclude(ctx.data, result, ctx)


def _fail(ctx: StepContext, state: TaskState, error: StatesError, **details: Json) -> NoReturn:
    _note_failure(ctx, state, error, **details)
    raise error


def _note_failure(ctx: StepContext, state: TaskState, error: StatesError, **details: Json) -> None:
    what = "TimedOut" if error.error == TIMEOUT else "Failed"
    _note(ctx, state, what, error=error.error, cause=error.cause, **details)
    if leaves_doubt(Failure(error.error)):
        ctx.amend_visit(in_doubt=True)


def _note(ctx: StepContext, state: TaskState, what: str, at: int | None = None, **details: Json) -> None:
    if ctx.is_recording:
        ctx.note(event_prefix(state) + what, at, resource=state.resource, **details)


def event_prefix(state: TaskState) -> str:
    match parse_resource(state.resource):
        case Activity():
            return "Activity"
        case Lambda() if not state.wait_for_callback:
            return "LambdaFunction"
    return "Task"
