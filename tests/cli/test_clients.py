"""The commands that call the API, against a real server."""

import io
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from stepwell.cli import main
from tests.support.asl import chain, each, fail, passing, task, wait
from tests.support.command import saved, server, stepwell
from tests.support.service import http_service

HOSTILE = "商品\x1b[2J\x9b31m\u202e\nStatus  SUCCEEDED"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with server(tmp_path_factory.mktemp("data")) as client:
        yield client


@pytest.fixture
def cli(api, monkeypatch, capsys):
    """Runs a command in this process, and requires the given exit code."""
    monkeypatch.setenv("STEPWELL_URL", str(api.base_url))
    monkeypatch.delenv("STEPWELL_KEY", raising=False)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["stepwell", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        assert exit.value.code == code, out + err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in arguments else None)

    return run


@pytest.fixture
def machine(request):
    return request.node.originalname[5:80]


@pytest.fixture
def start(api, cli, machine):
    """Starts an execution, and waits until it has ended or waits for the given reason."""

    def start(definition, input=None, *flags, until=None):
        api.put(f"/v1/machines/{machine}", json=definition).raise_for_status()
        id = cli("executions", "start", machine, "--input", json.dumps(input or {}), *flags).out.strip()
        reached(api, id, until)
        return id

    return start


def reached(api, id, reason=None):
    while not (found := api.get(f"/v1/executions/{id}?wait=0.02").json())["stopped_at"]:
        if reason in [wait["reason"] for wait in found["waiting"]]:
            break
    return found


def test_a_policy_goes_round_and_a_bad_one_names_its_fields(cli, tmp_path):
    policy = {"endpoints": [{"url": "http://127.0.0.1:9", "weight": 3}], "breaker": {}}
    cli("services", "put", "品牌", saved(tmp_path / "good.json", "\ufeff" + json.dumps(policy)))

    refused = cli("services", "put", "品牌", saved(tmp_path / "bad.yaml", "rat: 1\r\nbalance: x\r\n"), code=2)

    assert "$.rat" in refused.err
    assert "$.balance" in refused.err
    assert json.loads(cli("services", "get", "品牌").out) == policy
    assert "品牌  closed   1 of 1 in use" in cli("services", "list").out
    assert cli("services", "--json", "show", "品牌").json["state"]["backlog"] == 0
    etag = cli("services", "--json", "show", "品牌").json["state"]["etag"]
    change = ("services", "put", "品牌", saved(tmp_path / "empty.json", "{}"), "--if-match", etag)
    cli(*change)
    assert "nothing was changed" in cli(*change, code=2).err
    cli("services", "delete", "品牌")
    assert "no service named" in cli("services", "show", "品牌", code=2).err


def test_an_open_breaker_is_explained_from_both_sides(api, cli, start):
    with http_service(lambda request: (503, {})) as down:
        api.put("/v1/services/down", json={"endpoints": [{"url": down.url}], "breaker": {"failures": 1}})
        definition = chain(Brand=task("service://down/x", Retry=[{"ErrorEquals": ["States.ALL"]}]))
        id = start(definition, {}, "--label", "sku:A:1", until="breaker")

        found = cli("executions", "find", "sku:A:1").out
        assert id in found
        assert "for the service to recover, due in" in found
        assert "Breaker      open" in cli("services", "show", "down").out
        assert f"endpoint={down.url}" in cli("executions", "history", id).out
        assert "1 call waits for down" in cli("services", "delete", "down", code=2).err
        assert cli("executions", "stop", id).out == f"{id} is ABORTED at Brand.\n"
        cli("services", "reset", "down")
        assert cli("services", "--json", "show", "down").json["state"]["breaker"] == "closed"
        cli("services", "delete", "down", "--force")
    cli("executions", "find", "sku:none", code=1)


def test_users_text_stays_text(cli, start):
    id = start(chain(**{HOSTILE: fail(HOSTILE, HOSTILE)}), {"title": HOSTILE}, "--label", f"sku:{HOSTILE}")
    shown = [cli("executions", *command) for command in (["show", id], ["history", id], ["list"], ["failures"])]
    as_json, refused = cli("executions", "show", id, "--json"), cli("executions", "breakpoints", id + HOSTILE, code=2)

    for text in (*(result.out for result in shown), as_json.out, refused.err):
        assert "商品" in text
        assert all(line.isprintable() and not line.startswith("Status  SUC") for line in text.split("\n"))
    assert as_json.json["cause"] == HOSTILE


