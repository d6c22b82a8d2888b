"""A policy's `reply_schema`, checked by the jsonschema library in bounded time. Import it only where one is used.

The library has no limits of its own. So each keyword is charged steps for its work, and those that could run for long
between two charges, in a regular expression or over every pair of items, are replaced.
"""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import jsonschema
from jsonschema.exceptions import SchemaError, ValidationError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from stepwell.language import progress
from stepwell.language.patterns import Pattern
from stepwell.language.values import Json

MAX_SCHEMA_BYTES = 32 * 1024
MAX_STEPS = 300_000
_STEP_SECONDS = 5e-6
_MAX_DEPTH = 150
_SHOWN_CHARACTERS = 400
_DRAFTS: dict[str, Any] = {
    "json-schema.org/draft/2020-12/schema": jsonschema.Draft202012Validator,
    "json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
    "json-schema.org/draft-07/schema": jsonschema.Draft7Validator,
    "json-schema.org/draft-06/schema": jsonschema.Draft6Validator,
    "json-schema.org/draft-04/schema": jsonschema.Draft4Validator,
}

Schema = dict[str, Any]
Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Json, Schema], Errors | None]

_pattern = lru_cache(maxsize=1024)(Pattern)


@dataclass
class _Budget(progress.Progress):
    steps: int
    depth: int = 0

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TimeoutError

    def time_limits(self, seconds: float) -> Iterator[float]:
        """A regular expression cannot count its steps, so it pays beforehand for ever longer tries."""
        steps = 4
        while steps <= self.steps:
            self.spend(steps)
            yield steps * _STEP_SECONDS
            steps *= 4


_budget: ContextVar[_Budget] = ContextVar("budget")


def fault_in(reply: Json, schema: Schema) -> str | None:
    """Where and how the reply first breaks the schema. One that cannot be checked is not taken to be good."""
    try:
        error = _first_error(reply, schema)
    except TimeoutError:
        return f"$: it could not be checked within {MAX_STEPS:,} steps"
    except RecursionError:
        return "$: it, or the schema, is nested too deeply to be checked"
    except ArithmeticError:
        return "$: it holds a number that is too large to be checked"
    except Exception as failure:  # The library fails on some valid schemas. Making the call again would not help.
        return f"$: it could not be checked, since the library failed on the schema with {_shown(failure)}"
    return _described(error) if error else None


def check_schema(schema: Schema) -> None:
    """Raises ValueError."""
    if len(json.dumps(schema, ensure_ascii=False, separators=(",", ":")).encode()) > MAX_SCHEMA_BYTES:
        raise ValueError(f"a schema may have up to {MAX_SCHEMA_BYTES:,} bytes")
    try:
        keywords: set[str] = set()
        for part in _parts(_without_draft(schema), _draft_of(schema)):
            keywords.update(part)
            for source in [part.get("pattern", ""), *part.get("patternProperties", ())]:
                _pattern(source)
        if "$schema" in keywords:  # The library would go on with a validator that has no limits.
            raise ValueError("write $schema only at the top of the schema")
        if {"patternProperties", "unevaluatedProperties"} <= keywords:
            raise ValueError("beside patternProperties, write additionalProperties in place of unevaluatedProperties")
        _first_error({}, schema)
    except SchemaError as error:
        raise ValueError(f"this is no JSON Schema, at {_described(error)}") from None
    except (RecursionError, TimeoutError):
        raise ValueError("the schema is nested too deeply, or its $refs lead round in a circle") from None
    except ValueError:
        raise
    except Exception as failure:
        raise ValueError(f"the library cannot use this schema, and fails with {_shown(failure)}") from None


def _parts(schema: Schema, draft: Any) -> Iterator[Schema]:
    """Every schema that a check could come to, each of them valid."""
    draft.check_schema(schema, format_checker=None)
    specification = specification_with(draft.ID_OF(draft.META_SCHEMA))
    pending: list[tuple[Any, Any]] = [(schema, Registry().resolver_with_root(specification.create_resource(schema)))]
    references: list[tuple[Any, Any]] = []
    seen: set[int] = set()
    while pending or references:
        if not pending:  # Last, so that only a target under some unknown keyword is yet to be checked.
            part, resolver = _target(*references.pop())
            if id(part) not in seen:
                draft.check_schema(part, format_checker=None)
        else:
            part, resolver = pending.pop()
        if isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            yield part
            references += [(part[name], resolver) for name in ("$ref", "$dynamicRef") if name in part]
            # The library leaves out all the `dependencies` unless the first of them is a schema.
            dependencies = part.get("dependencies", {}).values() if "dependencies" in draft.VALIDATORS else ()
            inner = [each for each in (*specification.subresources_of(part), *dependencies) if isinstance(each, dict)]
            pending += [(each, resolver.in_subresource(specification.create_resource(each))) for each in inner]


