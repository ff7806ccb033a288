"""Records a command at a git revision and in the working tree, in turns, so that a slow minute slows both sides."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from profls.capture import Tell, commands
from profls.capture.checkout import Checkout, built_files, checked_out
from profls.capture.destination import Destination
from profls.capture.loaded_files import SAMPLERS_OF_SCRIPTS, SCRIPT_SUFFIXES, loaded_files
from profls.capture.record import Method, new_series, record_run, title_of
from profls.capture.touched_files import own_files
from profls.errors import ProflsError
from profls.facts.stored import RunFacts
from profls.model.paths import shared_ending
from profls.placement.files.paths import parse_path

_STDOUT = 1
_STDERR = 2
_DIGITS_OF_A_SHORT_COMMIT = 7


@dataclass(frozen=True, kw_only=True)
class CompareOrder:
    command: Sequence[str]
    revision: str
    repeat: int
    method: Method


class RecordedSides(NamedTuple):
    current: list[Path]
    baseline: list[Path]


class _StagedRun(NamedTuple):
    path: Path
    facts: RunFacts
    local_files: frozenset[Path]


class _Round(NamedTuple):
    baseline: _StagedRun
    current: _StagedRun


def record_both_sides(order: CompareOrder, tell: Tell) -> RecordedSides:
    """The runs appear in .profiles/ together at the end. If any of them fails, none does."""
    commands.check_runnable(order.command)
    subject = title_of(order.command, order.method.mode)
    with ExitStack() as cleanup:
        cleanup.enter_context(_interrupted_by_any_stop_signal())
        checkout = cleanup.enter_context(checked_out(order.revision, order.command, tell))
        if not checkout.changed:
            tell(f"no tracked file differs from {order.revision}")
        stage = cleanup.enter_context(Destination(None, subject).stage())
        cleanup.enter_context(_output_on_standard_error())

        def record_round(number: int) -> _Round:
            tell(f"run {number} of {order.repeat} at {order.revision}")
            at_revision = _record_baseline(order, checkout, stage, tell)
            tell(f"run {number} of {order.repeat} in the working tree")
            return _Round(baseline=at_revision, current=_record(order, stage, "in the working tree", tell))

        lent = built_files(checkout)
        first = record_round(1)
        if built_files(checkout) - lent:
            tell("the command built something, which the working tree may have had already; that round does not count")
            first = record_round(1)
        _check_unsampled_files(order, checkout, first.baseline, tell)
        rounds = [first, *map(record_round, range(2, order.repeat + 1))]
        baseline = [each.baseline for each in rounds]
        current = [each.current for each in rounds]

        baseline_series = new_series()
        series = new_series()
        baseline_subject = f"{checkout.commit[:_DIGITS_OF_A_SHORT_COMMIT]}-{subject}"
        published = RecordedSides(current=[], baseline=[])
        for run in baseline:
            facts = replace(run.facts, folder=current[0].facts.folder, revision=checkout.commit, series=baseline_series)
            published.baseline.append(Destination(None, baseline_subject).publish(run.path, tell, facts=facts))
        for run in current:
            facts = replace(run.facts, series=series, baseline_series=baseline_series)
            published.current.append(Destination(None, subject).publish(run.path, tell, facts=facts))
    return published


def _record_baseline(order: CompareOrder, checkout: Checkout, stage: Path, tell: Tell) -> _StagedRun:
    program = order.command[commands.program_index(order.command)]
    if os.path.dirname(program) and not os.path.exists(checkout.folder / program):
        raise ProflsError(
            f"{order.revision} has no {program}. A prebuilt program is of today's source, so it cannot be the "
            "baseline; give a command that builds the program and then runs it"
        )
    with _working_in(checkout.folder):
        run = _record(order, stage, f"at {order.revision}", tell)
    _check_baseline(order, checkout, run.local_files)
    return run


def _check_unsampled_files(order: CompareOrder, checkout: Checkout, run: _StagedRun, tell: Tell) -> None:
    """If the baseline ran today's version of a file, and that is fast, no sample gives it away."""
    unsampled = {
        path
        for path in checkout.changed & checkout.tracked
        if path.suffix in SCRIPT_SUFFIXES and checkout.top / path not in run.local_files
    }
    if not unsampled or run.facts.profiler not in SAMPLERS_OF_SCRIPTS:
        return
    tell(f"no sample names {min(unsampled)}, so one more run at {order.revision} checks which files it loads")
    with _working_in(checkout.folder):
        loaded = loaded_files(order.command)
    # A compiled file keeps the stem of its source.
    stems = {path.stem for path in unsampled}
    _check_baseline(order, checkout, run.local_files | {path for path in loaded if path.stem in stems})


