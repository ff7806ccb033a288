"""The commands that read profiles."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from profls.analysis.selection import Selection
from profls.analysis.tables import MAX_DEPTH, Row
from profls.cli.progress import load_with_progress
from profls.errors import ProflsError
from profls.present import labels, replies, terminal
from profls.present.escaping import plain
from profls.present.numbers import percent
from profls.queries.view import View, Work
from profls.system import programs
from profls.workspace.loading.loaded import profiles_in
from profls.workspace.loading.runs import group_runs
from profls.workspace.recording import Recording

if TYPE_CHECKING:
    from profls.queries.session import Session
    from profls.workspace.workspace import Workspace


def run(options: Namespace) -> int:
    if options.command in ("annotate", "doctor"):
        return _annotate(options) if options.command == "annotate" else _doctor(options)
    view = _view(options)
    _warn_of(view)
    if options.command == "info":
        return _print(options, replies.info(view), terminal.info(view))
    by_total, with_self = True, False
    if options.command == "top":
        rows = view.tables.top(options.by, options.sort, options.limit, options.module)
        by_total, with_self = options.sort == "total", True
        if options.by == "line" and not view.recording.profile.frames.line.any():
            _tell(f"{view.recording.name}: it records no executing lines; it can be shown by function, file and module")
    elif options.command == "tree":
        # On a terminal, a whole tree is unreadable.
        min_share = 0 if options.json or options.depth else 0.005
        rows, with_self = view.tree(options.view).rows((), options.depth, min_share), True
    elif options.command == "hot-path":
        from profls.queries.hot import hot_path

        start = view.tables.frames_named(options.name) if options.name else None
        rows = [stop.row for stop in hot_path(view, start)]
    else:
        rows = view.tables.calls([view.tables.frames_named(options.name)], options.command, options.depth)
    levels, level = len(rows) * (options.command == "hot-path"), rows
    while level:
        levels, level = levels + 1, [child for row in level for child in row.children or ()]
    if levels >= MAX_DEPTH:
        _tell(f"the stacks may go deeper than the {MAX_DEPTH} levels shown; `profls hot-path --from NAME` goes on")
    regressions = _regressions(view, options) if options.command == "top" and options.fail_over is not None else []
    _print(options, replies.table(view, rows, by_total), terminal.table(view, rows, by_total, with_self))
    for regression in regressions:
        _tell(regression)
    return 1 if regressions else 0


def _annotate(options: Namespace) -> int:
    path = Path(os.path.realpath(options.file))
    if not path.is_file():
        raise ProflsError(f"{options.file}: there is no such source file")
    session = _session(options)
    session.check()
    if session.active is None:
        raise ProflsError(f"{session.problem}; `profls doctor` says more")
    annotator, threshold = session.annotator(path), session.snapshot.settings.threshold
    _warn_of(annotator.view if annotator else session.active)
    nothing = f"{session.active.recording.name} has nothing for {options.file}; `profls doctor` says why."
    text = terminal.annotated(annotator, threshold) if annotator else [plain(nothing)]
    return _print(options, replies.annotations(session.active, annotator, threshold), text)


def _doctor(options: Namespace) -> int:
    from profls.present.report import report

    session = _session(options)
    session.check()
    reply = report(session)
    return _print(options, reply, [reply["text"]])


def _view(options: Namespace) -> View:
    """Of the named profiles. The workspace is looked at only if a question needs the source."""
    workspace, roots = cache(lambda: _workspace(options)), [options.root or Path.cwd()]
    programs.distrust(roots)

    def recording(paths: Sequence[Path], metric: str | None) -> Recording:
        files = [load_with_progress(file, roots) for path in paths for file in profiles_in(path)]
        # Unless the user says which to show, files that measure different things are not merged.
        are_alike = metric or len({file.profile.metric() for file in files}) == 1
        runs = group_runs(files) if are_alike else [[file] for file in files]
        return Recording(runs, lambda: workspace().sources(), metric=metric)

    now = recording(options.profiles, options.metric)
    baseline = recording(options.baseline, options.metric) if options.baseline else None
    if options.previous and not baseline:
        baseline = workspace().last_runs(now)
        if baseline is None:
            raise ProflsError(f"no run of this program from before its source changed is known; {now.name} is kept")
    if options.work and not baseline:
        raise ProflsError("--work needs a --baseline")
    return View(now, baseline, _selection(options), Work.of(options.work, options.baseline_work))


def _session(options: Namespace) -> "Session":
    from profls.queries.session import Session
    from profls.workspace.snapshot import Pins

    def absolute(paths: Sequence[Path] | None) -> tuple[Path, ...] | None:
        return tuple(Path(os.path.realpath(path)) for path in paths) if paths else None

    workspace = _workspace(options, discover=not options.profiles)
    workspace.pin(Pins(absolute(options.profiles), absolute(options.baseline)))
    return Session(workspace.refresh(), _selection(options), Work.of(options.work, options.baseline_work))


def _workspace(options: Namespace, discover: bool = False) -> "Workspace":
    from profls.workspace.workspace import Workspace

    root = options.root or Path.cwd()
    if not root.is_dir():
        raise ProflsError(f"{root}: there is no such folder")
    workspace = Workspace([root], load_with_progress, discover=discover)
    for message in workspace.take_messages():
        _tell(message)
    return workspace


def _selection(options: Namespace) -> Selection:
    return msgspec.convert(options, Selection, from_attributes=True)


def _regressions(view: View, options: Namespace) -> list[str]:
    if not view.baseline:
        raise ProflsError("--fail-over needs a --baseline")
    for recording, side in zip(view.recordings, view.sides, strict=True):
        if not side.is_sampled:
            raise ProflsError(f"{recording.name}: --fail-over needs sample counts, and {side.metric.name} has none")

    def regression(row: Row) -> str | None:
        change = row.self_change
        assert change
        before, after = labels.baseline_share(view, change), view.sides[0].whole.share(row.self)
        if change.significant and row.self > change.baseline and (after - before) * 100 > options.fail_over:
            place = f" at {row.group.file}:{row.group.line}" if row.group.line else ""
            return f"{row.group.name or '(anonymous)'}{place} grew from {percent(before)} to {percent(after)} self"
        return None

    rows = view.tables.top(options.by, module=options.module)
    if not rows or not all(side.whole.base for side in view.sides):
        raise ProflsError(f"{view.recording.name}: --fail-over has no samples by {options.by} to compare")
    return list(filter(None, map(regression, rows)))


def _warn_of(view: View) -> None:
    for recording in view.recordings:
        for file in recording.files:
            for warning in file.profile.warnings:
                _tell(f"{file.path}: {warning}")
    if not view.sides[0].whole.base and not view.sides[0].whole.idle:
        cause = (
            "the filters leave no samples"
            if view.selection.filters
            else f"it has no samples (metric {view.metric.name})"
        )
        _tell(f"{view.recording.name}: {cause}")


def _tell(message: str) -> None:
    print(f"profls: {plain(message)}", file=sys.stderr)


def _print(options: Namespace, reply: replies.Json, lines: Iterable[str]) -> int:
    print(json.dumps(reply) if options.json else "\n".join(lines), flush=True)
    return 0
