"""Rehearsing a definition on a machine's past executions."""

import asyncio
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, model_validator

from stepwell.api.disconnects import while_connected
from stepwell.api.requests import Closed, TheEngine, documented_body, read_model
from stepwell.core.execution import ExecutionRecord, Status
from stepwell.core.filters import Filter
from stepwell.features.replay.verdicts import Rehearsal, Verdict
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Invalid

router = APIRouter()

MAX_AT_ONCE = 100
# API Gateway gives a request 29 s.
_TIMEOUT_SECONDS = 20
_OUT_OF_TIME = Verdict("unknown", reason="The request ran out of time. Ask for fewer at once.")


class RehearsalQuery(Closed):
    limit: int = Field(20, ge=1, le=MAX_AT_ONCE)
    cursor: str | None = None


class RehearsalRequest(Closed):
    definition: dict[str, Any] | None = None
    version: int | None = Field(None, ge=1, strict=True, description="A published one, in place of a definition")
    executions: list[str] | None = Field(None, max_length=MAX_AT_ONCE, description="By default the newest")
    by_state: bool = Field(False, description="Give a task its state's results even if it would ask something else")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.definition is None) == (self.version is None):
            raise ValueError("Give either definition or version.")
        return self


class Difference(BaseModel):
    path: str
    before: str | None = Field(description="As JSON, cut at 500 characters. Null where there is no such member")
    after: str | None


class Rehearsed(BaseModel):
    execution: str
    name: str
    version: int
    status: Status
    verdict: Literal["same", "different", "unknown"]
    would_end: str | None = Field(description="A status, or HELD for an operator, or REFUSED at its start")
    differences: list[Difference]
    reason: str | None = Field(description="Why it cannot be told")


class RehearsedList(BaseModel):
    items: list[Rehearsed]
    next: str | None


@router.post("/machines/{name}/rehearsals", openapi_extra=documented_body(RehearsalRequest))
async def rehearse(
    name: str, query: Annotated[RehearsalQuery, Query()], request: Request, engine: TheEngine
) -> RehearsedList:
    """Say which past executions would end differently under a definition. It calls nothing, and starts nothing."""
    deadline = asyncio.get_running_loop().time() + _TIMEOUT_SECONDS
    body, newest = await read_model(request, RehearsalRequest), await engine.machines.newest(name)
    if body.version:
        version = await engine.machines.of_life(newest, body.version)
    else:
        version = await engine.machines.draft(body.definition, express=newest.express)
    if body.executions is None:
        records, cursor = await engine.search.find(Filter(machine=name), query.limit, query.cursor)
        records = [record for record in records if record.status.ended]
    else:
        records, cursor = await each(engine.executions.get, body.executions), None
    if foreign := next((record for record in records if record.machine != name), None):
        raise Invalid(f"{foreign.id} is an execution of {foreign.machine}, not of {name}.")
    rehearsal = Rehearsal(engine.executions, engine.scratch_kernel, version.definition, body.by_state)
    verdicts = [_OUT_OF_TIME] * len(records)

    async def judge() -> None:
        try:
            async with asyncio.timeout_at(deadline) as limit:
                for index, record in enumerate(records):
                    verdicts[index] = await rehearsal.verdict_on(record)
        except TimeoutError:
            if not limit.expired():
                raise  # A port's own.

    await while_connected(request, judge())
    return RehearsedList(items=list(map(_rehearsed, records, verdicts)), next=cursor)


def _rehearsed(record: ExecutionRecord, verdict: Verdict) -> Rehearsed:
    return Rehearsed(
        execution=record.id,
        name=record.name,
        version=record.version,
        status=record.status,
        verdict=verdict.kind,
        would_end=verdict.would_end,
        differences=[Difference(**difference._asdict()) for difference in verdict.differences],
        reason=verdict.reason,
    )
