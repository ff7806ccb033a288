"""Recognises, from the profile alone, a script that was compiled in memory and that kept its source's URL."""

from collections import defaultdict
from collections.abc import Iterable

from profls.formats.v8.nodes import CallFrame, Node
from profls.model.paths import TYPESCRIPT_FILE

WRAPPED_CAVEAT = (
    "A test runner compiled some code in memory, and the profile lacks its source maps. "
    "Its functions have figures, but its lines cannot."
)
ONE_LINE_CAVEAT = (
    "Some code was compiled in memory onto one line, and V8 records no column for a sample. "
    "Its functions have figures, but most of its lines cannot."
)
ONE_OF_MANY_LINES = -1
"""`record` puts this in the place of a tick's line, where that line was generated from several."""
# No formatter would start a function's parameters this far to the right.
_COLUMN_OF_GENERATED_CODE = 120
_UNKNOWN_COLUMN = -1
_LINES_WITH_BANNER = 2
"""The one line may follow a line of the compiler's own."""


def is_wrapper(call: CallFrame) -> bool:
    """vitest wraps a module that it has compiled in a function, which starts before the first column."""
    return call.line_number == 0 and call.column_number < _UNKNOWN_COLUMN


def wrapped_scripts(nodes: Iterable[Node]) -> set[str]:
    """Their URLs."""
    return {node.call_frame.url for node in nodes if node.call_frame.url and is_wrapper(node.call_frame)}


def scripts_on_one_line(nodes: Iterable[Node]) -> set[str]:
    """As tsx makes them. Every function and tick is at the top, and the functions are many or lie far to the right."""
    nodes_by_url = defaultdict(list)
    for node in nodes:
        nodes_by_url[node.call_frame.url].append(node)
    # Minified JavaScript is on one line too, but there the file itself is, so its positions are true.
    return {url for url, own in nodes_by_url.items() if url and TYPESCRIPT_FILE.search(url) and _is_one_line(own)}


def _is_one_line(nodes: list[Node]) -> bool:
    calls = {node.call_frame for node in nodes}
    lines = {call.line_number + 1 for call in calls}
    lines.update(entry.line for node in nodes for entry in node.position_ticks or ())
    if max(lines) > _LINES_WITH_BANNER:
        return False
    named = [call for call in calls if call.function_name]
    has_shared_line = len({call.line_number for call in named}) < len(named)
    return has_shared_line or any(call.column_number >= _COLUMN_OF_GENERATED_CODE for call in calls)
