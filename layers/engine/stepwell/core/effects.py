"""What must be done once an entry is committed, as values. The kernel dispatches them, and may do so twice."""

from dataclasses import dataclass

from stepwell.core.entries import (
    AwaitingKey,
    AwaitingUndo,
    Calling,
    Ended,
    Entry,
    Held,
    InWaitQueue,
    Joining,
    Listening,
    Offer,
    Parked,
    Sleeping,
    Undoing,
    Why,
)
from stepwell.core.events import Place, Redriven
from stepwell.core.execution import ROOT, Status
from stepwell.core.fan_out import FanOut


class Effect:
    pass


@dataclass(frozen=True)
class SendCall(Effect):
    """Hand the call to a worker of its lane. A call that the entry's own writer makes is no effect."""


@dataclass(frozen=True)
class JoinWaitQueue(Effect):
    place: Place


@dataclass(frozen=True)
class OfferTask(Effect):
    offer: Offer


@dataclass(frozen=True)
class SetTimer(Effect):
    until: int
    why: Why | None = None
    """None for the deadline of an answer."""


@dataclass(frozen=True)
class SetDeadline(Effect):
    """The timer for the visit's `DeadlineSeconds`."""


@dataclass(frozen=True)
class RecordMapRun(Effect):
    """For a distributed Map."""


@dataclass(frozen=True)
class StartFanOut(Effect):
    fan_out: FanOut


@dataclass(frozen=True)
class CancelFanOut(Effect):
    fan_out: FanOut


@dataclass(frozen=True)
class ReportToJoin(Effect):
    has_failed: bool


@dataclass(frozen=True)
class CheckPause(Effect):
    """The strand has parked. Pause the execution if that was at a breakpoint, and go on if it has been resumed."""


@dataclass(frozen=True)
class ClaimKey(Effect):
    """Ask for the execution's key, unless that has been done, and go on if it has it."""


@dataclass(frozen=True)
class ContinueUndo(Effect):
    """Send the strand its next `UndoStep`, now or once what it waits for has settled."""


@dataclass(frozen=True)
class IndexHold(Effect):
    pass


@dataclass(frozen=True)
class StopChild(Effect):
    """The child execution of an attempt that is over."""

    turn: int


@dataclass(frozen=True)
class RecordLabels(Effect):
    pass


@dataclass(frozen=True)
class RecordStatus(Effect):
    """Bring the execution's record up to its end, or to its redrive."""


@dataclass(frozen=True)
class AnnounceEnd(Effect):
    pass


@dataclass(frozen=True)
class AnnounceRedrive(Effect):
    pass


def effects_of(entry: Entry, strand: str) -> list[Effect]:
    """In the order in which they must be done."""
    effects = lasting_effects_of(entry, strand)
    if (fan_out := entry.awaited_fan_out) and fan_out.run and fan_out.run.label:
        effects.append(RecordMapRun())
    if of_wait := _effect_of_wait(entry, strand):
        effects.append(of_wait)
    return effects


def lasting_effects_of(entry: Entry, strand: str) -> list[Effect]:
    """Those that are still wanted once the strand has moved on."""
    effects: list[Effect] = []
    if entry.labels:
        effects.append(RecordLabels())
    if entry.visit and entry.visit.deadline_set == entry.seq:
        effects.append(SetDeadline())
    if entry.cancel:
        effects.append(CancelFanOut(entry.cancel))
    if entry.abandon:
        effects.append(StopChild(entry.abandon))
    if strand == ROOT and isinstance(entry.wait, Ended):
        effects += RecordStatus(), AnnounceEnd()
    elif strand == ROOT and isinstance(entry.event, Redriven):
        effects += RecordStatus(), AnnounceRedrive()
    return effects


def _effect_of_wait(entry: Entry, strand: str) -> Effect | None:
    """What will bring the event that the entry waits for."""
    match entry.wait:
        case Calling(sent=True):
            return SendCall()
        case InWaitQueue(place=place):
            return JoinWaitQueue(place)
        case Sleeping(why=why, until=until):
            return SetTimer(until, why)
        case Listening(unclaimed=True, offer=Offer() as offer):
            return OfferTask(offer)
        case Listening(until=int(until)):
            return SetTimer(until)
        case Joining() | Undoing() if fan_out := entry.awaited_fan_out:
            return StartFanOut(fan_out)
        case AwaitingKey() | Undoing(lacks_key=True):
            return ClaimKey()
        case Undoing() | AwaitingUndo():
            return ContinueUndo()
        case Parked():
            return CheckPause()
        case Held():
            return IndexHold()
        case Ended(status=status) if strand != ROOT and status is not Status.ABORTED:
            return ReportToJoin(has_failed=status is Status.FAILED)
    return None
