"""Executions."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from stepwell.api.wire import arns, machines, map_runs
from stepwell.api.wire.descriptions import described, find, listed
from stepwell.api.wire.errors import VALIDATION, WireError, coded
from stepwell.api.wire.members import json_in, name_in, page
from stepwell.api.wire.shapes import Members
from stepwell.app import Engine
from stepwell.core.execution import ExecutionRecord, Status
from stepwell.core.filters import Filter
from stepwell.core.traces import read_traceparent, read_xray_header
from stepwell.features.maps.map_runs import Child
from stepwell.kernel.errors import Conflict, NotFound
from stepwell.kernel.executions import EXPRESS_SECONDS, Start, Started
from stepwell.kernel.records.requests import Actor
from stepwell.kernel.records.versions import Version

CALLER = "stepwellCaller"
"""A member that the route adds to each request: the name of its key."""
TRACEPARENT = "stepwellTraceparent"
"""Another: its HTTP header of that name."""

OPERATIONS = (
    "start_execution",
    "start_sync_execution",
    "describe_execution",
    "describe_state_machine_for_execution",
    "list_executions",
    "get_execution_history",
    "stop_execution",
    "redrive_execution",
)

_EXECUTION_DATA = {"input", "inputDetails", "output", "outputDetails", "assignedVariables", "assignedVariablesDetails"}


async def start_execution(engine: Engine, request: Members) -> Members:
    record, created = await _start(engine, await _machine(engine, request), request)
    if record.status.ended and not created:
        raise WireError("ExecutionAlreadyExists", f"An execution named {record.name} has run already.")
    return listed(engine, record)


async def start_sync_execution(engine: Engine, request: Members) -> Members:
    version = await _machine(engine, request)
    if not version.express:
        raise WireError("StateMachineTypeNotSupported", "StartSyncExecution needs a machine of the type EXPRESS.")
    record, _ = await _start(engine, version, request)
    return await described(engine, await ended(engine, record), request) | {"traceHeader": request.get("traceHeader")}


async def describe_execution(engine: Engine, request: Members) -> Members:
    return await described(engine, await find(engine, request), request)


async def describe_state_machine_for_execution(engine: Engine, request: Members) -> Members:
    found = await find(engine, request)
    record, run = (found.record, await engine.map_runs.run_of(found)) if isinstance(found, Child) else (found, None)
    version = await engine.machines.at(record.machine, record.version)
    members = await machines.describe(engine, version, run.label if run else None, request)
    return members | {"mapRunArn": run.arn if run else None}


async def list_executions(engine: Engine, request: Members) -> Members:
    if ("stateMachineArn" in request) == ("mapRunArn" in request):
        raise WireError(VALIDATION, "Give either a stateMachineArn or a mapRunArn.")
    if "mapRunArn" in request:
        return await map_runs.list_children(engine, request)
    if request.get("statusFilter") == "PENDING_REDRIVE":
        raise WireError(VALIDATION, "Only the children of a map run can be PENDING_REDRIVE. Give a mapRunArn.")
    named = arns.machine(request["stateMachineArn"])
    with coded(machines.NO_MACHINE):
        machine = await engine.machines.get(named.name)
    if machine.express:
        raise WireError("StateMachineTypeNotSupported", "/v1/executions lists the executions of an EXPRESS machine.")
    if named.qualifier:
        with coded({NotFound: "ResourceNotFound"}):
            await engine.releases.routes(machine, named.qualifier)
    wanted = _Wanted(
        machine=named.name,
        status=Status(request["statusFilter"]) if "statusFilter" in request else None,
        life=machine.life,
        qualifier=named.qualifier,
        redriven=request["redriveFilter"] == "REDRIVEN" if "redriveFilter" in request else None,
    )
    records, cursor = await page(request, partial(engine.search.find, wanted))
    return {"executions": [listed(engine, record) for record in records], "nextToken": cursor}


async def get_execution_history(engine: Engine, request: Members) -> Members:
    found = await find(engine, request)
    record, item = (found.record, found.strand) if isinstance(found, Child) else (found, None)
    fetch = partial(engine.histories.page, record, reverse=request.get("reverseOrder", False), item=item)
    events, cursor = await page(request, fetch)
    if not request.get("includeExecutionData", True):
        events = [_without_data(event) for event in events]
    return {"events": events, "nextToken": cursor}


async def stop_execution(engine: Engine, request: Members) -> Members:
    found = await find(engine, request)
    if isinstance(found, Child):
        raise WireError(VALIDATION, "A child of a map run cannot be stopped alone. Stop the execution that it is in.")
    with suppress(Conflict):  # As on AWS, one that has ended stays as it is.
        await engine.controls.stop(found.id, request.get("error"), request.get("cause"), by=Actor(request[CALLER]))
    record = await engine.executions.get(found.id)
    # The reply must have a date, even while the execution's work is being undone.
    return listed(engine, replace(record, stopped=record.stopped or engine.ports.clock.now()))


async def redrive_execution(engine: Engine, request: Members) -> Members:
    found = await find(engine, request)
    if isinstance(found, Child):
        raise WireError("ExecutionNotRedrivable", "A child of a map run is redriven with the execution that it is in.")
    with coded({Conflict: "ExecutionNotRedrivable"}):
        by = Actor(request[CALLER], request.get("clientToken"))
        return listed(engine, await engine.controls.redrive(found.id, by=by))


async def ended(engine: Engine, record: ExecutionRecord) -> ExecutionRecord:
    """The error is not one that SDKs retry, since a retry would start another execution."""
    seconds = engine.settings.longest_request_seconds or 2 * EXPRESS_SECONDS
    record = await engine.executions.get(record.id, seconds)
    if not record.status.ended:
        message = f"A request here lasts {seconds:g} s at most. The execution goes on: see /v1/executions/{record.id}."
        raise WireError("ExecutionStillRunning", message)
    return record


@dataclass(frozen=True, kw_only=True)
class _Wanted(Filter):
    life: int
    """Executions of a deleted machine of the same name are left out."""
    qualifier: str | None
    redriven: bool | None

    @property
    def statuses(self) -> list[Status]:
        return [Status.RUNNING, Status.PAUSED] if self.status is Status.RUNNING else super().statuses

    def admits(self, record: ExecutionRecord) -> bool:
        return (
            super().admits(record)
            and record.version >= self.life
            and self.qualifier in (None, record.alias, record.published and str(record.published))
            and self.redriven in (None, record.redrives > 0)
        )


async def _machine(engine: Engine, request: Members) -> Version:
    with coded(machines.NO_MACHINE):
        return await engine.machines.find(arns.machine(request["stateMachineArn"]).reference, is_arn=True)


async def _start(engine: Engine, version: Version, request: Members) -> Started:
    name = name_in(request, "An execution's name") if "name" in request else None
    input = json_in(request, "input", "InvalidExecutionInput")
    header = request.get("traceHeader")
    trace = read_traceparent(header) or read_xray_header(header) or read_traceparent(request.get(TRACEPARENT))
    with coded({Conflict: "ExecutionAlreadyExists"}):
        return await engine.executions.start_version(version, Start(input, name, trace=trace))


def _without_data(event: Members) -> Members:
    return {
        name: {k: v for k, v in member.items() if k not in _EXECUTION_DATA} if isinstance(member, dict) else member
        for name, member in event.items()
    }
