import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepwell.language.definition import load_header, load_state, split
from stepwell.language.errors import StatesError
from stepwell.language.resources import Activity, Http, Integration, Kafka, Lambda, Machine, StatesCall, parse_resource
from stepwell.language.timestamps import format_timestamp, parse_timestamp
from stepwell.language.values import dumps
from tests.language.helpers import NOW, URL, FakeScope, failure, graph, machine, state, task

SCOPE = FakeScope({"old": 1})
DISTRIBUTED = graph("Each", ProcessorConfig={"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"})


def test_data_flows_through_a_jsonpath_task():
    model = task(
        InputPath="$.job",
        Parameters={"rows": [{"id.$": "$.id"}, "$.id"]},
        ResultSelector={"ok.$": "$.body.ok"},
        ResultPath="$.job.audit",
        OutputPath="$.job",
        Assign={"code.$": "$.code", "old": 2, "copy.$": "$old"},
        Credentials={"RoleArn.$": "$.role"},
    )
    raw = {"job": {"id": 7, "role": "r"}}
    eff = model.effective_input(raw, SCOPE)
    assert model.arguments_for(eff, SCOPE) == {"rows": [{"id": 7}, "$.id"]}
    assert model.credentials_for(eff, SCOPE) == {"RoleArn": "r"}
    conclusion = model.conclude(raw, {"code": 200, "body": {"ok": True}}, SCOPE)
    assert conclusion == ({"id": 7, "role": "r", "audit": {"ok": True}}, {"code": 200, "old": 2, "copy": 1}, None)


def test_data_flows_through_a_jsonata_task():
    model = task(
        QueryLanguage="JSONata",
        Arguments={"n": "{% $states.input + $old %}"},
        Output=["{% $states.input %}", "{% $states.result %}"],
        Assign={"old": "{% $states.result %}"},
        TimeoutSeconds="{% $states.input * 2 %}",
    )
    assert model.arguments_for(5, SCOPE) == {"n": 6}
    assert (model.timeout_for(5, SCOPE), model.heartbeat_for(5, SCOPE)) == (10, None)
    assert model.conclude(5, "done", SCOPE) == ([5, "done"], {"old": "done"}, None)


def test_null_differs_from_absent():
    assert task(InputPath=None).effective_input(1, SCOPE) == {}
    assert task(ResultPath=None).conclude(1, 2, SCOPE).output == 1
    assert task(OutputPath=None).conclude(1, 2, SCOPE).output == {}
    assert task(QueryLanguage="JSONata", Output=None).conclude(1, 2, SCOPE).output is None
    assert task().conclude(1, 2, SCOPE).output == 2
    assert state("Pass", Result=None).result_for(1, SCOPE) is None
    assert state("Pass").result_for(1, SCOPE) == 1


@pytest.mark.parametrize(
    ("fields", "data", "expected"),
    [
        ({"Seconds": 0}, {}, NOW),
        ({"SecondsPath": "$"}, 3, NOW + 3000),
        ({"SecondsPath": "$"}, "3", NOW + 3000),
        ({"Timestamp": "1970-01-01T08:00:00+08:00"}, {}, 0),
        ({"TimestampPath": "$"}, "1970-01-01T00:00:01.5Z", 1500),
        ({"QueryLanguage": "JSONata", "Timestamp": "{% $now() %}"}, {}, NOW),
    ],
)
def test_a_wait_wakes(fields, data, expected):
    assert state("Wait", **fields).wake_time(data, SCOPE) == expected


@pytest.mark.parametrize("seconds", [-1, 1.5, True, "soon", 1e30, None])
def test_a_computed_number_is_checked(seconds):
    assert failure(state("Wait", SecondsPath="$").wake_time, seconds, SCOPE).error == "States.Runtime"
    in_jsonata = state("Wait", QueryLanguage="JSONata", Seconds="{% $states.input %}")
    assert failure(in_jsonata.wake_time, seconds, SCOPE).error == "States.QueryEvaluationError"


def test_a_fail_state_names_its_error():
    error = state("Fail", ErrorPath="$.e", CausePath="States.Format('no {}', $.e)").failure({"e": "Stock"}, SCOPE)
    assert (error.error, error.cause) == ("Stock", "no Stock")
    assert state("Fail").failure({}, SCOPE).args == (None, None)
    assert failure(state("Fail", ErrorPath="$").failure, 7, SCOPE).error == "States.Runtime"


