"""`stepwell services`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from stepwell.cli.clients.commands import Group, Substitutions, report
from stepwell.cli.clients.rest import Api, Json, document_of, path
from stepwell.cli.clients.wording import REASONS, ago, ahead
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import fields, say, say_json, table

group = Group("Set services' policies, and see the state that they are in.")

_HOLDERS = REASONS | {"retry_after": "the end of a pause that the service asked for"}
_NO_SCHEME = " An address with no http:// or https:// serves only as a Kafka broker."

Name = Annotated[str, typer.Argument(metavar="NAME", help="The service.")]


@group.command("list")
def list_services(api: Api) -> None:
    """Show each service's breaker, health, calls in flight and backlog."""
    report(api, api.listing(path("services")), _show_list)


@group.command("show")
def show_service(api: Api, name: Name) -> None:
    """Show a service's limits and state, and each of its endpoints."""
    report(api, api.get(path("services", name)), _show)


@group.command("get")
def get_policy(api: Api, name: Name) -> None:
    """Print a policy as JSON, to edit and put again."""
    say_json(document_of(api.get(path("services", name))))


@group.command("put")
def put_service(
    api: Api,
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A policy, in JSON or YAML.")],
    substitutions: Substitutions = None,
    if_match: Annotated[
        str | None, typer.Option(metavar="ETAG", help="Only if the policy still has this etag, from `show --json`.")
    ] = None,
) -> None:
    """Replace a service's policy. If it is refused, the old one stays in force."""
    from stepwell.cli.documents import read_definition

    if not isinstance(policy := read_definition(file, substitutions or []), dict):
        raise CommandError(f"{file}: a policy is an object, such as {{}}.")
    if if_match is not None and not re.fullmatch('"?[0-9a-f]+"?', if_match):
        raise CommandError("--if-match takes the `etag` that `stepwell services show --json` gives.")
    written = api.send("PUT", path("services", name), policy, {"If-Match": if_match} if if_match else {})
    is_bare = any("://" not in each["url"] for each in written.get("endpoints", [])) and not written.get("kafka")
    report(api, written, f"The policy of {name} is in force within 5 s.{_NO_SCHEME if is_bare else ''}")


@group.command("reset")
def reset_service(api: Api, name: Name) -> None:
    """Close a service's breaker, end a Retry-After, and take every endpoint back into use."""
    service = api.send("POST", path("services", name, "reset"))
    effect = "It is still paused." if service.get("paused") else "Calls that wait for it go on."
    report(api, service, f"Reset {name}. {effect}")


@group.command("pause")
def pause_service(api: Api, name: Name) -> None:
    """Have a service's calls wait until it is resumed. They spend no attempt."""
    report(
        api, api.send("POST", path("services", name, "pause")), f"Paused {name}. Its calls wait until you resume it."
    )


@group.command("resume")
def resume_service(api: Api, name: Name) -> None:
    """End a service's pause."""
    report(api, api.send("POST", path("services", name, "resume")), f"Resumed {name}. Calls that wait for it go on.")


@group.command("delete")
def delete_service(
    api: Api,
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Even if calls wait for it. They fail.")] = False,
) -> None:
    """Delete a service. Calls that name it then fail with Service.Unknown."""
    api.send("DELETE", path("services", name) + ("?force=true" if force else ""))
    report(api, {"deleted": name}, f"Deleted {name}.")


def _show_list(services: Json) -> None:
    rows = [
        (_name(each), _breaker(each), _usable(each["state"]), each["state"]["in_flight"], _backlog(each["state"]))
        for each in services["items"]
    ]
    table(("name", "breaker", "endpoints", "in flight", "backlog"), rows, "There are no services.")


def _show(service: Json) -> None:
    state, rate = service["state"], service.get("rate")
    until = f", {ahead(state['held_until'])}" if state["held_until"] else ""
    fields(
        ("Service", _name(service)),
        ("Lane", service.get("lane")),
        ("Rate", rate and f"{rate['per_second']:g} a second"),
        ("Quota", _quota(service)),
        ("Batches", _batches(service)),
        ("Concurrency", service.get("max_concurrency")),
        ("Breaker", _breaker(service)),
        ("Failures", f"{state['failures']:,} in a row" if state["failures"] else None),
        ("In flight", state["in_flight"]),
        ("Backlog", _backlog(state)),
        ("Waiting for", state["held_by"] and _HOLDERS[state["held_by"]] + until),
        ("Idle", "since it last failed, so the next call tries it" if state["idle_after_failure"] else None),
        ("Probed", state["probed_at"] and f"{ago(state['probed_at'])} ago"),
    )
    if state["endpoints"]:
        weights = {each["url"]: each.get("weight", 1) for each in service["endpoints"]}
        rows = [
            (each["url"], weights[each["url"]], each["health"], _load(each["load"]), each["in_flight"])
            for each in state["endpoints"]
        ]
        say("")
        table(("endpoint", "weight", "health", "load", "in flight"), rows)


def _quota(service: Json) -> str | None:
    quota, in_use = service.get("quota"), service["state"]["quota_per_second"]
    return f"{quota['per_second']:,.10g} a second, of which {in_use:,.1f} is in use" if quota else None


def _batches(service: Json) -> str | None:
    if not (sizes := service["state"]["batch_sizes"]):
        return None if service.get("batch") is None else "none yet"
    return f"of {min(sizes)} to {max(sizes)} items lately, and {sum(sizes) / len(sizes):.1f} on average"


def _name(service: Json) -> str:
    return f"{service['name']}{' (paused)' if service.get('paused') else ''}"


def _breaker(service: Json) -> str:
    return str(service["state"]["breaker"]).replace("_", " ") if service.get("breaker") is not None else "none"


def _usable(state: Json) -> str | None:
    health = [endpoint["health"] for endpoint in state["endpoints"]]
    return f"{sum(each in ('healthy', 'unknown') for each in health)} of {len(health)} in use" if health else None


def _backlog(state: Json) -> str:
    count = f"{state['backlog']:,}{'' if state['backlog_is_exact'] else '+'}"
    return f"{count}, for {ago(state['waiting_since'])}" if state["waiting_since"] else count


def _load(load: float | None) -> str | None:
    return None if load is None else f"{load:g}%"
