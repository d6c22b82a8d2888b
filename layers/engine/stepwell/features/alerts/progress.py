"""An alert's one row that changes: what it has counted, and how sending goes."""

from typing import Any, Self

from msgspec.structs import replace

from stepwell.core.formats import Record, decode, encode, rewrite
from stepwell.features.alerts import layout
from stepwell.features.alerts.alert import Alert
from stepwell.features.alerts.groups import Group
from stepwell.features.alerts.watching import Seen
from stepwell.ports import Ports
from stepwell.ports.queue import MAX_DELAY_SECONDS

# From its holder's last write. A request to the receiver takes ten seconds at most.
LEASE_MS = 20_000


class Failing(Record, frozen=True):
    error: str
    at: int
    times: int


class Lease(Record, frozen=True):
    """It keeps others from sending the same message. The counts do not depend on it."""

    message: str
    nonce: str
    until: int = 0


class Progress(Record, frozen=True):
    groups: tuple[Group, ...] = ()
    counted: tuple[tuple[int, str], ...] = ()
    """Rows of the inbox that are counted in `groups`, and may not have been deleted yet."""
    seen: Seen = Seen()
    lease: Lease | None = None
    quiet_until: int = 0
    etag: str = ""
    """Of the alert for which `quiet_until` was set."""
    sent: int = 0
    last_sent: int | None = None
    failing: Failing | None = None
    dropped: int = 0

    def lease_at(self, now: int) -> Lease | None:
        """One from a clock that was far ahead does not hold."""
        return self.lease if self.lease and 0 < self.lease.until - now <= 3 * LEASE_MS else None

    def due(self, alert: Alert, now: int) -> int | None:
        """When to send, if there is anything to."""
        if not self.groups:
            return None
        gathered = min(group.since if group.id else alert.end_of_group(group.since) for group in self.groups)
        due = max(gathered, self.quiet_until if self.etag == alert.etag else 0)
        return due if due - now <= 2 * MAX_DELAY_SECONDS * 1000 else now


class Overtaken(Exception):
    """Another worker has changed the row, and carries on."""


class ProgressRow:
    """Each write holds only if the row is as it was last seen here."""

    def __init__(self, ports: Ports, alert: str, body: str | None) -> None:
        self._ports, self._key, self._body = ports, layout.progress(alert), body
        self.value = decode(body, Progress) if body else Progress()

    @classmethod
    async def read(cls, ports: Ports, alert: str) -> Self:
        return cls(ports, alert, await ports.store.get(layout.progress(alert)))

    async def change(self, **changes: Any) -> None:
        """It also renews the lease. Raises `Overtaken`."""
        new = replace(self.value, **changes)
        if new.lease:
            new = replace(new, lease=replace(new.lease, until=self._ports.clock.now() + LEASE_MS))
        wanted = rewrite(self._body, new) if self._body else encode(new)
        if await self._ports.store.put_if(self._key, wanted, self._body) != wanted:
            raise Overtaken
        self._body, self.value = wanted, new
