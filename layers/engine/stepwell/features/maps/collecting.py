"""The result of a Map's run: its children's outputs as a list or, with a ResultWriter, as files in S3."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import cast

from stepwell.core.execution import ExecutionRecord, Status
from stepwell.core.fan_out import DEFAULT_LABEL, PAGE_SIZE, FanOut, Item, child_strand
from stepwell.core.payloads import too_large
from stepwell.core.settings import Settings
from stepwell.features.maps.map_runs import MapRuns
from stepwell.kernel.call_timeouts import within
from stepwell.kernel.fan_out.results import Result, Results
from stepwell.kernel.jobs import Job
from stepwell.kernel.records.definitions import Definitions
from stepwell.kernel.records.payloads import Payloads
from stepwell.language.errors import StatesError
from stepwell.language.states import MapState
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import Json, as_text, dumps
from stepwell.ports.tasks import Tasks

_FILE_BYTES = 16 * 1024 * 1024

_Results = AsyncIterator[tuple[Status, Json]]


@dataclass(frozen=True)
class Collector:
    settings: Settings
    tasks: Tasks
    definitions: Definitions
    payloads: Payloads
    results: Results
    map_runs: MapRuns

    async def collect(self, job: Job) -> Json:
        """It is timed only if it writes files."""
        return await within(job.seconds if job.call.resource else None, job.call, self._collect(job))

    async def _collect(self, job: Job) -> Json:
        record, strand, head, call, *_ = job
        assert head.visit is not None
        state, fan_out = cast(MapState, await self.definitions.state(record.definition, call.state)), head.visit.fan_out
        assert fan_out is not None
        if fan_out.count == 0:  # It never waited for children, which is when a run is registered.
            await self.map_runs.register(record.run_id, strand, head)
        config = state.result_writer.writer_config if state.result_writer else None
        transformation = (config and config.transformation) or ("NONE" if call.resource else "COMPACT")
        as_lines = config is not None and config.output_type == "JSONL"
        results = self._results(record, fan_out, transformation)
        if call.resource:
            return await self._export(record, fan_out, call.input, results, as_lines=as_lines)
        if state.discards_result:
            return []  # It is thrown away, so it may be of any size.
        values = await _gathered(results, record.max_bytes)
        return "\n".join(map(as_text, values)) if as_lines else values

    async def _results(self, record: ExecutionRecord, fan_out: FanOut, transformation: str) -> _Results:
        inputs = None
        async for index, result in self.results.of(record.run_id, fan_out):
            output = await self.payloads.read(record.run_id, result.output) if result.output else None
            if result.output and transformation != "NONE":
                for value in output if transformation == "FLATTEN" and isinstance(output, list) else [output]:
                    yield result.status, value
                continue
            if inputs is None or inputs[0] != index // PAGE_SIZE:
                inputs = index // PAGE_SIZE, (await self.payloads.page(record.run_id, fan_out, index)).inputs
            input = await self.payloads.read(record.run_id, inputs[1][index % PAGE_SIZE])
            yield result.status, self._description(record, fan_out, index, result, input, output)

    def _description(
        self, record: ExecutionRecord, fan_out: FanOut, index: int, result: Result, input: Json, output: Json
    ) -> Json:
        label = _label(fan_out)
        arn = self.settings.item_arn(record, Item(label, child_strand(fan_out.id, index)))
        description = {
            "ExecutionArn": arn,
            "Input": as_text(input),
            "InputDetails": {"Included": True},
            "Name": arn.rpartition(":")[2],
            "RedriveCount": len(fan_out.earlier),
            "StartDate": format_timestamp(result.started),
            "StateMachineArn": self.settings.arn("stateMachine", f"{record.machine}/{label}"),
            "Status": result.status.value,
            "StopDate": format_timestamp(result.stopped or result.started),
        }
        if result.failure:
            return {"Error": result.failure.error, "Cause": result.failure.cause} | description
        return description | {"Output": as_text(output), "OutputDetails": {"Included": True}}

    async def _export(
        self, record: ExecutionRecord, fan_out: FanOut, arguments: Json, results: _Results, *, as_lines: bool
    ) -> Json:
        bucket, prefix = (
            (arguments.get("Bucket"), arguments.get("Prefix", "")) if isinstance(arguments, dict) else (0, 0)
        )
        if not (isinstance(bucket, str) and isinstance(prefix, str)):
            raise StatesError(
                "States.ResultWriterFailed", "A ResultWriter needs a Bucket, and perhaps a Prefix, as text."
            )
        arn = self.settings.map_run_arn(record, _label(fan_out), fan_out.first_id)
        folder = "/".join(filter(None, (prefix.rstrip("/"), arn.rpartition(":")[2])))
        files = {
            status: _Files(self.tasks, bucket, f"{folder}/{status}", as_lines)
            for status in ("FAILED", "PENDING", "SUCCEEDED")
        }
        async for status, result in results:
            await files[status].add(dumps(result))
        written = {status: await kind.close() for status, kind in files.items()}
        manifest = {"DestinationBucket": bucket, "MapRunArn": arn, "ResultFiles": written}
        await self.tasks.write_object(bucket, f"{folder}/manifest.json", dumps(manifest))
        return {"MapRunArn": arn, "ResultWriterDetails": {"Bucket": bucket, "Key": f"{folder}/manifest.json"}}


class _Files:
    """Records of one status, in numbered files of a bounded size."""

    def __init__(self, tasks: Tasks, bucket: str, stem: str, as_lines: bool) -> None:
        self._tasks = tasks
        self._bucket = bucket
        self._stem = stem
        self._as_lines = as_lines
        self._content = bytearray()
        self._written: list[Json] = []

    async def add(self, result: bytes) -> None:
        self._content += result + (b"\n" if self._as_lines else b",")
        if len(self._content) >= _FILE_BYTES:
            await self.close()

    async def close(self) -> list[Json]:
        if self._content:
            content = bytes(self._content) if self._as_lines else b"[" + bytes(self._content[:-1]) + b"]"
            key = f"{self._stem}_{len(self._written)}.{'jsonl' if self._as_lines else 'json'}"
            await self._tasks.write_object(self._bucket, key, content)
            self._written.append({"Key": key, "Size": len(content)})
            self._content.clear()
        return self._written


async def _gathered(results: _Results, max_bytes: int) -> list[Json]:
    values, size = [], 0
    async for _, result in results:
        values.append(result)
        size += len(dumps(result))
        if size > max_bytes:
            raise too_large("The Map's result, which a ResultWriter could put in S3 instead,", size, max_bytes)
    return values


def _label(fan_out: FanOut) -> str:
    return (fan_out.run and fan_out.run.label) or DEFAULT_LABEL
