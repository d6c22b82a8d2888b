"""The scratch state of one step, which is also the scope that the definition's expressions see."""

from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple, cast
from zlib import crc32

from msgspec.structs import replace

from stepwell.core.calls import Call
from stepwell.core.context import execution_context
from stepwell.core.derived import Token, derive
from stepwell.core.entries import AwaitingKey, AwaitingUndo, Ended, Entry, Parked, Visit, Wait
from stepwell.core.events import Event, Site, Started
from stepwell.core.execution import ROOT, Status
from stepwell.core.fan_out import FanOut, Link
from stepwell.core.labels import StateLabel
from stepwell.core.payloads import Contents, Payload, checked, pack
from stepwell.core.reviews import review_in
from stepwell.core.step_inputs import StepInputs
from stepwell.core.traces import is_in_attempt
from stepwell.language.dataflow import Conclusion, FilteringState
from stepwell.language.states import State, TaskState
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import Json


class Note(NamedTuple):
    """A history event, before it is put in Step Functions' shape."""

    type: str
    at: int
    details: dict[str, Json]


class StepContext:
    def __init__(
        self,
        inputs: StepInputs,
        head: Entry | None,
        now: int,
        *,
        recording: bool = False,
        like: Entry | None = None,
        base: str | None = None,
    ) -> None:
        """A replay is `like` the stored entry, and has the `base` of callbacks that its step had."""
        self._like = like
        self.base = base or inputs.settings.callback_base
        self.passed: list[str] = []
        self.on_arrival: Callable[[str], None] | None = None
        self._check = 0
        self._has_shown_base = False
        self.inputs = inputs
        self.head = head
        self.now = now
        self.max_bytes = inputs.record.max_bytes
        self.seq = head.seq + 1 if head else 1
        self.transitions = head.transitions if head else 0
        self.map_item: dict[str, Json] | None = None
        self.cancel: FanOut | None = None
        self.abandon: int | None = None
        self.failed_below: Site | None = None
        self.is_forced = False  # An operator is ending the visit, so no retry or hold may prolong it.
        self.is_out_of_time = False
        self.redrive = head.redrive if head else None
        self.key_sequence = head.key_sequence if head else 0
        self.undo = head.undo if head else None
        self.has_let_go = head.has_let_go if head else False
        self.labels: dict[str, StateLabel] = {}
        self.call: Call | None = None
        self.blobs: Contents = {}
        self.notes: list[Note] = []
        self.is_recording = recording
        self._link: Link | None = head.link if head else None
        self._item = head.item if head else None
        self._visit = head.visit if head else None
        self._data = head.data if head else None
        self._variables = head.variables if head else None
        # What this step has changed stays a plain value, and becomes a payload only if it reaches the entry.
        self._new_data: tuple[Json, bytes] | None = None
        self._new_variables: tuple[Json, bytes] | None = None
        self._seed_parts: tuple[object, ...] = ("entry", self.seq, self.transitions)
        self._random: Random | None = None
        if head and isinstance(start := head.first_event, Started):
            inputs.strand_inputs[inputs.strand] = start.input

    def adopt(self, start: Started) -> None:
        self._data, self._link, self._variables = start.output, start.link, start.variables
        self.transitions, self._item = start.transitions, start.item
        self.redrive, self.key_sequence = start.redrive or self.redrive, start.key_sequence
        self.undo = start.undo
        self.inputs.strand_inputs[self.inputs.strand] = start.input

    @property
    def is_root(self) -> bool:
        return self.inputs.strand == ROOT

    @property
    def lacks_key(self) -> bool:
        """Then it may begin no state."""
        return self.inputs.record.key is not None and not self.key_sequence and self.is_root

    @property
    def visit(self) -> Visit:
        assert self._visit is not None
        return self._visit

    @property
    def visit_if_any(self) -> Visit | None:
        return self._visit

    def has_undoing_children(self, wait: type[Wait]) -> bool:
        """The record comes to say so midway, so a replay goes by whether its entry did `wait` for them."""
        if self._like:
            return isinstance(self._like.wait, wait) or (wait is AwaitingUndo and self._like.has_let_go)
        return self.inputs.record.has_undoing_children

    def must_await_children(self) -> bool:
        if self.cancel or self.abandon:
            self.has_let_go |= self.has_undoing_children(AwaitingUndo)
        return self.has_let_go

    def return_to(self, visit: Visit | None, transitions: int) -> None:
        self._visit, self.transitions = visit, transitions

    def amend_visit(self, **changes: object) -> None:
        self._visit = replace(self.visit, **changes)

    def arrive_at(self, state: str, fan_out: FanOut | None = None) -> None:
        self.transitions += 1
        self.failed_below, self.is_forced, self.is_out_of_time = None, False, False
        series, index = self._next_key()
        self._visit = Visit(state, self.transitions, self.seq, self.now, fan_out=fan_out, index=index, series=series)
        if self.on_arrival:
            self.on_arrival(state)

    def _next_key(self) -> tuple[str, int]:
        if self._like and not self._like.definition:
            return "", 0
        if not self.inputs.record.run:  # It began in format 1, whose keys an uncommitted call may already have.
            return "", self.transitions
        return (self._visit.series, self._visit.index + 1) if self._visit else ("", 1)

    def renew_key(self) -> None:
        """Begin a series of idempotency keys that no call has had."""
        series, index = f"{self.inputs.strand}.{self.seq}.{self.transitions}", min(self.visit.index, 1)
        self.amend_visit(series=series, index=index, in_doubt=False, polls=0, input_digest="", callback=None)

    @property
    def state(self) -> State:
        return self.inputs.state(self.visit.state)

    @property
    def data(self) -> Json:
        """The raw input of the visited state."""
        if self._new_data:
            return self._new_data[0]
        assert self._data is not None
        return self.inputs.read(self._data)

    def parking(self) -> Parked | AwaitingKey | None:
        """Whether to stop before the state just arrived at. A replay does what the entry that it is `like` did."""
        if self.lacks_key:
            return AwaitingKey(entering=True)
        if self._like:
            wait = self._like.wait
            is_here = self._like.transitions == self.transitions
            return wait if is_here and isinstance(wait, Parked) and wait.entering else None
        record = self.inputs.record
        if record.is_paused:
            return Parked(entering=True)
        return Parked(True, record.epoch) if self.visit.state in record.control.breakpoints else None

    def replace_data(self, data: Payload) -> None:
        self._data, self._new_data = data, None

    def replace_variables(self, variables: Payload | None) -> None:
        self._variables, self._new_variables = variables, None

    def conclude(self, conclusion: Conclusion) -> None:
        """End the visit with the state's own output, and not a catcher's. Changes nothing if it raises."""
        state = cast(FilteringState, self.state)
        labels = state.labels(self.data, conclusion.output, self) if state.label_sources else {}
        self.pass_on(conclusion.output, conclusion.assigned)
        for name, value in labels.items():
            self.labels[name] = StateLabel(name, value, self.transitions, self.now)

    def pass_on(self, output: Json, assigned: Mapping[str, Json]) -> None:
        """Make `output` the next state's input. Changes nothing if it, or the variables, would be too large."""
        data, variables = self._new_data, self._new_variables
        if output is not self.data:
            data = output, self.checked_if_new(output, f"The output of {self.visit.state}")
        if assigned:
            merged = {**self.variables(), **assigned}
            variables = merged, self.checked(merged, "The set of variables")
        self._new_data, self._new_variables = data, variables

    def keep(self, value: Json, what: str) -> Payload:
        return self._pack(value, self.checked(value, what))

    def checked(self, value: Json, what: str) -> bytes:
        """A value that the step has worked out, as JSON."""
        content = checked(value, self.max_bytes, what)
        self._check = crc32(content, self._check)
        return content

    def checked_if_new(self, value: Json, what: str) -> bytes:
        """One that equals the state's input stays out of the checksum: in a replay it may be that very object."""
        return checked(value, self.max_bytes, what) if value == self.data else self.checked(value, what)

    def note(self, kind: str, at: int | None = None, **details: Json) -> None:
        if self.is_recording:
            self.notes.append(Note(kind, at or self.now, details))

    def derive(self, size: int, *parts: object) -> str:
        """A secret of this strand's."""
        return derive(self.inputs.record.seed, size, self.inputs.strand, *parts)

    def begin_attempt(self, *part: object) -> None:
        """Seed randomness from the attempt, so that a worker that takes up its call computes the same input."""
        self._seed_parts = ("attempt", self.transitions, *part)
        self._random = None

    def payloads(self) -> tuple[Payload | None, Payload | None]:
        """The data and the variables, as they now stand."""
        data = self._pack(*self._new_data) if self._new_data else self._data
        return data, self._pack(*self._new_variables) if self._new_variables else self._variables

    def entry(self, event: Event, wait: Wait) -> Entry:
        data, variables = self.payloads()
        if (trace := self.inputs.record.trace) and trace.is_sampled:
            self._note_beginnings(wait)
        return Entry(
            seq=self.seq,
            at=self.now,
            event=event,
            wait=wait,
            data=data,
            visit=None if wait == Ended(Status.SUCCEEDED) else self._visit,
            transitions=self.transitions,
            link=self._link,
            variables=variables,
            cancel=self.cancel,
            abandon=self.abandon,
            item=self._item,
            redrive=self.redrive,
            key_sequence=self.key_sequence,
            undo=self.undo,
            has_let_go=self.must_await_children(),
            labels=tuple(self.labels.values()),
            passed=tuple(self.passed),
            check=self._check,
            base=self.base if self._has_shown_base else self._base_of_attempt(),
            definition=self.inputs.record.definition,
        )

    def _note_beginnings(self, wait: Wait) -> None:
        """A span is made by the step that ends it, which has only the head to tell when it began."""
        if self._link and not self._link.since:
            self._link = replace(self._link, since=self.now)
        is_new_attempt = self.head and is_in_attempt(wait) and not is_in_attempt(self.head.wait)
        if is_new_attempt and self.visit.entered != self.now:
            self.amend_visit(attempted=self.now)

    def _base_of_attempt(self) -> str | None:
        return self.head.base if self.head and self.head.transitions == self.transitions else None

    def token(self) -> str:
        """A review's link lasts the visit, since a retry only reminds the same people."""
        per_attempt = review_in(self.state) is None
        return str(Token.issue(self.inputs.record, self.inputs.strand, self.visit, per_attempt=per_attempt))

    def callback_url(self) -> str:
        return f"{self.base}/callback/{self.token()}"

    # The rest is `language.scope.Scope`.

    def variables(self) -> Mapping[str, Json]:
        if self._new_variables:
            values: dict[str, Json] = self._new_variables[0]
            return values
        return self.inputs.read(self._variables) if self._variables else {}

    def random(self) -> Random:
        if self._random is None:
            self._random = Random(self.derive(16, *self._seed_parts))
        return self._random

    def context(self, *, with_input: bool) -> dict[str, Json]:
        context = execution_context(self.inputs, self._item, self.redrive, with_input=with_input)
        context["State"] = {"Name": self.visit.state, "EnteredTime": format_timestamp(self.visit.entered)}
        state = self.state
        if hasattr(state, "retry"):
            context["State"]["RetryCount"] = sum(self.visit.retries)
        if isinstance(state, TaskState) and state.wait_for_callback:
            self._has_shown_base = True
            context["Task"] = {"Token": self.token(), "CallbackUrl": self.callback_url()}
        if self.map_item:
            context["Map"] = {"Item": self.map_item}
        return context

    def _pack(self, value: Json, content: bytes) -> Payload:
        return pack(value, content, self.blobs, compressed=self.inputs.settings.compresses_rows)
