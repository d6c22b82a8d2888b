import pytest

from stepwell.core.effects import ReportToJoin, SetTimer
from stepwell.core.entries import Sleeping, Why
from stepwell.core.payloads import Payload, digest
from tests.core.strands import PASS, ROOT_END, SUCCEEDED, T0, chain, failed, start


@pytest.mark.parametrize(
    ("state", "output"),
    [
        (PASS, {"a": 1}),
        (PASS | {"Result": 2, "ResultPath": "$.b"}, {"a": 1, "b": 2}),
        (PASS | {"Parameters": {"b.$": "$.a"}}, {"b": 1}),
        (PASS | {"QueryLanguage": "JSONata", "Output": "{% $states.input.a + 1 %}"}, 2),
        ({"Type": "Succeed", "OutputPath": "$.a"}, 1),
    ],
)
def test_the_last_output_is_the_strands(state, output):
    strand = start(chain(A=state), {"a": 1})
    assert (strand.wait, strand.data, strand.entry.visit, strand.effects) == (SUCCEEDED, output, None, ROOT_END)


def test_states_that_wait_for_nothing_share_an_entry():
    entry = start(chain(A=PASS | {"Assign": {"x": 7}}, B=PASS | {"Parameters": {"y.$": "$x"}})).entry
    assert (entry.seq, entry.passed, entry.transitions) == (1, ("A", "B"), 2)
    assert (entry.data, entry.variables) == (Payload({"y": 7}), Payload({"x": 7}))


def test_a_loop_yields_after_250_states():
    strand = start(chain(A=PASS | {"Next": "A"}))
    assert (strand.wait, strand.effects) == (Sleeping(Why.YIELDED, T0), [SetTimer(T0, Why.YIELDED)])
    assert (len(strand.entry.passed), strand.due().entry.transitions) == (250, 501)


def test_an_output_over_8_kib_becomes_a_blob():
    strand, content = start(chain(A=PASS | {"Result": "x" * 8191})), b'"%s"' % (b"x" * 8191)
    assert strand.entry.data == Payload(blob=digest(content), size=8193)
    assert strand.last.blobs == {digest(content): content}


def test_an_output_over_the_limit_fails_and_leaves_the_input():
    strand = start(chain(A=PASS | {"Result": "x" * 9}), max_bytes=10)
    cause = "The output of A is 11 bytes of JSON, and the limit is 10."
    assert (strand.wait, strand.data) == (failed("States.DataLimitExceeded", cause), {})


@pytest.mark.parametrize(
    ("expression", "input", "cause"),
    [
        ("States.MathAdd($, $)", 10**4300 - 1, "4300 characters"),
        ("States.MathAdd($, $)", 1 - 10**4299, "4300 characters"),
        ("{% -$states.input %}", 10**4299, "4300 characters"),
        ("{% $formatNumber(5, $states.input, {'zero-digit': $states.input}) %}", "\ud7ff", "zero-digit"),
    ],
    ids=["sum", "negative sum", "negation", "digits"],
)
def test_a_value_that_could_not_be_stored_and_read_back_fails_the_state(expression, input, cause):
    in_jsonata = {"QueryLanguage": "JSONata", "Output": expression}
    fields = in_jsonata if expression.startswith("{%") else {"Parameters": {"value.$": expression}}
    assert cause in start(chain(A=PASS | fields), input).wait.failure.cause


@pytest.mark.parametrize(
    ("fields", "end"),
    [({}, failed(None)), ({"Error": "E", "Cause": "why"}, failed("E", "why")), ({"ErrorPath": "$.e"}, failed("Mine"))],
)
def test_fail_ends_with_its_error(fields, end):
    strand = start(chain(A={"Type": "Fail"} | fields), {"e": "Mine"})
    assert (strand.wait, strand.entry.visit.state, strand.effects) == (end, "A", ROOT_END)


@pytest.mark.parametrize(("kind", "has_failed"), [("Succeed", False), ("Fail", True)])
def test_a_child_only_reports_its_end(kind, has_failed):
    strand = start(chain(A={"Type": kind}), as_child=True)
    assert (strand.effects, strand.lasting_effects) == ([ReportToJoin(has_failed)], [])
