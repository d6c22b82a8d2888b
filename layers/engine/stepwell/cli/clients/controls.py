"""`stepwell executions`: what an operator does to one execution, or to many."""

from typing import Annotated, Literal

import typer

from stepwell.cli.clients.commands import ExecutionId, Filter, given, json_option, report
from stepwell.cli.clients.descriptions import status_of
from stepwell.cli.clients.executions import group
from stepwell.cli.clients.operations import confirmed, launch
from stepwell.cli.clients.rest import Api, Json, path
from stepwell.cli.clients.wording import moment
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import say_json

__all__ = ["group"]

State = Annotated[str, typer.Argument(metavar="STATE", help="The state's name.")]
Strand = Annotated[str | None, typer.Option(metavar="NAME", help="If several strands are there: which, or * for all.")]
Cause = Annotated[str | None, typer.Option(metavar="TEXT", help="Why.")]
Force = Annotated[bool, typer.Option("--force", help="Set it going again even if its key has a newer start.")]
From = Annotated[str | None, typer.Option("--from", metavar="STATE", help="For a restart: the state to begin at.")]
Action = Literal[
    "stop",
    "pause",
    "resume",
    "redrive",
    "restart",
    "retry",
    "skip",
    "fail",
    "choose",
    "breakpoints",
    "variables",
    "revive",
    "delete",
]


@group.command("stop")
def stop(
    api: Api,
    id: ExecutionId,
    error: Annotated[str | None, typer.Option(metavar="NAME", help="The error that it ends with.")] = None,
    cause: Cause = None,
    no_undo: Annotated[bool, typer.Option("--no-undo", help="Call no Undo, or no more of them.")] = False,
) -> None:
    """Stop an execution, with its branches and children."""
    _act(api, id, "stop", body=given(error=error, cause=cause, undo=False if no_undo else None))


@group.command("pause")
def pause(api: Api, id: ExecutionId) -> None:
    """Pause an execution. Calls in flight finish, and no other is made."""
    _act(api, id, "pause")


@group.command("resume")
def resume(api: Api, id: ExecutionId) -> None:
    """Go on after a pause or a breakpoint."""
    _act(api, id, "resume")


@group.command("redrive")
def redrive(api: Api, id: ExecutionId, force: Force = False) -> None:
    """Go on from where an execution failed, timed out or was stopped. No task that succeeded runs again."""
    _act(api, id, "redrive", body=given(force=force or None))


@group.command("restart")
def restart(
    api: Api,
    id: ExecutionId,
    state: From = None,
    version: Annotated[str | None, typer.Option(metavar="N|ALIAS", help="[default: that of a new start]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say whether it would be refused.")] = False,
    force: Force = False,
) -> None:
    """Start a new execution with the same input and labels: from its beginning, or as it was at a state."""
    body = given(**{"from": state}, version=version, force=force or None, dry_run=dry_run or None)
    if dry_run:
        report(api, api.send("POST", path("executions", id, "restart"), body), f"{id} can be restarted.")
    else:
        _act(api, id, "restart", body=body)


@group.command("retry")
def retry(
    api: Api,
    id: ExecutionId,
    state: State,
    input: Annotated[str | None, typer.Option(metavar="JSON|@FILE", help="A new input for the state.")] = None,
    strand: Strand = None,
    force: Force = False,
) -> None:
    """Run a held or failed state again."""
    _act(api, id, "states", state, "retry", body=given(strand=strand, force=force or None) | _payload("input", input))


@group.command("skip")
def skip(
    api: Api,
    id: ExecutionId,
    state: State,
    output: Annotated[str | None, typer.Option(metavar="JSON|@FILE", help="What to take as its result.")] = None,
    strand: Strand = None,
    force: Force = False,
) -> None:
    """Go past a state without running it."""
    _act(api, id, "states", state, "skip", body=given(strand=strand, force=force or None) | _payload("output", output))


@group.command("fail")
def fail(
    api: Api,
    id: ExecutionId,
    state: State,
    error: Annotated[str, typer.Option(metavar="NAME", help="The error, which a Catch may name.")],
    cause: Cause = None,
    strand: Strand = None,
) -> None:
    """Force a running or held state to fail."""
    _act(api, id, "states", state, "fail", body=given(error=error, cause=cause, strand=strand))


