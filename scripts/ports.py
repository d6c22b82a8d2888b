"""A port for a server that is yet to start."""

import secrets
import socket
from contextlib import suppress

# Below those that the system hands out, or any other socket could be given this one meanwhile.
_PORTS = range(20_000, 32_768)


def free_port() -> int:
    for _ in range(100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port := secrets.choice(_PORTS))):
            return port
    raise OSError("No port on 127.0.0.1 is free.")
