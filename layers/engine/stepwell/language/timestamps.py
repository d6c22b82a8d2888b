"""Timestamps: RFC 3339, with an upper-case T, and Z or an offset."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_MS, _LAST_MS = -62_135_596_800_000, 253_402_300_799_999
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)


def format_timestamp(ms: int) -> str:
    """An offset can take a timestamp outside the years 1 to 9999, which is then written as the nearest inside them."""
    ms = max(_FIRST_MS, min(ms, _LAST_MS))
    return (_EPOCH + timedelta(milliseconds=ms)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_timestamp(text: object) -> int | None:
    """Milliseconds since the epoch, or None for what is not a timestamp."""
    nanoseconds = parse_nanoseconds(text)
    return None if nanoseconds is None else nanoseconds // 10**6


def parse_nanoseconds(text: object) -> int | None:
    match = _TIMESTAMP.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        return None
    whole, fraction, offset = match.groups("")
    try:
        seconds = (datetime.fromisoformat(whole + offset) - _EPOCH) // timedelta(seconds=1)
    except ValueError:
        return None
    return seconds * 10**9 + int(fraction[:9].ljust(9, "0"))
