"""`stepwell worker`, in a process of its own."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from itertools import takewhile
from types import SimpleNamespace

from tests.support.asl import chain, task
from tests.support.command import STEPWELL, finished, saved, server, stepwell

FUNCTIONS = """
import pathlib, time

def version(event):
    return 1

def gated(event, context):
    pathlib.Path(event + ".began").touch()
    while not (pathlib.Path(event).exists() or context.cancelled):
        time.sleep(0.01)
    pathlib.Path(event + ".ended").touch()
    return "passed"

def deep(event):
    value = []
    for _ in range(event):
        value = [value]
    return value
"""


@contextmanager
def worker(file, client, *arguments, **environment):
    command = [*STEPWELL, "worker", str(file), "--queue", "gpu", "--url", str(client.base_url), *arguments]
    with subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            hears(process, "serves the queue gpu")
            yield process
        finally:
            process.kill()


def hears(process, text):
    assert any(text in line for line in process.stderr), text


def start(client, function, input):
    client.put(f"/v1/machines/{function}", json=chain(task(f"worker://gpu/{function}"))).raise_for_status()
    return client.post(f"/v1/machines/{function}/executions", json={"input": input}).json()["id"]


def appears(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline, file
        time.sleep(0.01)


def test_a_workers_life(tmp_path):
    file, data = saved(tmp_path / "functions.py", FUNCTIONS), tmp_path / "data"
    with server(data) as client:
        admin = stepwell("keys", "create", "--role", "admin", "--data", data).stdout.strip()
        client.headers["Authorization"] = f"Bearer {admin}"
        key = client.post("/v1/keys", json={"role": "worker"}).json()["key"]
        assert client.get("/v1/worker-queues", headers={"Authorization": f"Bearer {key}"}).status_code == 403
        with worker(file, client, "--reload", STEPWELL_KEY=key) as process:
            assert finished(client, start(client, "absent", 1))["error"] == "Worker.FunctionNotFound"
            stopped, kept = (start(client, "gated", str(tmp_path / name)) for name in "ab")
            appears(tmp_path / "a.began")
            appears(tmp_path / "b.began")
            client.post(f"/v1/executions/{stopped}/stop")
            appears(tmp_path / "a.ended")

            saved(file, "1 / 0")
            hears(process, "ZeroDivisionError")
            assert finished(client, start(client, "version", 1))["output"] == 1
            saved(file, FUNCTIONS.replace("return 1", "return 22"))
            hears(process, "loaded again")

            client.process.kill()
            client.process.wait()
            with server(data, "--port", client.base_url.port) as again:
                again.headers.update(client.headers)
                assert finished(again, start(again, "version", 1))["output"] == 22
                process.terminate()
                hears(process, "Draining")
                (tmp_path / "b").touch()
                assert (process.wait(60), finished(again, kept)["output"]) == (0, "passed")


def test_an_edit_that_keeps_the_files_size_and_time_is_loaded(tmp_path, service):
    def save(word):
        draft = saved(tmp_path / "draft", f"import sys\nprint('{word}', file=sys.stderr)")
        os.utime(draft, (1e9, 1e9))
        return draft.replace(tmp_path / "functions.py")

    service.answer = lambda request: (503, {})
    with worker(save("old"), SimpleNamespace(base_url=service.url), "--reload") as process:
        save("new")
        assert "new\n" in takewhile(lambda line: "loaded again" not in line, process.stderr)


def test_a_file_that_does_not_import_stops_the_worker(tmp_path):
    done = stepwell("worker", saved(tmp_path / "f.py", "\nimport nowhere"), "--queue", "gpu")
    assert (done.returncode, "line 2: ModuleNotFoundError" in done.stderr) == (2, True)


def test_run_serves_worker_tasks_itself(tmp_path):
    definition = saved(tmp_path / "m.json", chain(task("worker://gpu/version"), task("worker://cpu/deep")))
    done = stepwell("run", definition, "--functions", saved(tmp_path / "f.py", FUNCTIONS))
    assert json.loads(done.stdout) == [[]], done.stderr
