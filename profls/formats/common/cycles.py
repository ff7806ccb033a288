"""Which functions of a call graph take part in a recursion."""

import numpy as np

from profls.model import NONE, Ints


def components(size: int, sources: Ints, targets: Ints) -> Ints:
    """For each node, one node of its strongly connected component (Kosaraju's algorithm)."""
    forward: list[list[int]] = [[] for _ in range(size)]
    backward: list[list[int]] = [[] for _ in range(size)]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        forward[source].append(target)
        backward[target].append(source)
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


def _finishing_order(successors: list[list[int]]) -> list[int]:
    """The nodes as a depth-first search leaves them. It does not recurse, since a chain of calls can be long."""
    finished = []
    seen = [False] * len(successors)
    # The search starts at an extra node, NONE, that leads to all others.
    path = [NONE]
    untried = [iter(range(len(successors)))]  # the remaining successors of each node on the path
    while path:
        node = next((node for node in untried[-1] if not seen[node]), None)
        if node is None:
            finished.append(path.pop())
            untried.pop()
        else:
            seen[node] = True
            path.append(node)
            untried.append(iter(successors[node]))
    finished.pop()  # the extra node
    return finished