def test_watching_prints_each_event_once_and_exits_as_it_ended(api, cli, start):
    id = start(chain(each(chain(Nap=wait(1))), fail()), [1, 2, 3], until="timer")
    watched = cli("executions", "watch", id, code=1).out
    events = [line for line in watched.splitlines() if "has waited" not in line]
    assert sorted(events) == sorted(cli("executions", "history", id).out.splitlines())
    assert "ExecutionFailed  error=Nope" in events[-1]


def test_starting_and_waiting(api, cli):
    api.put("/v1/machines/echo", json=chain(passing()))
    api.put("/v1/machines/nope", json=chain(fail()))
    assert cli("executions", "start", "echo", "--input", "null", "--wait").out == "null\n"
    failed = cli("executions", "start", "nope", "--wait", code=1)
    assert (failed.out, "Nope: as written" in failed.err) == ("", True)


def test_a_list_goes_on_from_its_cursor(cli, start, machine):
    ids = [start(chain(passing())) for _ in range(3)]
    first = cli("executions", "list", "--machine", machine, "--since", "1h", "--limit", 2, "--json").json
    rest = cli("executions", "list", "--machine", machine, "--cursor", first["next"], "--json").json
    assert [each["id"] for each in first["items"] + rest["items"]] == ids[::-1]
    assert cli("executions", "list", "--machine", machine, "--until", "2001-01-01").out == "No execution matches.\n"


HOLDING = {"OnFailure": "hold"}
PICK = chain(**{"a/b c": passing(InputPath="$.x")})
CHOICE = {"Type": "Choice", "Choices": [{"Variable": "$.n", "NumericEquals": 1, "Next": "One"}]}


@pytest.mark.parametrize(
    ("definition", "command", "end"),
    [
        (PICK, ["retry", "a/b c", "--input", '{"x": 5}'], {"output": 5}),
        (PICK, ["skip", "a/b c", "--output", "null"], {"status": "SUCCEEDED", "output": None}),
        (PICK, ["fail", "a/b c", "--error", "Bad", "--cause", "why"], {"error": "Bad", "cause": "why"}),
        (chain(Which=CHOICE, One=passing(Result=1)), ["choose", "Which", "One"], {"output": 1}),
    ],
)
def test_held_work_is_repaired(api, cli, start, definition, command, end):
    id = start(definition | HOLDING, {"n": 2}, until="held")
    assert "It failed with States." in cli("executions", "show", id).out
    assert re.search(f"{id} .* RUNNING, held", cli("executions", "list", "--held").out)

    cli("executions", command[0], id, *command[1:])

    assert end.items() <= reached(api, id).items()
    assert "by=local" in cli("executions", "history", id).out


def test_a_breakpoint_and_a_changed_variable(api, cli, start):
    ask = task("review://stepping", Assign={"n": 1})
    id = start(chain(Ask=ask, Last=passing(Parameters={"n.$": "$n"})), until="review")
    cli("executions", "breakpoints", id, "Last")
    cli("executions", "revive", id)
    [review] = cli("reviews", "list", "--queue", "stepping", "--json").json["items"]
    cli("reviews", "answer", review["id"], "--output", "null")
    while reached(api, id, "paused")["status"] != "PAUSED":
        pass

    assert json.loads(cli("executions", "variables", id).out) == {"n": 1}
    cli("executions", "variables", id, "--assign", '{"n": 2}')
    cli("executions", "resume", id)

    assert reached(api, id)["output"] == {"n": 2}
    assert "SUCCEEDED" in cli("executions", "pause", id, code=2).err


def test_a_review_with_two_approvals(api, cli, start):
    id = start(chain(task("review://pair?approvals=2")), {"title": "保温杯", "fields": {"价格": 5}}, until="review")
    [review] = [each["id"] for each in cli("reviews", "list", "--queue", "pair", "--json").json["items"]]
    assert "pair" in cli("reviews", "queues").out

    assert "价格: 5" in cli("reviews", "claim", review, "--reviewer", "first").out
    assert "first" in cli("reviews", "answer", review, "approve", "--reviewer", "second", code=2).err
    cli("reviews", "release", review, "--reviewer", "first")
    assert cli("reviews", "answer", review, "approve", "--reviewer", "second").out == "It needs 1 more approval.\n"
    assert "1 of 2: second" in cli("reviews", "show", review).out
    assert "保温杯" in cli("reviews", "list").out
    assert cli("reviews", "answer", review, "approve", "--reviewer", "first").out == "Decided.\n"
    assert "second, first" in cli("reviews", "outcome", review).out
    assert reached(api, id)["output"]["choice"] == "approve"


