"""Typing a page's `console` blocks into a shell."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scripts.ports import free_port
from tests.docs.pages import ROOT

SERVE_PORT, SERVICE_PORT = "8083", "8090"


class Exchange(NamedTuple):
    command: str
    shown: str


def exchanges(console):
    """A command goes on to the next line after a backslash."""
    found = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", console, re.M)
    return [Exchange(command, shown.strip()) for command, shown in found]


def matches(shown, printed):
    return re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed, re.S) is not None


def mismatches(page, folder):
    """Runs the page's commands, and describes each that did not do as shown."""
    work = folder / "work"
    work.mkdir(exist_ok=True)
    (work / "statemachines").symlink_to(ROOT / "statemachines")
    # The reader's own servers may be on the usual ports.
    ports = {usual: str(free_port()) for usual in (SERVE_PORT, SERVICE_PORT)}

    def moved(text):
        return re.sub(rf"\b({'|'.join(ports)})\b", lambda usual: ports[usual[0]], text)

    session = []
    for block in page.blocks:
        if block.language == "console":
            session += exchanges(moved(block.text.replace("$ stepwell serve", f"$ stepwell serve --port {SERVE_PORT}")))
        elif block.file:
            file = work / block.file
            if any(command.startswith("stepwell init") for command, _ in session):
                target, file = file, folder / f"{len(session)}.file"
                session.append(Exchange(f"mkdir -p '{target.parent}' && mv '{file}' '{target}'", ""))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(moved(block.text), encoding="utf-8")
    _run("".join(_script(exchange, folder / str(n)) for n, exchange in enumerate(session)), work)
    for n, (command, shown) in enumerate(session):
        printed, status = ((folder / f"{n}.{kind}").read_text(encoding="utf-8").strip() for kind in ("out", "status"))
        if command.endswith("&"):
            printed = "\n".join(printed.splitlines()[: len(shown.splitlines())])
        if not matches(shown, printed) or (not shown and status != "0"):
            yield f"$ {command}\nshows:\n{shown}\nbut exited with {status} and printed:\n{printed}"


def _script(exchange, record):
    script = f"{{ {exchange.command}\n}} > '{record}.out' 2>&1; echo $? > '{record}.status'\n"
    if exchange.command.endswith("&"):
        lines = len(exchange.shown.splitlines())
        script += f"while [ $(wc -l < '{record}.out') -lt {lines} ] && kill -0 $!; do sleep 0.05; done\n"
    return script


def _run(script, work):
    with socket.socket() as no_aws:  # It never listens, so an example that calls AWS fails on this machine.
        no_aws.bind(("127.0.0.1", 0))
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{no_aws.getsockname()[1]}",
            "no_proxy": "*",
        }
        shell = subprocess.Popen(
            ["bash", "-c", script], cwd=work, env=environment, stdin=subprocess.DEVNULL, process_group=0
        )
        try:
            shell.wait(120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
