"""A bulk operation's record: what it is to do, and how far it has got."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from msgspec.structs import replace

from stepwell.core.filters import Filter
from stepwell.core.formats import Record
from stepwell.features.bulk.orders import Action, Order

MAX_REASONS = 5
"""Of each kind."""
MAX_REASON = 300
_COUNTED_PER_TURN = 1000
_ERASED = "(erased)"

Kind = Literal["matched", "done", "skipped", "failed", "unsure"]
"""`matched` is for a dry run. `unsure` means that a port failed during the action, which is tried again."""


class Phase(StrEnum):
    RUNNING = "RUNNING"
    SUCCEEDED = "SUCCEEDED"
    """It went through them all, whatever came of each."""
    CANCELLED = "CANCELLED"


class Outcome(NamedTuple):
    execution: str
    kind: Kind
    reason: str = ""


class Reason(Record, frozen=True):
    outcome: Literal["skipped", "failed"]
    reason: str
    example: str
    count: int = 0


class Operation(Record, frozen=True):
    id: str
    order: Order
    filter: Filter
    started: int
    per_second: float
    dry_run: bool = False
    by: str | None = None
    phase: Phase = Phase.RUNNING
    stopped: int | None = None
    matched: int = 0
    done: int = 0
    skipped: int = 0
    failed: int = 0
    reasons: tuple[Reason, ...] = ()
    turn: int = 1
    holder: str = ""
    """The message that closed the last turn."""
    due: int = 0
    """When the next turn is to begin."""
    batch: tuple[str, ...] = ()
    """Picked, and not yet counted."""
    tries: int = 0
    cursor: str | None = None
    is_through: bool = False
    has_items: bool = False
    """The first release kept only the counts."""

    @property
    def has_work(self) -> bool:
        """One that was cancelled still finishes the turn that it had begun."""
        return self.phase is Phase.RUNNING or bool(self.batch)

    @property
    def per_turn(self) -> int:
        return _COUNTED_PER_TURN if self.dry_run else math.ceil(self.per_second)

    @property
    def next_row(self) -> int:
        """Of its items: those below it are counted. A dry run can search several times in one turn."""
        return self.matched if self.dry_run else self.turn

    @property
    def as_of(self) -> int:
        return self.started if self.filter.as_of is None else min(self.filter.as_of, self.started)

    @property
    def wanted(self) -> Filter:
        return dataclasses.replace(self.filter, as_of=self.as_of)

    def after(self, outcomes: Sequence[Outcome]) -> "Operation":
        unsure = tuple(outcome.execution for outcome in outcomes if outcome.kind == "unsure")
        counts, reasons = Counter[str](), {(known.outcome, known.reason): known for known in self.reasons}
        for execution, kind, text in outcomes:
            if kind == "done":
                counts[kind] += 1
            elif kind != "unsure":
                new = Reason("skipped" if kind == "skipped" else "failed", text[:MAX_REASON], execution)
                counts[new.outcome] += 1
                key = new.outcome, new.reason
                if key in reasons or sum(outcome == new.outcome for outcome, _ in reasons) < MAX_REASONS:
                    reason = reasons.get(key, new)
                    reasons[key] = replace(reason, count=reason.count + 1)
        return replace(
            self,
            done=self.done + counts["done"],
            skipped=self.skipped + counts["skipped"],
            failed=self.failed + counts["failed"],
            reasons=tuple(reasons.values()),
            batch=unsure,
            tries=self.tries + 1 if unsure else 0,
        )

    def without_subject(self) -> "Operation":
        """A `delete` that is over forgets the name and the labels' values by which it chose, which are data too."""
        if self.order.action is not Action.DELETE or self.has_work:
            return self
        labels = tuple((name, _ERASED) for name, _ in self.filter.labels)
        return replace(self, filter=dataclasses.replace(self.filter, name=self.filter.name and _ERASED, labels=labels))

    def closed_if_through(self, now: int) -> "Operation":
        if self.phase is Phase.RUNNING and self.is_through and not self.batch:
            return replace(self, phase=Phase.SUCCEEDED, stopped=now)
        return self