def test_a_poll_reads_the_result():
    by_path = task(Poll={"IntervalSeconds": 5, "Until": {"Variable": "$.done", "BooleanEquals": True}}).poll
    by_jsonata = task(
        QueryLanguage="JSONata", Poll={"IntervalSeconds": 5, "Until": {"Condition": "{% $states.result.done %}"}}
    ).poll
    for poll in (by_path, by_jsonata):
        assert [poll.is_done({}, {"done": done}, SCOPE) for done in (True, False)] == [True, False]


@pytest.mark.parametrize(
    ("name", "error", "expected"),
    [
        ("States.ALL", StatesError(None), True),
        ("States.ALL", StatesError("States.DataLimitExceeded"), True),
        ("States.ALL", StatesError("States.Runtime"), False),
        ("States.Runtime", StatesError("States.Runtime"), False),
        ("States.TaskFailed", StatesError("Mine"), True),
        ("States.TaskFailed", StatesError("States.Timeout"), False),
        ("StatesTimeout", StatesError("States.Timeout"), True),
        ("StatesHttp.StatusCode.503", StatesError("States.Http.StatusCode.503"), True),
        ("States.HeartbeatTimeout", StatesError("States.Timeout", also="States.HeartbeatTimeout"), True),
        ("States.HeartbeatTimeout", StatesError("States.Timeout"), False),
        ("Mine", StatesError("mine"), False),
    ],
)
def test_an_error_matches(name, error, expected):
    assert task(Retry=[{"ErrorEquals": [name]}]).retry[0].matches(error) is expected


def test_delays_back_off_to_a_maximum():
    plain, capped, jittered = task(
        Retry=[
            {"ErrorEquals": ["A"]},
            {"ErrorEquals": ["B"], "IntervalSeconds": 2, "BackoffRate": 1.5, "MaxDelaySeconds": 4},
            {"ErrorEquals": ["C"], "JitterStrategy": "FULL"},
        ]
    ).retry
    assert [plain.delay_ms(n, SCOPE) for n in (0, 1, 2, 10**6)] == [1000, 2000, 4000, 99_999_999_000]
    assert [capped.delay_ms(n, SCOPE) for n in (0, 1, 2)] == [2000, 3000, 4000]
    delays = [jittered.delay_ms(1, FakeScope(seed=seed)) for seed in range(50)]
    assert 0 <= min(delays) < 500 < 1500 < max(delays) <= 2000


def test_a_catcher_concludes():
    error, common = {"Error": "E"}, {"ErrorEquals": ["E"], "Next": "Done"}
    [by_path] = task(Catch=[{**common, "ResultPath": "$.why", "Assign": {"e.$": "$.Error"}}]).catch
    [by_jsonata] = task(
        QueryLanguage="JSONata", Catch=[{**common, "Assign": {"e": "{% $states.errorOutput.Error %}"}}]
    ).catch
    assert by_path.conclude({"a": 1}, error, SCOPE) == ({"a": 1, "why": error}, {"e": "E"}, "Done")
    assert by_jsonata.conclude({"a": 1}, error, SCOPE) == (error, {"e": "E"}, "Done")


def test_a_map_selects_its_items():
    selector = {"shop.$": "$.shop", "at.$": "$$.Map.Item.Index"}
    model = state("Map", Iterator=graph("Each"), ItemsPath="$.skus", Parameters=selector, MaxConcurrencyPath="$.shop")
    eff = {"shop": 7, "skus": ["A"]}
    assert (model.processor_start, model.distributed) == ("Each", False)
    assert (model.items_for(eff, SCOPE), model.max_concurrency_for(eff, SCOPE)) == (["A"], 7)
    assert model.item_input(eff, "A", FakeScope(item={"Index": 0, "Value": "A"})) == {"shop": 7, "at": 0}
    assert failure(model.items_for, {"skus": {}}, SCOPE).error == "States.Runtime"


