"""Runners that compile TypeScript in memory: the figures land on the source, and never on a generated line."""

import json
import shutil
import subprocess

import pytest

from tests.support.capturing import profiles, profls, rows
from tests.support.commands import annotate
from tests.support.programs import write

RUNNERS = ["tsx@4", "ts-node@10", "typescript@5", "vitest@5"]
# The types at the top vanish, so that each generated line has another number than its source.
PRIMES = """export interface Range {
  from: number;
  to: number;
}

type Count = number;

export function countPrimes(range: Range): Count {
  let found = 0;
  for (let n = range.from; n < range.to; n++) {
    if (isPrime(n)) found++;
  }
  return found;
}

function isPrime(n: number): boolean {
  let divisor = 2;
  while (n % divisor !== 0) divisor++;
  return divisor === n;
}
"""
IS_PRIME_LINES = range(16, 21)
HOT_LINE = 18
CALL = "countPrimes({ from: 2, to: 60000 });"
IMPORT = 'import { countPrimes } from "./primes";\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript").resolve()
    files = {
        "package.json": "{}",
        "tsconfig.json": json.dumps({"compilerOptions": {"module": "commonjs", "target": "es2022"}}),
        "primes.ts": PRIMES,
        "main.ts": IMPORT + CALL,
        "primes.test.ts": f'import {{ test }} from "vitest";\n{IMPORT}test("counts", () => {{ {CALL} }}, 60000);',
    }
    write(folder, files)
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", *RUNNERS], cwd=folder, check=True)
    return folder


def record(project, command):
    shutil.rmtree(project / ".profiles", ignore_errors=True)
    done = profls(project, "record", "--", "npx", *command.split())
    assert done.returncode == 0, done.stderr
    [profile] = profiles(project)
    found = annotate(project, "primes.ts", profile)
    hottest = max(found["functions"], key=lambda row: row["self"])
    assert (hottest["name"], hottest["line"], hottest["stale"]) == ("isPrime", IS_PRIME_LINES.start, False)
    return profile, found


@pytest.mark.parametrize("command", ["ts-node --transpile-only main.ts", "vitest run", "vitest run --pool=threads"])
def test_the_hot_line_gets_the_figure(project, command):
    profile, found = record(project, command)
    hottest = max(found["lines"], key=lambda row: row["self"])
    assert (hottest["line"], hottest["stale"]) == (HOT_LINE, False)
    assert rows(profile, "top", "--by", "line", "--focus", "isPrime")[0]["line"] == HOT_LINE


def test_code_on_one_line_shows_its_functions_alone(project):
    profile, found = record(project, "tsx main.ts")
    assert found["lines"] == []
    assert not any(row["line"] for row in rows(profile, "top", "--by", "line", "--focus", "isPrime") if row["self"])
