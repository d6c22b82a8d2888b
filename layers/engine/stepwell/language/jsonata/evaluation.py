"""One run of an expression: the library's evaluator, held to a budget and given its scope."""

import math
from collections.abc import Callable, Container, Mapping
from random import Random
from typing import Any, TypeVar

from stepwell.language import progress
from stepwell.language.errors import QUERY_EVALUATION_ERROR, NothingThere
from stepwell.language.jsonata.budget import MAX_CALL_DEPTH, MAX_SEQUENCE, MAX_STEPS, Budget, OverBudget
from stepwell.language.jsonata.callables import Function, Unchecked, is_function
from stepwell.language.jsonata.conversion import checked, from_library, to_library
from stepwell.language.jsonata.functions import FUNCTIONS
from stepwell.language.jsonata.library import Functions, JException, Jsonata, Parser, Utils
from stepwell.language.jsonata.operators import OPERATORS
from stepwell.language.jsonata.transforms import transformer
from stepwell.language.scope import Scope
from stepwell.language.values import Json, readable

_T = TypeVar("_T")
_UNSET = object()
_STEPS_PER_CHECK = 64
_PARSER = Parser()  # The library's nodes need one to belong to. It parses nothing.

# Nodes whose result may be new data, and not just a part of what was there.
_BUILDERS = frozenset({"unary", "binary", "function", "apply", "descendant"})


