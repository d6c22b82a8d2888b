"""How the wait behind a token came to an end."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from stepwell.core.entries import Ended, Entry, Held
from stepwell.core.events import Answered, Cancelled, DeadlinePassed, Due, Expired, Repaired, Stopped
from stepwell.core.execution import Status
from stepwell.kernel.waits.callbacks import Callbacks
from stepwell.kernel.waits.token_state import TokenState

How = Literal["answered", "timed_out", "cancelled", "repaired", "failed"]

_BY_EVENT: dict[type, How] = {
    Answered: "answered",
    Due: "timed_out",
    DeadlinePassed: "timed_out",
    Expired: "timed_out",
    Stopped: "cancelled",
    Cancelled: "cancelled",
    Repaired: "repaired",
}


class Closing(NamedTuple):
    how: How
    answer: Answered | None = None


async def closing_of(callbacks: Callbacks, token_state: TokenState) -> Closing | None:
    """None while it is open."""
    if token_state.is_open:
        return None
    entry = await _closing_entry(callbacks, token_state)
    # A branch or an item hears of its execution's end as a cancel, and not at once.
    event = entry.first_event if entry else Cancelled()
    if isinstance(event, Cancelled) and token_state.record.status is Status.TIMED_OUT:
        return Closing("timed_out")
    return Closing(_BY_EVENT.get(type(event), "failed"), event if isinstance(event, Answered) else None)


async def _closing_entry(callbacks: Callbacks, token_state: TokenState) -> Entry | None:
    """The last that closed it, since a retry opens it again."""
    token, record, _, _ = token_state
    running, closing = token_state._replace(record=replace(record, status=Status.RUNNING)), None
    async for entry in callbacks.journals.entries(record.run_id, token.strand, token.since):
        closing = None if running._replace(head=entry).is_open else closing or entry
        if entry.visit is None or entry.visit.number != token.visit or isinstance(entry.wait, Ended | Held):
            break
    return closing
