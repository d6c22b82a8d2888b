"""An execution's record: what it was started with, which every step may use, and how it ended."""

from enum import StrEnum
from hashlib import blake2b
from typing import Literal, NewType

from stepwell.core.formats import Record
from stepwell.core.handover import AttemptRef
from stepwell.core.labels import StateLabel
from stepwell.core.payloads import Payload
from stepwell.core.priorities import Priority
from stepwell.core.subflows import Form
from stepwell.language.concurrency import Version, WhenBusy
from stepwell.language.values import DEFAULT_MAX_PAYLOAD_BYTES

ROOT = "root"
MAX_REDRIVES = 100
SUPERSEDED = "Stepwell.Superseded"
"""The error of an execution whose place at its key another took. It is no failure."""
RESTARTED = "Stepwell.Restarted"
RESTORED = "Stepwell.Restored"
"""The error of one that was stopped in a copy of a backup. Its original may still be running."""

RunId = NewType("RunId", str)
"""`EXECUTION.RUN`, which every key and message names. An execution's id comes from its name, which can be reused."""


def run_id_of(execution: str, run: str) -> RunId:
    """What format 1 stored has no run."""
    return RunId(f"{execution}.{run}" if run else execution)


def execution_of(run_id: RunId) -> str:
    return run_id.partition(".")[0]


class Status(StrEnum):
    RUNNING = "RUNNING"
    PAUSED = "PAUSED"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    TIMED_OUT = "TIMED_OUT"
    ABORTED = "ABORTED"

    @property
    def ended(self) -> bool:
        return self not in (Status.RUNNING, Status.PAUSED)


class Redrive(Record, frozen=True):
    count: int
    at: int
    repair: int = 0
    """The root's entry that began it, if that carries a repair for a state further down."""
    by_parent: bool = False
    forced: bool = False
    """Even if its key has a newer start."""


class ExecutionKey(Record, frozen=True):
    """What its machine's `Concurrency` made of its input."""

    group: str
    text: str
    when_busy: WhenBusy = "queue"
    version: Version | None = None
    debounce_ms: int = 0
    forced: bool = False
    """It is a restart, and runs even if the key has a newer start."""

    @property
    def digest(self) -> str:
        return blake2b(f"{len(self.group)}#{self.group}{self.text}".encode(), digest_size=16).hexdigest()


class KeyHolder(Record, frozen=True):
    digest: str
    """Of its key. Empty if it waits for the sake of an `Undo`."""
    run: RunId


class Resumption(Record, frozen=True):
    """Where a restart begins, if not at the first state: as the execution `run` was on entering it, in entry `seq`."""

    run: RunId
    seq: int
    state: str
    data: Payload
    variables: Payload | None = None
    events_since: int = 0
    labels: tuple[StateLabel, ...] = ()
    """Those that the states before it had set."""


class Action(Record, frozen=True):
    """A change to an execution's `Control`, kept for its history."""

    kind: Literal["paused", "resumed", "breakpoints"]
    at: int
    by: str | None = None
    request: str | None = None
    states: tuple[str, ...] = ()
    """The breakpoints that were set, or the one that paused it."""
    strand: str | None = None
    """The one that reached that breakpoint."""


class Control(Record, frozen=True):
    """What operators have asked of the whole execution."""

    switches: int = 0
    """Pauses and resumes so far, so odd while it is paused."""
    breakpoints: tuple[str, ...] = ()
    followed: int = 0
    """In a child execution: its parent's `switches`, when it last followed them."""
    actions: int = 0
    last: Action | None = None
    own_pause: bool = False
    """It was not paused through its parent, so its parent's resume leaves it paused."""
    revived: int | None = None
    """When it was first revived. From then on it commits every step, whatever its `Checkpoint`."""


class Origin(Record, frozen=True):
    """The attempt at a task that started a child execution."""

    execution: str
    strand: str
    turn: int
    form: Form | None
    """How that attempt wants to hear of the end, if it waits for it."""
    nesting: int
    """How many executions wait, each for the next, above this one."""
    generation: int
    """How many started one another, waiting or not, to get to this one."""
    run: str = ""
    since: int = 0
    """The entry in which that attempt's visit began."""
    adopted: int | None = None
    """If the attempt took the child over from an earlier one: the child's last entry at the time."""
    redrives: int = 0
    """The child's, once taken over. One more than these, if not its parent's, is an operator's."""
    key_sequence: int = 0
    """That of the attempt's calls, which a child with no key of its own sends with its own."""

    @property
    def run_id(self) -> RunId:
        return run_id_of(self.execution, self.run)

    @property
    def attempt(self) -> AttemptRef:
        return AttemptRef(self.strand, self.turn)

    def is_of(self, run_id: RunId, attempt: AttemptRef) -> bool:
        return (self.run_id, self.strand, self.turn) == (run_id, attempt.strand, attempt.turn)


