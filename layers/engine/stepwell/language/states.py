"""The states. Their methods hide which query language a state is in, and raise only StatesError.

`raw` is a state's input as it arrived, and `eff` what `effective_input` made of it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, ClassVar, Literal, NamedTuple, TypeAlias

from pydantic import Field, PlainValidator, ValidationInfo

from stepwell.language.checks import NOT_EMPTY, check
from stepwell.language.dataflow import BaseState, Conclusion, FilteringState, OnwardState, place
from stepwell.language.errors import NO_CHOICE_MATCHED, StatesError
from stepwell.language.expressions import Outcome, constant
from stepwell.language.faults import Faults, as_object, must_be
from stepwell.language.fields import (
    DELAY,
    MAX_NAME_LENGTH,
    STRING,
    TIMESTAMP,
    WHOLE_INPUT,
    Assignments,
    Destination,
    Duration,
    DurationPath,
    ObjectTemplate,
    Seconds,
    Setting,
    Template,
    evaluate,
)
from stepwell.language.maps import MapState
from stepwell.language.models import Clause, Model, language_of
from stepwell.language.recovery import RecoveringState
from stepwell.language.resources import parse_resource
from stepwell.language.rules import Rule, compile_rule
from stepwell.language.scope import Scope
from stepwell.language.values import Json

__all__ = [
    "STATE_TYPES",
    "ChoiceState",
    "Conclusion",
    "FailState",
    "MapState",
    "ParallelState",
    "PassState",
    "Poll",
    "State",
    "SucceedState",
    "TaskState",
    "WaitState",
]


def _rule(raw: Json, info: ValidationInfo) -> Rule:
    return compile_rule(raw, language_of(info))


def _service_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(must_be(f"a service's name, of 1 to {MAX_NAME_LENGTH} characters", name))


class Poll(Clause):
    interval_seconds: Seconds
    until: Annotated[Rule, PlainValidator(_rule)]

    def is_done(self, raw: Json, result: Json, scope: Scope) -> bool:
        """The rule reads the result: as `$`, or in JSONata as `$states.result`."""
        return self.until(Outcome(raw, "result", result) if self._in_jsonata else result, scope)


class TaskState(RecoveringState):
    settings = ("TimeoutSeconds", "HeartbeatSeconds", "DeadlineSeconds")

    type: Literal["Task"]
    resource: str
    parameters: Template = None
    arguments: Template = None
    credentials: ObjectTemplate = None
    timeout_seconds: Duration = None
    timeout_seconds_path: DurationPath = None
    heartbeat_seconds: Duration = None
    heartbeat_seconds_path: DurationPath = None
    deadline_seconds: Duration = None
    deadline_seconds_path: DurationPath = None
    asks_for_callback: bool = Field(False, alias="WaitForCallback")
    poll: Poll | None = None
    undo: Json = None
    """It is checked, and stored, as a state of its own."""
    stated_service: Annotated[str, check(_service_name)] | None = Field(None, alias="Service")

    @cached_property
    def service(self) -> str | None:
        """Whose policy its calls are made under."""
        return self.stated_service or parse_resource(self.resource).policy

    @cached_property
    def wait_for_callback(self) -> bool:
        return self.asks_for_callback or parse_resource(self.resource).waits_for_token

    def arguments_for(self, eff: Json, scope: Scope) -> Json:
        return evaluate(self.parameters or self.arguments, eff, scope, eff)

    def deadline_for(self, raw: Json, scope: Scope) -> int | None:
        stated = self.deadline_seconds or self.deadline_seconds_path
        seconds: int | None = stated(self.effective_input(raw, scope), scope) if stated else None
        return seconds

    def timeout_for(self, eff: Json, scope: Scope) -> int | None:
        seconds: int | None = evaluate(self.timeout_seconds or self.timeout_seconds_path, eff, scope)
        return seconds

    def heartbeat_for(self, eff: Json, scope: Scope) -> int | None:
        seconds: int | None = evaluate(self.heartbeat_seconds or self.heartbeat_seconds_path, eff, scope)
        return seconds

    def credentials_for(self, eff: Json, scope: Scope) -> Json | None:
        return evaluate(self.credentials, eff, scope)


class PassState(OnwardState):
    type: Literal["Pass"]
    result: Annotated[Setting, PlainValidator(constant)] = None
    parameters: Template = None
    result_path: Destination = WHOLE_INPUT

    def result_for(self, eff: Json, scope: Scope) -> Json:
        return evaluate(self.result or self.parameters, eff, scope, eff)

    def conclude(self, raw: Json, result: Json, scope: Scope) -> Conclusion:
        assigned = evaluate(self.assign, result, scope, {})
        return Conclusion(self._output_of(place(result, self.result_path, raw), scope), assigned, self.next)


class _Exit(Model):
    """Where a Choice rule leads, and with what."""

    next: str
    assign: Assignments = None
    output: Template = None


class _Choice(NamedTuple):
    rule: Rule
    exit: _Exit


def _choice(raw: Json, info: ValidationInfo) -> _Choice:
    raw = as_object(raw)
    leaving = {name: raw[name] for name in ("Next", "Assign", "Output") if name in raw}
    faults = Faults()
    with faults.at():
        rule = _rule({name: value for name, value in raw.items() if name not in leaving}, info)
    with faults.at():
        way_out = _Exit.model_validate(leaving, context=info.context)
    faults.raise_any()
    return _Choice(rule, way_out)


class ChoiceState(FilteringState):
    next: ClassVar[None] = None

    type: Literal["Choice"]
    choices: Annotated[list[Annotated[_Choice, PlainValidator(_choice)]], NOT_EMPTY]
    default: str | None = None
    assign: Assignments = None

    def choose(self, raw: Json, eff: Json, scope: Scope) -> Conclusion:
        """The state's own Assign and Output apply only when it takes the Default."""
        for rule, way_out in self.choices:
            if rule(eff, scope):
                return self._leave_by(way_out, eff, scope)
        if self.default is None:
            raise StatesError(NO_CHOICE_MATCHED, "No rule of the Choice state matched, and it has no Default.")
        return self.leave_for(self.default, eff, scope, by_default=True)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (*(way_out.next for _, way_out in self.choices), self.default))))

    def leave_for(self, target: str, eff: Json, scope: Scope, *, by_default: bool = False) -> Conclusion:
        """As if the first rule that leads to `target` had matched."""
        ways_out = () if by_default else (way_out for _, way_out in self.choices if way_out.next == target)
        if way_out := next(iter(ways_out), None):
            return self._leave_by(way_out, eff, scope)
        assigned = evaluate(self.assign, eff, scope, {})
        return Conclusion(self._output_of(eff, scope), assigned, target)

    def _leave_by(self, way_out: _Exit, eff: Json, scope: Scope) -> Conclusion:
        assigned = evaluate(way_out.assign, eff, scope, {})
        return Conclusion((way_out.output or self.output_path)(eff, scope), assigned, way_out.next)


