"""Wall and memory mode for Node, and what CPU mode says about waiting and garbage collection."""

import shutil

import pytest

from profls.facts.stored import read_facts
from profls.formats import read_profile
from tests.support.capturing import interrupted, names, profiles, profls, rows
from tests.support.commands import annotate
from tests.support.programs import write

WAITING = """const { execFileSync } = require("child_process");
function handle() {
  execFileSync(process.execPath, ["-e", "setTimeout(() => {}, 400)"], { env: {} });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
}
handle();
setTimeout(() => {}, 1500);
"""
CHURN = """const { Worker, isMainThread, parentPort } = require("worker_threads");
function churn(rounds) {
  let last;
  for (let i = 0; i < rounds; i++) last = new Array(1000).fill(i);
  return last;
}
function inMain() {
  const small = churn(100);
  return small;
}
function inChild() { churn(10000); }
function inWorker() {
  churn(10000);
}
if (!isMainThread) {
  inWorker();
  parentPort.postMessage("done");
  setInterval(() => {}, 1000);
} else if (process.argv[2]) {
  inChild();
} else {
  inMain();
  require("child_process").execFileSync(process.execPath, [__filename, "child"]);
  const worker = new Worker(__filename);
  worker.on("message", () => worker.terminate());
}
"""
BYTES_OF_10000_ROUNDS = 10000 * 1000 * 8
SHORT_LIVED = """function point(x, y) { return { x, y }; }
function sum(n) {
  let total = 0;
  for (let i = 0; i < n; i++) total = (total + point(i, 1).y) | 0;
  return total;
}
for (let i = 0; i < 10000; i++) sum(1000);
globalThis.kept = new Array(100000).fill(1);
"""
BYTES_IF_NOT_OPTIMISED = 10000 * 1000 * 40


def record(folder, source, *options):
    write(folder, {"app.js": source})
    done = profls(folder, "record", *options, "--", "node", "app.js")
    assert done.returncode == 0, done.stderr
    [profile] = profiles(folder)
    return profile


def test_wall_mode_puts_synchronous_waits_on_their_lines_and_parks_the_rest(tmp_path):
    profile = record(tmp_path, WAITING, "--mode", "wall")
    found = annotate(tmp_path, "app.js", profile)
    total_of_line = {row["line"]: row["total"] for row in found["lines"]}
    assert found["metric"] == "wall"
    assert total_of_line[3] > 0.35e9 and total_of_line[4] > 0.5e9
    assert "(idle)" not in names(profile)
    [parked] = rows(profile, "top", "--metric", "parked")
    assert parked["self"] > 1.3e9
    assert any("which line awaits" in note for note in read_facts(profile).notes)


def test_cpu_mode_says_that_it_counted_blocked_time(tmp_path):
    notes = read_facts(record(tmp_path, WAITING)).notes
    assert any("is no CPU time" in note and "--mode wall" in note for note in notes)


def test_cpu_mode_shows_garbage_collection_as_its_own_cost(tmp_path):
    profile = record(tmp_path, "const kept = []; for (let i = 0; i < 2e6; i++) kept.push({ i });")
    assert "(garbage collector)" in names(profile)[:3]


def test_memory_mode_counts_collected_objects_in_children_and_terminated_workers(tmp_path):
    profile = record(tmp_path, CHURN, "--mode", "memory")
    found = annotate(tmp_path, "app.js", profile)
    hottest = max(found["functions"], key=lambda row: row["self"])
    assert (found["metric"], hottest["name"], hottest["line"]) == ("bytes", "churn", 2)
    total_of_line = {row["line"]: row["total"] for row in found["lines"]}
    assert total_of_line[11] == pytest.approx(BYTES_OF_10000_ROUNDS, rel=0.25)
    assert total_of_line[13] == pytest.approx(BYTES_OF_10000_ROUNDS, rel=0.25)
    assert 4 not in total_of_line, "V8 does not say which line of `churn` allocated"
    assert "capture/hooks" not in profile.read_text()
    assert "collected objects included" in read_profile(shutil.copy(profile, tmp_path / "copy")).caveat


def test_memory_mode_does_not_count_objects_that_v8_optimises_away(tmp_path):
    write(tmp_path, {"app.js": SHORT_LIVED})
    # V8 then compiles at once, and not whenever a busy machine runs its second thread.
    done = profls(tmp_path, "record", "--mode", "memory", "--", "node", "--no-concurrent-recompilation", "app.js")
    assert done.returncode == 0, done.stderr
    assert sum(row["self"] for row in rows(*profiles(tmp_path))) < BYTES_IF_NOT_OPTIMISED / 10


def test_ctrl_c_keeps_the_allocations(tmp_path):
    source = (
        "function grow() { return new Array(1e6).fill(1); } grow(); require('fs').writeSync(1, 'ready\\n'); for (;;);"
    )
    assert interrupted(tmp_path, "record", "--mode", "memory", "node", "-e", source).returncode == 130
    assert names(*profiles(tmp_path))[0] == "grow"
