"""A stand-in for AWS on loopback: ministack, or an emulator that the environment names, such as LocalStack."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from scripts.lambda_python import ROOT, TOOLS
from scripts.ports import free_port

REGION = "us-east-1"
CREDENTIAL = "test"

_START_SECONDS = 90


class SetupFailed(Exception):
    """A tool could not be installed, started or run. The message holds what it said."""


def run(command: list[str | Path], environment: dict[str, str] | None = None, cwd: Path = ROOT) -> str:
    result = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SetupFailed(f"{' '.join(map(str, command))} failed:\n{result.stdout[-4000:]}{result.stderr[-4000:]}")
    return result.stdout


def install(tool: str, python: Path) -> Path:
    """Gives a tool pinned in requirements/ an environment of its own, and returns its `bin`. Quick if it is there."""
    uv, home = Path(sys.executable).with_name("uv"), TOOLS / tool
    made_with = home / "made-with"
    if not made_with.exists() or made_with.read_text() != str(python):
        print(f"Installing the {tool} tool in {home.relative_to(ROOT)}", file=sys.stderr)
        run([uv, "venv", "--quiet", "--clear", "--python", python, home])
        made_with.write_text(str(python))
    pins = ROOT / "requirements" / f"{tool}.txt"
    run([uv, "pip", "sync", "--quiet", "--compile-bytecode", "--python", home, pins])
    return home / "bin"


def named_endpoint() -> str | None:
    """The emulator that `AWS_ENDPOINT_URL` or `LOCALSTACK_HOST` names, if either does."""
    # Unasked, the client gives its default port, and what listens there may be someone else's.
    if not any(os.environ.get(name, "").strip() for name in ("AWS_ENDPOINT_URL", "LOCALSTACK_HOST")):
        return None
    # It imports boto3, which the local demo can do without.
    from localstack_client.config import get_service_endpoint  # type: ignore[import-untyped]

    try:
        endpoint: str = get_service_endpoint("cloudformation").rstrip("/")  # One port serves every service.
        host = urlsplit(endpoint).hostname
    except (RuntimeError, ValueError) as error:
        raise SetupFailed(f"The emulator's address cannot be read: {error}") from None
    with suppress(ValueError):
        if host == "localhost" or ip_address(host or "").is_loopback:
            return endpoint
    raise SetupFailed(f"The emulator must be on loopback, such as http://localhost:4566, and {endpoint} is not.")


def environment(endpoint: str) -> dict[str, str]:
    """For a child process. None of the caller's AWS settings pass, so nothing in it can reach a real account."""
    return {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": CREDENTIAL,
        "AWS_SECRET_ACCESS_KEY": CREDENTIAL,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "SAM_CLI_TELEMETRY": "0",
    }


@contextmanager
def ministack(python: Path, scratch: Path, log: Path) -> Iterator[str]:
    """Yields its URL. It enforces IAM, and runs functions as processes of `python`, whatever runtime they ask for."""
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    settings = {
        "AUTH": "true",
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "LAMBDA_EXECUTOR": "local",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "TMPDIR": str(scratch),
        "S3_DATA_DIR": str(scratch / "s3"),
    }
    command = install("emulator", python) / "ministack"
    log.parent.mkdir(exist_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            [command],
            env=environment(endpoint) | settings,
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    try:
        _wait_until_listening(process, port, log)
        yield endpoint
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # The group holds its functions too. It has nothing to save.
        process.wait()


def _wait_until_listening(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.1)
    raise SetupFailed(f"ministack did not start:\n{log.read_text()[-2000:]}")
