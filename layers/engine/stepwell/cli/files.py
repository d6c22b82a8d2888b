"""Reading what a command needs to run an engine: policies, stand-ins and settings."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from stepwell.cli.documents import read_bytes, read_definition
from stepwell.cli.errors import CommandError
from stepwell.features.limits.policy import Policy
from stepwell.features.tasks.lambdas import Functions, LambdaFunctions
from stepwell.features.tasks.local_functions import LocalFunctions
from stepwell.language.values import DEFAULT_MAX_PAYLOAD_BYTES

_MODULE = "stepwell_functions"


def read_services(path: Path, assignments: Sequence[str]) -> dict[str, Policy]:
    try:
        return TypeAdapter(dict[str, Policy]).validate_python(read_definition(path, assignments))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, ('$', *fault['loc'])))}: {fault['msg']}" for fault in error.errors())
        raise CommandError(f"{path}: {'; '.join(faults)}") from None


def load_functions(path: Path | None) -> Functions:
    """The file's stand-ins or, with no file, the real functions of the caller's AWS account."""
    if path is None:
        return LambdaFunctions()
    read_bytes(path)
    loader = SourceFileLoader(_MODULE, str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec is not None
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # As on Lambda, it can import the files beside it.
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise CommandError(f"{place}: {type(error).__name__}: {error}") from None
    public = {name: value for name, value in vars(module).items() if callable(value) and name[0] != "_"}
    return LocalFunctions({name: value for name, value in public.items() if not _is_pythons_own(value)})


def _is_pythons_own(value: object) -> bool:
    """A file that imports `getenv` or `rmtree` does not mean to let any definition call it."""
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    is_standard = module is not None and module.__name__.partition(".")[0] in sys.stdlib_module_names
    return is_standard and getattr(module, getattr(value, "__name__", ""), None) is value


def prepare_for_reloading() -> None:
    """Cached bytecode would hide an edit that keeps a file's size and is saved in the same second as the last."""
    sys.dont_write_bytecode = True


def reload_functions(path: Path) -> Functions:
    """With the modules beside it. If it cannot be loaded, the old ones stay."""
    folder = path.resolve().parent

    def own_modules() -> list[str]:
        files = {name: getattr(module, "__file__", None) for name, module in sys.modules.copy().items()}
        return [name for name, file in files.items() if name == _MODULE or _is_imported_from(folder, name, file)]

    old = {name: sys.modules.pop(name) for name in own_modules()}
    importlib.invalidate_caches()
    try:
        return load_functions(path)
    except CommandError:
        for name in own_modules():
            del sys.modules[name]
        sys.modules.update(old)
        raise


def _is_imported_from(folder: Path, name: str, file: object) -> bool:
    """Not merely below it, as those of a virtual environment in that folder are."""
    top = name.partition(".")[0]
    if not isinstance(file, str) or top == "stepwell":
        return False
    return file == f"{folder / top}.py" or file.startswith(f"{folder / top}{os.sep}")


def max_payload_bytes() -> int:
    setting = os.environ.get("STEPWELL_MAX_PAYLOAD_BYTES") or str(DEFAULT_MAX_PAYLOAD_BYTES)
    if not setting.isdecimal() or int(setting) == 0:
        raise CommandError(f"STEPWELL_MAX_PAYLOAD_BYTES must be a whole number of bytes above 0, not {setting!r}.")
    return int(setting)
