"""`stepwell executions`: starting, finding and following. `controls` adds the rest."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from stepwell.cli.clients.commands import (
    Cursor,
    ExecutionId,
    Filter,
    Group,
    Limit,
    given,
    json_option,
    labels_in,
    report,
)
from stepwell.cli.clients.counts import batch_line, is_superseded
from stepwell.cli.clients.descriptions import event_line, explanation, labels_of, show_execution, status_of
from stepwell.cli.clients.export import Format, write_export
from stepwell.cli.clients.rest import Api, Json, path
from stepwell.cli.clients.wording import ago
from stepwell.cli.errors import CommandError
from stepwell.cli.inputs import flags
from stepwell.cli.terminal import clipped, complain, say, say_json, table
from stepwell.core.priorities import Priority

group = Group("Start, find, explain and repair executions.")

_MAX_WAIT_SECONDS = 25


@group.command("start")
def start(
    api: Api,
    machine: Annotated[str, typer.Argument(metavar="MACHINE", help="NAME, NAME:VERSION or NAME:ALIAS.")],
    input: Annotated[str | None, typer.Option(metavar="JSON|@FILE", help="The input. [default: {}]")] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="With one, a repeat starts nothing.")
    ] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="NAME:VALUE", help="A label. Repeatable.")] = None,
    breakpoint: Annotated[list[str] | None, typer.Option(metavar="STATE", help="Pause before it. Repeatable.")] = None,
    priority: Annotated[Priority | None, typer.Option(help="Where its calls wait, the higher go first.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Print how it ends. Exits with 1 on a failure.")] = False,
    inputs: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON Lines or CSV: one for each row.")] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Names and labels the rows. [default: a digest of them]")
    ] = None,
    name_from: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Name each row by this field, and not by its number.")
    ] = None,
    format: flags.InputFormat = None,
    encoding: flags.Encoding = None,
    delimiter: flags.Delimiter = None,
    skip_rows: flags.SkipRows = None,
    escape: flags.Escape = None,
    extra_fields: flags.ExtraFields = None,
) -> None:
    """Start an execution, and print its id. With --inputs, check a whole file and then start one for each row.

    To run that again starts only the rows that are missing.
    """
    reading = flags.Reading(format, encoding, delimiter, skip_rows, escape, extra_fields)
    if inputs:
        from stepwell.cli.clients.batches import Batch, start_batch

        if input is not None:
            raise CommandError("Give --input or --inputs, not both.")
        if name is not None:
            raise CommandError("--name is for one execution. With --inputs, give --batch or --name-from.")
        wanted = Batch(machine, batch, name_from, dict(labels_in(label)), breakpoint or [], priority or "normal")
        raise typer.Exit(0 if start_batch(api, wanted, inputs, reading, wait=wait) else 1)
    flags.refuse_without_inputs(batch=batch, name_from=name_from, **reading._asdict())
    body = given(name=name, labels=dict(labels_in(label)) or None, breakpoints=breakpoint, priority=priority)
    body["input"] = json_option("--input", "{}" if input is None else input)
    execution = api.send("POST", path("machines", machine, "executions"), body)
    if not wait:
        report(api, execution, execution["id"])
        return
    while execution["stopped_at"] is None:
        execution = api.get(path("executions", execution["id"]), wait=_MAX_WAIT_SECONDS)
    report(api, execution, _show_outcome)
    raise _exit_for(execution)


@group.command("list")
def list_executions(api: Api, filter: Filter, limit: Limit = 50, cursor: Cursor = None) -> None:
    """List executions, newest first."""
    report(api, api.listing(path("executions"), limit, cursor, **filter.as_json()), _show_list)


@group.command("find")
def find(
    api: Api,
    labels: Annotated[list[str], typer.Argument(metavar="NAME:VALUE...", help="Labels, such as sku:A1.")],
    limit: Limit = 10,
    cursor: Cursor = None,
) -> None:
    """Show where each execution with these labels is, and why. Exits with 1 if there is none."""
    found = api.listing(path("executions"), limit, cursor, **Filter(label=labels).as_json())
    found["items"] = [each | api.get(path("executions", each["id"])) for each in found["items"]]
    report(api, found, _show_each)
    raise typer.Exit(0 if found["items"] else 1)


@group.command("show")
def show(api: Api, id: ExecutionId) -> None:
    """Show an execution, how far its Maps have got, and what each of its strands waits for."""
    execution = api.get(path("executions", id))
    maps = api.get(path("executions", id, "strands", "root", "maps"))["items"]
    report(api, execution | {"maps": maps}, show_execution)


@group.command("history")
def history(
    api: Api,
    id: ExecutionId,
    strand: Annotated[str | None, typer.Option(metavar="NAME", help="Only this strand.")] = None,
) -> None:
    """Print each event: every attempt, with its input, output, error and endpoint, and every operator's action."""
    route = path("executions", id, "history")
    if api.wants_json:
        say_json(api.listing(route, strand=strand))
        return
    for page in api.pages(route, strand=strand):
        say(*map(event_line, page["items"]))