def _target(reference: Any, resolver: Any) -> tuple[Any, Any]:
    try:
        found = resolver.lookup(reference)
    except (Unresolvable, ValueError, TypeError, AttributeError):
        shown = _clipped(repr(reference))
        raise ValueError(f"the $ref {shown} is not in this schema, and none is fetched; put it under $defs") from None
    return found.contents, found.resolver


def _draft_of(schema: Schema) -> Any:
    name = str(schema.get("$schema", next(iter(_DRAFTS)))).rpartition("://")[2].rstrip("#")
    if name not in _DRAFTS:
        raise ValueError("$schema must name the draft 4, 6, 7, 2019-09 or 2020-12, or be left out")
    return _DRAFTS[name]


def _without_draft(schema: Schema) -> Schema:
    return {name: value for name, value in schema.items() if name != "$schema"}


def _first_error(reply: Json, schema: Schema) -> ValidationError | None:
    # Given a registry, the library fetches nothing.
    validator = _limited(_draft_of(schema))(_without_draft(schema), registry=Registry())
    _budget.set(budget := _Budget(MAX_STEPS))
    earlier = progress.current.set(budget)
    try:
        first = next(validator.iter_errors(reply), None)
    finally:
        progress.current.reset(earlier)
    return first and best_match([first])


def _described(error: ValidationError | SchemaError) -> str:
    return f"{_clipped(error.json_path)}: {_clipped(error.message)}"


def _shown(failure: Exception) -> str:
    return _clipped(f"{type(failure).__name__}: {failure}")


def _clipped(text: str) -> str:
    """In the middle, since a message begins with the value and ends with the rule."""
    half = _SHOWN_CHARACTERS // 2
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:half]}…{text[-half:]}"


@cache
def _limited(draft: Any) -> Any:
    keywords = draft.VALIDATORS | {
        "pattern": _matching,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "uniqueItems": _unique_items,
    }
    extend: Any = jsonschema.validators.extend
    return extend(draft, {name: _budgeted(keyword) for name, keyword in keywords.items()})


def _breadth(value: Json) -> int:
    return len(value) if isinstance(value, dict | list) else 0


def _budgeted(keyword: Keyword) -> Keyword:
    def check(validator: Any, rule: Any, value: Json, schema: Schema) -> Errors:
        budget = _budget.get()
        budget.spend(1 + (_breadth(rule) + _breadth(value)) // 8)
        if budget.depth >= _MAX_DEPTH:  # Python's own limit may strike inside an extension, which then panics.
            raise RecursionError
        budget.depth += 1
        try:
            for error in keyword(validator, rule, value, schema) or ():
                budget.spend(1 + len(error.message) // 200)
                yield error
        finally:
            budget.depth -= 1

    return check


def _matches(source: str, text: str) -> bool:
    return _pattern(source).search(text) is not None


def _matching(validator: Any, source: str, value: Json, schema: Schema) -> Errors:
    if isinstance(value, str) and not _matches(source, value):
        yield ValidationError(f"{value!r} does not match {source!r}")


def _pattern_properties(validator: Any, rules: Schema, value: Json, schema: Schema) -> Errors:
    for source, rule in rules.items() if isinstance(value, dict) else ():
        for name in value:
            if _matches(source, name):
                yield from validator.descend(value[name], rule, path=name, schema_path=source)


def _additional_properties(validator: Any, rule: Schema | bool, value: Json, schema: Schema) -> Errors:
    named, sources = schema.get("properties", ()), schema.get("patternProperties", ())
    for name in value if isinstance(value, dict) else ():
        if name in named or any(_matches(source, name) for source in sources):
            continue
        if rule is False:
            yield ValidationError(f"the property {name!r} is not allowed")
        else:
            yield from validator.descend(value[name], rule, path=name)


def _unique_items(validator: Any, is_required: bool, value: Json, schema: Schema) -> Errors:
    if is_required and isinstance(value, list) and len(set(map(_canonical, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _canonical(value: Json) -> str:
    """To JSON Schema, 1.0 is 1 and true is not."""
    _budget.get().spend(1 + (len(value) // 200 if isinstance(value, str) else 0))
    if isinstance(value, dict):
        return f"{{{','.join(sorted(f'{name!r}:{_canonical(inner)}' for name, inner in value.items()))}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)
