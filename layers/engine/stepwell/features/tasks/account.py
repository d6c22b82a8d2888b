"""The AWS account that tasks act in: botocore clients, under the role that a call is meant to have."""

import re
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache, cached

from stepwell import __version__
from stepwell.features.tasks.caches import expiring_cache
from stepwell.features.tasks.shortages import require_descriptors
from stepwell.features.tasks.threads import Threads
from stepwell.language.errors import TASK_FAILED, StatesError
from stepwell.language.values import Json

T = TypeVar("T")

_MAX_CALL_SECONDS = 1800
_CONNECTIONS = 256
# A role's keys last an hour, and a request is signed when it begins.
_KEYS_KEPT_SECONDS = 45 * 60
# botocore encodes or decodes these fields for its callers. Definitions have them as the APIs do.
_CONVERTING_HANDLERS = (
    "base64_encode_user_data",
    "decode_console_output",
    "json_decode_policies",
    "json_decode_template_body",
)
_ALLOW_ALL = '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}'
_ROLE = re.compile(r"arn:[a-z-]+:iam::\d{12}:role/\S+", re.ASCII)
_REGIONAL_ARN = re.compile(r"arn:[a-z-]+:[a-z0-9-]+:([a-z]{2,4}(?:-[a-z]+)+-[0-9]+):")


class TaskRole(NamedTuple):
    arn: str
    fence: str
    """The managed policy that denies tasks the engine's own resources."""


class _Keys(NamedTuple):
    aws_access_key_id: str
    aws_secret_access_key: str
    aws_session_token: str


class Account:
    """Without a `task_role`, calls use this process's own AWS configuration. With one, they never do."""

    def __init__(self, task_role: TaskRole | None = None) -> None:
        self._task_role = task_role
        self._threads = Threads()
        self._lock = threading.Lock()  # A botocore session is not thread-safe, though its clients are.
        keys = expiring_cache(256, _KEYS_KEPT_SECONDS)
        self._assume = cached(keys, condition=threading.Condition())(self._assume_now)
        self._client = cached(LRUCache[Any, Any](64), condition=threading.Condition())(self._new_client)
        self.model = cached(LRUCache[Any, Any](64), lock=threading.Lock())(self._new_model)

    async def run(self, job: Callable[[], T]) -> T:
        """All the other methods block, so they belong in a `job`."""
        return await self._threads.run(job)

    def client(
        self, service: str, role: str | None = None, *, region: str | None = None, repeatable: bool = False
    ) -> Any:
        """`role` is from a state's Credentials. Only a `repeatable` client retries a request that has failed."""
        task_role, keys, fence = self._task_role, None, None
        if task_role:
            keys = self._assume(task_role.arn, None, None)
            # Another role of this account might reach the engine's data. A role of another account cannot.
            fence = task_role.fence if role and _account_of(role) == _account_of(task_role.arn) else None
        if role:
            keys = self._assume(role, keys, fence)
        return self._client(service, keys, repeatable, region)

    def _assume_now(self, role: str, keys: _Keys | None, fence: str | None) -> _Keys:
        from botocore.exceptions import BotoCoreError, ClientError

        # A session may do what its role and its own policies both allow.
        limits = {"Policy": _ALLOW_ALL, "PolicyArns": [{"arn": fence}]} if fence else {}
        try:
            sts = self._client("sts", keys, True, None)
            given = sts.assume_role(RoleArn=role, RoleSessionName="stepwell", **limits)["Credentials"]
        except (BotoCoreError, ClientError) as error:
            raise StatesError(TASK_FAILED, f"The task cannot assume the role {role}: {error}") from None
        return _Keys(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])

    def _new_client(self, service: str, keys: _Keys | None, repeatable: bool, region: str | None) -> Any:
        require_descriptors()
        from botocore.config import Config

        from stepwell.aws_clients import create_client

        # By default botocore would give up after 60 s and call again, so a slow task would run three times.
        config = Config(
            retries={"mode": "standard", "total_max_attempts": 4 if repeatable else 1},
            read_timeout=60 if repeatable else _MAX_CALL_SECONDS + 10,
            connect_timeout=10,
            max_pool_connections=_CONNECTIONS,
            user_agent_extra=f"stepwell/{__version__}",
        )
        with self._lock:
            return create_client(self._session, service, config, region, **(keys._asdict() if keys else {}))

    def _new_model(self, service: str) -> Any:
        require_descriptors()
        with self._lock:
            return self._session.get_service_model(service)

    @cached_property
    def _session(self) -> Any:
        from botocore import handlers  # Slow to import, and many processes never call AWS.
        from botocore.session import Session

        session = Session()
        for event, handler, *_ in handlers.BUILTIN_HANDLERS:
            if getattr(handler, "__name__", None) in _CONVERTING_HANDLERS:
                session.unregister(event, handler)
        return session


def role_in(credentials: Json) -> str | None:
    """The role that a state's `Credentials` name."""
    if credentials is None:
        return None
    role = credentials.get("RoleArn") if isinstance(credentials, dict) else None
    if not (isinstance(role, str) and _ROLE.fullmatch(role)):
        raise StatesError(TASK_FAILED, "Credentials needs a RoleArn of the form arn:aws:iam::ACCOUNT:role/NAME.")
    return role


def region_in(name: object) -> str | None:
    """That of a full ARN. Only that region's endpoint knows the resource."""
    found = _REGIONAL_ARN.match(name) if isinstance(name, str) else None
    return found[1] if found else None


def _account_of(role: str) -> str:
    return role.split(":")[4]
