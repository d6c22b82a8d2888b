"""A viewer reads no credential that is written in a definition, and all the rest."""

import json
import re
from base64 import b64encode

import httpx
import pytest

from stepwell.api import create_app
from stepwell.runtimes.embedded import open_keyring
from tests.api.test_access import routes_of
from tests.api.wire.clients import DISTRIBUTED, ROLE
from tests.support.asl import chain, each, passing, task

pytestmark = pytest.mark.anyio

MASK = "***hidden***"
SECRET = "Zq7xv41Kp"
JSONATA = {"QueryLanguage": "JSONata"}


class Reader:
    def __init__(self, app, key):
        self.app, headers = app, {"Authorization": f"Bearer {key}"}
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="https://x.test", headers=headers)

    async def get(self, path):
        return (await self.http.get(path)).raise_for_status().json()

    async def call(self, operation, **members):
        return await self.http.post("/", json=members, headers={"X-Amz-Target": f"AWSStepFunctions.{operation}"})

    async def everything(self):
        """By every GET route and every reading operation, for each machine and execution."""
        replies = []
        engine, routes = self.app.state.engine, [route[4:] for route in routes_of(self.app) if "GET /v1" in route]
        reviews = [review["id"] for review in (await self.get("/v1/reviews"))["items"]]
        for listed in (await self.get("/v1/executions"))["items"]:
            values = {"id": listed["id"], "name": listed["machine"], "version": "1", "strand": "root"}
            for route in routes:
                here = values | ({"id": reviews[0]} if reviews and "reviews" in route else {})
                replies.append(await self.http.get(re.sub("{(.*?)}", lambda name: here.get(name[1], "x"), route)))  # noqa: B023
            arns = [engine.settings.execution_arn(await engine.executions.get(listed["id"]))]
            for run in (await self.call("ListMapRuns", executionArn=arns[0])).json()["mapRuns"]:
                children = (await self.call("ListExecutions", mapRunArn=run["mapRunArn"])).json()["executions"]
                arns += [child["executionArn"] for child in children]
            for operation in ("DescribeExecution", "GetExecutionHistory", "DescribeStateMachineForExecution"):
                replies += [(await self.call(operation, executionArn=arn)).raise_for_status() for arn in arns]
            machine = engine.settings.arn("stateMachine", listed["machine"])
            replies.append(await self.call("DescribeStateMachine", stateMachineArn=machine))
        assert all(reply.status_code < 500 and reply.json() is not None for reply in replies)
        assert all(int(reply.headers["content-length"]) == len(reply.content) for reply in replies)
        return "\n".join(reply.text for reply in replies)


@pytest.fixture
async def readers(local, tmp_path):
    with open_keyring(tmp_path) as keyring:
        app = create_app(local.engine, keyring)
        yield [Reader(app, await keyring.create(role)) for role in ("viewer", "admin")]


async def assert_hidden(readers, *secrets):
    seen_by_viewer, seen_by_admin = [await reader.everything() for reader in readers]
    for secret in secrets:
        assert secret in seen_by_admin
        assert re.findall(f".{{0,80}}{re.escape(secret)}.{{0,30}}", seen_by_viewer) == []
    assert MASK not in seen_by_admin


