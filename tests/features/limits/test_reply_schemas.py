import asyncio
import subprocess
import sys

import pytest
from pydantic import ValidationError

from stepwell.features.limits import reply_schemas
from stepwell.features.limits.policy import Policy
from stepwell.features.limits.reply_schemas import fault_in
from stepwell.testing import TaskError
from tests.support.asl import chain, task

SCHEMA = {"type": "object", "required": ["category"], "properties": {"category": {"type": "string"}}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
# Both are valid, and the library raises when it comes to use them.
BESIDE_TRUE = {"$schema": DRAFT_7, "items": True, "additionalItems": False}
OWN_BASE = {"not": {"$id": "urn:own", "$defs": {"any": {}}, "$ref": "#/$defs/any"}}


@pytest.mark.fleets("one")
async def test_a_redrive_after_a_bad_reply_keeps_the_idempotency_key(fleet):
    keys = []
    await fleet.set_policy(reply_schema=SCHEMA)
    fleet.service.answer = lambda call: keys.append(call.idempotency_key)
    await fleet.start(1)
    assert await fleet.ends() == {"Service.BadReply": 1}
    await fleet.observer().controls.redrive(fleet.executions[0])
    await fleet.ends()
    assert keys == [keys[0]] * 2


async def test_garbage_opens_the_breaker_and_the_rest_wait_for_good_replies(fleet):
    await fleet.set_policy(reply_schema=SCHEMA, breaker={"failures": 3, "open_seconds": 60})
    fleet.service.answer = lambda call: {"category": 7}
    await fleet.start(10, every=1)
    assert (await fleet.state()).breaker == "open"
    fleet.service.answer = lambda call: {"category": "shoes"}
    await asyncio.sleep(100)
    assert await fleet.ends() == {"Service.BadReply": 3, "SUCCEEDED": 7}


def not_json(_):
    raise TaskError("States.Http.InvalidJson", "The reply is not JSON: <html>")


@pytest.mark.parametrize(
    ("reply", "error", "cause"),
    [
        ({"category": "shoes"}, None, ""),
        ({"category": 7}, "Service.BadReply", "s breaks its reply_schema at $.category: 7 is not of type 'string'."),
        ({}, "Service.BadReply", "at $: 'category' is a required property"),
        (not_json, "Service.BadReply", "<html>"),
        ({"code": 4003}, "Service.4003", "4003"),
    ],
)
def test_the_workbench_holds_a_stand_in_to_the_schema(workbench, reply, error, cause):
    workbench.set_policy("s", {"reply_schema": SCHEMA, "error_code": {"path": "$.code"}})
    workbench.stub("Call", reply)
    execution = workbench.run(chain(Call=task(Service="s")))
    assert (execution.error, cause in (execution.cause or "")) == (error, True)


@pytest.mark.parametrize("schema", [BESIDE_TRUE, {"items": OWN_BASE}])
def test_a_reply_that_the_library_cannot_check_fails_its_task(workbench, schema):
    workbench.set_policy("s", {"reply_schema": schema})
    workbench.stub("Call", lambda _: [1])
    execution = workbench.run(chain(Call=task(Service="s")))
    assert (execution.error, "could not be checked" in execution.cause) == ("Service.BadReply", True)


def test_the_acknowledgement_of_a_task_that_waits_for_a_callback_is_not_checked(workbench):
    workbench.set_policy("s", {"reply_schema": SCHEMA, "endpoints": [{"url": "http://s.test"}]})
    execution = workbench.start(chain(Call=task("service://s/do", WaitForCallback=True)))
    assert execution.waiting == [("Call", "callback")]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "text"}}}, r"at \$.properties.a.type"),
        ({"items": {"$ref": "https://schemas.invalid/a.json"}}, "none is fetched"),
        ({"$ref": "https://json-schema.org/draft/2020-12/schema"}, "none is fetched"),
        ({"items": {"$ref": "#/own/a"}, "own": {"a": {"$ref": "other.json"}}}, "none is fetched"),
        ({"items": {"$ref": "#/own"}, "own": {"type": 3}}, "no JSON Schema"),
        ({"items": {"$ref": "#/$defs/gone"}}, "not in this schema"),
        ({"$schema": DRAFT_7, "dependencies": {"a": ["b"], "c": {"$ref": "#/gone"}}}, "not in this schema"),
        ({"$schema": DRAFT_7, "dependencies": {"a": True, "c": {"$schema": DRAFT_7}}}, "only at the top"),
        (OWN_BASE, "cannot use this schema"),
        ({"$ref": "#"}, "circle"),
        ({"pattern": "("}, "regular expression is not valid"),
        ({"patternProperties": {"(": {}}}, "regular expression is not valid"),
        ({"$schema": "mine"}, "must name the draft"),
        ({"items": {"$schema": DRAFT_7}}, "only at the top"),
        ({"patternProperties": {"a": {}}, "unevaluatedProperties": False}, "write additionalProperties"),
        ({"description": "x" * 40_000}, "up to 32,768 bytes"),
        ("object", "dictionary"),
    ],
)
def test_a_bad_schema_is_refused(schema, message):
    with pytest.raises(ValidationError, match=message):
        Policy(reply_schema=schema)


@pytest.mark.parametrize(
    ("schema", "good", "bad", "fault"),
    [
        ({"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}}, [1], [1, "2"], "$[1]: '2' is not"),
        ({"$schema": DRAFT_7, "items": [{"type": "string"}]}, ["a", 1], [1], "$[0]: 1 is not"),
        ({"pattern": r"^\p{Han}+$"}, "鞋子", "shoes", "$: 'shoes' does not match"),
        ({"uniqueItems": True}, [1, True, "1"], [{"a": 1, "b": 2}, {"b": 2, "a": 1.0}], "non-unique"),
        ({"patternProperties": {"^n": {"type": "integer"}}}, {"n1": 1, "x": ""}, {"n1": ""}, "$.n1:"),
        ({"patternProperties": {"^n": {}}, "additionalProperties": False}, {"n1": 1}, {"x": 1}, "'x' is not allowed"),
        ({"properties": {"a": {}}, "additionalProperties": {"const": 1}}, {"a": 2, "b": 1}, {"b": 2}, "$.b:"),
        ({"type": "object"}, {}, "x" * 100_000, "is not of type 'object'"),
    ],
    ids=range(8),
)
def test_a_fault_is_short_and_has_its_place(schema, good, bad, fault):
    Policy(reply_schema=schema)
    assert fault_in(good, schema) is None
    assert fault in fault_in(bad, schema)[:500]


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)} | {"40": {}}
BACKTRACKING = "^(a|aa)+$"


@pytest.mark.parametrize(
    ("schema", "reply", "fault"),
    [
        ({"$schema": DRAFT_7, "pattern": BACKTRACKING, "items": {"$ref": "#"}}, ["a" * 99 + "!"], "within"),
        ({"patternProperties": {BACKTRACKING: {}}}, {"a" * 99 + "!": 1}, "within"),
        ({"items": {"$ref": "#/$defs/0"}, "$defs": DOUBLING}, [1], "within"),
        ({"items": {"$ref": "#/items"}}, [1], "nested too deeply"),
    ],
)
def test_a_check_that_would_never_end_fails_the_reply(monkeypatch, schema, reply, fault):
    Policy(reply_schema=schema)
    if fault == "within":
        monkeypatch.setattr(reply_schemas, "MAX_STEPS", 10_000)
    assert fault in fault_in(reply, schema)


def test_an_engine_does_not_import_the_library_until_a_policy_needs_it():
    program = "import sys, stepwell.app, stepwell.api; sys.exit('jsonschema' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
