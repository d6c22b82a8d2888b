"""`/v1/operations`: a control, applied to every execution that a filter finds."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError, field_validator

from stepwell.api import controls
from stepwell.api.callers import Who, caller_of
from stepwell.api.filters import FilterFields, Time, shown_filter
from stepwell.api.requests import Closed, Paging, TheEngine, documented_body, errors_in_body, read_model, validated
from stepwell.api.times import shown_time
from stepwell.features.access.keyring import Role
from stepwell.features.bulk import progress
from stepwell.features.bulk.items import Shown
from stepwell.features.bulk.operations import DEFAULT_PER_SECOND, MAX_PER_SECOND
from stepwell.features.bulk.orders import Action, Order
from stepwell.kernel.concurrency import each

router = APIRouter(prefix="/v1/operations")

_AT_STATE: dict[Action, type[BaseModel]] = {
    Action.RETRY: controls.RetryRequest,
    Action.SKIP: controls.SkipRequest,
    Action.FAIL: controls.FailRequest,
    Action.CHOOSE: controls.ChooseRequest,
}
_ARGUMENTS: dict[Action, type[BaseModel]] = _AT_STATE | {
    Action.REDRIVE: controls.Forceable,
    Action.RESTART: controls.RestartOptions,
    Action.STOP: controls.StopRequest,
    Action.BREAKPOINTS: controls.Breakpoints,
    Action.VARIABLES: controls.VariablesRequest,
}


class OperationFilter(FilterFields):
    @field_validator("machine", "name", "parent", "state", "at")
    @classmethod
    def _not_blank(cls, text: str | None) -> str | None:
        """A search takes a blank for "any". Here it is more likely an unset variable, and would widen the action."""
        if text == "":
            raise ValueError("This is empty. Leave it out to mean any.")
        return text


class OperationRequest(Closed):
    action: Action
    filter: OperationFilter
    arguments: dict[str, Any] = Field(
        default_factory=dict, description="The body of the action's own route, and `state` if the filter names none"
    )
    per_second: float = Field(DEFAULT_PER_SECOND, ge=0.01, le=MAX_PER_SECOND)
    dry_run: bool = Field(False, description="Only count what the filter finds")
    as_of: Time | None = Field(
        None, description="Leave out what came to match later. Give a dry run's. By default, now"
    )


class _State(BaseModel):
    state: str = Field(min_length=1)


class OperationQuery(Closed):
    wait: float = Field(0, ge=0, le=25, description="Hold the answer this many seconds, or until the operation ends")


class OperationReason(BaseModel):
    outcome: str
    reason: str
    count: int
    example: str


class Operation(BaseModel):
    id: str
    action: Action
    filter: dict[str, Any]
    arguments: dict[str, Any]
    per_second: float
    dry_run: bool
    as_of: str = Field(description="It leaves out the executions that came to match later than this")
    by: str | None
    status: progress.Phase
    matched: int = Field(description="So far")
    done: int
    skipped: int = Field(description="The action did not apply to them")
    failed: int
    reasons: list[OperationReason]
    has_items: bool = Field(description="If not, it was started by a release that kept only the counts")
    started_at: str
    stopped_at: str | None


class OperationList(BaseModel):
    items: list[Operation]
    next: str | None


class ItemQuery(Paging):
    outcome: Shown | None = None


class OperationItem(BaseModel):
    execution: str
    name: str | None = Field(description="Null once the execution has expired, as is `machine`")
    machine: str | None
    outcome: Shown = Field(description="`matched` in a dry run, and only there")
    reason: str | None


class OperationItemList(BaseModel):
    items: list[OperationItem]
    next: str | None


@router.post("", status_code=201, openapi_extra=documented_body(OperationRequest))
async def start_operation(request: Request, response: Response, engine: TheEngine, who: Who) -> Operation:
    """It acts once on each execution that matches and did so by `as_of`, newest first, and survives a crash."""
    body = await read_model(request, OperationRequest)
    if body.action is Action.DELETE and not (role := caller_of(request).role).covers(Role.ADMIN):
        raise HTTPException(403, f"Deleting needs the role {Role.ADMIN}, and the key's is {role}.")
    operation = await engine.operations.start(
        _order(body), body.filter.wanted(body.as_of), by=who, per_second=body.per_second, dry_run=body.dry_run
    )
    response.headers["Location"] = f"/v1/operations/{operation.id}"
    return _shown(operation)


@router.get("")
async def list_operations(query: Annotated[Paging, Query()], engine: TheEngine) -> OperationList:
    """Newest first."""
    operations, cursor = await engine.operations.page(query.limit, query.cursor)
    return OperationList(items=list(map(_shown, operations)), next=cursor)


@router.get("/{id}")
async def get_operation(id: str, query: Annotated[OperationQuery, Query()], engine: TheEngine) -> Operation:
    return _shown(await engine.operations.get(id, query.wait))


@router.get("/{id}/items")
async def list_operation_items(id: str, query: Annotated[ItemQuery, Query()], engine: TheEngine) -> OperationItemList:
    """Each execution that it has met, and what came of it. A page can be short, or empty, and still have a `next`."""
    operations = engine.operations
    found, cursor = await operations.items.page(await operations.get(id), query.outcome, query.limit, query.cursor)
    records = await each(operations.records.by_id, [item.execution for item in found])
    items = [
        OperationItem(
            execution=execution,
            name=record.name if record else None,
            machine=record.machine if record else None,
            outcome=outcome,
            reason=reason or None,
        )
        for (execution, outcome, reason), record in zip(found, records, strict=True)
    ]
    return OperationItemList(items=items, next=cursor)


@router.post("/{id}/cancel")
async def cancel_operation(id: str, request: Request, engine: TheEngine) -> Operation:
    """The second's worth that is under way is finished. Nothing is undone."""
    await read_model(request, Closed)
    return _shown(await engine.operations.cancel(id))


def _order(body: OperationRequest) -> Order:
    given, arguments = dict(body.arguments), {}
    try:
        if body.action in _AT_STATE:
            state = given.pop("state", body.filter.state or body.filter.at)
            arguments = _State.model_validate({} if state is None else {"state": state}).model_dump()
        checked = validated(_ARGUMENTS.get(body.action, Closed), given)
    except ValidationError as error:
        raise RequestValidationError(errors_in_body(error, "arguments")) from None
    return Order(
        body.action, arguments | {name: getattr(checked, "state" if name == "from" else name) for name in given}
    )


def _shown(operation: progress.Operation) -> Operation:
    same = "id", "per_second", "dry_run", "by", "matched", "done", "skipped", "failed", "has_items"
    return Operation(
        **{name: getattr(operation, name) for name in same},
        action=operation.order.action,
        arguments=operation.order.arguments,
        filter=shown_filter(operation.filter),
        status=operation.phase,
        reasons=[OperationReason.model_validate(reason, from_attributes=True) for reason in operation.reasons],
        as_of=shown_time(operation.as_of),
        started_at=shown_time(operation.started),
        stopped_at=shown_time(operation.stopped),
    )
