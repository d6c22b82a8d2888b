"""Rules of the engine, and for each an edit of the source that breaks it. The simulation must notice every one."""

import inspect
import sys
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from stepwell.adapters.index_rows.expiry import RowExpiry
from stepwell.core.awaiting import awaits
from stepwell.core.effects import _effect_of_wait, lasting_effects_of
from stepwell.core.filters import Filter
from stepwell.core.lifetimes import is_gone
from stepwell.core.traces import Sampling
from stepwell.features.access.keyring import Keyring
from stepwell.features.batches.starts import BatchStarts
from stepwell.features.bulk.operations import Operations
from stepwell.features.concurrency.claims import Claims
from stepwell.features.concurrency.turns import Turns
from stepwell.features.events.inheritance import Inheritance
from stepwell.features.events.taken import TakenEvents
from stepwell.features.events.waiters import Waiters
from stepwell.features.history.history import Histories
from stepwell.features.inspection.strand_tree import StrandTrees
from stepwell.features.limits.service_admin import ServiceAdmin
from stepwell.features.maps.collecting import Collector
from stepwell.features.notices.notices import Notices
from stepwell.features.releases.machines import Machines
from stepwell.features.releases.releases import Releases
from stepwell.features.replay.recorded_results import Matcher
from stepwell.features.retention.beside_ttl import BesideTtl
from stepwell.features.retention.erasure import Eraser
from stepwell.features.retention.lifting import Lifter
from stepwell.features.retention.retention import Retention
from stepwell.features.retention.sweep import Sweeper
from stepwell.features.reviews.reviews import Reviews
from stepwell.features.search.overview import Overview
from stepwell.features.subflows.adoption import Adoption
from stepwell.features.subflows.handlers import SubflowHandlers
from stepwell.features.triggers.schedules import Schedules
from stepwell.features.undo.handlers import UndoHandlers
from stepwell.features.undo.planning import Planner
from stepwell.kernel.commits import Commits
from stepwell.kernel.executions import Executions
from stepwell.kernel.fan_out.children import Children
from stepwell.kernel.fan_out.fence import is_fenced_off
from stepwell.kernel.fan_out.slots import Slots
from stepwell.kernel.pauses import Pauses
from stepwell.kernel.revival import Revival
from stepwell.kernel.runner import Runner
from stepwell.kernel.settling import Settling
from stepwell.kernel.strand_messages import StrandMessages
from stepwell.kernel.timers import Timers
from stepwell.kernel.waits.callbacks import Callbacks


class Breakage(NamedTuple):
    function: Callable
    old: str
    new: str
    theme: str
    seeds: tuple = ()
    """Seeds that have shown it up. They only save time: if a change to the engine spoils them, others are tried."""
    complaint: str = ""
    """What the failure must say, where the edit also breaks some other rule."""

    def apply(self, monkeypatch):
        function, rewritten = self.function, {}
        source = textwrap.dedent(inspect.getsource(function))
        assert source.count(self.old) == 1, f"{function.__qualname__} has changed, so its breakage has to"
        exec(source.replace(self.old, self.new), vars(sys.modules[function.__module__]), rewritten)
        monkeypatch.setattr(function, "__code__", rewritten[function.__name__].__code__)