WRITTEN = [
    *({name: SECRET} for name in ("password", "dbPassword", "client_secret", "APIKey", "access_token", "密码")),
    {"Headers": {"Authorization": f"Bearer {SECRET}"}},
    {"Headers": {"X-Shop-Key": [SECRET]}},
    {"Headers": {"Cookie": f"sid={SECRET}"}},
    {"QueryParameters": {"key": SECRET}},
    {"user": "ann", "pass": SECRET},
    {"Environment": [{"Name": "DB_PASSWORD", "Value": SECRET}]},
    {"Item": {"password": {"S": SECRET}}},
    {"url": f"postgres://ann:{SECRET}@db/shop"},
    {"url": f"https://shop.example/a?page=2&api_key={SECRET}&b=1"},
    {"url": f"https://hooks.slack.com/services/T0/B0/{SECRET}"},
    {"dsn": f"Server=db;Password={SECRET};Pooling=true"},
    {"command": f"curl -H 'X-Api-Key: {SECRET}' shop.example"},
    {"command": f"load --password {SECRET} --fast"},
    {"arguments": ["load", "--password", SECRET, "--fast"]},
    {"url": f"postgres://ann:a/{SECRET}@db/shop"},
    {"a": {"password": 91414141414}, "b": {"password": f'a"{SECRET}'}},
    {"body": json.dumps({"user": "ann", "password": SECRET})},
    {"pem": f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----"},
    {"password": f'{SECRET}"\\ é&/'},
    {"Authorization.$": f"States.Format('Bearer {SECRET}{{}}', $.sku)"},
    {"url.$": f"States.Format('https://shop.example/{{}}?token={SECRET}', $.sku)"},
]


@pytest.mark.parametrize("written", WRITTEN, ids=json.dumps)
async def test_a_credential_is_hidden_however_it_is_written(readers, local, written):
    copies = passing(Parameters={"text.$": "States.JsonToString($)"})
    assert (await local.run(chain(task("echo", Parameters=written), copies), {"sku": "A1"})).status == "SUCCEEDED"
    await assert_hidden(readers, SECRET)


@pytest.mark.parametrize(
    "arguments",
    [
        {"Authorization": f"{{% 'Bearer ' & '{SECRET}' %}}"},
        {"Authorization": "{% 'Bearer ' & $k %}"},
        {"Authorization": f"{{% 'Basic ' & $base64encode('ann:{SECRET}') %}}"},
        {"password": SECRET, "Authorization": "{% 'Basic ' & $base64encode('ann' & ':' & $k) %}"},
        f"{{% {{'password': '{SECRET}'}} %}}",
        {"url": f"{{% 'https://shop.example/?token={SECRET}&sku=' & $states.input.sku %}}"},
    ],
    ids=json.dumps,
)
async def test_a_credential_is_hidden_in_jsonata(readers, local, arguments):
    assigned = {"k": SECRET if "$k" in str(arguments) else 0}
    definition = chain(passing(Assign=assigned), task("echo", Arguments=arguments)) | JSONATA
    assert (await local.run(definition, {"sku": "A1"})).status == "SUCCEEDED"
    encoded = [b64encode(f"ann:{SECRET}".encode()).decode()[:-1]] if "Basic" in str(arguments) else []
    await assert_hidden(readers, SECRET, *encoded)


async def test_a_credential_in_a_resource_is_hidden_also_when_the_service_repeats_it(readers, local, service):
    service.answer = lambda request: (403, {"you sent": [request.path, request.headers["Authorization"]]})
    await local.run(chain(task(service.url.replace("://", f"://ann:{SECRET}@") + "/a?sig=Yw83mm%2Bq1")))
    await assert_hidden(readers, SECRET, "Yw83mm", b64encode(f"ann:{SECRET}".encode()).decode()[:-1])


async def test_a_credential_is_hidden_in_reviews_labels_holds_and_a_maps_children(readers, local):
    items = each(chain(Item=passing()) | DISTRIBUTED, ItemsPath="$.all", ResultPath=None)
    definition = chain(passing(Result={"password": SECRET, "all": [SECRET]}), items, task("review://q"))
    await local.start(definition, labels={"note": SECRET})
    failing = {"Type": "Fail", "ErrorPath": "$.password", "CausePath": "$.password"}
    await local.start(chain(passing(Result={"password": SECRET}), failing), machine="fails")
    await assert_hidden(readers, SECRET)


async def test_a_credential_is_hidden_in_the_executions_that_it_is_passed_to_and_from(readers, local):
    await local.engine.machines.put("child", chain(passing(Parameters={"got.$": "$.password", "token": "Hh52kk90a"})))
    parent = chain(task("machine://child", Parameters={"password": SECRET}), passing(OutputPath="$.token"))
    assert (await local.run(parent)).output == "Hh52kk90a"
    await local.engine.machines.put("child", chain(passing()))
    await assert_hidden(readers, SECRET, "Hh52kk90a")
    viewer, admin = readers
    [child] = (await admin.get("/v1/executions?machine=child"))["items"]
    again = (await admin.http.post(f"/v1/executions/{child['id']}/restart")).json()
    assert again["input"] == {"password": SECRET}
    assert (await viewer.get(f"/v1/executions/{again['id']}"))["input"] == {"password": MASK}


async def test_a_credential_is_hidden_in_variables_that_are_named_like_the_apis_own_fields(readers, local):
    assigned = {"password": SECRET, "queue": f"amqp://ann:{SECRET}@mq", "login": {"id": SECRET}}
    await local.start(chain(passing(Assign=assigned), task("review://q")))
    await assert_hidden(readers, SECRET)


async def test_a_credential_is_hidden_in_what_a_bulk_operation_was_asked_to_do(readers, local):
    await local.start(chain(A=task("fail", Parameters={"password": SECRET}, OnFailure="hold")), machine="m")
    filter, arguments = {"machine": "m", "state": "A", "error": SECRET}, {"input": {"password": SECRET, "as": SECRET}}
    order = {"action": "retry", "filter": filter, "arguments": arguments}
    (await readers[1].http.post("/v1/operations", json=order)).raise_for_status()
    await assert_hidden(readers, SECRET)


async def test_a_credential_is_hidden_in_a_triggers_input_and_a_policys_header(readers, local):
    await local.engine.machines.put("m", chain(passing()))
    trigger = {"machine": "m", "input": {"password": SECRET}, "schedule": {"every_seconds": 60}}
    policy = {"headers": {"X-Session": SECRET, "X-Shop": "north", "Authorization": {"env": "SHOP_TOKEN"}}}
    for route, body in (("/v1/triggers", trigger), ("/v1/services", policy)):
        (await readers[1].http.put(f"{route}/x", json=body)).raise_for_status()
        for path in (route, f"{route}/x"):
            assert [SECRET in json.dumps(await reader.get(path)) for reader in readers] == [False, True]
    assert (await readers[0].get("/v1/services/x"))["headers"] == policy["headers"] | {"X-Session": MASK}


async def last_event(reader, execution):
    arn = reader.app.state.engine.settings.execution_arn(await reader.app.state.engine.executions.get(execution))
    return (await reader.call("GetExecutionHistory", executionArn=arn, reverseOrder=True, maxResults=1)).json()


async def test_a_credential_is_hidden_where_a_history_cuts_it_short(readers, local):
    secret = f"{SECRET}-and-its-tail"
    joined = passing(Parameters={"t.$": "States.Format('{}{}', $.text, $.password)"})
    definition = chain(passing(Parameters={"text.$": "$", "password": secret}), joined)
    execution = await local.start(definition, "x" * (512 * 1024 - len('{"t":"') - len(SECRET) - 2))
    seen_by_viewer, seen_by_admin = [json.dumps(await last_event(reader, execution)) for reader in readers]
    assert (f'{SECRET}-a"' in seen_by_admin, SECRET in seen_by_viewer) == (True, False)


async def test_a_password_that_is_a_common_word_is_hidden_only_as_a_password(readers, local):
    written = {"role": "admin", "password": "admin", "pin": {"passcode": 1234}, "stock": 1234}
    copy = passing(Parameters={"all.$": "$", "p.$": "$.password"})
    execution = await local.start(chain(passing(Result=written), copy), {"who": "admin"})
    shown = written | {"password": MASK, "pin": {"passcode": MASK}}
    found = await readers[0].get(f"/v1/executions/{execution}")
    assert (found["input"], found["output"]) == ({"who": "admin"}, {"all": shown, "p": MASK})
    last = (await readers[0].get(f"/v1/executions/{execution}/history"))["items"][-1]
    assert json.loads(last["executionSucceededEventDetails"]["output"]) == found["output"]
    assert (await readers[0].get("/v1/machines/m"))["definition"]["States"]["S0"]["Result"] == shown


ORDINARY = {
    "max_tokens": 256,
    "NextToken": "page-2-of-9",
    "ClientToken": "order-17",
    "token": "ETH",
    "auth": "none",
    "Key": "exports/2030.csv",
    "SecretId": "shop/brands",
    "author": "Ann Lee",
    "password_policy": "12 letters",
    "has_password": True,
    "boarding_pass": "BA117-22C",
    "tokenizer": "bert-base",
    "secret": "arn:aws:x:::y",
    "Headers": {"Idempotency-Key": "order-17", "Content-Type": "text/csv", "X-Tenant": "acme"},
    "url": "https://ann@shop.example:8443/a?page=2&keyword=tea&email=ann@shop.example",
    "title": "Basic Kettle, password: see the manual. The bearer of this note gets a token of thanks",
    "Tags": [{"Key": "team", "Value": "catalogue"}],
    "password.$": "$.password",
    "Authorization.$": "States.Format('Bearer {}', $['password'])",
    "link.$": "States.Format('https://ann:{}@shop.example/?token={}', $.password, $.password)",
    "id": 7312345678901234567,
}


async def test_a_viewer_reads_all_that_is_no_credential_of_the_definitions(readers, local):
    jsonata = passing(
        **JSONATA, Output={"url": "{% 'https://shop.example/?token=' & $states.input.password & '&a=1' %}"}
    )
    definition = chain(Password=passing(Parameters=ORDINARY), Token=jsonata)
    assert (await local.run(definition, {"password": "from-the-input"})).status == "SUCCEEDED"
    seen_by_viewer, seen_by_admin = [await reader.everything() for reader in readers]
    assert re.findall(f".{{0,60}}{re.escape(MASK)}", seen_by_viewer) == []
    assert seen_by_viewer.count("from-the-input") == seen_by_admin.count("from-the-input") > 0


async def test_an_admin_republishes_what_was_written_and_a_viewers_copy_is_refused(readers, local):
    (viewer, admin), definition = readers, chain(passing(Result={"password": SECRET}))
    text = json.dumps(definition, indent=3)
    arn = (await admin.call("CreateStateMachine", name="m", definition=text, roleArn=ROLE)).json()["stateMachineArn"]
    masked, whole = [(await reader.get("/v1/machines/m"))["definition"] for reader in readers]
    assert (masked, whole) == (chain(passing(Result={"password": MASK})), definition)
    assert (await admin.call("DescribeStateMachine", stateMachineArn=arn)).json()["definition"] == text
    assert (await admin.http.put("/v1/machines/m", json=whole)).json()["version"] == 1
    refused = (await admin.http.put("/v1/machines/m", json=masked)).json()
    assert refused["errors"][0]["path"] == "$.States.S0.Result.password"
    update = await admin.call("UpdateStateMachine", stateMachineArn=arn, definition=json.dumps(masked))
    assert update.json()["__type"] == "InvalidDefinition"
    assert (await viewer.http.post("/v1/machines/m/rehearsals", json={"version": 1})).status_code == 403


async def test_a_key_in_a_policys_health_path_is_hidden_and_its_references_are_not(readers):
    policy = {"health": {"path": f"/up?key={SECRET}"}, "headers": {"Authorization": {"secret": "shop/brands"}}}
    (await readers[1].http.put("/v1/services/shop", json=policy)).raise_for_status()
    shown = await readers[0].get("/v1/services/shop")
    assert (shown["health"], shown["headers"]) == ({"path": f"/up?key={MASK}"}, policy["headers"])
