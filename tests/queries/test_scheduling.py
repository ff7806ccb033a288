import asyncio

import pytest

from profls.queries.scheduling import BACKGROUND, TABLES, Scheduler, lane_of_document
from tests.support.blocking import Gate


class Clock:
    now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def scheduler(clock):
    made = Scheduler(clock)
    yield made
    made.close()


async def blocked(scheduler, lane, gate):
    task = asyncio.create_task(scheduler.run(lane, gate.hold))
    await gate.reached()
    return task


async def test_a_document_waits_for_its_own_requests_alone(scheduler, gate):
    order = []
    first = await blocked(scheduler, lane_of_document("a"), gate)
    second = asyncio.create_task(scheduler.run(lane_of_document("a"), lambda: order.append("a")))
    await scheduler.run(lane_of_document("b"), lambda: order.append("b"))
    gate.open()
    await asyncio.gather(first, second)
    assert order == ["b", "a"]


async def test_a_job_that_is_cancelled_while_it_waits_never_runs(scheduler, gate):
    ran = []
    first = await blocked(scheduler, lane_of_document("a"), gate)
    doomed = asyncio.create_task(scheduler.run(lane_of_document("a"), lambda: ran.append("doomed")))
    await asyncio.sleep(0)
    doomed.cancel()
    gate.open()
    await first
    await scheduler.run(lane_of_document("a"), lambda: ran.append("next"))
    assert ran == ["next"]


async def test_a_running_job_stops_at_its_next_check(scheduler, gate):
    task = asyncio.create_task(scheduler.run(TABLES, gate.hold_until_cancelled))
    await gate.reached()
    task.cancel()
    await gate.cancelled()
    assert await scheduler.run(TABLES, lambda: 7) == 7


@pytest.mark.parametrize(("lane", "patience"), [(TABLES, 0.05), (BACKGROUND, 5)])
async def test_less_urgent_work_pauses_for_a_hint_but_not_for_ever(scheduler, clock, gate, lane, patience):
    hint = await blocked(scheduler, lane_of_document("a"), gate)
    clock.now = 0.9 * patience
    paused = asyncio.create_task(scheduler.run(lane, clock))
    await scheduler.run(lane_of_document("b"), lambda: None)
    clock.now = patience
    assert await paused == patience
    assert not hint.done()
    gate.open()
    await hint


async def test_a_hint_pauses_for_nothing(scheduler, gate):
    warming = Gate()
    others = [await blocked(scheduler, BACKGROUND, warming), await blocked(scheduler, TABLES, gate)]
    assert await scheduler.run(lane_of_document("a"), lambda: "hints") == "hints"
    gate.open()
    warming.open()
    await asyncio.gather(*others)
