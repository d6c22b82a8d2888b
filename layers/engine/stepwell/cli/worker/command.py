"""`stepwell worker`: its functions, its signals and its end."""

import asyncio
import os
import re
import secrets
import signal
import socket
from contextlib import aclosing, suppress
from pathlib import Path

from stepwell.cli.clients.rest import Api
from stepwell.cli.errors import CommandError
from stepwell.cli.files import load_functions, prepare_for_reloading, reload_functions
from stepwell.cli.terminal import complain, counted
from stepwell.cli.worker.loop import Rejected, WorkerLoop
from stepwell.cli.worker.remote import Remote
from stepwell.language.resources import QUEUE_NAME
from stepwell.runtimes.embedded.process import run_process
from stepwell.runtimes.embedded.reloading import ReloadableFunctions
from stepwell.runtimes.monitoring.tracing import FunctionSpan, function_spans


def serve_queue(api: Api, file: Path, queue: str, concurrency: int, drain_seconds: float, *, reload: bool) -> int:
    if not QUEUE_NAME.fullmatch(queue):
        raise CommandError(f"--queue takes a name of 1 to 80 letters, digits, '-', '_' and '.', not {queue!r}.")
    if reload:
        prepare_for_reloading()
    functions = ReloadableFunctions(load_functions(file))
    try:
        with function_spans() as span:
            watched = file.resolve() if reload else None
            return run_process(_serve(api, functions, watched, queue, concurrency, drain_seconds, span))
    except ExceptionGroup as group:
        if isinstance(first := group.exceptions[0], CommandError | Rejected):
            raise CommandError(str(first)) from None
        raise


async def _serve(
    api: Api,
    functions: ReloadableFunctions,
    watched: Path | None,
    queue: str,
    concurrency: int,
    drain_seconds: float,
    span: FunctionSpan,
) -> int:
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:64]
    name, stop, loop = f"{host}:{os.getpid()}:{secrets.token_hex(3)}", asyncio.Event(), asyncio.get_running_loop()
    async with aclosing(Remote(api, queue)) as remote:
        worker = WorkerLoop(remote.post, functions, name, concurrency, span)
        working = asyncio.create_task(worker.run(stop))

        def on_signal() -> None:
            if not stop.is_set():
                complain(f"Draining {counted(worker.in_hand, 'task')}. Another signal stops the worker at once.")
            loop.call_later(0 if stop.is_set() else drain_seconds, working.cancel)
            stop.set()

        for number in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError):
                loop.add_signal_handler(number, on_signal)
        following = asyncio.create_task(_follow(watched, functions, stop)) if watched else None
        await asyncio.sleep(0)  # It watches from now on.
        complain(f"The worker {name} serves the queue {queue} of {api.url}, {concurrency} at a time.")
        try:
            with suppress(asyncio.CancelledError):
                await working
        finally:
            stop.set()
            if following:
                await following
    if worker.in_hand:
        complain(f"It leaves {counted(worker.in_hand, 'task')}, which other workers get once their leases lapse.")
    return int(worker.in_hand > 0)


async def _follow(file: Path, functions: ReloadableFunctions, stop: asyncio.Event) -> None:
    from watchfiles import awatch

    try:
        async for _ in awatch(
            file.parent,
            watch_filter=lambda change, name: name.endswith(".py") or Path(name) == file,
            step=100,
            stop_event=stop,
            ignore_permission_denied=True,
        ):
            try:
                await functions.replace(await asyncio.to_thread(reload_functions, file))
                complain(f"{file}: loaded again.")
            except CommandError as error:
                complain(f"{error}. The old code goes on serving.")
    except (OSError, RuntimeError) as error:
        complain(f"{file} can no longer be watched: {error}")
