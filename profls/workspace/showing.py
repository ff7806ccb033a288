"""Decides what a snapshot shows, given the recordings that are ready."""

from collections.abc import Sequence
from dataclasses import dataclass

from profls.workspace.choosing import LEAST_REACH, RecordingPlans
from profls.workspace.preparing import Preparer
from profls.workspace.recording import Recording
from profls.workspace.snapshot import PassedOver, Pins
from profls.workspace.territory import CodeInFolder, territory_of

_MOST_PROGRAMS = 8
"""Once this many recordings are shown, only a further language adds one, since they all stay in memory."""


@dataclass(frozen=True)
class Showing:
    recordings: Sequence[Recording] = ()
    problem: str | None = None
    """Why the pinned profiles are not shown."""


def what_to_show(plans: RecordingPlans, preparer: Preparer) -> Showing | None:
    """None means that nothing worth showing is ready yet, but soon will be."""
    found = _found(plans, preparer)
    if plans.pinned:
        pinned = preparer.best(plans.pinned)
        if pinned is None:
            return None
        if pinned.recording is None or pinned.error:
            return Showing(problem=pinned.error)
        if not territory_of(pinned.recording).own_documents:
            return Showing([pinned.recording])  # beside others, no file would ever lead to its tables
        return Showing(_one_for_each_program([pinned.recording, *_likeliest_first(found)]))
    if chosen := _one_for_each_program(_likeliest_first(found)):
        return Showing(chosen)
    if not preparer.has_all(plans.found):
        return None
    return Showing(found[:1])  # none reaches the source, but the newest still has tables to show


def passed_over(
    plans: RecordingPlans, preparer: Preparer, in_use: Sequence[Recording], pins: Pins
) -> PassedOver | None:
    """A new recording that the user would expect to see. `in_use` are those that are shown, and a chosen baseline."""
    digests_in_use = {file.digest for recording in in_use for file in recording.files}

    def is_unused(recording: Recording) -> bool:
        return not digests_in_use.issuperset(file.digest for file in recording.files)

    found = _found(plans, preparer)
    if pins.profiles:
        for recording in [*found[:1], *_one_for_each_program(_likeliest_first(found))]:
            if recording.modified > pins.newest_known and is_unused(recording):
                return PassedOver.of(recording, "pin")
    elif found and found[0].reach < LEAST_REACH and is_unused(found[0]):
        return PassedOver.of(found[0], "little source" if territory_of(found[0]).own_documents else "no source")
    return None


def compared_with(baseline: Recording, shown: Sequence[Recording], pins: Pins) -> Recording | None:
    """The recording that a chosen baseline is for: that of the same program, or else of the same language."""
    if not shown:
        return None
    wanted = territory_of(baseline)
    same_program = [each for each in shown if not territory_of(each).is_apart_from(wanted)]
    same_language = [each for each in shown if _families(territory_of(each).languages) & _families(wanted.languages)]
    if same_program or same_language:
        return [*same_program, *same_language][0]
    source_does_not_tell = not wanted.own_documents or not territory_of(shown[0]).own_documents
    return shown[0] if pins.profiles or source_does_not_tell else None


def _families(languages: frozenset[CodeInFolder]) -> set[str]:
    return {each.family for each in languages}


def _found(plans: RecordingPlans, preparer: Preparer) -> list[Recording]:
    prepared = [preparer.best(plan) for plan in plans.found]
    return [each.recording for each in prepared if each and each.recording]


def _likeliest_first(recordings: Sequence[Recording]) -> list[Recording]:
    return sorted(recordings, key=lambda recording: recording.reach < LEAST_REACH)


def _one_for_each_program(recordings: Sequence[Recording]) -> list[Recording]:
    """Each that brings a further language to a workspace folder, or shares no folder with one before it."""
    chosen: list[Recording] = []
    languages: set[CodeInFolder] = set()
    for recording in recordings:
        territory = territory_of(recording)
        is_another_program = (
            len(chosen) < _MOST_PROGRAMS
            and recording.reach >= LEAST_REACH
            and all(territory.is_apart_from(territory_of(each)) for each in chosen)
        )
        if territory.languages - languages or is_another_program:
            chosen.append(recording)
            languages |= territory.languages
    return chosen
