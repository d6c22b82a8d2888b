"""Undoing an execution that is to end without success.

The root keeps its end in hand, and waits for a strand that goes back through the root's journal. That one calls each
`Undo` as an ordinary task, and for a Parallel or a Map starts a strand to go back through each child's journal.
Reading journals is I/O, so each next step comes as an event.
"""

from msgspec.structs import replace

from stepwell.core.entries import Ended, Ending, Entry, Undoing
from stepwell.core.events import Admitted, Event, Joined, Started, Stopped, UndoStep
from stepwell.core.execution import SUPERSEDED, Status
from stepwell.core.states.fan_outs import cancel_children
from stepwell.core.step_context import StepContext


def is_due(ctx: StepContext, end: Ended, event: Event) -> bool:
    """For the root."""
    record = ctx.inputs.record
    if end.status is Status.SUCCEEDED or (isinstance(event, Stopped) and not event.undo):
        return False
    if ctx.lacks_key:  # Only a restart or a redrive has work behind it. One that is superseded will get no key.
        is_superseded = end.failure is not None and end.failure.error == SUPERSEDED
        return record.undoes and bool(record.resumes or ctx.redrive) and not is_superseded
    if ctx.head is None and not (record.undoes and record.resumes):
        return False
    return record.undoes or ctx.has_undoing_children(Undoing)


def begin(ctx: StepContext, end: Ended, by: str | None) -> Undoing:
    """It leaves the visit, which closes that one's callbacks and reviews."""
    resumes = ctx.inputs.record.resumes
    ending = Ending(end, ctx.visit_if_any, ctx.transitions, by)
    ctx.arrive_at(ending.visit.state if ending.visit else resumes.state if resumes else "")
    ctx.note("UndoStarted", error=end.failure and end.failure.error, cause=end.failure and end.failure.cause, by=by)
    return Undoing(ending, lacks_key=ctx.lacks_key)


def start_strand(ctx: StepContext, event: Started) -> Undoing:
    """Only the tasks that it calls count as transitions, which is how the root can tell that there were any."""
    assert event.state is not None
    ctx.arrive_at(event.state)
    ctx.transitions -= 1
    return Undoing()


def take(ctx: StepContext, wait: Undoing, event: UndoStep | Joined | Admitted | Stopped) -> Undoing | Ended | None:
    """None if the strand has arrived at an `Undo`, which it must now enter."""
    match event:
        case Stopped():
            was_under_way = ctx.visit.fan_out is not None
            cancel_children(ctx)
            ctx.note("UndoAborted", by=event.by)
            return _end(ctx, wait, is_undone=was_under_way)
        case Admitted():
            ctx.key_sequence = event.key_sequence
            ctx.note("KeyAcquired", sequence=event.key_sequence)
            return replace(wait, lacks_key=False)
        case Joined():
            has_undone, ctx.transitions = event.transitions > ctx.transitions, max(ctx.transitions, event.transitions)
            ctx.amend_visit(fan_out=None)
            return _end(ctx, wait, is_undone=has_undone) if wait.ending else Undoing()
        case UndoStep(is_last=True):
            return _end(ctx, wait, is_undone=False)
    ctx.undo = event.cursor or ctx.undo
    if event.fan_out:
        fan_out = replace(event.fan_out, id=ctx.derive(8, "undo", ctx.seq))
        ctx.amend_visit(fan_out=fan_out)
    elif event.state and event.output:
        ctx.arrive_at(event.state)
        ctx.replace_data(event.output)
        ctx.replace_variables(event.variables)
        ctx.amend_visit(series=event.series, index=1, in_doubt=True)  # So that an operator's retry keeps the key.
        return None
    return replace(wait, looks=wait.looks + 1) if wait.ending else wait


def _end(ctx: StepContext, wait: Undoing, *, is_undone: bool) -> Ended:
    """The root's last entry is as it would have been, so that one which undid nothing can be redriven."""
    if wait.ending is None:
        ctx.undo = None
        return Ended(Status.SUCCEEDED)
    ctx.return_to(wait.ending.visit, wait.ending.transitions)
    return replace(wait.ending.end, is_undone=is_undone)


def has_undone(head: Entry | None) -> bool:
    """Whether the execution with this root has undone any of its work, or is doing so."""
    return head is not None and (
        isinstance(head.wait, Undoing) or (isinstance(head.wait, Ended) and head.wait.is_undone)
    )
