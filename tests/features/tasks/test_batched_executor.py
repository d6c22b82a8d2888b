import asyncio
import threading

import pytest

from stepwell.features.tasks.batched_executor import BatchedExecutor
from stepwell.features.tasks.threads import Threads

pytestmark = pytest.mark.anyio


async def test_each_job_gets_its_own_result():
    jobs = BatchedExecutor(Threads())
    assert await asyncio.gather(*(jobs.run(lambda number=number: number) for number in range(500))) == [*range(500)]


async def test_a_job_that_blocks_holds_up_neither_the_loop_nor_the_jobs_behind_it():
    jobs, release = BatchedExecutor(Threads()), threading.Event()
    before, blocked, behind = jobs.run(lambda: 1), jobs.run(release.wait), jobs.run(lambda: 3)
    assert (await before, await behind, blocked.done()) == (1, 3, False)
    release.set()
    assert await blocked is True
