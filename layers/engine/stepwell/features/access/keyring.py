"""API keys. Only a hash is stored, and a key is random enough that a plain one will do.

A revoked key is refused from the next request on. Where keys are read through copies, a revocation waits those out.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from stepwell.core.formats import Record, decode, encode
from stepwell.features.access import layout
from stepwell.kernel.copies import Copies
from stepwell.kernel.errors import Invalid, NotFound
from stepwell.kernel.names import check_queue_name
from stepwell.kernel.paging import Listing, all_rows, cursor_at, position_of
from stepwell.kernel.shards import FEWEST
from stepwell.ports.clock import Clock
from stepwell.ports.entropy import Entropy
from stepwell.ports.store import Key, Row, Store

KEY_PREFIX = "swk_"

_ID_LENGTH = 12
_MAX_QUEUES = 100
_REVOKED_ANY = Key(f"{layout.API_KEYS}#history", "revoked")
_NAME = re.compile(r"[\w.@+-]{1,80}")


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"
    REVIEWER = "reviewer"
    WORKER = "worker"

    def covers(self, needed: "Role") -> bool:
        """An operator may do all that a viewer, a reviewer or a worker may. None of those covers another."""
        return self in (needed, Role.ADMIN) or (self is Role.OPERATOR and needed is not Role.ADMIN)


class ApiKey(NamedTuple):
    """All but the secret."""

    id: str
    name: str
    """Whose it is. Keys that share a name are one person, which is how a key is replaced."""
    role: Role
    created: int
    queues: tuple[str, ...] = ()
    """A reviewer's. With none named, it has them all."""


class _Grant(Record, frozen=True):
    role: Role
    created: int
    name: str | None = None
    queues: tuple[str, ...] = ()


def check_holder_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Invalid(f"A name has 1 to 80 letters, digits and any of . _ - + @, which {name[:100]!r} does not.")


def _check_queues(role: Role, queues: Sequence[str]) -> None:
    if queues and role is not Role.REVIEWER:
        raise Invalid(f"Only a reviewer's key can be limited to queues, and this one's role is {role}.")
    if len(queues) > _MAX_QUEUES:
        raise Invalid(f"A key may name up to {_MAX_QUEUES} queues. With none named, it has them all.")
    for queue in queues:
        check_queue_name(queue)


class Keyring:
    def __init__(self, store: Store, clock: Clock, entropy: Entropy, shards: int = FEWEST) -> None:
        self._store = store
        self._clock = clock
        self._entropy = entropy
        self._copies = Copies(store, clock, entropy, shards)
        self._has_had_key = False

    async def has_had_key(self) -> bool:
        """Once true it stays so, or revoking the last key would open a server to all."""
        if not self._has_had_key:  # In the opposite order to a revocation's writes, so that one of the two is seen.
            self._has_had_key = bool(await self._store.scan(layout.API_KEYS, 1) or await self._store.get(_REVOKED_ANY))
        return self._has_had_key

    async def create(self, role: Role | str, name: str | None = None, queues: Sequence[str] = ()) -> str:
        if name is not None:
            check_holder_name(name)
        _check_queues(Role(role), queues)
        grant = _Grant(Role(role), self._clock.now(), name, tuple(sorted(set(queues))))
        secret = f"{KEY_PREFIX}{self._entropy.token(32)}"
        await self._store.put(_place_of(secret), encode(grant))
        return secret

    async def find(self, secret: str) -> ApiKey | None:
        place = _place_of(secret)
        seen = await self._copies.confirmed(place, partial(self._store.get, place))
        return None if seen is None else _key_in(Row(place.sort, seen.text))

    async def page(self, limit: int, cursor: str | None = None) -> Listing[ApiKey]:
        rows = await self._store.scan(layout.API_KEYS, limit + 1, after=position_of(cursor))
        found = [_key_in(row) for row in rows[:limit]]
        # Not the row's own key, which holds the digest of a secret.
        return Listing(found, cursor_at(f"{found[-1].id}~") if rows[limit:] else None)

    async def all(self) -> list[ApiKey]:
        return [_key_in(row) async for row in all_rows(self._store, layout.API_KEYS)]

    async def revoke(self, id_or_name: str) -> list[ApiKey]:
        rows = [row async for row in all_rows(self._store, layout.API_KEYS) if id_or_name in _key_in(row)[:2]]
        if not rows:  # What was given is not repeated, in case it is the key itself.
            raise NotFound("No key has that id or name.")
        await self._store.put(_REVOKED_ANY, encode(Record()))
        await self._store.delete([Key(layout.API_KEYS, row.sort) for row in rows])
        await self._copies.outlast()
        return [_key_in(row) for row in rows]


def _place_of(secret: str) -> Key:
    return Key(layout.API_KEYS, sha256(secret.encode()).hexdigest())


def _key_in(row: Row) -> ApiKey:
    grant, id = decode(row.body, _Grant), row.sort[:_ID_LENGTH]
    return ApiKey(id, grant.name or f"{grant.role}-{id}", grant.role, grant.created, grant.queues)
