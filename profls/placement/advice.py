"""Entries for the setting `paths` that would place a recorded file. Each is tried before it is advised."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from profls.documents.identity import is_notebook
from profls.model.paths import components, shared_ending
from profls.placement.files.evidence import PathEvidence
from profls.placement.files.path_rules import mapped_path
from profls.placement.files.survey import Survey
from profls.placement.places import Unplaced
from profls.system.names import real_path

_FOLDER_TO_FILL_IN = "FOLDER"


class PathSetting(NamedTuple):
    """An entry for the setting `paths`."""

    prefix: str
    folder: str


class Adviser:
    def __init__(self, survey: Survey, chosen: dict[str, Path]) -> None:
        """`chosen` has the file that each recorded path means now."""
        self._survey = survey
        self._chosen = chosen

    def settings_for(self, unplaced: Unplaced, most: int) -> list[PathSetting]:
        """One for each of the first `most` candidates that the recorded functions fit."""
        survey = self._survey
        if unplaced.what not in survey.paths or not survey.files.roots:
            return []
        if unplaced.reason == "no cell" or any(map(is_notebook, unplaced.candidates)):
            return []  # A cell is found by its text, and its path changes with each kernel.
        evidence = PathEvidence(unplaced.what, survey)
        recorded = components(evidence.path.absolute or unplaced.what)
        if unplaced.reason == "missing":
            setting = PathSetting("/".join(recorded[:-1]), _FOLDER_TO_FILL_IN)
            ran_here = evidence.local is not None and survey.files.is_mine(evidence.local)
            return [setting] if setting.prefix and not ran_here and self._is_harmless(setting) else []
        has_start = any(visit.start for visit in evidence.visits)
        settings = []
        for candidate in unplaced.candidates[:most]:
            # The rules have found against a "different" file, so its fit must be more than chance.
            is_likely = unplaced.reason != "different" or evidence.fit(candidate).is_beyond_chance(has_start)
            if is_likely and self._fits(unplaced.what, candidate) and candidate not in self._chosen.values():
                harmless = filter(self._is_harmless, self._settings_leading_to(recorded, candidate))
                settings += list(harmless)[:1]
        return settings

    def _settings_leading_to(self, recorded: list[str], candidate: Path) -> Iterator[PathSetting]:
        """From the one that maps the most to the one that maps this file alone."""
        root = self._survey.files.roots[0]
        local = candidate.relative_to(root).parts if candidate.is_relative_to(root) else candidate.parts
        for shared in range(shared_ending(recorded[1:], local), -1, -1):
            prefix = "/".join(recorded[: len(recorded) - shared]) or "/"
            yield PathSetting(prefix, folder=Path(*local[: len(local) - shared]).as_posix())

    def _is_harmless(self, setting: PathSetting) -> bool:
        """Whether it takes no figures from their file, and gives none to a file that they do not fit."""
        mappings = {setting.prefix: self._survey.files.roots[0] / setting.folder}
        for recorded, path in self._survey.paths.items():
            mapped = mapped_path(recorded, path, mappings)
            if mapped is None:
                continue
            if recorded in self._chosen:
                if real_path(mapped) != self._chosen[recorded]:
                    return False
            elif mapped.is_file() and not self._fits(recorded, real_path(mapped)):
                return False
        return True

    def _fits(self, recorded: str, path: Path) -> bool:
        fit = self._survey.fit(recorded, path)
        return not fit.misfits and fit.known >= fit.unknown
