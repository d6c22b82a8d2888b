"""`stepwell machines`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from stepwell.cli.clients.commands import Filter, Group, Limit, Substitutions, given, report
from stepwell.cli.clients.rest import Api, Json, path
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import clipped, counted, fields, say, say_json, table

group = Group("Publish machines, switch between their versions, and rehearse a change.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The machine.")]
AliasName = Annotated[str, typer.Argument(metavar="ALIAS", help="Such as live.")]

_REHEARSED_AT_ONCE = 20
_ENDED = ("SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED")
_EXAMPLES = 20


@group.command("list")
def list_machines(api: Api) -> None:
    """List the machines."""
    report(api, api.listing(path("machines")), _show_list)


@group.command("show")
def show_machine(api: Api, name: Name) -> None:
    """Show a machine's newest version, and where its aliases lead."""
    machine = api.get(path("machines", name))
    report(api, machine | {"aliases": api.listing(path("machines", name, "aliases"))["items"]}, _show)


@group.command("get")
def get_definition(
    api: Api, name: Name, version: Annotated[int | None, typer.Option(metavar="N", help="[default: the newest]")] = None
) -> None:
    """Print a definition as JSON."""
    route = path("machines", name) if version is None else path("machines", name, "versions", version)
    say_json(api.get(route)["definition"])


@group.command("put")
def put_machine(
    api: Api,
    name: Name,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A definition, in JSON or YAML.")],
    substitutions: Substitutions = None,
    if_version: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Only if this is still the newest. 0: only if there is none.")
    ] = None,
) -> None:
    """Publish a definition as the machine's next version. Running executions keep theirs."""
    condition = {} if if_version is None else {"If-Match": f'"{if_version}"'} if if_version else {"If-None-Match": "*"}
    report(api, api.send("PUT", path("machines", name), _definition(file, substitutions), condition), _show_published)


@group.command("versions")
def list_versions(api: Api, name: Name) -> None:
    """List a machine's versions, newest first."""
    report(api, api.listing(path("machines", name, "versions")), _show_list)


@group.command("alias")
def put_alias(
    api: Api,
    name: Name,
    alias: AliasName,
    shares: Annotated[list[str], typer.Argument(metavar="VERSION[=PERCENT]...", help="Such as 3, or 3=90 4=10.")],
) -> None:
    """Share the starts of NAME:ALIAS among versions, from now on."""
    routes = []
    for share in shares:
        if not (found := re.fullmatch(r"([0-9]{1,9})(?:=([0-9]{1,3})%?)?", share)):
            raise CommandError(f"A share is VERSION or VERSION=PERCENT, such as 4=10, not {share!r}.")
        routes.append({"version": int(found[1]), "weight": int(found[2] or 100)})
    answer = api.send("PUT", path("machines", name, "aliases", alias), {"routes": routes})
    report(api, answer, f"{name}:{alias} leads to {_routes(answer)}.")


@group.command("unalias")
def delete_alias(api: Api, name: Name, alias: AliasName) -> None:
    """Delete an alias."""
    api.send("DELETE", path("machines", name, "aliases", alias))
    report(api, {"deleted": f"{name}:{alias}"}, f"Deleted {name}:{alias}.")


@group.command("delete")
def delete_machine(api: Api, name: Name) -> None:
    """Delete a machine and its aliases. Its executions go on."""
    api.send("DELETE", path("machines", name))
    report(api, {"deleted": name}, f"Deleted {name}.")


@group.command("rehearse")
def rehearse(
    api: Api,
    target: Name,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The new definition.")] = None,
    version: Annotated[int | None, typer.Option(metavar="N", help="A published version, in place of a file.")] = None,
    substitutions: Substitutions = None,
    limit: Limit = 100,
    by_state: Annotated[
        bool, typer.Option("--by-state", help="Give a task its state's results even if it would ask something else.")
    ] = False,
    *,
    filter: Filter,
) -> None:
    """Play the newest executions through a definition, on their recorded results, and say which would end differently.

    Nothing is called or published. Exits with 0 only if all would end as they did.
    """
    if (file is None) == (version is None):
        raise CommandError("Give either a FILE or --version.")
    if filter.machine not in (None, target):
        raise CommandError(f"Only executions of {target} can be rehearsed with it. Leave out --machine.")
    request = given(definition=file and _definition(file, substitutions), version=version, by_state=by_state)
    route, items = path("machines", target, "rehearsals"), []
    ids = _ended(api, filter._replace(machine=target), limit)
    for first in range(0, max(len(ids), 1), _REHEARSED_AT_ONCE):  # With none, the definition is still checked.
        items += api.send("POST", route, request | {"executions": ids[first : first + _REHEARSED_AT_ONCE]})["items"]
    if not items:
        raise CommandError(f"No execution of {target} that matches has ended, so there is nothing to rehearse.")
    report(api, {"items": items, "next": None}, _show_rehearsal)
    raise typer.Exit(0 if all(item["verdict"] == "same" for item in items) else 1)


def _definition(file: Path, substitutions: list[str] | None) -> Json:
    from stepwell.cli.documents import read_definition

    if not isinstance(definition := read_definition(file, substitutions or []), dict):
        raise CommandError(f"{file}: a definition is an object with StartAt and States.")
    return definition


def _ended(api: Api, filter: Filter, most: int) -> list[str]:
    ids: list[str] = []
    for page in api.pages(path("executions"), children="false", **filter.as_json()):
        ids += [each["id"] for each in page["items"] if each["status"] in _ENDED]
        if len(ids) >= most:
            break
    return ids[:most]


def _show_list(machines: Json) -> None:
    rows = [(each["name"], each["version"], each["updated_at"]) for each in machines["items"]]
    table(("name", "version", "published"), rows, "There are no machines.")


def _show(machine: Json) -> None:
    aliases = [("Alias", f"{alias['name']}: {_routes(alias)}") for alias in machine["aliases"]]
    fields(
        ("Machine", machine["name"]), ("Version", machine["version"]), ("Published", machine["updated_at"]), *aliases
    )


def _show_published(machine: Json) -> None:
    say(*(f"warning: {each['path']}: {each['message']}" for each in machine["warnings"]))
    say(f"{machine['name']} is at version {machine['version']}.")


def _routes(alias: Json) -> str:
    return ", ".join(f"version {route['version']} ({route['weight']}%)" for route in alias["routes"])


def _show_rehearsal(rehearsal: Json) -> None:
    items = rehearsal["items"]
    different = [item for item in items if item["verdict"] == "different"]
    reasons = Counter(item["reason"] for item in items if item["verdict"] == "unknown")
    for item in different[:_EXAMPLES]:
        say(*_differences(item))
    if len(different) > _EXAMPLES:
        say(f"And {len(different) - _EXAMPLES:,} more. --json lists them all.")
    say(*(f"Cannot tell for {count:,}: {reason}" for reason, count in reasons.most_common()))
    same = len(items) - len(different) - reasons.total()
    tally = f"{same:,} the same, {len(different):,} different, {reasons.total():,} cannot be told"
    say(f"{counted(len(items), 'execution')}: {tally}.")


def _differences(item: Json) -> Iterator[str]:
    yield f"{item['execution']} ({item['name']}) would end differently:"
    for each in item["differences"]:
        yield f"  {each['path']}: {clipped(each['before'] or 'nothing')} -> {clipped(each['after'] or 'nothing')}"
