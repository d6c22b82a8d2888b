import pytest
from msgspec.structs import replace

from stepwell.core.effects import JoinWaitQueue, SendCall, SetTimer, StopChild, effects_of
from stepwell.core.entries import Calling, Listening, Sleeping, Why
from stepwell.core.events import ChildEnded, Claimed, Deferred, Failure, Limit, Place, Released
from stepwell.core.execution import ROOT
from stepwell.core.payloads import Payload
from stepwell.core.step import pending_call
from tests.core.strands import CALLBACK, PASS, RETRY, ROOT_END, SUBFLOW, SUCCEEDED, T0, TASK, chain, failed, start


def test_it_calls_with_its_parameters_and_places_the_result():
    strand = start(chain(A=TASK | {"Parameters": {"b.$": "$.a"}, "ResultPath": "$.r"}), {"a": 1})
    assert (strand.wait, strand.effects, strand.call.input, strand.call.attempt) == (Calling(), [], {"b": 1}, 1)
    assert effects_of(replace(strand.entry, wait=Calling(sent=True)), ROOT) == [SendCall()]
    assert (strand.returns(2).wait, strand.returns(2).data) == (SUCCEEDED, {"a": 1, "r": 2})


def test_another_worker_works_out_the_same_call():
    strand = start(chain(A=TASK | {"Parameters": {"id.$": "States.UUID()"}}))
    assert pending_call(strand.inputs, strand.entry) == strand.call


@pytest.mark.parametrize(
    ("state", "seconds"),
    [(TASK, 60), (TASK | {"TimeoutSeconds": 900}, 900), (CALLBACK | {"TimeoutSeconds": 900}, 60)],
)
def test_the_timeout_of_a_call(state, seconds):
    assert start(chain(A=state)).call.timeout_seconds == seconds


@pytest.mark.parametrize(
    ("retrier", "delays"),
    [
        ({}, [1000, 2000, 4000]),
        ({"IntervalSeconds": 2, "BackoffRate": 1.5}, [2000, 3000, 4500]),
        ({"BackoffRate": 10, "MaxDelaySeconds": 15, "MaxAttempts": 4}, [1000, 10_000, 15_000, 15_000]),
        ({"MaxAttempts": 0}, []),
    ],
)
def test_retries_back_off_under_one_key_until_they_run_out(retrier, delays):
    strand = first = start(chain(A=TASK | {"Retry": [{"ErrorEquals": ["E"]} | retrier]}))
    for attempt, delay in enumerate(delays, start=2):
        assert strand.fails("E").effects == [SetTimer(strand.entry.at + delay, Why.RETRY)]
        strand = strand.fails("E").due()
        assert (strand.call.attempt, strand.key) == (attempt, first.key)
    assert strand.fails("E").wait == failed("E")


def test_only_the_first_matching_retrier_has_a_say_and_each_counts_for_itself():
    retriers = [{"ErrorEquals": ["E"], "MaxAttempts": 1}, {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 7}]
    strand = start(chain(A=TASK | {"Retry": retriers})).fails("E").due()
    assert strand.fails("E").wait == failed("E")
    assert (strand.fails("F").wait, strand.fails("F").entry.visit.retries) == (Sleeping(Why.RETRY, T0 + 8000), (1, 1))


@pytest.mark.parametrize(
    ("catches", "error", "is_caught"),
    [
        ("E", "E", True),
        ("E", "F", False),
        ("States.TaskFailed", "E", True),
        ("States.TaskFailed", "States.Timeout", False),
        ("States.ALL", "States.Timeout", True),
        ("States.ALL", "States.Runtime", False),
    ],
)
def test_catch(catches, error, is_caught):
    catcher = {"ErrorEquals": [catches], "Next": "B", "ResultPath": "$.e"}
    strand = start(chain(A=TASK | {"Catch": [catcher], "End": True}, B=PASS), {"a": 1}).fails(error, "why")
    caught = SUCCEEDED, {"a": 1, "e": {"Error": error, "Cause": "why"}}
    assert (strand.wait, strand.data) == (caught if is_caught else (failed(error, "why"), {"a": 1}))


def test_catch_comes_after_retry_and_each_visit_has_its_own_key():
    handlers = {"Retry": [{"ErrorEquals": ["E"], "MaxAttempts": 1}], "Catch": [{"ErrorEquals": ["E"], "Next": "A"}]}
    first = start(chain(A=TASK | handlers))
    second = first.fails("E").due().fails("E")
    assert (second.entry.passed, second.call.attempt, second.call.input) == (("A",), 1, {"Error": "E", "Cause": None})
    assert second.key != first.key


