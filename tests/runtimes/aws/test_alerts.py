"""Alerts through the real handlers, each held to its role."""

import pytest

from stepwell.adapters.system import SystemClock
from stepwell.ports.queue import MAX_RECEIVES
from stepwell.runtimes.aws.attributes import as_attributes
from stepwell.runtimes.aws.copies import Past
from tests.runtimes.aws.template import FUNCTIONS, Template
from tests.support.asl import chain, fail, task
from tests.support.webhooks import SECRET, is_signed


@pytest.fixture
def next_minute(deployment, monkeypatch):
    """The clock moves on, and the sweep stands in for the delayed messages, which SQS still holds back."""

    def move_on():
        now = SystemClock.now
        monkeypatch.setattr(SystemClock, "now", lambda clock: now(clock) + 61_000)
        deployment.invoke("timer", {})
        deployment.settle()

    return move_on


def put(deployment, service, *events, **fields):
    alert = {"events": events, "url": service.task("/hook")["Resource"], **fields}
    assert deployment.request("PUT", "/v1/alerts/ops", alert)[0] == 200


def test_failures_and_overdue_reviews_are_told_by_a_lanes_worker(deployment, service, next_minute):
    put(deployment, service, "failed", "review_overdue", "backlog", after_seconds=1, secret=SECRET)
    deployment.publish("m", chain(fail()))
    deployment.publish("r", chain(task("review://brand")))
    for machine in ("m", "m", "r"):
        deployment.start(machine, {})
    assert deployment.request("POST", "/v1/alerts/ops/test")[0] == 202
    deployment.settle()
    next_minute()
    next_minute()
    told = [request.input["event"] for request in service.requests for _ in range(request.input["count"] or 1)]
    assert sorted(told) == ["failed", "failed", "review_overdue", "test"]
    assert all(is_signed(request.headers, request.input) for request in service.requests)


@pytest.mark.parametrize(("function", "queue"), [("trigger", "TriggerQueue"), ("advance", "AdvanceQueue")])
def test_a_message_that_has_had_its_tries_is_told(deployment, service, next_minute, function, queue):
    put(deployment, service, "dead_letter")
    past = as_attributes(Past(earlier_receives=MAX_RECEIVES - 1, failures=MAX_RECEIVES - 1).attributes)
    account = deployment.account
    account.sqs.send_message(QueueUrl=account.urls[queue], MessageBody="{", MessageAttributes=past)
    deployment.deliver(function)
    next_minute()
    assert [(request.input["event"], request.input["count"]) for request in service.requests] == [("dead_letter", 1)]


def test_only_a_lanes_worker_may_read_the_secret_that_signs_notices():
    secret = "arn:aws:secretsmanager:us-east-1:000000000000:secret:notices-AbCdEf"
    template = Template(NoticeSecret=secret)
    readers = [name for name in FUNCTIONS if any(each["Resource"] == secret for each in template.statements(name))]
    assert (readers, template.function("dispatch")["Environment"]["Variables"]["STEPWELL_NOTICE_SECRET"]) == (
        ["dispatch"],
        secret,
    )
