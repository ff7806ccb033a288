"""Which functions of a call graph take part in a recursion."""

from itertools import pairwise

import numpy as np

from profls.model import NONE, Ints
from profls.model.arrays import Groups, offsets_of


def components(size: int, sources: Ints, targets: Ints) -> Ints:
    """For each node, one node of its strongly connected component (Kosaraju's algorithm)."""
    forward = _successors(size, sources, targets)
    backward = _successors(size, targets, sources)
    # Walking backwards from the node that finished last reaches only its own component.
    component = [NONE] * size
    for root in reversed(_finishing_order(forward)):
        pending = [root]
        while pending:
            node = pending.pop()
            if component[node] == NONE:
                component[node] = root
                pending += backward[node]
    return np.array(component, np.int64)


def _successors(size: int, sources: Ints, targets: Ints) -> list[list[int]]:
    edges = Groups(sources, size).of_each(np.arange(size))
    reached = targets[edges.rows].tolist()
    return [reached[start:end] for start, end in pairwise(offsets_of(edges.counts).tolist())]


def _finishing_order(successors: list[list[int]]) -> list[int]:
    """The nodes as a depth-first search leaves them. It does not recurse, since a chain of calls can be long."""
    finished = []
    seen = [False] * len(successors)
    # The search starts at an extra node, NONE, that leads to all others.
    path = [NONE]
    untried = [iter(range(len(successors)))]  # the remaining successors of each node on the path
    while path:
        for node in untried[-1]:
            if not seen[node]:
                seen[node] = True
                path.append(node)
                untried.append(iter(successors[node]))
                break
        else:
            finished.append(path.pop())
            untried.pop()
    finished.pop()  # the extra node
    return finished
