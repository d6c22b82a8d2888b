"""Tasks that would call Step Functions, and so call this engine: starting executions, and answering tokens."""

from dataclasses import dataclass

from stepwell.core.derived import derive
from stepwell.core.execution import ExecutionRecord, Origin
from stepwell.core.subflows import Form, awaited_form
from stepwell.core.traces import read_traceparent
from stepwell.features.releases.machines import Machines
from stepwell.features.subflows.adoption import Adoption
from stepwell.features.subflows.links import Subflows
from stepwell.kernel.errors import Conflict, NotFound, Refusal
from stepwell.kernel.executions import Executions, Start, id_for
from stepwell.kernel.jobs import Job
from stepwell.kernel.waits.callbacks import Callbacks
from stepwell.language.errors import StatesError
from stepwell.language.resources import Integration, Machine, StatesCall
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import BadJson, Json, loads
from stepwell.ports.tasks import Throttled

MAX_NESTING = 100
# A workflow may hand over to a new execution of itself, and not wait, far more often than that.
MAX_GENERATIONS = 1000

_ANSWERS = ("sendTaskSuccess", "sendTaskFailure", "sendTaskHeartbeat")


class _Failed(Exception):
    """Step Functions' name for an error, without the prefix that depends on the integration, and its cause."""


@dataclass(frozen=True)
class SubflowCalls:
    machines: Machines
    executions: Executions
    callbacks: Callbacks
    subflows: Subflows
    adoption: Adoption

    async def call(self, job: Job) -> Json:
        resource = job.resource
        assert isinstance(resource, Machine | StatesCall)
        form = awaited_form(resource)
        try:
            if isinstance(resource, Machine):
                return await self._start(job, form, resource.name, job.call.input, None)
            if resource.action in _ANSWERS:
                return await self._answer(resource.action, job.call.input)
            return await self._start_execution(job, form, is_sdk=resource.sdk)
        except _Failed as failed:
            prefix = "Sfn" if isinstance(resource, Integration) and resource.sdk else "StepFunctions"
            raise StatesError(f"{prefix}.{failed.args[0]}Exception", failed.args[1]) from None

    async def _start_execution(self, job: Job, form: Form | None, *, is_sdk: bool) -> Json:
        arguments = job.call.input
        _, marker, machine = (_text(arguments, "StateMachineArn") or "").partition(":stateMachine:")
        if not marker:
            raise _Failed("InvalidArn", "StateMachineArn must be arn:aws:states:REGION:ACCOUNT:stateMachine:NAME.")
        input = _json(arguments.get("Input", {}), "InvalidExecutionInput")
        child = await self._start(job, form, machine, input, _text(arguments, "Name"))
        return {
            "ExecutionArn": self.executions.settings.execution_arn(child),
            "StartDate": format_timestamp(child.started) if is_sdk else child.started,
        }

    async def _start(self, job: Job, form: Form | None, machine: str, input: Json, name: str | None) -> ExecutionRecord:
        """The child's name comes from the attempt, so a call that is repeated finds the child that it started."""
        above = job.record.origin
        nesting = (above.nesting if above else 0) + 1 if form else 0
        generation = (above.generation if above else 0) + 1
        if nesting > MAX_NESTING or generation > MAX_GENERATIONS:
            cause = f"Executions may nest {MAX_NESTING} deep, and start one another {MAX_GENERATIONS:,} times in a row."
            raise _Failed("ExecutionLimitExceeded", cause)
        visit = job.head.visit
        assert visit is not None
        place = job.record.id, job.strand, job.head.transitions
        origin = Origin(
            *place, form, nesting, generation, job.record.run, visit.since, key_sequence=job.call.key_sequence
        )
        is_first = job.head.transitions == visit.number
        if is_first and visit.children and (child := await self.adoption.take_over(origin, visit.children)):
            return child
        if name is not None:
            child = await self._start_named(job, origin, machine, input, name)
            if not _is_started_by(child, origin) and (form or child.status.ended):
                raise _Failed("ExecutionAlreadyExists", f"{child.machine} already has an execution named {name}.")
            return child
        # Under a key that a redrive has kept, this finds the child that the earlier visit started.
        attempt = job.call.attempt if job.call.waits or not job.record.run else 1
        child = await self._start_named(job, origin, machine, input, f"{job.call.idempotency_key}-{attempt}")
        if job.call.waits and child.status.ended and not _is_started_by(child, origin):  # It will never answer.
            if await self.subflows.is_given_up(origin):
                raise Throttled  # It was this attempt's own child, and a later attempt has taken it over.
            name = derive(job.record.seed, 16, "child", job.strand, job.head.transitions)
            child = await self._start_named(job, origin, machine, input, name)
        return child

    async def _start_named(self, job: Job, origin: Origin, machine: str, input: Json, name: str) -> ExecutionRecord:
        try:
            version = await self.machines.find(machine, is_arn=True)
            if origin.form and not await self.subflows.tie(origin, id_for(version, name, origin)):
                raise Throttled  # A later attempt has taken this one's place, or a twin has taken over a child.
            start = Start(input, name, origin=origin, parent=job.record, trace=read_traceparent(job.call.traceparent))
            return (await self.executions.start_version(version, start)).record
        except Refusal as refusal:
            codes = {NotFound: "StateMachineDoesNotExist", Conflict: "ExecutionAlreadyExists"}
            raise _Failed(codes.get(type(refusal), "Validation"), str(refusal)) from None

    async def _answer(self, action: str, arguments: Json) -> Json:
        token = _text(arguments, "TaskToken") or ""
        try:
            if action == "sendTaskSuccess":
                await self.callbacks.succeed(token, _json(arguments.get("Output"), "InvalidOutput"))
            elif action == "sendTaskFailure":
                await self.callbacks.fail(token, _text(arguments, "Error"), _text(arguments, "Cause"))
            else:
                await self.callbacks.heartbeat(token)
        except Refusal as refusal:
            raise _Failed("InvalidToken" if isinstance(refusal, NotFound) else "TaskTimedOut", str(refusal)) from None
        return {}


def _is_started_by(child: ExecutionRecord, origin: Origin) -> bool:
    return child.origin is not None and child.origin.is_of(origin.run_id, origin.attempt)


def _text(arguments: Json, name: str) -> str | None:
    if not isinstance(arguments, dict) or not isinstance(value := arguments.get(name), str | None):
        raise _Failed("Validation", f"The task's parameters must be an object, and {name} in it a string.")
    return value


def _json(value: Json, error: str) -> Json:
    """The API takes JSON as text, and Step Functions lets a definition give the value instead."""
    try:
        return loads(value) if isinstance(value, str) else value
    except BadJson as bad:
        raise _Failed(error, f"A string here must hold JSON: {bad}") from None
