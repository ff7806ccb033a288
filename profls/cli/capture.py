"""`record`, `compare` and `pull`. Every start imports this file, so each command imports its own work."""

import argparse
import json
import re
import sys
from datetime import datetime, timedelta
from pathlib import Path

from profls.capture import recorders, servers
from profls.capture.modes import MODES
from profls.errors import ProflsError
from profls.present.escaping import plain
from profls.system import sudo

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SHORTEST_SECONDS = 0.001
_LONGEST_SECONDS = 3650 * _SECONDS_PER_UNIT["d"]
_INTERRUPTED_STATUS = 130
_LONGEST_COMMAND = 150
_OUTPUT_HELP = "where to write the profile (default: a new file in .profiles/)"
_CREDENTIALS_HELP = (
    "Credentials come from the environment: PROFLS_TOKEN, or PROFLS_USER and PROFLS_PASSWORD; "
    "and PROFLS_TENANT for a Pyroscope with tenants."
)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    _add_record(commands)
    _add_processes(commands)
    _add_pull(commands)


def add_method_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=MODES, default="cpu", help="CPU time (the default), time on the clock, or bytes")
    add("--profiler", choices=recorders.NAMES, metavar="NAME", help=f"one of {', '.join(recorders.NAMES)}")


def run(options: argparse.Namespace) -> int:
    if options.command == "processes":
        return _list_processes(options)
    if sudo.become_the_user():
        _tell(f"only the profiler runs as root, and the files will be yours; {sudo.AS_ROOT_ADVICE}")
    if options.command == "record":
        return _record(options)
    if options.command == "compare":
        return _compare(options)
    return _pull(options)


