"""Finding an execution by its ARN, and describing it. A child of a distributed Map is one too."""

from stepwell.api.wire import arns
from stepwell.api.wire.errors import WireError
from stepwell.api.wire.shapes import Members
from stepwell.app import Engine
from stepwell.core.derived import execution_id
from stepwell.core.execution import MAX_REDRIVES, ExecutionRecord, Status
from stepwell.features.maps.map_runs import Child, MapRun
from stepwell.kernel.errors import NotFound
from stepwell.kernel.executions import Outcome
from stepwell.language.values import Json, as_text


async def find(engine: Engine, request: Members) -> ExecutionRecord | Child:
    arn = request["executionArn"]
    machine, name = arns.execution(arn)
    try:
        if "/" in machine:
            return await engine.map_runs.child(arn)
        return await engine.executions.get(execution_id(machine, name))
    except NotFound:
        raise WireError("ExecutionDoesNotExist", f"There is no execution {arn!r}.") from None


def listed(engine: Engine, record: ExecutionRecord) -> Members:
    return {
        "executionArn": engine.settings.execution_arn(record),
        "stateMachineArn": engine.settings.arn("stateMachine", record.machine),
        "name": record.name,
        "status": _status(record.status),
        "startDate": record.started,
        "stopDate": record.stopped,
        "redriveCount": record.redrives,
        "redriveDate": record.redrive.at if record.redrive else None,
        **engine.settings.release_arns(record),
    }


def listed_child(engine: Engine, child: Child, run: MapRun) -> Members:
    return {
        "executionArn": child.arn,
        "stateMachineArn": engine.settings.arn("stateMachine", f"{child.record.machine}/{run.label}"),
        "name": child.name,
        "status": _status(child.status),
        "startDate": child.started,
        "stopDate": child.stopped,
        "mapRunArn": run.arn,
        "itemCount": child.items,
    }


async def described(engine: Engine, found: ExecutionRecord | Child, request: Members) -> Members:
    if isinstance(found, Child):
        members = listed_child(engine, found, await engine.map_runs.run_of(found))
        input, outcome = found.input, Outcome(found.output, found.error, found.cause)
    else:
        members = listed(engine, found)
        input, outcome = await engine.executions.input(found), await engine.executions.outcome(found)
    included = request.get("includedData") != "METADATA_ONLY"
    members |= await _redrive_status(engine, found) | _data("input", input, included=included)
    if found.status is Status.SUCCEEDED:
        return members | _data("output", outcome.output, included=included)
    return members | ({"error": outcome.error, "cause": outcome.cause} if included else {})


def _status(status: Status) -> str:
    """Step Functions has no pause."""
    return (status if status.ended else Status.RUNNING).value


def _data(name: str, value: Json, *, included: bool) -> Members:
    return {name: as_text(value) if included else None, f"{name}Details": {"included": included}}


async def _redrive_status(engine: Engine, found: ExecutionRecord | Child) -> Members:
    if not found.status.ended or found.status is Status.SUCCEEDED:
        reason = f"Execution is {_status(found.status)} and cannot be redriven"
    elif isinstance(found, Child):
        return {"redriveStatus": "REDRIVABLE_BY_MAP_RUN"}
    elif found.is_undone:
        reason = "Some of the execution's work has been undone"
    elif found.redrives >= MAX_REDRIVES:
        reason = f"Execution has been redriven {MAX_REDRIVES} times"
    elif obstacle := await engine.controls.redrives.obstacle(found):
        reason = obstacle
    elif await engine.controls.restarts.restarted_as(found):
        reason = "The execution has been restarted"
    else:
        return {"redriveStatus": "REDRIVABLE"}
    return {"redriveStatus": "NOT_REDRIVABLE", "redriveStatusReason": reason}
