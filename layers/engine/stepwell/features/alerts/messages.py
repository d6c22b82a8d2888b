"""This feature's messages."""

from stepwell.core.formats import Variant
from stepwell.kernel.messages import Address, NewMessage
from stepwell.language.lanes import DEFAULT_LANE

# A receiver that hangs must not hold up a machine's calls.
_GROUP = "#alerts"


class ProcessAlert(Variant, frozen=True, tag="tendalert"):
    """Count what has happened, and send what is due. If the alert is gone, delete its rows."""

    name: str
    alert: str
    """Its id."""
    looks: bool = False
    """Also look for open breakers, backlogs and overdue reviews."""


class TryAlert(Variant, frozen=True, tag="tryalert"):
    """Send a test, once."""

    name: str
    alert: str


def for_lane(body: ProcessAlert | TryAlert, due: int = 0) -> NewMessage:
    """Only a lane's workers can make calls."""
    return NewMessage(Address(), "", body, DEFAULT_LANE, due, group=_GROUP)
