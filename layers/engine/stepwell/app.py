"""The only place that wires the kernel and the features together.

What serves only people is imported on first use, so that a worker's cold start is spared it.
"""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from stepwell.adapters.index_rows import row_index
from stepwell.adapters.memory import MemoryStore, OverlayBlobs
from stepwell.adapters.signals import LocalSignals
from stepwell.core.calls import Purpose
from stepwell.core.effects import (
    AnnounceEnd,
    AnnounceRedrive,
    ClaimKey,
    ContinueUndo,
    IndexHold,
    JoinWaitQueue,
    OfferTask,
    RecordMapRun,
    StopChild,
)
from stepwell.core.execution import ExecutionRecord
from stepwell.core.settings import Settings
from stepwell.features.alerts.inbox import Inbox
from stepwell.features.alerts.messages import ProcessAlert, TryAlert
from stepwell.features.alerts.processing import Processor
from stepwell.features.alerts.registry import Alerts
from stepwell.features.alerts.reporting import Reporter
from stepwell.features.alerts.sending import Sender, Trials
from stepwell.features.alerts.watching import Watcher
from stepwell.features.batches.messages import SettleBatch
from stepwell.features.batches.settlement import Settlement
from stepwell.features.batches.starts import BatchStarts
from stepwell.features.bulk.expiry import expire_operations
from stepwell.features.bulk.messages import Operate
from stepwell.features.concurrency.claims import Claims
from stepwell.features.concurrency.queues import KeyQueues
from stepwell.features.concurrency.superseding import Superseding
from stepwell.features.concurrency.turns import AdvanceKey, Turns
from stepwell.features.events.inheritance import Inheritance
from stepwell.features.events.log import EventLog
from stepwell.features.events.matching import Matcher
from stepwell.features.events.messages import AnnounceEvent, DiscardEvent, OfferEvents
from stepwell.features.events.sending import Events
from stepwell.features.events.taken import TakenEvents
from stepwell.features.events.waiters import Waiters, waiter_rows
from stepwell.features.inspection.gauges import read_services
from stepwell.features.inspection.overdue import reviews_filed
from stepwell.features.limits.backlog_scheduler import BacklogScheduler
from stepwell.features.limits.handles import ServiceHandles
from stepwell.features.limits.messages import CheckHealth, ReleaseCalls, ScheduleBacklog
from stepwell.features.limits.policy_enforcer import Perform, PolicyEnforcer
from stepwell.features.limits.registry import Services
from stepwell.features.limits.service_admin import ServiceAdmin
from stepwell.features.limits.wait_queues import WaitQueues
from stepwell.features.maps.collecting import Collector
from stepwell.features.maps.map_runs import MapRuns
from stepwell.features.maps.reading import Reader
from stepwell.features.notices.notices import Notices, Publish
from stepwell.features.projects.projects import Projects
from stepwell.features.releases.machines import Machines
from stepwell.features.releases.releases import Releases
from stepwell.features.releases.tags import Tags
from stepwell.features.repairs.redrives import Redrives
from stepwell.features.repairs.repairs import Repairs
from stepwell.features.repairs.restarts import Restarts
from stepwell.features.repairs.resuming import Resuming
from stepwell.features.retention.batches import BatchExpiry
from stepwell.features.retention.beside_ttl import BesideTtl
from stepwell.features.retention.erasure import Eraser
from stepwell.features.retention.lifting import Lifter
from stepwell.features.retention.messages import Expire, LiftTtl
from stepwell.features.retention.retention import Retention
from stepwell.features.retention.sweep import Sweeper
from stepwell.features.reviews.filing import ResendNotice, ReviewFiler
from stepwell.features.reviews.guards import ReviewGuards
from stepwell.features.reviews.queues import ReviewQueues, rows_of
from stepwell.features.subflows.adoption import Adoption
from stepwell.features.subflows.calls import SubflowCalls
from stepwell.features.subflows.handlers import SubflowHandlers
from stepwell.features.subflows.links import Subflows
from stepwell.features.subflows.replacement import Replacement
from stepwell.features.tasks.attempts import WatchedCalls
from stepwell.features.triggers.kafka_letters import ExpireRecords, RecordLetters, StartRecord
from stepwell.features.triggers.kafka_starts import RecordStarts
from stepwell.features.triggers.kafka_topics import Topics
from stepwell.features.triggers.overlap import Overlaps
from stepwell.features.triggers.registry import Triggers
from stepwell.features.triggers.schedules import Schedules, Tick
from stepwell.features.undo.children import UndoingChildren
from stepwell.features.undo.handlers import UndoHandlers
from stepwell.features.undo.planning import Planner
from stepwell.features.workers.activities import Activities, WithdrawTasks, offers_of
from stepwell.features.workers.claims import TaskClaims
from stepwell.features.workers.offers import Offers, offer_rows
from stepwell.features.workers.polling import Polling
from stepwell.features.workers.replies import WorkerReplies
from stepwell.features.workers.roster import ForgetWorker, Roster
from stepwell.features.workers.workers import Workers
from stepwell.kernel.assembly import Kernel
from stepwell.kernel.executions import Executions
from stepwell.kernel.jobs import Job
from stepwell.kernel.observer import Observer
from stepwell.kernel.timers import MoveTimers
from stepwell.kernel.worker import Worker
from stepwell.language.resources import (
    Activity,
    EventWait,
    Integration,
    Lambda,
    Machine,
    Review,
    StatesCall,
    WorkerFunction,
)
from stepwell.language.values import Json
from stepwell.ports import Ports
from stepwell.ports.clock import Clock
from stepwell.ports.queue import Queue
from stepwell.ports.tasks import Webhooks

