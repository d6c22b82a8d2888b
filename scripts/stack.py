"""The stack, built and deployed by SAM to an emulator. `python -m scripts.stack` keeps one up until Ctrl-C."""

import os
import platform
import re
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3

from scripts import emulator, lambda_python
from scripts.emulator import SetupFailed, run
from scripts.lambda_python import ROOT, TOOLS

LOGS = TOOLS / "logs"

_SCRATCH_BYTES = 8 * 10**9

_NO_LAMBDA_PYTHON = (
    f"Lambda runs Python {lambda_python.VERSION} on Linux, which is not to be had here. "
    f"The functions will run on Python {platform.python_version()}, with a layer built for that."
)


@dataclass(frozen=True)
class Stack:
    name: str
    endpoint: str
    """Where the emulator answers AWS's APIs."""
    outputs: dict[str, str]
    admin_key: str
    build: Path
    """What `sam build` made."""
    python: Path | None
    """An interpreter on this machine that can load the layer, if there is one."""
    deploy: Callable[[Path], dict[str, str]]
    """Builds a copy of the repository, deploys it over this stack, and returns the outputs."""

    def upgraded(self) -> "Stack":
        return replace(self, outputs=self.deploy(ROOT))

    @property
    def url(self) -> str:
        """Stepwell's API. The emulators' own names for it are under `.localhost`, which not every system resolves."""
        return f"{self.endpoint}/_aws/execute-api/{self.outputs['ApiId']}/$default"

    def reachable(self, url: str) -> str:
        """A URL that the stack gave out, such as a callback's, moved under `url`."""
        return self.url + urlsplit(url).path

    def client(self, service: str) -> Any:
        return _client(service, self.endpoint)


@contextmanager
def deployed(source: Path = ROOT, /, **parameters: str) -> Iterator[Stack]:
    """Takes the template's parameters. Tasks may invoke any function. All that it starts has stopped when it ends.

    `source` is a copy of the repository, such as that of an earlier release.
    """
    if not shutil.which("make"):
        raise SetupFailed("SAM builds the layer with `make`, which is not installed.")
    name = f"stepwell-{secrets.token_hex(3)}"
    endpoint = emulator.named_endpoint()
    python = lambda_python.find_or_install() if sys.platform == "linux" else None
    build_settings = {"PYTHON": sys.executable}
    parameters = {
        "Architecture": "arm64" if platform.machine() in ("arm64", "aarch64") else "x86_64",
        "TaskFunctions": "arn:aws:lambda:*:*:function:*",
        "MaxWorkers": "2",  # Each is a process on this machine.
        **{f"{name}MaxWorkers": "2" for name in parameters if re.fullmatch(r"Lane\d+", name)},
        "Emulated": "true",
        **parameters,
    }
    sam = emulator.install("sam", Path(sys.executable)) / "sam"
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="stepwell-stack-", dir=_in_memory())))
        if endpoint:
            cleanup.callback(_client("cloudformation", endpoint).delete_stack, StackName=name)
        else:
            if python is None:  # ministack runs functions on its own interpreter, which native modules must suit.
                print(_NO_LAMBDA_PYTHON, file=sys.stderr)
                python, build_settings["LAYER_OPTIONS"] = Path(sys.executable), "--for-this-python"
            endpoint = cleanup.enter_context(emulator.ministack(python, scratch, LOGS / f"{name}.log"))
        _client("s3", endpoint).create_bucket(Bucket=f"{name}-code")
        deploy = partial(_deploy, sam, name, endpoint, scratch, build_settings, parameters)
        outputs = deploy(source)
        # By the release that is deployed, which must be able to read it.
        environment = emulator.environment(endpoint) | {"PYTHONPATH": str(source / "layers/engine")}
        stepwell = Path(sys.executable).with_name("stepwell")
        key = run([stepwell, "keys", "create", "--role", "admin", "--stack", name], environment)
        yield Stack(name, endpoint, outputs, key.strip(), scratch / "build", python, deploy)


def _in_memory() -> Path | None:
    """The emulator unpacks the layer for each instance of a function, which takes minutes on a slow disk."""
    memory = Path("/dev/shm")
    if os.environ.get("TMPDIR") or not memory.is_dir() or os.statvfs(memory).f_flag & os.ST_NOEXEC:
        return None
    return memory if shutil.disk_usage(memory).free > _SCRATCH_BYTES else None


def _deploy(
    sam: Path,
    name: str,
    endpoint: str,
    scratch: Path,
    build_settings: dict[str, str],
    parameters: dict[str, str],
    source: Path,
) -> dict[str, str]:
    build, environment = scratch / "build", emulator.environment(endpoint)
    print("Building the stack", file=sys.stderr)
    run([sam, "build", "--build-dir", build], environment | build_settings, cwd=source)

    print(f"Deploying it to {endpoint}", file=sys.stderr)
    deploy: list[str | Path] = [sam, "deploy", "--template-file", build / "template.yaml", "--stack-name", name]
    deploy += ["--s3-bucket", f"{name}-code", "--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset"]
    deploy += ["--no-progressbar", "--parameter-overrides", *(f"{key}={value}" for key, value in parameters.items())]
    run(deploy, environment | {"SAM_CLI_POLL_DELAY": "1"}, cwd=scratch)  # Away from the user's samconfig.toml.
    _restate_worker_limits(name, endpoint)

    (description,) = _client("cloudformation", endpoint).describe_stacks(StackName=name)["Stacks"]
    return {output["OutputKey"]: output["OutputValue"] for output in description["Outputs"]}


def _restate_worker_limits(name: str, endpoint: str) -> None:
    """ministack keeps a Number parameter as text, on which its pollers fail."""
    functions = _client("lambda", endpoint)
    for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
        if f":function:{name}-" in mapping["FunctionArn"]:
            limit = int(mapping["ScalingConfig"]["MaximumConcurrency"])
            functions.update_event_source_mapping(UUID=mapping["UUID"], ScalingConfig={"MaximumConcurrency": limit})


def _client(service: Any, endpoint: str) -> Any:
    session = boto3.Session(emulator.CREDENTIAL, emulator.CREDENTIAL, region_name=emulator.REGION)
    return session.client(service, endpoint_url=endpoint)


def _keep_up() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), deployed() as stack:
        print(f"export STEPWELL_URL='{stack.url}' STEPWELL_KEY={stack.admin_key} AWS_ENDPOINT_URL={stack.endpoint}")
        print(*(f"# {name}: {value}" for name, value in stack.outputs.items()), sep="\n", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        _keep_up()
    except SetupFailed as failure:
        raise SystemExit(str(failure)) from None
