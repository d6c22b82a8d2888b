"""The Map state. Around its children it may make two calls: one to read its items, and one to collect their results."""

from stepwell.core.calls import Call, Purpose
from stepwell.core.entries import Calling
from stepwell.core.events import Joined, Returned
from stepwell.core.fan_out import DEFAULT_LABEL, PAGE_SIZE, FanOut, Run, page_name
from stepwell.core.items import Inputs, batch, select
from stepwell.core.moves import Move
from stepwell.core.payloads import MAX_INLINE_BYTES, Payload, digest
from stepwell.core.states import fan_outs
from stepwell.core.step_context import StepContext
from stepwell.language.errors import DATA_LIMIT_EXCEEDED, StatesError
from stepwell.language.states import MapState
from stepwell.language.values import Json

MAX_ITEMS = 200_000
DISTRIBUTED_CONCURRENCY = 10_000


def begin(ctx: StepContext, state: MapState) -> Move:
    if redriven := ctx.visit.fan_out:
        ctx.note("MapStateStarted", length=redriven.count)
        _note_run(ctx, state, "MapRunRedriven", redriveCount=len(redriven.earlier) + 1)
        return _fork(ctx, state, fan_outs.again(ctx, redriven))
    effective = state.effective_input(ctx.data, ctx)
    state.max_concurrency_for(effective, ctx)  # Each setting fails at the point at which Step Functions' does.
    items = [] if state.item_reader else state.items_for(effective, ctx)
    if len(items) > MAX_ITEMS:
        cause = f"The Map has {len(items):,} items, and the limit is {MAX_ITEMS:,}. An ItemReader can take more."
        raise StatesError(DATA_LIMIT_EXCEEDED, cause)
    ctx.note("MapStateStarted", length=len(items))
    state.tolerance_for(effective, ctx)
    _note_run(ctx, state, "MapRunStarted")
    if state.item_reader:
        return _call(ctx, state)
    inputs = Inputs(ctx.max_bytes, is_batched=state.item_batcher is not None)
    inputs.add(batch(ctx, state, select(ctx, state, items)))
    return _fork(ctx, state, _fan_out_of(ctx, state, inputs))


def resume(ctx: StepContext, state: MapState, event: Joined | Returned) -> Move:
    fan_out = ctx.visit.fan_out
    if isinstance(event, Joined) and fan_out and not fan_out.run:
        return fan_outs.resume(ctx, state, event)
    if event.failure:
        _note_run(ctx, state, "MapRunFailed", error=event.failure.error, cause=event.failure.cause)
    if isinstance(event, Joined):
        fan_outs.take_report(ctx, event)
        return _call(ctx, state)
    if event.failure:
        raise event.failure.as_error()
    assert event.output is not None
    result = ctx.inputs.read(event.output)
    if fan_out is None:
        return _fork(ctx, state, _fan_out(ctx, state, result["count"], result["items"], pages=result["pages"]))
    _note_run(ctx, state, "MapRunSucceeded")
    if state.discards_result:  # The outputs were not collected, so there is nothing to select from.
        state = state.model_copy(update={"result_selector": None})
    return fan_outs.succeed(ctx, state, result)


def prepare_call(ctx: StepContext, state: MapState) -> Call:
    purpose = Purpose.COLLECT if ctx.visit.fan_out else Purpose.READ
    clause = state.result_writer if ctx.visit.fan_out else state.item_reader
    arguments = clause.arguments_for(state.effective_input(ctx.data, ctx), ctx) if clause else None
    resource = (clause and clause.resource) or ""
    return Call(ctx.visit.state, resource, arguments, 1, "", "", None, ctx.max_bytes, purpose=purpose)


def _call(ctx: StepContext, state: MapState) -> Move:
    ctx.begin_attempt()
    ctx.call = prepare_call(ctx, state)
    return Calling()


def _fork(ctx: StepContext, state: MapState, fan_out: FanOut) -> Move:
    if fan_out.run and fan_out.count == 0:
        ctx.amend_visit(fan_out=fan_out)
        return _call(ctx, state)
    return fan_outs.fork(ctx, state, fan_out)


def _fan_out_of(ctx: StepContext, state: MapState, inputs: Inputs) -> FanOut:
    ctx.blobs.update(inputs.blobs)
    if inputs.size <= MAX_INLINE_BYTES and inputs.count <= PAGE_SIZE and not inputs.is_batched:
        return _fan_out(ctx, state, inputs.count, inputs.items, inputs=tuple(inputs.unpaged))
    pages = inputs.take_pages(last=True)
    name = digest(b"".join(pages.values()))
    ctx.blobs.update((page_name(name, first), page) for first, page in pages.items())
    return _fan_out(ctx, state, inputs.count, inputs.items, pages=name)


def _fan_out(
    ctx: StepContext,
    state: MapState,
    count: int,
    items: int,
    *,
    inputs: tuple[Payload, ...] = (),
    pages: str | None = None,
) -> FanOut:
    effective = state.effective_input(ctx.data, ctx)
    concurrency, tolerance = state.max_concurrency_for(effective, ctx), state.tolerance_for(effective, ctx)
    run = None
    if state.distributed or any(tolerance):
        run = Run(items, concurrency, _label(ctx, state), *tolerance)
    limit = concurrency or (DISTRIBUTED_CONCURRENCY if state.distributed else 0)
    return FanOut(fan_outs.next_id(ctx), count, limit if limit < count else 0, inputs, pages, run)


def _label(ctx: StepContext, state: MapState) -> str | None:
    return (state.label or DEFAULT_LABEL) if state.distributed else None


def _note_run(ctx: StepContext, state: MapState, kind: str, **details: Json) -> None:
    label, fan_out = _label(ctx, state), ctx.visit.fan_out
    if label and kind in ("MapRunStarted", "MapRunRedriven"):
        run = fan_out.first_id if fan_out else fan_outs.next_id(ctx)
        details["mapRunArn"] = ctx.inputs.settings.map_run_arn(ctx.inputs.record, label, run)
    if label:
        ctx.note(kind, **details)
