"""`stepwell alerts`."""

import time
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from stepwell.cli.clients.commands import Group, Substitutions, report
from stepwell.cli.clients.rest import Api, Json, document_of, path
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import counted, fields, say_json, table

group = Group("Tell a webhook or a chat of failures, holds and whatever has waited too long.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The alert.")]

_TEST_SECONDS = 60


@group.command("list")
def list_alerts(api: Api) -> None:
    """Show each alert's events, receiver and state."""
    report(api, api.listing(path("alerts")), _show_list)


@group.command("show")
def show_alert(api: Api, name: Name) -> None:
    """Show what an alert has sent, what it still has to, and why it last failed."""
    report(api, api.get(path("alerts", name)), _show)


@group.command("get")
def get_alert(api: Api, name: Name) -> None:
    """Print an alert as JSON, to edit and put again."""
    say_json(document_of(api.get(path("alerts", name))))


@group.command("put")
def put_alert(
    api: Api,
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An alert, in JSON or YAML.")],
    substitutions: Substitutions = None,
) -> None:
    """Make or replace an alert. What it still has to send is kept."""
    from stepwell.cli.documents import read_definition

    if not isinstance(alert := read_definition(file, substitutions or []), dict):
        raise CommandError(f"{file}: an alert is an object, with events and a url.")
    report(api, api.send("PUT", path("alerts", name), alert), _show)


@group.command("test")
def test_alert(api: Api, name: Name) -> None:
    """Send a test message, and wait to hear whether the receiver took it."""
    id, deadline = api.send("POST", path("alerts", name, "test"))["id"], time.monotonic() + _TEST_SECONDS
    while not ((outcome := api.get(path("alerts", name))["state"]["test"]) and outcome["id"] == id):
        if time.monotonic() > deadline:
            raise CommandError(f"No worker of the default lane has made the test in {_TEST_SECONDS} s. It still waits.")
        time.sleep(0.25)
    if outcome["error"]:
        raise CommandError(f"The test was not delivered. {outcome['error']}")
    report(api, outcome, "The receiver took the test.")


@group.command("delete")
def delete_alert(api: Api, name: Name) -> None:
    """Delete an alert. What it has not sent yet is dropped."""
    api.send("DELETE", path("alerts", name))
    report(api, {"deleted": name}, f"Deleted {name}.")


def _receiver(alert: Json) -> str:
    """The rest of a URL may be a credential."""
    url = alert["url"]
    place = urlsplit(url).hostname if isinstance(url, str) else f"the URL in {url.get('env') or url['secret']}"
    return f"{alert.get('format', 'json')} to {place}{', signed' if alert.get('secret') else ''}"


def _condition(alert: Json) -> str:
    return "failing" if alert["state"]["error"] else "active"


def _show_list(alerts: Json) -> None:
    rows = [
        (each["name"], ", ".join(each["events"]), each.get("machine"), _receiver(each), _condition(each))
        for each in alerts["items"]
    ]
    table(("name", "events", "machine", "receiver", "state"), rows, "There are no alerts.")


def _show(alert: Json) -> None:
    state = alert["state"]
    sent, test = f"{counted(state['sent'], 'message')}, the last at {state['last_sent_at']}", state["test"]
    fields(
        ("Alert", f"{alert['name']}, {_condition(alert)}"),
        ("Events", ", ".join(alert["events"])),
        ("Machine", alert.get("machine")),
        ("Receiver", _receiver(alert)),
        ("Sent", sent if state["sent"] else None),
        ("Waiting", f"{state['waiting']:,}, to be sent at {state['next_at']}" if state["waiting"] else None),
        ("Dropped", counted(state["dropped"], "message") if state["dropped"] else None),
        ("Error", state["error"] and f"{state['error']} ({state['error_at']})"),
        ("Test", test and f"{test['error'] or 'Taken.'} ({test['at']})"),
    )
