"""Peak memory of `stepwell run` for a distributed Map that calls a task for each row of a CSV file in S3.

S3 is moto, in a process of its own. The figure counts only if every row's result is found in what the Map wrote.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import boto3
from botocore.config import Config

from scripts import emulator
from scripts.ports import free_port

TARGET_MEGABYTES = 500

_BUCKET = "bench"
_FUNCTIONS = 'def price(row, context):\n    return {"sku": row["sku"], "cents": int(row["yuan"]) * 100}\n'
_MAP = {
    "Type": "Map",
    "ItemReader": {
        "Resource": "arn:aws:states:::s3:getObject",
        "Parameters": {"Bucket": _BUCKET, "Key": "rows.csv"},
        "ReaderConfig": {"InputType": "CSV"},
    },
    "ItemProcessor": {
        "ProcessorConfig": {"Mode": "DISTRIBUTED"},
        "StartAt": "Price",
        "States": {"Price": {"Type": "Task", "Resource": "lambda://price", "End": True}},
    },
    "ResultWriter": {"Resource": "arn:aws:states:::s3:putObject", "Parameters": {"Bucket": _BUCKET, "Prefix": "out"}},
    "End": True,
}


class Measurement(NamedTuple):
    file_megabytes: float
    peak_megabytes: float
    seconds: float


def measure(rows: int) -> Measurement:
    with _moto() as (endpoint, s3), tempfile.TemporaryDirectory(prefix="stepwell-bench-") as scratch:
        folder = Path(scratch)
        with (folder / "rows.csv").open("w", encoding="utf-8") as file:
            file.write("sku,yuan,title\n")
            file.writelines(f'A{row},{row % 997},"{"青花瓷茶壶, one litre. " * 7}"\n' for row in range(rows))
        s3.upload_file(str(folder / "rows.csv"), _BUCKET, "rows.csv")
        (folder / "map.json").write_text(json.dumps({"StartAt": "Rows", "States": {"Rows": _MAP}}))
        (folder / "functions.py").write_text(_FUNCTIONS)

        began = time.monotonic()
        output, peak_bytes = _run(folder, endpoint)
        seconds = time.monotonic() - began

        expected = ({"sku": f"A{row}", "cents": row % 997 * 100} for row in range(rows))
        if not all(got == wanted for got, wanted in zip(_results(s3, output), expected, strict=True)):
            raise SystemExit("The Map's results are wrong.")
        return Measurement((folder / "rows.csv").stat().st_size / 1e6, peak_bytes / 1e6, seconds)


def _run(folder: Path, endpoint: str) -> tuple[Any, int]:
    """The execution's output, and the most memory that the kernel saw the process hold."""
    command = [str(Path(sys.executable).with_name("stepwell")), "run", "map.json", "--functions", "functions.py"]
    with subprocess.Popen(command, cwd=folder, env=emulator.environment(endpoint), stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The Map did not finish.")
    return json.loads(output), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _results(s3: Any, output: Any) -> Iterator[Any]:
    def read(key: str) -> Any:
        return json.load(s3.get_object(Bucket=_BUCKET, Key=key)["Body"])

    for file in read(output["ResultWriterDetails"]["Key"])["ResultFiles"]["SUCCEEDED"]:
        yield from (json.loads(child["Output"]) for child in read(file["Key"]))


@contextmanager
def _moto() -> Iterator[tuple[str, Any]]:
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            session = boto3.Session(emulator.CREDENTIAL, emulator.CREDENTIAL, region_name=emulator.REGION)
            until_it_listens = Config(retries={"mode": "standard", "total_max_attempts": 10})
            s3 = session.client("s3", endpoint_url=endpoint, config=until_it_listens)
            s3.create_bucket(Bucket=_BUCKET)
            yield endpoint, s3
        finally:
            server.kill()


def report(rows: int) -> None:
    file_size, peak, took = measure(rows)
    print(f"{rows:,} rows ({file_size:.0f} MB): {peak:.0f} MB at the peak, {took:.0f} s, every result checked")
    sys.exit(f"That is above the target of {TARGET_MEGABYTES} MB." if peak >= TARGET_MEGABYTES else 0)
