import asyncio
import time

from profls.lsp import chores


async def test_steps_wait_while_messages_keep_coming(monkeypatch):
    monkeypatch.setattr(chores, "_IDLE", 0)
    done, is_busy = [], True
    steps = (done.append(number) for number in range(3))
    task = asyncio.create_task(chores.do_when_quiet(steps, lambda: time.monotonic() if is_busy else 0))
    await asyncio.sleep(0.2)
    assert done == []
    is_busy = False
    await task
    assert done == [0, 1, 2]
