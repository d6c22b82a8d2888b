"""The demo passes when all is well, stops what it starts, and fails when any account of the run is wrong."""

import asyncio
import copy
import math
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scripts import postgres
from scripts.catalogue_demo import app, checks, client, repeats, revisions
from scripts.catalogue_demo.deployments import FILE, local_server
from scripts.catalogue_demo.expected import GOVERNANCE, PROCESSING
from scripts.catalogue_demo.outage import Outage
from scripts.catalogue_demo.run import run_catalogue
from statemachines.stand_ins import catalogue

ROOT = Path(__file__).parents[2]
DEMO = [sys.executable, "-m", "scripts.catalogue_demo"]


def test_the_demo_reports_a_checked_run():
    result = subprocess.run([ROOT / "scripts/demo", "--products", "20"], capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "20/20" in result.stderr
    for figure in ("26 by file", "26 by Kafka", "listed, 1 rejected", "answered by callback, 1 timed out"):
        assert figure in result.stdout
    assert re.search(r"Revised SKUs +2 ", result.stdout)
    # How many of the older revisions run, and so retry or are reviewed, depends on timing.
    assert re.search(r" [1-9]\d* retries", result.stdout)
    assert re.search(r" [3-6] answered", result.stdout)
    assert result.stdout.count("✓") == len(checks.CHECKS) + 3
    assert re.search(r"Search entries +64 ", result.stdout)
    assert re.search(r"Recovery +50 +succeeded", result.stdout)


def test_setting_up_again_leaves_the_installed_command_alone():
    """The demo sets up first, while a server or other tests may be using the same environment."""

    def set_up():
        subprocess.run([ROOT / "scripts/setup"], check=True)
        return (ROOT / ".venv/bin/stepwell").stat().st_ctime_ns

    assert set_up() == set_up()


@pytest.mark.slow
@pytest.mark.skipif(postgres.programs() is None, reason=postgres.MISSING)
def test_the_demo_on_postgres_outlasts_the_kill_of_a_process():
    result = subprocess.run([*DEMO, "--postgres", "--products", "30"], cwd=ROOT, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("✓") == len(checks.CHECKS) + 3
    assert re.search(r"SIGKILL +10 +products", result.stdout)
    assert re.search(r"Repeated +\d+", result.stdout)


def test_a_missing_postgres_is_explained(monkeypatch):
    monkeypatch.setattr(postgres, "programs", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    result = CliRunner().invoke(app.app, ["--postgres"])

    assert (result.exit_code, result.output) == (1, f"The demo failed. {postgres.MISSING}\n")


def test_the_demo_imports_no_driver():
    program = "import sys, scripts.catalogue_demo.app; sys.exit('asyncpg' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_a_stack_that_cannot_be_built_is_explained(tmp_path):
    no_tools = os.environ | {"PATH": str(tmp_path)}
    result = subprocess.run([*DEMO, "--stack"], cwd=ROOT, env=no_tools, capture_output=True, text=True)

    assert result.returncode == 1
    assert result.stderr == "The demo failed. SAM builds the layer with `make`, which is not installed.\n"


@pytest.mark.slow
def test_a_workflow_that_gives_a_wrong_output_fails_the_demo(tmp_path, monkeypatch):
    for machine in (PROCESSING, GOVERNANCE):
        source = (client.DEFINITIONS / f"{machine}.yaml").read_bytes()
        (tmp_path / f"{machine}.yaml").write_bytes(source.replace(b"status: listed", b"status: lost"))
    shutil.copy(client.DEFINITIONS / "product-search.yaml", tmp_path)
    monkeypatch.setattr(client, "DEFINITIONS", tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    result = CliRunner().invoke(app.app, ["--products", "1"], env={"COLUMNS": "200"})

    assert result.exit_code == 1
    assert "of SKU-00001 (revision 4) has status = 'lost', and should have status = 'listed'" in result.stdout


def run_from_a_file(count):
    """Kafka would add the seconds that a consumer takes to join its group."""
    products = list(catalogue.products(count, catalogue.DEFAULT_SEED))
    with local_server() as deployment:
        deployment = replace(deployment, entrances=[FILE])
        return asyncio.run(run_catalogue(deployment, products, catalogue.DEFAULT_SEED, on_product=lambda: None))


@pytest.mark.slow
def test_without_concurrency_the_updates_race_and_the_demo_says_so(tmp_path, monkeypatch):
    for machine in (PROCESSING, GOVERNANCE):
        source = (client.DEFINITIONS / f"{machine}.yaml").read_text()
        (tmp_path / f"{machine}.yaml").write_text(re.sub(r"Concurrency:\n(  .*\n)+", "", source, count=1))
    monkeypatch.setattr(client, "DEFINITIONS", tmp_path)

    run = run_from_a_file(1)

    # They are sent out of order, so they go backwards even if they happen not to overlap.
    sent = [job.revision for job in run.jobs]
    assert sent != sorted(sent)
    found = checks.mismatches(run)
    races = "\n".join(found["No two executions of one SKU overlapped, and none ran after a newer one"])
    for machine in (PROCESSING, GOVERNANCE):
        assert re.search(rf"{machine} of SKU-00001 \(revision \d\) (began while|ran after) revision", races)
    assert not found["Every output equals the same work done in plain Python"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interrupted_demo_leaves_nothing_behind(tmp_path, number):
    environment = os.environ | {"TMPDIR": str(tmp_path), "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}
    heed = partial(signal.signal, number, signal.SIG_DFL)  # A shell has its background jobs ignore SIGINT.
    with subprocess.Popen(DEMO, cwd=ROOT, env=environment, stderr=subprocess.PIPE, preexec_fn=heed) as demo:
        shown = b""
        while b"Products" not in shown:  # The progress bar appears once the server is up.
            chunk = demo.stderr.read1()
            assert chunk, shown
            shown += chunk
        assert processes_naming(tmp_path)
        demo.send_signal(number)
        shown += demo.stderr.read()

    assert demo.returncode == 130
    assert b"Traceback" not in shown
    assert not processes_naming(tmp_path)
    assert not list(tmp_path.iterdir())


def processes_naming(folder):
    commands = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return [command for command in commands.splitlines() if str(folder) in command]


@pytest.fixture(scope="module")
def sound_run():
    run = run_from_a_file(20)
    assert not any(checks.mismatches(run).values())
    return run


def job_of(run, machine, revision):
    return next(job for job in run.jobs if (job.machine, job.sku, job.revision) == (machine, "SKU-00001", revision))


def fail_an_execution(run):
    job_of(run, GOVERNANCE, 4).execution |= {"status": "FAILED", "error": "Broken", "cause": "badly", "output": None}


def drop_a_null_field(run):
    del next(job for job in run.jobs if job.output.get("brand", "") is None).output["brand"]


def lose_a_record(run):
    run.records.popitem()


def alter_a_record(run):
    next(iter(run.records.values()))["sku"] = "another"


def write_a_record_twice(run):
    run.records[0, 999] = next(iter(run.records.values()))


def skip_a_call(run):
    run.calls.remove(next(call for call in run.calls if call.path == "/category"))


def repeat_a_call(run):
    run.calls.append(next(call for call in run.calls if call.path == "/category"))


def change_the_key_of_a_retry(run):
    place = next(place for place, call in enumerate(run.calls) if call.attempt == 2)
    run.calls[place] = run.calls[place]._replace(idempotency_key="fresh")


def forget_the_histories(run):
    for job in run.jobs:
        job.history.clear()


def overrule_the_reviewer(run):
    run.verdicts.update(dict.fromkeys(run.verdicts, "escalated"))


def supersede_the_newest(run):
    job_of(run, PROCESSING, 4).execution |= {"status": "ABORTED", "error": "Stepwell.Superseded", "output": None}


def audit_an_old_revision(run, at):
    call = next(call for call in run.calls if call.path.startswith("/units/"))
    run.calls.append(call._replace(request=job_of(run, GOVERNANCE, 1).product, trace="old", at=at))


def audit_an_old_revision_last(run):
    run.calls[:] = [call for call in run.calls if call.request != job_of(run, GOVERNANCE, 1).product]
    audit_an_old_revision(run, at=math.inf)


def audit_an_old_revision_throughout(run):
    audit_an_old_revision(run, at=0)
    audit_an_old_revision(run, at=math.inf)


def publish_another_record(run, **changes):
    last = next(each for each in reversed(run.topic) if each.value["sku"] == "SKU-00001")
    run.topic.append(last._replace(offset=999, trace="old", **changes))


def publish_to_another_partition(run):
    publish_another_record(run, partition=99)


def misplace_the_records(run):
    run.topic[:] = [each._replace(partition=99) for each in run.topic]


@pytest.mark.parametrize(
    ("spoil", "check", "complaint"),
    [
        (fail_an_execution, checks.outputs, "audit-governance of SKU-00001 (revision 4) ended as FAILED: Broken"),
        (drop_a_null_field, checks.outputs, "has no brand, and should have brand = None"),
        (lose_a_record, checks.records, "where Kafka has None"),
        (alter_a_record, checks.records, "where Kafka has {'sku': 'another'"),
        (write_a_record_twice, checks.records, "No execution wrote the record at offset 999 of partition 0"),
        (skip_a_call, checks.calls, "times, and should have"),
        (repeat_a_call, checks.calls, "2 times, and should have 1"),
        (change_the_key_of_a_retry, checks.retries, "The idempotency key fresh came with the attempts [2]"),
        (forget_the_histories, checks.retries, "shows the failures [], and should show ['States.Http.StatusCode."),
        (forget_the_histories, checks.reviews, "was decided by timeout, and its history shows 0 timeouts"),
        (overrule_the_reviewer, checks.reviews, "and the reviewer gave escalated"),
        (supersede_the_newest, checks.outputs, "(revision 4) ended as ABORTED: Stepwell.Superseded"),
        (audit_an_old_revision_last, revisions.turns, "SKU-00001 (revision 1) ran after revision 4"),
        (audit_an_old_revision_throughout, revisions.turns, "(revision 4) began while revision 1 was at work"),
        (misplace_the_records, revisions.turns, "Nothing was seen of product-processing of SKU-00001"),
        (audit_an_old_revision_last, revisions.newest, "and is audit-governance of SKU-00001 (revision 1)"),
        (publish_another_record, revisions.newest, "last record of SKU-00001 should be from revision 4"),
        (publish_to_another_partition, revisions.newest, "The records of SKU-00001 are in 2 partitions"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_check_names_what_is_wrong(sound_run, spoil, check, complaint):
    run = copy.deepcopy(sound_run)
    spoil(run)
    assert complaint in "\n".join(check(run))
    assert any(checks.mismatches(run).values())


def repeat_a_record(run):
    place = next(iter(run.records))
    run.records[0, 999], run.record_keys[0, 999] = run.records[place], run.record_keys[place]


def repeat_a_record_under_a_new_key(run):
    repeat_a_record(run)
    run.record_keys[0, 999] = b"fresh"


def repeat_a_record_with_a_change(run):
    repeat_a_record(run)
    run.records[0, 999] = run.records[0, 999] | {"sku": "another"}


def repeat_a_call_under_a_new_key(run):
    repeat_a_call(run)
    run.calls[-1] = run.calls[-1]._replace(idempotency_key="fresh")


@pytest.mark.parametrize(
    ("spoil", "killed_after", "allowed"),
    [
        (repeat_a_call, 1, (1, 0)),
        (repeat_a_record, 1, (0, 1)),
        (repeat_a_call, None, (0, 0)),
        (repeat_a_record, None, (0, 0)),
        (repeat_a_call_under_a_new_key, 1, (0, 0)),
        (repeat_a_record_under_a_new_key, 1, (0, 0)),
        (repeat_a_record_with_a_change, 1, (0, 0)),
    ],
)
def test_only_a_kill_allows_a_repeat_and_only_under_the_same_key(sound_run, spoil, killed_after, allowed):
    run = replace(copy.deepcopy(sound_run), killed_after=killed_after)
    spoil(run)
    run, repeated = repeats.set_aside(run)
    assert repeated == allowed
    assert any(checks.mismatches(run).values()) != any(allowed)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"executions": [{"name": "A", "status": "FAILED", "error": "Down"}]}, "A ended as FAILED: Down"),
        ({"served": ["A", "A"]}, "The service did the work for ['A', 'A']"),
        ({"trials": 9}, "9 calls passed"),
        ({"breaker_after": "open"}, "The breaker is open"),
    ],
)
def test_an_outage_that_went_wrong_is_named(change, complaint):
    sound = Outage([{"name": "A", "status": "SUCCEEDED"}], ["A"], 1, 2, 2.0, 3.0, 1.0, "closed")
    assert not list(sound.mismatches())
    assert complaint in "".join(sound._replace(**change).mismatches())
