"""Counting the live executions that have a label, in a time that does not grow with those that have ended."""

from stepwell.adapters.sql.database import Database
from stepwell.adapters.sql.schema import NOT_SUCCEEDED

# A subquery for each row, where a join would let the planner begin with the labels, which ended executions keep.
_COUNT = f"""
SELECT count(*) FROM (
    SELECT 1 FROM executions WHERE machine = ? AND status IN ('RUNNING', 'PAUSED') AND {NOT_SUCCEEDED} AND (
        SELECT 1 FROM labels WHERE labels.name = ? AND labels.value = ?
        AND labels.started = executions.started AND labels.run = executions.run
    ) IS NOT NULL LIMIT ?
) running
"""


async def count_running(database: Database, machine: str, label: str, value: str, most: int) -> int:
    return int((await database.read_long(_COUNT, machine, label, value, most))[0][0])
