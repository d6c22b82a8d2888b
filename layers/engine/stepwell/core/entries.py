"""A strand's journal entry. The last one, the head, is all that the next step needs."""

from enum import StrEnum
from typing import TypeAlias

import msgspec

from stepwell.core.events import Event, Failure, Place, Site
from stepwell.core.execution import Redrive, Status
from stepwell.core.fan_out import FanOut, Item, Link, UndoCursor
from stepwell.core.formats import Record, Variant
from stepwell.core.handover import AttemptRef, VisitRef
from stepwell.core.labels import StateLabel
from stepwell.core.payloads import Payload
from stepwell.core.priorities import Priority


class Visit(Record, frozen=True):
    """One stay in one state, retries included."""

    state: str
    number: int
    """The strand's count of transitions on entering, so no two of its visits share one."""
    since: int
    """The entry in which it began."""
    entered: int
    retries: tuple[int, ...] = ()
    """How many each of the state's retriers has granted."""
    answers: int = 0
    deferrals: int = 0
    polls: int = 0
    fan_out: FanOut | None = None
    """The children of the last attempt. It outlasts a failure, for a redrive to carry on from."""
    failed_at: str | None = None
    """The endpoint of the last attempt, which a retry avoids."""
    excused: int = 0
    """How many of its calls failed in an outage, and spent no attempt."""
    excused_at: int = 0
    index: int = msgspec.field(default=0, name="i")
    """Its place in a series of idempotency keys, which a redrive can carry on. Format 1 has none, and used `number`."""
    series: str = ""
    """By default the strand's own."""
    in_doubt: bool = False
    """A call under its key may have taken effect."""
    input_digest: str = msgspec.field(default="", name="id")
    """Of the first attempt's input, unless that is the state's own."""
    callback: VisitRef | None = None
    """The earlier visit whose key it has kept, and with that its callback URLs."""
    failed_by: tuple[int, ...] = ()
    """The attempts whose callback URLs have brought their one failure."""
    children: tuple[AttemptRef, ...] = ()
    """Of the visits that it replaces, newest first."""
    scheduled: int = 0
    """When the attempt began, if its call has been put off. The call's input is that of then."""
    attempted: int = 0
    """In a sampled trace: when the attempt began, if that was after the visit did."""
    reschedule: bool = False
    """The history must show the next call as a new one."""
    deadline: int = 0
    """By its `DeadlineSeconds`."""
    deadline_set: int = 0
    """The entry whose effect is the timer for that."""

    @property
    def attempt(self) -> int:
        """From 1, and afresh for each poll."""
        return sum(self.retries) + 1


class Calling(Variant, frozen=True, tag="calling"):
    sent: bool = False
    """The call goes by message to a worker of its lane. Otherwise the entry's own writer makes it."""


class Why(StrEnum):
    WAIT = "wait"
    RETRY = "retry"
    POLL = "poll"
    THROTTLED = "throttled"
    HANDED_ON = "handed_on"
    """A worker had no time left for the call."""
    YIELDED = "yielded"
    """A long run of states that wait for nothing was cut, before entering the visit's state."""


class Sleeping(Variant, frozen=True, tag="sleeping"):
    why: Why
    until: int


class InWaitQueue(Variant, frozen=True, tag="inline"):
    """For its service to have room for the call."""

    place: Place


class Offer(Record, frozen=True):
    """Of a `worker://` task to the workers of its queue."""

    queue: str
    call: int
    """The entry from which its input is worked out."""
    at: int
    priority: Priority = "normal"
    lapses: int = 0
    """How many claims on it have lapsed."""


class Lease(Record, frozen=True):
    claim: str
    seq: int
    """The entry that recorded the claim."""


class Listening(Variant, frozen=True, tag="listening"):
    """For a callback, or for a child execution's end."""

    deadline: int | None = None
    heartbeat_ms: int | None = None
    until: int | None = None
    """The deadline, or the time by which the next heartbeat must come, whichever is first."""
    unclaimed: bool = False
    """No worker has taken the task."""
    offer: Offer | None = None
    lease: Lease | None = None
    """Set while a worker holds the offer."""


class Joining(Variant, frozen=True, tag="joining"):
    """For the visit's fan-out."""


class Parked(Variant, frozen=True, tag="parked"):
    """For the execution to be resumed."""

    entering: bool = False
    """It stopped before the visit's state. Otherwise it stopped before that state's call."""
    breakpoint: int | None = None
    """If it stopped at one: the epoch in which it did, and in which it must pause the execution."""


