import os
import subprocess

import pytest

from tests.support.capturing import names, profiles, profls
from tests.support.programs import write

SERVER = """package main

import (
	"fmt"
	"net"
	"net/http"
	_ "net/http/pprof"
	"time"
)

var kept []byte
var sum int

//go:noinline
func hoard() { kept = make([]byte, 32<<20) }

func spin() {
	for {
		for i := 0; i < 5000000; i++ {
			sum = (sum*31 + i) % 1000003
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func main() {
	hoard()
	go spin()
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Println(listener.Addr())
	http.Serve(listener, nil)
}
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    write(folder, {"go.mod": "module shop\ngo 1.21\n", "main.go": SERVER})
    subprocess.run(["go", "build", "-o", "shop"], cwd=folder, check=True, env={**os.environ, "CGO_ENABLED": "0"})
    with subprocess.Popen([folder / "shop"], stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


def pull(folder, url, *arguments):
    return profls(folder, "pull", url, *arguments, no_proxy="*")


@pytest.mark.parametrize(
    ("path", "arguments", "function"),
    [
        ("", ["--seconds", "1"], "main.spin"),
        ("/debug/pprof/profile?seconds=2", ["--timeout", "1.9"], "main.spin"),
        ("/debug/pprof/heap?gc=1&debug=1", [], "main.hoard"),
        ("/debug/pprof/", ["--query", "goroutine"], "main.spin"),
    ],
)
def test_a_profile(tmp_path, address, path, arguments, function):
    done = pull(tmp_path, address + path, *arguments)
    assert done.returncode == 0, done.stderr
    assert function in names(*profiles(tmp_path))


def test_the_types(tmp_path, address):
    types = pull(tmp_path, f"http://{address}", "--list").stdout.split()
    assert {"profile", "heap", "allocs", "goroutine"} <= set(types)
    assert "trace" not in types


@pytest.mark.parametrize(
    ("path", "arguments", "message"),
    [
        ("/debug/pprof/nothing", [], "404 Not Found: Unknown profile"),
        ("/debug/pprof/block", [], "must be switched on"),
        ("/debug/pprof/trace", [], "is not a profile"),
        ("/elsewhere/debug/pprof/heap", [], "404 page not found"),
        ("", ["--since", "1h"], "keeps no past profiles"),
    ],
)
def test_no_profile(tmp_path, address, path, arguments, message):
    done = pull(tmp_path, address + path, *arguments)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not profiles(tmp_path)
