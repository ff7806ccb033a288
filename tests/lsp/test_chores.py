import asyncio
import time

from profls.lsp import chores


async def test_steps_wait_while_messages_keep_coming():
    done, is_busy = asyncio.Queue(), True
    steps = (done.put_nowait(number) for number in range(3))
    task = asyncio.create_task(chores.do_when_quiet(steps, lambda: time.monotonic() if is_busy else 0))
    await asyncio.sleep(0.2)
    assert done.empty()
    is_busy = False
    assert [await done.get() for _ in range(3)] == [0, 1, 2]
    task.cancel()


async def test_memory_goes_back_once_after_each_spell_of_messages(monkeypatch):
    given, last_message, give = asyncio.Queue(), 0, chores._give_memory_back
    monkeypatch.setattr(chores, "_IDLE", 0.01)
    monkeypatch.setattr(chores, "_give_memory_back", lambda: given.put_nowait(give()))
    task = asyncio.create_task(chores.do_when_quiet(iter(()), lambda: last_message))
    for _ in range(2):
        await asyncio.wait_for(given.get(), 30)
        await asyncio.sleep(0.1)
        assert given.empty()
        last_message = time.monotonic()
    task.cancel()
