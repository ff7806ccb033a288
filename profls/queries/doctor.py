"""Which profiles were found, how much of each recording reached the source, and why the rest did not."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.aggregator import Keys
from profls.analysis.reach import share_through
from profls.model import NONE, Floats
from profls.model.arrays import sum_by
from profls.placement.places import Reason as Reason
from profls.queries.context import Context
from profls.queries.overview import ProfileFile, problem, profile_files
from profls.queries.replies import Heading
from profls.queries.views.view import View
from profls.system.cancellation import check_cancelled
from profls.workspace.snapshot import Handicap, Snapshot

if TYPE_CHECKING:
    from profls.placement.advice import PathSetting

MOST_CANDIDATES = 4
_MOST_FILES_CHECKED = 30
_LEAST_SHARE_WORTH_A_SETTING = 0.005


class Miss(Struct, frozen=True, kw_only=True):
    """Frames that reached no file."""

    what: str
    """A recorded path, a binary or a function's name."""
    reason: Reason
    candidates: tuple[Path, ...]
    self_share: float
    total_share: float
    """0 where the format gives no total."""
    settings: list["PathSetting"]
    """One for each file that it could be, and that its functions fit."""


MisfitCause: TypeAlias = Literal["changed", "unchanged", "compiled in memory"]


class Misfit(NamedTuple):
    """A file that the recording does not fit."""

    path: Path
    cause: MisfitCause


class Diagnosis(Struct, frozen=True, kw_only=True):
    heading: Heading
    reached: float
    """The share of the weight that has any frame in the workspace."""
    in_workspace: float
    in_other_files: float
    """The shares of self weight in the workspace, and in other files on this machine."""
    misses: list[Miss]
    misfits: list[Misfit]
    """Among the heaviest files."""


WhyNotShown: TypeAlias = Handicap | Literal["unreadable", "baseline", "not pinned", "older"]


class BrokenMapping(NamedTuple):
    """An entry of the setting `paths` that leads to nothing on this machine."""

    prefix: str
    folder: Path


class Checkup(Struct, frozen=True, kw_only=True):
    roots: tuple[Path, ...]
    problem: str | None
    settings_problems: tuple[str, ...]
    broken_mappings: list[BrokenMapping]
    files: list[ProfileFile]
    why_not_shown: dict[Path, WhyNotShown]
    diagnoses: list[Diagnosis]
    """One for each recording that is shown, the active one first."""


def doctor(context: Context) -> Checkup:
    snapshot = context.snapshot
    mappings = [BrokenMapping(prefix, Path(folder)) for prefix, folder in snapshot.settings.paths.items()]
    return Checkup(
        roots=snapshot.roots,
        problem=problem(context),
        settings_problems=snapshot.settings_problems,
        broken_mappings=[mapping for mapping in mappings if not os.path.exists(mapping.folder)],
        why_not_shown=_why_not_shown(snapshot),
        files=profile_files(context),
        diagnoses=[_diagnose(context.view(number)) for number in range(len(snapshot.recordings))],
    )


def _why_not_shown(snapshot: Snapshot) -> dict[Path, WhyNotShown]:
    shown = {file.path for recording in snapshot.recordings for file in recording.files}
    baselines = [*snapshot.baselines.values(), snapshot.chosen_baseline]
    compared = {file.path for baseline in baselines if baseline for file in baseline.files}
    reasons: dict[Path, WhyNotShown] = {}
    for file in snapshot.files:
        if file.path in shown:
            continue
        if file.error:
            reasons[file.path] = "unreadable"
        elif file.path in compared:
            reasons[file.path] = "baseline"
        elif snapshot.pins.profiles and file.handicap in (None, "committed"):
            reasons[file.path] = "not pinned"
        else:
            reasons[file.path] = file.handicap or "older"
    return reasons


def _diagnose(view: View) -> Diagnosis:
    placer = view.recording.placer
    side = view.current
    is_idle = side.profile.idle_functions[side.profile.frames.function]
    own = np.where(is_idle, 0, np.abs(side.self_weights))
    self_shares = own / (own.sum() or 1)

    in_workspace = float(self_shares[placer.mine].sum())
    return Diagnosis(
        heading=view.heading,
        reached=share_through(side.aggregator, placer.mine, side.measure),
        in_workspace=in_workspace,
        in_other_files=float(self_shares[~placer.mine & (placer.document_keys != NONE)].sum()),
        misses=_misses(view, own),
        misfits=_misfits(view, own),
    )


def _misses(view: View, own: Floats) -> list[Miss]:
    placer = view.recording.placer
    side = view.current
    all_weight = own.sum() or 1
    keys = np.full(len(own), NONE)
    for key, frames in enumerate(placer.unplaced.values()):
        keys[frames] = key
    totals = np.nan_to_num(side.aggregator.totals(Keys(keys, len(placer.unplaced)), side.measure))
    adviser = cache(placer.adviser)  # it surveys every file, and most recordings need no advice
    misses = []
    for key, (unplaced, frames) in enumerate(placer.unplaced.items()):
        check_cancelled()
        miss = Miss(
            what=unplaced.what,
            reason=unplaced.reason,
            candidates=unplaced.candidates,
            self_share=float(own[frames].sum() / all_weight),
            total_share=abs(side.whole.share(totals.item(key))),
            settings=[],
        )
        if max(miss.self_share, miss.total_share) >= _LEAST_SHARE_WORTH_A_SETTING:
            miss = replace(miss, settings=adviser().settings_for(unplaced, MOST_CANDIDATES))
        if miss.self_share or miss.total_share:
            misses.append(miss)
    return sorted(misses, key=lambda miss: (-miss.self_share, -miss.total_share))


def _misfits(view: View, own: Floats) -> list[Misfit]:
    placer = view.recording.placer
    by_document = sum_by(placer.document_keys, own, len(placer.documents))
    mine = set(placer.my_documents)
    heaviest = [placer.documents[key] for key in np.argsort(-by_document) if placer.documents[key] in mine]
    misfits = []
    for document in heaviest[:_MOST_FILES_CHECKED]:
        check_cancelled()
        placement = placer.placement(document)
        if placement and placement.generated:
            misfits.append(Misfit(document.path, "compiled in memory"))
        elif placement and placement.is_doubtful:
            misfits.append(Misfit(document.path, "unchanged" if placer.ran_as_it_is(document) else "changed"))
    return misfits
