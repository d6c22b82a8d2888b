"""The commands and their flags. Each imports what it needs when it runs, so that the others start quickly."""

import gc
import io
import sys
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from stepwell import __version__
from stepwell.cli.errors import CommandError
from stepwell.cli.inputs import flags
from stepwell.cli.keys import keys
from stepwell.cli.places import Buckets, Data, DatabaseUrl, buckets_in, place_of
from stepwell.cli.terminal import log_to_terminal, safe, say

# Each group of commands that calls the API, and the module that completes it.
_CLIENTS = {
    "machines": "machines",
    "executions": "controls",
    "operations": "operations",
    "dead-letters": "dead_letters",
    "reviews": "reviews",
    "services": "services",
    "triggers": "triggers",
    "alerts": "alerts",
    "events": "events",
    "workers": "workers",
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(keys, name="keys")

Substitutions = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fill ${NAME} in the files. Repeatable.")
]
FunctionsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A Python file whose name(event, context) functions stand in for Lambda's."),
]
ProjectFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")]
Url = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="The server. [default: STEPWELL_URL, or this machine's]")
]
Concurrency = Annotated[int, typer.Option(metavar="N", min=1, help="How many calls each lane makes at once.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"stepwell {__version__}")
        raise typer.Exit


@app.callback()
def stepwell(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Run Amazon States Language workflows."""


@app.command()
def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A definition, in JSON or YAML.")],
    input: Annotated[str | None, typer.Option(metavar="JSON|@FILE", help="The input. [default: {}]")] = None,
    inputs: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines or CSV: one for each.")] = None,
    functions: FunctionsFile = None,
    services: Annotated[Path | None, typer.Option(metavar="FILE", help="Services' policies, by name.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the data here. [default: discard it]")] = None,
    substitutions: Substitutions = None,
    concurrency: Concurrency = 400,
    buckets: Buckets = None,
    format: flags.InputFormat = None,
    encoding: flags.Encoding = None,
    delimiter: flags.Delimiter = None,
    skip_rows: flags.SkipRows = None,
    escape: flags.Escape = None,
    extra_fields: flags.ExtraFields = None,
) -> None:
    """Run a workflow in this process, and print its output.

    Exits with 0, with 1 if an execution failed, and with 2 for a bad definition or call.
    """
    from stepwell.cli.run import run_file

    given = file, input, inputs, functions, services, data, substitutions or [], concurrency
    reading = flags.Reading(format, encoding, delimiter, skip_rows, escape, extra_fields)
    raise typer.Exit(run_file(*given, buckets_in(buckets), reading))


@app.command()
def validate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Definitions, or projects' folders.")],
    substitutions: Substitutions = None,
) -> None:
    """Report every fault, with its place and a way to mend it. Exits with 2 if there is one."""
    from stepwell.cli.validate import validate_files

    raise typer.Exit(validate_files(files, substitutions or []))


@app.command()
def init(folder: ProjectFolder) -> None:
    """Make a small project that runs, with a function and a test."""
    from stepwell.cli.projects.init import init_project

    init_project(folder)


@app.command()
def apply(
    folder: ProjectFolder,
    check: Annotated[bool, typer.Option("--check", help="Change nothing. Exit with 1 if anything differs.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite what was changed by other means.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Delete what it once applied and no longer has.")] = False,
    substitutions: Substitutions = None,
    url: Url = None,
) -> None:
    """Check a project, print how the server differs from it, and change that."""
    from stepwell.cli.clients.rest import Api
    from stepwell.cli.documents import substitutions_in
    from stepwell.cli.projects.apply import apply_project
    from stepwell.cli.projects.folder import read_project

    api, project = Api.at(url, wants_json=False), read_project(folder, substitutions_in(substitutions or []))
    differed = apply_project(api, project, say, check=check, force=force, prune=prune)
    raise typer.Exit(int(check and differed))


@app.command()
def export(
    folder: ProjectFolder,
    force: Annotated[bool, typer.Option("--force", help="Replace the files that differ from the server's.")] = False,
    substitutions: Substitutions = None,
    url: Url = None,
) -> None:
    """Write a server's machines, aliases, services, triggers and alerts as a project."""
    from stepwell.cli.clients.rest import Api
    from stepwell.cli.documents import substitutions_in
    from stepwell.cli.projects.export import export_project

    export_project(Api.at(url, wants_json=False), folder, substitutions_in(substitutions or []), force=force)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Requests need a key, except on loopback until one is made.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8083,
    data: Data = None,
    database: DatabaseUrl = None,
    functions: FunctionsFile = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address for callback URLs. Requests then need a key.")
    ] = None,
    concurrency: Concurrency = 400,
    lanes: Annotated[
        list[str] | None, typer.Option("--lane", metavar="NAME", help="A lane that machines may name. Repeatable.")
    ] = None,
    work: Annotated[
        list[str] | None,
        typer.Option(metavar="LANE", help="Make calls for this lane only. Repeatable. With none, only serve the API."),
    ] = None,
    retention_days: Annotated[
        float | None,
        typer.Option(
            metavar="DAYS",
            envvar="STEPWELL_RETENTION_DAYS",
            help="Keep ended executions. 0 is for ever. It is remembered. [default: 30 at first]",
        ),
    ] = None,
    drain_seconds: Annotated[
        float, typer.Option(metavar="N", help="On SIGTERM, how long calls in flight have to return and commit.")
    ] = 25,
    buckets: Buckets = None,
    watch: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Apply this project and load its functions, at each change too.")
    ] = None,
    substitutions: Substitutions = None,
) -> None:
    """Run the engine and its whole API on one port."""
    from stepwell.cli.documents import substitutions_in
    from stepwell.cli.serve import Options, serve_engine

    place, named, worked = place_of(data, database), frozenset(lanes or ()), frozenset(work) if work else None
    file = functions and functions.absolute()
    serve_engine(
        Options(
            host,
            port,
            place,
            public_url,
            concurrency,
            named,
            worked,
            retention_days,
            drain_seconds,
            file,
            buckets_in(buckets),
            watch,
            substitutions_in(substitutions or []),
        )
    )


