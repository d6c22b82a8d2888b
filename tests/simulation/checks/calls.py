"""What services, reviewers and activities' workers saw. A redrive, a Retry or a repair excuses little here."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import inf

from stepwell.core.events import Deferred, Repaired
from stepwell.language.lanes import DEFAULT_LANE
from tests.simulation.checks.executions import child_retries, is_undisturbed
from tests.simulation.plans import POLICIES, Fan, Polled, Task
from tests.simulation.virtual_time import EPOCH_MS

# How long after it was no longer wanted a call may still begin, from a worker that had looked just before.
_GRACE_SECONDS = 2


def check(run):
    """Returns a tally of what was seen."""
    tally = Counter()
    _keys_belong_to_one_task_and_input(run.services.calls)
    _calls_came_through_their_lanes(run)
    for client in filter(lambda client: client.ending, run.clients.all):
        calls = [call for call in run.services.calls if call.data.sku == client.sku]
        skipped = _first_skip_that_a_copy_may_have_passed(run, client)
        _work_kept_its_key([call for call in calls if call.at < skipped])
        _work_was_done_by_one_execution(run, client, calls)
        _definite_failures_got_new_keys(run, client, calls)
        _urls_belong_to_attempts(calls)
        # Under this checkpoint a stop can come before the leaving is committed, and a redrive then goes back in.
        redriven = client.stopped[1] if run.options.get("Checkpoint") == "wait" else inf
        _branches_ceased([call for call in calls if call.at < redriven])
        _branches_ceased([call for call in calls if call.at >= redriven])
        _calls_ceased_at_the_stop(client, calls)
        _workers_were_told_the_truth(run, client)
        if run.is_faultless and is_undisturbed(run, client):
            for call in calls:
                assert call.in_flight <= call.place.width, f"{call.task} was called past its Map's MaxConcurrency"
        spans = _grouped((call for call in calls if call.attempt == 1), lambda call: call.key).values()
        tally["kept key"] += sum(len({call.span for call in firsts}) > 1 for firsts in spans)
    return tally + _first_answer_won(run) + Counter(late=len(run.workers.late))


def _grouped(calls, key):
    groups = defaultdict(list)
    for call in calls:
        groups[key(call)].append(call)
    return groups


def _keys_belong_to_one_task_and_input(calls):
    for group in _grouped(calls, lambda call: call.key).values():
        assert len({(call.task, call.data.exact) for call in group}) == 1, (
            f"promise 2: two visits to {group[0].task} shared an idempotency key"
        )


def _first_skip_that_a_copy_may_have_passed(run, client):
    """One copy of a call put it off, and nothing that is committed tells of the other, which ran on."""
    if run.options.get("Checkpoint") != "wait" or not run.world.dice.thrown["duplicate"]:
        return inf
    skips = (
        (after.at - EPOCH_MS) / 1000
        for entries in run.journals_of(client.ending.record).values()
        for before, after in pairwise(entries)
        if isinstance(before.event, Deferred) and isinstance(after.event, Repaired)
        if after.event.repair.kind == "skip"
    )
    return min(skips, default=inf)


def _work_kept_its_key(calls):
    """Once a call has or may have taken effect, the same work never comes under a key that is new."""
    for group in _grouped(calls, lambda call: (call.task, call.data.exact, call.maker)).values():
        known, effective = set(), None
        for call in group:
            if effective and call.key != effective.key:
                assert call.key in known and call.outcome == "failed", (  # noqa: PT018 (a late copy of a failure)
                    f"promise 2: {call.task} had a second idempotency key, after a call that was {effective.outcome}"
                )
            known.add(call.key)
            effective = effective or (call if call.outcome in ("succeeded", "unknown") else None)
        if not isinstance(group[0].place.piece, Polled):
            for attempts in _grouped(group, lambda call: call.key).values():
                assert attempts[0].attempt == 1, f"promise 2: a retry of {attempts[0].task} had a key of its own"


def _work_was_done_by_one_execution(run, client, calls):
    """Only an operator's retry starts a second child for the same work. So does a redrive, if the first has expired."""
    may_have_expired = run.theme == "expiring" and client.ending.record.redrives
    allowed = 1 + child_retries(run, client) + may_have_expired
    for group in _grouped(calls, lambda call: (call.task, call.data.exact)).values():
        assert len({call.maker for call in group}) <= allowed, f"promise 2: two children both called {group[0].task}"
    for (sku, _), times in run.workers.done.items():
        assert sku != client.sku or times <= allowed, "promise 2: an activity's task was done twice"


