"""Searches the workspace for the definitions of functions that were recorded without a file."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path

from profls.documents.definitions import Definition
from profls.documents.outline import Outline
from profls.documents.unreadable import UNREADABLE, could_be
from profls.languages import Language, language_of
from profls.languages.names import Name
from profls.model import Function, Profile
from profls.placement.files.index import SourceIndex
from profls.placement.visits import Visit

_SYSTEM_BINARY = re.compile(
    r"^\[(kernel|vdso|vsyscall)|^/(usr/)?lib|^/(system|apex|System)/|[\\/]windows[\\/]"
    r"|(^|/)(vmlinux|libc|libm|ld|libstdc\+\+|libgcc_s|libpthread|libjvm|(lib)?python[\d.]*|node)([.-][\w.-]*)?$",
    re.IGNORECASE,
)
_MOST_CHARACTERS_SEARCHED = 64 << 20


def is_system(function: Function) -> bool:
    """Whether the function is in the kernel, a system library or a language's runtime."""
    return bool(function.binary and _SYSTEM_BINARY.search(function.binary))


def is_built_in(function: Function, profile: Profile) -> bool:
    """Where a program's functions have files, one without is the runtime's: V8's `map` is not the workspace's."""
    if function.binary or function.module:
        return False
    return profile.has_scripts or profile.traits.functions_have_files


def find_by_name(
    profile: Profile, visits: Mapping[int, Visit], files: SourceIndex, text: Callable[[Path], str | None]
) -> dict[int, list[Path]]:
    """For each function, a path for every definition that its name could mean. Both are by the function's index."""
    wanted: dict[str, list[int]] = defaultdict(list)
    for index, visit in visits.items():
        if _may_be_in_workspace(profile.functions[index], visit.name, profile):
            wanted[visit.name.simple].append(index)
    if not wanted:
        return {}

    not_ascii = [name for name in wanted if not name.isascii()]
    found = defaultdict(list)
    characters_searched = 0
    for path in files:
        language = language_of(path)
        if language is None:
            continue
        content = text(path) or ""
        characters_searched += len(content)
        if characters_searched > _MOST_CHARACTERS_SEARCHED:
            return {}  # The other files may hold a second definition of any name.
        maybe_unreadable = not_ascii if UNREADABLE in content else []
        if not maybe_unreadable and wanted.keys().isdisjoint(re.findall(r"\w+", content)):
            continue
        outline = Outline(content, language)
        for definition in outline.definitions:
            names = {definition.name, *(name for name in maybe_unreadable if could_be(definition.name, name))}
            for index in chain.from_iterable(wanted.get(name, ()) for name in names):
                name = visits[index].name
                if name.qualifiers:
                    agrees = _qualifiers_agree(name.qualifiers, definition, outline, language, path)
                else:
                    agrees = _may_be_unqualified(profile.functions[index], definition, language)
                if agrees:
                    found[index].append(path)
    return found


def _may_be_in_workspace(function: Function, name: Name, profile: Profile) -> bool:
    if name.kind != "named" or function.address is not None:
        return False
    return not (is_built_in(function, profile) or name.is_standard or is_system(function))


def _may_be_unqualified(function: Function, definition: Definition, language: Language) -> bool:
    """A binary's symbol is spelled in full, so one without qualifiers is that of a global function."""
    if not function.binary:
        return True
    return language.has_bare_symbols and not definition.scope


def _qualifiers_agree(
    qualifiers: tuple[str, ...], definition: Definition, outline: Outline, language: Language, path: Path
) -> bool:
    """The inner qualifiers must be the definition's scopes, and the outer ones must name its package or file."""
    inner_count = min(len(qualifiers), len(definition.scope))
    if inner_count and qualifiers[-inner_count:] != definition.scope[-inner_count:]:
        return False
    outer = qualifiers[: len(qualifiers) - inner_count]
    if not outer:
        return True
    if outline.package:
        return list(outer[-len(outline.package) :]) == outline.package
    return language.is_module_named(outer, path, outline.text)
