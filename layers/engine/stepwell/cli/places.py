"""The flags that say where an engine's data is."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.cli.errors import CommandError

if TYPE_CHECKING:
    from stepwell.runtimes.embedded.storage import Place

DEFAULT_DATA = Path(".stepwell")
VARIABLE = "STEPWELL_DATABASE_URL"

Data = Annotated[Path | None, typer.Option(metavar="DIR", help=f"The engine's data folder. [default: {DEFAULT_DATA}]")]
DatabaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help=f"Postgres, in place of a folder. [default: ${VARIABLE}]")
]
Buckets = Annotated[
    list[str] | None,
    typer.Option("--bucket", metavar="NAME=DIR", help="A folder that stands in for that S3 bucket. Repeatable."),
]


def place_of(data: Path | None, database: str | None) -> "Place":
    """A flag comes before the variable."""
    from stepwell.adapters.sql.database import DataError
    from stepwell.runtimes.embedded.storage import postgres_at

    if data and database is not None:
        raise CommandError("Give --data or --database, not both.")
    url = os.environ.get(VARIABLE) if database is None else database
    if data or url is None:
        return data or DEFAULT_DATA
    if not url.strip():  # To fall back on a folder would start a second engine, and lose its data with its container.
        raise CommandError(f"{VARIABLE if database is None else '--database'} is empty. Give a URL, or leave it out.")
    try:
        return postgres_at(url.strip())
    except DataError as error:
        raise CommandError(str(error)) from None


def flag_for(place: "Place") -> str:
    """As a hint shows it, with no password."""
    return f"--data {place}" if isinstance(place, Path) else "--database URL"


def buckets_in(arguments: list[str] | None) -> dict[str, Path]:
    buckets = {}
    for argument in arguments or ():
        name, _, folder = argument.partition("=")
        if not (name and folder):
            raise CommandError(f"--bucket takes NAME=DIR, not {argument!r}.")
        path = os.path.expanduser(folder)  # noqa: PTH111 (Path's raises on an unknown user)
        if not os.path.isdir(path):  # noqa: PTH112 (Path's raises on a long name)
            raise CommandError(f"--bucket {name}: {folder} is not a folder.")
        buckets[name] = Path(path).resolve()
    return buckets
