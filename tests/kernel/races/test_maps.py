"""Maps whose items start out of their order."""

from stepwell.core.fan_out import place_of
from tests.kernel.races.stage import Stage
from tests.simulation.virtual_time import virtually
from tests.support.asl import chain, each, passing


@virtually
async def test_a_map_run_counts_the_items_beyond_a_page_whose_starts_are_late():
    stage, distributed = Stage(), {"ProcessorConfig": {"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"}}
    execution = await stage.start(chain(each(chain(A=passing()) | distributed, MaxConcurrency=128)), [0] * 200)
    while stage.queued:
        message = stage.queued.pop(0)
        strand = stage.engine.read_message(message.body).strand
        if strand == "root" or not 128 <= place_of(strand)[1] < 192:
            await stage.deliver(message)
    [run] = await stage.engine.map_runs.of(await stage.engine.executions.get(execution))
    counts, _ = await stage.engine.map_runs.counts(run)
    assert (counts.succeeded, counts.pending) == (136, 64)
