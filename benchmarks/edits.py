"""How well figures follow real edits: `python -m benchmarks.edits OLD_LIB NEW_LIB`, two Pythons' standard libraries.

The truth comes from Python's own parser. A line survives if its text occurs exactly once in its function before
and after. Each line of the old text gets a weight of its own, so a figure shows where it came from.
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
from typing import Any

from benchmarks.client import Client
from benchmarks.measure import p90
from profls.documents.edits import Edits
from profls.documents.outline import Outline
from profls.languages import language_of

LEAST_LINES = 1000


def statements(text: str) -> dict[int, tuple[str, str]]:
    """For the first line of each statement in a function: the function's qualified name, and the line's text."""
    lines = text.split("\n")

    def walk(node: ast.AST, scope: tuple[str, ...], in_function: bool) -> Iterator[tuple[int, tuple[str, str]]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield from walk(child, (*scope, child.name), not isinstance(child, ast.ClassDef))
                continue
            if in_function and isinstance(child, ast.stmt):
                yield child.lineno, (".".join(scope), lines[child.lineno - 1])
            yield from walk(child, scope, in_function)

    return dict(walk(ast.parse(text), (), False))


def score(old: str, new: str, annotations: Any) -> Counter[str]:
    before, after = statements(old), statements(new)
    counts = Counter(before.values()), Counter(after.values())
    truth = {statement: line for line, statement in after.items() if counts[0][statement] == counts[1][statement] == 1}
    shown, lines = {row["self"]: row for row in annotations["lines"]}, new.split("\n")
    result: Counter[str] = Counter()
    for line, statement in before.items():
        row = shown.get(line)
        if statement in truth:
            result["survive"] += 1
            result["kept"] += bool(row and row["line"] == truth[statement] and not row["stale"])
        result["unmarked on other text"] += bool(row and not row["stale"] and lines[row["line"] - 1] != statement[1])
    return result


def prepare(root: Path, old: dict[str, str]) -> None:
    for name, text in old.items():
        (root / name).write_text(text, encoding="utf-8")
    past = {f"GIT_{who}_DATE": f"{int(time.time()) - 100} +0000" for who in ("AUTHOR", "COMMITTER")}
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-m", "old"],
    ):
        subprocess.run(["git", *words], cwd=root, env=os.environ | past, check=True, capture_output=True)
    rows = (f"{f} (/ci/{name}:{n}) {n}\n" for name, text in old.items() for n, (f, _) in statements(text).items())
    (root / "p.folded").write_text("".join(rows), encoding="utf-8")


def replace(client: Client, document: dict[str, str], version: int, change: dict[str, Any]) -> None:
    client.notify(
        "textDocument/didChange", {"textDocument": document | {"version": version}, "contentChanges": [change]}
    )


def keystrokes(client: Client, document: dict[str, str], text: str) -> float:
    """The 90th percentile, in milliseconds, from a keystroke to a screen of hints."""
    lines, edited = text.split("\n"), sorted(statements(text))[::20]

    def keystroke(number: int) -> None:
        end = {"line": edited[number] - 1, "character": len(lines[edited[number] - 1])}
        replace(client, document, 2 + number, {"range": {"start": end, "end": end}, "text": " # x"})
        client.hints(document, edited[number], edited[number] + 60)

    return p90(keystroke, len(edited))


def remapping(old: str, text: str) -> float:
    """The same for parsing and matching alone."""
    language, lines = language_of(Path("a.py")), text.split("\n")
    profiled, outlines, edited = Outline(old, language), [Outline(text, language)], sorted(statements(text))[::20]

    def keystroke(number: int) -> None:
        lines[edited[number] - 1] += " # x"
        outlines.append(Outline("\n".join(lines), language, outlines.pop()))
        Edits(profiled, outlines[0])

    return p90(keystroke, len(edited))


def main(old_folder: Path, new_folder: Path) -> None:
    old, new = {}, {}
    for path in sorted(old_folder.glob("*.py")):
        if (new_folder / path.name).exists() and path.read_bytes().count(b"\n") >= LEAST_LINES:
            old[path.name], new[path.name] = (p.read_text(encoding="utf-8") for p in (path, new_folder / path.name))
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch).resolve() / "workspace").mkdir()
        prepare(root, old)
        for way in ("buffer", "git"):
            os.environ["PROFLS_CACHE"] = f"{scratch}/{way}"
            for name, text in new.items() if way == "git" else ():
                (root / name).write_text(text, encoding="utf-8")
            result: Counter[str] = Counter()
            with Client(root) as client:
                client.wait_until_loaded()
                for name in old:
                    document = client.open(root / name)
                    replace(client, document, 1, {"text": new[name]})
                    result.update(score(old[name], new[name], client.request("profls/annotations", document)))
                print(f"{way}: {len(old)} files, {json.dumps(result)}, {result['kept'] / result['survive']:.2%} kept")
                if way == "git":
                    name = min(
                        new, key=lambda name: abs(new[name].count("\n") - 5000) + 5000 * (new[name].count("\n") < 5000)
                    )
                    whole = keystrokes(client, {"uri": (root / name).as_uri()}, new[name])
                    print(f"a keystroke in {name} ({new[name].count(chr(10)):,} lines), p90:", end=" ")
                    print(f"{remapping(old[name], new[name]):.1f} ms to remap, {whole:.1f} ms to new hints")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
