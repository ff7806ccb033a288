"""The user's choices one by one, and which of them apply to the active recording."""

from pathlib import Path
from typing import Any

from msgspec import Struct, field

from profls.queries.context import KEYS_OF_ONE_RECORDING, Context
from profls.queries.selection import Work
from profls.workspace.recording import Recording
from profls.workspace.snapshot import content_of


class FilterChoice(Struct, frozen=True, kw_only=True):
    name: str
    value: Any
    phrases: list[str]
    applies: bool
    chosen_for: str | None
    """The name of the recording that it belongs to, unless that is the active one."""
    has_lapsed: bool
    """It means something only in that recording, which is no longer shown."""


class BaselineChoice(Struct, frozen=True, kw_only=True):
    name: str
    applies: bool
    compared_with: str | None
    """The name of a recording. None while the baseline waits for the next one."""
    is_overwritten: bool
    """Its files now hold something else than the content that is compared."""


class Choices(Struct, frozen=True, kw_only=True):
    pinned: tuple[Path, ...] = ()
    is_active_pinned: bool = False
    pinned_runs: int = 0
    baseline: BaselineChoice | None = None
    automatic_baseline: str | None = None
    """Its name, if the active recording has one."""
    automatic_baseline_files: frozenset[Path] = frozenset()
    compares_nothing: bool = False
    has_stopped_comparing: bool = False
    """The user ended the comparison of the active recording alone."""
    work: Work = field(default_factory=Work)
    filters: list[FilterChoice] = []
    is_hidden: bool = False


def choices(context: Context) -> Choices:
    snapshot = context.snapshot
    pins = snapshot.pins
    view = context.active_view()
    active = view.choice.recording if view else None
    baseline = view.choice.baseline if view else None
    automatic = None if baseline is snapshot.chosen_baseline else baseline
    return Choices(
        pinned=pins.profiles or (),
        is_active_pinned=bool(pins.profiles and active and context.active == 0),
        pinned_runs=len(snapshot.recordings[0].parts[0].runs) if pins.profiles and active else 0,
        baseline=_baseline_choice(context, baseline),
        automatic_baseline=automatic.name if automatic else None,
        automatic_baseline_files=frozenset(file.path for file in automatic.files) if automatic else frozenset(),
        compares_nothing=pins.baseline == (),
        has_stopped_comparing=active is not None and baseline is None and content_of(active) in pins.uncompared,
        work=context.work_of(active) if active else Work(),
        filters=_filter_choices(context),
        is_hidden=context.is_hidden,
    )


def _baseline_choice(context: Context, in_use: Recording | None) -> BaselineChoice | None:
    snapshot = context.snapshot
    chosen = snapshot.chosen_baseline
    if chosen is None:
        return None
    modified_now = {file.path: file.modified for file in snapshot.files}
    return BaselineChoice(
        name=chosen.name,
        applies=in_use is chosen,
        compared_with=next((each.name for each in snapshot.recordings if snapshot.has_chosen_baseline(each)), None),
        is_overwritten=any(modified_now.get(file.path, file.modified) != file.modified for file in chosen.files),
    )


def _filter_choices(context: Context) -> list[FilterChoice]:
    view = context.active_view()
    applying = view.selection.filters.mentioned() if view else {}
    found = []
    for name, value in context.selection.filters.mentioned().items():
        owner = context.chosen_for.get(name)
        is_for_another = view is not None and context.is_for_another(name, view.choice.recording)
        is_of_one_recording = owner is not None and name in KEYS_OF_ONE_RECORDING
        found.append(
            FilterChoice(
                name=name,
                value=value,
                phrases=context.selection.keeping([name]).in_words,
                applies=name in applying,
                chosen_for=owner.name if owner and is_for_another else None,
                has_lapsed=is_of_one_recording and is_for_another and not context.is_for_a_shown_recording(name),
            )
        )
    return found
