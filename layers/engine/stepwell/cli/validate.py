"""`stepwell validate`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import stepwell.app  # noqa: F401 (its features define kinds of Resource)
from stepwell.cli.documents import read_definition, substitutions_in
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import safe, say
from stepwell.language.validation import Report, validate


def validate_files(paths: Sequence[Path], assignments: Sequence[str]) -> int:
    return 0 if all([_is_valid(path, assignments) for path in paths]) else 2  # noqa: C419 (every file is reported)


def _is_valid(path: Path, assignments: Sequence[str]) -> bool:
    try:
        if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a long name)
            return _is_valid_project(path, assignments)
        report = validate(read_definition(path, assignments, allow_unfilled=True), allow_placeholders=True)
    except CommandError as error:
        say(str(error))
        return False
    print_report(path, report, sys.stdout)
    if not report.errors:
        say(f"{path}: valid")
    return not report.errors


def _is_valid_project(folder: Path, assignments: Sequence[str]) -> bool:
    from stepwell.cli.projects.folder import read_project

    project = read_project(folder, substitutions_in(assignments), allow_unfilled=True)
    say(*project.errors, *project.warnings)
    if not project.errors:
        say(f"{folder}: valid")
    return not project.errors


def print_report(path: Path, report: Report, stream: TextIO) -> None:
    for severity, faults in (("error", report.errors), ("warning", report.warnings)):
        for fault in faults:
            print(safe(f"{path}: {severity}: {fault.path}: {fault.message}"), file=stream)
