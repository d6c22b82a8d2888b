"""The intrinsic functions. Each raises ValueError for arguments that it cannot use."""

import base64
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from stepwell.language.algorithms import digest, inclusive_range, partition, random_uuid, unique
from stepwell.language.expressions import is_number
from stepwell.language.faults import must_be
from stepwell.language.values import Json, as_text, loads, readable, same

MAX_RANGE_ITEMS = 1000


@dataclass(frozen=True)
class Parameter:
    expected: str
    accepts: Callable[[Json], bool]
    convert: Callable[[Json], Json] = lambda value: value

    def take(self, value: Json, position: int) -> Json:
        if not self.accepts(value):
            raise ValueError(f"argument {position} {must_be(self.expected, value)}")
        return self.convert(value)


_ANY = Parameter("any value", lambda value: True)
_ARRAY = Parameter("an array", lambda value: isinstance(value, list))
_BOOLEAN = Parameter("true or false", lambda value: isinstance(value, bool))
_OBJECT = Parameter("an object", lambda value: isinstance(value, dict))
_STRING = Parameter("a string", lambda value: isinstance(value, str))
# Rounded as Java does it: a half goes up, so -1.5 is -1.
_INTEGER = Parameter("a number", is_number, lambda value: value if isinstance(value, int) else math.floor(value + 0.5))
# The text between the placeholders. A literal is cut up as it is parsed, while its escapes can still be seen.
_TEMPLATE = Parameter(
    "a string",
    lambda value: isinstance(value, str | tuple),
    lambda value: value.split("{}") if isinstance(value, str) else value,
)


@dataclass(frozen=True)
class Function:
    compute: Callable[..., Json]
    parameters: tuple[Parameter, ...] = ()
    optional: int = 0
    variadic: bool = False
    needs_random: bool = False


def _format(pieces: list[str], *values: Json) -> str:
    if len(values) != len(pieces) - 1:
        raise ValueError(f"the template has {len(pieces) - 1} placeholders for {len(values)} values")
    texts = [*map(_as_java_prints, values), ""]
    return "".join(piece + text for piece, text in zip(pieces, texts, strict=True))


def _as_java_prints(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join([f"{key}={_as_java_prints(member)}" for key, member in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_java_prints, value)) + "]"
    return value if isinstance(value, str) else as_text(value)


def _item(items: list[Json], index: int) -> Json:
    if not 0 <= index < len(items):
        raise ValueError(f"an array of {len(items)} items has no index {index}")
    return items[index]


def _decode_base64(text: str) -> str:
    """As MIME has it, line breaks are allowed; so is missing padding."""
    digits = "".join(text.split())
    return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True).decode(errors="replace")


def _merge(left: dict[str, Json], right: dict[str, Json], deep: bool) -> dict[str, Json]:
    merged = left | right
    for key in left.keys() & right.keys() if deep else ():
        if isinstance(left[key], dict) and isinstance(right[key], dict):
            merged[key] = _merge(left[key], right[key], deep)
    return merged


def _random(random: Random, start: int, end: int, seed: int | None = None) -> int:
    if start >= end:
        raise ValueError(f"the start, {start}, must be less than the end, {end}")
    return (random if seed is None else Random(seed)).randrange(start, end)


def _split(text: str, separators: str) -> list[str]:
    """Each character is a separator, and empty parts are dropped."""
    parts = re.split(f"[{re.escape(''.join(sorted(set(separators))))}]", text) if separators else [text]
    return [part for part in parts if part]


FUNCTIONS = {
    "States.Array": Function(lambda *items: list(items), variadic=True),
    "States.ArrayContains": Function(lambda items, wanted: any(same(item, wanted) for item in items), (_ARRAY, _ANY)),
    "States.ArrayGetItem": Function(_item, (_ARRAY, _INTEGER)),
    "States.ArrayLength": Function(len, (_ARRAY,)),
    "States.ArrayPartition": Function(partition, (_ARRAY, _INTEGER)),
    "States.ArrayRange": Function(
        lambda first, last, step: inclusive_range(first, last, step, MAX_RANGE_ITEMS), (_INTEGER, _INTEGER, _INTEGER)
    ),
    "States.ArrayUnique": Function(unique, (_ARRAY,)),
    "States.Base64Decode": Function(_decode_base64, (_STRING,)),
    "States.Base64Encode": Function(lambda text: base64.b64encode(text.encode()).decode(), (_STRING,)),
    "States.Format": Function(_format, (_TEMPLATE,), variadic=True),
    "States.Hash": Function(
        lambda data, algorithm: digest(data if isinstance(data, str) else as_text(data), algorithm), (_ANY, _STRING)
    ),
    "States.JsonMerge": Function(_merge, (_OBJECT, _OBJECT, _BOOLEAN)),
    "States.JsonToString": Function(as_text, (_ANY,)),
    "States.MathAdd": Function(lambda left, right: readable(left + right), (_INTEGER, _INTEGER)),
    "States.MathRandom": Function(_random, (_INTEGER, _INTEGER, _INTEGER), optional=1, needs_random=True),
    "States.StringSplit": Function(_split, (_STRING, _STRING)),
    "States.StringToJson": Function(lambda text: loads(text) if text.strip() else None, (_STRING,)),
    "States.UUID": Function(random_uuid, needs_random=True),
}
