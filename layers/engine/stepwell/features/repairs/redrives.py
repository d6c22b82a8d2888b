"""Going on from where an execution failed, timed out or was stopped. No task that succeeded runs again."""

from dataclasses import dataclass

from msgspec.structs import replace

from stepwell.core.entries import Ended, Entry
from stepwell.core.events import Redriven, Repair, Sealed
from stepwell.core.execution import MAX_REDRIVES, ROOT, ExecutionRecord, Status
from stepwell.features.subflows.replacement import Replacement
from stepwell.kernel.commits import Commits
from stepwell.kernel.errors import Conflict
from stepwell.kernel.records.definitions import Definitions
from stepwell.kernel.records.executions import ExecutionRecords
from stepwell.kernel.records.journals import Journals
from stepwell.kernel.records.requests import Actor, IdempotencyRecord, Requests
from stepwell.kernel.revival import catch_up


@dataclass(frozen=True)
class Redrives:
    definitions: Definitions
    journals: Journals
    records: ExecutionRecords
    commits: Commits
    requests: Requests
    replacement: Replacement

    async def was_done(self, record: ExecutionRecord, root: Entry | None, asked: IdempotencyRecord | None) -> bool:
        if not (asked and root and 0 < asked.number < root.seq):
            return False
        await self._show(record, asked.number)
        return True

    async def redrive(
        self, record: ExecutionRecord, root: Entry | None, by: Actor, repair: Repair | None = None
    ) -> None:
        if root is None or not isinstance(root.wait, Ended) or root.wait.status is Status.SUCCEEDED:
            status = (await catch_up(self.journals, self.records, record)).status
            raise Conflict(f"Only an execution that ended without success can be redriven. This is {status}.")
        if root.wait.is_undone:
            raise Conflict("The execution cannot be redriven: some of its work has been undone. Restart it.")
        if record.express or root.redrives >= MAX_REDRIVES:
            why = "is of an EXPRESS machine" if record.express else f"has been redriven {MAX_REDRIVES} times"
            raise Conflict(f"The execution cannot be redriven: it {why}.")
        if obstacle := await self.obstacle(record):
            raise Conflict(obstacle)
        for check in () if by.is_forcing else self.commits.hooks.before_repair:
            await check(replace(record, status=root.wait.status, redrive=root.redrive), False)  # The record may lag.
        pinned = await self.requests.fix(record.run_id, by.request, IdempotencyRecord(root.seq))
        start = None if root.visit else await self.definitions.start_of(record)
        event = Redriven(pinned.number, start, by.name, repair, forced=by.is_forcing)
        await self.commits.submit(record, ROOT, root, event)
        if (await self._show(record, pinned.number)).repair != repair:
            raise Conflict("Someone else has just set the execution going again, in another way.")

    async def obstacle(self, record: ExecutionRecord) -> str | None:
        """Why it cannot be redriven, however it ended."""
        if await self.replacement.is_replaced(record):
            return "The execution cannot be redriven: its parent has started another in its place."
        if not self.records.can_run_again(record):
            return "The execution cannot be redriven now: its rows could expire before it ends. Restart it."
        return None

    async def _show(self, record: ExecutionRecord, end: int) -> Redriven:
        """The request's message will update the record too, but the caller should see the change at once."""
        entry = await self.journals.entry(record.run_id, ROOT, end + 1)
        if entry is None or isinstance(entry.event, Sealed):
            raise Conflict("The execution has expired.")
        assert isinstance(entry.event, Redriven)
        await self.records.reflect(record, entry)
        for finish in self.commits.hooks.before_acknowledging:
            await finish(record, entry.redrive)
        return entry.event
