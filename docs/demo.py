"""`make demo`: asks the real server about fixtures/demo, as an editor would, and prints its answers."""

from collections import defaultdict
from pathlib import Path

from benchmarks.client import Client
from profls.present.terminal import source
from profls.system import console

DEMO = Path(__file__).resolve().parent.parent / "fixtures" / "demo"


def main() -> None:
    console.prepare_output()
    with Client(DEMO) as client:
        client.wait_until_loaded()
        for path in (DEMO / "wordstats.py", DEMO / "spelling.py"):
            document, lines = client.open(path), path.read_text(encoding="utf-8").split("\n")
            hints = {hint["position"]["line"] + 1: hint["label"] for hint in client.hints(document, 0, len(lines))}
            lenses, titles = client.request("textDocument/codeLens", {"textDocument": document}), defaultdict(list)
            for lens in lenses:
                titles[lens["range"]["start"]["line"] + 1].append(lens["command"]["title"])
            print(f"{path.name}\n", *source(lines, titles, hints), "", sep="\n")
        hover = client.request(
            "textDocument/hover", {"textDocument": document, "position": lenses[-1]["range"]["start"]}
        )
        print(f"The hover on the last function's name:\n\n{hover['contents']['value']}")


if __name__ == "__main__":
    main()
