"""An execution and its history, described for a person."""

from collections.abc import Iterator

from stepwell.cli.clients.counts import map_line
from stepwell.cli.clients.rest import Json
from stepwell.cli.clients.wording import REASONS, ago, ahead, between
from stepwell.cli.terminal import brief, clipped, fields, say

_MAX_PAYLOAD = 400
# Of an event's details, in the order shown. The rest are in `--json`.
_PAYLOADS = ("input", "parameters", "output")
_FACTS = ("index", "endpoint", "error", "cause", "next", "states", "assignedVariables", "answeredBy", "sequence", "by")


def show_execution(execution: Json) -> None:
    has_ended, alias = execution["stopped_at"] is not None, execution.get("alias")
    fields(
        ("Execution", execution["id"]),
        ("Name", execution["name"]),
        ("Machine", f"{execution['machine']}, version {execution['version']}{f', through {alias}' if alias else ''}"),
        ("Parent", execution.get("parent")),
        ("Restart of", execution.get("restart_of")),
        ("Restarted from", execution.get("restarted_from")),
        ("Restarted as", execution.get("restarted_as")),
        ("Key", execution.get("key")),
        ("Status", status_of(execution)),
        ("Started", f"{execution['started_at']}, {ago(execution['started_at'])} ago"),
        ("Took", between(execution["started_at"], execution["stopped_at"]) if has_ended else None),
        ("Labels", labels_of(execution)),
        ("Breakpoints", ", ".join(execution["breakpoints"])),
        ("Input", brief(execution["input"], _MAX_PAYLOAD)),
        ("Output", brief(execution["output"], _MAX_PAYLOAD) if execution["status"] == "SUCCEEDED" else None),
        ("Error", execution["error"]),
        ("Cause", execution["cause"] and clipped(execution["cause"], _MAX_PAYLOAD)),
    )
    if execution.get("maps"):
        say("", *map(map_line, execution["maps"]))
    if execution["waiting"]:
        say("", *(line for wait in execution["waiting"] for line in explanation(wait)))


def status_of(execution: Json) -> str:
    if execution.get("undone"):
        return f"{execution['status']} at {execution['state']}, and undone"
    if execution.get("held"):
        return f"{execution['status']}, held"
    return f"{execution['status']} at {execution['state']}" if execution.get("state") else str(execution["status"])


def labels_of(execution: Json) -> str:
    return " ".join(f"{name}:{value}" for name, value in execution["labels"].items())


def explanation(wait: Json) -> Iterator[str]:
    count, strand = wait["count"], wait["strand"]
    which = (
        f" ({count:,} strands, such as {strand})" if count > 1 else "" if strand == "root" else f" (strand {strand})"
    )
    until = f", {ahead(wait['until'])}" if wait["until"] else ""
    reason = f"the execution {wait['child']}" if wait["child"] else REASONS.get(wait["reason"], wait["reason"])
    yield f"{wait['state'] or 'It'}{which} has waited {ago(wait['since'])} for {reason}{until}."
    if wait.get("holder"):
        yield f"  The execution {wait['holder']} holds it."
    if wait["detail"]:
        yield f"  {clipped(wait['detail'], _MAX_PAYLOAD)}"
    if failure := ": ".join(filter(None, (wait["error"], wait["cause"]))):
        yield f"  It failed with {clipped(failure, _MAX_PAYLOAD)}"


def event_line(event: Json) -> str:
    details = next((value for name, value in event.items() if name.endswith("EventDetails")), {}) | event
    words = [details["name"]] if "name" in details else []
    words += [
        f"{name}={clipped(_text(details[name]))}" for name in (*_FACTS, *_PAYLOADS) if details.get(name) is not None
    ]
    strand = "" if event["strand"] == "root" else f"[{event['strand']}] "
    return f"{event['timestamp']}  {strand}{event['type']}  {' '.join(words)}".rstrip()


def _text(value: Json) -> str:
    return value if isinstance(value, str) else brief(value)
