"""What is stored of a key, and the rules that need nothing else."""

from msgspec.structs import replace

from stepwell.core.execution import ExecutionRecord, RunId
from stepwell.core.formats import Record, encode
from stepwell.core.payloads import digest
from stepwell.language.concurrency import Version, WhenBusy

# However busy its key is, a start waits at most this many times its `DebounceSeconds`.
MAX_DEBOUNCES = 10
# The numbers between two tickets are for restarts that take the key over.
TICKET_GAP = 1000


class Claim(Record, frozen=True):
    """One start or redrive, from when it asks for the key."""

    run: RunId
    ticket: int
    """Its place in the order of acknowledgement, and its `Stepwell-Key-Sequence`."""
    rank: int
    """The ticket of its execution's start, by which it is newer or older if it has no version."""
    machine: str
    redrives: int = 0
    version: Version | None = None
    when_busy: WhenBusy = "queue"
    debounce_ms: int = 0
    since: int = 0
    """From when its debounce is counted."""
    is_stale: bool = False
    """It was forced in after a newer start."""
    dropped: str = ""
    """The cause, if it is not to run."""
    succeeded: bool = False
    """Known once it has freed the key."""
    data: str = ""
    """A digest of its input, if it has a version. It tells a correction from a repeat."""
    data_rank: int | None = None
    """Of a restart: its original's rank. Its own repair goes by that, since its data is no newer."""
    is_shared: bool = False
    """Of a child under its parent's hold, which is noted only for its version."""

    def is_of(self, run_id: RunId, redrives: int) -> bool:
        return (self.run, self.redrives) == (run_id, redrives)


class Holder(Record, frozen=True):
    claim: Claim
    shares: int = 0
    """Rises when a child comes to run under the hold, so that a release which has not seen that child fails."""
    sharer: str = ""
    """The last such child. It makes two children's writes differ, so that neither takes the other's for its own."""
    replaced_by: RunId | None = None
    heir: Claim | None = None
    """A restart from a state, which gets the key next."""
    looks: int = 0
    looker: str = ""
    """The message that makes the latest look at whether its work has settled."""


class KeyState(Record, frozen=True):
    ticket: int = 0
    """The last that was drawn. Tickets follow the clock where they can, so they rise even after this has expired."""
    served: int = 0
    holder: Holder | None = None
    last: Claim | None = None
    """The latest claim, if it did not get the key. Whoever replaces it first writes it to rows of its own."""
    newest: Claim | None = None
    highest: Claim | None = None
    """Of those that have run: the last to be acknowledged, and the one with the highest version."""
    last_start: int = 0
    burst: int = 0
    """When the starts began that have kept the key from being quiet."""
    keeper: RunId | None = None
    """The last execution to end. This record goes when that one expires."""


def compare(one: Version | None, other: Version | None) -> int | None:
    """None if only the order of acknowledgement can tell."""
    if one is None or other is None or one.is_timestamp != other.is_timestamp:
        return None
    return (one.value > other.value) - (one.value < other.value)


def data_of(record: ExecutionRecord) -> str:
    return digest(encode(record.input).encode())[:16] if record.key and record.key.version else ""


def is_newer(rival: Claim, record: ExecutionRecord, rank: int) -> bool:
    by_version = compare(rival.version, record.key.version if record.key else None)
    if by_version is None or (by_version == 0 and rival.data != data_of(record)):
        return rival.rank > rank
    return by_version > 0


def displaces(newcomer: Claim, waiter: Claim) -> bool:
    """In a group, a machine that queues every start loses none to another machine."""
    can_be_dropped = waiter.machine == newcomer.machine or waiter.when_busy != "queue"
    return newcomer.when_busy in ("latest", "replace") and can_be_dropped


def ready_at(state: KeyState, claim: Claim) -> int:
    if not claim.debounce_ms:
        return 0
    return min(state.last_start + claim.debounce_ms, claim.since + MAX_DEBOUNCES * claim.debounce_ms)


def with_holder(state: KeyState, claim: Claim) -> KeyState:
    last = None if state.last and state.last.ticket <= claim.ticket else state.last
    state = replace(state, holder=Holder(claim), served=claim.ticket, last=last, burst=0)
    state = replace(state, ticket=max(state.ticket, claim.ticket))
    if claim.is_stale:
        return state
    if state.newest is None or claim.rank >= state.newest.rank:
        state = replace(state, newest=claim)
    if claim.version and not (state.highest and compare(state.highest.version, claim.version) == 1):
        state = replace(state, highest=claim)
    return state


def without_holder(state: KeyState, *, has_succeeded: bool) -> KeyState:
    assert state.holder is not None
    claim, highest = state.holder.claim, state.highest
    if has_succeeded and highest == claim:
        highest = replace(claim, succeeded=True)
    return replace(state, holder=None, highest=highest, keeper=claim.run)
