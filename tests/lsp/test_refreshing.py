"""The last refresh must follow any reply that was made from old figures."""

import asyncio
import random
from dataclasses import replace
from unittest import mock

import pytest

from profls.lsp import features, refreshing
from profls.workspace.loading.loaded import load
from profls.workspace.recording import Recording
from tests.support.programs import APP, folded, write

REFRESH = "workspace/inlayHint/refresh"


class Clock:
    def __init__(self):
        self.now, self.timers = 0, []

    def time(self):
        return self.now

    def call_later(self, delay, callback):
        timer = mock.Mock(due=self.now + delay, fire=callback)
        timer.cancel = lambda: self.timers.remove(timer)
        self.timers.append(timer)
        return timer


@pytest.mark.parametrize(("seconds_since_reply", "repeats"), [(0.01, 1), (1, 0)])
def test_a_refresh_that_follows_a_reply_closely_is_repeated_once(seconds_since_reply, repeats):
    clock, sent = Clock(), []
    refresher = refreshing.Refresher(lambda: sent.append(clock.now), clock)
    refresher.on_reply_sent(is_outdated=False)
    clock.now = seconds_since_reply
    refresher.on_new_figures()
    refresher.on_new_figures()
    assert (len(sent), len(clock.timers)) == (2, repeats)


@pytest.fixture
async def editor(root, start_here):
    write(root, {"app.py": APP, "out.folded": folded()})
    started = await start_here()
    started.server.refresher = refreshing.Refresher(started.server._send_refresh, Clock())  # so nothing is repeated
    return started


def is_refreshed_after(messages, label):
    """Whether a refresh follows the last reply that has a hint with this text."""
    replies = [n for n, message in enumerate(messages) if label in str(message.get("result"))]
    return not replies or REFRESH in [message.get("method") for message in messages[replies[-1] :]]


async def test_a_reply_that_a_saved_profile_overtook(root, editor, gate, monkeypatch):
    monkeypatch.setattr(features, "annotations", gate.before(features.annotations))
    hints = asyncio.create_task(editor.hints("app.py"))
    await gate.reached()
    write(root, {"out.folded": folded(5)})
    await editor.until(lambda status: status["metrics"][0]["total"] == 35)
    gate.open()
    assert (await hints)[3, 32] == "█ 80.0% 80 samples"
    assert is_refreshed_after(editor.from_server.messages, "80 samples")


async def test_three_hundred_new_profiles_each_with_a_request_in_flight(root, editor, tmp_path):
    live, messages, rng = editor.server.live, editor.from_server.messages, random.Random(4)
    live._monitor.close()  # the test plays its part, without its pauses
    first = live.context.snapshot
    snapshots = []
    for hot in (101, 201):
        write(tmp_path, {f"{hot}.folded": folded(hot)})
        recording = Recording([[load(tmp_path / f"{hot}.folded", [root])]], lambda: first.recordings[0].placer.files)
        snapshots.append(replace(first, recordings=(recording,), baselines={}))
    old_label, old_replies = "80 samples", 0

    async def after_some_turns(action):
        for _ in range(rng.randrange(12)):
            await asyncio.sleep(0)
        return await action()

    for save in range(300):
        snapshot = snapshots[save % 2]

        async def publish(snapshot=snapshot):
            live.on_snapshot(snapshot, False)
            while live.context.snapshot is not snapshot:
                await asyncio.sleep(0.001)

        messages.clear()
        hints, _ = await asyncio.gather(after_some_turns(lambda: editor.hints("app.py")), after_some_turns(publish))
        assert is_refreshed_after(messages, old_label)
        old_replies += old_label in hints[3, 32]
        old_label = ["111 samples", "211 samples"][save % 2]
    assert old_replies > 0
