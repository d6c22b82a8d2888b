"""`stepwell run`."""

import asyncio
import re
import signal
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from socket import socket
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from stepwell.app import Engine
from stepwell.cli.documents import read_definition, read_input, read_input_lines
from stepwell.cli.errors import CommandError
from stepwell.cli.files import load_functions, max_payload_bytes, read_services
from stepwell.cli.inputs.flags import Reading, refuse_without_inputs
from stepwell.cli.terminal import complain, safe
from stepwell.cli.validate import print_report
from stepwell.core.execution import SUPERSEDED, ExecutionRecord, Status
from stepwell.core.settings import Settings
from stepwell.features.limits.policy import Policy
from stepwell.features.tasks.addresses import BadAllowList
from stepwell.features.tasks.lambdas import Functions
from stepwell.kernel.errors import NotFound, Refusal
from stepwell.language.definition import load_state, split
from stepwell.language.errors import RUNTIME
from stepwell.language.resources import WorkerFunction, parse_resource
from stepwell.language.states import TaskState
from stepwell.language.validation import validate
from stepwell.language.values import Json, as_text, loads
from stepwell.ports.store import StorageFull
from stepwell.runtimes.embedded import DataError, Runtime
from stepwell.runtimes.embedded.process import run_process

if TYPE_CHECKING:
    from stepwell.cli.inputs.rows import Row, Rows

# Executions that are started and not yet ended. Most wait on disk, so this can be far above the calls in flight.
_OPEN_AT_ONCE = 5000

Write = Callable[[Json], None]


@dataclass(frozen=True)
class _Job:
    machine: str
    definition: Json
    functions: Functions
    services: dict[str, Policy]
    data: Path | None
    max_bytes: int
    concurrency: int
    buckets: dict[str, Path]
    command: str
    """As much of it as decides whether it can carry on what another run left unfinished."""


def run_file(
    path: Path,
    input: str | None,
    inputs: Path | None,
    functions: Path | None,
    services: Path | None,
    data: Path | None,
    assignments: Sequence[str],
    concurrency: int,
    buckets: dict[str, Path],
    reading: Reading,
) -> int:
    if not inputs:
        refuse_without_inputs(**reading._asdict())
    if input is not None and inputs:
        raise CommandError("Give --input or --inputs, not both.")
    definition, max_bytes = read_definition(path, assignments), max_payload_bytes()
    report = validate(definition)
    print_report(path, report, sys.stderr)
    if report.errors:
        return 2
    if not functions and _worker_queues(definition):
        raise CommandError(f"{path} has worker:// tasks. To run them here, give --functions FILE.")
    write = _claim_stdout()
    machine = re.sub(r"[^\w.-]", "-", path.name.partition(".")[0])[:80] or "machine"
    with ExitStack() as stack:
        if inputs:
            rows = stack.enter_context(closing(read_input_lines(inputs, reading, machine, definition, max_bytes)))
            work = partial(_run_many, rows, write)
        else:
            work = partial(_run_one, read_input("{}" if input is None else input, max_bytes), write)
        policies = read_services(services, assignments) if services else {}
        command = f"stepwell run {path.name}" + (f" --functions {functions.resolve()}" if functions else "")
        stand_ins = load_functions(functions)
        job = _Job(machine, definition, stand_ins, policies, data, max_bytes, concurrency, buckets, command)
        try:
            return 0 if run_process(_with_engine(job, work)) else 1
        except (DataError, BadAllowList, Refusal, StorageFull, sqlite3.Error) as error:
            raise CommandError(str(error)) from None
        except asyncio.CancelledError:
            return 128 + signal.SIGTERM


def _claim_stdout() -> Write:
    """Results are all that goes to stdout, whatever the stand-in functions print."""
    results, sys.stdout = sys.stdout.buffer, sys.stderr

    def write(value: Json) -> None:
        try:
            results.write(f"{safe(as_text(value))}\n".encode())
            results.flush()
        except BrokenPipeError:
            raise  # The reader has all that it wants, and typer ends quietly.
        except OSError as error:
            raise CommandError(f"The output cannot be written: {error.strerror}") from None

    return write


async def _with_engine(job: _Job, work: Callable[[Engine, str], Coroutine[Any, Any, bool]]) -> bool:
    if task := asyncio.current_task():
        with suppress(NotImplementedError):  # As Ctrl-C does, so that no temporary data is left behind.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with AsyncExitStack() as stack:
        data = job.data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stepwell-")))
        listener, address = None, "http://127.0.0.1"
        if job.data or _waits_for_callbacks(job.definition):  # Kept data has other machines, which may wait too.
            from stepwell.cli.listening import listen, url_of

            listener = stack.enter_context(listen("127.0.0.1", 0))
            address = url_of(listener)
        settings = Settings(address, max_payload_bytes=job.max_bytes)
        # A server tries a failed delivery again for a long while. Someone at a terminal would rather be told.
        runtime = await stack.enter_async_context(
            Runtime.open(
                data, settings, job.functions, concurrency=job.concurrency, keep_trying=False, buckets=job.buckets
            )
        )
        if job.data:
            await _claim_folder(runtime, job)
        if listener:
            await stack.enter_async_context(_taking_callbacks(runtime.engine, listener))
        for name, policy in job.services.items():
            await runtime.engine.services.put(name, policy)
        await runtime.engine.machines.put(job.machine, job.definition)
        working = work(runtime.engine, job.machine)
        if queues := _worker_queues(job.definition):
            from stepwell.cli.worker.in_process import serving_during

            working = serving_during(working, runtime.engine, queues, job.functions, job.concurrency)
        return await runtime.consume_during(working)


