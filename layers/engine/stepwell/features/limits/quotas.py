"""Charging a request to its service's quota, and correcting that by its reply."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from stepwell.core.events import Limit
from stepwell.features.limits.admission import Ticket
from stepwell.features.limits.fields import value_at
from stepwell.features.limits.pacing import CATCH_UP
from stepwell.features.limits.policy import Quota
from stepwell.features.limits.quota_bucket import QuotaBucket
from stepwell.language.errors import StatesError
from stepwell.language.expressions import describe, is_number
from stepwell.language.values import Json


def cost_of(service: str, quota: Quota, input: Json) -> float:
    cost = value_at(quota.cost_path, input)
    if not is_number(cost) or cost < 0:
        found = "nothing" if cost is None else describe(cost)
        cause = f"The quota of {service} needs a number of 0 or more at {quota.cost_path}, and the input has {found}."
        raise StatesError("Service.BadCost", cause)
    if cost > quota.allowed_burst:
        cause = f"{quota.cost_path} is {describe(cost)}, and the burst of {service} is {quota.allowed_burst:.15g}."
        raise StatesError("Service.TooCostly", cause)
    return cost


def used_in(quota: Quota, replies: Sequence[Json]) -> float | None:
    """None unless each of them says."""
    found = [value_at(quota.used_path, reply) for reply in replies] if quota.used_path else []
    amounts = [min(amount, 1e18) for amount in found if is_number(amount) and amount >= 0]
    return sum(amounts) if len(amounts) == len(replies) else None


@dataclass
class Charge:
    ticket: Ticket
    quota: Quota
    _taken: float = 0
    _paced: float = 0

    async def take(self) -> None:
        """Its place is reserved before it waits, so no stream of small calls can keep a large one out."""
        ticket, request, clock = self.ticket, self.ticket.request, self.ticket.handle.ports.clock

        def reserve(stored: QuotaBucket) -> tuple[QuotaBucket, int | None]:
            bucket = stored.as_of(self.quota, clock.now())
            if (delay := bucket.delay_ms(self.quota, request.cost)) > ticket.patience_ms:
                return stored, None
            turn = request.released.turn if request.released else None
            return bucket.taking(request.cost, turn, request.calls), delay

        if (delay_ms := await ticket.handle.quota.change(reserve)) is None:
            ticket.hold(Limit.QUOTA)
        self._taken = request.cost
        await ticket.handle.corrections.wait(delay_ms / 1000)
        ticket.request = request._replace(spare_seconds=request.spare_seconds - delay_ms / 1000)

    async def pace(self) -> None:
        """Calls that another limit or a stall has held up would otherwise leave together."""
        handle, cost = self.ticket.handle, self.ticket.request.cost
        now_ms = math.floor(asyncio.get_running_loop().time() * 1000 * CATCH_UP)
        sent = handle.sent_of_quota.as_of(self.quota, now_ms)
        handle.sent_of_quota, self._paced = sent.taking(cost), cost
        if delay_ms := sent.delay_ms(self.quota, cost):
            await handle.corrections.wait(delay_ms / 1000 / CATCH_UP)

    async def settle(self) -> bool:
        """Returns whether that made room."""
        ticket, taken, handle = self.ticket, self._taken, self.ticket.handle
        is_sent = ticket.has_entered and not ticket.is_withdrawn
        used = (taken if ticket.used is None else ticket.used) if is_sent else 0
        handle.sent_of_quota = handle.sent_of_quota.corrected(min(used - self._paced, 0))
        self._taken = self._paced = ticket.used = 0  # It may be cancelled here, and settle again.
        if used != taken:
            now = handle.ports.clock.now()
            await handle.quota.update(lambda bucket: bucket.as_of(self.quota, now).corrected(used - taken))
            handle.corrections.add((taken - used) / self.quota.per_second if is_sent else 0)
        return used < taken
