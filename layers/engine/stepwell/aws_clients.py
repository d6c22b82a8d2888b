"""botocore clients that find their region as other SDKs do, and are not failed by a pooled connection that has died."""

import os
import threading
import time
from typing import Any

from botocore.awsrequest import AWSHTTPConnectionPool, AWSHTTPSConnectionPool
from botocore.config import Config
from botocore.session import Session
from urllib3 import HTTPConnectionPool
from urllib3.exceptions import ProtocolError, SSLError

from stepwell import keep_alive
from stepwell.ports.tasks import raise_doubt

# No keep-alive probe leaves a process that Lambda has frozen, so a gateway may have forgotten an older connection.
MAX_IDLE_SECONDS = 120

_KEEP_ALIVE: dict[str, Any] = {
    "tcp_keepalive": True,
    "tcp_keepalive_idle": keep_alive.IDLE_SECONDS,
    "tcp_keepalive_interval": keep_alive.INTERVAL_SECONDS,
    "tcp_keepalive_count": keep_alive.PROBES,
}


def create_client(session: Session, service: str, config: Config, region: str | None = None, **keys: str) -> Any:
    options: dict[str, Any] = {"region_name": region or environment_region(), **keys}
    client: Any = session.create_client(service, config=config.merge(Config(**_KEEP_ALIVE)), **options)
    # botocore has no setting for this. The pool managers share the dictionary.
    client._endpoint.http_session._pool_classes_by_scheme.update(http=_HttpPool, https=_HttpsPool)
    client.meta.events.register("needs-retry", _resend_once)
    return client


def environment_region() -> str | None:
    """botocore reads only the first of these."""
    return os.environ.get("AWS_DEFAULT_REGION") or os.environ.get("AWS_REGION") or None


class _Request(threading.local):
    """The last that this thread made."""

    is_on_reused = False
    died_on_reused = False


_request = _Request()


def _resend_once(attempts: int, **_: object) -> int | None:
    """The seconds to wait before botocore sends it again."""
    if attempts != 1 or not _request.died_on_reused:
        return None
    raise_doubt()
    return 0


class _Pool(HTTPConnectionPool):
    def urlopen(self, *args: Any, **options: Any) -> Any:
        """It returns once the reply's headers have come."""
        try:
            return super().urlopen(*args, **options)
        except (ProtocolError, SSLError) as error:
            _request.died_on_reused = _request.is_on_reused and any(isinstance(part, OSError) for part in error.args)
            raise

    def _get_conn(self, timeout: float | None = None) -> Any:
        connection: Any = super()._get_conn(timeout)
        # The wall clock, since it runs while a process is frozen. If one connection has died, the rest may have too.
        is_recent = 0 <= time.time() - getattr(connection, "idle_since", 0) <= MAX_IDLE_SECONDS
        if _request.died_on_reused or not is_recent:
            connection.close()
        _request.is_on_reused, _request.died_on_reused = not connection.is_closed, False
        return connection

    def _put_conn(self, conn: Any) -> None:
        if conn is not None:
            conn.idle_since = time.time()
        super()._put_conn(conn)


class _HttpPool(_Pool, AWSHTTPConnectionPool):
    pass


class _HttpsPool(_Pool, AWSHTTPSConnectionPool):
    pass
