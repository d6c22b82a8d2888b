"""TestState. The state's data flow is worked out here, and a task that has no mock is called by the engine."""

from stepwell.api.wire.definitions import invalid_definition, validating
from stepwell.api.wire.errors import VALIDATION, WireError
from stepwell.api.wire.executions import ended
from stepwell.api.wire.members import json_in
from stepwell.api.wire.shapes import Members
from stepwell.api.wire.subjects import trial_of
from stepwell.app import Engine
from stepwell.core.calls import ItemSource
from stepwell.core.execution import Status
from stepwell.core.subflows import awaited_form
from stepwell.kernel.executions import EXPRESS_SECONDS, Start
from stepwell.language.errors import StatesError
from stepwell.language.resources import Activity, parse_resource
from stepwell.language.states import Conclusion, MapState, ParallelState, State, TaskState
from stepwell.language.trial import Retried, Trial
from stepwell.language.validation import Fault
from stepwell.language.values import Json, as_text

OPERATIONS = ("test_state",)

_NUMBERS = ("maxConcurrency", "toleratedFailureCount", "toleratedFailurePercentage")


async def test_state(engine: Engine, request: Members) -> Members:
    trial, piece = trial_of(engine, request)
    _check_mock(trial.state, request)
    details = None
    try:
        reply = _went_on("SUCCEEDED", await _attempt(engine, trial, piece, request))
    except StatesError as error:
        reply, details = _recover(trial, error, request.get("stateConfiguration", {}).get("retrierRetryCount", 0))
    if request.get("inspectionLevel", "INFO") == "INFO":
        return reply
    stages = {"input": trial.raw, **trial.stages} | ({"variables": trial.assigned} if trial.assigned else {})
    shown = {name: value if name in _NUMBERS else as_text(value) for name, value in stages.items()}
    return reply | {"inspectionData": shown | {"errorDetails": details}}


async def _attempt(engine: Engine, trial: Trial, piece: dict[str, Json], request: Members) -> Conclusion:
    state = trial.state
    if isinstance(state, MapState):
        staged = request.get("stateConfiguration", {})
        read = _items_in(state, staged["mapItemReaderData"], trial.max_bytes) if "mapItemReaderData" in staged else None
        trial.select_items(state, read, staged.get("mapIterationFailureCount", 0))
    elif isinstance(state, TaskState | ParallelState):
        arguments = trial.arguments(state)
        if isinstance(state, TaskState) and "mock" not in request:
            return trial.conclude(await _call(engine, _bare(trial, state, piece), arguments, request.get("roleArn")))
    else:
        return trial.run_instant()
    if (failure := request["mock"].get("errorOutput")) is not None:
        raise StatesError(failure.get("error"), failure.get("cause"))
    return trial.conclude(json_in(request["mock"], "result", VALIDATION))


def _items_in(state: MapState, data: str, max_bytes: int) -> list[Json]:
    """`data` stands for the object that the ItemReader names or, as a JSON array, for the items of a listing."""
    # Imported late, since the API's Lambda function has no other use for the tasks' libraries.
    from stepwell.features.tasks.items.sources import items_in

    if (reader := state.item_reader) is None:
        raise WireError(VALIDATION, "mapItemReaderData needs a Map that has an ItemReader.")
    config = reader.reader_config.model_copy(update={"encoding": "UTF-8"})  # The data is text already.
    if not reader.resource.endswith(":getObject"):
        config = config.model_copy(update={"input_type": "JSON", "items_pointer": None})
    elif config.manifest_type or config.input_type == "MANIFEST":
        raise WireError(VALIDATION, "mapItemReaderData is one object, and cannot stand for a manifest's.")
    source = ItemSource("s3:getObject", {"Bucket": "TestState", "Key": "mapItemReaderData"}, config, max_bytes)
    return items_in(data.encode(), source)


def _bare(trial: Trial, state: TaskState, piece: dict[str, Json]) -> dict[str, Json]:
    """The task as one call, with its settings worked out and no data flow of its own."""
    effective = trial.effective_input()
    fields = {
        "Resource": state.resource,
        "Service": piece.get("Service"),
        "TimeoutSeconds": state.timeout_for(effective, trial),
        "Credentials": state.credentials_for(effective, trial),
    }
    return {"Type": "Task", "End": True} | {name: value for name, value in fields.items() if value is not None}


async def _call(engine: Engine, task: dict[str, Json], arguments: Json, role: str | None) -> Json:
    seconds = int(engine.settings.longest_request_seconds or EXPRESS_SECONDS + 1) - 1
    with validating():
        draft = await engine.machines.draft(
            {"StartAt": "Call", "TimeoutSeconds": seconds, "States": {"Call": task}}, role
        )
    record = await ended(engine, (await engine.executions.start_version(draft, Start(arguments))).record)
    outcome = await engine.executions.outcome(record)
    if record.status is not Status.SUCCEEDED:
        raise StatesError(outcome.error, outcome.cause)
    return outcome.output


def _recover(trial: Trial, error: StatesError, retries: int) -> tuple[Members, Members | None]:
    try:
        handled = trial.recover(error, retries)
    except StatesError as unhandled:
        return {"status": "FAILED", "error": unhandled.error, "cause": unhandled.cause}, None
    failure = {"error": error.error, "cause": error.cause}
    if isinstance(handled, Retried):
        details = {"retryIndex": handled.retrier, "retryBackoffIntervalSeconds": handled.seconds}
        return failure | {"status": "RETRIABLE"}, details
    return failure | _went_on("CAUGHT_ERROR", handled.conclusion), {"catchIndex": handled.catcher}


def _went_on(status: str, conclusion: Conclusion) -> Members:
    return {"status": status, "output": as_text(conclusion.output), "nextState": conclusion.next}


def _check_mock(state: State, request: Members) -> None:
    mock = request.get("mock")
    if mock is None:
        if "context" in request:
            raise WireError(VALIDATION, "A context can be given only with a mock.")
        if isinstance(state, MapState | ParallelState):
            raise invalid_definition([Fault("$", f"a {state.type} state needs a mock to be tested")])
        if isinstance(state, TaskState) and _waits(state):
            raise WireError(VALIDATION, "A task that waits for an answer needs a mock.")
    elif not isinstance(state, TaskState | MapState | ParallelState):
        raise WireError(VALIDATION, f"A {state.type} state takes no mock.")
    elif ("result" in mock) == ("errorOutput" in mock):
        raise WireError(VALIDATION, "A mock has either a result or an errorOutput.")
    elif "result" in mock:
        _check_result(state, json_in(mock, "result", VALIDATION))


def _check_result(state: TaskState | MapState | ParallelState, result: Json) -> None:
    if isinstance(state, ParallelState) and not (isinstance(result, list) and len(result) == len(state.branches)):
        raise WireError(
            VALIDATION, f"The mock's result must be an array of {len(state.branches)}: one for each branch."
        )
    if isinstance(state, MapState) and not (state.result_writer or isinstance(result, list)):
        raise WireError(VALIDATION, "The mock's result must be an array, as a Map's is.")


def _waits(state: TaskState) -> bool:
    resource = parse_resource(state.resource)
    return state.wait_for_callback or isinstance(resource, Activity) or awaited_form(resource) is not None