def test_failures_are_counted_and_redriven_in_bulk(api, cli, start, machine):
    with http_service(lambda request: (500, {})) as brand:
        ids = [start(chain(Brand=task(brand.url))) for _ in range(3)]
        assert f"3      {machine}  Brand" in cli("executions", "failures", "--machine", machine).out
        brand.answer = lambda request: (200, "mended")
        bulk = ("executions", "bulk", "redrive", "--machine", machine, "--status", "failed", "--state", "Brand")

        assert cli(*bulk, "--dry-run").out == "3 executions matched; nothing was changed.\n"
        assert len(brand.requests) == 3
        assert cli(*bulk).out == "3 executions matched: 3 done, 0 skipped, 0 failed.\n"
        assert [reached(api, id)["output"] for id in ids] == ["mended"] * 3


def test_a_bulk_action_does_no_more_than_was_counted(cli, start, machine, monkeypatch):
    nameless, bulk = chain({"Type": "Fail"}), ("executions", "bulk", "redrive", "--machine", machine, "--error", "")
    start(nameless)
    start(chain(fail()))
    as_of = cli(*bulk, "--dry-run").err.split()[-1]
    start(nameless)
    assert cli(*bulk, "--as-of", as_of, "--dry-run").out.startswith("1 execution matched")

    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert "Apply redrive to 2 executions?" in cli(*bulk, "--confirm", code=1).err
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(readline=lambda: start(nameless) and "y\n"))
    assert cli(*bulk, "--confirm").out.startswith("2 executions matched: 2 done")


def test_a_child_shows_its_parent(api, cli, start):
    api.put("/v1/machines/offspring", json=chain(passing()))
    parent = start(chain(task("machine://offspring")))
    [child] = cli("executions", "list", "--machine", "offspring", "--json").json["items"]
    assert parent in cli("executions", "list", "--machine", "offspring").out
    for flag, value in (("--parent", parent), ("--name", child["name"])):
        [_, row] = cli("executions", "list", flag, value).out.splitlines()
        assert row.split()[:2] == [child["id"], "offspring:1"]
        assert "1 execution matched" in cli("executions", "bulk", "restart", flag, value, "--dry-run").out
    assert parent in cli("executions", "show", child["id"]).out


def test_held_work_is_skipped_in_bulk(api, cli, start, machine):
    ids = [start(PICK | HOLDING, until="held") for _ in range(2)]
    assert "  HELD  " in cli("executions", "failures", "--machine", machine).out
    held = ("--machine", machine, "--held", "--state", "a/b c")
    assert "2 done" in cli("executions", "bulk", "skip", *held, "--arguments", '{"output": 7}').out
    assert [reached(api, id)["output"] for id in ids] == [7, 7]


def test_a_slow_operation_is_cancelled(cli, start, machine):
    for _ in range(3):
        start(chain(wait(600)), until="timer")
    id = cli("executions", "bulk", "pause", "--machine", machine, "--per-second", 0.01, "--detach").out.strip()
    assert "RUNNING" in cli("operations", "show", id).out
    assert cli("operations", "cancel", id).out.startswith("Cancelled.")
    cli("operations", "watch", id, code=1)
    assert id in cli("operations", "list").out
    assert cli("executions", "revive", "--json").json["matched"] >= 2


def test_dead_letters_are_replayed_until_there_are_no_more(cli):
    rounds = [{"replayed": 100, "unreadable": 0, "more": True}, {"replayed": 7, "unreadable": 0, "more": False}]
    with http_service(lambda request: (200, rounds.pop(0))) as slow:
        assert cli("dead-letters", "replay", "--url", slow.url).out == "Replayed 107 dead letters.\n"
    assert cli("dead-letters", "list").out == "There are no dead letters.\n"
    assert cli("dead-letters", "replay").out == "Replayed 0 dead letters.\n"


def test_a_change_is_rehearsed_published_and_taken_back(cli, tmp_path):
    old, new = (saved(tmp_path / f"{n}.json", chain(passing(Result=n))) for n in (1, 2))
    cli("machines", "put", "safe", old, "--if-version", 0)
    assert "nothing to rehearse" in cli("machines", "rehearse", "safe", new, code=2).err
    cli("executions", "start", "safe", "--wait")

    assert "$.output: 1 -> 2" in cli("machines", "rehearse", "safe", new, code=1).out
    cli("machines", "rehearse", "safe", "--version", 1)
    assert "version 1 now" in cli("machines", "put", "safe", new, "--if-version", 0, code=2).err
    cli("machines", "put", "safe", new, "--if-version", 1)
    cli("machines", "alias", "safe", "live", "1=100", "2=0")

    assert cli("executions", "start", "safe:live", "--wait").out == "1\n"
    assert "live: version 1 (100%), version 2 (0%)" in cli("machines", "show", "safe").out
    assert json.loads(cli("machines", "get", "safe", "--version", 1).out) == chain(passing(Result=1))
    assert len(cli("machines", "versions", "safe", "--json").json["items"]) == 2
    cli("machines", "unalias", "safe", "live")
    cli("machines", "delete", "safe")
    assert "safe " not in cli("machines", "list").out