@pytest.mark.parametrize(
    ("limits", "wait"),
    [
        ({}, Listening()),
        ({"TimeoutSeconds": 30}, Listening(T0 + 30_000, None, T0 + 30_000)),
        ({"HeartbeatSeconds": 10}, Listening(None, 10_000, T0 + 12_000)),
        ({"TimeoutSeconds": 11, "HeartbeatSeconds": 10}, Listening(T0 + 11_000, 10_000, T0 + 11_000)),
    ],
)
def test_a_deadline_runs_from_the_call_and_a_heartbeat_from_its_return(limits, wait):
    strand = start(chain(A=CALLBACK | limits)).accepted(at=T0 + 2000)
    assert (strand.wait, strand.effects) == (wait, [SetTimer(wait.until)] if limits else [])


@pytest.mark.parametrize(
    ("deadline", "failure"),
    [
        (False, Failure("States.Timeout", "No heartbeat came within HeartbeatSeconds.", "States.HeartbeatTimeout")),
        (True, Failure("States.Timeout", "No answer came within TimeoutSeconds.")),
    ],
)
def test_silence_times_out(deadline, failure):
    strand = start(chain(A=CALLBACK | {"TimeoutSeconds": 30, "HeartbeatSeconds": 10})).accepted()
    assert strand.due(deadline=deadline).wait.failure == failure


def test_an_answer_is_the_result_even_if_it_overtakes_the_call():
    calling = start(chain(A=CALLBACK))
    ends = [strand.answered(output=Payload("yes")) for strand in (calling, calling.accepted())]
    assert [(end.wait, end.data) for end in ends] == [(SUCCEEDED, "yes")] * 2


def test_a_retried_callback_has_a_new_url_and_the_same_key():
    first = start(chain(A=CALLBACK | RETRY))
    second = first.accepted().answered(failure=Failure("E"), attempt=1).due()
    assert (second.entry.visit.answers, second.entry.visit.failed_by, second.key) == (1, (1,), first.key)
    assert [strand.call.callback_url.rpartition("_")[0] for strand in (first, second)] == [
        f"https://engine.test/callback/cb1_id_root_1_1-0-{attempt}" for attempt in (1, 2)
    ]


def test_an_activitys_timeout_runs_from_its_claim():
    activity = {"Resource": "arn:aws:states:us-east-1:000000000000:activity:pack", "TimeoutSeconds": 30}
    strand = start(chain(A=TASK | activity)).accepted()
    assert (strand.wait, strand.effects) == (Listening(unclaimed=True), [])
    assert strand.then(Claimed(1, "claim"), at=T0 + 5000).effects == [SetTimer(T0 + 35_000)]


def test_each_poll_has_a_new_key_and_its_own_retries():
    poll = {"IntervalSeconds": 9, "Until": {"Variable": "$.done", "BooleanEquals": True}}
    first = start(chain(A=TASK | RETRY | {"Poll": poll}), {"job": 1})
    sleeping = first.fails("E").due().returns({"done": False})
    second = sleeping.due()
    assert sleeping.effects == [SetTimer(T0 + 10_000, Why.POLL)]
    assert (second.call.attempt, second.call.input, second.entry.visit.polls) == (1, {"job": 1}, 1)
    assert second.key != first.key
    assert second.returns({"done": True}).wait == SUCCEEDED


def test_a_call_that_waits_its_turn_spends_no_attempt():
    first, place = start(chain(A=TASK)), Place("shop", Limit.RATE, T0)
    queued = first.then(Deferred(1, place=place))
    assert queued.effects == [JoinWaitQueue(place)]
    assert queued.then(Released(2, T0, 1, 0), at=T0 + 9000).call == first.call


def test_a_child_execution_is_stopped_only_if_the_attempt_ends_first():
    strand = start(chain(A=SUBFLOW | {"TimeoutSeconds": 5})).accepted()
    assert strand.then(ChildEnded(1, Payload(2))).effects == ROOT_END
    assert strand.due().effects == [StopChild(1), *ROOT_END]


def test_a_poll_can_compare_the_result_with_the_states_input():
    poll = {"IntervalSeconds": 9, "Until": {"Condition": "{% $states.result.version = $states.input.version %}"}}
    strand = start(chain(A=TASK | {"QueryLanguage": "JSONata", "Poll": poll}), {"version": 2})
    assert strand.returns({"version": 1}).wait == Sleeping(Why.POLL, T0 + 9000)
    assert strand.returns({"version": 2}).wait == SUCCEEDED
