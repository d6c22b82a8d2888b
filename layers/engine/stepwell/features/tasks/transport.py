"""One HTTP exchange, over pooled connections.

aiohttp connects, pools, writes and parses. Its session is left out: it would take a third of a task's time, for
redirects, cookies and retries that a task must not have.
"""

import asyncio
import socket
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakSet

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import RawResponseMessage, StreamWriter
from multidict import CIMultiDict

from stepwell import __version__
from stepwell.features.tasks.addresses import AddressRules
from stepwell.features.tasks.guard import Guard
from stepwell.features.tasks.proxies import Proxies
from stepwell.features.tasks.urls import as_written
from stepwell.keep_alive import keep_alive
from stepwell.ports.tasks import raise_doubt

MAX_HEADER_BYTES = 64 * 1024
MAX_HEADERS = 500

# Below the five seconds after which many servers close an idle connection, so that few calls race that.
_IDLE_SECONDS = 4
_CHUNK_BYTES = 64 * 1024
_KEPT_TARGETS = 1024
_OWN_HEADERS = {"Accept-Encoding": "gzip, deflate", "User-Agent": f"stepwell/{__version__}"}
_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS", "TRACE")
_NO_TIMEOUT = aiohttp.ClientTimeout(total=None)


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None
    max_reply_bytes: int
    max_refusal_bytes: int
    """For a reply whose status is not 2xx."""


class Response(NamedTuple):
    head: RawResponseMessage
    content: bytes
    """Still compressed, if it was sent so."""
    limit: int
    is_whole: bool
    """If not, it is longer than `limit`."""


class _WasClosed(Exception):
    """A connection from the pool gave no reply at all, as one does that its server has just closed."""


class Transport:
    def __init__(self, rules: AddressRules) -> None:
        self._guard = Guard(rules)
        self._proxies = Proxies(rules)
        self._connectors: dict[tuple[bool, bool], aiohttp.TCPConnector] = {}
        self._used = WeakSet[ResponseHandler]()
        self._target = lru_cache(_KEPT_TARGETS)(self._new_target)

    async def send(self, request: Request) -> Response:
        """Raises aiohttp's errors, OSError, ValueError, or the guard's refusal."""
        target = self._target(request.url)
        rules, is_pooled = await self._guard.admit(target.url)
        try:
            return await self._exchange(request, target, rules, is_pooled)
        except _WasClosed:  # The server may have closed its other idle connections too.
            raise_doubt()
            return await self._exchange(request, target, rules, is_pooled=False)

    async def close(self) -> None:
        while self._connectors:
            await self._connectors.popitem()[1].close()

    def _new_target(self, text: str) -> aiohttp.ClientRequest:
        """It is never sent. It says where to connect, and has the headers that follow from the URL."""
        url, loop = as_written(text), asyncio.get_running_loop()
        return aiohttp.ClientRequest(
            "GET", url, headers=CIMultiDict(_OWN_HEADERS), proxy=self._proxies.for_url(url), loop=loop
        )

    async def _exchange(
        self, request: Request, target: aiohttp.ClientRequest, rules: AddressRules, is_pooled: bool
    ) -> Response:
        with self._guard.watching(target.url, rules):
            connection = await self._connector(target.proxy is not None, is_pooled).connect(target, [], _NO_TIMEOUT)
        protocol = connection.protocol
        assert protocol is not None
        is_reused, closed = protocol in self._used, protocol.closed
        if not is_reused:
            self._used.add(protocol)
            if closed:
                closed.add_done_callback(_error_of)  # Or asyncio would log that nobody looked.
        try:
            head, body = await _ask(protocol, request, target, is_pooled, is_reused)
            response = await _read(request, head, body, closed)
        except BaseException:
            protocol.abort()
            raise
        else:
            if not response.is_whole or (protocol.transport and protocol.transport.get_write_buffer_size()):
                protocol.abort()  # Part of the reply is unread, or it came before all of the request had gone.
        finally:
            connection.release() if protocol.is_connected() else connection.close()
        return response

    def _connector(self, has_proxy: bool, is_pooled: bool) -> aiohttp.TCPConnector:
        if (connector := self._connectors.get((has_proxy, is_pooled))) is None:
            # The operator chose the proxy, so its own address is not put to the guard.
            open_socket = _open_socket if has_proxy else self._guard.open_socket
            reuse: dict[str, Any] = {"keepalive_timeout": _IDLE_SECONDS} if is_pooled else {"force_close": True}
            # No cap: time spent waiting for a connection would count against the task's timeout.
            connector = self._connectors[has_proxy, is_pooled] = aiohttp.TCPConnector(
                limit=0, socket_factory=lambda target: keep_alive(open_socket(target)), **reuse
            )
        return connector


async def _ask(
    protocol: ResponseHandler, request: Request, target: aiohttp.ClientRequest, is_pooled: bool, is_reused: bool
) -> tuple[RawResponseMessage, aiohttp.StreamReader]:
    protocol.set_response_params(
        skip_payload=request.method == "HEAD",
        read_until_eof=True,
        auto_decompress=False,  # aiohttp takes a gzip stream that is cut short for a whole one.
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )
    writer = StreamWriter(protocol, target.loop)
    line = f"{request.method} {target.url.raw_path_qs} HTTP/1.1"
    try:
        await writer.write_headers(line, _headers(request, target, is_pooled))
        if request.body:
            await writer.write(request.body, drain=False)  # A server may answer before it has read it all.
        else:
            writer.send_headers()
        while True:
            head, body = await protocol.read()
            if not 100 <= head.code < 200 or head.code == 101:
                return head, body
    except (aiohttp.ClientConnectionError, OSError) as error:
        if is_reused and not _has_begun_to_reply(error):
            raise _WasClosed from None
        raise


def _headers(request: Request, target: aiohttp.ClientRequest, is_pooled: bool) -> CIMultiDict[str]:
    headers = target.headers.copy()
    headers.update(request.headers)
    headers.popall("Transfer-Encoding", None)
    if request.body is not None or request.method not in _WITHOUT_BODY:
        headers["Content-Length"] = str(len(request.body or b""))
    if not is_pooled:
        headers["Connection"] = "close"
    return headers


async def _read(
    request: Request, head: RawResponseMessage, body: aiohttp.StreamReader, closed: asyncio.Future[None] | None
) -> Response:
    limit = request.max_reply_bytes if 200 <= head.code < 300 else request.max_refusal_bytes
    # Compression adds a little to what it cannot shrink.
    content, room = bytearray(body.read_nowait()), limit + _CHUNK_BYTES
    while len(content) <= room and not body.at_eof():
        content += await body.read(_CHUNK_BYTES)
    is_whole = len(content) <= room
    # aiohttp takes a reset for the end of such a body.
    if is_whole and (error := _error_of(closed)) and _ends_with_connection(request.method, head):
        raise error
    return Response(head, bytes(content), limit, is_whole)


def _ends_with_connection(method: str, head: RawResponseMessage) -> bool:
    return not (head.chunked or "Content-Length" in head.headers or method == "HEAD" or head.code in (204, 304))


def _has_begun_to_reply(error: Exception) -> bool:
    return isinstance(error, aiohttp.ServerDisconnectedError) and not isinstance(error.message, str)


def _error_of(closed: asyncio.Future[None] | None) -> BaseException | None:
    return closed.exception() if closed and closed.done() and not closed.cancelled() else None


def _open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    return socket.socket(*target[:3])
