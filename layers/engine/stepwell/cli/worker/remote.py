"""A worker's requests to its server, which may be away for any length of time."""

import asyncio
import random
from contextlib import suppress

import aiohttp
import msgspec

from stepwell.cli.clients.rest import Api, path
from stepwell.cli.errors import CommandError
from stepwell.cli.terminal import complain
from stepwell.cli.worker.loop import Rejected
from stepwell.language.values import Json, dumps

_TIMEOUT_SECONDS = 10
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2
_MEMBERS = {"take": "tasks", "answers": "results", "heartbeats": "unwanted"}


class Remote:
    def __init__(self, api: Api, queue: str) -> None:
        self._api, self._queue = api, queue
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api.key}"} if api.key else {})
        self._session = aiohttp.ClientSession(headers=headers, trust_env=not api.is_local)
        self._has_answered = self._is_away = False

    async def aclose(self) -> None:
        await self._session.close()

    async def post(self, route: str, body: Json) -> Json:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                reply = await self._try(route, body)
            except (aiohttp.ClientError, OSError) as error:
                if not self._is_away:
                    complain(
                        f"No answer from {self._api.url}: {str(error) or 'it timed out'}. The worker keeps trying."
                    )
                self._is_away = True
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                if self._is_away:
                    complain(f"{self._api.url} answers again.")
                self._has_answered, self._is_away = True, False
                return reply

    async def _try(self, route: str, body: Json) -> Json:
        url, reply = self._api.url, None
        timeout = aiohttp.ClientTimeout(
            sock_connect=_TIMEOUT_SECONDS, sock_read=_TIMEOUT_SECONDS + body.get("wait_seconds", 0), total=300
        )
        target = url + path("worker-queues", self._queue, route)
        # The key would go with a redirect.
        async with self._session.post(target, data=dumps(body), timeout=timeout, allow_redirects=False) as response:
            status = response.status
            with suppress(msgspec.DecodeError):
                reply = msgspec.json.decode(await response.read())
        reply = reply if isinstance(reply, dict) else {}
        if status == 200 and _MEMBERS[route] in reply:
            return reply
        detail = reply.get("detail") or f"status {status}"
        if status == 401:
            raise CommandError(f"{self._api.key_problem} `stepwell keys create --role worker` makes one.")
        if status in (400, 413, 422):
            raise Rejected(detail)
        # Once it has answered, anything else may be a proxy's page for a server that is restarting.
        if status == 403 or not (self._has_answered or status >= 500 or status in (408, 429)):
            raise CommandError(f"{url} does not serve this worker: {detail}")
        raise ConnectionError(detail)
