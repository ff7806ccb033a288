"""Python programs whose guilty lines are known. A comment names each such line."""

import json
from pathlib import Path

from tests.support.capturing import profiles, profls

THREADS = """
import queue, socket, threading, time
from concurrent.futures import ThreadPoolExecutor

lock = threading.Lock()
near, far = socket.socketpair()

def request(_):
    with lock:  # lock
        time.sleep(0.1)  # sleep

def read():
    near.makefile("rb").readline()  # read
    time.sleep(0.05)

def consume(jobs):
    jobs.get()  # idle consumer

def tidy():
    while True:
        time.sleep(60)  # idle daemon

for _ in range(5):
    threading.Thread(target=consume, args=(queue.Queue(),), daemon=True).start()
    threading.Thread(target=tidy, daemon=True).start()
reader = threading.Thread(target=read)
reader.start()
with ThreadPoolExecutor(4) as pool:
    list(pool.map(request, range(12)))  # join
    far.send(b"\\n")
reader.join()
"""
TASKS = """
import asyncio, time

async def fetch():
    await asyncio.sleep(0.2)  # await

async def rows():
    await asyncio.sleep(0.2)  # generator
    yield 1

async def listen(event):
    await event.wait()  # idle listener

async def main():
    listeners = [asyncio.create_task(listen(asyncio.Event())) for _ in range(5)]
    for _ in range(2):
        await asyncio.gather(fetch(), fetch(), fetch())  # gather
        time.sleep(0.2)  # blocks
        async for _ in rows():
            pass

asyncio.run(main())
"""
MEMORY = """
import os, time

kept = []

def churn():
    for _ in range(100):
        scratch = bytearray(1_000_000)  # churn

def peak():
    big = [str(number) * 100 for number in range(10_000, 50_000)]  # peak
    time.sleep(0.5)

def leak():
    kept.append(bytearray(8_000_000))  # leak

churn()
peak()
leak()
"""
GARBAGE = """
import gc, os, time

kept = [[number] for number in range(200_000)]
gc.set_threshold(50, 1, 1)
end = time.process_time() + 1
while time.process_time() < end:
    gc.collect()  # collects
os._exit(0)
"""
# Its clock needs no system call, at which a busy computer would switch to the sampler and so bias it.
SERVICE = """
import os, time

def spin():
    end = time.monotonic() + 0.03
    while time.monotonic() < end:
        sum(range(20000))  # spin

print("ready", flush=True)
while not os.path.exists("stop"):
    spin()
    time.sleep(0.1)  # sleep
print("stopped")
"""


class Recorded:
    """One recording of `app.py`, whose figures can be asked for by the comment on their line."""

    def __init__(self, folder: Path, source: str, *arguments, **environment):
        self._folder = folder
        self._lines = source.split("\n")
        if not (folder / "app.py").exists():
            (folder / "app.py").write_text(source)
        self.done = profls(folder, "record", *arguments, **environment)
        assert self.done.returncode == 0, self.done.stderr
        [self.profile] = profiles(folder)

    def query(self, *arguments):
        done = profls(self._folder, *arguments, self.profile, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def by_comment(self, weight="self", *options):
        """Every line that has a comment, with 0 for one without weight."""
        weights = {row["line"]: row[weight] for row in self.query("annotate", *options, "app.py")["lines"]}
        return {
            text.partition("  # ")[2]: weights.get(number, 0)
            for number, text in enumerate(self._lines, 1)
            if "  # " in text
        }

    def hottest(self, *options):
        """On a slow machine, imports can outweigh anything."""
        rows = self.query("top", "--by", "line", *options)["rows"]
        row = next(row for row in rows if not (row["file"] or "").startswith("<frozen importlib"))
        assert Path(row["file"]).name == "app.py"
        return self._lines[row["line"] - 1].partition("  # ")[2]


def check_threads(recorded: Recorded):
    seconds = {comment: weight / 1e9 for comment, weight in recorded.by_comment().items()}
    assert recorded.hottest() == "lock"
    assert seconds["lock"] > 1.5 * seconds["sleep"] > 1
    assert seconds["read"] > 0.6
    # These lines do a little work too, such as starting the pool's threads.
    assert max(seconds["idle consumer"], seconds["idle daemon"], seconds["join"]) < seconds["sleep"] / 3
    parked = recorded.by_comment("self", "--metric", "parked")
    assert min(parked["idle consumer"], parked["idle daemon"]) > 3 * parked["join"] > 0
    assert "add up" in recorded.done.stderr and "were parked" in recorded.done.stderr


def check_tasks(recorded: Recorded):
    own = recorded.by_comment()
    assert recorded.hottest() == "await"
    assert own["await"] > 2 * own["generator"] > 0.4e9
    assert own["blocks"] > 0.2e9
    assert own["idle listener"] == 0
    assert recorded.by_comment("total")["gather"] >= own["await"] > 10 * own["gather"]


def check_held_memory(recorded: Recorded):
    assert recorded.hottest("--metric", "peak_bytes") == "peak"
    assert recorded.hottest("--metric", "retained_bytes") == "leak"
    retained = recorded.by_comment("self", "--metric", "retained_bytes")
    assert 8_000_000 <= retained["leak"] < 8_001_000
    assert retained["peak"] < 10_000 and retained["churn"] < 10_000
    assert 19e6 < recorded.by_comment("self", "--metric", "peak_bytes")["peak"] < 23e6