@app.command()
def worker(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A Python file of functions, as for --functions.")],
    queue: Annotated[str, typer.Option(metavar="NAME", help="As in worker://NAME/FUNCTION.")],
    concurrency: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="How many it runs at once.")] = 8,
    reload: Annotated[bool, typer.Option("--reload", help="Load the functions again when a file changes.")] = False,
    drain_seconds: Annotated[
        float, typer.Option(metavar="N", min=0, help="On SIGTERM, how long the tasks in hand have to end.")
    ] = 25,
    url: Url = None,
) -> None:
    """Run a queue's worker:// tasks. It needs only the API, and a key in STEPWELL_KEY if the server has keys."""
    from stepwell.cli.clients.rest import Api
    from stepwell.cli.worker.command import serve_queue

    api = Api.at(url, wants_json=False)
    raise typer.Exit(serve_queue(api, file.absolute(), queue, concurrency, drain_seconds, reload=reload))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="It holds all the data, and what tokens are made from.")],
    data: Data = None,
    database: DatabaseUrl = None,
) -> None:
    """Write a consistent copy of an engine, keys included. The engine may be running."""
    from stepwell.cli.backups import back_up

    back_up(place_of(data, database), file)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup, from a folder or from Postgres.")],
    data: Data = None,
    database: DatabaseUrl = None,
    resume: Annotated[bool, typer.Option("--resume", help="Running executions carry on, and call services.")] = False,
    stop_running: Annotated[bool, typer.Option("--stop-running", help="Running executions are stopped.")] = False,
) -> None:
    """Load a backup into an empty folder or database."""
    from stepwell.cli.backups import restore_file

    restore_file(place_of(data, database), file, resume=resume, stop_running=stop_running)


def with_clients(first_argument: str | None = None) -> typer.Typer:
    """Typer builds every command that it knows of, so it is told only of those that may be wanted."""
    whole = copy(app)
    whole.registered_groups = [*app.registered_groups]
    own = "run", "serve", "worker", "validate", "init", "apply", "export", "backup", "restore", "keys"
    if first_argument not in own:
        for name in [name for name in _CLIENTS if name == first_argument] or _CLIENTS:
            whole.add_typer(import_module(f"stepwell.cli.clients.{_CLIENTS[name]}").group.app, name=name)
    return whole


def main() -> None:
    gc.set_threshold(20_000)  # Importing makes many objects and no garbage.
    log_to_terminal()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Like stderr, it must print a name that its encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with_clients(*sys.argv[1:2])(prog_name="stepwell")
    except CommandError as error:
        print(f"stepwell: {safe(error)}", *map(safe, error.details), sep="\n  ", file=sys.stderr)
        sys.exit(error.exit_code)