@group.command("watch")
def watch(api: Api, id: ExecutionId) -> None:
    """Follow an execution until it ends, and exit with 1 on a failure. --json prints an event on each line."""
    execution, shown, explained = api.get(path("executions", id)), Counter[str](), set[tuple[str, ...]]()
    while True:
        began = time.monotonic()
        _show_new_events(api, id, shown)
        if execution["stopped_at"]:
            raise _exit_for(execution)
        waits = {(wait["strand"], wait["reason"], wait["since"]): wait for wait in execution["waiting"]}
        for key, wait in waits.items():
            if key not in explained and wait["reason"] not in ("queued", "call", "children") and not api.wants_json:
                say(*explanation(wait))
        explained = set(waits)
        # A history is read from its start, so a long one is read less often.
        pause = min(max(4 * (time.monotonic() - began), 1), _MAX_WAIT_SECONDS)
        execution = api.get(path("executions", id), wait=round(pause))


@group.command("count")
def count(api: Api, filter: Filter) -> None:
    """Count executions by how they stand. For a batch, give --label batch:NAME."""
    counts = api.get(path("counts"), **filter.as_json())
    if not counts["total"]:
        _check_machine(api, filter)
    report(api, counts, batch_line(counts) if counts["total"] or not counts["exact"] else "No execution matches.")


@group.command("failures")
def failures(api: Api, filter: Filter) -> None:
    """Count the failed and held executions by machine, state and error."""
    groups = api.get(path("failures"), **filter.as_json())
    if not groups["items"]:
        _check_machine(api, filter)
    report(api, groups, _show_failures)


@group.command("export")
def export(
    api: Api, filter: Filter, format: Annotated[Format, typer.Option(help="JSON Lines, or CSV.")] = "jsonl"
) -> None:
    """Print the executions that match, with their inputs and outputs. The export is whole only if it exits with 0.

    Loads that each take the last one's --ended-until as their --ended-since miss none and repeat none.
    """
    if api.wants_json and format == "csv":
        raise CommandError("Give either --json or --format csv.")
    write_export(api, filter.as_json(), format)


def _check_machine(api: Api, filter: Filter) -> None:
    """A misspelt name must not pass for a machine with nothing to count."""
    if filter.machine and not api.listing(path("executions"), 1, machine=filter.machine)["items"]:
        api.get(path("machines", filter.machine))


def _exit_for(execution: Json) -> typer.Exit:
    return typer.Exit(0 if execution["status"] == "SUCCEEDED" or is_superseded(execution) else 1)


def _show_new_events(api: Api, id: str, shown: Counter[str]) -> None:
    """Events keep their order only within a strand, so that is where they are counted."""
    seen = Counter[str]()
    for page in api.pages(path("executions", id, "history")):
        for event in page["items"]:
            seen[event["strand"]] += 1
            if seen[event["strand"]] > shown[event["strand"]]:
                say_json(event, indent=None) if api.wants_json else say(event_line(event))
    shown |= seen


def _show_outcome(execution: Json) -> None:
    if execution["status"] == "SUCCEEDED":
        say_json(execution["output"], indent=None)
    else:
        complain(
            ": ".join(filter(None, (execution["id"], status_of(execution), execution["error"], execution["cause"])))
        )


def _show_list(executions: Json) -> None:
    has_children = any(each.get("parent") for each in executions["items"])
    rows = [
        (
            each["id"],
            f"{each['machine']}:{each['version']}",
            status_of(each),
            f"{ago(each['started_at'])} ago",
            each["error"],
            "(child of a match)" if each.get("via_parent") else clipped(labels_of(each)),
            *([each.get("parent")] if has_children else []),
        )
        for each in executions["items"]
    ]
    headings = ("id", "machine", "status", "started", "error", "labels", *(["parent"] if has_children else []))
    table(headings, rows, "No execution matches.")


def _show_each(executions: Json) -> None:
    for number, execution in enumerate(executions["items"]):
        if number:
            say("")
        if execution.get("via_parent"):
            say(f"A child of {execution['parent']}:")
        show_execution(execution)
    if not executions["items"]:
        say("No execution matches.")


def _show_failures(groups: Json) -> None:
    floor = "" if groups["exact"] else "+"
    rows = [
        (
            f"{each['count']:,}{floor}",
            each["machine"],
            each["state"],
            each["error"],
            "HELD" if each.get("held") else each["status"],
            f"{ago(each['last_at'])} ago",
            each["example"],
        )
        for each in groups["items"]
    ]
    which = "that matches" if groups["exact"] else "of those that were counted"
    headings = "count", "machine", "state", "error", "status", "last", "example"
    table(headings, rows, f"No execution {which} has failed or is held.")
