"""Which runs measure one thing, and so can be added up. The others are shown side by side."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from profls.analysis.merge import counterpart, precedence, with_waits_told_apart
from profls.errors import ProflsError
from profls.model import SAMPLES, Profile
from profls.workspace.loading.loaded import Loaded


class MergedRun(NamedTuple):
    files: Sequence[Loaded]
    profile: Profile


Kind: TypeAlias = list[MergedRun]


def mode_of(files: Sequence[Loaded]) -> str | None:
    """The `--mode` of `record`, if that is known."""
    return next((file.facts.mode for file in files if file.facts and file.facts.mode), None)


def sort_into_kinds(runs: Sequence[MergedRun], metric: str | None) -> list[Kind]:
    """The kind that is shown first comes first: time before waiting, and waiting before bytes."""
    profiles = with_waits_told_apart([run.profile for run in runs])
    runs = [MergedRun(run.files, profile) for run, profile in zip(runs, profiles, strict=True)]
    kinds: list[Kind] = []
    for run in runs:
        kind = next((kind for kind in kinds if all(_measure_one_thing(other, run, metric) for other in kind)), None)
        if kind is None:
            kinds.append([run])
        else:
            kind.append(run)
    _refuse_one_name_for_two_things(kinds)
    return sorted(kinds, key=lambda kind: precedence(kind[0].profile))


def _measure_one_thing(one: MergedRun, other: MergedRun, metric: str | None) -> bool:
    if len({mode_of(one.files), mode_of(other.files)} - {None}) > 1:
        return False  # their metrics may have one unit, or even one name, and still measure different things
    first, second = one.profile, other.profile
    if metric in second.data.weights:
        first, second = second, first
    if metric in first.data.weights:
        return counterpart(second, first.metric(metric), first) is not None
    if counterpart(second, first.metric(), first):
        return True
    defaults = {first.metric(), second.metric()}
    if SAMPLES in defaults and any(each.unit == "nanoseconds" and each.kind == "spent" for each in defaults):
        return True  # both are of running time, so the user means their sum, and is told if there can be none
    # Both may count samples, but a sample of allocations is not one of time.
    only_one_is_of_memory = (first.metric().unit == "bytes") != (second.metric().unit == "bytes")
    return not only_one_is_of_memory and any(each in second.metrics for each in first.metrics)


def _refuse_one_name_for_two_things(kinds: Sequence[Kind]) -> None:
    """There would be no way to say which of the two is to be shown."""
    seen: dict[str, MergedRun] = {}
    for run in [kind[0] for kind in kinds]:
        name = run.profile.default_metric
        other = seen.setdefault(name, run)
        if other is not run:
            raise ProflsError(
                f"{_described(other)} and {_described(run)} cannot be merged or shown together, "
                f"as they measure different things by the one name {name}"
            )


def _described(run: MergedRun) -> str:
    mode = mode_of(run.files)
    return f"{run.files[0].path.name} ({f'--mode {mode}' if mode else run.profile.metric().unit})"