class AwaitingKey(Variant, frozen=True, tag="awaitingkey"):
    """For the execution's turn at its `Concurrency` key."""

    entering: bool = False


class Held(Variant, frozen=True, tag="held"):
    """For an operator to repair a failure that nothing caught."""

    failure: Failure


class Ended(Variant, frozen=True, tag="ended"):
    status: Status
    failure: Failure | None = None
    site: Site | None = None
    """Set if the failure came up from a child."""
    is_undone: bool = False


class Ending(Record, frozen=True):
    """How and where the root would have ended."""

    end: Ended
    visit: Visit | None
    transitions: int
    by: str | None = None


class Undoing(Variant, frozen=True, tag="undoing"):
    """For its next `UndoStep` or, if its visit has a fan-out, for that."""

    ending: Ending | None = None
    """Set in the root."""
    looks: int = 0
    lacks_key: bool = False
    """It ended while it waited for its key, and needs that before it may undo anything."""


class AwaitingUndo(Variant, frozen=True, tag="awaitingundo"):
    """For the child executions that it has stopped to undo their work."""


_Blocked: TypeAlias = Parked | AwaitingKey | AwaitingUndo | Held
Wait: TypeAlias = Calling | Sleeping | InWaitQueue | Listening | Joining | _Blocked | Undoing | Ended


class Folded(Record, frozen=True):
    event: Event
    at: int
    passed: tuple[str, ...] = msgspec.field(default=(), name="ps")
    check: int = msgspec.field(default=0, name="ck")
    base: str | None = None


class Entry(Record, frozen=True):
    """Its effects are `cancel`, `abandon`, `labels` and what will end its `wait`. Message `owner` dispatches them."""

    seq: int
    at: int
    event: Event
    wait: Wait
    data: Payload | None = None
    """The input of the visited state or, after success, the strand's output."""
    visit: Visit | None = None
    transitions: int = 0
    """Along the longest path from the execution's start, through the children that were joined."""
    link: Link | None = None
    variables: Payload | None = None
    cancel: FanOut | None = None
    abandon: int | None = None
    """The attempt whose child execution must be stopped."""
    item: Item | None = None
    redrive: Redrive | None = None
    key_sequence: int = msgspec.field(default=0, name="ks")
    """Set once the execution has its key."""
    undo: UndoCursor | None = None
    """Set in a strand that undoes another."""
    has_let_go: bool = False
    """It has stopped children that may have an `Undo`, and has yet to wait for them."""
    labels: tuple[StateLabel, ...] = ()
    """Those that the step set."""
    folded: tuple[Folded, ...] = ()
    """Under `"Checkpoint": "wait"`, the steps since the last entry, which had none of their own."""
    passed: tuple[str, ...] = msgspec.field(default=(), name="ps")
    """The states that the step left, in order."""
    check: int = msgspec.field(default=0, name="ck")
    """A checksum of the values that it worked out. A replay that gives another is not shown as history."""
    base: str | None = None
    """The address of callbacks, if the attempt's expressions could see it."""
    definition: str = msgspec.field(default="", name="df")
    """The digest of the one that decided. Format 1 has none of these four."""
    owner: str = ""
    nonce: str = ""
    """Tells one delivery of the owner from another. Empty if a request wrote the entry in its message's name."""

    @property
    def is_uncommitted(self) -> bool:
        """A head that exists only in its worker's memory."""
        return not self.owner

    @property
    def is_entering(self) -> bool:
        """It stopped before the visit's state."""
        return isinstance(self.wait, Parked | AwaitingKey) and self.wait.entering

    @property
    def open_offer(self) -> Offer | None:
        return self.wait.offer if isinstance(self.wait, Listening) and self.wait.unclaimed else None

    @property
    def lease(self) -> Lease | None:
        return self.wait.lease if isinstance(self.wait, Listening) else None

    @property
    def first_event(self) -> Event:
        return self.folded[0].event if self.folded else self.event

    @property
    def awaited_fan_out(self) -> FanOut | None:
        return self.visit.fan_out if self.visit and isinstance(self.wait, Joining | Undoing) else None

    @property
    def joined_fan_out(self) -> FanOut | None:
        """That of a Parallel or a Map, and not one that undoes."""
        return self.awaited_fan_out if isinstance(self.wait, Joining) else None

    def site_of_end(self, strand: str) -> Site | None:
        below = self.wait.site if isinstance(self.wait, Ended) else None
        return below or (Site(strand, self.visit.state) if self.visit else None)

    @property
    def redrives(self) -> int:
        return self.redrive.count if self.redrive else 0