def test_a_rehearsal_by_label_leaves_out_the_children_of_its_executions(api, cli, start, machine):
    api.put("/v1/machines/callee", json=chain(passing()))
    start(chain(task("machine://callee")), {}, "--label", "sku:B2")
    assert "1 execution: 1 the same" in cli("machines", "rehearse", machine, "--version", 1, "--label", "sku:B2").out


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (["executions", "bulk", "stop"], "Say which executions"),
        (["executions", "bulk", "stop", "--machine", ""], "--machine is empty"),
        (["executions", "list", "--since", "yesterday"], "--since takes"),
        (["executions", "list", "--since", "999999d"], "--since takes"),
        (["executions", "list", "--label", "sku"], "NAME:VALUE"),
        (["executions", "list", "--status", "lost"], "status: "),
        (["executions", "show", ".."], "not a name"),
        (["executions", "show", "../machines?x"], "no such route"),
        (["executions", "skip", "id", "State", "--output", "{"], "--output, line 1, column 2: not JSON"),
        (["machines", "alias", "m", "live", "3:90"], "VERSION=PERCENT"),
        (["machines", "put", "m", "missing.json"], "missing.json: No such file"),
        (["machines", "list", "--url", "127.0.0.1:8083"], "--url must be"),
        (["machines", "list", "--url", "http://[1.2]"], "--url must be"),
        (["machines", "list", "--url", "http://127.0.0.1:99999"], "--url must be"),
        (["reviews", "answer", "id"], "Give one of"),
        (["run", "m.json", "--bucket", "shop=~no-such-user/files"], "is not a folder"),
        (["run", "m.json", "--bucket", "shop=" + "x" * 300], "is not a folder"),
        (["keys", "list", "--data", "x" * 300], "no data folder"),
        (["keys", "list", "--stack", ""], "--stack is empty"),
    ],
)
def test_a_bad_call_names_its_cause(cli, command, complaint):
    assert complaint in cli(*command, code=2).err


def test_a_server_that_is_not_there_or_is_not_stepwell(cli):
    with http_service() as other:
        other.health = (200, b"<html>")
        assert "does not answer as Stepwell" in cli("machines", "list", "--url", other.url, code=3).err
        other.health = (307, b"", ("Location", f"{other.url}/elsewhere"))
        assert "answered 307" in cli("machines", "--url", f"{other.url}/$default", "list", code=3).err
        assert "/elsewhere" not in other.probes
    assert "Is `stepwell serve` running?" in cli("machines", "list", "--url", other.url, code=3).err


def test_the_key_comes_from_the_environment_and_is_never_printed(cli, tmp_path, monkeypatch):
    key = stepwell("keys", "create", "--role", "viewer", "--data", tmp_path).stdout
    with server(tmp_path, "--public-url", "http://127.0.0.1:9") as guarded:
        monkeypatch.setenv("STEPWELL_URL", str(guarded.base_url))
        assert "wants a key in STEPWELL_KEY" in cli("machines", "list", code=2).err
        for wrong in ("guess-1234", "guess-1234\r\nX: y"):
            monkeypatch.setenv("STEPWELL_KEY", wrong)
            assert "guess" not in cli("machines", "list", code=2).err
        monkeypatch.setenv("STEPWELL_KEY", key)
        assert cli("machines", "list").out == "There are no machines.\n"
        assert "admin" in cli("machines", "delete", "m", code=2).err


@pytest.mark.parametrize(("command", "unwanted"), [("run", "stepwell.cli.clients"), ("executions", "stepwell.kernel")])
def test_a_command_does_not_load_what_only_others_need(command, unwanted):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from stepwell.cli import main; main()"
    loaded = subprocess.run([sys.executable, "-c", script, command, "--help"], capture_output=True, text=True).stdout
    assert "stepwell.cli.app" in loaded.split()
    assert unwanted not in loaded.split()


def test_a_read_is_tried_again_when_its_connection_is_lost(cli):
    class Flaky(list):
        def append(self, path):
            super().append(path)
            server.health = (200, {"items": [], "next": None}) if len(self) > 1 else None

    with http_service() as server:
        server.probes = Flaky()
        cli("machines", "list", "--url", server.url)
    assert len(server.probes) == 2