def _add_record(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "profile a command, or a running process, with the profiler that suits it"
    usage = (
        "%(prog)s [-h] [--output FILE] [--mode MODE] [--profiler NAME] [--repeat N] -- COMMAND...\n"
        "       %(prog)s [-h] [--output FILE] [--mode MODE] [--profiler NAME] --pid PID [--seconds N]"
    )
    parser = commands.add_parser("record", help=summary, description=summary, usage=usage, allow_abbrev=False)
    add = parser.add_argument
    add("--output", "-o", type=Path, metavar="FILE", help=_OUTPUT_HELP)
    add_method_options(parser)
    add("--pid", type=_pid, help="record this running process, and leave it running; `profls processes` lists them")
    add("--seconds", type=_duration, metavar="N", help="with --pid: for how long (default: until Ctrl-C)")
    add("--repeat", type=_run_count, default=1, metavar="N", help="record N runs, to tell a change from noise")
    add("program", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as: python app.py, npm test, go test ./...")


def _add_processes(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "list the running processes that `record --pid` can profile"
    parser = commands.add_parser("processes", help=summary, description=summary, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _add_pull(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "fetch a profile from a Go process, Pyroscope or Parca"
    parser = commands.add_parser(
        "pull", help=summary, description=summary, epilog=_CREDENTIALS_HELP, allow_abbrev=False
    )
    add = parser.add_argument
    add("url", metavar="URL", help="the server, or one profile below a Go process's /debug/pprof/")
    add("--output", "-o", type=Path, metavar="FILE", help=_OUTPUT_HELP)
    add("--list", action="store_true", help="print the server's profile types, and fetch nothing")
    add("--query", metavar="QUERY", help='TYPE{label="value"}; for Go, a name such as heap')
    add("--since", type=_moment, metavar="TIME", help="such as 15m or 2026-01-02T10:00 (default: 1h before the end)")
    add("--until", type=_moment, metavar="TIME", help="default: now")
    add("--seconds", type=_whole_seconds, metavar="N", help="for Go: how long to measure (default for CPU: 30)")
    add("--every", type=_duration, metavar="DURATION", help="fetch again after each such pause, until Ctrl-C")
    add("--timeout", type=_duration, default="60s", metavar="DURATION", help="for each request (default 60s)")
    add("--server", choices=servers.NAMES, help="by default, found by asking")


def _record(options: argparse.Namespace) -> int:
    from profls.capture.record import Method, record_runs

    if options.pid:
        return _record_process(options)
    if options.seconds:
        raise ProflsError("--seconds needs --pid; a command is recorded until it ends, or until Ctrl-C")
    method = Method(mode=options.mode, profiler=options.profiler)
    outcomes = list(record_runs(_command(options), options.output, method, _tell, repeat=options.repeat))
    paths = [outcome.path for outcome in outcomes if outcome.path]
    if paths:
        _show_top(*paths)
    status = outcomes[-1].status
    if status == 0 and len(outcomes) < options.repeat:
        return _INTERRUPTED_STATUS  # The program took Ctrl-C well, but the series is not whole.
    return status


def _record_process(options: argparse.Namespace) -> int:
    from profls.capture.record import Method, record_process
    from profls.system.running import running_process

    if options.program or options.repeat > 1:
        raise ProflsError("--pid records a process that is already running, so it takes no command and no --repeat")
    seconds = options.seconds.total_seconds() if options.seconds else None
    method = Method(mode=options.mode, profiler=options.profiler)
    outcome = record_process(running_process(options.pid), seconds, options.output, method, _tell)
    if outcome.path:
        _show_top(outcome.path)
    return outcome.status


def _list_processes(options: argparse.Namespace) -> int:
    import msgspec

    from profls.capture.attachable import attachable_processes

    found = attachable_processes()
    if options.json:
        print(json.dumps({"processes": msgspec.to_builtins(found)}))
        return 0
    for process in found:
        print(f"{process.pid:>8}  {process.language:<7} {plain(' '.join(process.command), _LONGEST_COMMAND)}")
    return 0


def _compare(options: argparse.Namespace) -> int:
    from profls.capture.compare import CompareOrder, record_both_sides
    from profls.capture.record import Method
    from profls.cli import queries

    if options.repeat < 1:
        raise ProflsError("--repeat must be 1 or more")
    method = Method(mode=options.mode, profiler=options.profiler)
    order = CompareOrder(command=_command(options), revision=options.against, repeat=options.repeat, method=method)
    sides = record_both_sides(order, _tell)
    return queries.show_comparison(options, sides.current, sides.baseline)


def _command(options: argparse.Namespace) -> list[str]:
    command: list[str] = options.program
    if command and command[0] == "--":
        command = command[1:]
    if not command:
        raise ProflsError(f"give the command to record, as in `profls {options.command} -- python app.py`")
    return command


def _pull(options: argparse.Namespace) -> int:
    from profls.capture.pull import Puller
    from profls.capture.servers.question import PullQuestion

    puller = Puller(
        options.url,
        server_name=options.server,
        question=PullQuestion(query=options.query, since=options.since, until=options.until, seconds=options.seconds),
        output=options.output,
        timeout=options.timeout.total_seconds(),
        tell=_tell,
    )
    if options.list:
        _show_types(puller.types())
        return 0
    _show_top(puller.first())
    if options.every:
        puller.keep_fresh(options.every.total_seconds())
    return puller.status


def _show_types(profile_types: list[str]) -> None:
    if not profile_types:
        _tell("the server has no profiles from that time")
    for profile_type in profile_types:
        print(plain(profile_type))


def _show_top(*paths: Path) -> None:
    from profls.cli import queries

    try:
        queries.show_new_recording(paths)
    except ProflsError as error:  # The recording is safe, and the program's status must not change for this.
        _tell(str(error))


def _tell(message: str) -> None:
    print(f"profls: {plain(message)}", file=sys.stderr, flush=True)


def _pid(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not the number of a process")
    return int(text)


def _run_count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,3}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 9999")
    return int(text)


def _duration(text: str) -> timedelta:
    refusal = argparse.ArgumentTypeError(f"{text!r} is not a duration such as 30s, 15m, 1h30m or 7d")
    if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]+)?([smhdw]|$))+", text):
        raise refusal
    parts = re.findall(r"([0-9.]+)([smhdw]?)", text)
    # A bare number is seconds, but "1h30" is more likely a slip than 3,630 seconds.
    if len(parts) > 1 and text[-1] not in _SECONDS_PER_UNIT:
        raise refusal
    seconds = sum(float(amount) * _SECONDS_PER_UNIT[unit or "s"] for amount, unit in parts)
    if not _SHORTEST_SECONDS <= seconds <= _LONGEST_SECONDS:
        raise refusal
    return timedelta(seconds=seconds)


def _whole_seconds(text: str) -> int:
    seconds = _duration(text).total_seconds()
    if not seconds.is_integer():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of seconds")
    return int(seconds)


def _moment(text: str) -> datetime | timedelta:
    """A date, or a duration that says how long ago."""
    try:
        if "-" in text:
            return datetime.fromisoformat(text).astimezone()
        return _duration(text)
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 15m or 2026-01-02T10:00") from None