def _definite_failures_got_new_keys(run, client, calls):
    """Where no attempt can have been cut short or lost, a service that remembers its refusal gets a new key."""
    may_be_repeated = not run.is_faultless or run.world.dice.thrown["revive"]
    if client.stop_reply or "TimeoutSeconds" in run.definition or may_be_repeated:
        return
    for group in _grouped(calls, lambda call: call.key).values():
        piece, fan_outs = group[0].place.piece, group[0].place.fan_outs
        if isinstance(piece, Task) and piece.mood in ("down", "stuck") and not (fan_outs and run.theme == "mending"):
            spans = {call.span for call in group}
            assert len(spans) == 1, f"{piece.name} kept its idempotency key after a definite failure"


def _urls_belong_to_attempts(calls):
    for group in _grouped((call for call in calls if call.url), lambda call: call.key).values():
        assert len({call.url for call in group if call.attempt == 1}) == 1, "a key that was kept got another URL"
        for attempts in _grouped(group, lambda call: call.url).values():
            assert len({call.attempt for call in attempts}) == 1, "two attempts at a callback had one URL"


def _branches_ceased(calls):
    """The task after a fan-out shows that its parent has moved on. It tells of which visit if there is only one."""
    moved_on, begun = {}, set()
    for call in calls:
        piece = call.place.piece
        if isinstance(piece, Fan) and not any(fan_out.items or fan_out.retries for fan_out in call.place.own_fan_outs):
            moved_on.setdefault((call.maker, piece.name), call.at)
        if call.key not in begun and not call.was_stalled:
            for fan_out in call.place.own_fan_outs:
                late = call.at - moved_on.get((call.maker, fan_out.name), call.at)
                assert late < _GRACE_SECONDS, f"{call.task} began {late:.0f} s after {fan_out.name} had been left"
        begun.add(call.key)


def _calls_ceased_at_the_stop(client, calls):
    since, until = client.stopped
    for call in calls:
        if call.place.machine == "m" and not call.was_stalled:
            assert not since + _GRACE_SECONDS < call.at < until, f"{call.task} was called after the stop"


def _calls_came_through_their_lanes(run):
    for call in run.services.calls:
        policy = POLICIES.get(getattr(call.place.piece, "service", None), {})
        lane = policy.get("lane") or run.options.get("Lane", DEFAULT_LANE)
        assert call.queue == lane, f"{call.task} was called from {call.queue}, not {lane}"


def _workers_were_told_the_truth(run, client):
    if not child_retries(run, client):  # Or the attempt that was taken next may have been another child's.
        assert (client.sku, "accepted") not in run.workers.late, "a worker that had timed out was heeded"
    if run.is_faultless and run.theme != "meddling" and is_undisturbed(run, client):
        assert client.sku not in run.workers.refused, "a worker that kept its time was turned away"


def _first_answer_won(run):
    tally, reviewers = Counter(), run.services.reviewers
    # An answer that comes after its execution's end may be told just that.
    was_cut_short = run.theme == "expiring" or any(e.cancel or e.abandon or e.redrive for _, e in run.entries)
    for review, questions in reviewers.questions.items():
        seen = reviewers.verdicts_seen[review]
        for question in questions.values():
            tally.update(told for _, told in question.replies)
            winners = [verdict for verdict, told in question.replies if told == "accepted"]
            assert all(winner == winners[0] for winner in winners), "promise 3: two answers were both accepted"
            if len(questions) > 1 or not seen:
                continue
            assert all(verdict == seen[0] for verdict in seen), "promise 3: two answers both took effect"
            for verdict, told in question.replies:
                due = "gone" if seen[0].get("Error") == "States.Timeout" else "conflict"
                due = "accepted" if verdict == seen[0] else due
                assert told == due or (told == "gone" and was_cut_short), f"promise 3: told {told}, not {due}"
    return tally
