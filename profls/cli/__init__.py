"""The command line: a thin adapter over the queries that the server answers too."""

import os
import sys
from collections.abc import Sequence

from profls.cli import capture
from profls.cli.options import parser
from profls.errors import ProflsError
from profls.present.escaping import plain
from profls.system import console, memory

_BAD_INPUT = 2


def _serve() -> int:
    with memory.importing():
        from profls.queries.head_start import prepare_to_load

        prepare_to_load()
        from profls.lsp import serve
    return serve()


def main(arguments: Sequence[str] | None = None) -> int:
    console.prepare_output()
    options = parser().parse_args(arguments)
    # We do no linear algebra, and a pool of threads for it is much of the time that NumPy takes to import.
    if options.command not in ("record", "compare"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        # Each kind of command imports only its own part: pygls alone takes 0.8 s, and NumPy 0.1 s.
        if options.command == "serve":
            return _serve()
        if options.command == "mcp":
            from profls.mcp import serve_agents

            return serve_agents(options.root)
        if options.command in ("record", "processes", "compare", "pull"):
            return capture.run(options)
        from profls.cli import queries

        return queries.run(options)
    except ProflsError as error:
        print(f"profls: {plain(str(error))}", file=sys.stderr)
        return _BAD_INPUT
    except MemoryError:
        print("profls: there is not enough memory for this", file=sys.stderr)
        return _BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or flushing at exit complains again
        return 0
    except KeyboardInterrupt:
        return console.INTERRUPTED
