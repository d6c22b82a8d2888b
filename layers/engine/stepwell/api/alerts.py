"""`/v1/alerts`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from stepwell.api.callers import caller_of
from stepwell.api.conditions import AlertCondition
from stepwell.api.requests import Paging, TheEngine, documented_body, read_model
from stepwell.api.times import shown_time
from stepwell.app import Engine
from stepwell.features.access.keyring import Role
from stepwell.features.alerts.alert import Alert, credentials_hidden
from stepwell.features.alerts.registry import Registered
from stepwell.kernel.concurrency import each
from stepwell.language.timestamps import format_timestamp

router = APIRouter(prefix="/v1/alerts", tags=["alerts"])


class AlertTest(BaseModel):
    id: str = Field(description="`state.test` has this id once the test has been made")


class AlertTestOutcome(BaseModel):
    id: str
    at: str
    error: str | None = Field(description="None if the receiver took it")


class AlertState(BaseModel):
    etag: str = Field(description="The alert's. For If-Match, so that a change made since is not overwritten")
    sent: int = Field(description="Messages that the receiver has taken")
    last_sent_at: str | None
    waiting: int = Field(description="The sum of the counts of the messages that are still to be sent")
    next_at: str | None = Field(description="When those are next tried")
    error: str | None = Field(description="Why the last attempt failed. None if it did not")
    error_at: str | None
    dropped: int = Field(description="Messages that were not taken for a week")
    test: AlertTestOutcome | None = Field(description="The latest")


class ShownAlert(Alert):
    name: str
    state: AlertState


class AlertList(BaseModel):
    items: list[ShownAlert]
    next: str | None


@router.put("/{name}", response_model_exclude_unset=True, openapi_extra=documented_body(Alert))
async def put_alert(
    name: str, request: Request, response: Response, engine: TheEngine, based_on: AlertCondition
) -> ShownAlert:
    """Make or replace an alert. What it still has to send is kept."""
    registered = await engine.alerts.put(name, await read_model(request, Alert), based_on=based_on)
    response.headers["ETag"] = f'"{registered.alert.etag}"'
    return await _describe(engine, request, registered)


@router.get("", response_model_exclude_unset=True)
async def list_alerts(
    paging: Annotated[Paging, Query()], request: Request, response: Response, engine: TheEngine
) -> AlertList:
    alerts, cursor = await engine.alerts.page(paging.limit, paging.cursor)
    response.headers["Cache-Control"] = "no-store"
    return AlertList(items=await each(lambda registered: _describe(engine, request, registered), alerts), next=cursor)


@router.get("/{name}", response_model_exclude_unset=True)
async def get_alert(name: str, request: Request, response: Response, engine: TheEngine) -> ShownAlert:
    """A viewer is shown only the host of a `url`, and no `secret`."""
    registered = await engine.alerts.get(name)
    response.headers.update({"ETag": f'"{registered.alert.etag}"', "Cache-Control": "no-store"})
    return await _describe(engine, request, registered)


@router.delete("/{name}", status_code=204)
async def delete_alert(name: str, engine: TheEngine, based_on: AlertCondition) -> None:
    """What it has not sent yet is dropped."""
    await engine.alerts.delete(name, based_on=based_on)


@router.post("/{name}/test", status_code=202)
async def test_alert(name: str, engine: TheEngine) -> AlertTest:
    """Have a worker send one message, with the event `test`. It is not tried again."""
    return AlertTest(id=await engine.alert_trials.ask(name))


async def _describe(engine: Engine, request: Request, registered: Registered) -> ShownAlert:
    alert = registered.alert
    progress, trial = await engine.alert_processor.progress(registered), await engine.alert_trials.last(registered)
    state = AlertState(
        etag=f'"{alert.etag}"',
        sent=progress.sent,
        last_sent_at=shown_time(progress.last_sent),
        waiting=sum(group.count for group in progress.groups),
        next_at=shown_time(progress.due(alert, engine.ports.clock.now())),
        error=progress.failing.error if progress.failing else None,
        error_at=shown_time(progress.failing.at if progress.failing else None),
        dropped=progress.dropped,
        test=AlertTestOutcome(id=trial.id, at=format_timestamp(trial.at), error=trial.error) if trial else None,
    )
    if caller_of(request).role not in (Role.OPERATOR, Role.ADMIN):
        alert = Alert.restored(credentials_hidden(alert.document))
    # Not validated, since it may be one that this release would refuse.
    fields = {field: getattr(alert, field) for field in alert.model_fields_set}
    return ShownAlert.model_construct(name=registered.name, state=state, **fields)
