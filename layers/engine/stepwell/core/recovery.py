"""What becomes of a state's error: a retry, a catch, a hold, or the end of the strand."""

from stepwell.core.entries import Ended, Held, Sleeping, Why
from stepwell.core.events import Failure, Reported
from stepwell.core.execution import Status
from stepwell.core.moves import Move
from stepwell.core.step_context import StepContext
from stepwell.language.errors import EXCEED_TOLERATED_FAILURE_THRESHOLD, QUERY_EVALUATION_ERROR, RUNTIME, StatesError
from stepwell.language.states import FailState, MapState, ParallelState, TaskState


def recover(ctx: StepContext, error: StatesError) -> Move:
    """A catcher's own ResultPath or Output can fail, so this too may raise `StatesError`."""
    state, failure = ctx.state, Failure.of(error)
    _note_evaluation(ctx, error)
    if not isinstance(state, TaskState | ParallelState | MapState):
        return _give_up(ctx, error)
    if not (ctx.is_forced or ctx.is_out_of_time) and (retry := _retry(ctx, state, error)):
        return retry
    if not isinstance(state, TaskState) and error.error != RUNTIME:
        ctx.note(f"{state.type}StateFailed")
    for catcher in state.catch:
        if catcher.matches(error):
            return catcher.conclude(ctx.data, {"Error": failure.error, "Cause": failure.cause}, ctx)
    return _give_up(ctx, error)


def fail(ctx: StepContext, error: StatesError) -> Held | Ended:
    _note_evaluation(ctx, error)
    return _give_up(ctx, error)


def _give_up(ctx: StepContext, error: StatesError) -> Held | Ended:
    failure = Failure.of(error)
    if not _holds(ctx, error):
        return Ended(Status.FAILED, failure, ctx.failed_below)
    ctx.note("StateHeld", name=ctx.visit.state, error=failure.error, cause=failure.cause)
    return Held(failure)


def _holds(ctx: StepContext, error: StatesError) -> bool:
    """A failure that someone chose, with a Fail state or by force, is not held: not where it arose, nor above."""
    state = ctx.state
    if ctx.undo:
        return True
    if ctx.is_forced or isinstance(state, FailState) or ctx.inputs.record.express:
        return False
    if ctx.failed_below and isinstance(state, ParallelState | MapState) and not state.on_failure:
        # Only what was not held below, because this state might have tolerated or retried it.
        may_tolerate = isinstance(state, MapState) and state.may_tolerate_failures
        is_its_own = may_tolerate or error.error == EXCEED_TOLERATED_FAILURE_THRESHOLD
        return (is_its_own or any(retrier.matches(error) for retrier in state.retry)) and state.holds(error)
    return state.holds(error)


def _note_evaluation(ctx: StepContext, error: StatesError) -> None:
    if error.error == QUERY_EVALUATION_ERROR and not isinstance(error, Reported):
        ctx.note("EvaluationFailed", error=error.error, cause=error.cause, state=ctx.visit.state)


def _retry(ctx: StepContext, state: TaskState | ParallelState | MapState, error: StatesError) -> Sleeping | None:
    """Only the first retrier that matches has a say, and each counts its own attempts."""
    position = next((position for position, retrier in enumerate(state.retry) if retrier.matches(error)), None)
    if position is None:
        return None
    retrier, granted = state.retry[position], list(ctx.visit.retries or [0] * len(state.retry))
    if granted[position] >= retrier.max_attempts:
        return None
    delay = retrier.delay_ms(granted[position], ctx)
    granted[position] += 1
    ctx.amend_visit(retries=tuple(granted))
    return Sleeping(Why.RETRY, ctx.now + delay)
