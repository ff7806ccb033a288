"""Removes the frames of the code in hooks/ from a fresh profile. What that code calls of the user's own code stays."""

import re
from collections.abc import Iterator
from typing import Any

from profls.capture.processes import HOOKS
from profls.placement.files.paths import parse_path

_LAUNCHER = str(HOOKS / "launch.py")
_LAUNCHER_COMMAND = re.compile(rf'(?<=:").*{re.escape(_LAUNCHER)} \d+ \d+ \d+ ')
"""In py-spy's frame `process PID:"COMMAND"`, the words before the program's own."""
_IDLE = "(idle)"
_NODE_HOOKS = ("profls/capture/hooks/preload.cjs", "profls/capture/hooks/scripts.cjs")
_FORWARDER = "forward"
"""The function of scripts.cjs that passes the program's calls on to Node's `vm`."""


def remove_from_speedscope(content: dict[str, Any], launcher_pid: str) -> None:
    """Removes py-spy's launcher, and its forked child until that became the program.

    py-spy starts each stack with a frame for the process and for each of its ancestors, the launcher among them.
    """
    frames = content["shared"]["frames"]
    in_launcher = {index for index, frame in enumerate(frames) if frame.get("file") == _LAUNCHER}
    process_frames = {
        index for index, frame in enumerate(frames) if frame["name"].startswith(f"process {launcher_pid}:")
    }
    new_indices: dict[int, int] = {}
    tracks = []
    for track in content["profiles"]:
        if track["name"].startswith(f"Process {launcher_pid} "):
            continue
        samples = []
        weights = []
        for stack, weight in zip(track["samples"], track["weights"], strict=True):
            if in_launcher.isdisjoint(stack):
                kept = [index for index in stack if index not in process_frames]
                samples.append([new_indices.setdefault(index, len(new_indices)) for index in kept])
                weights.append(weight)
        if samples:
            tracks.append({**track, "samples": samples, "weights": weights})
    content["profiles"] = tracks
    # A child that py-spy found before it became the program goes on bearing the launcher's command.
    content["shared"]["frames"] = [
        {**frames[index], "name": _LAUNCHER_COMMAND.sub("", frames[index]["name"])} for index in new_indices
    ]


def remove_from_pstats(stats: dict[Any, Any], hook_file: str) -> None:
    """Removes the hook's functions, and their calls to libraries.

    `stats` maps (file, line, name) to (primitive calls, calls, own time, total time, callers). `callers` maps such a
    key to that caller's share of the four figures, with the two counts in the other order.
    """
    to_remove = [function for function in stats if function[0] == hook_file]
    while to_remove:
        removed = to_remove.pop()
        del stats[removed]
        for function, (primitive_calls, calls, own, total, callers) in stats.items():
            share = callers.pop(removed, None)
            if share is None or function in to_remove or not _is_library(function[0]):
                continue
            its_calls, its_primitive_calls, its_own, its_total = share
            if its_calls >= calls:
                to_remove.append(function)
                continue
            stats[function] = (
                primitive_calls - its_primitive_calls,
                calls - its_calls,
                max(0.0, own - its_own),
                max(0.0, total - its_total),
                callers,
            )


def remove_from_cpuprofile(content: dict[str, Any]) -> None:
    """Removes the hooks, and the parts of Node that they call.

    Their samples become idle ones, because a sample that is left out would give its time to its neighbour.
    """
    nodes = {node["id"]: node for node in content["nodes"]}
    removed: set[int] = set()
    for node in content["nodes"]:
        if node["id"] not in removed and "children" in node:
            node["children"] = list(_children_without_hooks(node, nodes, removed))
    if not removed:
        return
    content["nodes"] = [node for node in content["nodes"] if node["id"] not in removed]
    idle = _idle_node(content["nodes"], unused_id=max(nodes) + 1)
    idle["hitCount"] = idle.get("hitCount", 0) + sum(nodes[each].get("hitCount", 0) for each in removed)
    content["samples"] = [idle["id"] if sample in removed else sample for sample in content["samples"]]


def _children_without_hooks(parent: dict[str, Any], nodes: dict[int, Any], removed: set[int]) -> Iterator[int]:
    """The parent's children, with the user's functions that a hook calls in its place. Adds to `removed`."""
    for child in parent.get("children", []):
        if not _is_hook(nodes[child]):
            yield child
            continue
        if nodes[child]["callFrame"]["functionName"] == _FORWARDER:  # The program itself asked for what it calls.
            removed.add(child)
            yield from _children_without_hooks(nodes[child], nodes, removed)
            continue
        below = [child]
        while below:
            node = nodes[below.pop()]
            if _is_hook(node) or parse_path(node["callFrame"]["url"]) is None:
                removed.add(node["id"])
                below += node.get("children", [])
            else:
                yield node["id"]


def _idle_node(nodes: list[dict[str, Any]], unused_id: int) -> dict[str, Any]:
    """Adds the node below the root, which comes first, if the program was never idle."""
    for node in nodes:
        if node["callFrame"]["functionName"] == _IDLE and not node["callFrame"]["url"]:
            return node
    call_frame = {"functionName": _IDLE, "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1}
    idle = {"id": unused_id, "callFrame": call_frame}
    nodes[0].setdefault("children", []).append(unused_id)
    nodes.append(idle)
    return idle


def _is_hook(node: dict[str, Any]) -> bool:
    """Node gives the file's real path, so only its last parts are compared."""
    url: str = node["callFrame"]["url"]
    return url.replace("\\", "/").endswith(_NODE_HOOKS)


def _is_library(file: str) -> bool:
    """Built-in functions count as a library's."""
    path = parse_path(file)
    return path is None or path.in_library is not None
