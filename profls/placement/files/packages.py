"""The packages that a workspace's manifests declare, for languages whose symbols start with their package's name."""

import re
from collections.abc import Iterable
from pathlib import Path

from profls.documents.identity import DocumentId
from profls.documents.store import saved_text
from profls.languages import Language, language_of
from profls.placement.files.index import SourceIndex
from profls.placement.visits import Visit


class DeclaredPackages:
    """Each manifest is read once, when it is first needed."""

    def __init__(self, files: SourceIndex) -> None:
        self._files = files
        self._by_folder: dict[Language, dict[Path, set[str]]] = {}

    def of_file(self, path: Path) -> set[str]:
        """The names under which the file's functions may be recorded. Empty if no manifest says."""
        language = language_of(path)
        if language is None:
            return set()
        by_folder = self._manifests(language)
        for folder in path.parents if by_folder else ():
            if folder in by_folder:
                return by_folder[folder] | language.programs_of(path.relative_to(folder))
        return set()

    def are_all_of_other_packages(self, visits: Iterable[Visit], path: Path) -> bool:
        """Whether the functions name some package, and none that the workspace has. `path` is a file of ours."""
        language = language_of(path)
        if language is None:
            return False
        named = {package for visit in visits for package in packages_named_by(visit)}
        named -= set(language.standard_namespaces)
        return bool(named) and named.isdisjoint(self.of_file(path) | self._all_in(language))

    def _all_in(self, language: Language) -> set[str]:
        return {name for names in self._manifests(language).values() for name in names}

    def _manifests(self, language: Language) -> dict[Path, set[str]]:
        if language not in self._by_folder:
            manifests = self._files.named(language.package_manifest) if language.package_manifest else []
            declared = {path.parent: language.package_names(saved_text(DocumentId(path)) or "") for path in manifests}
            self._by_folder[language] = {folder: names for folder, names in declared.items() if names}
        return self._by_folder[language]


def packages_named_by(visit: Visit) -> set[str]:
    """The first component of each path in the recorded name. That of a trait's method has two: `<a::T as b::U>::f`."""
    return set(re.findall(r"(?<![\w:])(\w+)::", visit.recorded_name))
