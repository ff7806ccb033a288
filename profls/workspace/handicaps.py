"""What speaks against showing each profile file, so that the doctor can say why it is passed over."""

from collections.abc import Iterable
from pathlib import Path

from profls.workspace.choosing import LEAST_REACH, ReadFile, RecordingPlans
from profls.workspace.preparing import PreparedRecording, Preparer
from profls.workspace.snapshot import Handicap


def find_handicaps(read: Iterable[ReadFile], plans: RecordingPlans, preparer: Preparer) -> dict[Path, Handicap | None]:
    """For the files that have been read and placed. None is for a file that only a better one keeps from view."""
    planned = {digest for plan in plans.found for digest in plan.digests}
    handicaps: dict[Path, Handicap | None] = {
        file.loaded.path: "copy" for file in read if file.loaded.digest in planned
    }
    for plan in plans.found:
        prepared = preparer.best(plan)
        handicap = _handicap_of(prepared) if prepared else "not read"
        handicaps |= dict.fromkeys(plan.paths, handicap)
    return handicaps


def _handicap_of(prepared: PreparedRecording) -> Handicap | None:
    recording = prepared.recording
    if recording is None or prepared.error:
        return "cannot be merged"
    if not recording.placer.my_documents:
        return "no source"
    if recording.reach < LEAST_REACH:
        return "little source"
    return "committed" if prepared.plan.is_committed else None
