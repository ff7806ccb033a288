"""JSON nested as deeply as the stacks in it. Decoders recurse, so they are given one level at a time."""

import re
from collections.abc import Callable
from typing import Protocol, TypeVar

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.model import NONE, Bools, Ints
from profls.system import limits


class Nested(Protocol):
    @property
    def children(self) -> int | None:
        """In place of the list of children, the number that `flatten` knows it by."""


Document = TypeVar("Document")
Node = TypeVar("Node", bound=Nested)


def flatten(
    data: bytes, shape: type[Document], root_of: Callable[[Document], Node | None]
) -> tuple[Document, list[Node], list[int]]:
    """Decode a document with a tree of `children`. Also returns the nodes, and each one's parent row."""
    top, lists = _cut_out_children(data)
    document = msgspec.json.decode(top, type=shape)
    root = root_of(document)
    if root is None:
        return document, [], []
    decode = msgspec.json.Decoder(list[type(root)]).decode  # type: ignore[misc]
    nodes, parents = [root], [NONE]
    for row, node in enumerate(nodes):  # grows as it goes
        if node.children is not None:
            if node.children not in lists:
                raise ProflsError("the children of one of its nodes are not a list")
            children = decode(lists.pop(node.children))
            nodes += children
            parents += [row] * len(children)
    return document, nodes, parents


def _cut_out_children(data: bytes) -> tuple[bytes, dict[int, bytes]]:
    """The document, and each list of children by number; all with numbers in place of the inner lists."""
    starts = {match.end() - 1 for match in re.finditer(rb'"children"\s*:\s*\[', data)}
    lists: dict[int, bytes] = {}
    texts: list[list[bytes]] = [[]]
    opened: list[int] = []
    done, deepest = 0, limits.DEPTH.value
    for at in find_outside_strings(data, b"[]").tolist():
        if data[at] == ord("["):
            opened.append(at)
            if len(opened) - 1 > deepest:  # the root is often no frame
                limits.DEPTH.check(len(opened))
            if at in starts:
                texts[-1].append(b"%b%d" % (data[done:at], at))
                texts.append([])
                done = at
        elif opened and (start := opened.pop()) in starts:
            lists[start] = b"".join([*texts.pop(), data[done : at + 1]])
            done = at + 1
    if opened:
        raise ProflsError("the file is cut short or damaged: its call tree does not end")
    return b"".join([*texts[0], data[done:]]), lists


def find_outside_strings(data: bytes, characters: bytes) -> Ints:
    """Where these characters are part of the JSON's structure."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    marks = np.frombuffer(data.translate(bytes(code in b'"' + characters for code in range(256))), np.bool_)
    found: Ints = np.flatnonzero(marks)
    is_quote = np.frombuffer(data, np.uint8)[found] == ord('"')
    in_string: Bools = is_quote | np.logical_xor.accumulate(is_quote)
    return found[~in_string]
