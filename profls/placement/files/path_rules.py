"""The rules that decide which file a recorded path means. `PATH_RULES`, at the end, gives their order.

Where they cannot be sure, they say why and choose no file.
"""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from profls.languages.java import top_level_class
from profls.placement.files.evidence import NO_FILE, PathEvidence
from profls.placement.files.namesake_rules import is_plausible
from profls.placement.files.packages import packages_named_by
from profls.placement.files.paths import RecordedPath
from profls.placement.files.resolution import Resolution
from profls.placement.files.survey import Namesake, Survey
from profls.placement.visits import Visit
from profls.system.names import real_path

# Nix builds every package in /build/source, or in /tmp/nix-build-NAME/source.
_BUILD_FOLDERS = frozenset({"build", "source"})
_DEPTH_OF_BUILD_FOLDER = 4


def mapped_by_setting(evidence: PathEvidence) -> Resolution | None:
    """The longest prefix in the `paths` setting leads to the file."""
    path = mapped_path(evidence.recorded, evidence.path, evidence.survey.files.mappings)
    return _if_it_exists(path) if path else None


def mapped_path(recorded: str, path: RecordedPath, mappings: Mapping[str, Path]) -> Path | None:
    spellings = [recorded.replace("\\", "/")]
    if path.absolute:
        spellings.append(path.absolute)
    for prefix in sorted(mappings, key=len, reverse=True):
        start = prefix.replace("\\", "/").rstrip("/")
        for spelling in spellings:
            if spelling == start or spelling.startswith(f"{start}/"):
                return mappings[prefix] / spelling[len(start) + 1 :]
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


def doubled_by_bazel(evidence: PathEvidence) -> Resolution | None:
    """Bazel records a Go file as its package's import path, followed by the file's whole path in the repository."""
    if not evidence.in_modules or os.path.isfile(evidence.in_modules[0]):
        return None
    doubled = evidence.in_modules[0]
    for package_folder in doubled.parents:
        path = package_folder / doubled.name
        in_repository = doubled.relative_to(package_folder).parts
        if path.parts[-len(in_repository) :] == in_repository and os.path.isfile(path):
            return Resolution(real_path(path))
    return None


def in_declared_module(evidence: PathEvidence) -> Resolution | None:
    """The path starts with the name of a module that the workspace declares, as in a go.mod."""
    return _if_it_exists(evidence.in_modules[0]) if evidence.in_modules else None


def told_apart_by_package(evidence: PathEvidence) -> Resolution | None:
    """The path fits files of several crates equally, as when each was built alone in one folder. The names tell."""
    equals = [each.path for each in evidence.namesakes if each.depth == evidence.namesakes[0].depth]
    if len(equals) <= 1 or evidence.in_library is not None:
        return None
    survey = evidence.survey
    packages = {path: survey.packages.of_file(path) for path in equals}
    split = defaultdict(list)
    for visit in evidence.visits:
        named = packages_named_by(visit)
        homes = [path for path in equals if packages[path] & named and survey.defines(path, visit)]
        if len(homes) == 1:
            split[homes[0]].append(visit)
    if len(split) <= 1:
        return None
    return Resolution(split=split, reason="ambiguous", candidates=tuple(split))


def shared_with_dependency(evidence: PathEvidence) -> Resolution | None:
    """Each crate was built in the same nameless folder, so a dependency's functions have the path of our file."""
    survey = evidence.survey
    top_folders = evidence.path.parts[:_DEPTH_OF_BUILD_FOLDER]
    is_nameless = not evidence.path.absolute or not _BUILD_FOLDERS.isdisjoint(top_folders)
    if not is_nameless or not any(survey.packages.of_file(each.path) for each in evidence.namesakes):
        return None
    best = best_namesake(evidence)
    if best is None or best.path is None:
        return None
    ours = [visit for visit in evidence.visits if not _is_of_dependency(visit, best.path, survey)]
    if len(ours) == len(evidence.visits):
        return None
    return Resolution(split={best.path: ours} if ours else {}, reason="different", candidates=(best.path,))


def _is_of_dependency(visit: Visit, path: Path, survey: Survey) -> bool:
    """A dependency's function can have our lines too: it then has its own file as well, or they are a closure's."""
    if visit.elsewhere or not survey.packages.are_all_of_other_packages([visit], path):
        return False
    return not all(survey.has_closure_at(path, line) for line in visit.lines.values())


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


def declares_class(evidence: PathEvidence) -> Resolution | None:
    """The JVM records a class in the place of a file, and one file of the class's package declares it."""
    is_class = "." not in evidence.recorded or evidence.recorded.endswith(".class")
    qualified_class = top_level_class(evidence.recorded) if is_class else None
    paths = evidence.survey.classes.files_of(qualified_class) if qualified_class else []
    if len(paths) > 1:
        return Resolution(reason="ambiguous", candidates=tuple(paths))
    return Resolution(real_path(paths[0])) if paths else None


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
    """Of the files in a named crate, those that define the most names; and of those, where most functions fit."""
    named = {package for visit in evidence.visits for package in packages_named_by(visit)}
    paths = [path for path in paths if evidence.survey.packages.of_file(path) & named] or paths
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
    doubled_by_bazel,
    in_declared_module,
    told_apart_by_package,
    shared_with_dependency,
    best_namesake,
    declares_class,
    outside_workspace,
    installed_dependency,
    library_not_here,
    only_different_files,
    no_such_file,
)
