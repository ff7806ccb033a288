import json
import re
import time

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import at_terminal, interrupted, names, profiles, profls
from tests.support.programs import write

TEST = """package NAME

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func spin(length time.Duration) (sum int) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		for i := 0; i < 100000; i++ {
			sum = (sum*31 + i) % 1000003
		}
	}
	return sum
}

func TestSpin(t *testing.T) {
	spin(400 * time.Millisecond)
	switch os.Getenv("THEN") {
	case "fail NAME":
		t.Fail()
	case "hang":
		fmt.Println("ready")
		spin(time.Minute)
	case "die":
		self, _ := os.FindProcess(os.Getpid())
		self.Kill()
	}
}
"""
BENCHMARKS = """package NAME

import (
	"fmt"
	"testing"
	"time"
)

func BenchmarkSpin(b *testing.B) {
	b.Run("size-10", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			spin(20 * time.Millisecond)
		}
	})
}

func BenchmarkTalk(b *testing.B) {
	fmt.Println("talking")
	spin(10 * time.Millisecond)
}
"""


@pytest.fixture
def project(tmp_path):
    tests = {f"{name}/spin_test.go": TEST.replace("NAME", name) for name in ("one", "two")}
    tests |= {f"{name}/bench_test.go": BENCHMARKS.replace("NAME", name) for name in ("one", "two")}
    write(tmp_path, {"go.mod": "module shop\ngo 1.21\n", "untested/a.go": "package untested\n", **tests})
    return tmp_path


@pytest.mark.parametrize(("then", "status"), [("", 0), ("fail two", 1)])
def test_several_packages_end_in_one_file(project, then, status):
    done = profls(project, "record", "--", "go", "test", "./...", THEN=then)
    assert done.returncode == status, done.stderr
    assert "shop/one" in done.stdout
    [profile] = profiles(project)
    assert (".failed." in profile.name) == bool(status)
    assert {"shop/one.spin", "shop/two.spin"} <= set(names(profile))
    assert not list(project.rglob("*.test"))


@pytest.mark.parametrize("stop", [at_terminal, interrupted])
@pytest.mark.parametrize("flags", [[], ["-bench=."]])
def test_ctrl_c_keeps_the_profile(project, monkeypatch, stop, flags):
    monkeypatch.setenv("THEN", "hang")
    assert stop(project, "record", "go", "test", "-v", *flags, "./one").returncode
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "shop/one.spin" in names(profile)
    assert not any("testdeps.init" in name for name in names(profile))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [(["./missing"], 1, "Go wrote no profile"), (["-cpuprofile", "x", "./one"], 2, "leave -cpuprofile out")],
)
def test_no_profile_is_explained(project, arguments, status, message):
    done = profls(project, "record", "go", "test", *arguments)
    assert (done.returncode, message in done.stderr) == (status, True)
    assert not profiles(project)


@pytest.mark.parametrize(("flags", "repeats"), [("", 1), ("-v -benchmem -count=2", 2), ("-json -cpu=1,2", 2)])
def test_each_result_of_a_benchmark_is_kept_and_shown(project, flags, repeats):
    done = profls(project, "record", "go", "test", "-run=^$", "-bench=.", "-benchtime=3x", *flags.split(), "./...")
    assert done.returncode == 0, done.stderr
    results = read_facts(*profiles(project)).benchmarks
    assert [(result.package, result.name, result.iterations) for result in results] == [
        (package, name, 3)
        for package in ("shop/one", "shop/two")
        for name in ("BenchmarkSpin/size-10", "BenchmarkTalk")
        for _ in range(repeats)
    ]
    shown = done.stdout
    if "-json" in flags:
        shown = "".join(json.loads(line).get("Output", "") for line in shown.splitlines())
    printed = [float(figure) for figure in re.findall(r"([\d.]+) ns/op", shown)]
    assert printed == [result.nanoseconds_per_iteration for result in results]
    assert "talking\n" in shown


def test_the_times_leave_the_build_out(project):
    write(project, {"slow": '#!/bin/sh\ncase "$1" in */link) sleep 2;; esac\nexec "$@"\n'})
    (project / "slow").chmod(0o755)
    assert profls(project, "record", "go", "test", f"-toolexec={project}/slow", "./one").returncode == 0
    facts = read_facts(*profiles(project))
    assert 0.4 <= facts.elapsed_seconds < time.time() - facts.started - 2
    assert 0 < facts.cpu_seconds < 1


def test_trimmed_paths_are_found_in_their_module(project):
    assert profls(project / "one", "record", "go", "test", "-trimpath").returncode == 0
    assert set(read_facts(*profiles(project / "one")).sources) == {"spin_test.go"}


def test_go_learns_of_the_signal_that_killed_a_test(project):
    done = profls(project, "record", "go", "test", "./one", THEN="die")
    assert (done.returncode, "signal: killed" in done.stdout) == (1, True)
