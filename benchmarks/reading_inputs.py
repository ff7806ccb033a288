"""Large callgrind files and a large source map, each with the figures that reading it must give."""

import json
import random
from collections import Counter
from pathlib import Path

from benchmarks import workload

Figures = dict[str, tuple[int, int]]
"""Self and total by function."""

_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class _Compressor:
    """Spells a name out the first time, and then gives only its number."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, name: str) -> str:
        if name in self._numbers:
            return f"({self._numbers[name]})"
        self._numbers[name] = len(self._numbers) + 1
        return f"({self._numbers[name]}) {name}"


def write_valgrind(path: Path, functions: int, lines: int, instructions: int) -> Figures:
    """As `--dump-instr=yes` writes it, with so many instructions a line. Each function calls up to three earlier ones.

    A function's total is shared among its callers, as in a real run.
    """
    rng = random.Random(1)
    callees = [[int(caller * rng.random()) for _ in range(min(caller, 3))] for caller in range(functions)]
    callers = Counter(callee for each in callees for callee in each)
    name, file = _Compressor(), _Compressor()
    text = [
        "# callgrind format\nversion: 1\ncreator: callgrind-3.22.0\npositions: instr line\nevents: Ir\n\nob=/ci/big"
    ]
    totals: list[int] = []
    figures = {}
    for function in range(functions):
        text.append(f"fl={file(f'/ci/big/f{function % 500}.c')}\nfn={name(f'work_{function}')}")
        costs = [int(rng.paretovariate(0.7) * 20) % 10**7 for _ in range(lines * instructions)]
        text.append(f"{0x400000 + 512 * function:#x} {3 + (lines + 2) * (function // 500)} {costs[0]}")
        for row, cost in enumerate(costs[1:], 1):
            text.append(f"+{rng.randint(1, 7)} {'*' if row % instructions else '+1'} {cost}")
        total = sum(costs)
        for callee in callees[function]:
            share = totals[callee] // callers[callee]
            text.append(f"cfi={file(f'/ci/big/f{callee % 500}.c')}\ncfn={name(f'work_{callee}')}")
            text.append(f"calls={rng.randint(1, 999)} {0x400000 + 512 * callee:#x} 3\n+5 -1 {share}")
            total += share
        text.append("")
        totals.append(total)
        figures[f"work_{function}"] = (sum(costs), total)
    path.write_text("\n".join([*text, f"totals: {sum(own for own, _ in figures.values())}\n"]))
    return figures


def write_xdebug(path: Path, stacks: int) -> Figures:
    """A block for each invocation, written as it ends. Times are in nanoseconds."""
    name, file = _Compressor(), _Compressor()
    text = ["version: 1\ncreator: xdebug 3.3.1 (PHP 8.3.0)\ncmd: /ci/big.php\npositions: line\n"]
    text.append("events: Time_(10ns) Memory_(bytes)\n")

    def spelled(prefix: str, location: int) -> str:
        function = location % workload.FUNCTIONS
        return f"{prefix}fl={file(f'/ci/big/p{function % 500}.php')}\n{prefix}fn={name(workload.NAMES[function])}"

    for stack, weight in workload.stacks(stacks):
        for depth in reversed(range(len(stack))):
            start = workload.start_of(stack[depth] % workload.FUNCTIONS)
            if depth == len(stack) - 1:
                text.append(f"{spelled('', stack[depth])}\n{start} {weight * 100} 64\n")
            else:
                text.append(f"{spelled('', stack[depth])}\n{start} 0 0\n{spelled('c', stack[depth + 1])}")
                text.append(f"calls=1 0 0\n{workload.line_of(stack[depth])} {weight * 100} 64\n")
    expected = workload.expected(workload.stacks(stacks))
    path.write_text("\n".join([*text, "summary: 1 1\n"]))
    return {key: (own * 1000, total * 1000) for key, (own, total) in expected.items()}


def _vlq(number: int) -> str:
    rest = abs(number) << 1 | (number < 0)
    digits = ""
    while rest >= 32:
        digits += _ALPHABET[rest & 31 | 32]
        rest >>= 5
    return digits + _ALPHABET[rest]


def write_bundle(root: Path, sources: int, lines: int = 1000, segments: int = 10) -> None:
    """A minified bundle of one line, its map, and a profile that has 7 samples in the last source's last function."""
    rng = random.Random(1)
    steps = [f"{_vlq(6)}AA{_vlq(step)}" for step in range(1, 9)]
    mappings = []
    column = 0
    for source in range(sources):
        for line in range(lines):
            to_line = f"A{_vlq(1)}" if line else f"{_vlq(1)}{_vlq(1 - lines)}" if source else "AA"
            mappings.append(f"{_vlq(6 if line or source else 0)}{to_line}{_vlq(-column)}")
            chosen = rng.choices(range(len(steps)), k=segments - 1)
            mappings += [steps[each] for each in chosen]
            column = sum(chosen) + len(chosen)
    names = [f"src/m{source}.ts" for source in range(sources)]
    (root / "src").mkdir(parents=True)
    (root / names[-1]).write_text("".join(f"function f{line}() {{ step(); }}\n" for line in range(lines)))
    (root / "bundle.js").write_text("function a(){b()}\n//# sourceMappingURL=bundle.js.map\n")
    (root / "bundle.js.map").write_text(json.dumps({"version": 3, "sources": names, "mappings": ",".join(mappings)}))
    start = 6 * (len(mappings) - segments)
    frame = {
        "functionName": "a",
        "scriptId": "1",
        "url": "file:///ci/bundle.js",
        "lineNumber": 0,
        "columnNumber": start,
    }
    top = {"functionName": "(root)", "scriptId": "0", "url": "", "lineNumber": -1, "columnNumber": -1}
    nodes = [{"id": 1, "callFrame": top, "children": [2]}, {"id": 2, "callFrame": frame}]
    profile = {"nodes": nodes, "startTime": 0, "endTime": 8000, "samples": [2] * 7, "timeDeltas": [1000] * 7}
    (root / "bundle.cpuprofile").write_text(json.dumps(profile))