class WaitState(OnwardState):
    exactly_one = (("Seconds", "SecondsPath", "Timestamp", "TimestampPath"),)

    type: Literal["Wait"]
    seconds: Annotated[Setting, PlainValidator(DELAY.setting)] = None
    seconds_path: Annotated[Setting, PlainValidator(DELAY.path)] = None
    timestamp: Annotated[Setting, PlainValidator(TIMESTAMP.setting)] = None
    timestamp_path: Annotated[Setting, PlainValidator(TIMESTAMP.path)] = None

    def wake_time(self, eff: Json, scope: Scope) -> int:
        """Milliseconds since the epoch. A timestamp may lie in the past."""
        if seconds := self.seconds or self.seconds_path:
            return scope.now + 1000 * int(seconds(eff, scope))
        return int(evaluate(self.timestamp or self.timestamp_path, eff, scope))

    def conclude(self, raw: Json, eff: Json, scope: Scope) -> Conclusion:
        assigned = evaluate(self.assign, eff, scope, {})
        return Conclusion(self._output_of(eff, scope), assigned, self.next)


class SucceedState(FilteringState):
    next: ClassVar[None] = None

    type: Literal["Succeed"]

    def conclude(self, raw: Json, eff: Json, scope: Scope) -> Conclusion:
        return Conclusion(self._output_of(eff, scope), {}, None)


class FailState(BaseState):
    settings = ("Error", "Cause")
    next: ClassVar[None] = None

    type: Literal["Fail"]
    error: Annotated[Setting, PlainValidator(STRING.setting)] = None
    error_path: Annotated[Setting, PlainValidator(STRING.path_or_call)] = None
    cause: Annotated[Setting, PlainValidator(STRING.setting)] = None
    cause_path: Annotated[Setting, PlainValidator(STRING.path_or_call)] = None

    def failure(self, raw: Json, scope: Scope) -> StatesError:
        error = evaluate(self.error or self.error_path, raw, scope)
        return StatesError(error, evaluate(self.cause or self.cause_path, raw, scope))


class Branch(Model):
    start_at: str


class ParallelState(RecoveringState):
    type: Literal["Parallel"]
    branches: Annotated[list[Branch], NOT_EMPTY]
    parameters: Template = None
    arguments: Template = None

    @cached_property
    def branch_starts(self) -> Sequence[str]:
        return tuple(branch.start_at for branch in self.branches)

    def arguments_for(self, eff: Json, scope: Scope) -> Json:
        return evaluate(self.parameters or self.arguments, eff, scope, eff)


State: TypeAlias = TaskState | PassState | ChoiceState | WaitState | SucceedState | FailState | ParallelState | MapState

STATE_TYPES: dict[str, type[State]] = {
    "Task": TaskState,
    "Pass": PassState,
    "Choice": ChoiceState,
    "Wait": WaitState,
    "Succeed": SucceedState,
    "Fail": FailState,
    "Parallel": ParallelState,
    "Map": MapState,
}
