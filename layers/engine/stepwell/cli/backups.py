"""`stepwell backup` and `stepwell restore`."""

import asyncio
import os
import sqlite3
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO, cast

from stepwell.adapters.sql.backups import Contents, examine, is_backup
from stepwell.adapters.sql.database import DataError
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import complain, counted
from stepwell.language.timestamps import format_timestamp
from stepwell.ports.store import StorageAway, StorageFull
from stepwell.runtimes.embedded import backups
from stepwell.runtimes.embedded.storage import Place


def back_up(place: Place, file: Path) -> None:
    """The file is there whole or not at all, and only its owner may read it."""
    try:
        if file.exists() and not _may_replace(file):
            raise CommandError(f"{file} is there already and is not a backup, so it has been left as it is.")
        with NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", delete=False) as partial:
            try:
                asyncio.run(backups.back_up(place, cast(BinaryIO, partial)))
                partial.flush()
                os.fsync(partial.fileno())
                contents = examine(Path(partial.name))
                Path(partial.name).replace(file)
            finally:
                Path(partial.name).unlink(missing_ok=True)
    except DataError as error:
        raise CommandError(str(error)) from None
    except OSError as error:
        raise CommandError(f"{file} cannot be written: {error.strerror}.") from None
    complain(f"{file} has {_summary(contents)}.")


def restore_file(place: Place, file: Path, *, resume: bool, stop_running: bool) -> None:
    if resume and stop_running:
        raise CommandError("Give --resume or --stop-running, not both.")
    try:
        contents = examine(file)
        if (work := _work_in(contents)) and not (resume or stop_running):
            raise CommandError(
                f"{file} has {work}, which would call real services once a server starts. Nothing was restored. "
                "Give --resume to let that happen, or --stop-running to stop it."
            )
        asyncio.run(backups.restore(place, file, stops_running=stop_running))
    except (DataError, StorageAway, StorageFull, sqlite3.Error) as error:
        raise CommandError(str(error)) from None
    complain(f"Restored {_summary(contents)} into {place}, as of {format_timestamp(contents.made)}.")
    if contents.running:
        complain(
            "Those that were running " + ("have been stopped." if stop_running else "carry on once a server starts.")
        )
    if contents.triggers and stop_running:
        complain("Its triggers have been paused.")
    if contents.alerts and stop_running:
        complain("Its alerts have been deleted.")


def _work_in(contents: Contents) -> str | None:
    kinds = {"running execution": contents.running, "trigger": contents.triggers, "alert": contents.alerts}
    found = (counted(count, kind) for kind, count in kinds.items() if count)
    return next(found, "work under way" if contents.has_work else None)


def _may_replace(file: Path) -> bool:
    return file.is_file() and (file.stat().st_size == 0 or is_backup(file))


def _summary(contents: Contents) -> str:
    executions = f"{counted(contents.executions, 'execution')} ({contents.running:,} running)"
    return f"{executions} and {counted(contents.keys, 'key')}"
