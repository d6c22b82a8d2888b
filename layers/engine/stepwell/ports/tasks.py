"""Calls to the world outside the engine."""

from collections.abc import AsyncGenerator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from stepwell.core.calls import Call, ItemSource
from stepwell.language.errors import StatesError
from stepwell.language.values import Json


class Throttled(Exception):
    """The call was turned away without being run, or could not leave. It waits, and spends no attempt."""


class Overloaded(StatesError):
    """The attempt failed, and its service asked that no call come for a while."""

    def __init__(self, error: str, cause: str | None, seconds: float) -> None:
        super().__init__(error, cause)
        self.seconds = seconds


@dataclass
class Doubt:
    """Whether a request of one attempt may have taken effect, whatever the attempt's last reply says."""

    is_raised: bool = False


DOUBTS: ContextVar[Sequence[Doubt]] = ContextVar("doubts", default=())
"""Of the attempts that the request now being made stands for."""


def raise_doubt() -> None:
    """For whoever sends a request again, with no reply to the first that says it was refused."""
    for doubt in DOUBTS.get():
        doubt.is_raised = True


class NoticeCall(Call):
    """The engine's own word to a review's webhook or topic. Unlike a task's call, it may be signed."""

    __slots__ = ()


class Tasks(Protocol):
    async def call(self, call: Call) -> Json:
        """Make one attempt. Raises `StatesError` or `Throttled`. The engine cancels a call that takes too long."""

    async def probe(self, service: str, url: str) -> Json:
        """GET a health URL with the service's headers. Returns None if the reply is not JSON. Raises `StatesError`."""

    def read_items(self, source: ItemSource) -> AsyncGenerator[list[Json], None]:
        """Stream a Map's items, a bounded chunk at a time. Raises `StatesError`. The engine may stop early."""

    async def write_object(self, bucket: str, key: str, content: bytes) -> None:
        """For a Map's `ResultWriter`. Raises `StatesError`."""


@dataclass(frozen=True, repr=False)
class Webhook:
    """Each is text, or a reference as a service's policy has them."""

    url: Json
    secret: Json = None


class WebhookReply(NamedTuple):
    status: int
    text: str
    """Its beginning."""


class NotSent(Exception):
    """There was no reply. The message holds no credential, so it is fit to show and to log."""


class Webhooks(Protocol):
    async def post(self, webhook: Webhook, id: str, body: Json) -> WebhookReply:
        """One attempt, of at most ten seconds, signed if there is a secret. Repeats share `id`. Raises `NotSent`."""
