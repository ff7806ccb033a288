"""Finds functions that were recorded without a file, where their qualified name leaves no doubt."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from profls.documents.outline import Definition, Outline
from profls.languages import language_of
from profls.languages.names import Name
from profls.model import Function, Profile
from profls.placement.files.index import SourceIndex
from profls.placement.visits import Visit

_SYSTEM_BINARY = re.compile(
    r"^\[(kernel|vdso|vsyscall)|^/(usr/)?lib|^/(system|apex|System)/|[\\/]windows[\\/]"
    r"|(^|/)(vmlinux|libc|libm|ld|libstdc\+\+|libgcc_s|libpthread|libjvm|(lib)?python[\d.]*|node)([.-][\w.-]*)?$",
    re.IGNORECASE,
)
_ALWAYS_FILES = ("cpuprofile", "heapprofile", "pstats")
_MOST_TEXT = 64 << 20


def is_system(function: Function) -> bool:
    return bool(function.binary and _SYSTEM_BINARY.search(function.binary))


def is_built_in(function: Function, profile: Profile) -> bool:
    """Where a runtime's functions have files, one without is its own: V8's `map` is not the workspace's."""
    return not function.binary and not function.module and (profile.has_scripts or profile.format in _ALWAYS_FILES)


def find_by_name(
    profile: Profile, visits: Mapping[int, Visit], files: SourceIndex, text: Callable[[Path], str | None]
) -> dict[int, list[Path]]:
    """For each function, a path for every definition that its name could mean."""
    wanted: dict[str, list[int]] = defaultdict(list)
    for index, visit in visits.items():
        function = profile.functions[index]
        if (
            visit.name.kind == "named"
            and function.address is None
            and not (is_built_in(function, profile) or visit.name.is_standard or is_system(function))
        ):
            wanted[visit.name.simple].append(index)
    found, budget = defaultdict(list), _MOST_TEXT
    for path in files if wanted else ():
        language = language_of(path)
        content = (text(path) or "") if language else ""
        if (budget := budget - len(content)) < 0:
            return {}  # the rest may hold a second definition
        if not language or wanted.keys().isdisjoint(re.findall(r"\w+", content)):
            continue
        outline = Outline(content, language)
        for definition in outline.definitions:
            for index in wanted.get(definition.name, ()):
                name, is_native = visits[index].name, bool(profile.functions[index].binary)
                if _is_qualified_as(name, definition, outline, path, is_native):
                    found[index].append(path)
    return found


def _is_qualified_as(name: Name, definition: Definition, outline: Outline, path: Path, is_native: bool) -> bool:
    assert outline.language
    qualifiers, scope = name.qualifiers, definition.scope
    if not qualifiers:
        # A symbol is spelled in full, so one without qualifiers is a C function or a global one of C++.
        return not is_native or (outline.language.name in ("c", "cpp") and not scope)
    shared = min(len(qualifiers), len(scope))
    if shared and qualifiers[-shared:] != scope[-shared:]:
        return False
    outer = qualifiers[: len(qualifiers) - shared]
    if not outer:
        return True
    if outline.package:
        return list(outer[-len(outline.package) :]) == outline.package
    if outline.language.name == "rust" and path.stem in ("main", "lib"):
        return len(outer) == 1
    if outline.language.name in ("c", "cpp"):
        return f"using namespace {'::'.join(outer)};" in outline.text
    return outer[-1] == (path.parent.name if path.stem in ("mod", "__init__", "index") else path.stem)
