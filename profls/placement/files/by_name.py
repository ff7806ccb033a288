"""Whether a definition in the workspace can be a function that was recorded without a file."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from profls.documents.definition import Definition
from profls.documents.outline import Outline, package_of
from profls.languages import Language
from profls.languages.java import ANONYMOUS_CLASS
from profls.languages.names import Name
from profls.model import Function, Profile
from profls.placement.files.packages import packages_named_by
from profls.placement.visits import Visit

_SYSTEM_BINARY = re.compile(
    r"^\[(kernel|vdso|vsyscall)|^/(usr/)?lib|^/(system|apex|System)/|[\\/]windows[\\/]"
    r"|(^|[\\/])(vmlinux|libc|libm|ld|libstdc\+\+|libgcc_s|libpthread|libjvm|(lib)?python[\d.]*|node)([.-][\w.-]*)?$",
    re.IGNORECASE,
)


class SearchedFile(NamedTuple):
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


def name_in_source(name: Name) -> Name:
    """A closure may be the body of the function that it is in."""
    if name.kind == "closure" and name.qualifiers and name.simple.startswith("{"):
        return Name(name.qualifiers[-1], name.qualifiers[:-1])
    return name


def describe(function: Function, visit: Visit) -> str:
    """Two functions with one description could mean the same definitions."""
    start = visit.start if function.script else None
    return repr((visit.recorded_name, visit.name, bool(function.binary), start))


def could_mean(function: Function, visit: Visit, definition: Definition, file: SearchedFile) -> bool:
    """Of the recorded function, it may use only what `describe` gives."""
    header = file.outline.header(definition)
    if file.language.is_macro(header) or not file.language.may_be_recorded_as(header, visit.recorded_name):
        return False
    if visit.name.kind == "closure" and not file.language.runs_as_closure(header):
        return False
    if function.script and visit.start and not definition.starts_on(visit.start):
        return False
    name = name_in_source(visit.name)
    if not name.qualifiers:
        return _may_be_unqualified(function, definition, file.language)
    if file.packages and file.packages.isdisjoint(packages_named_by(visit)):
        return False
    return _qualifiers_agree(name.qualifiers, definition, file)


def may_be_in_workspace(function: Function, name: Name, profile: Profile) -> bool:
    if name.kind != "named" or function.address is not None:
        return False
    return not (is_built_in(function, profile) or name.is_standard or is_system(function))


def _may_be_unqualified(function: Function, definition: Definition, language: Language) -> bool:
    """A binary's symbol is spelled in full, so one without qualifiers is that of a global function."""
    if not function.binary:
        return True
    return language.has_bare_symbols and not definition.scope


def is_worth_parsing(visits: Iterable[Visit], path: PurePath, text: str, language: Language) -> bool:
    """False if the file declares a package, and `_qualifiers_agree` must fail for each of these functions."""
    package = package_of(text, language)
    if not package:
        return True
    of_file = language.class_of_file(path, text)

    @cache
    def may_be_scope(qualifier: str) -> bool:
        return qualifier in text or qualifier == of_file or qualifier.isdecimal() or not qualifier.isascii()

    for visit in visits:
        qualifiers = name_in_source(visit.name).qualifiers
        is_of_package = package[-1] in qualifiers and may_be_scope(qualifiers[-1])
        if is_of_package or all(map(may_be_scope, qualifiers)):
            return True
    return False


def _qualifiers_agree(qualifiers: tuple[str, ...], definition: Definition, file: SearchedFile) -> bool:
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
