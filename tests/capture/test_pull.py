"""`pull` against loopback stand-ins for Pyroscope and Parca. A real Go server is in tools/."""

import gzip
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from types import SimpleNamespace

import pytest

from profls.capture import pull
from profls.cli import main
from profls.facts.stored import Period, path_of_facts, read_facts
from profls.formats import read_profile
from profls.system import cache
from tests.support.capturing import profiles
from tests.support.commands import ask
from tests.support.profile_servers import CPU, DELTA, GZIPPED, IN_USE, PAGE, PPROF, parca, pyroscope, serving

HEAP = "/debug/pprof/heap"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server from a function of the request to the status, the body and any headers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    for name in ("TOKEN", "USER", "PASSWORD", "TENANT"):
        monkeypatch.delenv(f"PROFLS_{name}", raising=False)
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(serving(answer))


@pytest.fixture
def refused(tmp_path, capsys):
    """The message of a pull that must fail, and must leave the previous file as it was."""

    def run(*arguments):
        (tmp_path / "kept.pprof").write_bytes(b"earlier")
        assert main(["pull", "--output", "kept.pprof", *arguments]) == 2
        assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("kept.pprof", b"earlier")]
        return capsys.readouterr().err

    return run


def test_pyroscope_below_a_path(serve, tmp_path, capsys):
    url, requests = serve(pyroscope)
    assert main(["pull", f"{url}/proxy/uid/7/", "--query", CPU + '{service_name="ü"}', "--since", "1h30m"]) == 0
    assert requests[-1].path.startswith("/proxy/uid/7/querier")
    fields = requests[-1].fields
    assert (fields[2].decode(), fields[4] - fields[3]) == ('{service_name="ü"}', 5400_000)
    assert fields[4] == pytest.approx(time.time() * 1000, abs=600_000)
    assert [path.read_bytes() for path in profiles(tmp_path)] == [requests[-1].profile]
    assert "main." in capsys.readouterr().err


def test_parca_with_a_fixed_range(serve, tmp_path):
    url, requests = serve(parca)
    assert main(["pull", url, "--query", DELTA, "--until", "2026-01-02T12:00+02:00"]) == 0
    assert requests[-1].query == {
        "mode": "MODE_MERGE",
        "report_type": "REPORT_TYPE_PPROF",
        "merge.query": DELTA + "{}",
        "merge.start": "2026-01-02T09:00:00.000Z",
        "merge.end": "2026-01-02T10:00:00.000Z",
    }
    assert [path.read_bytes() for path in profiles(tmp_path)] == [requests[-1].profile]


@pytest.mark.parametrize(("server", "type"), [(pyroscope, CPU), (parca, DELTA)])
def test_the_facts_give_the_range_which_the_profile_does_not(serve, tmp_path, monkeypatch, server, type):
    monkeypatch.setenv("PROFLS_TOKEN", "s3cret")
    assert main(["pull", serve(server).url, "--query", type, "--until", "2026-01-02T10:00Z"]) == 0
    [profile] = profiles(tmp_path)
    facts = read_facts(profile)
    end = datetime.fromisoformat("2026-01-02T10:00Z").timestamp()
    assert (facts.made_by, facts.period) == ("pull", Period(end - 3600, end))
    assert facts.profile_sha1 == cache.file_digest(profile)
    assert not any(secret in path_of_facts(profile).read_text() for secret in ("s3cret", "127.0.0.1"))
    span = read_profile(profile).span
    assert span is None or span.start != facts.period.start


def test_a_go_process_has_facts_without_a_range(serve, tmp_path):
    assert main(["pull", serve(lambda _: (200, GZIPPED)).url + HEAP]) == 0
    facts = read_facts(*profiles(tmp_path))
    assert (facts.made_by, facts.period) == ("pull", None)


@pytest.mark.parametrize(("server", "title"), [(pyroscope, "Pyroscope"), (parca, "Parca")])
def test_added_up_snapshots_get_a_warning(serve, capsys, server, title):
    assert main(["pull", serve(server).url, "--query", IN_USE]) == 0
    assert f"{title} adds up the snapshots" in capsys.readouterr().err


@pytest.mark.parametrize(("server", "type"), [(pyroscope, CPU), (parca, DELTA)])
def test_types_are_listed_and_offered(serve, capsys, refused, server, type):
    url, _ = serve(server)
    assert main(["pull", url, "--list"]) == 0
    assert capsys.readouterr().out == f"{type}\n"
    assert f"its types are: {type}" in refused(url)