async def _claim_folder(runtime: Runtime, job: _Job) -> None:
    """The engine carries on all that it finds, and would fail whatever needs another command's functions or flags."""
    last = runtime.folder.settings.command
    if last != job.command and await runtime.has_unfinished_work():
        whose = f"`{last}`" if last else "an earlier release"
        raise CommandError(
            f"{job.data} has work that {whose} left unfinished, so nothing was run. "
            "Finish or stop that work under `stepwell serve`, or choose another --data."
        )
    if runtime.folder.settings.is_served and (harm := await _harm_to_server(runtime.engine, job)):
        raise CommandError(f"{job.data} is a server's folder, and {harm}, so nothing was run. Choose another --data.")
    await runtime.folder.remember(job.command)


async def _harm_to_server(engine: Engine, job: _Job) -> str | None:
    with suppress(NotFound):
        if await engine.machines.source(await engine.machines.newest(job.machine)) != job.definition:
            return f"its machine {job.machine} has another definition"
    for name, policy in job.services.items():
        with suppress(NotFound):
            if (await engine.services.get(name)).etag != policy.etag:
                return f"its service {name} has another policy"
    async for registered in engine.triggers.all():
        if registered.trigger.schedule and not registered.trigger.paused:
            return f"its schedule {registered.name} would start executions here"
    return None


def _taking_callbacks(engine: Engine, listener: socket) -> AbstractAsyncContextManager[None]:
    from stepwell.api.access import TokenGuard
    from stepwell.api.callbacks import create_callback_app
    from stepwell.cli.listening import serving
    from stepwell.runtimes.embedded.intake import Intake

    return serving(TokenGuard(Intake(create_callback_app(engine)), engine), listener)


def _waits_for_callbacks(definition: Json) -> bool:
    states = map(load_state, split(definition)[1].values())
    return any(isinstance(state, TaskState) and state.wait_for_callback for state in states)


def _worker_queues(definition: Json) -> set[str]:
    resources = (
        parse_resource(piece["Resource"]) for piece in split(definition)[1].values() if piece["Type"] == "Task"
    )
    return {resource.queue for resource in resources if isinstance(resource, WorkerFunction)}


async def run_to_end(engine: Engine, machine: str, input: Json) -> dict[str, Json]:
    record, _ = await engine.executions.start(machine, input)
    return await _result_of(engine, record)


async def _result_of(engine: Engine, record: ExecutionRecord) -> dict[str, Json]:
    while not record.status.ended:
        record = await engine.executions.get(record.id, wait_seconds=3600)
    output, error, cause = await engine.executions.outcome(record)
    if record.status is Status.SUCCEEDED:
        return {"status": record.status, "output": output}
    return {"status": record.status, "error": error, "cause": cause}


def _is_failure(result: dict[str, Json]) -> bool:
    return "output" not in result and (result["status"], result["error"]) != (Status.ABORTED, SUPERSEDED)


async def _run_one(input: Json, write: Write, engine: Engine, machine: str) -> bool:
    result = await run_to_end(engine, machine, input)
    if "output" in result:
        write(result["output"])
    else:
        complain(": ".join(filter(None, result.values())))
        if result["error"] == "Lambda.SdkClientException":
            print("Lambda tasks call your AWS account. To run them here, give --functions FILE.", file=sys.stderr)
    return not _is_failure(result)


async def _run_many(rows: "Rows", write: Write, engine: Engine, machine: str) -> bool:
    from stepwell.cli.inputs.progress import progress_bar

    unstarted = enumerate(rows)
    unwritten: dict[int, dict[str, Json]] = {}
    turns = WeakValueDictionary[str, asyncio.Lock]()
    written = failed = 0

    async def execute(row: "Row") -> dict[str, Json]:
        # A lock is fair, so the rows of one key are acknowledged in the file's order.
        async with asyncio.Lock() if row.key is None else turns.setdefault(row.key, asyncio.Lock()):
            record, _ = await engine.executions.start(machine, loads(row.content))
        return await _result_of(engine, record)

    async def take_turns() -> None:
        nonlocal written, failed
        for number, row in unstarted:
            try:
                unwritten[number] = await execute(row)
            except Refusal as refusal:
                unwritten[number] = {"status": Status.FAILED, "error": RUNTIME, "cause": str(refusal)}
            failed += _is_failure(unwritten[number])
            progress.update(bar, advance=1, description=f"{failed} failed")
            while written in unwritten:
                write(unwritten.pop(written))
                written += 1

    with progress_bar() as progress:
        bar = progress.add_task("0 failed", total=rows.count)
        await asyncio.gather(*(take_turns() for _ in range(min(rows.count, _OPEN_AT_ONCE))))
    if has_changed := rows.has_changed():
        complain(f"{rows.path} has changed since it was checked. Its rows were run as they were then.")
    return not (failed or has_changed)
