"""JSON values, and the one place where they turn into text and back."""

from typing import Any, TypeAlias

import msgspec

from stepwell.language.json_faults import (
    MAX_DIGITS,
    SECOND_VALUE,
    TOO_MANY_DIGITS,
    UNFINISHED,
    JsonFault,
    find_fault,
    place_of,
    repeated_key,
)

Json: TypeAlias = Any

MAX_DEPTH = 200
DEFAULT_MAX_PAYLOAD_BYTES = 5 * 1024 * 1024

TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_TOO_LOW, _TOO_HIGH = -(10 ** (MAX_DIGITS - 1)), 10**MAX_DIGITS


class BadJson(ValueError):
    """Text that is not JSON, or a value that is nested too deeply. The message says which, and where."""

    def __init__(self, problem: str, offset: int | None = None, text: str = "") -> None:
        place = "" if offset is None else "line {}, column {}: ".format(*place_of(text, offset))
        super().__init__(place + problem)
        self.problem = problem
        self.offset = offset
        """In characters, for a caller whose text was a piece of a file."""


def loads(text: bytes | str, *, unique_keys: bool = False) -> Json:
    """Parse users' JSON strictly: no NaN, no lone surrogates. Bytes may start with a byte order mark."""
    try:
        source = text.decode("utf-8-sig") if isinstance(text, bytes) else text
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        raise BadJson("it is not UTF-8 text", len(before), before) from None
    try:
        value = _decode(source)
    except RecursionError:
        raise BadJson(TOO_DEEP) from None
    if source.count("[") + source.count("{") > MAX_DEPTH:
        check_depth(value)
    if unique_keys and (fault := repeated_key(source)):
        raise BadJson(*fault, source)
    return value


def _decode(source: str) -> Json:
    try:
        return msgspec.json.decode(source)
    except (msgspec.DecodeError, UnicodeError) as error:
        fault = find_fault(source) or JsonFault(str(error).removeprefix("JSON is malformed: "), 0)
    raise BadJson(*fault, source)


def load_line(line: str, advice: str = "") -> Json:
    """One line of JSON Lines. `advice` is for a file that looks like one JSON value instead."""
    try:
        return loads(line)
    except BadJson as error:
        rule = f"JSON Lines has one whole value on each line, with no commas between them{advice}"
        if error.problem == UNFINISHED:
            problem = f"the value does not end on this line, as in indented JSON or a file that was cut; {rule}"
        elif error.problem == SECOND_VALUE:
            problem = f"more text follows the value; {rule}"
        else:
            raise
        raise BadJson(problem, error.offset, line) from None


def whole_number(numeral: str) -> int:
    if len(numeral) > MAX_DIGITS:
        raise BadJson(TOO_MANY_DIGITS)
    return int(numeral)


def readable(number: float) -> float:
    """A computed number, or ValueError if `loads` could not read it back. Its sign counts as a digit there."""
    if not _TOO_LOW < number < _TOO_HIGH:
        raise ValueError(f"the result has more than {MAX_DIGITS} characters, which is the limit for a number")
    return number


def dumps(value: Json) -> bytes:
    """Compact UTF-8 JSON: the form whose length the payload limit counts."""
    return msgspec.json.encode(value)


def as_text(value: Json) -> str:
    return dumps(value).decode()


def check_depth(value: Json) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            member
            for container in level
            for member in (container.values() if isinstance(container, dict) else container)
            if isinstance(member, dict | list)
        ]
        if not level:
            return
    raise BadJson(TOO_DEEP)


def same(left: Json, right: Json) -> bool:
    """JSON equality: the order of keys does not matter, 1 equals 1.0, and true is not 1."""
    if isinstance(left, dict):
        return isinstance(right, dict) and left.keys() == right.keys() and all(same(left[k], right[k]) for k in left)
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
