"""The rules that decide which file a recorded path means. `PATH_RULES`, at the end, gives their order.

Where they cannot be sure, they say why and choose no file.
"""

import os
from collections import defaultdict
from pathlib import Path

from profls.languages import LANGUAGES
from profls.placement.files.evidence import NO_FILE, PathEvidence
from profls.placement.files.namesake_rules import is_plausible
from profls.placement.files.resolution import Resolution
from profls.placement.files.survey import Namesake, real_path


def mapped_by_setting(evidence: PathEvidence) -> Resolution | None:
    """The longest prefix in the `paths` setting leads to the file."""
    mappings = evidence.survey.files.mappings
    spellings = [evidence.recorded.replace("\\", "/")]
    if evidence.path.absolute:
        spellings.append(evidence.path.absolute)
    for prefix in sorted(mappings, key=len, reverse=True):
        start = prefix.replace("\\", "/").rstrip("/")
        for spelling in spellings:
            if spelling == start or spelling.startswith(f"{start}/"):
                return _if_it_exists(mappings[prefix] / spelling[len(start) + 1 :])
    return None


def not_a_file(evidence: PathEvidence) -> Resolution | None:
    return Resolution(reason="built in") if evidence.path is NO_FILE else None


def ran_in_workspace(evidence: PathEvidence) -> Resolution | None:
    """The path is a file of the workspace, before or after following links."""
    if evidence.original is None or evidence.local is None:
        return None
    files = evidence.survey.files
    if files.is_mine(evidence.original) or files.is_mine(evidence.local):
        return Resolution(evidence.original, ran_here=True)
    return None


def deleted_from_workspace(evidence: PathEvidence) -> Resolution | None:
    """The file ran in this workspace and is gone, so no namesake can be it."""
    if evidence.local and evidence.original is None and evidence.survey.files.is_mine(evidence.local):
        return Resolution(reason="missing")
    return None


def in_declared_module(evidence: PathEvidence) -> Resolution | None:
    """The path starts with the name of a module that the workspace declares, as in a go.mod."""
    path = evidence.path
    if path.absolute or path.in_library:
        return None
    for language in LANGUAGES:
        if not language.import_paths or not path.parts[-1].endswith(language.import_paths.suffixes):
            continue
        for module in evidence.survey.files.modules(language.import_paths):
            if path.parts[: len(module.name)] == module.name:
                return _if_it_exists(module.folder.joinpath(*path.parts[len(module.name) :]))
    return None


def best_namesake(evidence: PathEvidence) -> Resolution | None:
    """The plausible namesake whose folders agree best. Between equals the text decides, and a tie chooses none."""
    for equals in _ranked(evidence):
        plausible = [namesake.path for namesake in equals if is_plausible(evidence, namesake)]
        if len(plausible) > 1:
            plausible = _best_fitting(evidence, plausible)
        if len(plausible) > 1:
            return Resolution(evidence.original, reason="ambiguous", candidates=tuple(plausible))
        if plausible:
            return Resolution(plausible[0], original=evidence.original)
    return None


def outside_workspace(evidence: PathEvidence) -> Resolution | None:
    """The file that ran is on this machine, and the workspace has no copy of it."""
    return Resolution(evidence.original) if evidence.original else None


def installed_dependency(evidence: PathEvidence) -> Resolution | None:
    """The library is installed on this machine too, and defines every recorded function."""
    if evidence.in_library is None:
        return None
    for dependency in evidence.survey.files.dependencies(evidence.in_library):
        if os.path.isfile(dependency) and not evidence.fit(dependency).unknown:
            return Resolution(real_path(dependency))
    return None


def library_not_here(evidence: PathEvidence) -> Resolution | None:
    return Resolution(reason="library") if evidence.in_library else None


def only_different_files(evidence: PathEvidence) -> Resolution | None:
    """The workspace has namesakes, but none is plausible."""
    if not evidence.namesakes:
        return None
    return Resolution(reason="different", candidates=tuple(namesake.path for namesake in evidence.namesakes))


def no_such_file(evidence: PathEvidence) -> Resolution:
    return Resolution(reason="missing")


def _if_it_exists(path: Path) -> Resolution:
    return Resolution(real_path(path)) if os.path.isfile(path) else Resolution(reason="missing")


def _ranked(evidence: PathEvidence) -> list[list[Namesake]]:
    """The namesakes in groups whose paths agree equally well, the best group first."""
    # Many producers keep only a file's name. For such a path, the file at the root is no likelier than the others.
    has_folders = len(evidence.path.parts) > 1
    groups = defaultdict(list)
    for namesake in evidence.namesakes:
        agrees_up_to_root = has_folders and namesake.root is not None
        groups[namesake.depth, agrees_up_to_root].append(namesake)
    return list(groups.values())


def _best_fitting(evidence: PathEvidence, paths: list[Path]) -> list[Path]:
    """The files that define the most recorded names; and of those, the ones in which the most functions fit."""
    fits = {path: evidence.fit(path) for path in paths}
    most_known = max(fit.known for fit in fits.values())
    margins = {path: fit.fits - fit.misfits for path, fit in fits.items() if fit.known == most_known}
    best_margin = max(margins.values())
    return [path for path, margin in margins.items() if margin == best_margin]


PATH_RULES = (
    mapped_by_setting,
    not_a_file,
    ran_in_workspace,
    deleted_from_workspace,
    in_declared_module,
    best_namesake,
    outside_workspace,
    installed_dependency,
    library_not_here,
    only_different_files,
    no_such_file,
)
