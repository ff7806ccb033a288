"""`sudo profls record`, which py-spy needs on macOS. The tests are root, and set the variables that sudo sets."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import capturing
from tests.support.capturing import ENDLESS, WORK, at_terminal, interrupted, names, profiles, profls
from tests.support.programs import write

pwd = pytest.importorskip("pwd", reason="Windows has no sudo")
CHECKOUT = Path(__file__).parents[2]
USER = pwd.getpwnam("daemon")
WHO_AM_I = """
import os, work
work.spin(0.6)
try:
    os.seteuid(0)
except PermissionError:
    print(os.getuid(), os.geteuid(), os.getegid(), 0 in os.getgroups(), os.environ["HOME"])
open("made-by-the-program", "w")
"""


@pytest.fixture(scope="module")
def python():
    """Has profls installed where any user can read it. This checkout and its Python may be in root's home."""
    if os.geteuid() != 0:
        pytest.skip("only root can act for another user")
    is_open = subprocess.run(["test", "-r", os.__file__], user=USER.pw_uid, extra_groups=[]).returncode == 0
    uv = [sys.executable, "-m", "uv", "--quiet"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        subprocess.run([*uv, "venv", "--python", sys.executable if is_open else "/usr/bin/python3", folder], check=True)
        subprocess.run([*uv, "pip", "install", "--link-mode=copy", "--python", folder, CHECKOUT, "py-spy"], check=True)
        subprocess.run(["chown", "-hR", f"{USER.pw_uid}:{USER.pw_gid}", folder], check=True)
        yield f"{folder}/bin/python"


@pytest.fixture
def project(python, monkeypatch):
    monkeypatch.setattr(capturing, "PROFLS", [python, "-m", "profls"])
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        write(folder, {"work.py": WORK, "who.py": WHO_AM_I, "endless.py": ENDLESS})
        for path in (folder, *folder.iterdir()):
            os.chown(path, USER.pw_uid, USER.pw_gid)
        monkeypatch.setenv("PROFLS_CACHE", str(folder / "cache"))
        monkeypatch.setenv("SUDO_UID", str(USER.pw_uid))
        monkeypatch.setenv("SUDO_GID", str(USER.pw_gid))
        yield folder


def owners(folder):
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in folder.rglob("*")}


ONLY_ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="perf exists only on Linux")


@pytest.mark.parametrize("profiler", ["py-spy", "cprofile", pytest.param("perf", marks=ONLY_ON_LINUX)])
def test_the_program_is_never_root_and_every_file_is_the_users(project, python, profiler):
    done = profls(project, "record", "--profiler", profiler, python, "who.py")
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == [str(each) for each in (USER.pw_uid, USER.pw_uid, USER.pw_gid, False, USER.pw_dir)]
    assert len(profiles(project)) == 1
    assert owners(project) | owners(Path(python).parents[1]) == {(USER.pw_uid, USER.pw_gid)}


@ONLY_ON_LINUX
def test_perf_needs_no_root(project, python):
    command = [*capturing.PROFLS, "record", "--profiler", "perf", python, "-c", "import work; work.spin(0.3)"]
    user = {"user": USER.pw_uid, "group": USER.pw_gid, "extra_groups": []}
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300, **user)
    assert (done.returncode, len(profiles(project))) == (0, 1), done.stderr


@pytest.mark.parametrize("stop", [at_terminal, interrupted])
def test_ctrl_c_keeps_the_profile(project, python, stop):
    done = stop(project, "record", "--profiler", "py-spy", python, "endless.py")
    assert (done.returncode, "cleaned up" in done.stdout) == (7, True), done.stderr
    assert owners(project) == {(USER.pw_uid, USER.pw_gid)}
    assert "spin" in names(*profiles(project))


def test_a_folder_that_the_user_may_not_write_is_refused_before_the_program_runs(project, python):
    os.chown(project, 0, 0)
    project.chmod(0o755)
    done = profls(project, "record", python, "who.py")
    assert (done.returncode, done.stdout) == (2, "")
    assert "env -u SUDO_UID" in done.stderr
    assert ".profiles" in done.stderr
