"""Picks the module that serves a call's `Resource`."""

from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.core.calls import Call, ItemSource
from stepwell.features.limits.registry import Services
from stepwell.features.tasks.account import Account
from stepwell.features.tasks.addresses import AddressRules
from stepwell.features.tasks.brokers import Clusters
from stepwell.features.tasks.endpoints import Endpoints
from stepwell.features.tasks.integrations.lambda_invoke import invoke_function
from stepwell.features.tasks.kafka import KafkaTasks
from stepwell.features.tasks.lambdas import Functions, call_function
from stepwell.features.tasks.redaction import NOTHING_SECRET
from stepwell.features.tasks.secrets import Revealed, Secrets
from stepwell.features.tasks.shortages import require_descriptors, throttled_by_shortages
from stepwell.features.tasks.webhooks import WebhookClient, notice_secret
from stepwell.kernel.copies import Copies
from stepwell.language.errors import TASK_FAILED, StatesError
from stepwell.language.resources import Http, Integration, Kafka, Lambda, Service, is_served, parse_resource
from stepwell.language.values import Json, dumps
from stepwell.ports.clock import Clock
from stepwell.ports.store import Store
from stepwell.ports.tasks import NoticeCall

if TYPE_CHECKING:
    from stepwell.features.tasks.http import HttpTasks
    from stepwell.features.tasks.integrations.http_invoke import HttpInvoke


class TaskRouter:
    def __init__(
        self,
        store: Store,
        functions: Functions,
        clock: Clock,
        account: Account | None = None,
        copies: Copies | None = None,
        buckets: Mapping[str, Path] | None = None,
    ) -> None:
        """`buckets` gives the folders, as resolved paths, that stand in for some. Raises `BadAllowList`."""
        self._buckets = buckets or {}
        self._functions = functions
        self._account = account or Account()
        self._rules = AddressRules.from_environment()
        services, secrets = Services(store, clock, copies), Secrets(clock)
        self.clusters = Clusters(services, secrets, self._rules)
        self._kafka = KafkaTasks(self.clusters)
        self._endpoints = Endpoints(services, secrets, self.http)
        self.webhooks = WebhookClient(clock, secrets, self.http)
        self._http: HttpTasks | None = None
        self._http_invoke: HttpInvoke | None = None
        self.before_call: Callable[[Call], None] = lambda call: None
        """It may raise `Throttled`."""

    async def call(self, call: Call) -> Json:
        self.before_call(call)
        with throttled_by_shortages:
            return await self._call(call)

    async def _call(self, call: Call) -> Json:
        match parse_resource(call.resource):
            case Lambda(function=function):
                return await call_function(self._functions, function, call)
            case Http(url=url) if isinstance(call, NoticeCall):
                signature = await self.webhooks.signature(notice_secret(), call.idempotency_key, dumps(call.input))
                return await self.http().post(url, call, Revealed(signature, NOTHING_SECRET))
            case Http(url=url):
                return await self.http().post(url, call)
            case Service(path=path) if call.service and call.endpoint:
                return await self._endpoints.post(call.service, call.endpoint, path, call)
            case Kafka() as target:
                return await self._kafka.produce(target, call)
            case Integration() as integration if is_served(integration):
                return await self._integrate(integration, call)
            case _:
                raise StatesError(TASK_FAILED, f"Stepwell does not serve {call.resource}.")

    async def probe(self, service: str, url: str) -> Json:
        with throttled_by_shortages:
            return await self._endpoints.probe(service, url)

    async def read_items(self, source: ItemSource) -> AsyncGenerator[list[Json], None]:
        with throttled_by_shortages:
            from stepwell.features.tasks.items.s3 import read_items  # It needs botocore, which is slow to import.

            async with aclosing(read_items(self._account, source, self._buckets)) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def write_object(self, bucket: str, key: str, content: bytes) -> None:
        with throttled_by_shortages:
            from stepwell.features.tasks.items.s3 import write_object

            await write_object(self._account, bucket, key, content, self._buckets)

    async def close(self) -> None:
        self._kafka.close()
        if self._http:
            await self._http.close()

    async def _integrate(self, integration: Integration, call: Call) -> Json:
        if integration.service == "lambda" and not integration.sdk:
            return await invoke_function(self._functions, call)
        if integration.service == "http" and not integration.sdk:
            from stepwell.features.tasks.integrations.http_invoke import HttpInvoke

            self._http_invoke = self._http_invoke or HttpInvoke(self._account, self.http())
            return await self._http_invoke.call(call)
        from stepwell.features.tasks.integrations.aws import call_aws

        return await call_aws(self._account, integration, call)

    def http(self) -> "HttpTasks":
        if self._http is None:
            require_descriptors()
            # aiohttp is slow to import, and many workers never need it.
            from stepwell.features.tasks.http import HttpTasks

            self._http = HttpTasks(self._rules)
        return self._http
