"""One state, tried out alone, with a record of its data at each stage. Whoever tries it supplies its work's result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from stepwell.language.dataflow import BaseState, WorkingState
from stepwell.language.errors import EXCEED_TOLERATED_FAILURE_THRESHOLD, StatesError
from stepwell.language.expressions import Expression, identity, within_limit
from stepwell.language.maps import item_context
from stepwell.language.recovery import RecoveringState
from stepwell.language.scope import Scope
from stepwell.language.states import (
    ChoiceState,
    Conclusion,
    FailState,
    MapState,
    ParallelState,
    PassState,
    State,
    SucceedState,
    TaskState,
    WaitState,
)
from stepwell.language.values import Json


class Retried(NamedTuple):
    retrier: int
    seconds: int


class Caught(NamedTuple):
    catcher: int
    conclusion: Conclusion


@dataclass
class Trial:
    """It is also the scope that the state's expressions see. Its methods raise only StatesError."""

    state: State
    raw: Json
    now: int
    max_bytes: int
    context_object: dict[str, Json]
    assigned: dict[str, Json]
    chance: Random
    stages: dict[str, Json] = field(default_factory=dict)
    """Under the names that TestState gives them."""
    _item: dict[str, Json] = field(default_factory=dict)

    def run_instant(self) -> Conclusion:
        """For a state that has no work. A Wait does not wait."""
        state = self._watched()
        if isinstance(state, FailState):
            raise state.failure(self.raw, self)
        effective = self.effective_input()
        if isinstance(state, ChoiceState):
            return self._checked(state.choose(self.raw, effective, self))
        if isinstance(state, PassState):
            effective = self.stages["result"] = state.result_for(effective, self)
            if state.parameters and not state.result:
                self.stages["afterParameters"] = effective
        elif isinstance(state, WaitState):
            state.wake_time(effective, self)
        assert isinstance(state, PassState | WaitState | SucceedState)
        return self._checked(state.conclude(self.raw, effective, self))

    def effective_input(self) -> Json:
        assert not isinstance(self.state, FailState)
        effective = self.state.effective_input(self.raw, self)
        if self._in_jsonpath:
            self.stages["afterInputPath"] = effective
        return effective

    def arguments(self, state: TaskState | ParallelState) -> Json:
        [arguments] = within_limit([state.arguments_for(self.effective_input(), self)], self)
        self.stages["afterParameters" if self._in_jsonpath else "afterArguments"] = arguments
        return arguments

    def select_items(self, state: MapState, read: list[Json] | None, failures: int) -> None:
        """`read` is what its ItemReader would give, if that is known."""
        effective = self.effective_input()
        tolerance = state.tolerance_for(effective, self)
        settings = {
            "maxConcurrency": state.max_concurrency_for(effective, self),
            "toleratedFailureCount": tolerance.failures,
            "toleratedFailurePercentage": tolerance.percentage,
        }
        self.stages |= {name: value for name, value in settings.items() if value is not None}
        if state.item_reader is None:
            items = state.items_for(effective, self)
            if self._in_jsonpath:
                self.stages["afterItemsPath"] = items
        elif read is None:
            return
        else:
            items = read[: state.item_reader.max_items_for(effective, self)]
        selected = within_limit((self._select(state, effective, *numbered) for numbered in enumerate(items)), self)
        self.stages["afterItemSelector"] = selected
        if state.item_batcher:
            batches = state.item_batcher.batches_for(effective, selected, self)
            self.stages["afterItemBatcher"] = within_limit(batches, self)
        if failures > tolerance.of(len(items)):
            raise StatesError(EXCEED_TOLERATED_FAILURE_THRESHOLD, f"{failures} of {len(items)} items failed.")

    def conclude(self, result: Json) -> Conclusion:
        state = self._watched()
        assert isinstance(state, WorkingState)
        self.stages["result"] = result
        return self._checked(state.conclude(self.raw, result, self))

    def recover(self, error: StatesError, retries_so_far: int) -> Retried | Caught:
        """Raises the error again if nothing handles it."""
        if isinstance(state := self.state, RecoveringState):
            position = next((n for n, retrier in enumerate(state.retry) if retrier.matches(error)), None)
            if position is not None and retries_so_far < state.retry[position].max_attempts:
                return Retried(position, state.retry[position].delay_ms(retries_so_far, self) // 1000)
            for position, catcher in enumerate(state.catch):
                if catcher.matches(error):
                    output = {"Error": error.error, "Cause": error.cause}
                    return Caught(position, self._checked(catcher.conclude(self.raw, output, self)))
        raise error

    @property
    def _in_jsonpath(self) -> bool:
        return self.state.query_language == "JSONPath"

    def _select(self, state: MapState, effective: Json, index: int, item: Json) -> Json:
        self._item = {"Map": {"Item": item_context(index, item)}}
        try:
            return state.item_input(effective, item, self)
        finally:
            self._item = {}

    def _watched(self) -> BaseState:
        """The state, noting what passes through it. Working a stage out again could draw another random number."""
        state, watching = self.state, dict[str, Expression]()
        if self._in_jsonpath and isinstance(state, WorkingState):
            selector = state.result_selector or identity
            watching["result_selector"] = lambda data, scope: self._note("afterResultSelector", selector(data, scope))
        if self._in_jsonpath and isinstance(state, WorkingState | PassState):
            output_path = state.output_path

            def after_result_path(data: Json, scope: Scope) -> Json:
                return output_path(self._note("afterResultPath", data), scope)

            watching["output_path"] = after_result_path
        return state.model_copy(update=watching)

    def _note(self, stage: str, value: Json) -> Json:
        self.stages[stage] = value
        return value

    def _checked(self, conclusion: Conclusion) -> Conclusion:
        within_limit([conclusion.output], self)
        within_limit(conclusion.assigned.values(), self)
        self.assigned = self.assigned | conclusion.assigned
        return conclusion

    # The rest is `Scope`.

    def context(self, *, with_input: bool) -> dict[str, Json]:
        return self.context_object | self._item

    def variables(self) -> Mapping[str, Json]:
        return self.assigned

    def random(self) -> Random:
        return self.chance
