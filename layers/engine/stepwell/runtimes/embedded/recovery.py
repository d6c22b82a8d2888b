"""What a process does about the way in which the last one ended."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from importlib import import_module

from stepwell.adapters.sql.sqlite_queue import SqliteQueue
from stepwell.features.tasks.lambdas import Functions
from stepwell.runtimes.embedded.function_host import HostDied
from stepwell.runtimes.embedded.in_flight import InFlight
from stepwell.runtimes.embedded.isolation import ISOLATE_AFTER_CRASHES, IsolatedFunctions, NotedFunctions
from stepwell.runtimes.embedded.reloading import ReloadableFunctions

log = logging.getLogger("stepwell")

_SLOW_IMPORTS = ("stepwell.features.tasks.http", "stepwell.language.jsonata.expression")


async def recover(queue: SqliteQueue, in_flight: InFlight) -> None:
    last = in_flight.last_run
    # A function runs beside whatever else is executing, so while one is in this process nothing else is blamed.
    is_function_suspected = 0 < last.function_crashes <= ISOLATE_AFTER_CRASHES
    blamed = 0 if is_function_suspected else last.executing
    await queue.mark_interrupted(last.interrupted, blamed)
    in_flight.begin()
    if blamed:  # Import these now, or each further kill would find the same message importing one, and blame it.
        for name in _SLOW_IMPORTS:
            import_module(name)


@asynccontextmanager
async def guarded(functions: Functions, host: Sequence[str] | None, in_flight: InFlight) -> AsyncIterator[Functions]:
    """`host` is the command that runs the same functions in another process, if they are local."""
    if host is None:
        yield functions
        return
    async with aclosing(IsolatedFunctions(host)) as isolated:
        if (crashes := in_flight.last_run.function_crashes) >= ISOLATE_AFTER_CRASHES:
            try:
                await isolated.start()
            except (HostDied, OSError) as error:
                log.warning("The functions stay in this process, since no other could load them: %s", error)
            else:
                if isinstance(functions, ReloadableFunctions):
                    functions.after_replace.append(isolated.reload)
                functions = isolated
                log.info("The server died %d times in a row during a function, so they now run apart from it.", crashes)
        yield NotedFunctions(functions, in_flight)
