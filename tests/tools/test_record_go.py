import pytest

from tests.support.capturing import at_terminal, interrupted, names, profiles, profls, write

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
	}
}
"""


@pytest.fixture
def project(tmp_path):
    tests = {f"{name}/spin_test.go": TEST.replace("NAME", name) for name in ("one", "two")}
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
def test_ctrl_c_keeps_the_profile(project, monkeypatch, stop):
    monkeypatch.setenv("THEN", "hang")
    assert stop(project, "record", "go", "test", "-v", "./one").returncode
    [profile] = profiles(project)
    assert ".failed." in profile.name
    assert "shop/one.spin" in names(profile)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [(["./missing"], 1, "Go wrote no profile"), (["-cpuprofile", "x", "./one"], 2, "leave -cpuprofile out")],
)
def test_no_profile_is_explained(project, arguments, status, message):
    done = profls(project, "record", "go", "test", *arguments)
    assert (done.returncode, message in done.stderr) == (status, True)
    assert not profiles(project)
