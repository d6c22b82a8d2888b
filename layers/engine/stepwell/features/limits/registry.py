"""The stored policies, by the name of their service."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from functools import partial
from typing import Any, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache

from stepwell.core.formats import decode, encode
from stepwell.core.payloads import Payload
from stepwell.features.limits.policy import Policy
from stepwell.kernel.copies import LIFE_MS, Copies, Seen
from stepwell.language.errors import StatesError
from stepwell.ports.clock import Clock
from stepwell.ports.store import Key, Store

PARTITION = "services"
_PAGE = 100
# Stored beside a policy's fields during a pause: whether its author had written `paused: false`.
_HAD_PAUSED = "had_paused"


def unknown_service(name: str) -> StatesError:
    return StatesError("Service.Unknown", f"There is no service named {name}. PUT its policy to /v1/services/{name}.")


class Services:
    def __init__(self, store: Store, clock: Clock, copies: Copies | None = None) -> None:
        self._store = store
        self._clock = clock
        self._copies = copies
        self._recent: LRUCache[str, tuple[Seen, Policy]] = LRUCache(1024)
        self._reading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def lane_of(self, service: str) -> str | None:
        policy = await self.recent(service)
        return policy.lane if policy else None

    async def all_lanes(self) -> set[str]:
        return {policy.lane async for _, policy in self.all() if policy.lane}

    async def replace(self, name: str, old: Policy | None, new: Policy) -> bool:
        """False, with nothing written, if `old` is no longer what is there."""
        key, wanted = Key(PARTITION, name), encode(Payload(new.model_dump(mode="json", exclude_unset=True)))
        body = await self._store.get(key)
        if (body and _policy(body).etag) != (old and old.etag):
            return False
        is_written = await self._store.put_if(key, wanted, body) == wanted
        self.forget(name)
        return is_written

    async def set_paused(self, name: str, paused: bool) -> Policy | None:
        """A resume leaves the policy exactly as it was before the pause, so that a project finds no change in it."""
        key = Key(PARTITION, name)
        body = await self._store.get(key)
        while body and _policy(body).paused != paused:
            document = dict(cast(dict[str, Any], decode(body, Payload).value))
            if paused:
                document |= {"paused": True, _HAD_PAUSED: "paused" in document}
            elif document.pop(_HAD_PAUSED, False):
                document["paused"] = False
            else:
                del document["paused"]
            body = await self._store.put_if(key, encode(Payload(document)), body)
        self.forget(name)
        return _policy(body) if body else None

    async def delete(self, name: str, check: Callable[[Policy], None]) -> None:
        """`check` may refuse the stored policy. It runs again if that changes before it is deleted."""
        while body := await self._store.get(key := Key(PARTITION, name)):
            check(_policy(body))
            await self._store.delete_if(key, body)
        self.forget(name)

    async def get(self, name: str) -> Policy | None:
        body = await self._store.get(Key(PARTITION, name))
        return None if body is None else _policy(body)

    async def recent(self, name: str) -> Policy | None:
        """For callers on the path of every call: a change reaches them within two seconds."""
        if policy := self._cached(name):
            return policy
        # Every worker reads this one partition, so the strands of a batch share a read.
        async with self._reading.setdefault(name, asyncio.Lock()):
            policy = self._cached(name)
            if policy is None and (seen := await self._seen(Key(PARTITION, name))):
                policy = _policy(seen.text)
                self._recent[name] = seen, policy
        return policy

    async def _seen(self, key: Key) -> Seen | None:
        if self._copies:
            return await self._copies.confirmed(key, partial(self._store.get, key))
        body, now = await self._store.get(key), self._clock.now()
        return None if body is None else Seen(body, now, now + LIFE_MS)

    def forget(self, name: str) -> None:
        self._recent.pop(name, None)
        if self._copies:
            self._copies.forget(Key(PARTITION, name))

    def _cached(self, name: str) -> Policy | None:
        seen, policy = self._recent.get(name, (None, None))
        return policy if seen and seen.is_fresh(self._clock.now()) else None

    async def all(self, after: str | None = None) -> AsyncGenerator[tuple[str, Policy], None]:
        while rows := await self._store.scan(PARTITION, _PAGE, after=after):
            for name, body in rows:
                yield name, _policy(body)
            after = rows[-1].sort


def _policy(body: str) -> Policy:
    return Policy.restored(cast(dict[str, Any], decode(body, Payload).value))
