"""Whose turn it is among the groups that share one queue's workers. No step looks at every group."""

import heapq
import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass

from stepwell.ports.queue import weight_of

# Hung calls can hold all of a queue's workers, so a quarter as many again are kept for groups that have few running.
_RESERVE_PARTS = 4
# A group draws on the reserve only while this many times its own count is still free, so newcomers find some left.
_RESERVE_LEFT_FOR_OTHERS = 4


@dataclass(slots=True)
class Group:
    name: str
    weight: int
    mark: tuple[int, int] = (0, 0)
    """The due time and the id of the last message that was taken."""
    running: int = 0
    is_ready: bool = False
    alarm: int | None = None
    """When its next message falls due, if none is due yet."""

    @property
    def load(self) -> int:
        return self.running * self.weight


class GroupScheduler:
    """The group with the least load goes first, and equals take turns. One with nothing running has none."""

    def __init__(self) -> None:
        self._groups: dict[str, Group] = {}
        self._ready: defaultdict[int, OrderedDict[str, Group]] = defaultdict(OrderedDict)
        """By their load."""
        self._ready_count = 0
        self._running = 0
        self._alarms: list[tuple[int, str]] = []
        self._alarms_set: set[tuple[int, str]] = set()

    def group(self, name: str) -> Group:
        if name not in self._groups:
            self._groups[name] = Group(name, weight_of(name))
        return self._groups[name]

    def expect(self, group: Group, due: int, now: int) -> None:
        """It has a message for that time."""
        if group.is_ready:
            return
        if due <= now:
            self._join(group)
        elif group.alarm is None or due < group.alarm:
            group.alarm, alarm = due, (due, group.name)
            if alarm not in self._alarms_set:
                self._alarms_set.add(alarm)
                heapq.heappush(self._alarms, alarm)

    def next_turn(self, workers: int, now: int) -> tuple[Group, int] | None:
        """A group, and how many messages it may take. The caller answers with `took`."""
        while self._alarms and self._alarms[0][0] <= now:
            self._alarms_set.remove(alarm := heapq.heappop(self._alarms))
            self.expect(self.group(alarm[1]), now, now)
        if not self._ready:
            return None
        group, free = next(iter(self._ready[min(self._ready)].values())), workers - self._running
        if free <= 0 and group.running * _RESERVE_LEFT_FOR_OTHERS >= free + math.ceil(workers / _RESERVE_PARTS):
            return None
        return group, max(free // self._ready_count, 1)

    def took(self, group: Group, count: int, next_due: int | None, now: int) -> None:
        self._leave(group)
        group.running += count
        self._running += count
        if next_due is None:
            self._forget_if_idle(group)
        else:
            self.expect(group, next_due, now)

    def finished(self, group: Group) -> None:
        self._running -= 1
        if group.is_ready:
            self._leave(group)
            group.running -= 1
            self._join(group)
        else:
            group.running -= 1
            self._forget_if_idle(group)

    def groups(self) -> list[Group]:
        return list(self._groups.values())

    @property
    def next_alarm(self) -> int | None:
        return self._alarms[0][0] if self._alarms else None

    def _join(self, group: Group) -> None:
        group.is_ready, group.alarm = True, None
        self._ready[group.load][group.name] = group
        self._ready_count += 1

    def _leave(self, group: Group) -> None:
        group.is_ready = False
        del self._ready[group.load][group.name]
        if not self._ready[group.load]:
            del self._ready[group.load]
        self._ready_count -= 1

    def _forget_if_idle(self, group: Group) -> None:
        if not group.running and group.alarm is None:
            del self._groups[group.name]
