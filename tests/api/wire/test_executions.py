import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.wire.clients import (
    DISTRIBUTED,
    ROLE,
    create,
    details,
    end_of,
    history,
    pages,
    refused,
    run,
    start,
    unique,
    until,
)
from tests.support.asl import chain, each, fail, passing, retry, task, wait


@pytest.mark.parametrize("value", [{"编号": "A-1"}, None, 0, "", "x" * 300_000], ids=lambda value: str(value)[:12])
def test_an_execution_is_described(sfn, value):
    machine = create(sfn, chain(task()))
    started = sfn.start_execution(stateMachineArn=machine, name="first", input=json.dumps(value))
    ended = end_of(sfn, machine.replace(":stateMachine:", ":execution:") + ":first")
    assert (json.loads(ended["input"]), json.loads(ended["output"])) == (value, value)
    assert (ended["executionArn"], ended["startDate"]) == (started["executionArn"], started["startDate"])
    assert timedelta(0) <= datetime.now(UTC) - ended["stopDate"] < timedelta(minutes=10)
    assert (ended["status"], ended["redriveStatus"], ended["redriveCount"]) == ("SUCCEEDED", "NOT_REDRIVABLE", 0)
    bare = sfn.describe_execution(executionArn=ended["executionArn"], includedData="METADATA_ONLY")
    assert (bare.keys() & {"input", "output"}, bare["outputDetails"]) == (set(), {"included": False})


def test_a_name_is_good_for_one_execution_and_a_stop_can_be_repeated(sfn):
    machine = create(sfn, chain(wait(600)))
    execution = start(sfn, machine, {"a": 1}, name="once")
    assert start(sfn, machine, {"a": 1}, name="once") == execution
    with refused("ExecutionAlreadyExists"):
        start(sfn, machine, {"a": 2}, name="once")
    stops = {sfn.stop_execution(executionArn=execution, error=error, cause="why")["stopDate"] for error in "AB"}
    ended = end_of(sfn, execution)
    assert (ended["status"], ended["error"], ended["cause"], {ended["stopDate"]}) == ("ABORTED", "A", "why", stops)
    with refused("ExecutionAlreadyExists"):
        start(sfn, machine, {"a": 1}, name="once")


def test_stopping_what_has_ended_changes_nothing(sfn):
    ended = run(sfn, chain(passing()))
    assert sfn.stop_execution(executionArn=ended["executionArn"])["stopDate"] == ended["stopDate"]
    assert end_of(sfn, ended["executionArn"])["status"] == "SUCCEEDED"


def test_bad_starts(sfn):
    machine = create(sfn, chain(passing()))
    for members, code in [
        ({"input": "{a}"}, "InvalidExecutionInput"),
        ({"input": ""}, "InvalidExecutionInput"),
        ({"input": "[" * 10_000}, "InvalidExecutionInput"),
        ({"input": json.dumps("x" * 5 * 2**20)}, "ValidationException"),
        ({"name": "a:b"}, "InvalidName"),
        ({"stateMachineArn": f"{machine}/map"}, "ValidationException"),
    ]:
        with refused(code):
            sfn.start_execution(**{"stateMachineArn": machine} | members)
    assert pages(sfn, "list_executions", stateMachineArn=machine) == []
    with refused("ExecutionDoesNotExist"):
        sfn.describe_execution(executionArn=machine.replace(":stateMachine:", ":execution:") + ":never")


def test_executions_are_listed_newest_first(sfn):
    machine = create(sfn, chain(wait(600)))
    executions = [start(sfn, machine) for _ in range(5)]
    sfn.stop_execution(executionArn=executions[1])
    everything = pages(sfn, "list_executions", stateMachineArn=machine)
    assert [one["startDate"] for one in everything] == sorted((one["startDate"] for one in everything), reverse=True)
    for status, expected in {"ABORTED": {executions[1]}, "RUNNING": set(executions) - {executions[1]}}.items():
        found = pages(sfn, "list_executions", stateMachineArn=machine, statusFilter=status)
        assert sorted(one["executionArn"] for one in found) == sorted(expected)


def test_a_sync_execution_answers_with_its_end(sfn):
    machine = create(sfn, chain(task("invert")), type="EXPRESS")
    good, bad = (sfn.start_sync_execution(stateMachineArn=machine, name="same", input=text) for text in "40")
    assert (good["status"], good["output"], good["name"]) == ("SUCCEEDED", "0.25", "same")
    assert (bad["status"], bad["error"], "output" in bad) == ("FAILED", "ZeroDivisionError", False)
    with refused("StateMachineTypeNotSupported"):
        sfn.start_sync_execution(stateMachineArn=create(sfn, chain(passing())))
    with refused("StateMachineTypeNotSupported"):
        sfn.list_executions(stateMachineArn=machine)
    with refused("InvalidArn"):
        sfn.describe_execution(executionArn=good["executionArn"])