class ScopeFailed(BaseException):
    """Carries a Scope's exception past the library, which catches and rewrites any Exception."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Evaluation(Jsonata):  # type: ignore[misc]
    def __init__(self, scope: Scope, callees: Container[int], plain_paths: Mapping[int, tuple[str, ...]]) -> None:
        # The library's constructor parses an expression and reads the clock, so it is not called.
        self.parser = _PARSER
        self.environment = Jsonata.Frame(None)
        self.input = None
        self.budget = Budget(scope.max_bytes)
        self._scope = scope
        self._callees = callees
        self._plain_paths = plain_paths
        self._variables: dict[str, Json] = {}
        self._depth = 0

    def run(self, tree: Any, states: dict[str, Json]) -> Json:
        self.environment.bind("states", to_library(states))
        # The library's higher-order functions find the evaluator, and its sequences their limit, through the thread.
        Jsonata.CURRENT.jsonata = self
        previous_limit = Utils.set_max_sequence_length(MAX_SEQUENCE)
        try:
            result = self.eval(tree, None, self.environment)
        finally:
            Utils.set_max_sequence_length(previous_limit)
            del Jsonata.CURRENT.jsonata
        if result is None:
            raise NothingThere(QUERY_EVALUATION_ERROR)
        self.budget.allow(self.budget.weigh(result))
        return from_library(result)

    def now(self) -> int:
        return _from_scope(lambda: self._scope.now)

    def random(self) -> Random:
        return _from_scope(self._scope.random)

    def invoke(self, function: Any, *args: Json) -> Json:
        return self.apply(function, list(args), None, self.environment)

    def eval(self, expr: Any, input: Any, environment: Any) -> Any:
        budget = self.budget
        if not budget.steps % _STEPS_PER_CHECK:
            progress.check()
        budget.steps += 1
        self._depth += 1
        if budget.steps > MAX_STEPS:
            raise OverBudget(f"It takes more than {MAX_STEPS} steps.")
        if self._depth > MAX_CALL_DEPTH:
            raise OverBudget(f"It goes more than {MAX_CALL_DEPTH} levels deep.")
        result = _EVALUATORS[expr.type](self, expr, input, environment)
        for stage in expr.predicate or ():
            result = self.evaluate_filter(stage.expr, result, environment)
        if expr.group is not None and expr.type != "path":
            result = self.evaluate_group_expression(expr.group, result, environment)
        self._depth -= 1
        return self._settle(expr, result) if isinstance(result, (str, list, dict)) else result

    def _settle(self, expr: Any, result: Any) -> Any:
        """Unwrap a sequence of one or none, and account for the result."""
        if isinstance(result, Utils.JList) and result.sequence and not result.tuple_stream:
            result.keep_singleton |= expr.keep_array
            if len(result) <= (0 if result.keep_singleton else 1):
                result = result[0] if result else None
        if expr.type in _BUILDERS or expr.group is not None or isinstance(result, Utils.JList):
            self.budget.admit(result)
        if isinstance(result, list):
            self.budget.handle(len(result))  # whatever asked for it may scan it, if only to see whether it is true
        return result

    def evaluate_variable(self, expr: Any, input: Any, environment: Any) -> Any:
        """A name is the expression's own, or else the workflow's, or else a function's."""
        name = expr.value
        if not name:
            return input
        while environment is not None:
            if name in environment.bindings:
                return environment.bindings[name]
            environment = environment.parent
        if name == "$" or id(expr) in self._callees:
            return FUNCTIONS.get(name)
        if name not in self._variables:
            found = _from_scope(lambda: self._scope.variables().get(name, _UNSET))
            self._variables[name] = FUNCTIONS.get(name) if found is _UNSET else to_library(found)
        return self._variables[name]

    def evaluate_path(self, expr: Any, input: Any, environment: Any) -> Any:
        """Most paths are only keys of objects, and need none of the library's sequences."""
        if (keys := self._plain_paths.get(id(expr))) is None:
            return super().evaluate_path(expr, input, environment)
        first = expr.steps[0]
        value = self.evaluate_variable(first, input, environment) if first.type == "variable" else input
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list):
                return super().evaluate_path(expr, input, environment)
            else:
                return None
        return super().evaluate_path(expr, input, environment) if isinstance(value, Utils.JList) else value

    def evaluate_name(self, expr: Any, input: Any, environment: Any) -> Any:
        if isinstance(input, dict):
            return input.get(expr.value)
        if isinstance(input, list):
            self.budget.read(input, deeply=False)
        return super().evaluate_name(expr, input, environment)

    def evaluate_wildcard(self, expr: Any, input: Any, environment: Any) -> Any:
        self.budget.read(input, deeply=False)
        members = list(input.values()) if isinstance(input, dict) else input if isinstance(input, list) else []
        result = Utils.create_sequence_from_iter(self.flatten(members, None))
        result.sequence = not any(isinstance(member, list) for member in members)
        return result

    def evaluate_binary(self, expr: Any, input: Any, environment: Any) -> Any:
        left, symbol = self.eval(expr.lhs, input, environment), expr.value
        if symbol == "and":
            return _is_true(left) and _is_true(self.eval(expr.rhs, input, environment))
        if symbol == "or":
            return _is_true(left) or _is_true(self.eval(expr.rhs, input, environment))
        return OPERATORS[symbol](self.budget, left, symbol, self.eval(expr.rhs, input, environment))

    def evaluate_unary(self, expr: Any, input: Any, environment: Any) -> Any:
        if expr.value != "-":
            return super().evaluate_unary(expr, input, environment)
        value = self.eval(expr.expression, input, environment)
        if value is not None and not Utils.is_numeric(value):
            raise ValueError("D1002: Only a number can be negated.")
        return None if value is None else readable(0 - value)

    def evaluate_filter(self, predicate: Any, input: Any, environment: Any) -> Any:
        items = input if isinstance(input, list) else [] if input is None else [input]
        results = Utils.create_sequence()
        results.tuple_stream = of_tuples = _is_tuple_stream(input)
        if predicate.type == "number":
            index = math.floor(predicate.value)
            item = items[index] if -len(items) <= index < len(items) else None
            if isinstance(item, list):
                return item
            results.extend([] if item is None else [item])
            return results
        for index, item in enumerate(items):
            verdict = self.eval(predicate, *self._context(item, environment, of_tuples))
            if verdict is True:
                results.append(item)
            elif verdict is not False:
                results.extend([item] * _times_selected(verdict, index, len(items)))
        return results

    def evaluate_sort_expression(self, expr: Any, input: Any, environment: Any) -> Any:
        result = super().evaluate_sort_expression(expr, input, environment)
        if _is_tuple_stream(input):  # The library forgets it, and a filter or a grouping then sees no fields.
            result = Utils.create_sequence_from_iter(result)
            result.tuple_stream = True
        return result

    def evaluate_group_expression(self, expr: Any, input: Any, environment: Any) -> Any:
        """The library's adds a member to an empty array that it is given, and copies a group for each new member."""
        of_tuples = _is_tuple_stream(input)
        items = input if isinstance(input, list) else [input]
        groups: dict[str, tuple[Any, list[Json]]] = {}
        for item in items if items or of_tuples else [None]:
            context = self._context(item, environment, of_tuples)
            for key_expr, value_expr in expr.lhs_object:
                if (key := self.eval(key_expr, *context)) is None:
                    continue
                if not isinstance(key, str):
                    raise ValueError(f"T1003: A key must be a string, and this is of type {Functions.type(key)}.")
                owner, members = groups.setdefault(key, (value_expr, []))
                if owner is not value_expr:
                    raise JException("D1009", -1, key)
                members.append(item)
        result = {}
        for key, (value_expr, members) in groups.items():
            merged = (
                {name: _joined([m[name] for m in members]) for name in members[0]} if of_tuples else _joined(members)
            )
            if (value := self.eval(value_expr, *self._context(merged, environment, of_tuples))) is not None:
                result[key] = value
        return result

    def _context(self, item: Any, environment: Any, is_tuple: bool) -> tuple[Any, Any]:
        """A tuple holds an item, under `@`, with the variables that `@` and `#` have bound on the way to it."""
        return (item["@"], self.create_frame_from_tuple(environment, item)) if is_tuple else (item, environment)

    def apply_inner(self, proc: Any, args: list[Json], input: Any, environment: Any) -> Any:
        if isinstance(proc, Function):
            return proc.call(input, args)
        if not is_function(proc):
            raise JException("T1006", -1)
        if proc.signature is not None:
            args = proc.signature.validate(args, input)
        # A parameter with no argument is undefined, and hides a variable of the same name.
        frame = Jsonata.Frame(proc.environment)
        for index, parameter in enumerate(proc.arguments):
            frame.bindings[parameter.value] = args[index] if index < len(args) else None
        return self.eval(proc.body, proc.input, frame)

    def partial_apply_native_function(self, native: Function, args: list[Any]) -> Function:
        def complete(run: Evaluation, *given: Json) -> Json:
            remaining = iter(given)
            return run.invoke(native, *(next(remaining, None) if _is_gap(arg) else arg for arg in args))

        return Function(Unchecked(sum(map(_is_gap, args))), complete)