def _check_baseline(order: CompareOrder, checkout: Checkout, ran: frozenset[Path]) -> None:
    if reason := _why_it_is_no_baseline(checkout, ran, order.method):
        raise ProflsError(f"the run at {order.revision} cannot be the baseline: {reason}")


def _record(order: CompareOrder, stage: Path, where: str, tell: Tell) -> _StagedRun:
    destination = Destination(None, "run", folder=stage)
    try:
        outcome = record_run(order.command, destination, order.method, tell, quiet=True)
    except ProflsError as error:
        raise ProflsError(f"the run {where} failed: {error}") from None
    if outcome.interrupted:
        raise KeyboardInterrupt
    if outcome.status != 0:
        raise ProflsError(f"the run {where} ended with status {outcome.status}, so there is nothing to compare")
    if outcome.path is None or outcome.facts is None:
        raise ProflsError(f"the run {where} left no facts, so there is nothing to compare")
    if outcome.facts.has_failed:
        raise ProflsError(f"the run {where} was not recorded to its end, so there is nothing to compare")
    return _StagedRun(outcome.path, outcome.facts, outcome.local_files)


def _why_it_is_no_baseline(checkout: Checkout, ran: frozenset[Path], method: Method) -> str | None:
    """Today's source on both sides would give "same", whatever the change did."""
    if todays := own_files(ran, checkout.working_top):
        return (
            f"it ran today's source ({min(todays)}). An editable install, a prebuilt program or an absolute path "
            "leads to the working tree; run the source by a relative path, or build it as part of the command"
        )
    for path in sorted(ran):
        recorded = parse_path(str(path))
        in_package = recorded.in_library if recorded else None
        if in_package is None or path.is_relative_to(checkout.top):
            continue
        for changed in checkout.changed:
            if shared_ending(in_package, changed.parts) == len(in_package):
                return f"it ran an installed copy of {changed} ({path}), which is the same on both sides"
    of_the_revision = {path.relative_to(checkout.top) for path in ran if path.is_relative_to(checkout.top)}
    if of_the_revision.isdisjoint(checkout.tracked):
        perhaps = ", perhaps because that source allocates nothing" if method.mode == "memory" else ""
        return (
            f"its profile names no source file of that revision{perhaps}. A prebuilt or installed program is the same "
            "on both sides; give a command that runs the source, or that builds it with debug information first"
        )
    return None


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    """A shell would set PWD too, and some programs trust it."""
    before = os.environ.get("PWD") or os.getcwd()
    os.environ["PWD"] = str(folder)
    try:
        with chdir(folder):
            yield
    finally:
        os.environ["PWD"] = before


@contextmanager
def _output_on_standard_error() -> Iterator[None]:
    """Standard output is for the comparison."""
    sys.stdout.flush()
    original = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, _STDOUT)
        os.close(original)


@contextmanager
def _interrupted_by_any_stop_signal() -> Iterator[None]:
    """Between two runs, these signals would end the process at once and leave the checkout behind."""
    with ExitStack() as cleanup:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number is not None and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                cleanup.callback(signal.signal, number, signal.SIG_DFL)
        yield