class Trace(Record, frozen=True):
    """The W3C trace that an execution is part of."""

    id: str
    parent: str = ""
    """The span that started it."""
    is_sampled: bool = True


class ExecutionRecord(Record, frozen=True):
    id: str
    name: str
    machine: str
    version: int
    definition: str
    """The digest under which that version's states are stored."""
    input: Payload
    started: int
    seed: str
    """Secret. Tokens, idempotency keys and all chance in the execution derive from it."""
    run: str = ""
    """Tells it from the other executions that have had its name, or will."""
    labels: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    """Those of its start."""
    state_labels: dict[str, StateLabel] = {}  # noqa: RUF012
    timeout_ms: int | None = None
    lane: str | None = None
    priority: Priority = "normal"
    express: bool = False
    role: str | None = None
    published: int | None = None
    alias: str | None = None
    origin: Origin | None = None
    trace: Trace | None = None
    """Set if its start named a trace, or was taken by a process that sends spans."""
    restart_of: RunId | None = None
    key: ExecutionKey | None = None
    under: tuple[KeyHolder, ...] = ()
    """The executions above it that free no key, and undo nothing, before it has ended."""
    undoes: bool = False
    """Its machine has an `Undo`."""
    has_undoing_children: bool = False
    resumes: Resumption | None = None
    max_bytes: int = DEFAULT_MAX_PAYLOAD_BYTES
    region: str | None = None
    account: str | None = None
    """These three are fixed at the start, so that the history replays the same after the settings change."""
    retention_ms: int | None = None
    """By its machine's `RetentionDays`, in place of the engine's. 0 is for ever."""
    expires: int | None = None
    """From when the store's TTL may take its rows."""
    kept_since: int | None = None
    """From when its new rows have no TTL. Once that of the older ones is lifted, `expires` is cleared."""
    is_packed: bool = False
    """It is listed in the rows of the batch that it was started in. Any change but its success gives it its own."""
    status: Status = Status.RUNNING
    stopped: int | None = None
    recorded: int | None = None
    """When its end reached this record, if that was late."""
    error: str | None = None
    state: str | None = None
    """Where it failed, timed out or was stopped, however deep."""
    is_undone: bool = False
    redrive: Redrive | None = None
    control: Control = Control()
    seq: int = 0
    """The root's entry that `status` reflects."""
    expired: int | None = None
    """Format 1 set this on a record whose other rows it was deleting."""

    @property
    def run_id(self) -> RunId:
        return run_id_of(self.id, self.run)

    @property
    def all_labels(self) -> dict[str, str]:
        return self.labels | {name: label.value for name, label in self.state_labels.items()}

    @property
    def ended(self) -> int | None:
        """What searches by the end go by. It is never in a stretch of time that a reader has finished with."""
        return None if self.stopped is None else max(self.recorded or self.stopped, self.started)

    @property
    def ttl(self) -> int | None:
        """That of the rows that are written now."""
        return None if self.kept_since else self.expires

    @property
    def redrives(self) -> int:
        return self.redrive.count if self.redrive else 0

    @property
    def events_since(self) -> int:
        return self.resumes.events_since if self.resumes else self.started

    @property
    def is_superseded(self) -> bool:
        return self.status is Status.ABORTED and self.error == SUPERSEDED

    @property
    def must_settle(self) -> bool:
        """A key or an `Undo` waits for its calls in flight, so every call has to show in its journals."""
        return bool(self.key or self.under or self.undoes)

    def holders_of(self, key: ExecutionKey) -> list[RunId]:
        return [holder.run for holder in self.under if holder.digest == key.digest]

    @property
    def is_paused(self) -> bool:
        return self.status is Status.PAUSED

    @property
    def epoch(self) -> int:
        """Rises with each pause, resume and redrive, so a late copy of a request can be told from a new one."""
        return self.redrives + self.control.switches
