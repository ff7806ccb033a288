"""How well figures follow real edits: `python -m benchmarks.edits OLD_LIB NEW_LIB`, two Pythons' standard libraries.

The truth comes from Python's own parser. A line survives if its text occurs exactly once in its function before
and after. Each line of the old text gets its own number as its weight, so a figure shows where it came from.
"""

import ast
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.client import Client
from benchmarks.measure import p90
from profls.documents.edits import Edits
from profls.documents.outline import Outline
from profls.languages import language_of

LEAST_LINES = 1000
# Keystrokes are timed in the smallest file of at least this many lines, at one statement in every twenty.
TYPED_FILE_LINES = 5000
STATEMENTS_PER_KEYSTROKE = 20
KEYSTROKE = " # x"
LINES_ON_SCREEN = 60
COMMIT_AGE_SECONDS = 100


class Versions(NamedTuple):
    old: str
    new: str


class Statement(NamedTuple):
    function: str
    """The qualified name of the function that it is in."""
    first_line: str


def statements(text: str) -> dict[int, Statement]:
    """The statements that are in functions, by line."""
    lines = text.split("\n")

    def walk(node: ast.AST, scope: tuple[str, ...], in_function: bool) -> Iterator[tuple[int, Statement]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield from walk(child, (*scope, child.name), in_function=not isinstance(child, ast.ClassDef))
                continue
            if in_function and isinstance(child, ast.stmt):
                yield child.lineno, Statement(".".join(scope), lines[child.lineno - 1])
            yield from walk(child, scope, in_function)

    return dict(walk(ast.parse(text), (), in_function=False))


def score(versions: Versions, annotations: Any) -> Counter[str]:
    before = statements(versions.old)
    after = statements(versions.new)
    times_before = Counter(before.values())
    times_after = Counter(after.values())
    true_lines = {each: line for line, each in after.items() if times_before[each] == times_after[each] == 1}
    row_of_old_line = {row["self"]: row for row in annotations["lines"]}
    new_lines = versions.new.split("\n")
    result = Counter({"survive": 0, "kept": 0, "unmarked on other text": 0})
    for old_line, statement in before.items():
        if statement in true_lines:
            result["survive"] += 1
        row = row_of_old_line.get(old_line)
        if row is None or row["stale"]:
            continue
        if row["line"] == true_lines.get(statement):
            result["kept"] += 1
        if new_lines[row["line"] - 1] != statement.first_line:
            result["unmarked on other text"] += 1
    return result


def read_large_files(old_folder: Path, new_folder: Path) -> dict[str, Versions]:
    files = {}
    for old in sorted(old_folder.glob("*.py")):
        new = new_folder / old.name
        if new.exists() and old.read_bytes().count(b"\n") >= LEAST_LINES:
            files[old.name] = Versions(old.read_text(encoding="utf-8"), new.read_text(encoding="utf-8"))
    return files


def prepare(root: Path, files: dict[str, Versions]) -> None:
    """Commit the old texts, and write a profile of them."""
    rows = []
    for name, versions in files.items():
        (root / name).write_text(versions.old, encoding="utf-8")
        for line, statement in statements(versions.old).items():
            rows.append(f"{statement.function} (/ci/{name}:{line}) {line}\n")
    date = f"{int(time.time()) - COMMIT_AGE_SECONDS} +0000"
    environment = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    identity = ["-c", "user.name=b", "-c", "user.email=b@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "old"]):
        subprocess.run(["git", *words], cwd=root, env=environment, check=True, capture_output=True)
    (root / "p.folded").write_text("".join(rows), encoding="utf-8")


def replace(client: Client, document: dict[str, str], version: int, change: dict[str, Any]) -> None:
    client.notify(
        "textDocument/didChange", {"textDocument": document | {"version": version}, "contentChanges": [change]}
    )


def report_accuracy(client: Client, root: Path, files: dict[str, Versions], label: str) -> None:
    """Open each file, put its new text in the buffer, and score the figures."""
    client.wait_until_loaded()
    result: Counter[str] = Counter()
    for name, versions in files.items():
        document = client.open(root / name)
        replace(client, document, 1, {"text": versions.new})
        result.update(score(versions, client.request("profls/annotations", document)))
    print(f"{label}: {len(files)} files, {json.dumps(result)}, {result['kept'] / result['survive']:.2%} kept")


def lines_to_type_on(text: str) -> list[int]:
    return sorted(statements(text))[::STATEMENTS_PER_KEYSTROKE]


def time_to_hints(client: Client, document: dict[str, str], text: str) -> float:
    """The 90th percentile, in milliseconds, from a keystroke to a screen of hints."""
    lines = text.split("\n")
    typed_on = lines_to_type_on(text)

    def keystroke(number: int) -> None:
        line = typed_on[number]
        end = {"line": line - 1, "character": len(lines[line - 1])}
        replace(client, document, 2 + number, {"range": {"start": end, "end": end}, "text": KEYSTROKE})
        client.hints(document, line, line + LINES_ON_SCREEN)

    return p90(keystroke, len(typed_on))


def time_to_remap(versions: Versions) -> float:
    """The same for parsing and matching alone."""
    language = language_of(Path("a.py"))
    lines = versions.new.split("\n")
    typed_on = lines_to_type_on(versions.new)
    profiled = Outline(versions.old, language)
    latest = Outline(versions.new, language)

    def keystroke(number: int) -> None:
        nonlocal latest
        lines[typed_on[number] - 1] += KEYSTROKE
        latest = Outline("\n".join(lines), language, earlier=latest)
        Edits(profiled, latest)

    return p90(keystroke, len(typed_on))


def report_keystrokes(client: Client, root: Path, files: dict[str, Versions]) -> None:
    line_counts = {name: versions.new.count("\n") for name, versions in files.items()}
    long_enough = [name for name in files if line_counts[name] >= TYPED_FILE_LINES]
    name = min(long_enough, key=line_counts.__getitem__) if long_enough else max(files, key=line_counts.__getitem__)
    to_hints = time_to_hints(client, {"uri": (root / name).as_uri()}, files[name].new)
    to_remap = time_to_remap(files[name])
    print(f"a keystroke in {name} ({line_counts[name]:,} lines), p90:", end=" ")
    print(f"{to_remap:.1f} ms to remap, {to_hints:.1f} ms to new hints")


def main(old_folder: Path, new_folder: Path) -> None:
    files = read_large_files(old_folder, new_folder)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "workspace"
        root.mkdir()
        prepare(root, files)

        # The old texts are on disk, and the new ones only in the editor's buffers.
        os.environ["PROFLS_CACHE"] = f"{scratch}/buffer"
        with Client(root) as client:
            report_accuracy(client, root, files, "buffer")

        # The new texts are on disk and the cache is empty, so only git has the old ones.
        os.environ["PROFLS_CACHE"] = f"{scratch}/git"
        for name, versions in files.items():
            (root / name).write_text(versions.new, encoding="utf-8")
        with Client(root) as client:
            report_accuracy(client, root, files, "git")
            report_keystrokes(client, root, files)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
