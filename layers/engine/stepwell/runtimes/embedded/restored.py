"""Stopping what was running in a backup. A mark that is restored with the data makes sure that it is done first."""

from contextlib import suppress

from stepwell.adapters.sql.database import Database
from stepwell.adapters.sql.schema import NOT_SUCCEEDED
from stepwell.app import Engine
from stepwell.core.execution import RESTORED
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Conflict, NotFound
from stepwell.kernel.records.requests import Actor
from stepwell.ports.store import Key

STOP_MARK = Key("folder", "stop-running")

_CAUSE = "It was running when the backup was made, and the backup was restored with --stop-running."
_RUNNING = f"SELECT id FROM executions WHERE status IN ('RUNNING', 'PAUSED') AND {NOT_SUCCEEDED} LIMIT ?"
_AT_ONCE = 1000


async def running_executions(database: Database, limit: int) -> list[str]:
    """With those of drafts, which no search finds."""
    return [id for (id,) in await database.read(_RUNNING, limit)]


async def stop_restored(engine: Engine, database: Database) -> None:
    if await engine.ports.store.get(STOP_MARK) is None:
        return
    from stepwell.features.bulk.progress import Phase  # Every other start is spared its imports.

    async def stop(execution: str) -> None:
        with suppress(Conflict, NotFound):  # Its journal had ended, and now its record has too.
            await engine.controls.stop(execution, RESTORED, _CAUSE, undo=False, by=Actor("restore"))

    for alert in await engine.alerts.recent():  # They cannot be paused, and would post to the real receivers.
        await engine.alerts.delete(alert.name)
    async for registered in engine.triggers.all():
        await engine.triggers.set_paused(registered.name, True)
    while running := await running_executions(database, _AT_ONCE):
        await each(stop, running)
    cursor = None
    while True:
        operations, cursor = await engine.operations.page(_AT_ONCE, cursor)
        await each(engine.operations.cancel, [one.id for one in operations if one.phase is Phase.RUNNING])
        if cursor is None:
            break
    await engine.ports.store.delete([STOP_MARK])
