"""The commands that read profiles. Each one turns its flags into a request, runs a query and prints the reply."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from profls.cli.piped import pipes_as_files, with_names_of_pipes
from profls.cli.progress import showing_progress
from profls.errors import ProflsError
from profls.present import json_replies, terminal
from profls.present.changes import whole_change
from profls.present.escaping import plain
from profls.present.labels import place_in_notebook
from profls.present.numbers import percent
from profls.queries import overview
from profls.queries.annotations import AnnotationsRequest, annotations, check_annotatable
from profls.queries.calls import CallsRequest, calls
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice
from profls.queries.gates import RegressionsRequest, is_slower, regressions
from profls.queries.hot_path import HotPathRequest, hot_path
from profls.queries.nearby import needs_the_source
from profls.queries.opening import Wanted, open_context
from profls.queries.replies import Detail, DocumentId, Heading, Row, Table
from profls.queries.selection import Filters, Work
from profls.queries.top import TopRequest, top
from profls.queries.tree import MAX_DEPTH, TreeRequest, tree
from profls.system import console
from profls.system.names import real_path

_LIMIT_PASSED = 1
_ROWS_AFTER_RECORDING = 5
_MOST_ROWS_IN_A_FOLDED_TREE = 60
_LEAST_SHARE_IN_A_FOLDED_TREE = 0.005
"""On a terminal, a tree with every node is unreadable."""


def run(options: Namespace) -> int:
    with pipes_as_files(options):
        return _COMMANDS[options.command](options) or 0


def _info(options: Namespace) -> None:
    info = overview.info(_open_for_a_table(options))
    assert info
    _print(options, lambda: json_replies.info_json(info), terminal.info_lines(info))


def _top(options: Namespace) -> int:
    return _show_top(options, _open_for_a_table(options), only_changed=False)


def show_comparison(options: Namespace, current: Sequence[Path], baseline: Sequence[Path]) -> int:
    """The end of `compare`. JSON has every row, as `top` gives it."""
    wanted = Wanted(root=options.root, profiles=tuple(current), baseline=tuple(baseline), metric=options.metric)
    context = open_context(wanted, _filters(options), Work(), showing_progress, _tell)
    _warn_of(_heading(context))
    if options.report:
        return _show_report(options, context, RegressionsRequest(by=options.by, module=options.module), limit=0)
    return _show_top(options, context, only_changed=not options.json)


def _report(options: Namespace) -> int:
    return _show_report(options, _open_for_a_table(options), RegressionsRequest(by="function"), options.limit)


def _show_report(options: Namespace, context: Context, rows_to_check: RegressionsRequest, limit: int) -> int:
    from profls.present.report import ROWS_BY_DEFAULT, ReportJson, report_markdown
    from profls.queries.report import report

    rows = limit or ROWS_BY_DEFAULT
    found = report(context, rows)
    assert found
    markdown = report_markdown(found, rows)
    # It is printed first, so that a job has its summary even if a limit cannot be checked.
    _print(options, lambda: ReportJson(markdown), [markdown])
    return _tell_failures(_failures(options, context, rows_to_check))


def _table(context: Context, as_json: bool, query: Callable[[Detail], Table]) -> Table:
    """JSON gives places as they were recorded. People get those of the workspace's source."""
    table = query("recorded")
    return query("source") if not as_json and needs_the_source(context, table.rows) else table


def show_new_recording(paths: Sequence[Path]) -> None:
    """The end of `record` and `pull`: what changed since the last edit, or else the heaviest functions."""
    wanted = Wanted(profiles=tuple(paths), previous_if_recorded=True)
    context = open_context(wanted, Filters(), Work(), showing_progress, _tell)
    heading = _heading(context)
    _warn_of(heading)
    request = TopRequest(sort="change" if heading.comparison else "self", limit=_ROWS_AFTER_RECORDING)
    table = _table(context, as_json=False, query=lambda detail: top(context, replace(request, detail=detail)))
    # Standard output belongs to the recorded program.
    print("\n".join(terminal.table_lines(heading, table.rows, table.lead, with_self=True)), file=sys.stderr)


def _show_top(options: Namespace, context: Context, only_changed: bool) -> int:
    request = TopRequest(
        by=options.by,
        sort=options.sort,
        limit=options.limit,
        module=options.module,
        only_changed=only_changed,
    )
    table = _table(context, options.json, lambda detail: top(context, replace(request, detail=detail)))
    heading = table.heading or _heading(context)
    if options.by == "line" and not heading.recording.has_lines:
        _tell(f"{heading.recording.name}: it records no executing lines; it can be shown by function, file and module")
    failures = _failures(options, context, RegressionsRequest(by=options.by, module=options.module))
    if_empty = "No row is shown to have changed." if only_changed else "No rows."
    lines = terminal.table_lines(heading, table.rows, table.lead, with_self=True, if_empty=if_empty)
    _print(options, lambda: json_replies.table_json(table), lines)
    return _tell_failures(failures)


def _failures(options: Namespace, context: Context, rows_to_check: RegressionsRequest) -> list[str]:
    """A message for each limit that is passed."""
    failures = []
    if options.fail_over is not None:
        failures = _rows_that_grew(context, replace(rows_to_check, points=options.fail_over))
    heading = _heading(context)
    if options.fail_slower is not None and is_slower(context, options.fail_slower) and heading.comparison:
        failures.append(
            f"the limit of {options.fail_slower:g}% is passed by the {whole_change(heading, heading.comparison)}"
        )
    return failures


def _tell_failures(failures: list[str]) -> int:
    for message in failures:
        _tell(message)
    return _LIMIT_PASSED if failures else 0