def test_history_has_awss_events_ids_and_details(sfn):
    invoke = task("arn:aws:states:::lambda:invoke", Parameters={"FunctionName": "echo", "Payload": 1}, TimeoutSeconds=9)
    execution = run(sfn, chain(passing(Assign={"n": [1]}), invoke, fail()), {"a": 1})["executionArn"]
    events = history(sfn, execution)
    assert [(event["id"], event["previousEventId"], event["type"]) for event in events] == [
        (1, 0, "ExecutionStarted"),
        (2, 0, "PassStateEntered"),
        (3, 2, "PassStateExited"),
        (4, 3, "TaskStateEntered"),
        (5, 4, "TaskScheduled"),
        (6, 5, "TaskStarted"),
        (7, 6, "TaskSucceeded"),
        (8, 7, "TaskStateExited"),
        (9, 8, "FailStateEntered"),
        (10, 9, "ExecutionFailed"),
    ]
    whole = {"truncated": False}
    assert details(events, "ExecutionStarted") == [{"input": '{"a":1}', "inputDetails": whole, "roleArn": ROLE}]
    assert details(events, "PassStateExited")[0]["assignedVariables"] == {"n": "[1]"}
    assert details(events, "TaskScheduled") == [
        {
            "resourceType": "lambda",
            "resource": "invoke",
            "region": "us-east-1",
            "parameters": '{"FunctionName":"echo","Payload":1}',
            "timeoutInSeconds": 9,
        }
    ]
    assert details(events, "ExecutionFailed") == [{"error": "Nope", "cause": "as written"}]
    assert history(sfn, execution, reverseOrder=True) == events[::-1]
    assert details(history(sfn, execution, includeExecutionData=False), "PassStateExited") == [{"name": "S0"}]
    with refused("InvalidToken"):
        sfn.get_execution_history(executionArn=execution, nextToken="bm8")


def test_a_redrive_happens_once_for_its_client_token(sfn):
    machine, word = create(sfn, chain(task("second-time"))), unique()
    execution = start(sfn, machine, word)
    assert end_of(sfn, execution)["redriveStatus"] == "REDRIVABLE"
    dates = {sfn.redrive_execution(executionArn=execution, clientToken="t")["redriveDate"] for _ in range(2)}
    ended = end_of(sfn, execution)
    assert (json.loads(ended["output"]), ended["redriveCount"], {ended["redriveDate"]}) == (word, 1, dates)
    assert details(history(sfn, execution), "ExecutionRedriven") == [{"redriveCount": 1}]
    filters = ("REDRIVEN", "NOT_REDRIVEN")
    assert [len(pages(sfn, "list_executions", stateMachineArn=machine, redriveFilter=f)) for f in filters] == [1, 0]
    with refused("ExecutionNotRedrivable"):
        sfn.redrive_execution(executionArn=execution)


def test_an_execution_that_was_undone_is_described_as_not_redrivable(sfn):
    ended = run(sfn, chain(task(Undo={"Resource": "lambda://echo"}), fail()))
    assert ended["redriveStatus"] == "NOT_REDRIVABLE"
    with refused("ExecutionNotRedrivable", "undone"):
        sfn.redrive_execution(executionArn=ended["executionArn"])


def test_a_child_that_its_parent_has_retried_is_described_as_not_redrivable(sfn):
    child = create(sfn, chain(fail()))
    run(sfn, chain(task(f"machine://{child.rpartition(':')[2]}", Retry=retry(MaxAttempts=1))))
    listed = sfn.list_executions(stateMachineArn=child)["executions"]
    statuses = [sfn.describe_execution(executionArn=one["executionArn"])["redriveStatus"] for one in listed]
    assert statuses == ["REDRIVABLE", "NOT_REDRIVABLE"]


def test_a_map_run_and_its_children(sfn):
    processor = chain(Invert=task("invert")) | DISTRIBUTED
    parent = run(sfn, chain(each(processor, Label="items", MaxConcurrency=2, ToleratedFailureCount=1)), [1, 0, 4])
    [listed] = pages(sfn, "list_map_runs", executionArn=parent["executionArn"])
    arn = listed["mapRunArn"]
    assert details(history(sfn, parent["executionArn"]), "MapRunStarted") == [{"mapRunArn": arn}]
    found = sfn.describe_map_run(mapRunArn=arn)
    assert (found["status"], found["maxConcurrency"], found["toleratedFailureCount"]) == ("SUCCEEDED", 2, 1)
    assert {name: count for name, count in found["itemCounts"].items() if count} == {
        "total": 3,
        "succeeded": 2,
        "failed": 1,
    }

    children = [child["executionArn"] for child in pages(sfn, "list_executions", mapRunArn=arn)]
    [failed] = pages(sfn, "list_executions", mapRunArn=arn, statusFilter="FAILED")
    assert failed["executionArn"] == children[1]
    last = sfn.describe_execution(executionArn=children[2])
    assert (last["input"], last["output"], last["mapRunArn"]) == ("4", "0.25", arn)
    assert [event["type"] for event in history(sfn, children[1])] == [
        *("ExecutionStarted", "TaskStateEntered", "LambdaFunctionScheduled", "LambdaFunctionStarted"),
        *("LambdaFunctionFailed", "ExecutionFailed"),
    ]
    assert details(history(sfn, children[2]), "ExecutionSucceeded")[0]["output"] == "0.25"
    for described in (
        sfn.describe_state_machine(stateMachineArn=last["stateMachineArn"]),
        sfn.describe_state_machine_for_execution(executionArn=children[2]),
    ):
        assert (described["label"], json.loads(described["definition"])) == ("items", processor)
    with refused("ValidationException", "ended"):
        sfn.update_map_run(mapRunArn=arn, maxConcurrency=2)
    with refused("ResourceNotFound"):
        sfn.describe_map_run(mapRunArn=f"{arn}0")


def test_a_running_map_run_cannot_be_changed_and_says_so(sfn):
    execution = start(sfn, create(sfn, chain(each(chain(Nap=wait(600)) | DISTRIBUTED, MaxConcurrency=1))), [1, 2])
    [listed] = until(lambda: pages(sfn, "list_map_runs", executionArn=execution))
    sfn.update_map_run(mapRunArn=listed["mapRunArn"], maxConcurrency=1)
    with refused("ValidationException", "cannot change"):
        sfn.update_map_run(mapRunArn=listed["mapRunArn"], maxConcurrency=2)
    sfn.stop_execution(executionArn=execution)
    assert sfn.describe_map_run(mapRunArn=listed["mapRunArn"])["status"] == "ABORTED"
