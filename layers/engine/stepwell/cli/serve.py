"""`stepwell serve`."""

import asyncio
import logging
import math
import os
import re
import signal
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from starlette.applications import Starlette

from stepwell.api.access import is_loopback
from stepwell.api.app import create_app
from stepwell.api.metrics import Sources
from stepwell.cli.errors import CommandError
from stepwell.cli.files import load_functions, max_payload_bytes, prepare_for_reloading
from stepwell.cli.listening import listen, serving, url_of
from stepwell.cli.places import flag_for
from stepwell.cli.projects.files import FUNCTIONS
from stepwell.cli.terminal import complain
from stepwell.core.settings import Settings
from stepwell.features.tasks import notices
from stepwell.features.tasks.addresses import BadAllowList, OwnServer, own_server
from stepwell.features.tasks.lambdas import Functions
from stepwell.language.lanes import check_lane
from stepwell.ports.store import StorageAway, StorageFull
from stepwell.runtimes.embedded import DataError, Runtime, open_keyring
from stepwell.runtimes.embedded.folder import FolderSettings
from stepwell.runtimes.embedded.intake import Intake
from stepwell.runtimes.embedded.logs import json_log
from stepwell.runtimes.embedded.metrics import PrometheusMeter
from stepwell.runtimes.embedded.process import run_process
from stepwell.runtimes.embedded.reloading import ReloadableFunctions
from stepwell.runtimes.embedded.storage import Place, keyring_in

log = logging.getLogger("stepwell")

_LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
_NO_LANE = "none"


@dataclass(frozen=True)
class Options:
    host: str
    port: int
    place: Place
    public_url: str | None
    concurrency: int
    lanes: frozenset[str]
    work: frozenset[str] | None
    retention_days: float | None
    drain_seconds: float
    functions: Path | None
    buckets: dict[str, Path]
    watch: Path | None
    substitutions: dict[str, str]

    @property
    def worked_lanes(self) -> frozenset[str] | None:
        return self.work and self.work - {_NO_LANE}


def serve_engine(options: Options) -> None:
    public_url, retention_days, drain_seconds = options.public_url, options.retention_days, options.drain_seconds
    if public_url and not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", public_url):
        raise CommandError(f"--public-url must be an http or https address, not {public_url!r}.")
    if retention_days is not None and not 0 <= retention_days < math.inf:
        raise CommandError(f"--retention-days must be a number of days, or 0 for ever, not {retention_days}.")
    if not 0 <= drain_seconds < math.inf:
        raise CommandError(f"--drain-seconds must be a number of seconds, 0 or more, not {drain_seconds}.")
    if options.worked_lanes and options.worked_lanes != options.work:
        raise CommandError(f"--work {_NO_LANE} does not go with other lanes.")
    for flag, lanes in (("--lane", options.lanes), ("--work", options.worked_lanes or frozenset())):
        for lane in lanes:
            try:
                check_lane(lane)
            except ValueError as error:
                raise CommandError(f"{flag} {error}.") from None
    options = _with_project(options)
    try:
        with json_log(_log_level()):
            run_process(_serve(options, load_functions(options.functions)))
    except (DataError, StorageAway, BadAllowList, notices.BadNotifierTarget) as error:
        raise CommandError(str(error)) from None


def _with_project(options: Options) -> Options:
    if (folder := options.watch) is None:
        if options.substitutions:
            raise CommandError("--set fills a project's files, so it needs --watch.")
        return options
    from stepwell.cli.projects.folder import check_is_project

    check_is_project(folder)
    prepare_for_reloading()
    own = folder.absolute() / FUNCTIONS
    return replace(options, functions=options.functions or (own if own.exists() else None))


def _log_level() -> int:
    name = os.environ.get("STEPWELL_LOG_LEVEL") or "WARNING"
    if name.upper() not in _LOG_LEVELS:
        raise CommandError(f"STEPWELL_LOG_LEVEL must be one of {', '.join(_LOG_LEVELS)}, not {name!r}.")
    return logging.getLevelNamesMapping()[name.upper()]


async def _serve(options: Options, functions: Functions) -> None:
    signals, place, meter = asyncio.Semaphore(0), options.place, PrometheusMeter()
    reloadable = ReloadableFunctions(functions)
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(number, signals.release)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(options.host, options.port))
        notifier = os.environ.get(notices.VARIABLE)
        host = (
            [sys.executable, "-m", "stepwell.cli.function_host", str(options.functions)] if options.functions else None
        )
        runtime = await stack.enter_async_context(
            Runtime.open(
                place,
                partial(_settings, options, url_of(listener)),
                reloadable if options.watch else functions,
                concurrency=options.concurrency,
                lanes=options.worked_lanes,
                meter=meter,
                publish_ends_to=notifier,
                function_host=host,
                buckets=options.buckets,
            )
        )
        keyring = stack.enter_context(open_keyring(place)) if isinstance(place, Path) else keyring_in(runtime.storage)
        address, port = listener.getsockname()[:2]
        if is_local := is_loopback(address) and not options.public_url:
            own_server.set(OwnServer(port, keyring.has_had_key))
        app = create_app(runtime.engine, keyring, is_local=is_local, intake=Intake)
        app.state.metrics = Sources(runtime.queue.read, meter.registry.collect)
        unsaved = await _remember(runtime, options)
        applied: list[str] = []
        if options.watch:  # Before any request is taken, so that a server that is ready has the project.
            from stepwell.cli.projects.watch import Watcher

            watcher = Watcher(runtime.engine, options.watch, options.substitutions, reloadable, options.functions)
            applied = await stack.enter_async_context(watcher.watching())
        await stack.enter_async_context(serving(app, listener))
        complain(f"Stepwell is serving {place} at {url_of(listener)}")
        if not is_local or await keyring.has_had_key():
            complain(f"Requests need a key: stepwell keys create --role admin {flag_for(place)}")
        if options.work and isinstance(place, Path):
            complain("No other process can use this folder, so work for the lanes that --work leaves out will wait.")
        if unsaved:
            log.warning("The folder's settings could not be saved, so give the same flags next time. %s", unsaved)
        elif runtime.folder.settings.retention_days is None:
            complain("The store has no record of its retention, so nothing expires until --retention-days is given.")
        for line in applied:
            complain(line)
        await runtime.consume_during(_until_drained(runtime, app, signals, options.drain_seconds))


def _settings(options: Options, url: str, folder: FolderSettings) -> Settings:
    days = folder.retention_days if options.retention_days is None else options.retention_days
    return Settings(
        (options.public_url or url).rstrip("/"),
        max_payload_bytes=max_payload_bytes(),
        lanes=options.lanes.union(options.worked_lanes or ()),
        retention_seconds=days * 86400 if days else None,
    )


async def _remember(runtime: Runtime, options: Options) -> StorageFull | None:
    """A server on a full disk still starts, and answers what it can."""
    command = "stepwell serve" + (f" --functions {options.functions}" if options.functions else "")
    try:
        await runtime.folder.remember(command, options.retention_days, serves=True)
    except StorageFull as error:
        return error
    return None


async def _until_drained(runtime: Runtime, app: Starlette, signals: asyncio.Semaphore, seconds: float) -> None:
    """The first signal begins the drain, and a second ends it."""
    await signals.acquire()
    app.state.is_draining = True
    ends = asyncio.create_task(runtime.wind_down(seconds)), asyncio.create_task(signals.acquire())
    try:
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for end in ends:
            end.cancel()
