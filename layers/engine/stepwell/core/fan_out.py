"""The children of a Parallel or a Map, as their parent and they themselves know them."""

from stepwell.core.execution import RunId
from stepwell.core.formats import Record
from stepwell.core.payloads import Payload
from stepwell.language.maps import Tolerance

PAGE_SIZE = 64
DEFAULT_LABEL = "map"


class Page(Record, frozen=True):
    """The inputs of 64 children, kept in a blob so that no child's start has to load them all."""

    inputs: tuple[Payload, ...]
    items: tuple[int, ...] = ()
    """How many items each input holds, if they are batches."""


class Run(Record, frozen=True):
    """A Map that is distributed, or that tolerates failures. Its parent collects the results once all are in."""

    items: int
    concurrency: int
    label: str | None = None
    """Set if it is distributed."""
    failures: int | None = None
    percentage: float | None = None

    @property
    def tolerated(self) -> int:
        return Tolerance(self.failures, self.percentage).of(self.items)


class UndoCursor(Record, frozen=True):
    """What is still to be undone of a strand: all that it did up to the entry `before` or, with none, all."""

    run: RunId
    strand: str
    before: int = 0


class FanOut(Record, frozen=True):
    id: str
    count: int
    limit: int = 0
    """How many may run at once, where that is fewer than all."""
    inputs: tuple[Payload, ...] = ()
    """One for each child, or one that all share, or none if they are in `pages`."""
    pages: str | None = None
    run: Run | None = None
    earlier: tuple[str, ...] = ()
    """The fan-outs that this one redrives, newest first. Each child carries on from its namesake there."""
    undoes: UndoCursor | None = None
    """Its one child undoes the root or, if `strand` is a fan-out's id, each undoes its namesake there."""

    @property
    def first_id(self) -> str:
        return self.earlier[-1] if self.earlier else self.id


class Link(Record, frozen=True):
    """What a child must know to report to its parent."""

    parent: str
    count: int
    """Of the children, this one included."""
    limit: int = 0
    slot: int = 0
    """Under a limit on concurrency, the slot that this child holds."""
    tolerated: int | None = None
    """In a run: how many items may fail, and how many this child has."""
    items: int = 1
    since: int = 0
    """When it was started, in a run or in a sampled trace."""
    seq: int = 0
    """An entry in which the parent waits for this child. Format 1 has none."""
    undoes: bool = False


class Item(Record, frozen=True):
    """The item of a distributed Map that a strand works for. Step Functions makes each an execution of its own."""

    label: str
    strand: str


def page_name(pages: str, index: int) -> str:
    """The blob that holds the input of child `index`."""
    return f"{pages}-{index // PAGE_SIZE}"


def child_strand(fan_out: str, index: int) -> str:
    """Its length does not grow with the depth of nesting."""
    return f"{fan_out}-{index}"


def place_of(strand: str) -> tuple[str, int]:
    """A child's fan-out, and its index there."""
    fan_out, _, index = strand.partition("-")
    return fan_out, int(index)