BREAKAGES = {
    "a message is acknowledged though a dispatch failed": Breakage(
        Runner.run,
        "await self.dispatcher.dispatch(",
        "with __import__('contextlib').suppress(Exception): await self.dispatcher.dispatch(",
        "plain",
        (25,),
    ),
    "a message that comes again dispatches nothing": Breakage(
        StrandMessages.handle, "not has_work(message.id, body, head)", "not has_work('', body, head)", "plain"
    ),
    "a delivery that lost to its twin acknowledges": Breakage(Runner.run, "return False", "return True", "plain"),
    "a request's event travels in no message": Breakage(
        Commits.submit,
        "[NewMessage(record, strand, event)]",
        "[NewMessage(replace(record, id=''), strand, event)]",
        "plain",
    ),
    "a writer drops another owner's cancel": Breakage(
        Commits.attempt, "head.owner != writer.owner", "False", "cancelling", (77,), complaint="never cancelled"
    ),
    "a cancel that finds no journal does nothing": Breakage(
        awaits, "Started | Interruption", "Started | Stopped | Expired", "cancelling"
    ),
    "a start stores its record before it sends": Breakage(
        Executions.launch,
        "await self.payloads.store(proposed.run_id, blobs)",
        "await self.payloads.store(proposed.run_id, blobs); await self.records.open(proposed)",
        "plain",
    ),
    "an answer is accepted without a look at the journal": Breakage(
        Callbacks.answer,
        "if winner.failure == failure and (not by or winner.by == by) and is_same:",
        "if True:",
        "plain",
    ),
    "a cancel misses the items that slots were handed on to": Breakage(
        Slots.close, "fan_out.limit + (max(tickets) - 1) * len(pools)", "fan_out.limit", "cancelling"
    ),
    "a call that is put off is acknowledged with no entry": Breakage(
        Runner.run,
        "commit_result = partial(",
        "if isinstance(event, Deferred): return True\n            commit_result = partial(",
        "plain",
    ),
    "a callback's return sets no timer": Breakage(
        _effect_of_wait, "case Listening(until=int(until)):", "case Listening(until=-1):", "plain"
    ),
    "the root's last entry does not update the record": Breakage(
        lasting_effects_of,
        "RecordStatus(), AnnounceEnd()",
        "[AnnounceEnd()]",
        "plain",
    ),
    "a strand that parks does not look again": Breakage(
        Pauses.after_parking, "current and not current.is_paused", "False", "meddling", (494,)
    ),
    "a late pause or resume does not heed the epoch": Breakage(
        Pauses.switch, "if record.epoch == switch.epoch else", "if True else", "meddling", (2,)
    ),
    "a pause does not reach child executions": Breakage(
        SubflowHandlers.pass_on_pause, "if child else", "if False else", "meddling", (29,)
    ),
    "a revival leaves out the calls": Breakage(
        Revival._dispatch_again, "await self._call_again(record, strand, head)", "pass", "purging", (25,)
    ),
    "a revival does not wait for workers that commit nothing": Breakage(
        Revival.not_before, "not await self.definitions.commits_at_waits(record)", "True", "reviving", (12,)
    ),
    "a late stop does not heed a redrive": Breakage(
        awaits, "return event.redrives == head.redrives", "return True", "plain", (41,)
    ),
    "a Map ignores its limit": Breakage(
        Children.start,
        "index in range(job.start, job.stop)}",
        "index in range(min(fan_out.count, 64))}",
        "plain",
        (20,),
    ),
    "a sweep deletes before it sends": Breakage(
        Timers._sweep_shard,
        "if timers:",
        "if timers and not await store.delete([Key(partition, timer.row.sort) for timer in timers]):",
        "plain",
        (2,),
    ),
    "a branch goes on after its parent has left the fan-out": Breakage(
        is_fenced_off, "while link:", "while False:", "cancelling"
    ),
    "a branch goes on beside the copy that a redrive made": Breakage(
        is_fenced_off, "while link:", "while False:", "mending", (387,)
    ),
    "a parent's redrive starts a second child": Breakage(
        Adoption.take_over, "await self._find(origin, earlier)", "None, ''", "mending"
    ),
    "expiry leaves blobs": Breakage(Eraser.erase, "await self._blobs(job, job.run_id)", "pass", "expiring"),
    "expiry leaves label rows": Breakage(RowExpiry.unlist, "*layout.label_rows(footprint, position), ", "", "expiring"),
    "expiry leaves activities' offers": Breakage(
        Eraser._queued, "if find else", "if find and not resource.is_claimed else", "expiring", (68,)
    ),
    "expiry leaves drafts' definitions": Breakage(Eraser.erase, "== draft_of(job.run_id)", "is None", "expiring"),
    "expiry leaves the blob of a start that failed": Breakage(
        Executions.launch, "bool(blobs or held)", "bool(held)", "expiring", (122,)
    ),
    "expiry leaves bulk operations": Breakage(Sweeper.sweep, "await expire(store, now - kept_ms)", "pass", "meddling"),
    "expiry leaves dead letters": Breakage(Retention.expire, "if not job.positions:", "if False:", "plain"),
    "a redrive's rows keep their TTL": Breakage(
        Lifter._lift_strand, "await self._lift([Key(journal, row.sort) for row in rows])", "pass", "lifetimes"
    ),
    "an execution is seen until its rows go": Breakage(
        is_gone, "now >= record.expires - 2 * settings.quiet_ms", "False", "lifetimes"
    ),
    "a raised retention leaves the TTL": Breakage(
        BesideTtl._review, "await self.lifter.begin(run_id)", "pass", "lifetimes", (48,)
    ),
    "the blobs of a run that has a TTL are left": Breakage(BesideTtl.clear_blobs, "is None and", "and", "lifetimes"),
    "an operation takes what came to match after it began": Breakage(
        Filter.is_in_time, "self.as_of is None", "True", "bulk"
    ),
    "an operation's repeated turn acts again": Breakage(
        Operations._act, "Actor(operation.by, operation.id, operation.as_of)", "Actor(operation.by)", "bulk"
    ),
    "an operation counts a turn twice": Breakage(
        Operations._advance, "(stored.turn, stored.batch) != (job.turn, acted_on.batch)", "False", "bulk"
    ),
    "a change to a machine ignores what it was based on": Breakage(
        Machines.put, "_require(based_on, name, current)", "pass", "releases"
    ),
    "a publication that lost a race keeps its number": Breakage(
        Releases.publish, "None) == body:", "None):", "releases", (311,)
    ),
    "a policy that lost a race is accepted": Breakage(
        ServiceAdmin.put, "replace(name, old, policy)", "replace(name, old, policy) or True", "policies"
    ),
    "a revocation leaves no mark": Breakage(
        Keyring.revoke, "await self._store.put(_REVOKED_ANY, encode(Record()))", "pass", "keys"
    ),
    "a claim that lost a race is accepted": Breakage(
        Reviews._change, "if filed and filed.filing == wanted:", "if filed:", "reviews"
    ),
    "the deciding vote does not close the review's row first": Breakage(
        Reviews._choose,
        "await self.queues.change(found.filed, replace(filing, deciding=vote))",
        "await self._decide(token_state, (*filing.approvals, vote))",
        "reviews",
    ),
    "a history's next page repeats an event": Breakage(
        Histories.page, "Cursor(start + taken,", "Cursor(start + max(taken - 1, 1),", "plain"
    ),
    "a page of a fan-out's children skips one": Breakage(
        StrandTrees.children, "cursor_at(str(at))", "cursor_at(str(at + 1))", "cancelling"
    ),
    "a ResultWriter leaves out an item": Breakage(
        Collector._export, "async for status,", "await anext(results, None)\n    async for status,", "plain", (11,)
    ),
    "a rehearsal answers every attempt as the last was answered": Breakage(
        Matcher.attempt_for, "return attempts[taken]", "return attempts[-1]", "plain", (71,)
    ),
    "the failures leave out those that timed out": Breakage(
        Overview.failures, "[Status.FAILED, Status.TIMED_OUT]", "[Status.FAILED]", "plain", (105,)
    ),
    "a notice is noted before it is published": Breakage(
        Notices.publish,
        "is None:",
        "is None and not await self.store.put(key, encode(Record())):",
        "mending",
        (13,),
    ),
    "a key is freed while a call is in flight": Breakage(
        Settling._has_returned,
        "if await self.loose_ends.is_call_over(",
        "if True or (",
        "turns",
        (7,),
        complaint="overlap",
    ),
    "a key is freed before its holder's cancels arrive": Breakage(
        Settling._is_over, "if entry.cancel and", "if False and", "turns", (133,), complaint="overlap"
    ),
    "a key is freed while a child runs": Breakage(
        Settling._is_over, "return head is not None and", "return True or", "turns", (27,), complaint="overlap"
    ),
    "a start is acknowledged before it has its place at its key": Breakage(
        Executions.launch, "await finish(record, None)", "pass", "turns", (22,), complaint="after the newer"
    ),
    "a repair may put old data over new": Breakage(
        Claims._newer_than, "if rival.run not in own", "if False", "turns", complaint="after the newer"
    ),
    "a debounce sets no timer": Breakage(Turns._advance, "if ready and may_set_timer", "if False", "turns", (30,)),
    "a waiter does not look for the events that came before it": Breakage(
        Waiters.wait, "if await self.log.last(channel):", "if False:", "events", complaint="missed"
    ),
    "an event that a timeout overtook counts as taken": Breakage(
        TakenEvents._resolved, "elif was_taken:", "else:", "events", complaint="missed"
    ),
    "a restart from a state takes its original's events again": Breakage(
        Inheritance.before_launch,
        "await self._gather(resumes.run, ROOT, resumes.seq, spans)",
        "pass",
        "events",
        (41,),
        complaint="twice",
    ),
    "a record overtakes an earlier one of its key that failed": Breakage(
        BatchStarts._start_in_order, "if not isinstance(error, Refusal):", "if False:", "records", complaint="order"
    ),
    "a child begins a trace of its own": Breakage(
        Sampling.choose, "return given", "return Trace(_own_id(seed))", "plain", complaint="trace of its own"
    ),
    "a schedule forgets what it has running": Breakage(
        Schedules._start, "if agenda.is_exclusive else", "if False else", "schedules", complaint="overlap"
    ),
    "an undoing does not wait for calls in flight": Breakage(
        UndoHandlers._settle,
        "await self.settling.look(record.run_id)",
        "Progress.SETTLED",
        "undo",
        (43,),
        complaint="too early",
    ),
    "a task whose outcome is unknown is not undone": Breakage(
        Planner._for_visit, "if result or any(", "if result and not any(", "undo", complaint="never undone"
    ),
    "a restart leaves the old one's Undos behind": Breakage(
        Planner.next_step, "if cursor.strand == ROOT", "if False", "undo", (247,), complaint="never undone"
    ),
}
