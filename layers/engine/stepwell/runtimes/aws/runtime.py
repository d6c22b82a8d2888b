"""What a function builds once, at its cold start: its log, its clients, and the engine on top of them."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.session import Session

from stepwell.adapters.aws.clients import CONFIG
from stepwell.adapters.aws.dynamodb import DynamoStore
from stepwell.adapters.aws.noted_blobs import NotedBlobs
from stepwell.adapters.aws.s3 import S3Blobs
from stepwell.adapters.aws.settings import on_aws
from stepwell.adapters.aws.signals import PollingSignals
from stepwell.adapters.aws.sqs import SqsQueue
from stepwell.adapters.index_rows import row_index
from stepwell.adapters.system import SystemClock, SystemEntropy
from stepwell.app import Engine
from stepwell.aws_clients import create_client
from stepwell.core.settings import Settings
from stepwell.features.tasks.notices import Notifier
from stepwell.kernel.observer import Observer
from stepwell.language.lanes import ADVANCE, DEFAULT_LANE
from stepwell.ports import Ports
from stepwell.runtimes.aws.environment import Environment
from stepwell.runtimes.aws.invocations import Event
from stepwell.runtimes.aws.metrics import CloudWatchMeter
from stepwell.runtimes.monitoring.logs import name_the_execution
from stepwell.runtimes.monitoring.monitor import Monitor
from stepwell.runtimes.monitoring.tracing import open_tracer
from stepwell.runtimes.scheduler import FairScheduler

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient
    from mypy_boto3_sqs import SQSClient

    from stepwell.features.tasks.router import TaskRouter

T = TypeVar("T")

# Powertools takes over the standard logger of this name, so the engine's records come out as JSON too.
log = Logger(service="stepwell")
log.registered_handler.addFilter(name_the_execution)

# Below WARNING these log paths, which hold callback tokens, and whole requests.
for _library in ("botocore", "mangum", "urllib3"):
    logging.getLogger(_library).setLevel(logging.WARNING)

_MAX_REQUEST_SECONDS = 25  # API Gateway allows 30.


class Runtime:
    def __init__(self) -> None:
        self.environment = environment = Environment.read()
        self.clock = SystemClock()
        self.entropy = SystemEntropy()
        self._session = Session()  # boto3 would add nothing but its imports.
        self.dynamodb: DynamoDBClient = self.client("dynamodb")
        self.sqs: SQSClient = self.client("sqs")
        self.store = DynamoStore(self.dynamodb, environment.table)
        self.blobs = NotedBlobs(lambda: S3Blobs(self.client("s3"), environment.bucket), self.store, self.clock)
        self.queue_urls = {ADVANCE: environment.advance_queue, DEFAULT_LANE: environment.dispatch_queue}
        self.queue_urls |= environment.lane_queues
        self.queue = SqsQueue(self.sqs, self.queue_urls, environment.dead_letter_queue)
        self.meter = CloudWatchMeter(environment.stack)
        self.tracer = open_tracer()

    def metered(self, handler: Callable[[Event, LambdaContext], T]) -> Callable[[Event, LambdaContext], T]:
        def handle(event: Event, context: LambdaContext) -> T:
            try:
                return handler(event, context)
            finally:
                self.meter.flush()
                if self.tracer:  # No thread runs once the invocation has returned.
                    self.tracer.sender.flush()

        return handle

    def engine(self, tasks: "TaskRouter | None" = None) -> Engine:
        environment = self.environment
        settings = on_aws(
            Settings(
                callback_base=environment.url,
                region=environment.region,
                account=environment.account,
                max_payload_bytes=environment.max_payload_bytes,
                longest_request_seconds=_MAX_REQUEST_SECONDS,
                lanes=frozenset(self.queue_urls) - {ADVANCE},
                retention_seconds=environment.retention_days * 86400 or None,
                shards=environment.shards,
            )
        )
        ports = Ports(
            store=self.store,
            index=row_index(self.store, self.clock, self.store, settings.retention_ms),
            queue=self.queue,
            blobs=self.blobs,
            clock=self.clock,
            entropy=self.entropy,
            signals=PollingSignals(),
            tasks=tasks or _NoTasks(),
            scheduler=FairScheduler(),
            ttl=self.store,
        )
        observer: Observer = Monitor(self.meter, self._notifier(tasks))
        if self.tracer:
            observer = self.tracer.beside(observer)
        engine = Engine(ports, settings, observer, webhooks=tasks.webhooks if tasks else None)
        engine.executions.sampling.keeps = self.tracer.keeps if self.tracer else None
        return engine

    def client(self, service: str) -> Any:
        return create_client(self._session, service, CONFIG)

    def _notifier(self, tasks: "TaskRouter | None") -> Notifier | None:
        if not self.environment.publish_ends_to:
            return None
        return Notifier(self.environment.publish_ends_to, tasks.webhooks if tasks else None)


class _NoTasks:
    """For the functions that serve no lane, which are spared importing the clients that make calls."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise RuntimeError("Only the dispatch function calls tasks.")

    call = probe = read_items = write_object = _refuse
