"""Makes the next context: after the user changed the selection, or after profiles changed on disk."""

from dataclasses import replace
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType, field

from profls.errors import ProflsError
from profls.queries.context import Context
from profls.queries.selection import Filters, Work
from profls.workspace.snapshot import Pins, Snapshot


class SelectRequest(Struct, frozen=True, kw_only=True):
    """UNSET leaves a choice as it is, and None clears it."""

    filters: Filters = field(default_factory=Filters)
    profiles: tuple[Path, ...] | UnsetType | None = UNSET
    baseline: tuple[Path, ...] | UnsetType | None = UNSET
    """An empty tuple is no baseline. None is the last runs before the source changed."""
    work: float | UnsetType | None = UNSET
    baseline_work: float | UnsetType | None = UNSET
    is_hidden: bool | UnsetType = UNSET

    @property
    def names_files(self) -> bool:
        return bool(self.profiles or self.baseline)

    @property
    def only_hides_or_shows(self) -> bool:
        return self == SelectRequest(is_hidden=self.is_hidden)

    def pins_after(self, before: Pins) -> Pins:
        return Pins(
            profiles=before.profiles if self.profiles is UNSET else self.profiles or None,
            baseline=before.baseline if self.baseline is UNSET else self.baseline,
        )


def with_snapshot(context: Context, snapshot: Snapshot) -> Context:
    """It keeps its generation, and all that was worked out, if only the list of files differs."""
    if snapshot.shows_the_same_as(context.snapshot):
        return replace(context, snapshot=snapshot)
    # An amount of work was that of two particular runs.
    work = context.work if snapshot.compared == context.snapshot.compared else Work()
    return context.showing(snapshot, context.selection, work)


def with_selection(context: Context, snapshot: Snapshot, request: SelectRequest) -> Context:
    """`snapshot` has the request's files pinned. Raises `ProflsError` if any part of the request does not apply."""
    before = with_snapshot(context, snapshot)
    work = Work(
        current=before.work.current if request.work is UNSET else request.work,
        baseline=before.work.baseline if request.baseline_work is UNSET else request.baseline_work,
    )
    # What was chosen for another recording may not apply to this one, and that is no reason to refuse.
    view_before = before.active_view()
    still_applying = view_before.selection if view_before else before.selection
    chosen = context.showing(snapshot, still_applying.changed(request.filters, context.documents), work)
    chosen.check()
    view = chosen.active_view()
    if request.filters.called_from and view and not view.current.whole.base:
        raise ProflsError("the recording has no call from there; choose a line or a function that calls another")
    return chosen if request.is_hidden is UNSET else replace(chosen, is_hidden=request.is_hidden)
