"""Reading a partition to its end, and handing a list to a caller a page at a time."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import AsyncIterator
from typing import Generic, NamedTuple, TypeVar

from stepwell.kernel.errors import Invalid
from stepwell.ports.store import Row, Store

T = TypeVar("T")

_MAX_POSITION = 512
_ROWS_PER_SCAN = 200


class Listing(NamedTuple, Generic[T]):
    items: list[T]
    next: str | None


async def all_rows(
    store: Store, partition: str, after: str | None = None, *, reverse: bool = False
) -> AsyncIterator[Row]:
    while True:
        rows = await store.scan(partition, _ROWS_PER_SCAN, after=after, reverse=reverse)
        for row in rows:
            yield row
        if len(rows) < _ROWS_PER_SCAN:
            return
        after = rows[-1].sort


async def page_of_rows(
    store: Store, partition: str, limit: int, cursor: str | None, *, reverse: bool = False
) -> Listing[Row]:
    rows = await store.scan(partition, limit + 1, after=position_of(cursor), reverse=reverse)
    return Listing(rows[:limit], cursor_at(rows[limit - 1].sort) if len(rows) > limit else None)


def cursor_at(position: str) -> str:
    return urlsafe_b64encode(position.encode()).decode().rstrip("=")


def position_of(cursor: str | None) -> str | None:
    if not cursor:
        return None
    try:
        position = urlsafe_b64decode(cursor + "==").decode()
    except ValueError:
        raise bad_cursor() from None
    if len(position.encode()) > _MAX_POSITION or cursor_at(position) != cursor:
        raise bad_cursor()
    return position


def bad_cursor() -> Invalid:
    return Invalid("The cursor is not one that this list gave. Pass back `next` as it came.")
