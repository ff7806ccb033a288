"""Removes the frames of the code in hooks/ from a fresh V8 profile. What that code calls of the user's code stays."""

from collections.abc import Iterator
from typing import Any

from profls.model.profile import IDLE
from profls.placement.files.paths import parse_path

_NODE_HOOKS = ("profls/capture/hooks/preload.cjs", "profls/capture/hooks/scripts.cjs")
_FORWARDER = "forward"
"""The function of scripts.cjs that passes the program's calls on to Node's `vm`."""


def remove_from_cpuprofile(content: dict[str, Any]) -> None:
    """Removes the hooks, and the parts of Node that they call.

    Their samples become idle ones, because a sample that is left out would give its time to its neighbour.
    """
    nodes = {node["id"]: node for node in content["nodes"]}
    removed = unlink_hooks(nodes)
    if not removed:
        return
    content["nodes"] = [node for node in content["nodes"] if node["id"] not in removed]
    idle = _idle_node(content["nodes"], unused_id=max(nodes) + 1)
    idle["hitCount"] = idle.get("hitCount", 0) + sum(nodes[each].get("hitCount", 0) for each in removed)
    content["samples"] = [idle["id"] if sample in removed else sample for sample in content["samples"]]


def unlink_hooks(nodes: dict[int, Any]) -> set[int]:
    """Takes the hooks' nodes out of their parents' children, and returns their ids. A parent must precede its child."""
    removed: set[int] = set()
    for node in nodes.values():
        if node["id"] not in removed and "children" in node:
            node["children"] = list(_children_without_hooks(node, nodes, removed))
    return removed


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
        if node["callFrame"]["functionName"] == IDLE and not node["callFrame"]["url"]:
            return node
    call_frame = {"functionName": IDLE, "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1}
    idle = {"id": unused_id, "callFrame": call_frame}
    nodes[0].setdefault("children", []).append(unused_id)
    nodes.append(idle)
    return idle


def _is_hook(node: dict[str, Any]) -> bool:
    """Node gives the file's real path, so only its last parts are compared."""
    url: str = node["callFrame"]["url"]
    return url.replace("\\", "/").endswith(_NODE_HOOKS)
