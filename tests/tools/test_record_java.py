"""`record` on Java programs, which it starts or which these tests have started."""

import gzip
import os
import signal
import subprocess
import time

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import PROFLS, interrupted, names, profiles, profls, rows
from tests.support.commands import annotate
from tests.support.programs import write

TILL = """package shop;

public class Till {
    static volatile Object last;

    static long checksum(long sum) {
        for (int i = 0; i < 100_000; i++) sum = (sum * 31 + i) % 1000003;
        return sum;
    }

    static void churn() {
        last = new byte[16];
        last = new long[1000];
    }

    static void nap() throws Exception {
        Thread.sleep(1500);
    }

    public static void main(String[] arguments) throws Exception {
        var pool = java.util.concurrent.Executors.newSingleThreadExecutor();
        pool.submit(() -> {}).get();
        String task = arguments[0];
        for (int i = 0; i < 1000 && !task.equals("nap"); i++) last = checksum(i);
        for (int i = 0; i < 50_000 && task.startsWith("churn"); i++) churn();
        if (task.equals("nap")) nap();
        System.out.println("ready");
        while (task.equals("spin") && System.in.available() == 0) last = checksum(1);
        while (task.equals("churn slowly")) {
            for (int i = 0; i < 100; i++) churn();
            Thread.sleep(20);
        }
        pool.submit(() -> {}).get();
        System.exit(task.equals("fail") ? 3 : 0);
    }
}
"""
CHECKSUM_LINE = 7
CHURN_LINE = 13
NAP_LINE = 17
BYTES_OF_CHURN = 50_000 * 8000
JAVA = ["java", "-cp", "classes"]


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    write(folder, {"Till.java": TILL})
    subprocess.run(["javac", "-d", "classes", "Till.java"], cwd=folder, check=True)
    return folder / "classes"


@pytest.fixture
def project(tmp_path, classes):
    folder = tmp_path / "Ann's app, new"
    write(folder, {"shop/Till.java": TILL})
    (folder / "classes").symlink_to(classes)
    return folder


@pytest.fixture
def start(project):
    started = []

    def start_java(task, *options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([*JAVA, *options, "shop.Till", task], cwd=project, **pipes)
        started.append(process)
        assert process.stdout.readline() == b"ready\n"
        return process

    yield start_java
    for process in started:
        with process:
            process.kill()


def hottest_line(project):
    [profile] = profiles(project)
    lines = annotate(project, "shop/Till.java", profile)["lines"]
    return max(lines, key=lambda row: row["self"])


def recordings_in(process):
    return subprocess.run(["jcmd", str(process.pid), "JFR.check"], capture_output=True, text=True, check=True).stdout


def test_cpu_mode_passes_output_and_status_and_keeps_no_environment(project):
    done = profls(project, "record", "--", *JAVA, "-Dkey=hunter2", "shop.Till", "fail", SECRET="hunter2")
    assert (done.returncode, done.stdout) == (3, "ready\n")
    assert hottest_line(project)["line"] == CHECKSUM_LINE
    [profile] = profiles(project)
    content = gzip.decompress(profile.read_bytes())
    assert b"hunter2" not in content and b"jdk/jfr" not in content
    assert names(profile, "top", "--by", "module")[0] == "shop"
    assert set(read_facts(profile).sources) == {"shop/Till.java"}


def test_memory_mode_of_a_source_file_leaves_the_compiler_out(project):
    done = profls(project, "record", "--mode", "memory", "--", "java", "shop/Till.java", "churn")
    assert done.returncode == 0, done.stderr
    hottest = hottest_line(project)
    assert (hottest["line"], hottest["self"]) == (CHURN_LINE, pytest.approx(BYTES_OF_CHURN, rel=0.15))
    [profile] = profiles(project)
    assert b"javac" not in gzip.decompress(profile.read_bytes())
    assert read_facts(profile).gc_seconds > 0


def test_wall_mode_through_a_script_charges_the_sleep_and_parks_the_pool(project):
    write(project, {"run.sh": "java -cp classes shop.Till nap"})
    done = profls(project, "record", "--mode", "wall", "--profiler", "java", "--", "sh", "run.sh")
    assert (done.returncode, done.stdout) == (0, "ready\n"), done.stderr
    [profile] = profiles(project)
    total_of_line = {row["line"]: row["total"] for row in annotate(project, "shop/Till.java", profile)["lines"]}
    assert total_of_line[NAP_LINE] >= 1.49e9
    assert sum(row["total"] for row in rows(profile) if row["name"] == "getTask") < 0.5e9  # It also runs a little.
    assert rows(profile, "top", "--metric", "parked", "--focus", "getTask")[0]["self"] >= 1.4e9


def test_ctrl_c_keeps_the_profile(project):
    assert interrupted(project, "record", *JAVA, "shop.Till", "spin").returncode == 130
    assert hottest_line(project)["line"] == CHECKSUM_LINE


def test_a_build_tool_is_refused_before_it_runs(project):
    write(project, {"gradlew": "#!/bin/sh\necho ran"})
    os.chmod(project / "gradlew", 0o755)
    done = profls(project, "record", "./gradlew", "run")
    assert (done.returncode, done.stdout, "Build first" in done.stderr) == (2, "", True)


def test_attaching_leaves_no_recording_behind(project, start):
    process = start("spin", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
    done = profls(project, "record", "--pid", process.pid, "--seconds", "1")
    assert done.returncode == 0, done.stderr
    assert hottest_line(project)["line"] == CHECKSUM_LINE
    assert "profls" not in recordings_in(process)


def test_attaching_does_not_count_what_was_allocated_before(project, start):
    done = profls(project, "record", "--pid", start("churn slowly").pid, "--seconds", "1", "--mode", "memory")
    assert done.returncode == 0, done.stderr
    assert hottest_line(project)["line"] == CHURN_LINE
    assert names(*profiles(project))[0] == "churn"
    assert rows(*profiles(project))[0]["self"] < BYTES_OF_CHURN


def start_recording(project, process, *options):
    command = [*PROFLS, "record", "--pid", str(process.pid), *options]
    recording = subprocess.Popen(command, cwd=project, start_new_session=True)
    # The JVM makes the file as it starts to record, and answers no other command before it has started.
    while not any(project.glob(".profiles/.cache/*/attached.jfr")):
        assert recording.poll() is None
        time.sleep(0.05)
    return recording


def test_the_end_of_the_process_keeps_the_profile(project, start):
    process = start("spin")
    with start_recording(project, process) as recording:
        recordings_in(process)  # This takes long enough for some samples.
        process.communicate(b"stop")
    assert (recording.returncode, process.returncode) == (0, 0)
    assert "main" in names(*profiles(project))


def test_the_recording_ends_by_itself_when_profls_is_killed(project, start):
    process = start("churn slowly")
    with start_recording(project, process, "--seconds", "3") as recording:
        recording.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    while "(running)" in recordings_in(process):
        assert time.monotonic() < deadline
        time.sleep(1)
    assert process.poll() is None


def test_a_process_that_is_no_jvm_is_not_signalled(project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        done = profls(project, "record", "--pid", process.pid, "--profiler", "java")
        assert (done.returncode, "is not a JVM" in done.stderr, process.poll()) == (2, True, None)
