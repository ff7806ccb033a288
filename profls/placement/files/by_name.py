"""Searches the workspace for the definitions of functions that were recorded without a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from profls.documents.definition import Definition
from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.documents.store import saved_text
from profls.documents.unreadable import could_be
from profls.languages import LANGUAGES, Language, language_of
from profls.languages.java import ANONYMOUS_CLASS
from profls.languages.names import Name
from profls.model import Function, Profile
from profls.placement.files import words
from profls.placement.files.packages import packages_named_by
from profls.placement.files.survey import Survey
from profls.placement.visits import Visit
from profls.system.cancellation import check_cancelled

_SYSTEM_BINARY = re.compile(
    r"^\[(kernel|vdso|vsyscall)|^/(usr/)?lib|^/(system|apex|System)/|[\\/]windows[\\/]"
    r"|(^|[\\/])(vmlinux|libc|libm|ld|libstdc\+\+|libgcc_s|libpthread|libjvm|(lib)?python[\d.]*|node)([.-][\w.-]*)?$",
    re.IGNORECASE,
)
_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
_MOST_DEFINITIONS = 100
"""A name with so many gets no figures, so no more files are parsed for its sake."""
_MOST_NEW_FILES_READ = 200


class _SearchedFile(NamedTuple):
    path: PurePath
    """From the workspace's folder."""
    outline: Outline
    language: Language
    packages: set[str]
    """The crates that it may be part of, if a manifest says."""


def is_system(function: Function) -> bool:
    """Whether the function is in the kernel, a system library or a language's runtime."""
    return bool(function.binary and _SYSTEM_BINARY.search(function.binary))


def is_built_in(function: Function, profile: Profile) -> bool:
    """Where a program's functions have files, one without is the runtime's: V8's `map` is not the workspace's."""
    if function.binary or function.module or function.script:
        return False
    return profile.has_scripts or profile.traits.functions_have_files


class NameSearch:
    """One recording's search. Afterwards it can tell whether a file that has come or gone would change the result."""

    def __init__(self, profile: Profile, visits: Mapping[int, Visit]) -> None:
        """`visits` are those of the functions to look for, by the function's index."""
        self._profile = profile
        self._visits = visits
        self._wanted: dict[str, list[int]] = defaultdict(list)
        for index, visit in visits.items():
            name = _name_in_source(visit.name)
            if _may_be_in_workspace(profile.functions[index], name, profile):
                self._wanted[name.simple].append(index)
        self._not_ascii = [name for name in self._wanted if not name.isascii()]
        self._spellings: dict[Language, dict[str, list[int]]] = {}
        self._seekers: dict[words.Key, set[int]] = defaultdict(set)
        """By key, the functions that a file with that key may define."""
        for simple, indices in self._wanted.items():
            for spelling in {simple, *(language.undecorated(simple) for language in LANGUAGES)}:
                self._seekers[words.key_of(spelling)].update(indices)
        self._found: dict[int, list[Path]] = defaultdict(list)

    def find(self, survey: Survey, kept: Collection[Path]) -> dict[int, list[Path]]:
        """For each function, a path for every definition that its name could mean.

        `kept` are the files whose text is known from the time of the recording, and may be another on disk.
        """
        if not self._wanted:
            return {}
        sources = survey.files.spelled_with_suffixes(_SUFFIXES)
        with_kept_text = set(map(str, kept)).intersection(sources)
        for path in sorted(with_kept_text):
            check_cancelled()
            text = survey.text(Path(path)) or ""
            if words.may_define(text, self._seekers):
                self._look_in(Path(path), text, survey)

        def examine(spelled: str, keys: set[words.Key]) -> list[str] | None:
            is_of_use = any(self._is_still_sought(index) for key in keys for index in self._seekers[key])
            if spelled in with_kept_text or not is_of_use:
                return None
            path = Path(spelled)
            outline = self._look_in(path, saved_text(DocumentId(path)) or "", survey)
            return [each.name for each in outline.definitions] if outline.language and outline.text else None

        words.search(survey.files.roots, sources, self._seekers.keys(), examine)
        found = {index: sorted(paths) for index, paths in self._found.items()}
        return _in_files_like_their_script(self._profile, found, sought=chain.from_iterable(self._wanted.values()))

    def depends_on(self, come_or_gone: Collection[str]) -> bool:
        """It reads the new files, if they are few."""
        if not self._wanted:
            return False
        if len(come_or_gone) > _MOST_NEW_FILES_READ:
            return True
        defining = {str(path) for paths in self._found.values() for path in paths}
        if not defining.isdisjoint(come_or_gone):
            return True
        texts = (saved_text(DocumentId(Path(path))) or "" for path in come_or_gone)
        return any(words.may_define(text, self._seekers) for text in texts)

    def _is_still_sought(self, index: int) -> bool:
        """Those of a script are told apart later, by the other functions in each file."""
        return len(self._found.get(index, ())) < _MOST_DEFINITIONS or bool(self._profile.functions[index].script)

    def _look_in(self, path: Path, text: str, survey: Survey) -> Outline:
        language = language_of(path)
        outline = Outline(text, language)
        if language is None:
            return outline
        file = _SearchedFile(
            path=PurePath(*survey.files.relative(path) or path.parts),
            outline=outline,
            language=language,
            packages=survey.packages.of_file(path),
        )
        wanted = self._wanted_in(language)
        maybe_unreadable = self._not_ascii if outline.has_unreadable else []
        for definition in outline.definitions:
            names = {definition.name, *(name for name in maybe_unreadable if could_be(definition.name, name))}
            for index in chain.from_iterable(wanted.get(name, ()) for name in names):
                if _could_mean(self._profile.functions[index], self._visits[index], definition, file):
                    self._found[index].append(path)
        return outline

    def _wanted_in(self, language: Language) -> dict[str, list[int]]:
        """By the names that their definitions may have."""
        if language not in self._spellings:
            by_name: dict[str, list[int]] = defaultdict(list)
            for name, indices in self._wanted.items():
                for spelling in {name, language.undecorated(name)}:
                    by_name[spelling] += indices
            self._spellings[language] = by_name
        return self._spellings[language]


