"""A keystroke in a file of 100,000 lines, from the edit to a screen of new hints, through the real server."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.client import Client
from benchmarks.measure import p90

LINES = 100_000
LINES_PER_FIGURE = 50
LINES_OF_A_SHORT_FUNCTION = 10
LINES_ON_SCREEN = 60
KEYSTROKES = 20


class LongFile(NamedTuple):
    text: str
    profile: str
    """Collapsed stacks. Each figure is its line's number, and so shows where it came from."""


def long_file(function_lines: int, lines: int = LINES) -> LongFile:
    text = []
    rows = []
    for line in range(1, lines + 1):
        function = f"work{(line - 1) // function_lines}"
        is_header = (line - 1) % function_lines == 0
        text.append(f"def {function}(total):" if is_header else f"    total += step({line}, total)")
        if line % LINES_PER_FIGURE == LINES_OF_A_SHORT_FUNCTION // 2:
            rows.append(f"{function} (long.py:{line}) {line}\n")
    return LongFile("\n".join(text) + "\n", "".join(rows))


def milliseconds_a_key(file: LongFile, opening: str) -> float:
    """`opening` is typed on a new line in the middle, and the keys that are timed follow it."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "long.py").write_text(file.text)
        (root / "profls.toml").write_text("threshold = 0\n")
        (root / "long.folded").write_text(file.profile)
        with Client(root) as client:
            document = client.open(root / "long.py")
            client.wait_until_loaded()
            line = LINES // 2 + 2

            def type_at(version: int, character: int, text: str) -> None:
                place = {"line": line, "character": character}
                change = {"range": {"start": place, "end": place}, "text": text}
                edited = {"textDocument": document | {"version": version}, "contentChanges": [change]}
                client.notify("textDocument/didChange", edited)
                hints = client.hints(document, line - LINES_ON_SCREEN // 2, line + LINES_ON_SCREEN // 2)
                # The figure of this line, which the new one has pushed down by one.
                recorded = LINES // 2 + LINES_OF_A_SHORT_FUNCTION // 2
                if not any(hint["position"]["line"] == recorded and f"{recorded:,}" in hint["label"] for hint in hints):
                    sys.exit(f"the figure of line {recorded} is lost after {opening!r}: {hints}")

            client.hints(document, 0, LINES_ON_SCREEN)
            type_at(1, 0, f"{opening}\n")
            return p90(lambda key: type_at(2 + key, len(opening) + key, "a"), KEYSTROKES)


def figures() -> Iterator[tuple[str, str]]:
    for shape, function_lines in (("short functions", LINES_OF_A_SHORT_FUNCTION), ("one function", LINES)):
        file = long_file(function_lines)
        yield f"a keystroke in 100,000 lines of {shape}", f"{milliseconds_a_key(file, '    x'):,.0f} ms"
        yield "the same inside an open bracket", f"{milliseconds_a_key(file, '    foo('):,.0f} ms"
