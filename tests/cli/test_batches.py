"""`stepwell executions start --inputs`, against a real server."""

import gzip
import json
import tracemalloc
from contextlib import closing

import pytest

from stepwell.cli.clients import batches
from stepwell.cli.clients.rest import Api
from stepwell.cli.errors import Unavailable
from stepwell.cli.inputs.checks import Checks, Naming
from stepwell.cli.inputs.flags import Reading
from stepwell.cli.inputs.rows import Rows
from tests.cli.test_clients import cli, machine  # noqa: F401 (fixtures)
from tests.support.asl import chain, each, fail, passing, task
from tests.support.command import finished, saved, server

# ruff: noqa: F811 (fixtures)

KEYED = {"Concurrency": {"Key.$": "$.sku", "Version.$": "$.rev"}}
PICKY = chain(
    Pick={"Type": "Choice", "Choices": [{"Variable": "$", "NumericEquals": 0, "Next": "No"}], "Default": "Yes"},
    Yes={"Type": "Succeed"},
    No=fail(),
)
TEA = [{"sku": "A1", "title": "茶; 壶"}, {"sku": "B2", "title": "cup"}]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with server(tmp_path_factory.mktemp("data"), STEPWELL_MAX_PAYLOAD_BYTES="700000") as client:
        yield client