@pytest.mark.parametrize(
    ("server", "arguments", "message"),
    [
        (pyroscope, ["--query", CPU, "--since", "2d"], "400 Bad Request: the query time range exceeds the limit"),
        (pyroscope, ["--query", "other"], "the reply is empty: nothing matches"),
        (pyroscope, ["--query", CPU, "--since", "1h", "--until", "2h"], "--since must be earlier"),
        (pyroscope, ["--query", CPU, "--seconds", "5"], "--seconds is for a Go process"),
        (parca, ["--query", DELTA + "{"], "failed to parse query"),
        (parca, ["--query", DELTA, "--since", "30d"], "at most 4 MiB, so ask for a shorter range"),
        (parca, ["--query", "other"], "no samples: nothing matches"),
        (lambda _: (200, PAGE), ["--server", "parca", "--query", DELTA], "a web page: Sign in"),
        (lambda _: (404, b"no route"), [], "no profiling server was recognised"),
    ],
)
def test_a_query_that_fails(serve, refused, server, arguments, message):
    assert message in refused(serve(server)[0], *arguments)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b""), "the reply is empty"),
        ((200, PAGE), "a web page, not a profile: Sign in\n"),
        ((200, b"error 500\n"), "text, not a profile: error 500"),
        ((200, GZIPPED[:-40]), "not a whole profile"),
        ((200, GZIPPED, ("Content-Length", "99999")), "the request failed"),
        ((200, b"not gzip", ("Content-Encoding", "gzip")), "the request failed"),
        ((502, b"<html><h1>No healthy upstream</h1></html>"), "502 Bad Gateway: No healthy upstream"),
        ((500, b"\x1b[2Jboom"), "\\x1b[2Jboom"),
        ((401, b"no org id"), "the login was refused (401 Unauthorized: no org id); set PROFLS_TOKEN"),
        ((302, b"", ("Location", HEAP)), "redirects more than 5 times"),
        ((200, gzip.compress(bytes(200_000)), ("Content-Encoding", "gzip")), "set PROFLS_MAX_BYTES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply(serve, refused, monkeypatch, reply, message):
    monkeypatch.setenv("PROFLS_MAX_BYTES", "100000")
    assert message in refused(serve(lambda _: reply)[0] + HEAP)


@pytest.mark.parametrize("chunk", [b"", b"\0"])
def test_a_reply_that_never_ends(serve, refused, chunk):
    over = threading.Event()

    def trickle():
        while not over.wait(0.01):
            yield chunk

    url, _ = serve(lambda _: (200, trickle()))
    try:
        assert "no whole reply within 0.2 s" in refused(url + HEAP, "--timeout", "0.2")
    finally:
        over.set()


@pytest.mark.parametrize(
    ("login", "header"),
    [({"TOKEN": "s3cret"}, "Bearer s3cret"), ({"USER": "me", "PASSWORD": "s3cret"}, "Basic bWU6czNjcmV0")],
)
def test_credentials_are_sent_and_never_shown(serve, refused, monkeypatch, login, header):
    for name, value in {**login, "TENANT": "shop"}.items():
        monkeypatch.setenv(f"PROFLS_{name}", value)
    url, requests = serve(lambda request: (403, f"not {request.headers['Authorization']}, s3cret".encode()))
    message = refused(f"{url}?key=hidden")
    assert [(each.headers["Authorization"], each.headers["X-Scope-OrgID"]) for each in requests] == [(header, "shop")]
    assert "the login was refused" in message
    assert not any(secret in message for secret in ("s3cret", "bWU6", "hidden"))


def test_credentials_follow_a_redirect_only_on_the_same_server(serve, monkeypatch):
    monkeypatch.setenv("PROFLS_TOKEN", "s3cret")
    monkeypatch.setenv("PROFLS_TENANT", "shop")
    elsewhere, received = serve(lambda _: (200, GZIPPED))
    url, requests = serve(
        lambda request: (307, b"", ("Location", "/moved" if request.path == HEAP else elsewhere), ("Set-Cookie", "a=b"))
    )
    assert main(["pull", url + HEAP]) == 0
    assert [each.headers["Authorization"] for each in requests] == ["Bearer s3cret"] * 2
    [request] = received
    assert not any(name in request.headers for name in ("Authorization", "X-Scope-OrgID", "Cookie"))


def test_misplaced_credentials_are_refused_unseen(serve, refused, monkeypatch):
    url, requests = serve(pyroscope)
    messages = [refused(url.replace("//", "//me:s3cret@"))]
    monkeypatch.setenv("PROFLS_TOKEN", "s3cret\nmore")
    messages.append(refused(url))
    assert "leave the login out" in messages[0] and "PROFLS_TOKEN holds" in messages[1]
    assert "s3cret" not in "".join(messages) and not requests


def test_every_keeps_one_file_fresh_until_the_login_is_refused(serve, tmp_path, monkeypatch, capsys):
    replies, seen = iter([(200, GZIPPED), (503, b"restarting"), (200, PPROF), (401, b"expired")]), []

    def sleep(seconds):
        seen.append((seconds, [path.read_bytes() for path in profiles(tmp_path)]))

    monkeypatch.setattr(pull, "time", SimpleNamespace(sleep=sleep))
    assert main(["pull", serve(lambda _: next(replies))[0] + HEAP, "--every", "2m"]) == 2
    assert seen == [(120, [GZIPPED]), (120, [GZIPPED]), (120, [PPROF])]
    assert "restarting; the previous profile stays" in capsys.readouterr().err


@pytest.mark.parametrize("since", ["0", "-1h", "1h30", "soon", "2026-13-01", "999999999w"])
def test_a_bad_time(serve, capsys, since):
    with pytest.raises(SystemExit):
        main(["pull", serve(pyroscope)[0], f"--since={since}"])
    assert f"{since!r} is not a" in capsys.readouterr().err


@pytest.mark.parametrize(("server", "query"), [(pyroscope, CPU), (parca, DELTA)])
def test_each_pull_is_a_run_of_its_own_over_the_range_that_was_asked_for(serve, tmp_path, server, query):
    url, _ = serve(server)
    for minute in range(3):
        period = ["--since", f"2026-01-02T12:0{minute}Z", "--until", f"2026-01-02T12:1{minute}Z"]
        assert main(["pull", url, "--query", query, *period]) == 0
    newest = ask("top", max(profiles(tmp_path), key=lambda path: path.stat().st_mtime_ns))
    shown = ask("top")
    assert (shown["total"], shown["summary"]) == (newest["total"], newest["summary"])
    assert shown["summary"].endswith(" in 600 s")


def test_this_machine_is_never_asked_through_a_proxy(serve, monkeypatch):
    url, _ = serve(pyroscope)
    proxy_url, seen_by_proxy = serve(lambda _request: (502, b"no route"))
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", proxy_url)
    assert main(["pull", url, "--query", CPU]) == 0
    assert not seen_by_proxy
