"""Which profiles were found, how much of each recording reached the source, and why the rest did not."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Keys
from profls.model import NONE, Floats
from profls.model.arrays import sum_by
from profls.model.paths import components, shared_ending
from profls.placement.files.paths import parse_path
from profls.placement.places import Reason as Reason
from profls.placement.places import Unplaced
from profls.queries.context import Context
from profls.queries.overview import ProfileFile, problem, profile_files
from profls.queries.replies import Heading
from profls.queries.views.view import View
from profls.system.cancellation import check_cancelled

MOST_CANDIDATES = 4
_MOST_FILES_CHECKED = 30


class PathSetting(NamedTuple):
    """An entry for the setting `paths`."""

    prefix: str
    folder: str


class Miss(Struct, frozen=True, kw_only=True):
    """Frames that reached no file."""

    what: str
    """A recorded path, a binary or a function's name."""
    reason: Reason
    candidates: tuple[Path, ...]
    self_share: float
    total_share: float
    """0 where the format gives no total."""
    settings: list[PathSetting]
    """One for each file that it could be."""


class Diagnosis(Struct, frozen=True, kw_only=True):
    heading: Heading
    reached: float
    """The share of the weight that has any frame in the workspace."""
    in_workspace: float
    in_other_files: float
    """The shares of self weight in the workspace, and in other files on this machine."""
    misses: list[Miss]
    changed: list[Path]
    """Among the heaviest files, those that the recording does not fit."""


class Checkup(Struct, frozen=True, kw_only=True):
    roots: tuple[Path, ...]
    problem: str | None
    files: list[ProfileFile]
    diagnoses: list[Diagnosis]
    """One for each recording that is shown, the active one first."""


def doctor(context: Context) -> Checkup:
    return Checkup(
        roots=context.snapshot.roots,
        problem=problem(context),
        files=profile_files(context),
        diagnoses=[_diagnose(context.view(number)) for number in range(len(context.snapshot.recordings))],
    )


def _diagnose(view: View) -> Diagnosis:
    placer = view.recording.placer
    side = view.current
    is_idle = side.profile.idle_functions[side.profile.frames.function]
    own = np.where(is_idle, 0, np.abs(side.self_weights))
    self_shares = own / (own.sum() or 1)

    in_workspace = float(self_shares[placer.mine].sum())
    passing = side.aggregator.totals(Keys(np.where(placer.mine, 0, NONE), size=1), side.measure).item()
    return Diagnosis(
        heading=view.heading,
        reached=in_workspace if np.isnan(passing) else abs(side.whole.share(passing)),
        in_workspace=in_workspace,
        in_other_files=float(self_shares[~placer.mine & (placer.document_keys != NONE)].sum()),
        misses=_misses(view, own),
        changed=_changed_files(view, own),
    )


def _misses(view: View, own: Floats) -> list[Miss]:
    placer = view.recording.placer
    side = view.current
    all_weight = own.sum() or 1
    keys = np.full(len(own), NONE)
    for key, frames in enumerate(placer.unplaced.values()):
        keys[frames] = key
    totals = np.nan_to_num(side.aggregator.totals(Keys(keys, len(placer.unplaced)), side.measure))
    misses = []
    for key, (unplaced, frames) in enumerate(placer.unplaced.items()):
        check_cancelled()
        miss = Miss(
            what=unplaced.what,
            reason=unplaced.reason,
            candidates=unplaced.candidates,
            self_share=float(own[frames].sum() / all_weight),
            total_share=abs(side.whole.share(totals.item(key))),
            settings=_settings_for(unplaced, placer.files.roots),
        )
        if miss.self_share or miss.total_share:
            misses.append(miss)
    return sorted(misses, key=lambda miss: (-miss.self_share, -miss.total_share))


def _changed_files(view: View, own: Floats) -> list[Path]:
    placer = view.recording.placer
    by_document = sum_by(placer.document_keys, own, len(placer.documents))
    mine = set(placer.my_documents)
    heaviest = [placer.documents[key] for key in np.argsort(-by_document) if placer.documents[key] in mine]
    changed = []
    for document in heaviest[:_MOST_FILES_CHECKED]:
        check_cancelled()
        placement = placer.placement(document)
        if placement and placement.is_doubtful:
            changed.append(document.path)
    return changed


def _settings_for(unplaced: Unplaced, roots: Sequence[Path]) -> list[PathSetting]:
    path = parse_path(unplaced.what)
    if path is None or not roots or unplaced.reason not in ("ambiguous", "different", "missing"):
        return []
    recorded = components(path.absolute or unplaced.what)
    if not unplaced.candidates:
        has_folder = len(recorded) > 1
        return [PathSetting("/".join(recorded[:-1]), "FOLDER")] if has_folder and unplaced.reason == "missing" else []
    settings = []
    for candidate in unplaced.candidates[:MOST_CANDIDATES]:
        if candidate.name != recorded[-1]:
            continue
        local = candidate.relative_to(roots[0]).parts if candidate.is_relative_to(roots[0]) else candidate.parts
        shared = shared_ending(recorded[1:], local)
        prefix = "/".join(recorded[: len(recorded) - shared]) or "/"
        settings.append(PathSetting(prefix, folder=Path(*local[: len(local) - shared]).as_posix()))
    return settings