if TYPE_CHECKING:
    from stepwell.features.bulk.operations import Operations
    from stepwell.features.history.history import Histories
    from stepwell.features.inspection.strand_tree import StrandTrees
    from stepwell.features.inspection.waiting import Waits
    from stepwell.features.repairs.controls import Controls
    from stepwell.features.replay.play import ScratchKernel
    from stepwell.features.reviews.reviews import Reviews
    from stepwell.features.search.families import Families
    from stepwell.features.search.overview import Overview
    from stepwell.features.search.search import Search

_RESOURCE_FEATURE_NAMES: list[str] = [
    # Folders of features/ that export `performers(ports)`. See docs/contributing.md.
]
# Imported before any engine is built, since that is what makes definitions accept their kinds of `Resource`.
_RESOURCE_FEATURES = [import_module(f"stepwell.features.{name}") for name in _RESOURCE_FEATURE_NAMES]


class Engine(Kernel[Services]):
    """It keeps nothing but caches, so any number of engines may share the same ports."""

    def __init__(
        self,
        ports: Ports,
        settings: Settings,
        observer: Observer | None = None,
        *,
        requires_policies: bool = True,
        webhooks: Webhooks | None = None,
    ) -> None:
        """Without `requires_policies`, a service that has no policy is called freely, where it would be unknown.

        Only an engine whose workers serve a lane needs `webhooks`, for alerts.
        """
        super().__init__(ports, settings, observer or Observer(), Services)
        self._requires_policies = requires_policies
        self._build_features()
        self._build_workers()
        self._build_keys()
        self._build_undo()
        self._build_events()
        self._build_triggers()
        self._build_alerts(webhooks)
        self._build_retention()
        self._register_calls()
        self._register_handlers()

    def _build_features(self) -> None:
        ports, settings, store, clock = self.ports, self.settings, self.ports.store, self.ports.clock
        journals, records, payloads, definitions = self._journals, self._records, self._payloads, self._definitions
        outbox, lanes, commits = self._outbox, self._lanes, self._commits

        self.releases = Releases(ports, self._copies)
        self.machines = Machines(ports, definitions, self.releases, lanes, self._copies)
        self.projects = Projects(ports)
        self.tags = Tags(store)
        self.executions = Executions(
            ports,
            settings,
            self.machines.find,
            definitions,
            records,
            journals,
            payloads,
            outbox,
            lanes,
            self._shards,
            self._timeouts,
            self._hooks,
        )
        self.map_runs = MapRuns(settings, store, records, journals, payloads, self._results)
        self._subflows = subflows = Subflows(settings, store, outbox, journals, records, payloads, definitions)
        self._review_queues = ReviewQueues(store, definitions, self._shards)
        self._review_guards = ReviewGuards(definitions, payloads, self._review_queues, self.callbacks)
        self._review_filer = ReviewFiler(ports, payloads, self._review_queues, self.callbacks, outbox)

        self._handles = ServiceHandles(ports, settings, self._policies, self._copies)
        wait_queues = WaitQueues(store, journals, records, outbox, self._shards)
        self._backlog_scheduler = BacklogScheduler(clock, self._handles, wait_queues, outbox)
        self._enforcer = PolicyEnforcer(clock, self._handles, self._backlog_scheduler, self._observer)
        self.services = ServiceAdmin(self._policies, self._handles, wait_queues, lanes, self._backlog_scheduler)

        replacement = Replacement(journals, records, subflows)
        self._redrives = redrives = Redrives(definitions, journals, records, commits, self._requests, replacement)
        self._repairs = Repairs(
            ports, outbox, journals, self._stepper, commits, self._strands, self._requests, redrives, definitions
        )
        self._restarts = Restarts(store, self.executions, Resuming(records, commits), self._check_key)
        self._settlement = Settlement(clock, settings, ports.index.batches, records, outbox)
        self.batches = BatchStarts(self.executions, self._settlement)

    def _build_workers(self) -> None:
        ports, records, journals, commits = self.ports, self._records, self._journals, self._commits
        polling = Polling(ports, self._shards, self._copies)
        self.activities = Activities(
            ports, self.settings, records, journals, self._payloads, commits, polling, self._copies
        )
        offers = Offers(ports, self._observer)
        claims, replies = TaskClaims(records, commits, offers), WorkerReplies(records, commits, self._heartbeats)
        self.workers = Workers(polling, offers, claims, replies, Roster(ports, self._outbox))

    def _build_keys(self) -> None:
        clock, journals, records = self.ports.clock, self._journals, self._records
        queues, superseding = (
            KeyQueues(self.ports.store, journals, records),
            Superseding(records, journals, self._commits),
        )
        self._claims = Claims(clock, queues, journals, self._loose_ends, superseding)
        self._turns = Turns(clock, queues, self._claims, superseding, self._settling, self._outbox, self._lanes)

    def _build_undo(self) -> None:
        stores, loose_ends = (self._records, self._journals), self._loose_ends
        planner = Planner(*stores, self._definitions, self._payloads, loose_ends, self._slots, self._stepper)
        children = UndoingChildren(*stores, loose_ends, self._subflows.is_orphan)
        self._undo = UndoHandlers(planner, children, self._settling, self._outbox, self._lanes)

    def _build_events(self) -> None:
        ports, store, log = self.ports, self.ports.store, EventLog(self.ports.store, self.ports.blobs)
        matcher = Matcher(store, self._records, TakenEvents(store, self._journals, log), self._commits)
        self._event_waiters = Waiters(store, log, self._definitions, self._outbox)
        self.events = Events(ports, self.settings, log, matcher, self._payloads, self._outbox, self._observer)

    def _build_triggers(self) -> None:
        store, clock = self.ports.store, self.ports.clock
        self.triggers = Triggers(store, clock, self.executions)
        self.schedules = Schedules(store, clock, self.triggers, self.executions, self._outbox, self._observer)
        self.triggers.after_change.append(self.schedules.after_change)
        self.topics = Topics(self.ports, self.triggers, self._has_brokers)
        self.triggers.before_put.append(self.topics.check)
        self.triggers.after_change.append(self.topics.after_change)
        letters = RecordLetters(self.ports, self.settings, self.dead_letters, self._outbox)
        self.record_starts = RecordStarts(self.triggers, self.batches.start_machine, letters, self._observer)
        self.dead_letters.tried_in_place.add(StartRecord)

    def _build_alerts(self, webhooks: Webhooks | None) -> None:
        ports, clock, outbox = self.ports, self.ports.clock, self._outbox
        self.alerts = alerts = Alerts(ports, outbox, self.executions.find_version)
        inbox, sender = Inbox(ports.store, clock, ports.entropy), Sender(self.settings, webhooks, self._observer)
        watcher = Watcher(
            clock, lambda: read_services(self.services), lambda after, until: reviews_filed(self.reviews, after, until)
        )
        self.alert_processor = Processor(ports, alerts, inbox, watcher, sender, outbox)
        self.alert_trials = Trials(ports, alerts, sender, outbox)
        self._reporter = Reporter(clock, alerts, inbox, outbox)
        self.dead_letters.before_setting_aside.append(self._reporter.on_dead_letter)

    async def _check_key(self, record: ExecutionRecord, is_dry_run: bool) -> None:
        await self._claims.check_repair(record, is_dry_run)

    async def _has_brokers(self, service: str) -> bool:
        policy = await self._policies.get(service)
        return bool(policy and policy.endpoints)

    def _build_retention(self) -> None:
        ports, settings, outbox, records = self.ports, self.settings, self._outbox, self._records
        eraser = Eraser(
            ports,
            self.dead_letters,
            self._definitions,
            outbox,
            self._subflows.abandon,
            {Activity: offers_of, Review: rows_of, EventWait: waiter_rows, WorkerFunction: offer_rows},
            [self.events.matcher.taken.erase, self._turns.forget],
        )
        sweeper = Sweeper(ports, settings, outbox, self.dead_letters, [expire_operations])
        lifter = Lifter(ports, settings, records, outbox)
        batches = BatchExpiry(ports, settings, outbox, eraser, self._settlement.settle)
        parts = eraser, sweeper, lifter, batches, BesideTtl(ports, settings, records, lifter)
        self.retention = Retention(
            ports, settings, outbox, self._journals, records, *parts, [self._turns.is_holder, self._restarts.is_needed]
        )
        self.sweeps: dict[str, Callable[..., Awaitable[int]]] = {
            "long timers": self.timers.sweep,
            "old data": self.retention.sweep,
            "schedules": self.schedules.sweep,
            "alerts": self.alerts.sweep,
        }

    def _register_calls(self) -> None:
        """Who makes each kind of call."""
        ports, payloads, callbacks = self.ports, self._payloads, self.callbacks
        adoption = Adoption(self._journals, self._records, self._subflows, self._commits)
        subflow_calls = SubflowCalls(self.machines, self.executions, callbacks, self._subflows, adoption)
        collector = Collector(self.settings, ports.tasks, self._definitions, payloads, self._results, self.map_runs)
        watched = WatchedCalls(ports.tasks, self._records, self._journals)
        self._hooks.performers = {
            Lambda: watched.call,
            Integration: watched.call,
            WorkerFunction: self.workers.offers.call,
            Machine: subflow_calls.call,
            StatesCall: subflow_calls.call,
            Activity: self.activities.offer,
            Review: self._review_filer.file,
            EventWait: self._event_waiters.wait,
            Purpose.READ: Reader(ports, self._stepper, payloads).read,
            Purpose.COLLECT: collector.collect,
        }
        for feature in _RESOURCE_FEATURES:
            self._hooks.performers |= feature.performers(ports)
        self._hooks.admit = self._admit

    async def _admit(self, job: Job, worker: Worker, perform: Perform) -> Json:
        if self._requires_policies or await self._policies.recent(job.call.service or ""):
            return await self._enforcer.run(job, worker, perform)
        return await perform(job.call)

    def _register_handlers(self) -> None:
        hooks, backlog_scheduler = self._hooks, self._backlog_scheduler
        subflows = SubflowHandlers(self._subflows, self._records, self._journals, self._undo.after_child)
        notices = Notices(self.ports.store, self.ports.clock, self._outbox, self._records, self._observer)
        overlaps = Overlaps(self.schedules)
        hooks.effects = {
            ContinueUndo: [self._undo.go_on],
            ClaimKey: [self._turns.on_wait],
            JoinWaitQueue: [backlog_scheduler.enqueue],
            OfferTask: [self.workers.offers.make],
            RecordMapRun: [self.map_runs.on_start],
            StopChild: [subflows.stop_child],
            AnnounceEnd: [
                subflows.report_end,
                notices.send,
                self._turns.on_end,
                overlaps.on_end,
                self.retention.on_end,
                self._reporter.on_end,
            ],
            IndexHold: [self._reporter.on_hold],
            AnnounceRedrive: [subflows.stop_if_unwanted, self.retention.lifter.after_redrive],
        }
        hooks.messages = {
            ScheduleBacklog: backlog_scheduler.do,
            ReleaseCalls: backlog_scheduler.do,
            CheckHealth: backlog_scheduler.do,
            MoveTimers: self.timers.move,
            Publish: notices.publish,
            Expire: self.retention.expire,
            LiftTtl: self.retention.lifter.lift,
            SettleBatch: self._settlement.look,
            Operate: lambda message: self.operations.take_turn(message),
            WithdrawTasks: self.activities.withdraw,
            ForgetWorker: self.workers.roster.forget,
            AdvanceKey: self._turns.on_message,
            AnnounceEvent: self.events.announce,
            OfferEvents: self.events.matcher.on_message,
            DiscardEvent: self.events.discard,
            Tick: self.schedules.tick,
            StartRecord: self.record_starts.try_again,
            ExpireRecords: self.record_starts.letters.expire,
            ProcessAlert: self.alert_processor.process,
            TryAlert: self.alert_trials.make,
            ResendNotice: self._review_filer.resend,
        }
        hooks.visitors = {
            "switch": [subflows.pass_on_pause],
            "revive": [subflows.pass_on_revival, self._event_waiters.revive],
            "undo": [self._undo.release],
            "repair": [self._repairs.visit],
        }
        if self.ports.ttl:
            hooks.expiry_for, hooks.free_name = self.retention.expiry_for, self.retention.free_name
        restarts, children = self._restarts, self._undo.children
        hooks.before_repair = [restarts.check_redrive, self._claims.check_repair, overlaps.check_repair]
        # A restart has to have its place at the key before the execution that it replaces gives the key up.
        hooks.before_acknowledging = [
            self._claims.claim,
            overlaps.note_repair,
            children.tell_those_above,
            restarts.note_heir,
            restarts.resuming.take_over,
        ]
        hooks.before_launch = [
            children.before_launch,
            subflows.stop_if_orphan,
            self._claims.before_launch,
            restarts.before_launch,
            restarts.resuming.before_launch,
            Inheritance(self.events.matcher.taken, self._slots).before_launch,
        ]
        hooks.after_commit = [self._review_queues.tidy, self._event_waiters.tidy, self.workers.offers.tidy]
        hooks.before_answer = [self._review_guards.check_answer]

    def scratch_kernel(self, queue: Queue, clock: Clock, observer: Observer) -> ScratchKernel:
        """For a rehearsal: it reads this engine's definitions and blobs, and writes only to memory."""
        from stepwell.features.replay.play import ScratchKernel

        real, store, settings = self.ports, MemoryStore(), self.settings
        index, blobs = row_index(store, clock), OverlayBlobs(real.blobs)
        ports = Ports(store, index, queue, blobs, clock, real.entropy, LocalSignals(), real.tasks, real.scheduler)
        kernel = Kernel(ports, settings, observer, Services, self._definitions, max_delay_seconds=math.inf)
        payloads, results = kernel._payloads, kernel._results
        map_runs = MapRuns(settings, store, kernel._records, kernel._journals, payloads, results)
        collect = Collector(settings, ports.tasks, self._definitions, payloads, results, map_runs).collect
        return ScratchKernel(kernel.deliver, kernel._outbox, kernel._stepper, payloads, kernel._heartbeats, collect)

    @cached_property
    def histories(self) -> Histories:
        from stepwell.features.history.history import Histories

        records = self._journals, self._definitions, self._payloads
        return Histories(self.settings, self.ports.clock, *records, self._stepper, self._records)

    @cached_property
    def strand_trees(self) -> StrandTrees:
        from stepwell.features.inspection.strand_tree import StrandTrees

        return StrandTrees(self._journals, self._joins, self._subflows)

    @cached_property
    def waits(self) -> Waits:
        from stepwell.features.inspection.waiting import Waits

        stores = self._journals, self._strands, self._definitions, self.dead_letters
        return Waits(*stores, self._handles, self._subflows, self._stepper, self._turns.explain)

    @cached_property
    def reviews(self) -> Reviews:
        from stepwell.features.reviews.reviews import Reviews

        return Reviews(self.ports.clock, self._payloads, self._review_queues, self.callbacks, self._review_guards)

    @cached_property
    def search(self) -> Search:
        from stepwell.features.search.search import Search

        return Search(self.ports.index.finder, self.executions, self._strands, self._requests, self.machines)

    @cached_property
    def families(self) -> Families:
        from stepwell.features.search.families import Families

        return Families(self.search, self._definitions)

    @cached_property
    def overview(self) -> Overview:
        from stepwell.features.search.overview import Overview

        return Overview(self.ports.clock, self.ports.index.finder, self.search, self.machines)

    @cached_property
    def controls(self) -> Controls:
        from stepwell.features.repairs.controls import Controls
        from stepwell.features.repairs.variables import Variables

        journals, requests, commits = self._journals, self._requests, self._commits
        variables = Variables(requests, journals, self._payloads, commits, self._strands)
        actions = self._pauses, self._redrives, self._repairs, self._restarts, variables
        return Controls(self.ports.clock, self.executions, self._records, journals, requests, commits, *actions)

    @cached_property
    def operations(self) -> Operations:
        from stepwell.features.bulk.name_check import NameCheck
        from stepwell.features.bulk.operations import Operations

        spelling = NameCheck(self.machines, self._definitions, self.search)
        return Operations(
            self.ports, self._outbox, self.search, self.controls, self._records, spelling, self.retention.delete
        )
