"""`record` and `pull`. Every start imports this, so the work is imported only when it is asked for."""

import argparse
import re
import sys
from contextlib import redirect_stdout
from datetime import datetime, timedelta
from pathlib import Path

from profls.errors import ProflsError
from profls.present.escaping import plain

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_OUTPUT = "where to write the profile (default: a new file in .profiles/)"
_CREDENTIALS = (
    "Credentials come from the environment: PROFLS_TOKEN, or PROFLS_USER and PROFLS_PASSWORD; "
    "and PROFLS_TENANT for a Pyroscope with tenants."
)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    help = "run a command under the profiler that suits it"
    usage = "%(prog)s [-h] [--output FILE] [--profiler NAME] -- COMMAND..."
    add = commands.add_parser("record", help=help, description=help, usage=usage, allow_abbrev=False).add_argument
    add("--output", "-o", type=Path, metavar="FILE", help=_OUTPUT)
    add("--profiler", choices=["py-spy", "cprofile", "node", "go", "perf"], help="by default, chosen by the command")
    add("program", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as: python app.py, npm test, go test ./...")

    help = "fetch a profile from a Go process, Pyroscope or Parca"
    add = commands.add_parser("pull", help=help, description=help, epilog=_CREDENTIALS, allow_abbrev=False).add_argument
    add("url", metavar="URL", help="the server, or one profile below a Go process's /debug/pprof/")
    add("--output", "-o", type=Path, metavar="FILE", help=_OUTPUT)
    add("--list", action="store_true", help="print the server's profile types, and fetch nothing")
    add("--query", metavar="QUERY", help='TYPE{label="value"}; for Go, a name such as heap')
    add("--since", type=_moment, metavar="TIME", help="such as 15m or 2026-01-02T10:00 (default: 1h before the end)")
    add("--until", type=_moment, metavar="TIME", help="default: now")
    add("--seconds", type=_whole_seconds, metavar="N", help="for Go: how long to measure (default for CPU: 30)")
    add("--every", type=_duration, metavar="DURATION", help="fetch again after each such pause, until Ctrl-C")
    add("--timeout", type=_duration, default="60s", metavar="DURATION", help="for each request (default 60s)")
    add("--server", choices=["go", "pyroscope", "parca"], help="by default, found by asking")


def run(options: argparse.Namespace) -> int:
    return _record(options) if options.command == "record" else _pull(options)


def _record(options: argparse.Namespace) -> int:
    from profls.capture.record import record

    command = options.program[options.program[:1] == ["--"] :]
    if not command:
        raise ProflsError("give the command to record, as in `profls record -- python app.py`")
    status, path = record(command, options.output, options.profiler, _tell)
    if path:
        _show_top(path)
    return status


def _pull(options: argparse.Namespace) -> int:
    from profls.capture.pull import Puller
    from profls.capture.servers import Question

    question = Question(options.query, options.since, options.until, options.seconds)
    puller = Puller(options.url, options.server, question, options.output, options.timeout.total_seconds(), _tell)
    if options.list:
        if not (types := puller.types()):
            _tell("the server has no profiles from that time")
        sys.stdout.writelines(f"{plain(type)}\n" for type in types)
        return 0
    _show_top(puller.first())
    if options.every:
        puller.keep_fresh(options.every.total_seconds())
    return 0


def _show_top(path: Path) -> None:
    from profls.cli import main

    with redirect_stdout(sys.stderr):  # standard output is the program's
        main(["top", "--limit", "5", "--", str(path)])


def _tell(message: str) -> None:
    print(f"profls: {plain(message)}", file=sys.stderr, flush=True)


def _duration(text: str) -> timedelta:
    if re.fullmatch(r"([0-9]{1,9}(\.[0-9]+)?([smhdw]|$))+", text):
        parts = re.findall(r"([0-9.]+)([smhdw]?)", text)
        # A bare number is seconds, but "1h30" is more likely a slip than 3,630 of them.
        if len(parts) == 1 or parts[-1][1]:
            seconds = sum(float(amount) * _UNITS[unit or "s"] for amount, unit in parts)
            if 0.001 <= seconds <= 3650 * _UNITS["d"]:
                return timedelta(seconds=seconds)
    raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 30s, 15m, 1h30m or 7d")


def _whole_seconds(text: str) -> int:
    seconds = _duration(text).total_seconds()
    if not seconds.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of seconds")
    return int(seconds)


def _moment(text: str) -> datetime | timedelta:
    try:
        return datetime.fromisoformat(text).astimezone() if "-" in text else _duration(text)
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 15m or 2026-01-02T10:00") from None
