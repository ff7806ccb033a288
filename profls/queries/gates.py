"""The checks behind `--fail-over` and `--fail-slower`. Each refuses to pass on nothing."""

from msgspec import Struct

from profls.errors import ProflsError
from profls.queries.context import Context
from profls.queries.replies import Row, WorkKnowledge
from profls.queries.top import By, TopRequest, top


class RegressionsRequest(Struct, frozen=True, kw_only=True):
    by: By
    module: str | None = None
    points: float = 0
    """The limit, in percentage points."""


class Regression(Struct, frozen=True):
    row: Row
    share_before: float
    share_after: float


def regressions(context: Context, request: RegressionsRequest) -> list[Regression]:
    """The rows whose self share grew by more than a limit."""
    view = context.active_view()
    comparison = view.heading.comparison if view else None
    if view is None or comparison is None:
        raise ProflsError("--fail-over needs a --baseline")
    for role, side in view.sides.by_role.items():
        if not side.is_sampled:
            name = view.recordings[role].name
            raise ProflsError(f"{name}: --fail-over needs sample counts, and {side.metric.name} has none")
    rows = top(context, TopRequest(by=request.by, module=request.module, detail="recorded")).rows
    if not rows or not view.current.whole.base or not comparison.whole.base:
        raise ProflsError(f"{view.recording.name}: --fail-over has no samples by {request.by} to compare")

    found = []
    for row in rows:
        change = row.figures.self_change
        if change and change.significant and row.figures.self > change.baseline:
            before = comparison.share_before(change)
            after = view.current.whole.share(row.figures.self)
            if (after - before) * 100 > request.points:
                found.append(Regression(row, before, after))
    return found


def is_slower(context: Context, percent: float) -> bool:
    """Whether the whole run is shown to take more, and by more than this."""
    view = context.active_view()
    comparison = view.heading.comparison if view else None
    if view is None or comparison is None:
        raise ProflsError("--fail-slower needs a --baseline")
    if comparison.work is WorkKnowledge.LACKING:
        raise ProflsError(f"{view.recording.name}: --fail-slower needs to know how many iterations each benchmark did")
    change = comparison.change
    if change.ratio is None or not view.current.whole.base:
        raise ProflsError(f"{view.recording.name}: --fail-slower has no samples to compare")
    return change.verdict == "more" and change.ratio > 1 + percent / 100
