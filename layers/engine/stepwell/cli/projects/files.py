"""Finding, reading and writing a project's files."""

import io
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from stepwell.cli.documents import read_bytes
from stepwell.cli.errors import CommandError
from stepwell.cli.projects.file_names import is_document, name_of
from stepwell.language.documents import BadDocument, read_document, text_of
from stepwell.language.values import Json, dumps

FUNCTIONS = "functions.py"


def entries_of(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise CommandError(f"{folder}: {error.strerror}") from None


def documents_in(folder: Path) -> dict[str, list[Path]]:
    """By the name that they stand for."""
    found: dict[str, list[Path]] = {}
    for file in filter(is_document, entries_of(folder)):
        found.setdefault(name_of(file), []).append(file)
    return found


def read_text(file: Path) -> str:
    try:
        return text_of(read_bytes(file))
    except BadDocument as error:
        raise CommandError(f"{file}: {error}") from None


def parsed(file: Path, text: str, values: Mapping[str, str] | None = None) -> Json:
    """Placeholders that have no value stay as they are."""
    attempts = [text]
    if file.suffix.lower() != ".json" and text.startswith("{"):  # It may be YAML on one line, and not JSON.
        attempts.append(f"--- {text}")
    errors = []
    for attempt in attempts:
        try:
            return read_document(attempt, substitutions=values, allow_unfilled=True)
        except BadDocument as error:
            errors.append(error)
    raise CommandError(f"{file}: {errors[0]}")


def rendered(document: Json, suffix: str) -> tuple[str, str]:
    """The text, and the suffix for it. JSON stands in for YAML that would not be read back the same."""
    if suffix.lower() != ".json":
        yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
        yaml.default_flow_style, yaml.width = False, 2**20
        yaml.representer.sort_base_mapping_type_on_output = False
        yaml.indent(mapping=2, sequence=4, offset=2)
        with suppress(BadDocument, RecursionError):
            yaml.dump(document, stream)
            if dumps(read_document(stream.getvalue())) == dumps(document):
                return stream.getvalue(), suffix
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n", ".json"


def write_all(texts: Mapping[Path, str]) -> None:
    """Each file is replaced whole, so that neither a kill nor a watching server finds half of one."""
    for file, text in texts.items():
        draft = file.with_name(".stepwell-draft")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, encoding="utf-8")
            with suppress(FileNotFoundError):
                draft.chmod(file.stat().st_mode)
            draft.replace(file)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise CommandError(f"{file} cannot be written: {error.strerror}") from None
