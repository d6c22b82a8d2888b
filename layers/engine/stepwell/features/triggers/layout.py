"""Where this feature's records live. It is part of the stored format."""

from stepwell.kernel import keys
from stepwell.ports.store import Key

TRIGGERS = "triggers"
# No trigger has an empty name.
ENGINE_ID = Key("trigger#", "engine")


def trigger(name: str) -> Key:
    return Key(TRIGGERS, name)


def schedule_state(name: str) -> Key:
    return Key(f"trigger#{name}", "schedule")


def kafka_status(name: str) -> Key:
    return Key(f"trigger#{name}", "kafka")


def kafka_room(name: str) -> Key:
    return Key(f"trigger#{name}", "room")


def kafka_floors(name: str) -> Key:
    return Key(f"trigger#{name}", "floors")


def record_values(expires: int) -> keys.Digest:
    """The blobs of the dead letters that expire at that time."""
    return keys.Digest(f"records.{expires}")
