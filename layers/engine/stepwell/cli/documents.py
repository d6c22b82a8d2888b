"""Reading the definitions and inputs that users hand to a command."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.cli.errors import CommandError
from stepwell.cli.inputs.flags import Reading
from stepwell.cli.terminal import complain
from stepwell.core.payloads import checked
from stepwell.language.documents import BadDocument, read_document, text_of
from stepwell.language.errors import StatesError
from stepwell.language.json_faults import place_of
from stepwell.language.placeholders import names_in
from stepwell.language.values import BadJson, Json, loads

if TYPE_CHECKING:
    from stepwell.cli.inputs.rows import Rows


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}") from None


def substitutions_in(assignments: Sequence[str]) -> dict[str, str]:
    parts = [assignment.partition("=") for assignment in assignments]
    if wrong := ["".join(part) for part in parts if not all(part[:2])]:
        raise CommandError(f"--set takes NAME=VALUE, not {wrong[0]!r}.")
    return {name: value for name, _, value in parts}


def read_definition(path: Path, assignments: Sequence[str], *, allow_unfilled: bool = False) -> Json:
    substitutions = substitutions_in(assignments)
    try:
        document = read_document(read_bytes(path), substitutions=substitutions, allow_unfilled=allow_unfilled)
    except BadDocument as error:
        raise CommandError(f"{path}: {error}") from None
    if not (substitutions or allow_unfilled) and (unfilled := next(names_in(document), None)):
        complain(f"{path}: warning: ${{{unfilled}}} is taken as text, since no --set is given")
    return document


def read_input(argument: str, max_bytes: int, flag: str = "--input") -> Json:
    if argument == "@":
        raise CommandError(f"{flag}: put a file's name after the @.")
    if argument.startswith("@"):
        return _parse_input(_text(read_bytes(Path(argument[1:])), argument[1:]), argument[1:], max_bytes)
    is_file = os.path.isfile(argument)  # noqa: PTH113 (Path's raises on a long name)
    advice = f" To read that file, write {flag} @{argument}" if is_file else ""
    if advice and flag == "--input":
        advice += f". For an execution from each of its rows, write --inputs {argument}"
    return _parse_input(_text(os.fsencode(argument), flag), flag, max_bytes, advice=advice)


def read_input_lines(path: Path, reading: Reading, machine: str, definition: Json, max_bytes: int) -> "Rows":
    """All are checked against the definition before any is run. Close them afterwards."""
    from stepwell.cli.inputs.checks import Checks
    from stepwell.cli.inputs.rows import Rows

    return Rows(path, reading, Checks(machine, [definition], max_bytes))


def _text(content: bytes, source: str) -> str:
    try:
        return text_of(content)
    except BadDocument as error:
        raise CommandError(f"{source}: {error}") from None


def _parse_input(text: str, source: str, max_bytes: int, advice: str = "") -> Json:
    place = source
    if not text.strip():
        raise CommandError(f"{place}: it is empty. An input with nothing in it is {{}}.")
    try:
        value = loads(text)
        checked(value, max_bytes, "The input")
    except BadJson as error:
        if error.offset is not None:
            place = "{}, line {}, column {}".format(source, *place_of(text, error.offset))
        raise CommandError(f"{place}: not JSON: {error.problem}.{advice}") from None
    except StatesError as error:
        raise CommandError(f"{place}: {error.cause}") from None
    return value
