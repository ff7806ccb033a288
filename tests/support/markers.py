"""Reads and runs marker files. tests/placement/markers/README.md describes their format."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from tests.support.commands import ask
from tests.support.programs import write

MARKERS = Path(__file__).parents[1] / "placement" / "markers"

_SECTION = re.compile(r"^-- (.+) --\n", re.MULTILINE)
_RULES = re.compile(r"^rules: (.+)", re.MULTILINE)
_METRIC = re.compile(r"^metric: (.+)", re.MULTILINE)
_V8_FUNCTION = re.compile(r"(?P<indent> *)(?P<name>\S+) (?P<url>\S*):(?P<line>\d+):(?P<column>\d+)(?P<ticks>.*)")
_EXPECTATION = "@@"
_EDITED = " (edited)"
_SOURCE_AGE_SECONDS = 60


@dataclass
class MarkedSource:
    text: str
    expected: list[str]
    """Each is a line number, a colon and what is shown there."""


@dataclass
class Marker:
    rules: list[str] = field(default_factory=list)
    metric: str = "samples"
    profile: str = ""
    sources: dict[str, MarkedSource] = field(default_factory=dict)
    edited: dict[str, MarkedSource] = field(default_factory=dict)
    unplaced: list[str] | None = None


def read_marker(path, folder=Path("/")):
    """`folder` is the one in which the marker will be run."""
    text = path.read_text(encoding="utf-8")
    text = text.replace("{root}", (folder / "root").as_posix()).replace("{outside}", (folder / "outside").as_posix())
    comment, *sections = _SECTION.split(text)
    marker = Marker(rules=[rule for line in _RULES.findall(comment) for rule in line.split(", ")])
    if metric := _METRIC.search(comment):
        marker.metric = metric[1]
    for name, content in zip(sections[::2], sections[1::2], strict=True):
        if name == "profile":
            marker.profile = content
        elif name == "v8 profile":
            marker.profile = v8_profile(content)
        elif name == "unplaced":
            marker.unplaced = sorted(content.splitlines())
        elif name.endswith(_EDITED):
            marker.edited[name.removesuffix(_EDITED)] = _read_source(content)
        else:
            marker.sources[name] = _read_source(content)
    return marker


def _read_source(content):
    lines = []
    expected = []
    for number, line in enumerate(content.split("\n"), 1):
        code, *marks = line.split(_EXPECTATION)
        lines.append(code.rstrip())
        expected += [f"{number}: {mark.strip()}" for mark in marks]
    return MarkedSource("\n".join(lines), sorted(expected))


def v8_profile(rows):
    """A .cpuprofile from rows of `NAME URL:LINE:COLUMN LINE=SAMPLES...`. A callee is indented below its caller."""
    nodes = []
    samples = []
    latest_at_depth = {}
    for node_id, row in enumerate(rows.splitlines(), 1):
        found = _V8_FUNCTION.fullmatch(row)
        ticks = {int(line): int(count) for line, count in re.findall(r"(\d+)=(\d+)", found["ticks"])}
        node = {
            "id": node_id,
            "callFrame": {
                "functionName": found["name"].strip('"'),
                "url": found["url"],
                "scriptId": "1",
                "lineNumber": int(found["line"]) - 1,
                "columnNumber": int(found["column"]) - 1,
            },
            "hitCount": sum(ticks.values()),
            "positionTicks": [{"line": line, "ticks": count} for line, count in ticks.items() if line],
        }
        depth = len(found["indent"]) // 2
        if depth:
            node["parent"] = latest_at_depth[depth - 1]
        latest_at_depth[depth] = node_id
        nodes.append(node)
        samples += [node_id] * node["hitCount"]
    return json.dumps(
        {"nodes": nodes, "startTime": 0, "endTime": 1, "samples": samples, "timeDeltas": [1] * len(samples)}
    )


def write_workspace(marker, root):
    write(root, {name: source.text for name, source in marker.sources.items()}, age=_SOURCE_AGE_SECONDS)
    write(root, {"profile": marker.profile})


def check_marker(marker, folder):
    root = folder / "root"
    write_workspace(marker, root)
    _check_sources(marker.sources, root, marker.metric)
    if marker.unplaced is not None:
        report = ask("doctor", root / "profile", "--root", root)
        unplaced = sorted(f"{row['reason']}: {row['what']}".strip() for row in report["unplaced"])
        assert unplaced == marker.unplaced, f"unplaced are {unplaced}, but expected were {marker.unplaced}"
    write(root, {name: source.text for name, source in marker.edited.items()})
    _check_sources(marker.edited, root, marker.metric)


def _check_sources(sources, root, metric):
    for name, source in sources.items():
        shown = _shown(root, name, metric, with_calls=any(": calls " in each for each in source.expected))
        assert shown == source.expected, f"{name} shows {shown}, but expected was {source.expected}"


def _shown(root, name, metric, with_calls):
    found = ask("annotate", root / name, root / "profile", "--root", root, "--metric", metric)
    shown = []
    for row in found["lines"] + found["functions"]:
        if row["self"]:
            subject = f"function {row['name']}" if "name" in row else "line"
            stale = " stale" if row["stale"] else ""
            shown.append(f"{row['line']}: {subject} {row['self']:g}{stale}")
    if with_calls:
        calls = [row for row in found["lines"] if row["total"] != row["self"]]
        shown += [f"{row['line']}: calls {row['total'] - row['self']:g}" for row in calls]
    return sorted(shown)
