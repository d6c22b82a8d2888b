"""What can go wrong between a process and its ports."""

import asyncio
import math
from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, fields

from stepwell.core.traces import trace_of
from stepwell.kernel.observer import Observer
from stepwell.runtimes.monitoring.spans import Step
from tests.simulation.virtual_time import pass_time, seconds_now

VISIBILITY_SECONDS = 60
JUMP_CHANCE = 0.005

CALLER = ContextVar("caller")  # The process that is calling a service.
EXECUTION = ContextVar("execution")  # The one that it works for.


@dataclass(frozen=True)
class Faults:
    """Chances, for each port call or each message."""

    crash: float = 0  # before a call, and again after it
    refusal: float = 0  # the call fails and has no effect
    lost_reply: float = 0  # the call takes effect and fails, or is sent again as botocore would
    stall: float = 0  # the process hangs until its message has been delivered again
    duplicate: float = 0  # a message is delivered twice, perhaps at the same moment
    delay: float = 0  # a message is overtaken by later ones

    @classmethod
    def draw(cls, random, scale=1):
        """Each kind is off in some runs, since one fault can hide the harm of another."""
        chances = {field.name: scale * random.choice([0, 0.005, 0.02, 0.05]) for field in fields(cls)}
        return cls(**chances | {name: scale * random.choice([0, 0.1, 0.5]) for name in ("duplicate", "delay")})


class Crash(BaseException):
    """Not an Exception, so that the engine cannot clean up after it."""


class Outage(Exception):
    pass


class Dice:
    def __init__(self, random, faults):
        self.random = random
        self.faults = faults
        self.thrown = Counter()
        self.latency = 0.001, 0.02  # Each way, in seconds.
        self.skews = ()  # How wrong a process's clock may be, in milliseconds. It jumps among them.
        self.worst_skew = 0  # Before expiry, which brings the clocks together.

    def says(self, fault):
        happens = self.random.random() < getattr(self.faults, fault)
        if happens:
            self.thrown[fault] += 1
        return happens


class Process:
    """Once it has crashed, none of its calls gets through, though those in flight may land. It is its own clock."""

    def __init__(self, dice, clock):
        self.dice = dice
        self._clock = clock
        self.is_dead = False
        self.tasks_in_flight = 0
        self.is_spared = False  # Some invocations are, or one that makes a hundred calls would never get through.
        self.calls_left = math.inf
        self.is_killed_at = math.inf
        self.stalled_until = -math.inf
        self.queue = None  # That of the message that it is handling.
        self._skew = dice.random.choice(dice.skews) if dice.skews else 0

    def now(self):
        return self._clock.now() + self._skew

    def suffers(self, fault):
        return not self.is_spared and self.dice.says(fault)

    def may_crash(self):
        if self.is_dead or self.calls_left < 0 or self.suffers("crash"):
            self.is_dead = True
            raise Crash

    async def travel(self):
        dice = self.dice
        await pass_time(dice.random.uniform(*dice.latency))
        if self.suffers("stall"):
            seconds = VISIBILITY_SECONDS + dice.random.choice([0, 0.01, 0.05, 5, 200])
            self.stalled_until = max(self.stalled_until, seconds_now() + seconds)
            await asyncio.sleep(seconds)
            if seconds_now() > self.is_killed_at:
                self.is_dead = True
                raise Crash
        if dice.skews and dice.random.random() < JUMP_CHANCE:
            self._skew = dice.random.choice(dice.skews)
            dice.thrown["jump"] += 1

    async def call(self, method, *arguments, **options):
        self.calls_left -= 1
        self.may_crash()
        await self.travel()
        if self.suffers("refusal"):
            raise Outage("refused")
        result = await method(*arguments, **options)
        await self.travel()
        if self.suffers("lost_reply"):
            if self.dice.random.random() < 0.5:
                raise Outage("no reply")
            result = await method(*arguments, **options)
        self.may_crash()
        return result


class Remote:
    """A port as a process sees it."""

    def __init__(self, port, process):
        self._port = port
        self._process = process

    def __getattr__(self, name):
        return lambda *arguments, **options: self._process.call(getattr(self._port, name), *arguments, **options)


class RemoteStore(Remote):
    def until(self, expires):
        return Remote(self._port.until(expires), self._process)


class RemoteQueue(Remote):
    async def send(self, messages):
        """In parts, as SQS takes them, so that a fault can fall between two."""
        middle = self._process.dice.random.randint(0, len(messages))
        for part in filter(None, (messages[:middle], messages[middle:])):
            await self._process.call(self._port.send, part)


class RemoteObserver(Observer):
    """It adds to the lists of notices and of spans, where they are not None."""

    def __init__(self, process, notices, spans):
        self._process, self._notices, self._spans = process, notices, spans
        self.publishes_ends = notices is not None

    def delivering(self, execution):
        EXECUTION.set(execution)

    def stepped(self, record, strand, before, after):
        if self._spans is not None:
            self._spans += [(trace_of(record).id, span) for span in Step(record, strand, before, after).spans()]

    async def publish(self, notice):
        await self._process.call(self._take, notice)

    async def _take(self, notice):
        self._notices.append(notice)


class RemoteTasks(Remote):
    async def call(self, call):
        self._process.may_crash()
        self._process.tasks_in_flight += 1
        CALLER.set(self._process)
        began = seconds_now()
        try:
            return await self._port.call(call)
        finally:
            self._process.tasks_in_flight -= 1
            self._process.is_killed_at += seconds_now() - began
            self._process.may_crash()

    async def read_items(self, source):
        for chunk in self._port.chunks_of(source):
            await asyncio.sleep(0.05)
            self._process.may_crash()
            yield chunk

    async def write_object(self, bucket, key, content):
        await asyncio.sleep(0.05)
        self._process.may_crash()
        self._port.objects[key] = content
        self._process.may_crash()
