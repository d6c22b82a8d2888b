"""The routes that start executions."""

import logging
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from stepwell.api.executions import Execution, ExecutionQuery, ListedExecution, describe, listed, shown_wait
from stepwell.api.problems import Problem, faults_of, status_of
from stepwell.api.requests import Closed, TheEngine, documented_body, errors_in_body, read_model, validated
from stepwell.app import Engine
from stepwell.core.execution import Trace
from stepwell.core.priorities import Priority
from stepwell.core.traces import read_traceparent
from stepwell.features.batches.starts import NotTried
from stepwell.features.repairs.controls import MAX_BREAKPOINTS
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Invalid, Refusal
from stepwell.kernel.executions import Start, Started
from stepwell.language.values import Json

log = logging.getLogger("stepwell")

router = APIRouter(prefix="/v1/machines/{name}", tags=["executions"])

MAX_STARTS = 1000
# API Gateway gives a request 30 s.
_STARTING_MS = 20_000


class StartRequest(Closed):
    input: Any = Field(default_factory=dict)
    name: str | None = None
    labels: dict[str, str] | None = None
    breakpoints: list[str] = Field(default_factory=list, max_length=MAX_BREAKPOINTS)
    priority: Priority = "normal"

    def start(self, trace: Trace | None = None, *, is_unique: bool = False) -> Start:
        asked = self.input, self.name, self.labels, self.breakpoints
        return Start(*asked, is_unique, priority=self.priority, trace=trace)


class StartsRequest(Closed):
    items: list[Any] = Field(max_length=MAX_STARTS, description="Each is a StartRequest, and is checked by itself")


class StartedExecution(ListedExecution):
    created: bool = Field(description="False if that name was started before, with the same input")


class Starts(BaseModel):
    items: list[StartedExecution | Problem]


class StartLimits(BaseModel):
    max_items: int = Field(description="In one request")
    max_input_bytes: int = Field(description="Of each input, as compact JSON")


@router.post(
    "/executions",
    status_code=201,
    responses={200: {"model": Execution, "description": "That name was started before, with the same input"}},
    openapi_extra=documented_body(StartRequest, required=False),
)
async def start_execution(
    name: str, query: Annotated[ExecutionQuery, Query()], request: Request, response: Response, engine: TheEngine
) -> Execution:
    body, executions = await read_model(request, StartRequest), engine.executions
    record, created = await executions.start_version(await executions.find_version(name), body.start(_trace(request)))
    response.headers["Location"] = f"/v1/executions/{record.id}"
    if not created:
        response.status_code = 200
    if query.wait or record.key:  # Its key may have had it dropped already.
        return await describe(engine, await executions.get(record.id, query.wait))
    if not created:
        return await describe(engine, record)
    return Execution(
        **listed(record, False),
        input=body.input,
        output=None,
        cause=None,
        waiting=[shown_wait(await engine.waits.before_start(record))],
        breakpoints=body.breakpoints,
    )


@router.get("/starts")
async def get_start_limits(name: str, engine: TheEngine) -> StartLimits:
    """For a client that checks its starts before it sends any."""
    await engine.executions.find_version(name)
    return StartLimits(max_items=MAX_STARTS, max_input_bytes=engine.settings.max_payload_bytes)


@router.post("/starts", openapi_extra=documented_body(StartsRequest))
async def start_executions(name: str, request: Request, engine: TheEngine) -> Starts:
    """Each item gives its execution, or a problem, in its place. Items with one key are acknowledged in their order.

    One whose problem has the status 503 may be sent again.
    """
    body = await read_model(request, StartsRequest)
    trace = _trace(request)
    read = [_read(place, item, trace) for place, item in enumerate(body.items)]
    deadline = engine.ports.clock.now() + _STARTING_MS
    results = await engine.batches.start_machine(name, [one for one in read if isinstance(one, Start)], deadline)
    shown = iter(await each(lambda result: _shown(engine, result), results))
    if failure := next((one for one in results if not isinstance(one, Started | Refusal | NotTried)), None):
        log.error("Some starts could not be made: %r", failure)
    return Starts(items=[next(shown) if isinstance(one, Start) else one for one in read])


def _trace(request: Request) -> Trace | None:
    return read_traceparent(request.headers.get("traceparent"))


def _read(place: int, item: Json, trace: Trace | None) -> Start | Problem:
    try:
        return validated(StartRequest, item).start(trace, is_unique=True)
    except ValidationError as error:
        faults = faults_of(errors_in_body(error, "items", place))
        return _problem(422, f"{faults[0].path}: {faults[0].message}")
    except Invalid as refusal:
        return _problem(422, str(refusal))


async def _shown(engine: Engine, result: Started | Exception) -> StartedExecution | Problem:
    if isinstance(result, Started):
        record = result.record
        record = await engine.executions.find(record.id) or record if record.key else record
        is_held = not result.created and await engine.search.is_held(record)
        return StartedExecution(**listed(record, is_held), created=result.created)
    if isinstance(result, Refusal):
        return _problem(status_of(result), str(result))
    if isinstance(result, NotTried):
        return _problem(503, "It was not tried: time ran out, or an earlier item of its key failed. Send it again.")
    return _problem(503, f"It could not be started ({type(result).__name__}). Send it again under the same name.")


def _problem(status: int, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
