"""`step`: from a strand's head and an event to its next entry."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from stepwell.core import repairs, undo
from stepwell.core.calls import Call
from stepwell.core.deferral import defer
from stepwell.core.entries import (
    AwaitingKey,
    AwaitingUndo,
    Calling,
    Ended,
    Entry,
    Folded,
    Parked,
    Sleeping,
    Undoing,
    Wait,
    Why,
)
from stepwell.core.events import (
    Admitted,
    Assigned,
    Cancelled,
    DeadlinePassed,
    Deferred,
    Due,
    Event,
    Expired,
    Failure,
    Interruption,
    Joined,
    Redriven,
    Released,
    Repair,
    Repaired,
    Reply,
    Returned,
    Started,
    Stopped,
    UndoStep,
    Woken,
)
from stepwell.core.execution import Redrive, Status
from stepwell.core.handover import Handover
from stepwell.core.moves import Move
from stepwell.core.payloads import Contents
from stepwell.core.recovery import fail, recover
from stepwell.core.reviews import review_in
from stepwell.core.states import fan_outs, instant, parallel, task, wait
from stepwell.core.states import map as map_state
from stepwell.core.step_context import Note, StepContext
from stepwell.core.step_inputs import StepInputs
from stepwell.core.takeover import for_retry, handover_from, may_be_calling, take_over
from stepwell.language.errors import RUNTIME, TIMEOUT, StatesError
from stepwell.language.states import Conclusion, MapState, ParallelState, TaskState, WaitState
from stepwell.language.values import same

# Lambda's own loop detection has to be off, so this is what ends a workflow that loops for ever.
MAX_TRANSITIONS = 100_000
# A loop of states that wait for nothing must still commit now and then, or nothing could stop it.
STATES_PER_ENTRY = 250

_BEGIN: dict[str, Callable[[StepContext, Any], Move]] = {
    "Task": task.begin,
    "Pass": instant.begin_pass,
    "Choice": instant.begin_choice,
    "Succeed": instant.begin_succeed,
    "Fail": instant.begin_fail,
    "Wait": wait.begin,
    "Parallel": parallel.begin,
    "Map": map_state.begin,
}


class Step(NamedTuple):
    entry: Entry
    blobs: Contents
    call: Call | None
    """The call that the entry waits for, if any."""
    notes: list[Note]


def step(inputs: StepInputs, head: Entry | None, event: Event, now: int, *, recording: bool = False) -> Step:
    """Take an event that the strand `awaits`, and go on through the states until one has to wait."""
    return play(StepContext(inputs, head, max(now, head.at) if head else now, recording=recording), event)


def play(ctx: StepContext, event: Event) -> Step:
    by = event.by if isinstance(event, Stopped) else None
    undoing = ctx.head.wait if ctx.head else None
    if isinstance(undoing, Undoing) and isinstance(event, UndoStep | Joined | Admitted | Stopped):
        waiting: Wait = undo.take(ctx, undoing, event) or _go_on(ctx, _guarded(ctx, lambda: _enter(ctx)))
        by = undoing.ending.by if undoing.ending else None
    else:
        if isinstance(event, Interruption):
            waiting = _interrupt(ctx, event)
        else:
            waiting = _go_on(ctx, _guarded(ctx, lambda: _take(ctx, event)))
        if isinstance(waiting, Ended) and ctx.is_root and undo.is_due(ctx, waiting, event):
            waiting = undo.begin(ctx, waiting, by)
    if isinstance(waiting, Ended) and ctx.is_root:
        note_end(ctx, waiting, by)
    return Step(ctx.entry(event, waiting), ctx.blobs, ctx.call, ctx.notes)


def as_uncommitted(entry: Entry, head: Entry | None) -> Entry:
    """An entry that will not be committed, as the head for a next step that takes its place in the journal."""
    folded = Folded(entry.event, entry.at, entry.passed, entry.check, entry.base)
    return replace(entry, seq=entry.seq - 1, folded=(*folded_before(head), folded))


def folded_before(head: Entry | None) -> tuple[Folded, ...]:
    return head.folded if head and head.is_uncommitted else ()


def pending_call(inputs: StepInputs, head: Entry) -> Call:
    """The call that a `Calling` head waits for, for a worker that did not write it."""
    return _prepare_call(StepContext(inputs, head, head.at))


def _take(ctx: StepContext, event: Event) -> Move:  # noqa: C901 (a flat table)
    match event:
        case Started():
            return _start(ctx, event)
        case Redriven():
            return _redrive(ctx, event)
        case Woken() if ctx.head and isinstance(ctx.head.wait, Parked):
            return _unpark(ctx, ctx.head.wait, event)
        case Admitted():
            return _admit(ctx, event)
        case UndoStep():
            ctx.has_let_go = False
            return _attempt(ctx)
        case Repaired():
            _stop_children(ctx)
            return _repair(ctx, event.repair, _handover(ctx))
        case Assigned():
            return _assign(ctx, event)
        case Deferred():
            task.keep_input(ctx)
            return defer(ctx, event)
        case DeadlinePassed():
            task.miss_deadline(ctx, cast(TaskState, ctx.state))
        case Released():
            return _call_again(ctx)
        case Due() if ctx.head and isinstance(ctx.head.wait, Sleeping):
            return _wake(ctx, ctx.head.wait)
    match ctx.state, event:
        case ParallelState() as state, Joined():
            return fan_outs.resume(ctx, state, event)
        case MapState() as state, Joined() | Returned():
            return map_state.resume(ctx, state, event)
    return task.resume(ctx, cast(TaskState, ctx.state), cast(Reply | Due, event))


def _unpark(ctx: StepContext, parked: Parked, event: Woken) -> Move:
    if event.paused:
        return Parked(parked.entering)
    if parked.entering and ctx.head and ctx.head.definition and review_in(ctx.state):  # Format 1 must replay as it was.
        ctx.amend_visit(entered=ctx.now)  # A review is dated by this, and did not exist during the pause.
    return _enter(ctx) if parked.entering else _call_again(ctx)


def _admit(ctx: StepContext, event: Admitted) -> Move:
    assert ctx.head is not None
    ctx.key_sequence = event.key_sequence
    ctx.note("KeyAcquired", sequence=event.key_sequence)
    if not ctx.head.is_entering:
        return _attempt(ctx)
    ctx.amend_visit(entered=ctx.now)
    return ctx.parking() or _enter(ctx)


def _assign(ctx: StepContext, event: Assigned) -> Wait:
    assert ctx.head is not None
    variables = ctx.inputs.read(event.variables)
    ctx.pass_on(ctx.data, variables)
    ctx.note("VariablesEdited", assigned=variables, by=event.by)
    if ctx.visit.scheduled:  # The call that was put off may now have another input.
        ctx.amend_visit(reschedule=True)
    return ctx.head.wait


def _handover(ctx: StepContext) -> Handover:
    assert ctx.head is not None
    return handover_from(ctx.inputs.strand, ctx.head)


def _start(ctx: StepContext, event: Started) -> Move:
    ctx.adopt(event)
    if event.undo:
        return undo.start_strand(ctx, event)
    if event.state is None:
        return Ended(Status.SUCCEEDED)
    ctx.arrive_at(event.state, event.fan_out)
    if event.repair:
        ctx.note(f"{ctx.state.type}StateEntered", name=event.state, input=ctx.data)
        return _repair(ctx, event.repair, event.handover)
    if event.handover:
        take_over(ctx, event.handover)
    return ctx.parking() or _enter(ctx)


def _redrive(ctx: StepContext, event: Redriven) -> Move:
    """A new visit to the state that was left unfinished: its retries start afresh, and its children carry on."""
    assert ctx.head is not None
    repair = event.repair
    is_here = repair is not None and ctx.head.visit is not None and repair.state == ctx.head.visit.state
    carrier = ctx.seq if repair and not is_here else 0
    ctx.redrive = Redrive(ctx.head.redrives + 1, ctx.now, carrier, event.by_parent, event.forced)
    ctx.key_sequence = 0
    ctx.note("ExecutionRedriven", redriveCount=ctx.redrive.count, by=event.by)
    if event.start:
        return _start(ctx, event.start)
    ctx.arrive_at(ctx.visit.state, ctx.visit.fan_out)
    if repair and is_here:
        return _repair(ctx, repair, _handover(ctx))
    take_over(ctx, _handover(ctx))
    return _attempt(ctx)


def _repair(ctx: StepContext, repair: Repair, handover: Handover | None) -> Move:
    """Every way out of here leaves the visit, which is what makes a repair happen only once."""
    if repair.kind != "retry":
        ctx.is_forced = True
        ctx.renew_key()  # What follows may get another input than a call that was never committed did.
        return repairs.conclude(ctx, repair)
    ctx.arrive_at(repair.state, None if repair.payload else ctx.visit.fan_out)
    if handover:
        take_over(ctx, for_retry(handover))
    if repair.payload and not (ctx.visit.index and same(ctx.inputs.read(repair.payload), ctx.data)):
        ctx.replace_data(repair.payload)
        if not ctx.visit.input_digest:  # Otherwise the task tells whether its own input has changed.
            ctx.renew_key()
    ctx.note("StateRetried", name=repair.state, input=ctx.data, by=repair.by)
    return _attempt(ctx)


def _wake(ctx: StepContext, sleep: Sleeping) -> Move:
    ctx.now = max(ctx.now, sleep.until)  # The clock that set the timer may have been ahead of this one.
    match sleep.why:
        case Why.WAIT:
            return wait.resume(ctx, cast(WaitState, ctx.state))
        case Why.YIELDED:
            return _enter(ctx)
        case Why.RETRY | Why.POLL:
            ctx.transitions += 1
            ctx.amend_visit(fan_out=None, deferrals=0, scheduled=0, reschedule=False)
            return _attempt(ctx)
        case Why.HANDED_ON | Why.THROTTLED:
            return _call_again(ctx)


def _call_again(ctx: StepContext) -> Calling:
    """The history shows this call as scheduled already, with the input that it has unless something has changed."""
    assert ctx.head is not None
    state = ctx.state
    if isinstance(state, TaskState) and (ctx.visit.reschedule or ctx.head.base not in (None, ctx.base)):
        ctx.amend_visit(scheduled=0, reschedule=False)
        return task.schedule(ctx, state, _prepare_call(ctx))
    ctx.call = _prepare_call(ctx)
    return Calling()


def _prepare_call(ctx: StepContext) -> Call:
    ctx.begin_attempt()
    now, ctx.now = ctx.now, ctx.visit.scheduled or ctx.now
    try:
        if isinstance(state := ctx.state, MapState):
            return map_state.prepare_call(ctx, state)
        return task.prepare_call(ctx, cast(TaskState, state))
    finally:
        ctx.now = now


def _go_on(ctx: StepContext, move: Move) -> Wait:
    entered = 0
    while isinstance(move, Conclusion):
        ctx.note(f"{ctx.state.type}StateExited", name=ctx.visit.state, output=move.output, assigned=move.assigned)
        ctx.passed.append(ctx.visit.state)
        if move.next is None:
            return Undoing() if ctx.undo else Ended(Status.SUCCEEDED)
        ctx.inputs.on_progress()
        ctx.arrive_at(move.next)
        entered += 1
        if parked := ctx.parking():
            return parked
        if entered == STATES_PER_ENTRY:
            return Sleeping(Why.YIELDED, ctx.now)
        move = _guarded(ctx, lambda: _enter(ctx))
    return move


def _enter(ctx: StepContext) -> Move:
    ctx.note(f"{ctx.state.type}StateEntered", name=ctx.visit.state, input=ctx.data)
    return _attempt(ctx)


def _attempt(ctx: StepContext) -> Move:
    if ctx.transitions > MAX_TRANSITIONS and not ctx.undo:
        raise StatesError(RUNTIME, f"The execution made more than {MAX_TRANSITIONS:,} transitions. Does it loop?")
    if ctx.lacks_key:
        return AwaitingKey()
    if ctx.must_await_children():
        return AwaitingUndo()
    ctx.begin_attempt()
    state = ctx.state
    return _BEGIN[state.type](ctx, state)


def _guarded(ctx: StepContext, action: Callable[[], Move]) -> Move:
    """Run part of a state under its Retry and Catch."""
    try:
        if isinstance(move := action(), Conclusion):
            ctx.conclude(move)
    except StatesError as error:
        try:
            if isinstance(move := recover(ctx, error), Conclusion):
                ctx.pass_on(move.output, move.assigned)
        except StatesError as in_catcher:
            return fail(ctx, in_catcher)
    return move


def _stop_children(ctx: StepContext) -> None:
    """Cancel the state's fan-out, or stop its child execution."""
    fan_outs.cancel_children(ctx)
    if ctx.head and not isinstance(ctx.head.wait, Undoing) and isinstance(state := ctx.state, TaskState):
        task.abandon_child(ctx, state)


