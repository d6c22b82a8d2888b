"""`/v1/worker-queues`."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from stepwell.api.disconnects import while_connected
from stepwell.api.requests import Closed, TheEngine, documented_body, errors_in_body, read_model, validated
from stepwell.app import Engine
from stepwell.features.tasks.headers import headers_of
from stepwell.features.workers.claims import WorkerTask
from stepwell.features.workers.offers import MAX_COUNTED
from stepwell.features.workers.replies import Answer, Verdict
from stepwell.features.workers.workers import MAX_TASKS, MAX_WAIT_SECONDS, Poll, Taken
from stepwell.language.errors import TASK_FAILED, StatesError
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import Json, dumps
from stepwell.ports.signals import Draining

router = APIRouter(prefix="/v1/worker-queues", tags=["workers"])

_Name = Annotated[str, Field(pattern=r"^[\w.:@-]{1,120}$", description="No other live worker of the queue has it")]
_Token = Annotated[str, Field(max_length=200)]


class TakeRequest(Closed):
    worker: _Name
    receipt: str = Field("", pattern=r"^[\w-]{0,64}$", description="That of the last reply that the worker got")
    max_tasks: int = Field(1, ge=1, le=MAX_TASKS, strict=True)
    wait_seconds: float = Field(0, ge=0, le=MAX_WAIT_SECONDS, strict=True)
    concurrency: int | None = Field(None, ge=1, le=1_000_000, strict=True, description="Only to be shown")
    leaving: bool = Field(False, strict=True, description="Take only what an earlier poll claimed, and end any other")


class TakenTask(BaseModel):
    token: str
    function: str
    input: Any
    execution: str
    headers: dict[str, str] = Field(description="Those that an HTTP task would get, such as Idempotency-Key")
    heartbeat_seconds: float = Field(description="The longest that the worker may be silent")
    max_result_bytes: int


class TakenTasks(BaseModel):
    tasks: list[TakenTask]
    receipt: str


class TaskAnswer(Closed):
    token: _Token
    output: Any = None
    error: str | None = Field(None, description="With this or a cause, the task fails")
    cause: str | None = None


class AnswersRequest(Closed):
    answers: list[TaskAnswer] = Field(max_length=MAX_TASKS)


class _UncheckedAnswers(Closed):
    """Each is checked alone, so that the values in outputs are not counted against the request."""

    answers: list[Any] = Field(max_length=MAX_TASKS)


class Verdicts(BaseModel):
    results: list[Verdict] = Field(description="One for each answer, in order")


class HeartbeatsRequest(Closed):
    worker: _Name
    tokens: list[_Token] = Field(max_length=MAX_TASKS)


class Unwanted(BaseModel):
    unwanted: list[str] = Field(description="The tokens whose attempts are no longer wanted")


class LiveWorker(BaseModel):
    name: str
    since: str
    seen: str
    concurrency: int | None
    taken: int


class WorkerQueue(BaseModel):
    name: str
    backlog: int = Field(description=f"Tasks that no worker has taken, counted to about {MAX_COUNTED:,}")
    oldest_seconds: float
    workers: list[LiveWorker]


class WorkerQueues(BaseModel):
    items: list[WorkerQueue]


@router.get("")
async def list_worker_queues(engine: TheEngine) -> WorkerQueues:
    """Those that have a backlog or a live worker."""
    items = []
    for name, backlog, oldest_ms, present in await engine.workers.queues():
        workers = [
            LiveWorker(
                name=each.name,
                since=format_timestamp(each.since),
                seen=format_timestamp(each.seen),
                concurrency=each.concurrency,
                taken=each.taken,
            )
            for each in present
        ]
        items.append(WorkerQueue(name=name, backlog=backlog, oldest_seconds=oldest_ms / 1000, workers=workers))
    return WorkerQueues(items=items)


@router.post("/{queue}/take", response_model=TakenTasks, openapi_extra=documented_body(TakeRequest))
async def take_worker_tasks(queue: str, request: Request, engine: TheEngine) -> Response:
    """It answers as soon as there is a task. If the last reply never arrived, it gives those tasks again."""
    body = await read_model(request, TakeRequest)
    return Response(dumps(await while_connected(request, take(engine, queue, body))), media_type="application/json")


@router.post("/{queue}/answers", openapi_extra=documented_body(AnswersRequest))
async def answer_worker_tasks(queue: str, request: Request, engine: TheEngine) -> Verdicts:
    """It is safe to repeat."""
    return await answer(engine, (await read_model(request, _UncheckedAnswers)).answers)


@router.post("/{queue}/heartbeats", openapi_extra=documented_body(HeartbeatsRequest))
async def send_worker_heartbeats(queue: str, request: Request, engine: TheEngine) -> Unwanted:
    """It renews the leases. Send them for an unwanted task too, until its function returns."""
    body = await read_model(request, HeartbeatsRequest)
    return Unwanted(unwanted=await engine.workers.heartbeat(queue, body.worker, body.tokens))


async def take(engine: Engine, queue: str, body: TakeRequest) -> dict[str, Json]:
    seconds = min(body.wait_seconds, engine.settings.longest_request_seconds or MAX_WAIT_SECONDS)
    taken = Taken([], body.receipt)
    with suppress(Draining):
        poll = Poll(body.worker, body.receipt, body.max_tasks, seconds, body.concurrency, body.leaving)
        taken = await engine.workers.take(queue, poll)
    return {"tasks": list(map(_described, taken.tasks)), "receipt": taken.receipt}


async def answer(engine: Engine, given: list[Json]) -> Verdicts:
    answers = []
    for index, item in enumerate(given):
        try:
            each = validated(TaskAnswer, item)
        except ValidationError as error:
            raise RequestValidationError(errors_in_body(error, "answers", index)) from None
        has_failed = each.error is not None or each.cause is not None
        failure = StatesError(each.error or TASK_FAILED, each.cause) if has_failed else None
        answers.append(Answer(each.token, each.output, failure))
    return Verdicts(results=await engine.workers.replies.answer(answers))


def _described(task: WorkerTask) -> dict[str, Json]:
    return {
        "token": task.token,
        "function": task.call.resource.rpartition("/")[2],
        "input": task.call.input,
        "execution": task.execution,
        "headers": headers_of(task.call),
        "heartbeat_seconds": task.silence_ms / 1000,
        "max_result_bytes": task.call.max_reply_bytes,
    }
