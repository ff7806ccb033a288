"""A small program, and profiles of it in which every figure can be worked out by eye."""

import json
import os
import subprocess

from tests.support.platforms import skip_without_git

APP = """\
def parse(text):
    count = 0
    for letter in text:
        count += letter == "€𝄞"
    return count


def load(name):
    return parse(name)


def main():
    load("a")
    parse("b")
"""


def folded(hot=70, file="/ci/app.py", shift=0):
    def frame(name, line):
        return f"{name} ({file}:{line + shift})"

    return (
        f"{frame('main', 13)};{frame('load', 9)};{frame('parse', 4)} {hot}\n"
        f"{frame('main', 14)};{frame('parse', 3)} 20\n"
        f"{frame('main', 14)};{frame('parse', 4)} 10\n"
    )


def cpuprofile(url="file:///ci/app.js", samples=10, start=5_000_000, name="spin"):
    """One function, starting on line 1 and executing line 2, sampled every millisecond."""

    def call_frame(name, url, line):
        return {"functionName": name, "url": url, "scriptId": "1", "lineNumber": line, "columnNumber": 13}

    ticks = [{"line": 2, "ticks": samples}]
    nodes = [
        {"id": 1, "callFrame": call_frame("(root)", "", -1), "children": [2]},
        {"id": 2, "callFrame": call_frame(name, url, 0), "hitCount": samples, "positionTicks": ticks},
    ]
    times = {"startTime": start, "endTime": start + 1000 * samples, "timeDeltas": [1000] * samples}
    return json.dumps({"nodes": nodes, "samples": [2] * samples} | times)


SPIN = "function spin() {\n  for (;;) step();\n}\n"


def write(root, files, age=None):
    """`age` makes them that many seconds old."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if age is not None:
            os.utime(path, (path.stat().st_mtime - age,) * 2)


def git(root, *words, date=None):
    skip_without_git()
    dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{int(date)} +0000") if date else {}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=root, env=os.environ | dates, check=True, capture_output=True)


def commit(root, date=None):
    git(root, "init")
    git(root, "add", "-A")
    git(root, "commit", "-m", "work", date=date)