_EVALUATORS: dict[str, Callable[[Evaluation, Any, Any, Any], Any]] = {
    **dict.fromkeys(("string", "number", "value", "regex"), lambda run, expr, *_: run.evaluate_literal(expr)),
    "apply": Evaluation.evaluate_apply_expression,
    "binary": Evaluation.evaluate_binary,
    "bind": Evaluation.evaluate_bind_expression,
    "block": Evaluation.evaluate_block,
    "condition": Evaluation.evaluate_condition,
    "descendant": lambda run, expr, input, frame: run.evaluate_descendants(expr, input),
    "function": lambda run, expr, input, frame: run.evaluate_function(expr, input, frame, Utils.NONE),
    "lambda": Evaluation.evaluate_lambda,
    "name": Evaluation.evaluate_name,
    "parent": lambda run, expr, input, frame: frame.lookup(expr.slot.label),
    "partial": Evaluation.evaluate_partial_application,
    "path": Evaluation.evaluate_path,
    "transform": lambda run, expr, input, frame: transformer(expr, frame),
    "unary": Evaluation.evaluate_unary,
    "variable": Evaluation.evaluate_variable,
    "wildcard": Evaluation.evaluate_wildcard,
}


def _is_true(value: Json) -> bool:
    return value if type(value) is bool else bool(Functions.to_boolean(value))


def _is_tuple_stream(value: Json) -> bool:
    return isinstance(value, Utils.JList) and bool(value.tuple_stream)


def _is_gap(argument: Any) -> bool:
    return isinstance(argument, Parser.Symbol) and bool(argument.type == "operator")


def _times_selected(verdict: Json, index: int, count: int) -> int:
    """A filter gives a position, an array of positions, or else a truth."""
    positions = verdict if isinstance(verdict, list) else [verdict]
    if not Utils.is_array_of_numbers(positions):
        return int(_is_true(verdict))
    return sum(math.floor(position) in (index, index - count) for position in checked(positions, len(positions)))


def _joined(values: list[Json]) -> Json:
    """What `$append` would make of them."""
    if len(values) == 1:
        return values[0]
    joined = Utils.BoundedJList()
    for value in values:
        joined.extend(value if isinstance(value, list) else [] if value is None else [value])
    return joined


def _from_scope(ask: Callable[[], _T]) -> _T:
    try:
        return ask()
    except Exception as error:
        raise ScopeFailed(error) from None
