"""Real processes of `stepwell serve`, on one Postgres."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from scripts.ports import free_port
from tests.support.asl import chain, each, task
from tests.support.command import finished, saved, server, stepwell

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")


def started(client, machine, input=None):
    return client.post(f"/v1/machines/{machine}/executions", json={"input": input}).raise_for_status().json()["id"]


@pytest.mark.slow
def test_three_share_a_rate_limit_and_one_finishes_what_two_that_were_killed_left(database_url, service):
    calls = []
    service.answer = lambda request: calls.append((time.monotonic(), request)) or (200, request.json)
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        arguments = database_url, "--public-url", "http://127.0.0.1:9"
        clients = list(threads.map(lambda _: stack.enter_context(server(*arguments)), range(3)))
        key = stepwell("keys", "create", "--role", "admin", STEPWELL_DATABASE_URL=database_url).stdout.strip()
        for client in clients:
            client.headers["Authorization"] = f"Bearer {key}"
        policy = {"endpoints": [{"url": service.url}], "rate": {"per_second": 100}}
        clients[0].put("/v1/services/stock", json=policy).raise_for_status()
        clients[1].put("/v1/machines/m", json=chain(each(chain(Call=task("service://stock/"))))).raise_for_status()
        inputs = [list(range(first, first + 50)) for first in range(0, 900, 50)]
        executions = [started(clients[n % 3], "m", input) for n, input in enumerate(inputs)]
        while len(calls) < 600:
            time.sleep(0.01)
        callers = [client for client in clients if "stepwell_task_seconds_count" in client.get("/metrics").text]
        for client in clients[:2]:
            client.process.kill()
        assert [finished(clients[2], execution)["output"] for execution in executions] == inputs
    # A machine that is busy can only make it slower, so the floor is the benchmark's to check.
    assert (len(callers), 400 / (calls[599][0] - calls[199][0]) <= 120) == (3, True)
    keys = defaultdict(set)
    for _, request in calls:
        keys[request.json].add(request.headers["Idempotency-Key"])
    assert {len(each) for each in keys.values()} == {1}


def test_a_lane_has_processes_of_its_own_and_one_may_only_serve_the_api(database_url, tmp_path):
    functions = "--functions", saved(tmp_path / "where.py", "import os\ndef where(event, context): return os.getpid()")
    with server(database_url, "--work", "none", "--lane", "gpu", *functions) as api:
        for name, lane in {"plain": {}, "heavy": {"Lane": "gpu"}}.items():
            api.put(f"/v1/machines/{name}", json=chain(task("where")) | lane).raise_for_status()
        plain, heavy = started(api, "plain"), started(api, "heavy")
        with server(database_url, "--work", "gpu", *functions) as gpu:
            assert finished(api, heavy)["output"] == gpu.process.pid
            assert 'stepwell_queue_backlog{queue="default"} 1.0' in api.get("/metrics").text
        with server(database_url, *functions) as any_lane:
            assert finished(api, plain)["output"] == any_lane.process.pid


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--work", "none", "--work", "gpu"], {}, "does not go with"),
        (["--work", "no such"], {}, "--work"),
        (["--data", "x", "--database", "postgresql://127.0.0.1:9/x"], {}, "not both"),
        ([], {"STEPWELL_DATABASE_URL": ""}, "STEPWELL_DATABASE_URL is empty"),
        ([], {"STEPWELL_DATABASE_URL": "postgresql://me:hunter2@127.0.0.1:9/x"}, "127.0.0.1:9/x cannot be used"),
    ],
)
def test_a_bad_call_gets_one_line(tmp_path, arguments, environment, cause):
    result = stepwell("serve", "--port", 0, *arguments, cwd=tmp_path, **environment)
    [line] = result.stderr.splitlines()
    assert (result.returncode, cause in line, "hunter2" in line, list(tmp_path.iterdir())) == (2, True, False, [])


def instruction(name):
    return json.loads(re.search(rf"^{name} .*?(\[.*\])$", DOCKERFILE, re.M)[1])


def check_the_images_commands(programs, folder, database_url):
    """As a container would run them, but on loopback and on a free port."""
    port = str(free_port())
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "STEPWELL_DATABASE_URL": database_url}
    command = [word.replace("0.0.0.0", "127.0.0.1") for word in (*instruction("ENTRYPOINT"), *instruction("CMD"))]
    probe = [word.replace("8083", port) for word in instruction("HEALTHCHECK")]
    options = {"cwd": folder, "env": environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--port", port], **options) as process:
        try:
            assert "is serving postgresql://" in process.stderr.readline()
            assert subprocess.run(probe, **options).returncode == 0
            page = subprocess.run(["curl", "-sL", "--noproxy", "*", f"127.0.0.1:{port}/"], capture_output=True)
            process.send_signal(signal.SIGTERM)
            assert process.wait() == 0
        finally:
            process.kill()
    assert subprocess.run(probe, **options).returncode != 0
    return page.stdout


def test_the_images_commands_serve_probe_and_drain(database_url, tmp_path):
    check_the_images_commands(Path(sys.executable).parent, tmp_path, database_url)


@pytest.mark.slow
def test_the_images_build_steps_make_a_server_with_its_console(database_url, tmp_path):
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    sources = [name for line in re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.M) for name in line.split()]
    for name in (name for name in tracked if any(Path(name).is_relative_to(source) for source in sources)):
        (tmp_path / "build" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "build" / name)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for step in re.findall(r"^RUN (python.*)", DOCKERFILE, re.M):
        moved = step.replace("/opt/stepwell", shlex.quote(str(tmp_path / "installed")))
        subprocess.run(moved, shell=True, check=True, cwd=tmp_path / "build", env=environment)
    shutil.rmtree(tmp_path / "build")
    assert b"<script" in check_the_images_commands(tmp_path / "installed/bin", tmp_path, database_url)
