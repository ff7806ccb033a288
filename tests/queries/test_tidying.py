import asyncio

from profls.queries import tidying
from profls.queries.context import Context
from profls.queries.scheduling import TABLES, Scheduler


async def test_an_idle_server_gives_memory_back_and_collects_once_a_generation(monkeypatch, gate):
    done = []
    give_back = tidying.memory.give_back_freed_memory
    monkeypatch.setattr(tidying.memory, "collect_garbage", lambda: done.append("collect"))
    monkeypatch.setattr(tidying.memory, "give_back_freed_memory", lambda: done.append(give_back() or "give back"))
    scheduler, context = Scheduler(), Context()
    context.caches.recent_views.append("the view of one request")
    tidier = tidying.Tidier(scheduler, lambda: context)

    busy = asyncio.create_task(scheduler.run(TABLES, gate.hold))
    await gate.reached()
    tidier.tidy()
    assert done == []
    gate.open()
    await busy

    tidier.tidy()
    tidier.tidy()
    assert done == ["collect", "give back", "give back"]
    assert not context.caches.recent_views


async def test_each_request_postpones_it(monkeypatch):
    tidied = asyncio.Queue()
    monkeypatch.setattr(tidying, "IDLE_SECONDS", 0)
    monkeypatch.setattr(tidying.Tidier, "tidy", lambda _: tidied.put_nowait(None))
    tidier = tidying.Tidier(Scheduler(), Context)
    for _ in range(3):
        tidier.postpone()
    await tidied.get()
    assert tidied.empty()