@group.command("choose")
def choose(
    api: Api,
    id: ExecutionId,
    state: State,
    next: Annotated[str, typer.Argument(metavar="NEXT", help="The state to go to.")],
    strand: Strand = None,
    force: Force = False,
) -> None:
    """Choose the branch of a Choice that failed."""
    _act(api, id, "states", state, "choose", body=given(next=next, strand=strand, force=force or None))


@group.command("breakpoints")
def breakpoints(
    api: Api,
    id: ExecutionId,
    states: Annotated[
        list[str] | None, typer.Argument(metavar="[STATE...]", help="With none, they are cleared.")
    ] = None,
) -> None:
    """Pause an execution whenever it gets to one of these states."""
    answer = api.send("PUT", path("executions", id, "breakpoints"), {"states": states or []})
    report(api, answer, f"{id} pauses before {', '.join(states)}." if states else f"{id} has no breakpoints.")


@group.command("variables")
def variables(
    api: Api,
    id: ExecutionId,
    assign: Annotated[
        str | None, typer.Option(metavar="JSON|@FILE", help="An object of new values. Only while paused or held.")
    ] = None,
    strand: Annotated[str | None, typer.Option(metavar="NAME", help="[default: read the root, change all]")] = None,
) -> None:
    """Print an execution's variables as JSON, or change some."""
    route = path("executions", id, "variables")
    if assign is None:
        report(api, api.get(route, strand=strand), lambda answer: say_json(answer["variables"]))
    else:
        answer = api.send("PUT", route, given(strand=strand) | {"variables": json_option("--assign", assign)})
        report(api, answer, f"The variables of {id} are changed.")


@group.command("revive")
def revive(
    api: Api,
    id: Annotated[str | None, typer.Argument(metavar="[ID]", help="[default: every running execution]")] = None,
) -> None:
    """Set going any strand whose message was lost, as when a queue was purged."""
    if id is None:
        launch(api, {"action": "revive", "filter": {"status": "RUNNING"}})
    else:
        _act(api, id, "revive")


@group.command("delete")
def delete(api: Api, id: ExecutionId) -> None:
    """Erase an execution that has ended, with its children. It cannot be brought back."""
    api.send("DELETE", path("executions", id))
    report(api, {"deleted": id}, f"Deleted {id}.")


@group.command("bulk")
def bulk(
    api: Api,
    action: Annotated[Action, typer.Argument(metavar="ACTION", help="The command to apply, such as redrive.")],
    filter: Filter,
    arguments: Annotated[
        str | None, typer.Option(metavar="JSON|@FILE", help='What the action takes, such as {"output": null}.')
    ] = None,
    per_second: Annotated[float | None, typer.Option(metavar="N", help="The pace. [default: 200]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the executions that match.")] = False,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Leave out what came to match later. A dry run gives its time.")
    ] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="Count, ask, and act on no more than that.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Print the operation's id, and do not follow it.")] = False,
    force: Force = False,
    start_at: From = None,
    to_version: Annotated[
        str | None, typer.Option(metavar="N|ALIAS", help="For a restart: the version to run.")
    ] = None,
) -> None:
    """Act once on each execution that matches. It goes on without this command, and across a crash.

    Exits with 1 if it was cancelled, or if the action failed on any.
    """
    if not (wanted := filter.as_json()):
        raise CommandError(f"Say which executions to {action}: give --machine, --status, --label or another filter.")
    request = given(action=action, filter=wanted, per_second=per_second, dry_run=dry_run)
    request |= given(as_of=moment("--as-of", as_of)) | _payload("arguments", arguments)
    flags = given(**{"from": start_at}, version=to_version, force=force or None)
    if flags and isinstance(written := request.get("arguments", {}), dict):
        request["arguments"] = written | flags
    launch(api, confirmed(api, request) if confirm and not dry_run else request, follow=not detach)


def _payload(name: str, argument: str | None) -> dict[str, Json]:
    return {} if argument is None else {name: json_option(f"--{name}", argument)}


def _act(api: Api, id: str, *route: str, body: Json = None) -> None:
    execution = api.send("POST", path("executions", id, *route), body or {})
    report(api, execution, f"{execution['id']} is {status_of(execution)}.")