def _rows_that_grew(context: Context, request: RegressionsRequest) -> list[str]:
    messages = []
    for found in regressions(context, request):
        row = found.row
        place = f" at {row.file}:{row.line}" if row.line else ""
        if row.in_notebook:
            place = f" at {place_in_notebook(row.in_notebook, row.in_notebook.notebook.name)}"
        shares = f"from {percent(found.share_before)} to {percent(found.share_after)}"
        messages.append(f"{row.name or '(anonymous)'}{place} grew {shares} self")
    return messages


def _tree(options: Namespace) -> None:
    request = TreeRequest(shape=options.view, depth=options.depth)
    if not options.json and not options.depth:
        request = replace(request, min_share=_LEAST_SHARE_IN_A_FOLDED_TREE, most_rows=_MOST_ROWS_IN_A_FOLDED_TREE)
    context = _open_for_a_table(options)
    table = _table(context, options.json, lambda detail: tree(context, replace(request, detail=detail)))
    _warn_if_cut(_levels(table.rows))
    _print_table(options, table, with_self=True)


def _calls(options: Namespace) -> None:
    function = FunctionChoice(name=options.name)
    request = CallsRequest(direction=options.command, function=function, depth=options.depth)
    context = _open_for_a_table(options)
    table = _table(context, options.json, lambda detail: calls(context, replace(request, detail=detail)))
    _warn_if_cut(_levels(table.rows))
    _print_table(options, table, with_self=False)


def _hot_path(options: Namespace) -> None:
    request = HotPathRequest(start=FunctionChoice(name=options.name or None))
    context = _open_for_a_table(options)
    table = _table(context, options.json, lambda detail: hot_path(context, replace(request, detail=detail)))
    _warn_if_cut(len(table.rows))
    _print_table(options, table, with_self=False)


def _timeline(options: Namespace) -> None:
    from profls.cli.timeline import timeline_text  # a table needs none of what it imports

    console.show(timeline_text(options, _open_for_a_table(options)))


def _annotate(options: Namespace) -> None:
    path = real_path(options.file)
    if not path.is_file():
        raise ProflsError(f"{options.file}: there is no such source file")
    check_annotatable(path)
    context = _open(options, as_editor=True)
    found = annotations(context, AnnotationsRequest(document=DocumentId(path)))
    if found is None:
        raise ProflsError(f"{overview.problem(context)}; `profls doctor` says more")
    _warn_of(found.heading)
    lines: Iterable[str] = terminal.annotated_lines(found)
    if found.source is None:
        lines = [plain(f"{found.heading.recording.name} has nothing for {options.file}; `profls doctor` says why.")]
    _print(options, lambda: json_replies.annotations_json(found), lines)


def _doctor(options: Namespace) -> None:
    from profls.present.doctor import doctor_json
    from profls.queries.doctor import doctor  # it imports the rules for paths, which a table does not need

    reply = doctor_json(doctor(_open(options, as_editor=True)))
    _print(options, lambda: reply, [reply.text])


_COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    "info": _info,
    "top": _top,
    "tree": _tree,
    "callers": _calls,
    "callees": _calls,
    "hot-path": _hot_path,
    "timeline": _timeline,
    "annotate": _annotate,
    "doctor": _doctor,
    "report": _report,
}


def _open(options: Namespace, as_editor: bool) -> Context:
    wanted = Wanted(
        root=options.root,
        profiles=tuple(options.profiles),
        baseline=tuple(options.baseline or ()),
        previous=options.previous,
        metric=options.metric,
        as_editor=as_editor,
    )
    return open_context(wanted, _filters(options), Work(options.work, options.baseline_work), showing_progress, _tell)


def _filters(options: Namespace) -> Filters:
    return msgspec.convert(options, Filters, from_attributes=True)


def _open_for_a_table(options: Namespace) -> Context:
    if options.work and not (options.baseline or options.previous):
        raise ProflsError("--work needs a --baseline")
    context = _open(options, as_editor=False)
    _warn_of(_heading(context))
    return context


def _heading(context: Context) -> Heading:
    heading = overview.heading(context)
    if heading is None:
        raise ProflsError(f"{overview.problem(context)}; `profls doctor` says more")
    return heading


def _warn_of(heading: Heading) -> None:
    for warning in heading.recording.file_warnings:
        _tell(warning)
    for warning in heading.comparison.recording.file_warnings if heading.comparison else ():
        _tell(warning)
    if heading.whole.base or heading.whole.idle:
        return
    if heading.filters:
        _tell(f"{heading.recording.name}: the filters leave no samples")
    else:
        _tell(f"{heading.recording.name}: it has no samples (metric {heading.metric.name})")


def _levels(rows: Sequence[Row]) -> int:
    return max((1 + row.calls_folded + _levels(row.children or ()) for row in rows), default=0)


def _warn_if_cut(levels: int) -> None:
    if levels >= MAX_DEPTH:
        _tell(f"the stacks may go deeper than the {MAX_DEPTH} levels shown; `profls hot-path --from NAME` goes on")


def _tell(message: str) -> None:
    print(f"profls: {plain(with_names_of_pipes(message))}", file=sys.stderr)


def _print_table(options: Namespace, table: Table, with_self: bool) -> None:
    assert table.heading
    lines = terminal.table_lines(table.heading, table.rows, table.lead, with_self)
    _print(options, lambda: json_replies.table_json(table), chain(lines, terminal.folding_lines(table)))


def _print(options: Namespace, as_json: Callable[[], msgspec.Struct], lines: Iterable[str]) -> None:
    """Only the form that is asked for is made."""
    console.show(json.dumps(msgspec.to_builtins(as_json())) if options.json else "\n".join(lines))
