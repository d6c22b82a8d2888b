"""An HTTP reply, and the text or JSON that it holds. Part of a reply is never taken for the whole."""

import codecs
import gzip
import re
import time
import zlib
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

import msgspec
from aiohttp.helpers import parse_mimetype

from stepwell.features.tasks.redaction import Redactor
from stepwell.features.tasks.transport import Response
from stepwell.language.errors import DATA_LIMIT_EXCEEDED, StatesError
from stepwell.language.values import BadJson, Json, loads
from stepwell.ports.tasks import Overloaded

SOCKET = "States.Http.Socket"
INVALID_JSON = "States.Http.InvalidJson"
SHOWN_BYTES = 2000

# Servers that name one of these send characters of the wider one.
_SUPERSETS = {"ascii": "utf-8", "gb2312": "gb18030", "gbk": "gb18030"}
# Python's codecs that are no charset of the web's.
_NOT_CHARSETS = frozenset({"charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"})


class Reply(NamedTuple):
    status: int
    reason: str
    headers: list[tuple[str, str]]
    encoding: str
    body: bytes
    is_cut_off: bool
    """It is longer than was asked for."""
    redactor: Redactor

    @property
    def excerpt(self) -> str:
        return self.redactor.beginning(self.body, SHOWN_BYTES, self.encoding)

    def header(self, wanted: str) -> str:
        return next((value for name, value in self.headers if name.lower() == wanted), "")

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        error, cause = f"States.Http.StatusCode.{self.status}", self.excerpt or self.redactor.text(self.reason)
        pause = _seconds(self.header("retry-after")) if self.status in (429, 503) else None
        raise Overloaded(error, cause, pause) if pause else StatesError(error, cause)

    def json(self, max_bytes: int) -> Json:
        """Raises `BadJson`, or `StatesError` if it is too large. Nothing is redacted yet."""
        if self.is_cut_off:
            raise too_large(max_bytes)
        try:
            source = self.body if self.encoding == "utf-8" else self.body.decode(self.encoding).encode()
        except UnicodeError as error:
            raise BadJson(str(error)) from None
        if len(source) > max_bytes and _least_size(source) > max_bytes:
            raise too_large(max_bytes)
        return loads(source)

    def json_or_none(self, max_bytes: int) -> Json:
        with suppress(BadJson, StatesError):
            return self.redactor.json(self.json(max_bytes))

    def not_json(self, error: BadJson) -> StatesError:
        return StatesError(INVALID_JSON, f"The reply is not JSON ({self.redactor.text(str(error))}): {self.excerpt}")


def reply_of(response: Response, redactor: Redactor) -> Reply:
    """Raises `StatesError`."""
    head, body, limit, is_whole = response
    codings = ",".join(head.headers.getall("Content-Encoding", ())).lower().split(",")
    for coding in map(str.strip, reversed(codings)):
        try:
            body = _decompressed(body, coding, limit + 1)
        except (EOFError, OSError, zlib.error) as error:
            if is_whole:
                fault = "is cut short" if isinstance(error, EOFError) else "cannot be read"
                raise StatesError(SOCKET, f"The reply's {coding} stream {fault}.") from None
            body = b""
        is_whole = is_whole and len(body) <= limit
    fields = [(name.decode("latin-1"), value.decode(errors="replace")) for name, value in head.raw_headers]
    reason = (head.reason or "").encode(errors="replace").decode()
    return Reply(
        head.code, reason, fields, _encoding(head.headers.get("Content-Type", "")), body, not is_whole, redactor
    )


def too_large(max_bytes: int) -> StatesError:
    return StatesError(DATA_LIMIT_EXCEEDED, f"The reply is larger than the limit of {max_bytes:,} bytes.")


def _decompressed(content: bytes, coding: str, size: int) -> bytes:
    """At most `size` bytes, if it is compressed. Some servers put a charset or "none" in this header."""
    if not content:
        return content
    if coding in ("gzip", "x-gzip"):
        return gzip.GzipFile(fileobj=BytesIO(content)).read(size)
    if coding == "deflate":
        is_wrapped = content[0] & 0x0F == zlib.DEFLATED  # As the standard says. Some servers leave the wrapper out.
        stream = zlib.decompressobj(zlib.MAX_WBITS if is_wrapped else -zlib.MAX_WBITS)
        body = stream.decompress(content, size)
        if len(body) < size and not stream.eof:
            raise EOFError
        return body
    if coding in ("br", "compress", "zstd"):
        raise StatesError(SOCKET, f"The reply is compressed with {coding}. Only gzip and deflate are read.")
    return content


@lru_cache(maxsize=64)
def _encoding(content_type: str) -> str:
    """A label that names no charset, such as `utf8mb4`, is as good as none."""
    if charset := parse_mimetype(content_type).parameters.get("charset"):
        with suppress(LookupError, ValueError):
            if (name := codecs.lookup(charset).name) not in _NOT_CHARSETS:
                "".encode(name)  # It refuses a codec that is not for text.
                return _SUPERSETS.get(name, name)
    return "utf-8"


def _least_size(source: bytes) -> int:
    """No more than its compact form takes. Parsed, it could take thirty times its size, so no value is made here."""
    try:
        compact = msgspec.json.format(memoryview(source)[3 * source.startswith(codecs.BOM_UTF8) :], indent=-1)
    except msgspec.DecodeError as error:
        raise BadJson(str(error).removeprefix("JSON is malformed: ")) from None
    except RecursionError:
        raise BadJson("it is nested too deeply") from None
    # An escape may stand for one byte, and a number may be padded with zeros.
    return len(compact) - 5 * compact.count(b"\\u") - compact.count(b"\\/") - compact.count(b"0")


def _seconds(retry_after: str) -> float | None:
    """RFC 9110 allows a number of seconds, or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        date = parsedate_to_datetime(retry_after)  # One of the forms names no zone, and is in UTC too.
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
