"""Searches the workspace for the definitions of functions that were recorded without a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, groupby
from pathlib import Path, PurePath
from typing import NamedTuple

from profls.documents.definition import Definition
from profls.documents.outline import Outline
from profls.documents.unreadable import UNREADABLE, could_be
from profls.languages import Language, language_of
from profls.languages.java import ANONYMOUS_CLASS
from profls.languages.names import Name
from profls.model import Function, Profile
from profls.placement.files.packages import packages_named_by
from profls.placement.files.survey import Survey
from profls.placement.visits import Visit

_SYSTEM_BINARY = re.compile(
    r"^\[(kernel|vdso|vsyscall)|^/(usr/)?lib|^/(system|apex|System)/|[\\/]windows[\\/]"
    r"|(^|[\\/])(vmlinux|libc|libm|ld|libstdc\+\+|libgcc_s|libpthread|libjvm|(lib)?python[\d.]*|node)([.-][\w.-]*)?$",
    re.IGNORECASE,
)
_MOST_CHARACTERS_SEARCHED = 64 << 20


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


def find_by_name(profile: Profile, visits: Mapping[int, Visit], survey: Survey) -> dict[int, list[Path]]:
    """For each function, a path for every definition that its name could mean. Both are by the function's index."""
    wanted: dict[str, list[int]] = defaultdict(list)
    for index, visit in visits.items():
        name = _name_in_source(visit.name)
        if _may_be_in_workspace(profile.functions[index], name, profile):
            wanted[name.simple].append(index)
    if not wanted:
        return {}

    @cache
    def wanted_in(language: Language) -> dict[str, list[int]]:
        """By the names that their definitions may have."""
        by_name: dict[str, list[int]] = defaultdict(list)
        for name, indices in wanted.items():
            for spelling in {name, language.undecorated(name)}:
                by_name[spelling] += indices
        return by_name

    not_ascii = [name for name in wanted if not name.isascii()]
    found = defaultdict(list)
    characters_searched = 0
    for path in survey.files:
        language = language_of(path)
        if language is None:
            continue
        content = survey.text(path) or ""
        characters_searched += len(content)
        if characters_searched > _MOST_CHARACTERS_SEARCHED:
            return {}  # The other files may hold a second definition of any name.
        maybe_unreadable = not_ascii if UNREADABLE in content else []
        words = re.findall(language.word_pattern, content)
        if not maybe_unreadable and wanted_in(language).keys().isdisjoint(words):
            continue
        file = _SearchedFile(
            path=PurePath(*survey.files.relative(path) or path.parts),
            outline=Outline(content, language),
            language=language,
            packages=survey.packages.of_file(path),
        )
        for definition in file.outline.definitions:
            names = {definition.name, *(name for name in maybe_unreadable if could_be(definition.name, name))}
            for index in chain.from_iterable(wanted_in(language).get(name, ()) for name in names):
                if _could_mean(profile.functions[index], visits[index], definition, file):
                    found[index].append(path)
    return _in_files_like_their_script(profile, found, sought=chain.from_iterable(wanted.values()))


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
