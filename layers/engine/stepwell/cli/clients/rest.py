"""Talking to the REST API. The standard library's client is enough for one request at a time, and starts quickly."""

import gzip
import json
import os
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeAlias
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from stepwell.cli.errors import CommandError, Unavailable

Json: TypeAlias = Any

DEFAULT_URL = "http://127.0.0.1:8083"

_TIMEOUT_SECONDS = 60
_PAUSES_SECONDS = (0.5, 1, 2)
_PASSING_FAILURES = (429, 502, 503, 504)
_BROKEN_REPLIES = (OSError, HTTPException, EOFError, zlib.error)
_LONGEST_RETRY_AFTER_SECONDS = 30
_LARGEST_PAGE = 1000
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~%!$&'()*+,;=:@-]*)?", re.A | re.I)


class _NoRedirects(HTTPRedirectHandler):
    """The key would go with them."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def path(*segments: object) -> str:
    if unusable := [segment for segment in segments if segment in ("", ".", "..")]:
        raise CommandError(f"{unusable[0]!r} is not a name that anything can have.")
    return "/v1/" + "/".join(quote(str(segment), safe=":", errors="replace") for segment in segments)


def document_of(shown: Json) -> dict[str, Json]:
    """A policy, a trigger or an alert as it was put, without what the API adds when it shows one."""
    return {field: value for field, value in shown.items() if field not in ("name", "state")}


@dataclass(frozen=True)
class Api:
    url: str
    key: str | None
    wants_json: bool

    @classmethod
    def at(cls, url: str | None, *, wants_json: bool) -> "Api":
        source = "--url" if url is not None else "STEPWELL_URL"
        url = url if url is not None else os.environ.get(source) or DEFAULT_URL
        if not _is_server_url(url):
            raise CommandError(f"{source} must be an address such as {DEFAULT_URL}, with no credentials or query.")
        key = os.environ.get("STEPWELL_KEY", "").strip()
        if not re.fullmatch("[!-~]*", key):
            raise CommandError("STEPWELL_KEY holds a character that no key has.")
        return cls(url.rstrip("/"), key or None, wants_json)

    @property
    def is_local(self) -> bool:
        """If so, it is never reached through a proxy."""
        return urlsplit(self.url).hostname in ("127.0.0.1", "::1", "localhost")

    @property
    def key_problem(self) -> str:
        """What to say when the server answers 401."""
        return f"{self.url} {'does not accept the' if self.key else 'wants a'} key in STEPWELL_KEY."

    def get(self, route: str, **query: object) -> Json:
        """A read is tried again after a failure that may pass, or when the server says that it came too soon."""
        given = {name: "true" if value is True else value for name, value in query.items() if value is not None}
        target = f"{route}?{urlencode(given, doseq=True, errors='replace')}" if given else route
        return self._request("GET", target, None, {}, _PAUSES_SECONDS)

    def send(self, method: str, route: str, body: Json = None, headers: Mapping[str, str] | None = None) -> Json:
        """A body of bytes is JSON already."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return self._request(method, route, content, headers or {}, ())

    def pages(self, route: str, most: int | None = None, cursor: str | None = None, **query: object) -> Iterator[Json]:
        while most is None or most > 0:
            page = self.get(route, limit=min(most or _LARGEST_PAGE, _LARGEST_PAGE), cursor=cursor, **query)
            yield page
            if not (cursor := page["next"]):
                return
            most = most and most - len(page["items"])

    def listing(self, route: str, most: int | None = None, cursor: str | None = None, **query: object) -> Json:
        """Up to `most` items, in the shape of one page."""
        pages = list(self.pages(route, most, cursor, **query))
        return {**pages[-1], "items": [item for page in pages for item in page["items"]]}

    def _request(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], pauses: tuple[float, ...]
    ) -> Json:
        request = Request(self.url + target, body, {"Content-Type": "application/json", **headers}, method=method)
        request.add_header("Accept-Encoding", "gzip")  # On the stack, a large answer fits only so.
        if self.key:
            request.add_header("Authorization", f"Bearer {self.key}")
        opener = build_opener(_NoRedirects, ProxyHandler({} if self.is_local else None))
        try:
            with opener.open(request, timeout=_TIMEOUT_SECONDS) as reply:
                content = _content_of(reply)
        except HTTPError as error:
            with error:
                if not (pause := _pause_after(error, pauses)):
                    raise self._refusal(error) from None
            time.sleep(pause)
            return self._request(method, target, body, headers, pauses[1:])
        except (*_BROKEN_REPLIES, UnicodeError) as error:
            reason = getattr(error, "reason", error)
            advice = "Is `stepwell serve` running? For another server, give --url or STEPWELL_URL."
            if pauses and isinstance(reason, TimeoutError | ConnectionResetError):
                time.sleep(pauses[0])
                return self._request(method, target, body, headers, pauses[1:])
            if not isinstance(reason, ConnectionRefusedError):
                advice = "Try again." if method == "GET" else "The request may have taken effect."
            raise Unavailable(
                f"No answer from {self.url}: {getattr(reason, 'strerror', None) or reason}. {advice}"
            ) from None
        if reply.status == 204:
            return None
        if (answer := _object_in(content)) is None:
            raise Unavailable(f"{self.url} does not answer as Stepwell does. Check --url or STEPWELL_URL.")
        return answer

    def _refusal(self, error: HTTPError) -> CommandError:
        if error.code == 401:
            return CommandError(f"{self.key_problem} `stepwell keys create` makes one.")
        if (found := _problem_in(error)) is None:
            return Unavailable(f"{self.url} answered {error.code} {error.reason}. Check --url or STEPWELL_URL.")
        detail = str(found.get("detail"))
        faults = [f"{fault['path']}: {fault['message']}" for fault in found.get("errors", ())]
        kind = Unavailable if error.code >= 500 or error.code in (408, 429) else CommandError
        return kind(detail, *(fault for fault in faults if fault != detail))


def _is_server_url(url: str) -> bool:
    try:
        return bool(_URL.fullmatch(url)) and urlsplit(url).port != 0
    except ValueError:  # The port is out of range, or what is in brackets is no IPv6 address.
        return False


def _pause_after(error: HTTPError, pauses: tuple[float, ...]) -> float | None:
    """None if the request is not to be tried again."""
    if pauses and error.code == 409 and re.fullmatch("[0-9]{1,4}", asked := error.headers.get("Retry-After", "")):
        return min(int(asked), _LONGEST_RETRY_AFTER_SECONDS)
    return pauses[0] if pauses and error.code in _PASSING_FAILURES else None


def _content_of(reply: HTTPResponse | HTTPError) -> bytes:
    content = reply.read()
    return gzip.decompress(content) if reply.headers.get("Content-Encoding") == "gzip" else content


def _problem_in(error: HTTPError) -> dict[str, Json] | None:
    with suppress(*_BROKEN_REPLIES):
        if error.headers.get_content_type() == "application/problem+json":
            return _object_in(_content_of(error))
    return None


def _object_in(content: bytes) -> dict[str, Json] | None:
    try:
        value = json.loads(content)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
