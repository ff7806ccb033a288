"""The cell magic `%%profls`.

An ordinary magic runs its cell itself, and so loses top-level `await` and changes tracebacks. This one turns its line
into a comment, lets IPython run the cell as usual, and records between the events before and after that.
"""

import argparse
import asyncio
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from profls.capture.cell_recording import OWN_MAGIC, CellEnding, CellProfile, CellRecording
from profls.capture.kernel import Kernel, KernelCell
from profls.capture.modes import MODES, Mode
from profls.errors import ProflsError
from profls.present import terminal
from profls.present.escaping import plain
from profls.queries.hot_spots import hot_lines
from profls.queries.opening import Wanted, open_context
from profls.queries.replies import DocumentId
from profls.queries.selection import Filters, Work
from profls.queries.top import TopRequest, top

_NAME = OWN_MAGIC.removeprefix("%%")
_USAGE = f"{OWN_MAGIC} [--mode {'|'.join(MODES)}]"
_MOST_ROWS = 5
_NOTEBOOK_VARIABLES = ("__vsc_ipynb_file__", "__session__")
"""VS Code and JupyterLab put the notebook's path in these."""
_NEWLINES_LOST_IN_HISTORY = ("", "\n", "\n\n")


def install(shell: Any) -> None:
    """`shell` is IPython's. A second call, as by `%reload_ext`, changes nothing."""
    if shell.find_cell_magic(_NAME):
        return
    magic = _CellMagic(shell)
    shell.register_magic_function(magic.run, magic_kind="cell", magic_name=_NAME)
    shell.input_transformers_cleanup.append(_without_our_line)
    shell.events.register("pre_run_cell", magic.before_cell)
    shell.events.register("post_run_cell", magic.after_cell)


class _CellMagic:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._recording: CellRecording | None = None
        self._kernel = Kernel(Path(shell.starting_dir), lambda: map(shell.user_ns.get, _NOTEBOOK_VARIABLES))
        for code in shell.history_manager.input_hist_raw:
            for ending in _NEWLINES_LOST_IN_HISTORY if code else ():
                self._kernel.note(KernelCell(code + ending, id=None))

    def run(self, line: str, cell: str) -> None:
        """Records this cell, prints its hottest lines, and writes the profile to .profiles/ beside the notebook.

        Usage: %%profls [--mode cpu|wall|memory]
        """
        # IPython gets here only if the options are wrong, or if other code calls the magic.
        from IPython.core.error import UsageError

        try:
            _mode_in(line.split())
        except ProflsError as error:
            raise UsageError(f"{plain(str(error))}; write {_USAGE}") from None
        self._shell.run_cell(f"{OWN_MAGIC} {line}\n{cell}").raise_error()

    def before_cell(self, info: Any) -> None:
        cell = KernelCell(info.raw_cell, getattr(info, "cell_id", None))
        self._kernel.note(cell)
        mode = _mode_of_line(cell.code.lstrip().partition("\n")[0])
        if mode and self._recording is None:
            try:
                self._recording = CellRecording(self._kernel, cell, mode, _tell)
            except (ProflsError, RuntimeError) as error:  # memray refuses to start beside another of its trackers
                _tell(f"{error}; the cell runs without being recorded")

    def after_cell(self, result: Any) -> None:
        """`result` is None for a cell that awaited something and was cancelled."""
        recording = self._recording
        if recording is None or (result and result.info.raw_cell != recording.cell.code):
            return  # The recorded cell has run another one, as `%%capture` does.
        self._recording = None
        try:
            _show(recording.finish(_ending_of(result)))
        except ProflsError as error:
            _tell(str(error))


class _OptionParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ProflsError(message)


def _mode_in(words: list[str]) -> Mode:
    parser = _OptionParser(add_help=False)
    parser.add_argument("--mode", choices=MODES, default="cpu")
    mode: Mode = parser.parse_args(words).mode
    return mode


def _mode_of_line(line: str) -> Mode | None:
    """None unless the line is this magic with valid options."""
    words = line.split()
    try:
        return _mode_in(words[1:]) if words[:1] == [OWN_MAGIC] else None
    except ProflsError:
        return None


def _without_our_line(lines: list[str]) -> list[str]:
    """A comment keeps the numbers of the other lines. But another cell magic must come first."""
    if not lines or _mode_of_line(lines[0]) is None:
        return lines
    body = "".join(lines[1:]).lstrip()
    return body.splitlines(keepends=True) if body.startswith("%%") else [f"# {lines[0]}", *lines[1:]]


def _ending_of(result: Any) -> CellEnding:
    if result is None or isinstance(result.error_in_exec, KeyboardInterrupt | asyncio.CancelledError):
        return "interrupted"
    return "finished" if result.success else "failed"


def _show(recorded: CellProfile) -> None:
    wanted = Wanted(root=recorded.folder, profiles=(recorded.path,), previous_if_recorded=True)
    # A query takes the workspace off PATH, which here is the user's own.
    search_path = os.pathsep.join(os.get_exec_path())
    try:
        context = open_context(wanted, Filters(), Work(), nullcontext, _tell)
        if recorded.notebook:
            table = hot_lines(context.with_cells(recorded.notebook, recorded.cells), _MOST_ROWS)
            print("\n".join(terminal.hot_line_lines(table, DocumentId(recorded.notebook, recorded.own_cell))))
        else:
            table = top(context, TopRequest(by="line", limit=_MOST_ROWS, detail="recorded"))
            assert table.heading
            print("\n".join(terminal.table_lines(table.heading, table.rows, table.lead, with_self=True)))
    finally:
        os.environ["PATH"] = search_path


def _tell(message: str) -> None:
    print(f"profls: {plain(message)}", file=sys.stderr)
