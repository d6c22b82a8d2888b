"""What a schedule has still to start, and what it does next. Nothing here reads or writes."""

from collections.abc import Iterator
from itertools import islice, takewhile

from msgspec.structs import replace

from stepwell.core.formats import Record
from stepwell.features.triggers.registry import Registered
from stepwell.features.triggers.trigger import Overlap, Schedule

_STARTS_AT_ONCE = 50
# The latest time is not missed if it is this late, whatever `catch_up_seconds` says.
_LATE_MS = 60_000
# An agenda that is this far ahead was written by a clock that has since been set back.
AHEAD_MS = 3_600_000


class Stretch(Record, frozen=True):
    """The times above `after`, up to `until`, are due."""

    after: int
    until: int
    overlap: Overlap | None = None
    """Set for a backfill."""


class Running(Record, frozen=True):
    execution: str
    redrives: int = 0
    expected_until: int = 0
    """A request is about to start or redrive it."""


class Agenda(Record, frozen=True):
    made: int = 0
    seen: int = 0
    """Every time up to here has been started, skipped, missed or put in `due`."""
    due: tuple[Stretch, ...] = ()
    starting: tuple[int, ...] = ()
    is_exclusive: bool = False
    """What is in `starting` is to be remembered in `running`."""
    running: tuple[Running, ...] = ()
    tick: int = 0
    ticker: str = ""
    """The first message to come for the latest due time, which alone sets the next timer."""
    started: int = 0
    skipped: int = 0
    refused: int = 0
    last: int | None = None
    last_execution: str | None = None
    error: str | None = None
    """Why the latest start was refused."""


def times_in(schedule: Schedule, stretch: Stretch) -> Iterator[int]:
    return takewhile(lambda due: due <= stretch.until, schedule.times(stretch.after))


def current(agenda: Agenda | None, registered: Registered) -> Agenda:
    """What was due under other times is dropped."""
    agenda = agenda or Agenda()
    if agenda.made != registered.made:
        agenda = replace(agenda, made=registered.made, seen=0, due=())
    return replace(agenda, seen=max(agenda.seen, registered.armed))


def with_due_times(agenda: Agenda, schedule: Schedule, now: int) -> Agenda:
    if agenda.seen > now + AHEAD_MS:
        return replace(agenda, seen=now)
    if (first := next(schedule.times(agenda.seen), now + 1)) > now:
        return agenda
    recent = list(times_in(schedule, Stretch(max(agenda.seen, now - _LATE_MS), now)))
    earliest = min([now - schedule.catch_up_seconds * 1000, *recent[-1:]])
    # If no time was missed, it joins the stretch before it, so a long queue does not make the row large.
    after = agenda.seen if first >= earliest else earliest - 1
    due = [*agenda.due, Stretch(after, now)]
    for position, earlier in enumerate(agenda.due):
        if earlier.overlap is None and earlier.until == after:
            due[position] = replace(earlier, until=due.pop().until)
    return replace(agenda, seen=now, due=tuple(due))


def with_next_starts(agenda: Agenda, schedule: Schedule, *, is_paused: bool) -> Agenda:
    """`running` must be up to date, and nothing may be starting."""
    left = []
    # Oldest first, or a queue that never empties would keep a backfill waiting for ever.
    for stretch in sorted(agenda.due, key=lambda stretch: stretch.after):
        overlap, times = stretch.overlap or schedule.overlap, times_in(schedule, stretch)
        if agenda.starting or (is_paused and not stretch.overlap) or (agenda.running and overlap == "queue"):
            left.append(stretch)
        elif agenda.running and overlap == "skip":
            agenda = replace(agenda, skipped=agenda.skipped + sum(1 for _ in times))
        elif overlap == "skip" and not stretch.overlap and (missed := list(times)):  # The newest is worth the most.
            skipped = agenda.skipped + len(missed) - 1
            agenda = replace(agenda, starting=(missed[-1],), is_exclusive=True, skipped=skipped)
        elif starting := tuple(islice(times, _STARTS_AT_ONCE if overlap == "allow" else 1)):
            is_exclusive = overlap != "allow"
            agenda = replace(agenda, starting=starting, is_exclusive=is_exclusive)
            left += [replace(stretch, after=starting[-1])] if next(times, None) else []
    return replace(agenda, due=tuple(left))
