"""Runs as `record` leaves them, with figures that a test chooses."""

import json
import os

from profls.facts.sources import describe_sources
from profls.facts.stored import VERSION, RunFacts, encode_facts, path_of_facts
from profls.system import cache
from tests.support.programs import write

SOURCE = """\
def hot():
    return sum(range(1000))


def steady():
    return sum(range(500))


def main():
    hot()
    steady()
"""
EDITED = SOURCE.replace("1000", "100")
_FIRST_START = 1_700_000_000


def stacks(hot, steady=500):
    """A sample stands for 10 ms."""
    return f"main (app.py:10);hot (app.py:2) {hot}\nmain (app.py:11);steady (app.py:6) {steady}\n"


class Runs:
    """Each run starts a minute after the one before, on the source that is in the folder."""

    def __init__(self, root):
        self.root = root
        self.count = 0
        self.edit(SOURCE)

    def edit(self, text):
        write(self.root, {"app.py": text})
        os.utime(self.root / "app.py", (self._next_start - 1,) * 2)

    def add(self, profile, suffix="folded", **facts):
        started = self._next_start
        self.count += 1
        path = self.root / ".profiles" / f"app-20231114-{self.count:06}.{suffix}"
        if isinstance(profile, str):
            profile += "\n" * self.count  # the blank lines keep it from being a copy
        write(self.root, {path: profile})
        usual = {
            "version": VERSION,
            "made_by": "record",
            "profile_sha1": cache.file_digest(path),
            "started": started,
            "command": ("python", "app.py"),
            "folder": str(self.root),
            "status": 0,
            "sources": describe_sources([self.root / "app.py"], self.root, set(), started),
        }
        path_of_facts(path).write_bytes(encode_facts(RunFacts(**usual | facts)))
        os.utime(path, (started + 10,) * 2)
        return path

    @property
    def _next_start(self):
        return _FIRST_START + 60 * self.count


def timed(hot, steady=500, stretch=1):
    """A speedscope profile in milliseconds. `stretch` is how much a busy computer lengthened the sampler's clock."""
    frames = [
        {"name": name, "file": "app.py", "line": line} for name, line in (("main", 10), ("hot", 2), ("steady", 6))
    ]
    samples = [[0, 1]] * round(hot * stretch) + [[0, 2]] * round(steady * stretch)
    profile = {"type": "sampled", "name": "main", "unit": "seconds", "startValue": 0, "endValue": len(samples) / 100}
    profile |= {"samples": samples, "weights": [0.01] * len(samples)}
    schema = "https://www.speedscope.app/file-format-schema.json"
    return json.dumps(
        {"$schema": schema, "profiles": [profile], "shared": {"frames": frames}, "exporter": "py-spy@0.4.1"}
    )