def _interrupt(ctx: StepContext, event: Interruption) -> Ended:
    _stop_children(ctx)
    if ctx.head and may_be_calling(ctx.head):
        ctx.amend_visit(in_doubt=True)
    elif ctx.head and ctx.head.is_entering:
        ctx.amend_visit(scheduled=ctx.now)  # It keeps its key, which a worker that committed nothing may have used.
    match event:
        case Expired():
            return Ended(Status.TIMED_OUT, Failure(TIMEOUT, "The execution did not end within TimeoutSeconds."))
        case Stopped():
            return Ended(Status.ABORTED, event.failure)
        case Cancelled():
            is_in_state = ctx.head and not isinstance(ctx.head.wait, Undoing)
            if is_in_state and isinstance(ctx.state, TaskState | WaitState | MapState | ParallelState):
                ctx.note(f"{ctx.state.type}StateAborted")
            return Ended(Status.ABORTED)


def note_end(ctx: StepContext, end: Ended, by: str | None) -> None:
    if end.status is Status.SUCCEEDED:
        ctx.note("ExecutionSucceeded", output=ctx.data)
    else:
        failure = end.failure or Failure()
        kind = {Status.FAILED: "Failed", Status.TIMED_OUT: "TimedOut", Status.ABORTED: "Aborted"}[end.status]
        ctx.note(f"Execution{kind}", error=failure.error, cause=failure.cause, by=by)
