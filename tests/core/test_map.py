import pytest

from stepwell.core.calls import Purpose
from stepwell.core.effects import CancelFanOut, RecordMapRun, StartFanOut
from stepwell.core.entries import Calling, Held
from stepwell.core.events import Failure, Site
from stepwell.core.fan_out import FanOut, Page, Run
from stepwell.core.formats import decode
from stepwell.core.payloads import Payload
from tests.core.strands import HOLD, SUCCEEDED, TASK, chain, start

MAP = {"Type": "Map", "ItemProcessor": chain(Each=TASK)}
DISTRIBUTED = MAP | {"ItemProcessor": chain(Each=TASK) | {"ProcessorConfig": {"Mode": "DISTRIBUTED"}}}


@pytest.mark.parametrize(("concurrency", "limit"), [(0, 0), (1, 1), (2, 2), (3, 0), (4, 0)])
def test_max_concurrency_is_a_limit_only_below_the_count(concurrency, limit):
    strand = start(chain(A=MAP | {"MaxConcurrency": concurrency}), [7, 8, 9])
    assert strand.effects == [StartFanOut(FanOut(strand.fan_out.id, 3, limit, (Payload(7), Payload(8), Payload(9))))]


def test_the_selector_makes_each_input():
    selector = {"i.$": "$$.Map.Item.Index", "v.$": "$$.Map.Item.Value", "k.$": "$.k"}
    strand = start(chain(A=MAP | {"ItemsPath": "$.all", "ItemSelector": selector}), {"all": ["a", "b"], "k": 5})
    assert strand.fan_out.inputs == (Payload({"i": 0, "v": "a", "k": 5}), Payload({"i": 1, "v": "b", "k": 5}))
    assert (strand.joined([1, 2]).wait, strand.joined([1, 2]).data) == (SUCCEEDED, [1, 2])


def test_no_items_need_no_children():
    strand = start(chain(A=MAP | {"ItemsPath": "$.all"}), {"all": []})
    assert (strand.wait, strand.data) == (SUCCEEDED, [])


@pytest.mark.parametrize(("count", "inline", "pages"), [(64, 64, []), (65, 0, [64, 1])])
def test_many_inputs_go_in_pages(count, inline, pages):
    strand = start(chain(A=MAP), [0] * count)
    assert len(strand.fan_out.inputs) == inline
    assert [len(decode(page.decode(), Page).inputs) for page in strand.last.blobs.values()] == pages


@pytest.mark.parametrize(
    ("tolerance", "tolerated"),
    [
        ({"ToleratedFailureCount": 3}, 3),
        ({"ToleratedFailurePercentage": 29}, 2),
        ({"ToleratedFailureCount": 3, "ToleratedFailurePercentage": 50}, 3),
        ({"ToleratedFailureCount": 3, "ToleratedFailurePercentage": 10}, 1),
    ],
)
def test_the_stricter_tolerance_counts_and_the_results_are_collected(tolerance, tolerated):
    strand = start(chain(A=MAP | tolerance), [0] * 10)
    assert (strand.fan_out.run.tolerated, strand.effects) == (tolerated, [StartFanOut(strand.fan_out)])
    collecting = strand.joined()
    assert (collecting.wait, collecting.call.purpose) == (Calling(), Purpose.COLLECT)
    assert (collecting.returns([1]).wait, collecting.returns([1]).data) == (SUCCEEDED, [1])


@pytest.mark.parametrize(("percentage", "items", "tolerated"), [(18.4, 375, 69), (32.3, 1000, 323), (32.29, 1000, 322)])
def test_exactly_the_tolerated_percentage_may_fail(percentage, items, tolerated):
    strand = start(chain(A=MAP | {"ToleratedFailurePercentage": percentage}), [0] * items)
    assert strand.fan_out.run.tolerated == tolerated


def test_too_many_failures_cancel_the_rest_and_are_held_at_the_map():
    strand = start(chain(A=MAP | {"ToleratedFailureCount": 1, "MaxConcurrency": 2}) | HOLD, [7, 8, 9])
    failure = Failure("States.ExceedToleratedFailureThreshold")
    held = strand.joined(failure=failure, site=Site("fan-1", "Each"))
    assert (held.wait, held.lasting_effects) == (Held(failure), [CancelFanOut(FanOut(strand.fan_out.id, 3, 2))])


def test_a_distributed_map_records_its_run_before_it_starts_its_batches():
    strand = start(chain(A=DISTRIBUTED | {"Label": "all", "ItemBatcher": {"MaxItemsPerBatch": 2}}), [7, 8, 9])
    assert (strand.fan_out.count, strand.fan_out.run) == (2, Run(items=3, concurrency=0, label="all"))
    assert strand.effects == [RecordMapRun(), StartFanOut(strand.fan_out)]


def test_a_reader_is_called_first_and_at_most_10000_children_run_at_once():
    reader = {"Resource": "arn:aws:states:::s3:listObjectsV2", "Parameters": {"Bucket": "b"}}
    reading = start(chain(A=DISTRIBUTED | {"ItemReader": reader}))
    assert (reading.call.purpose, reading.call.input) == (Purpose.READ, {"Bucket": "b"})
    fan_out = reading.returns({"count": 20_000, "items": 20_000, "pages": "p"}).fan_out
    assert (fan_out.count, fan_out.limit, fan_out.pages) == (20_000, 10_000, "p")