def _in_files_like_their_script(
    profile: Profile, found: dict[int, list[Path]], sought: Iterable[int]
) -> dict[int, list[Path]]:
    """The functions of one script are in one file. So a file that lacks half of them is another file."""
    by_script = defaultdict(list)
    for index in sought:
        if script := profile.functions[index].script:
            by_script[script].append(index)
    for indices in by_script.values():
        defined = Counter(path for index in indices for path in set(found.get(index, ())))
        for index in indices:
            found[index] = [path for path in found.get(index, ()) if 2 * defined[path] > len(indices)]
    return found


def _name_in_source(name: Name) -> Name:
    """A closure may be the body of the function that it is in."""
    if name.kind == "closure" and name.qualifiers and name.simple.startswith("{"):
        return Name(name.qualifiers[-1], name.qualifiers[:-1])
    return name


def _could_mean(function: Function, visit: Visit, definition: Definition, file: _SearchedFile) -> bool:
    header = file.outline.header(definition)
    if file.language.is_macro(header) or not file.language.may_be_recorded_as(header, visit.recorded_name):
        return False
    if visit.name.kind == "closure" and not file.language.runs_as_closure(header):
        return False
    if function.script and visit.start and not definition.starts_on(visit.start):
        return False
    name = _name_in_source(visit.name)
    if not name.qualifiers:
        return _may_be_unqualified(function, definition, file.language)
    if file.packages and file.packages.isdisjoint(packages_named_by(visit)):
        return False
    return _qualifiers_agree(name.qualifiers, definition, file)


def _may_be_in_workspace(function: Function, name: Name, profile: Profile) -> bool:
    if name.kind != "named" or function.address is not None:
        return False
    return not (is_built_in(function, profile) or name.is_standard or is_system(function))


def _may_be_unqualified(function: Function, definition: Definition, language: Language) -> bool:
    """A binary's symbol is spelled in full, so one without qualifiers is that of a global function."""
    if not function.binary:
        return True
    return language.has_bare_symbols and not definition.scope


def _qualifiers_agree(qualifiers: tuple[str, ...], definition: Definition, file: _SearchedFile) -> bool:
    """The inner qualifiers must be the definition's scopes, and the outer ones must name its package or file."""
    scope = definition.scope
    if ANONYMOUS_CLASS in scope:
        # The JVM numbers such a class within the class around it, and leaves out the method that it stands in.
        scope = tuple(name for name, _ in groupby(scope) if file.outline.has_scope(name))
        qualifiers = tuple(ANONYMOUS_CLASS if name.isdecimal() else name for name in qualifiers)
    elif not scope and (of_file := file.language.class_of_file(file.path, file.outline.text)):
        scope = (of_file,)
    inner_count = min(len(qualifiers), len(scope))
    if inner_count and qualifiers[-inner_count:] != scope[-inner_count:]:
        return False
    outer = qualifiers[: len(qualifiers) - inner_count]
    if not outer:
        return True
    if package := file.outline.package:
        return list(outer[-len(package) :]) == package
    return file.language.is_module_named(outer, file.path, file.outline.text)
