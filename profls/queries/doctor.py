"""How much of a recording reached the source, and why the rest did not."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.analysis.aggregator import Keys
from profls.model import NONE
from profls.model.paths import shared_ending
from profls.placement.files.paths import parse_path
from profls.placement.placer import Unplaced
from profls.queries.view import View

_MOST_CHECKED = 30


class Miss(NamedTuple):
    unplaced: Unplaced
    share: float
    """By self weight."""
    passing: float
    """By total weight, where the format gives one."""
    mappings: list[tuple[str, str]]
    """Entries for the `paths` setting, one for each file that it could be."""


@dataclass(frozen=True)
class Diagnosis:
    view: View
    reached: float
    """The share of the weight that has any frame in the workspace."""
    own: float
    dependencies: float
    """The shares of self weight in the workspace, and in other files on this machine."""
    misses: list[Miss]
    changed: list[Path]
    """Among the heaviest files, those that the recording does not fit."""


def diagnose(view: View) -> Diagnosis:
    placer, side = view.recording.placer, view.sides[0]
    own = np.abs(side.aggregator.self_weights(side.measure))
    own[placer.profile.idle_functions[placer.profile.frames.function]] = 0
    whole = own.sum() or 1
    keys = np.full(len(own), NONE)
    for key, frames in enumerate(placer.unplaced.values()):
        keys[frames] = key
    totals = np.nan_to_num(side.aggregator.totals(Keys(keys, len(placer.unplaced)), side.measure))
    misses = [
        Miss(
            unplaced,
            float(own[frames].sum() / whole),
            abs(side.whole.share(total)),
            _mappings(unplaced, placer.files.roots),
        )
        for (unplaced, frames), total in zip(placer.unplaced.items(), totals.tolist(), strict=True)
    ]
    in_workspace = float(own[placer.mine].sum() / whole)
    reached = side.aggregator.totals(Keys(np.where(placer.mine, 0, NONE), 1), side.measure)[0]
    by_file = np.bincount(placer.path_keys + 1, own, len(placer.paths) + 1)[1:]
    heaviest = [placer.paths[key] for key in np.argsort(-by_file) if placer.paths[key] in placer.my_paths]
    return Diagnosis(
        view,
        in_workspace if np.isnan(reached) else abs(side.whole.share(float(reached))),
        in_workspace,
        float(own[~placer.mine & (placer.path_keys != NONE)].sum() / whole),
        sorted(
            (miss for miss in misses if miss.share or miss.passing),
            key=lambda miss: (-miss.share, -miss.passing),
        ),
        [path for path in heaviest[:_MOST_CHECKED] if (spots := placer.spots(path)) and spots.anchors.doubtful],
    )


def _mappings(unplaced: Unplaced, roots: tuple[Path, ...]) -> list[tuple[str, str]]:
    path = parse_path(unplaced.what)
    if path is None or not roots or unplaced.reason not in ("ambiguous", "different", "missing"):
        return []
    recorded = (path.absolute or unplaced.what.replace("\\", "/")).split("/")
    if not unplaced.candidates:
        return [("/".join(recorded[:-1]), "FOLDER")] if len(recorded) > 1 and unplaced.reason == "missing" else []
    found = []
    for candidate in unplaced.candidates[:4]:
        local = candidate.relative_to(roots[0]).parts if candidate.is_relative_to(roots[0]) else candidate.parts
        shared = shared_ending(recorded[1:], local)
        if candidate.name == recorded[-1]:
            found.append(
                (
                    "/".join(recorded[: len(recorded) - shared]) or "/",
                    Path(*local[: len(local) - shared]).as_posix(),
                )
            )
    return found
