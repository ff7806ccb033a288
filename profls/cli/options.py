"""Commands and flags. They are a promise: only ever add to them."""

import argparse
import math
from pathlib import Path

from profls import __version__
from profls.cli import capture

_FUNCTION_NAME = "a function's name, exactly as `top` spells it"
_EXAMPLES = """examples:
  profls top cpu.pprof                       the hottest functions
  profls top cpu.pprof --by line             the hottest lines
  profls top cpu.pprof heap.pprof --also alloc_space
                                             time beside bytes
  profls callers main.parse cpu.pprof        who is responsible for a function
  profls timeline app.cpuprofile             when each thread was busy
  profls annotate src/app.py                 a file as the editor shows it, by the newest profile here
  profls compare -- python app.py            did my uncommitted change help?
  profls top --previous --sort change        what changed since the runs before my last edit?
  profls report                              Markdown for a pull request
  profls doctor                              why is nothing shown?
"""


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        "profls",
        description="Shows profiles on the source: any profiler, any editor.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    main.add_argument("--version", action="version", version=f"profls {__version__}")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")
    common = _query_options()
    comparison = _comparison_options()

    def query(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, description=help, parents=[common, comparison], allow_abbrev=False)

    serve = commands.add_parser("serve", help="the language server, on standard input and output")
    serve.add_argument("--stdio", action="store_true", help="accepted for clients that pass it")

    _add_profiles(query("info", "a profile's format, metrics and threads"))

    top = query("top", "the heaviest functions, lines, files, modules or frame types")
    _add_profiles(top)
    _add_table_options(top, sort="self")

    summary = "record a command at a git revision and in the working tree, and say what changed"
    usage = "%(prog)s [-h] [--against REV] [--repeat N] [OPTION...] -- COMMAND..."
    compare = commands.add_parser(
        "compare", help=summary, description=summary, usage=usage, parents=[common], allow_abbrev=False
    )
    compare.add_argument("--against", default="HEAD", metavar="REV", help="the baseline's revision (default HEAD)")
    compare.add_argument("--repeat", type=_count, default=3, metavar="N", help="runs a side (default 3)")
    capture.add_method_options(compare)
    _add_table_options(compare, sort="change")
    compare.add_argument("--report", action="store_true", help="print Markdown, as `profls report` does")
    compare.add_argument("program", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as: python app.py")

    for calls in (query("callers", "who calls a function"), query("callees", "what a function calls")):
        calls.add_argument("name", metavar="NAME", help=_FUNCTION_NAME)
        _add_profiles(calls)
        calls.add_argument("--depth", type=_count, default=1, metavar="N", help="levels (default 1); 0 is all")

    tree = query("tree", "the call tree")
    _add_profiles(tree)
    tree.add_argument("--view", choices=["top-down", "bottom-up", "lifted"], default="top-down")
    tree.add_argument(
        "--depth",
        type=_count,
        default=0,
        metavar="N",
        help="every row of N levels, up to 200; by default the text is folded to two screens",
    )

    report = query("report", "Markdown for a pull request or a chat")
    _add_profiles(report)
    report.add_argument("--limit", type=_count, default=0, metavar="N", help="rows in each table (default 8)")
    _add_gates(report)

    mcp = commands.add_parser("mcp", help="a Model Context Protocol server, on standard input and output")
    mcp.add_argument("--root", type=Path, metavar="DIR", help="the workspace (default: the current folder)")

    hot_path = query("hot-path", "the heaviest chain of calls")
    _add_profiles(hot_path)
    hot_path.add_argument("--from", dest="name", help=_FUNCTION_NAME)

    timeline = query("timeline", "when each thread was busy")
    _add_profiles(timeline)
    timeline.add_argument("--buckets", type=_count, metavar="N", help="spans (default: the terminal's width; JSON: 60)")

    annotate = query("annotate", "what the editor shows for a source file")
    annotate.add_argument("file", metavar="FILE", help="the source file")
    _add_profiles(annotate)

    doctor = query("doctor", "which profiles were found, and how much of them reached the source")
    _add_profiles(doctor)

    capture.add_commands(commands)
    return main


def _add_profiles(command: argparse.ArgumentParser) -> None:
    help = "files or folders, merged; - is standard input (default: what the editor would show)"
    command.add_argument("profiles", nargs="*", type=_profile, metavar="PROFILE", help=help)


def _add_table_options(command: argparse.ArgumentParser, sort: str) -> None:
    add = command.add_argument
    add("--by", choices=["function", "line", "file", "module", "type"], default="function")
    add("--sort", choices=["self", "total", "change"], default=sort)
    add("--limit", type=_count, default=20, metavar="N", help="rows (default 20); 0 is every row")
    add("--module", metavar="NAME", help="only the rows of this module")
    _add_gates(command)


def _add_gates(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--fail-over", type=_amount, metavar="POINTS", help="exit 1 if a self share grew by more")
    add(
        "--fail-slower", type=_amount, metavar="PERCENT", help="exit 1 if the whole run is shown to take that much more"
    )


def _comparison_options() -> argparse.ArgumentParser:
    comparison = argparse.ArgumentParser(add_help=False)
    add = comparison.add_argument_group("comparison").add_argument
    add("--baseline", action="append", type=_profile, metavar="PROFILE", help="a file or folder; repeat for more runs")
    add("--previous", action="store_true", help="compare with the last runs before the source changed")
    add("--work", type=_amount, metavar="N", help="how much work the profile did, such as iterations")
    add("--baseline-work", type=_amount, metavar="N", help="and how much the baseline did")
    return comparison


def _query_options() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--root", type=Path, metavar="DIR", help="the workspace (default: the current folder)")
    add = common.add_argument_group("selection").add_argument
    add("--metric", metavar="NAME", help="`profls info` lists them")
    add("--also", action="append", metavar="NAME", help="a metric to show beside it, in top and annotate")
    add("--thread", metavar="NAME", help="a thread's name or id")
    add(
        "--label",
        action="append",
        metavar="KEY=VALUE",
        help="a sample label, or type=… or binary=… of a frame",
    )
    add("--time", metavar="START:END", help="seconds from the first sample, END excluded")
    add("--focus", metavar="REGEX", help="keep the samples with such a function or binary")
    add("--ignore", metavar="REGEX", help="drop the samples with such a function or binary")
    add("--hide", metavar="REGEX", help="drop such frames, charging their caller")
    add("--called-from", metavar="NAME|FILE:LINE", help="keep what this function or line called")
    add("--only-my-code", action="store_true", help="charge library time to the workspace line that called it")
    return common


def _profile(text: str) -> Path:
    """`Path` would turn `./-`, which is a file, into the `-` that means standard input."""
    path = Path(text)
    return path.absolute() if path == Path("-") and text != "-" else path


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _amount(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of 0 or more")
