"""A parent's redrive takes over the child execution that its task had started, so that its work is done once."""

from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.entries import Ended, Entry, Undoing
from stepwell.core.events import Sealed
from stepwell.core.execution import MAX_REDRIVES, ROOT, ExecutionRecord, Origin, Status
from stepwell.core.handover import AttemptRef
from stepwell.features.subflows.links import Subflows
from stepwell.kernel.commits import Commits
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.ports.tasks import Throttled


@dataclass(frozen=True)
class Adoption:
    journals: Journals
    records: ExecutionRecords
    subflows: Subflows
    commits: Commits

    async def take_over(self, origin: Origin, earlier: tuple[AttemptRef, ...]) -> ExecutionRecord | None:
        """The child of one of the `earlier` attempts, going on under `origin`. If None, a new one is to be started."""
        child, tied = await self._find(origin, earlier)
        tied = child.id if child else tied
        child = child and await self._adopt(child, origin, earlier)
        if child and not await self._set_going(child):
            child = None
        if child is None and not await self.subflows.awaits_child(origin):
            raise Throttled  # A later attempt may have taken the child, and nothing waits for this call.
        if child is None and tied:
            await self.subflows.untie(origin, tied)
        for attempt in earlier:
            await self.subflows.close(origin.run_id, attempt)
            await self.subflows.abandon(origin.run_id, attempt.strand, attempt.turn, even_if_redriven=True)
        return child

    async def _find(self, origin: Origin, earlier: tuple[AttemptRef, ...]) -> tuple[ExecutionRecord | None, str]:
        """With the id of the child that this attempt has set out to adopt, even if that has expired.

        The attempt's own link comes last, as another delivery of this call writes it before it closes the rest.
        """
        on_offer = None
        for attempt in (*earlier, origin.attempt):
            link = await self.subflows.link_of(origin.run_id, attempt)
            child = await self.records.by_id(link.child) if link.child and not link.closed else None
            if child and _is_adopted_by(child, origin):
                return child, child.id
            if child and on_offer is None and _is_on_offer(child, origin, earlier):
                on_offer = child
        return on_offer, link.child if link.adopts else ""

    async def _adopt(
        self, child: ExecutionRecord, origin: Origin, earlier: tuple[AttemptRef, ...]
    ) -> ExecutionRecord | None:
        if _is_adopted_by(child, origin):
            return child
        head = await self.journals.head(child.run_id, ROOT)
        if not (_can_go_on(child, head) and await self.subflows.tie(origin, child.id, adopts=True)):
            return None
        redrives = head.redrives + isinstance(head.wait, Ended) if head else 0
        adopter = replace(origin, adopted=head.seq if head else 0, redrives=redrives)
        adopted = await self.records.change(
            child.run_id, lambda old: replace(old, origin=adopter) if _is_on_offer(old, origin, earlier) else None
        )
        return adopted if adopted and _is_adopted_by(adopted, origin) else None

    async def _set_going(self, child: ExecutionRecord) -> bool:
        """False if its expiry came first. An end that is committed after this look reports by itself."""
        assert child.origin is not None
        head = await self.journals.head(child.run_id, ROOT)
        if head and isinstance(head.event, Sealed):
            return False
        if head is None or not isinstance(head.wait, Ended):
            if await self.subflows.is_orphan(child):  # The stop that this attempt dispatches may have missed it.
                await self.subflows.abandon(child.origin.run_id, child.origin.strand, child.origin.turn)
            else:
                await self.subflows.pass_on_switches(child, child.origin)
            return True
        if head.wait.status is Status.SUCCEEDED or head.seq != child.origin.adopted:
            await self.subflows.report(child, head)
            return True
        after = await self.commits.submit(child, ROOT, head, await self.subflows.redrive_of(child, head))
        return not (after and isinstance(after.event, Sealed))


def _is_adopted_by(child: ExecutionRecord, origin: Origin) -> bool:
    held = child.origin
    return held is not None and held.adopted is not None and held.is_of(origin.run_id, origin.attempt)


def _is_on_offer(child: ExecutionRecord, origin: Origin, earlier: tuple[AttemptRef, ...]) -> bool:
    held = child.origin
    return held is not None and any(held.is_of(origin.run_id, each) and not each.replaced for each in earlier)


def _can_go_on(child: ExecutionRecord, head: Entry | None) -> bool:
    if head and (isinstance(head.event, Sealed) or isinstance(head.wait, Undoing)):
        return False
    if head and isinstance(head.wait, Ended) and head.wait.is_undone:
        return False
    has_succeeded = head is not None and head.wait == Ended(Status.SUCCEEDED)
    return has_succeeded or not (child.express or (head and head.redrives >= MAX_REDRIVES))
