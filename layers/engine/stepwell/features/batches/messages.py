"""The message that settles a batch."""

from stepwell.core.formats import Variant


class SettleBatch(Variant, frozen=True, tag="settlebatch"):
    machine: str
    position: str
    waited_ms: int = 0
    """The sum of the queue's delays so far. That long has passed, whatever the clocks say."""
