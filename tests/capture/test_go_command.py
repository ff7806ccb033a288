import shlex

import pytest

from profls.capture.recorders.go.command import GoFlag, parse_command, parse_default_flags


@pytest.mark.parametrize(
    ("command", "go", "flags", "packages", "rest"),
    [
        ("go run . -race a.go", "go", "", ".", "-race a.go"),
        ("go run -race -tags x a.go b.go c -v", "go", "-race -tags=x", "a.go b.go", "c -v"),
        ("go -C api run --ldflags '-s -w' ./cmd", "go -C api", "'-ldflags=-s -w'", "./cmd", ""),
        ("go run -C=run run run", "go -C=run", "", "run", "run"),
        ("go run -unknown .", "go", "", "", "-unknown ."),
        ("go test", "go", "", "", ""),
        ("go test -C api -run A ./a ./b -count 2 -v", "go -C api", "-run=A -count=2 -v", "./a ./b", ""),
        ("go test ./a -golden x -test.short -args -exec y", "go", "-short", "./a", "-golden x -args -exec y"),
        ("go test -update ./a", "go", "", "", "-update ./a"),
        ("go test -run '' -bench", "go", "-run=", "", "-bench"),
    ],
)
def test_a_command_is_split_as_go_splits_it(command, go, flags, packages, rest):
    parsed = parse_command(shlex.split(command))
    parts = (parsed.go, list(map(str, parsed.flags)), parsed.packages, parsed.rest)
    assert parts == tuple(map(shlex.split, (go, flags, packages, rest)))


def test_a_default_flag_may_stand_in_quotes():
    assert parse_default_flags("-trimpath '-ldflags=-s -w'") == [
        GoFlag(name="trimpath", value=None),
        GoFlag(name="ldflags", value="-s -w"),
    ]