@pytest.fixture
def load(api, cli, machine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    api.put(f"/v1/machines/{machine}", json=chain(passing())).raise_for_status()

    def load(content, *flags, file="rows.jsonl", definition=None, code=0, to=machine):
        if definition:
            api.put(f"/v1/machines/{machine}", json=definition).raise_for_status()
        content = "\n".join(map(json.dumps, content)) if isinstance(content, list) else content
        (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("executions", "start", to, "--inputs", file, *flags, code=code)

    return load


@pytest.fixture
def started(api, machine):
    def started():
        found = api.get("/v1/executions", params={"machine": machine, "limit": 1000}).json()["items"]
        return {each["name"]: api.get(f"/v1/executions/{each['id']}").json() for each in found}

    return started


@pytest.fixture
def between(monkeypatch):
    """Puts a function of the items, and of what sends them, between the command and the server. Two go at a time."""
    send, requests = Api.send, batches._requests
    monkeypatch.setattr(batches, "_PAUSES_SECONDS", (0, 0))
    monkeypatch.setattr(batches, "_requests", lambda items, _: requests(items, 2))

    def between(relay):
        def relayed(api, method, route, body):
            return {
                "items": relay(json.loads(body)["items"], lambda it: send(api, method, route, {"items": it})["items"])
            }

        monkeypatch.setattr(Api, "send", relayed if relay else send)

    return between


def test_the_same_rows_are_one_batch_however_they_are_saved_and_other_rows_are_another(load, started):
    first = load(TEA, "--json", "--label", "shop:7").json
    table = 'sku;title\r\nA1;"茶; 壶"\r\n\r\nB2;cup\r\n'
    for content, file, flags in [
        (table, "rows.CSV", ()),
        (table.encode("utf-16"), "rows.csv", ()),
        (gzip.compress(table.encode("gb18030")), "rows.csv.gz", ("--encoding", "gb18030")),
        (f"Prices\n{table}", "rows", ("--delimiter", ";", "--skip-rows", 1)),
        (json.dumps(TEA, indent=2), "rows.json", ()),
        (TEA, "rows.json", ()),
    ]:
        assert load(content, "--json", *flags, file=file).json == first | {"started": 0, "existing": 2}
    batch = first["batch"]
    labels = {"shop": "7", "batch": batch}
    found = {name: (each["input"], each["labels"]) for name, each in started().items()}
    assert found == {f"{batch}-1": (TEA[0], labels), f"{batch}-2": (TEA[1], labels)}
    assert "has 3 rows: 3 started." in load([*TEA, {}]).out
    assert "has 2 rows: 2 started." in load([[1], [2]], file="rows.json").out


def test_a_row_that_conflicts_with_an_earlier_load_fails_alone(load, started):
    load(TEA, "--batch", "may", "--name-from", "sku")
    done = load([{"sku": 7}, TEA[0], {"sku": "B2"}], "--batch", "may", "--name-from", "sku", code=1)
    assert done.out == "The batch may has 3 rows: 1 started, 1 started before, 1 refused.\n"
    assert "rows.jsonl, line 3: " in done.err
    assert started().keys() == {"may-7", "may-A1", "may-B2"}
    load([{"sku": "x-1"}], "--batch", "may", "--name-from", "sku")
    assert "not of this batch" in load([{"sku": "x-1"}], "--batch", "may-x", code=1).err


def test_a_bad_row_names_its_line_and_nothing_has_started(load, started):
    good = '{"sku": "A1", "rev": 1, "id": 1}\n\n'
    load("", definition=chain(passing()) | KEYED | {"Labels": {"note.$": "$.note"}})
    for row, cause in [
        ({"id": 2, "rev": 1}, "takes its Key from"),
        ({"id": 2, "sku": 1.5, "rev": 1}, "takes its Key from"),
        ({"id": 2, "sku": "A1", "rev": "new"}, "takes its Version from"),
        ({"id": 2, "sku": "A1", "rev": 1, "note": "x" * 300}, "The label note has 300 characters"),
        ({"Id": 2}, 'which this row lacks; did you mean "Id"?'),
        ({"id": None}, "must be a string or an integer"),
        ({"id": "a b"}, "a name cannot hold ' '"),
        ({"id": "x" * 68}, "must have 1 to 67 characters"),
        ({"id": "1", "sku": "B2", "rev": 1}, "as on line 1"),
        ([], "is not an object"),
        ("x" * 700_000, "the limit is 700,000"),
        (json.loads("[" * 198 + "]" * 198), "nested more than 197"),
    ]:
        refused = load(good + json.dumps(row), "--name-from", "id", code=2).err
        assert ("rows.jsonl, line 3: " in refused, cause in refused) == (True, True), refused
    assert "rows.csv, line 4: " in load('sku,rev\n"A\n1",1\nB2,\n', file="rows.csv", code=2).err
    assert "rows.json, line 3: " in load(f"[\n{good.strip()},\n{{}}]", file="rows.json", code=2).err
    assert started() == {}


def test_a_refusal_names_the_flag_that_settles_it(load, started):
    for content, flags, cause in [
        ("sku\n茶".encode("gbk"), (), "line 2: it is not UTF-8 text; set --encoding to"),
        ("a,b;c\n1,2;3", (), "set --delimiter to"),
        ("Prices\na;b\n1;2", (), "set --skip-rows to"),
        ("a,b\n1,2,3", (), "set --extra-fields to drop"),
        ("a,b\nC:\\x,\\\\y", (), "set --escape to"),
        (gzip.compress(b"a\n1")[:-3], (), "gzip data is cut short"),
        ("a", ("--encoding", "klingon"), "--encoding takes"),
        ("a", ("--delimiter", ":"), "--delimiter takes comma, semicolon"),
        ("a", ("--format", "jsonl", "--delimiter", ","), "--delimiter is for CSV"),
        ("a", ("--batch", "a b"), "--batch cannot hold"),
        ("a", ("--batch", ""), "--batch must have"),
        ("a", ("--label", "batch:x"), "set by --batch"),
        ("a", ("--breakpoint", "Nope"), "no state named 'Nope'"),
        ("a\n1", ("--name-from", "\udcff"), "is not UTF-8 text"),
        ("a", ("--name", "x"), "--name is for one"),
    ]:
        assert cause in load(content, *flags, file="rows.csv", code=2).err
    assert "give --format csv" in load("a,b\n1,2", file="rows.txt", code=2).err
    assert started() == {}


def test_backslashes_that_are_taken_for_escapes_are_reported(load, started):
    content = "sku,p\nA,\\\\nas"
    said = load(content, "--batch", "a", file="rows.csv").err
    assert "rows.csv, line 2: warning: backslashes were read as escapes" in said
    assert "--escape none" in said
    assert "warning" not in load(content, "--batch", "b", "--escape", "none", file="rows.csv").err
    assert "warning" not in load(content, "--batch", "c", "--escape", "aws", file="rows.csv").err
    assert "warning" not in load("p\nC:\\dir", "--batch", "d", file="rows.csv").err
    found = {name: each["input"]["p"] for name, each in started().items()}
    assert found == {"a-1": r"\nas", "b-1": r"\\nas", "c-1": r"\nas", "d-1": r"C:\dir"}
    assert "line 2: one backslash here" in load('p\n"C:\\dir\\"', file="rows.csv", code=2).err


def test_a_second_header_is_refused_and_a_file_with_no_rows_is_reported(load, started):
    for header in ("sku,p", '\ufeff"sku","p"', "p,sku"):
        assert "line 3: it repeats the header" in load(f"sku,p\nA,1\n{header}\nB,2", file="rows.csv", code=2).err
    for content in ("", "sku,p\n"):
        assert "rows.csv: warning: it has no rows" in load(content, "--wait", file="rows.csv").err
    assert started() == {}
    assert "1 started" in load("sku,p\nsku,1", file="rows.csv").out


def test_rows_are_checked_against_each_version_that_they_may_get(api, load, machine):
    load("", definition=chain(passing()) | KEYED)
    load("", definition=chain(passing()))
    routes = [{"version": 1, "weight": 99}, {"version": 2, "weight": 1}]
    api.put(f"/v1/machines/{machine}/aliases/live", json={"routes": routes}).raise_for_status()
    for qualifier, code in (("live", 2), ("2", 2), ("1", 0), ("absent", 2)):
        load([{}], to=f"{machine}:{qualifier}", code=code)


def test_nothing_overtakes_a_row_that_must_be_sent_again(load, between):
    acknowledged, tries = [], iter(["429", "503", "ok", "lost", "ok", "ok"])

    def relay(items, send):
        if (fate := next(tries)) == "429":
            raise Unavailable("It is busy.")
        taken = items[:1] if fate == "503" else items
        acknowledged.extend(item["input"] for item in taken)
        results = send(taken) + [{"status": 503, "detail": "Not tried."}] * (len(items) - len(taken))
        if fate == "lost":
            raise Unavailable("No answer.")
        return results

    between(relay)
    assert "3 started, 2 started before." in load([1, 2, 3, 4, 5]).out
    assert acknowledged == [1, 2, 3, 4, 3, 4, 5]


def test_a_rerun_starts_only_what_is_missing(load, between, started):
    between(lambda items, send: send(items) if items[0]["input"] == 1 else [{"status": 503, "detail": "Full."}] * 2)
    assert "At least 2 of the 4 rows" in load([1, 2, 3, 4], code=3).err
    between(None)
    assert "2 started, 2 started before." in load([1, 2, 3, 4]).out
    assert sorted(each["input"] for each in started().values()) == [1, 2, 3, 4]


def test_large_rows_go_in_requests_that_fit(load):
    assert "13 started" in load([f"{n}{'x' * 690_000}" for n in range(13)]).out


def test_a_file_that_changes_is_noticed(load, between, started, tmp_path, monkeypatch):
    def change(result):
        saved(tmp_path / "rows.jsonl", "7\n8\n9\n10")
        return result

    with monkeypatch.context() as patches:
        check = Checks.of
        patches.setattr(Checks, "of", lambda *arguments: change(check(*arguments)))
        assert "changed while it was being read" in load([1, 2, 3], code=2).err
    between(lambda items, send: change(send(items)))
    assert "has changed since it was checked" in load([1, 2, 3], code=1).err
    assert sorted(each["input"] for each in started().values()) == [1, 2, 3]


@pytest.mark.parametrize("is_countable", [True, False])
def test_a_batch_is_followed_to_its_end_and_counted_without_its_children(api, load, cli, monkeypatch, is_countable):
    api.put("/v1/machines/picky", json=PICKY).raise_for_status()
    parent = chain(task("machine://picky"))
    batch, get = f"count-{is_countable}", Api.get
    with monkeypatch.context() as patches:
        if not is_countable:  # As the stack answers for a very large one.
            rough = {"running": 0, "failed": 0, "total": 1, "succeeded": 1, "exact": False}
            patches.setattr(
                Api, "get", lambda api, to, **query: get(api, to, **query) | (rough if "counts" in to else {})
            )
        done = load([n % 10 for n in range(20)], "--wait", "--batch", batch, definition=parent, code=1)
    assert done.out == f"The batch {batch} has 20 rows: 20 started.\n18 of 20 succeeded; 2 failed.\n"
    assert cli("executions", "count", "--label", f"batch:{batch}").out == "18 of 20 succeeded; 2 failed.\n"
    cli("executions", "count", "--machine", "misspelt", code=2)


def test_the_superseded_are_no_failure(load, cli, machine, started):
    rows = [{"sku": "A1", "rev": revision} for revision in (3, 1, 2)]
    assert "1 of 3 succeeded; 2 superseded." in load(rows, "--wait", definition=chain(passing()) | KEYED).out
    assert "Superseded" in cli("executions", "start", machine, "--input", json.dumps(rows[1]), "--wait").err
    cli("executions", "watch", next(each["id"] for each in started().values() if each["status"] == "ABORTED"))


def test_a_map_shows_how_far_it_got(api, cli, machine):
    api.put(f"/v1/machines/{machine}", json=chain(Each=each(PICKY, ToleratedFailureCount=1)))
    id = finished(api, cli("executions", "start", machine, "--input", "[1, 0, 2]").out.strip())["id"]
    assert "Each: 2 of 3 items succeeded; 1 failed.\n" in cli("executions", "show", id).out


def test_lines_are_counted_across_a_long_file_in_memory_that_does_not_grow(tmp_path):
    def peak(count):
        path = saved(tmp_path / "rows.jsonl", "".join(f'{{"id": {n}, "t": "{"x" * 500}"}}\r\n\n' for n in range(count)))
        tracemalloc.start()
        try:
            with closing(Rows(path, Reading(), Checks("m", [], 1000, Naming("b-", "id", {})))) as rows:
                assert sum(row.line == 2 * int(row.name) + 1 for row in rows) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(8000) < 1.2 * peak(1000)
