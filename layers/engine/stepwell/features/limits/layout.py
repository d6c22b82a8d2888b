"""Where this feature's records live. It is part of the stored format."""

from stepwell.ports.store import Key


def health(service: str) -> Key:
    return Key(f"service#{service}", "condition")


def limiter(service: str, number: int) -> Key:
    return Key(f"service#{service}#gate#{number}", "gate")


def quota(service: str) -> Key:
    return Key(f"service#{service}#quota", "quota")


def batch_sizes(service: str) -> Key:
    return Key(f"service#{service}#batches", "sizes")


def wait_queue_shards(shards: int) -> int:
    """With that many in `Settings.shards`. The scheduler reads each in every turn, so there are no more than needed."""
    return max(shards // 2, 16)


def wait_queue(service: str, number: int) -> str:
    return f"service#{service}#line#{number}"
