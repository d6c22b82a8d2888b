"""Which events can move a strand."""

from stepwell.core.entries import Calling, Ended, Entry, Held, InWaitQueue, Listening, Parked, Sleeping, Undoing, Why
from stepwell.core.events import (
    Admitted,
    Answered,
    Assigned,
    Beat,
    Cancelled,
    ChildEnded,
    Claimed,
    DeadlinePassed,
    Deferred,
    Due,
    Event,
    Expired,
    Interruption,
    Joined,
    Received,
    Redriven,
    Released,
    Repaired,
    Returned,
    Sealed,
    Started,
    Stopped,
    UndoStep,
    Withdrawn,
    Woken,
)
from stepwell.core.execution import SUPERSEDED


def awaits(head: Entry | None, event: Event) -> bool:  # noqa: C901 (a flat table)
    """Once this is false it stays false, so the event's message may be dropped. Every rule here must keep that."""
    if head is None:
        return isinstance(event, Started | Interruption)
    if isinstance(head.wait, Ended):
        is_final = head.wait.is_undone or isinstance(head.event, Sealed)
        return isinstance(event, Redriven) and event.seq == head.seq and not is_final
    if isinstance(head.wait, Undoing) and not isinstance(event, UndoStep | Joined | Admitted | Assigned | Cancelled):
        return isinstance(event, Stopped) and event.redrives == head.redrives and _ends_undoing(event, head.wait)
    match event:
        case Started() | Redriven() | Sealed():
            return False
        case Returned() | Admitted() | Deferred() | Released() | Due() | Beat() | Woken() | Assigned() | UndoStep():
            return event.seq == head.seq
        case Repaired():
            return head.visit is not None and head.visit.number == event.visit and event.seq in (None, head.seq)
        case DeadlinePassed():
            return head.visit is not None and head.visit.number == event.visit and not isinstance(head.wait, Held)
        case Answered(claim=claim) if claim:
            return head.lease is not None and head.lease.claim == claim
        case Claimed(lapses=int(lapses)):
            return head.transitions == event.turn and head.open_offer is not None and head.open_offer.lapses == lapses
        case Answered():
            if event.turn is not None and not is_in_attempt(head, event.turn):
                return False
            visit = None if isinstance(head.wait, Held) else head.visit
            return visit is not None and (visit.number, visit.answers) == (event.visit, event.answers)
        case ChildEnded() | Received():
            return is_in_attempt(head, event.turn)
        case Claimed() | Withdrawn():
            return is_in_attempt(head, event.turn) and (not isinstance(head.wait, Listening) or head.wait.unclaimed)
        case Joined():
            return head.awaited_fan_out is not None and head.awaited_fan_out.id == event.fan_out
        case Stopped(unless_admitted=True) if head.key_sequence:
            return False
        case Stopped() | Expired():
            return event.redrives == head.redrives
        case Cancelled():
            return True


def _ends_undoing(stop: Stopped, wait: Undoing) -> bool:
    """One that is superseded while it waits for its key will never get it."""
    is_superseded = stop.failure is not None and stop.failure.error == SUPERSEDED
    return not (stop.undo or stop.unless_undoing) or (wait.lacks_key and is_superseded)


def is_in_attempt(head: Entry, turn: int) -> bool:
    """Each attempt at a state is a transition, so the strand's count of them tells its attempts apart."""
    is_deferred = isinstance(head.wait, Sleeping) and head.wait.why in (Why.HANDED_ON, Why.THROTTLED)
    return head.transitions == turn and (
        is_deferred or isinstance(head.wait, Calling | InWaitQueue | Listening | Parked)
    )
