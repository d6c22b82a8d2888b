"""`stepwell triggers`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from stepwell.cli.clients.commands import Group, Substitutions, given, report
from stepwell.cli.clients.rest import Api, Json, document_of, path
from stepwell.cli.clients.wording import ahead, moment
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import counted, fields, say, say_json, table

group = Group("Start executions on a schedule, or from a Kafka topic.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The trigger.")]


@group.command("list")
def list_triggers(api: Api) -> None:
    """Show each trigger's machine, source and state."""
    report(api, api.listing(path("triggers")), _show_list)


@group.command("show")
def show_trigger(api: Api, name: Name) -> None:
    """Show a trigger's next times or its lag, what it has started, and why it last failed."""
    report(api, api.get(path("triggers", name)), _show)


@group.command("get")
def get_trigger(api: Api, name: Name) -> None:
    """Print a trigger as JSON, to edit and put again."""
    say_json(document_of(api.get(path("triggers", name))))


@group.command("put")
def put_trigger(
    api: Api,
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A trigger, in JSON or YAML.")],
    substitutions: Substitutions = None,
) -> None:
    """Make or replace a trigger. Putting the same one again changes nothing."""
    from stepwell.cli.documents import read_definition

    if not isinstance(trigger := read_definition(file, substitutions or []), dict):
        raise CommandError(f"{file}: a trigger is an object, with a machine and a schedule or kafka.")
    report(api, api.send("PUT", path("triggers", name), trigger), _show)


@group.command("pause")
def pause(api: Api, name: Name) -> None:
    """Hold a trigger. A schedule's times pass unused, and a topic's records wait."""
    _switch(api, name, "pause")


@group.command("resume")
def resume(api: Api, name: Name) -> None:
    """Set a paused trigger going."""
    _switch(api, name, "resume")


@group.command("backfill")
def backfill(
    api: Api,
    name: Name,
    first: Annotated[str, typer.Option("--from", metavar="TIME", help="A span back from now, such as 2d, or a time.")],
    last: Annotated[str, typer.Option("--to", metavar="TIME", help="[default: now]", show_default=False)] = "0s",
    overlap: Annotated[Literal["skip", "queue", "allow"] | None, typer.Option(help="[default: the schedule's]")] = None,
) -> None:
    """Start a schedule's past times, oldest first. One that has an execution starts no other."""
    body = given(**{"from": moment("--from", first), "to": moment("--to", last)}, overlap=overlap)
    answer = api.send("POST", path("triggers", name, "backfill"), body)
    note = " Those that find one running are skipped: to start all in turn, give --overlap queue."
    is_skipping = answer["overlap"] == "skip" and answer["times"] > 1
    report(api, answer, f"{answer['times']:,} time(s) are due in that stretch.{note if is_skipping else ''}")


@group.command("delete")
def delete_trigger(api: Api, name: Name) -> None:
    """Delete a trigger. Its executions go on."""
    api.send("DELETE", path("triggers", name))
    report(api, {"deleted": name}, f"Deleted {name}.")


def _switch(api: Api, name: str, action: str) -> None:
    written = api.send("POST", path("triggers", name, action))
    report(api, written, f"{name} is {_condition(written)}.")


def _source(trigger: Json) -> str:
    if kafka := trigger.get("kafka"):
        return f"kafka://{kafka['cluster']}/{kafka['topic']}"
    schedule = trigger["schedule"]
    if seconds := schedule.get("every_seconds"):
        return f"every {seconds:,} s"
    return f"{schedule['cron']} ({schedule.get('timezone', 'UTC')})"


def _condition(trigger: Json) -> str:
    return "paused" if trigger.get("paused") else "failing" if trigger["state"]["error"] else "active"


def _show_list(triggers: Json) -> None:
    rows = [
        (
            each["name"],
            each["machine"],
            _source(each),
            _condition(each),
            next(map(ahead, each["state"]["next_at"]), None),
        )
        for each in triggers["items"]
    ]
    table(("name", "machine", "source", "state", "next"), rows, "There are no triggers.")


def _kafka_fields(kafka: Json) -> list[tuple[str, object]]:
    if not kafka:
        return []
    if kafka["max_running"] is None:
        running = "not counted: max_running does not apply on the stack"
        return [("Group", kafka["group"]), ("Mapping", kafka["mapping"] or "none"), ("Running", running)]
    return [
        ("Group", kafka["group"]),
        ("Readers", f"{kafka['consumers']:,}, with {counted(kafka['partitions'], 'partition')}"),
        ("Records", f"{kafka['started']:,} started, {kafka['refused']:,} refused"),
        ("Lag", None if kafka["lag"] is None else f"{kafka['lag']:,}"),
        ("Running", f"{kafka['running']:,} of at most {kafka['max_running']:,}"),
    ]


def _show(trigger: Json) -> None:
    state = trigger["state"]
    for warning in state.get("warnings") or ():
        say(f"warning: {warning['path']}: {warning['message']}")
    progress = state["schedule"] or {}
    counts = [
        f"{progress[kind]:,} {kind}" for kind in ("started", "queued", "skipped", "refused") if progress.get(kind)
    ]
    fields(
        ("Trigger", f"{trigger['name']}, {_condition(trigger)}"),
        ("Machine", trigger["machine"]),
        ("Source", _source(trigger)),
        ("Next", ", ".join(due.replace(".000", "") for due in state["next_at"]) or None),
        ("Times", ", ".join(counts) or None),
        ("Last", progress.get("last_at") and f"{progress['last_execution']}, for {progress['last_at']}"),
        ("Running", ", ".join(progress.get("running", ())) or None),
        *_kafka_fields(state.get("kafka")),
        ("Error", state["error"]),
    )
