"""All that would refuse a row's start, as far as can be told without making it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.execution import ExecutionRecord
from stepwell.core.payloads import Payload, checked
from stepwell.core.settings import Settings
from stepwell.kernel.errors import Invalid
from stepwell.kernel.names import MAX_NAME_LENGTH, check_name
from stepwell.kernel.start_checks import labels_and_key
from stepwell.language.definition import load_header, without_states
from stepwell.language.errors import StatesError
from stepwell.language.expressions import describe
from stepwell.language.faults import did_you_mean
from stepwell.language.values import MAX_DEPTH, BadJson, Json, check_depth

_SETTINGS = Settings("")
_MAX_FIELDS_NAMED = 20


class Checked(NamedTuple):
    content: bytes
    """The input, as compact JSON."""
    name: str
    """What follows the batch in its execution's name."""
    key: str | None


class Naming(NamedTuple):
    """Of a batch that is sent to a server."""

    prefix: str
    """What comes before each row's own part, or a stand-in of that length."""
    field: str | None
    labels: Mapping[str, str]


class Checks:
    """`definitions` are those of every version that a start may get."""

    def __init__(self, machine: str, definitions: Sequence[Json], max_bytes: int, naming: Naming | None = None) -> None:
        headers = (load_header(without_states(definition)) for definition in definitions)
        self.max_bytes = max_bytes
        self.naming = naming
        self._headers = [header for header in headers if header.concurrency or header.label_sources]
        self._record = ExecutionRecord("", "", machine, 1, "", Payload(), 0, "seed", max_bytes=max_bytes)

    def of(self, input: Json, number: int) -> Checked:
        """Raises `Invalid`."""
        try:
            content = checked(input, self.max_bytes, "The input")
        except StatesError as error:
            raise Invalid(error.cause or "") from None
        name = str(number)
        if self.naming:
            _check_depth_in_a_request(input, content)
            name = name if self.naming.field is None else _name_from(input, self.naming.field, self.naming.prefix)
        return Checked(content, name, self._key_of(input, name) if self._headers else None)

    def _key_of(self, input: Json, name: str) -> str | None:
        prefix, _, labels = self.naming or Naming("", None, {})
        record, key = replace(self._record, name=prefix + name, input=Payload(input)), None
        for header in self._headers:
            _, key = labels_and_key(header, _SETTINGS, record, input, labels)
        return key.text if key else None


def _check_depth_in_a_request(input: Json, content: bytes) -> None:
    """A request puts three levels around it, and is refused whole if that is too deep."""
    if content.count(b"[") + content.count(b"{") > MAX_DEPTH - 3:
        try:
            check_depth([[[input]]])
        except BadJson:
            raise Invalid(f"The input is nested more than {MAX_DEPTH - 3} levels deep.") from None


def _name_from(input: Json, field: str, prefix: str) -> str:
    where = f"--name-from takes the name from the field {describe(field)}"
    if not isinstance(input, dict):
        raise Invalid(f"{where}, and this row is not an object.")
    if field not in input:
        has = f"it has {', '.join(map(describe, list(input)[:_MAX_FIELDS_NAMED])) or 'no fields'}."
        raise Invalid(f"{where}, which this row lacks; {did_you_mean(field, input, has)}")
    if type(value := input[field]) not in (str, int):
        raise Invalid(f"{where}, which must be a string or an integer, and is {describe(value)}.")
    if not 0 < len(name := str(value)) <= (room := MAX_NAME_LENGTH - len(prefix)):
        raise Invalid(f"{where}, which must have 1 to {room} characters beside the batch's, and has {len(name):,}.")
    check_name(name, f"{where}, which is {describe(name)}, and a name")
    return name
