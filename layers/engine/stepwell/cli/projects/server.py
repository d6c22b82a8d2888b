"""Reading what a server has."""

from collections.abc import Collection
from typing import NamedTuple

from stepwell.api.masking.texts import MASK
from stepwell.cli.clients.rest import Api, Json, document_of, path
from stepwell.cli.errors import CommandError
from stepwell.cli.projects.kinds import ALIASES, KINDS, MACHINES, Id, as_text

# Stars take the place of a callback's token, which is longer than this.
_MASKED_TOKEN = "*" * 38


class Live(NamedTuple):
    document: Json
    etag: str
    version: int = 0
    """This and the next are a machine's."""
    is_express: bool = False
    is_paused_by_hand: bool = False
    """If so, `document` leaves the pause out."""


def read_server(api: Api, wanted: Collection[Id] | None = None) -> dict[Id, Live]:
    """Everything, or else those that are `wanted` and exist, with all the aliases of their machines."""
    found = {}
    for kind in (kind for kind in KINDS if KINDS[kind].model):
        for item in api.listing(path(kind))["items"]:
            if wanted is None or Id(kind, item["name"]) in wanted:
                found[Id(kind, item["name"])] = Live(document_of(item), item["state"]["etag"])
    machines = {id.machine for id in wanted or () if id.kind in (MACHINES, ALIASES)}
    for listed in api.listing(path(MACHINES))["items"]:
        if (id := Id(MACHINES, listed["name"])) in machines or wanted is None:
            found |= _machine(api, id)
    _check_not_masked(api, found)
    return found


def _machine(api: Api, id: Id) -> dict[Id, Live]:
    machine = api.get(id.route)
    version = machine["version"]
    found = {id: Live(machine["definition"], f'"{version}"', version, machine["type"] == "EXPRESS")}
    for alias in api.listing(path(MACHINES, id.name, ALIASES))["items"]:
        shares = {str(route["version"]): route["weight"] for route in alias["routes"]}
        found[Id(ALIASES, f"{id.name}:{alias['name']}")] = Live(shares, alias["etag"])
    return found


def _check_not_masked(api: Api, found: dict[Id, Live]) -> None:
    texts = ((id, as_text(id, live.document)) for id, live in found.items())
    masked = [str(id) for id, text in texts if MASK in text or _MASKED_TOKEN in text]
    if masked and api.get(path("me"))["role"] == "viewer":
        raise CommandError(
            "A viewer is not shown the credentials in these. Use an operator's or an admin's key.", *masked
        )
