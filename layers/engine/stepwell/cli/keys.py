"""`stepwell keys`. It reaches the keys' own store and not the API, so it needs no key."""

import asyncio
import json
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from stepwell.cli.errors import CommandError
from stepwell.cli.places import Data, DatabaseUrl, place_of

if TYPE_CHECKING:
    from stepwell.features.access.keyring import Keyring
    from stepwell.runtimes.embedded.storage import Place

T = TypeVar("T")
Work = Callable[["Keyring"], Coroutine[Any, Any, T]]

keys = typer.Typer(no_args_is_help=True, help="Manage API keys.")

Stack = Annotated[str | None, typer.Option(metavar="NAME", help="A stack, by your AWS credentials.")]


@keys.command("create")
def create_key(
    role: Annotated[
        Literal["viewer", "operator", "admin", "reviewer", "worker"], typer.Option(help="What the key may do.")
    ],
    name: Annotated[str | None, typer.Option(help="Whose it is. Histories and reviews record it.")] = None,
    queue: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For a reviewer: only this queue. Repeatable.")
    ] = None,
    data: Data = None,
    database: DatabaseUrl = None,
    stack: Stack = None,
) -> None:
    """Print a new API key, once. Only its hash is stored."""
    print(_on_keyring(data, database, stack, lambda keyring: keyring.create(role, name, queue or ()), may_be_new=True))


@keys.command("list")
def list_keys(
    data: Data = None,
    database: DatabaseUrl = None,
    stack: Stack = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show each key's id, role, date, name and queues, oldest first."""
    from stepwell.language.timestamps import format_timestamp

    found = sorted(_on_keyring(data, database, stack, lambda keyring: keyring.all()), key=lambda key: key.created)
    rows: list[dict[str, Any]] = [
        {"id": k.id, "name": k.name, "role": k.role, "queues": k.queues, "created_at": format_timestamp(k.created)}
        for k in found
    ]
    if as_json:
        print(json.dumps({"items": rows, "next": None}))
        return
    for row in [{"id": "ID", "role": "ROLE", "created_at": "CREATED", "name": "NAME"}, *rows]:
        queues = f"  (only {', '.join(row['queues'])})" if row.get("queues") else ""
        print("{id:12}  {role:8}  {created_at:24}  {name}".format_map(row) + queues)


@keys.command("revoke")
def revoke_key(
    key: Annotated[str, typer.Argument(metavar="KEY", help="An id, or a name for all the keys that have it.")],
    data: Data = None,
    database: DatabaseUrl = None,
    stack: Stack = None,
) -> None:
    """Revoke a key. The next request that bears it is refused: within 2 s, on a stack with more than 8 Shards."""
    for revoked in _on_keyring(data, database, stack, lambda keyring: keyring.revoke(key)):
        print(f"Revoked {revoked.id} ({revoked.name}, {revoked.role}).")


def _on_keyring(
    data: Path | None, database: str | None, stack: str | None, work: Work[T], *, may_be_new: bool = False
) -> T:
    from stepwell.adapters.sql.database import DataError
    from stepwell.kernel.errors import Refusal
    from stepwell.ports.store import StorageAway, StorageFull

    if stack == "":  # Probably an unset variable, which must not fall back on a local folder.
        raise CommandError("--stack is empty. Give a name, or leave it out.")
    if stack and (data or database):
        raise CommandError(f"Give {'--data' if data else '--database'} or --stack, not both.")
    try:
        if stack:
            return _in_stack(stack, work)
        place = place_of(data, database)
        if isinstance(place, Path) and not (may_be_new or os.path.exists(place)):  # noqa: PTH110 (Path's can raise)
            raise CommandError(f"There is no data folder {place}. Give the server's with --data.")
        return asyncio.run(_in_place(place, work))
    except (Refusal, DataError, StorageAway, StorageFull) as refusal:
        raise CommandError(str(refusal)) from None


async def _in_place(place: "Place", work: Work[T]) -> T:
    from stepwell.runtimes.embedded.storage import keyring_in, open_keyring, open_storage

    if not isinstance(place, Path):
        async with open_storage(place, queues=()) as storage:
            return await work(keyring_in(storage))
    with open_keyring(place) as keyring:
        return await work(keyring)


def _in_stack(stack: str, work: Work[T]) -> T:
    from botocore.exceptions import BotoCoreError, ClientError

    from stepwell.adapters.system import SystemClock, SystemEntropy
    from stepwell.features.access.keyring import Keyring
    from stepwell.runtimes.aws.stack import key_store

    try:
        return asyncio.run(work(Keyring(key_store(stack), SystemClock(), SystemEntropy())))
    except (BotoCoreError, ClientError, LookupError) as error:
        raise CommandError(f"The keys of the stack {stack} cannot be reached: {error}") from None
