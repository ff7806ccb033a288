import json

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import at_terminal, interrupted, names, profiles, profls, rows
from tests.support.programs import write

WORK = """function checksum(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}
exports.spin = function spin(ms) {
  for (const end = Date.now() + ms; Date.now() < end; ) checksum(20000);
};
"""
FAMILY = """const { spin } = require("./work.js");
const { Worker, isMainThread, parentPort } = require("worker_threads");
const children = require("child_process");
if (!isMainThread) {
  (function inWorker() { spin(200); })();
  parentPort.postMessage("done");
  setInterval(() => {}, 1000);
} else if (process.argv[2]) {
  (function inChild() { spin(200); })();
} else {
  (function inMain() { spin(200); })();
  children.execFileSync(process.execPath, [__filename, "child"]);
  const worker = new Worker(__filename);
  worker.on("message", () => worker.terminate());
}
"""
START = 'const { spin } = require("./work.js"); spin(200); '
READY = 'require("fs").writeSync(1, "ready\\n"); '


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_update_notifier", "false")
    folder = tmp_path / "my app"
    scripts = {"family": "node family.js", "busy": "node busy.js"}
    files = {
        "package.json": json.dumps({"scripts": scripts}),
        "work.js": WORK,
        "family.js": FAMILY,
        "busy.js": START + READY + "spin(60000);",
        "idle.js": START + "setTimeout(() => {}, 60000);" + READY,
        "tidy.js": START
        + 'process.once("SIGINT", () => setTimeout(() => process.exit(7), 400)); setTimeout(() => {}, 60000);'
        + READY,
    }
    write(folder, files)
    return folder


def test_a_callee_is_not_inlined_away(project):
    done = profls(project, "record", "node", "-e", START + "spin(400); console.log('out'); process.exitCode = 3")
    assert (done.returncode, done.stdout) == (3, "out\n")
    [profile] = profiles(project)
    assert profile.name.endswith(".failed.cpuprofile")
    own = {row["name"]: row["self"] for row in rows(profile)}
    assert own["checksum"] > 4 * own["spin"]


@pytest.mark.parametrize("command", ["node family.js", "npm run family"])
def test_workers_and_children_end_in_one_file_without_npm(project, command):
    done = profls(project, "record", "--output", "out.json", "--", *command.split())
    assert done.returncode == 0, done.stderr
    assert "merged the profiles of 3 " in done.stderr
    assert sorted(names(project / "out.json", "callers", "spin")) == ["inChild", "inMain", "inWorker"]
    hottest = rows(project / "out.json", "top", "--by", "line", "--focus", "spin")[0]
    assert (hottest["name"], hottest["line"]) == ("checksum", 3)


@pytest.mark.parametrize("stop", [at_terminal, interrupted])
@pytest.mark.parametrize("command", ["node busy.js", "node idle.js", "npm run busy"])
def test_ctrl_c_keeps_the_profile(project, stop, command):
    done = stop(project, "record", *command.split())
    assert done.returncode == 130
    assert "debugger" not in done.stderr
    assert profiles(project), done.stderr
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "checksum" in names(profile)


def test_a_program_that_handles_ctrl_c_ends_in_its_own_way(project):
    assert interrupted(project, "record", "node", "tidy.js").returncode == 7
    assert "checksum" in names(*profiles(project))


def test_a_profile_name_that_would_lose_workers_is_refused(project):
    done = profls(project, "record", "node", "--cpu-prof-name=x", "family.js")
    assert (done.returncode, "leave --cpu-prof-name=x out" in done.stderr) == (2, True)


def test_the_hook_is_left_out_but_not_the_listener_that_it_calls(project):
    listener = 'process.on("exit", function onExit() { spin(200); }); setTimeout(() => {}, 60000);'
    write(project, {"late.js": START + listener + READY})
    assert interrupted(project, "record", "node", "late.js").returncode == 130
    [profile] = profiles(project)
    assert "preload.cjs" not in profile.read_text()
    assert "onExit" in names(profile, "callers", "spin")
    assert set(read_facts(profile).sources) == {"late.js", "work.js"}
