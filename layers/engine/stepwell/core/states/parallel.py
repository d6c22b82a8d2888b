"""The Parallel state."""

from stepwell.core.fan_out import FanOut
from stepwell.core.moves import Move
from stepwell.core.states import fan_outs
from stepwell.core.step_context import StepContext
from stepwell.language.states import ParallelState


def begin(ctx: StepContext, state: ParallelState) -> Move:
    if redriven := ctx.visit.fan_out:
        fan_out = fan_outs.again(ctx, redriven)
    else:
        arguments = state.arguments_for(state.effective_input(ctx.data, ctx), ctx)
        shared_input = ctx.keep(arguments, f"The input of the branches of {ctx.visit.state}")
        fan_out = FanOut(fan_outs.next_id(ctx), len(state.branch_starts), inputs=(shared_input,))
    ctx.note("ParallelStateStarted")
    return fan_outs.fork(ctx, state, fan_out)
