import os
import subprocess

import pytest

from tests.support.capturing import at_terminal, interrupted, names, profiles, profls, rows
from tests.support.programs import write

PROGRAM = """#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
volatile long sum;
__attribute__((noinline)) void leaf(void) { for (long i = 0; i < 1000000; i++) sum += i; }
__attribute__((noinline)) void in_parent(void) { while (clock() < CLOCKS_PER_SEC / 3) leaf(); }
__attribute__((noinline)) void in_child(void) { while (clock() < CLOCKS_PER_SEC / 4) leaf(); }
int main(int count, char **words) {
    if (!fork()) { in_child(); return 0; }
    in_parent();
    wait(0);
    puts("ready");
    fflush(stdout);
    if (count > 1) sleep(60);
    return 3;
}
"""


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"shop.c": PROGRAM})
    subprocess.run(["gcc", "-O1", "-g", "-o", "shop", "shop.c"], cwd=tmp_path, check=True)
    return tmp_path


def test_lines_and_true_callers_outlive_the_binary(project):
    done = profls(project, "record", "./shop")
    assert (done.returncode, done.stdout) == (3, "ready\n"), done.stderr
    (project / "shop").unlink()
    [profile] = profiles(project)
    assert sorted(names(profile, "callers", "leaf")) == ["in_child", "in_parent"]
    hottest = rows(profile, "top", "--by", "line")[0]
    assert (os.path.realpath(hottest["file"]), hottest["line"]) == (os.path.realpath(project / "shop.c"), 6)


@pytest.mark.parametrize("stop", [at_terminal, interrupted])
def test_ctrl_c_keeps_the_profile(project, stop):
    assert stop(project, "record", "./shop", "wait").returncode == 130
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "leaf" in names(profile)


def test_a_refusal_names_the_setting(project):
    write(project, {"bin/perf": "#!/bin/sh\necho 'Access to performance monitoring is limited.' >&2\nexit 255\n"})
    (project / "bin/perf").chmod(0o755)
    done = profls(project, "record", "./shop", PATH=str(project / "bin"))
    assert done.returncode == 2
    assert "monitoring is limited" in done.stderr and "sysctl kernel.perf_event_paranoid=2" in done.stderr
