"""Seeded random edits, sent as an editor sends them, against a model that knows which line is which."""

import random

import pytest

from tests.support.programs import write

FUNCTIONS, LINES = 6, 4


def program():
    """Lines as [text, weight]. Every function has lines that only it has, and one that all have."""
    lines = []
    for f in range(FUNCTIONS):
        lines.append([f"def step{f}(é):", None])
        lines += [[f'    é = work_{f}_{n}(é, "𝄞€{"xyz"[n % 3] * (f + n)}")', 10 * f + n + 1] for n in range(LINES)]
        lines += [["    return é", 100 + f], ["", None]]
    return lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_figures_follow_random_edits(root, start_here, encoding):
    original = program()
    frames = [(n // (LINES + 3), n + 1, weight) for n, (_, weight) in enumerate(original) if weight]
    profile = "".join(f"step{f} (app.py:{line}) {weight}\n" for f, line, weight in frames)
    write(root, {"app.py": "".join(f"{text}\n" for text, _ in original), "p.folded": profile})
    editor, rng, profiled = await start_here(encoding=encoding), random.Random(7), {w: text for text, w in original}

    def units(text):
        return len(text.encode()) if encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    def replace(first, last, new):
        editor.edit("app.py", (first, 0), (last, 0), "".join(f"{text}\n" for text, _ in new))
        lines[first:last] = new

    for _ in range(15):
        lines = program()
        editor.open("app.py")
        for step in range(8):
            at = rng.choice([n for n, (text, _) in enumerate(lines) if "work_" in text])
            starts = [n for n, (text, _) in enumerate(lines) if text.startswith("def")] + [len(lines)]
            match rng.choice(["insert", "delete", "type", "move"]):
                case "insert":
                    replace(at, at, [[f"    assert {step}", None], ["    # note", None]])
                case "delete":
                    replace(at, at + 1, [])
                case "type":
                    column = lines[at][0].index("€")
                    editor.edit("app.py", *[(at, units(lines[at][0][:column]))] * 2, "😀")
                    lines[at][0] = lines[at][0].replace("€", "😀€")
                case "move":
                    number = rng.randrange(1, FUNCTIONS)
                    moved = lines[starts[number] : starts[number + 1]]
                    replace(starts[number], starts[number + 1], [])
                    replace(0, 0, moved)
            shown = {row["line"]: row for row in (await editor.ask("annotations", uri=editor.uri("app.py")))["lines"]}
            for number, (text, weight) in enumerate(lines, 1):
                row = shown.get(number)
                if weight and text == profiled[weight]:
                    assert (row["self"], row["stale"]) == (weight, False)
                else:
                    assert row["stale"] if weight else not row or row["stale"]