def test_a_distributed_map_says_what_to_read_write_and_tolerate():
    reader = {
        "Resource": "arn:aws:states:::s3:getObject",
        "ReaderConfig": {"InputType": "CSV", "MaxItemsPath": "$.most"},
        "Parameters": {"Key.$": "$.key"},
    }
    writer = {"Resource": "arn:aws:states:::s3:putObject", "Parameters": {"Prefix.$": "$.key"}}
    model = state(
        "Map", ItemProcessor=DISTRIBUTED, ItemReader=reader, ResultWriter=writer, ToleratedFailurePercentage=25
    )
    eff = {"key": "k", "most": 9}
    assert (model.item_reader.arguments_for(eff, SCOPE), model.item_reader.max_items_for(eff, SCOPE)) == (
        {"Key": "k"},
        9,
    )
    assert model.result_writer.arguments_for(eff, SCOPE) == {"Prefix": "k"}
    assert model.tolerance_for(eff, SCOPE).of(4) == 1


@given(st.lists(st.text(max_size=4)), st.integers(1, 6), st.integers(70, 100))
def test_batches_are_as_full_as_their_limits_allow(items, most_items, most_bytes):
    limits = {"MaxItemsPerBatch": most_items, "MaxInputBytesPerBatch": most_bytes, "BatchInput": {"shop.$": "$"}}
    batches = list(
        state("Map", ItemProcessor=DISTRIBUTED, ItemBatcher=limits).item_batcher.batches_for(7, items, SCOPE)
    )

    def fits(members):
        return len(members) <= most_items and len(dumps({"BatchInput": {"shop": 7}, "Items": members})) <= most_bytes

    assert [item for batch in batches for item in batch["Items"]] == items
    for index, batch in enumerate(batches):
        assert batch["BatchInput"] == {"shop": 7}
        assert fits(batch["Items"])
        assert batch is batches[-1] or not fits(batch["Items"] + batches[index + 1]["Items"][:1])


def test_a_definition_splits_into_pieces_that_stand_alone():
    only = {"Type": "Parallel", "QueryLanguage": "JSONata", "Branches": [graph("A"), graph("B")], "End": True}
    labels = {"sku.$": "$.sku", "n.$": "$.n", "gone.$": "$.gone", "null.$": "$.null", "ok": True}
    piece, pieces = split(machine(only, TimeoutSeconds=9, Checkpoint="wait", Labels=labels))
    assert {name: each["QueryLanguage"] for name, each in pieces.items()} == {
        "Only": "JSONata",
        "A": "JSONPath",
        "B": "JSONPath",
    }
    assert b"States" not in dumps([piece, pieces])
    assert load_state(pieces["Only"]).branch_starts == ("A", "B")
    header = load_header(piece)
    assert (header.start_at, header.timeout_seconds, header.checkpoint_at_waits) == ("Only", 9, True)
    assert header.labels({"sku": "A-1", "n": 0, "null": None}, SCOPE) == {"sku": "A-1", "n": "0", "ok": "true"}


FUNCTION = "arn:aws-cn:lambda:cn-north-1:000000000000:function:audit:$LATEST"
ACTIVITY = "arn:aws:states:us-east-1:000000000000:activity:review"


@pytest.mark.parametrize(
    ("text", "resource", "waits"),
    [
        (URL, Http(URL), False),
        ("kafka://127.0.0.1:9092/done.v1", Kafka("127.0.0.1:9092", "done.v1"), False),
        ("lambda://audit:live", Lambda("audit:live"), False),
        (FUNCTION, Lambda(FUNCTION), False),
        ("machine://审核", Machine("审核"), False),
        (ACTIVITY, Activity(ACTIVITY), True),
        (
            "arn:aws:states:::states:startExecution.sync:2",
            StatesCall("states", "startExecution", "sync:2", False),
            False,
        ),
        (
            "arn:aws:states:::aws-sdk:s3:getObject.waitForTaskToken",
            Integration("s3", "getObject", "waitForTaskToken", True),
            True,
        ),
    ],
)
def test_a_resource_is_parsed(text, resource, waits):
    assert parse_resource(text) == resource
    assert task(Resource=text).wait_for_callback is waits


@given(st.integers(0, 253_402_300_799_999))
def test_a_timestamp_reads_back(ms):
    assert parse_timestamp(format_timestamp(ms)) == ms


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("9999-12-31T23:59:59-05:00", "9999-12-31T23:59:59.999Z"),
        ("0001-01-01T00:00:00+08:00", "0001-01-01T00:00:00.000Z"),
    ],
)
def test_a_time_that_its_offset_takes_past_the_calendar_is_written_as_the_nearest_one(text, written):
    assert format_timestamp(state("Wait", Timestamp=text).wake_time({}, SCOPE)) == written
