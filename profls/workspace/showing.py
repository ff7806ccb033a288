"""Decides what a snapshot shows, given the recordings that are ready."""

from collections.abc import Sequence
from dataclasses import dataclass

from profls.workspace.choosing import RecordingPlans, choose_by_language
from profls.workspace.preparing import Preparer
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins


@dataclass(frozen=True)
class Showing:
    recordings: Sequence[Recording] = ()
    problem: str | None = None
    """Why the pinned profiles are not shown."""


def what_to_show(plans: RecordingPlans, preparer: Preparer) -> Showing | None:
    """None means that nothing worth showing is ready yet, but soon will be."""
    if plans.pinned:
        pinned = preparer.best(plans.pinned)
        if pinned is None:
            return None
        if pinned.recording and not pinned.error:
            return Showing([pinned.recording])
        return Showing(problem=pinned.error)
    prepared = [preparer.best(plan) for plan in plans.found]
    recordings = [each.recording for each in prepared if each and each.recording]
    if chosen := choose_by_language(recordings):
        return Showing(chosen)
    if not preparer.has_all(plans.found):
        return None
    return Showing(recordings[:1])  # none reaches the source, but the newest still has tables to show


def with_pinned_baseline(
    shown: Sequence[Recording], baseline: Recording | None, pins: Pins
) -> dict[Recording, Recording]:
    """A baseline that the user chose applies to the active recording alone."""
    if not shown or baseline is None:
        return {}
    active = shown[0]
    if baseline.key == active.key and not pins.profiles:
        return {}  # the newest run was pinned as the baseline of the next one, which is yet to be made
    return {active: baseline}
