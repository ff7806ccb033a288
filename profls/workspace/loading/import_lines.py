"""Finds the import statements for a report of `python -X importtime`, which records no files and no lines."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from profls.formats.common.builder import StackBuilder
from profls.model import NONE, TIME, Profile, Samples
from profls.workspace.discovery.skipping import ENVIRONMENT_MARKS, is_skipped_folder
from profls.workspace.loading.import_statements import ImportingFile, ImportStatement, read_imports

_MOST_SCRIPTS_TRIED = 2000
_END_OF_START_UP = "site"
_NEVER_REPORTED = ("sys", "builtins", "_imp", "_thread", "_warnings", "_weakref", "__main__")
"""Python has these from its start."""
_ALIASES = ("os.path", "collections.abc", "importlib._bootstrap", "six.moves", "typing.io", "requests.packages")
"""Their packages put these into `sys.modules`, so they are never imported under these names."""
_NO_SCRIPT = "the script that ran could not be told from its imports, so its own import statements have no figures"


class _Import(NamedTuple):
    module: str
    importer: int
    """Its index among the imports, or NONE."""


class _ImportLine(NamedTuple):
    module: str
    file: ImportingFile
    statement: ImportStatement


def with_import_lines(profile: Profile, path: Path, roots: Sequence[Path]) -> Profile:
    """The profile was read from `path`. Each of its stacks adds one module to another."""
    data = profile.data
    assert isinstance(data, Samples)
    names = [profile.functions[function].name for function in profile.frames.function[data.stacks.frames].tolist()]
    imports = [_Import(name, parent) for name, parent in zip(names, data.stacks.parents.tolist(), strict=True)]
    in_order = [imports[stack] for stack in data.stack.tolist()]
    outermost = [each.module for each in in_order if each.importer == NONE]
    if _END_OF_START_UP in outermost:
        del outermost[: outermost.index(_END_OF_START_UP) + 1]

    folders = [path.absolute().parent, *roots]
    script = _find_script(folders, outermost, set(names))
    search_path = [*([script.path.parent] if script else []), *folders, *(root / "src" for root in roots)]
    finder = _LineFinder(imports, search_path, script, set(outermost))

    builder = StackBuilder(profile.format)
    stacks = _add_stacks(builder, imports, finder)
    builder.samples([stacks[stack] for stack in data.stack.tolist()], {TIME: data.weights[TIME.name]})
    linked = builder.finish(TIME)
    return replace(
        profile,
        functions=linked.functions,
        frames=linked.frames,
        data=linked.data,
        quoted_lines=finder.quoted,
        warnings=(*profile.warnings, _NO_SCRIPT) if outermost and script is None else profile.warnings,
    )


def _add_stacks(builder: StackBuilder, imports: list[_Import], finder: "_LineFinder") -> list[int]:
    """The new stack of each import. An importer comes before what it imports."""

    def frame(module: str, file: ImportingFile | None, line: int = 0) -> int:
        function = builder.function(module, str(file.path) if file else None, module=module)
        return builder.frame(function, line, type="cpython")

    callers: list[int] = []
    stacks: list[int] = []
    for each in imports:
        caller = NONE if each.importer == NONE else callers[each.importer]
        if found := finder.line_of(each):
            caller = builder.child(caller, frame(found.module, found.file, found.statement.line))
        elif each.importer != NONE:
            caller = stacks[each.importer]
        callers.append(caller)
        stacks.append(builder.child(caller, frame(each.module, finder.file_of(each.module))))
    return stacks


class _LineFinder:
    def __init__(
        self, imports: list[_Import], search_path: list[Path], script: ImportingFile | None, outermost: set[str]
    ) -> None:
        """`outermost` are the modules that were imported after Python's start, and while no other was."""
        self.quoted: dict[str, dict[int, str]] = defaultdict(dict)
        """The text of the lines that were found. The lines hold only for a version of the file that has it."""
        self.file_of = cache(self._file_of)
        self._imports = imports
        self._search_path = search_path
        self._outermost = outermost
        self._script = script
        self._in_functions: dict[str, list[_ImportLine]] = defaultdict(list)
        files = {each.module: self.file_of(each.module) for each in imports} | {"__main__": script}
        for module, file in files.items():
            if file:
                self._note_imports_in_functions(module, file)

    def _note_imports_in_functions(self, module: str, file: ImportingFile) -> None:
        for statement in file.statements:
            if statement.is_in_function:
                for imported in statement.modules:
                    self._in_functions[imported].append(_ImportLine(module, file, statement))

    def line_of(self, wanted: _Import) -> _ImportLine | None:
        found = self._outermost_line(wanted.module) if wanted.importer == NONE else self._inner_line(wanted)
        if found:
            self.quoted[str(found.file.path)][found.statement.line] = found.statement.text
        return found

    def _inner_line(self, wanted: _Import) -> _ImportLine | None:
        importer = self._imports[wanted.importer].module
        file = self.file_of(importer)
        # A package is imported on the way to its module, before any line of that has run.
        if file is None or importer.startswith(f"{wanted.module}."):
            return None
        statement = file.first_to_import(wanted.module)
        return _ImportLine(importer, file, statement) if statement else None

    def _outermost_line(self, module: str) -> _ImportLine | None:
        """In the script, or else in the one function of the program that imports it."""
        if module not in self._outermost:
            return None
        statement = self._script.first_to_import(module) if self._script else None
        if self._script and statement and not statement.is_in_function:
            return _ImportLine("__main__", self._script, statement)
        in_functions = self._in_functions[module]
        return in_functions[0] if len(in_functions) == 1 else None

    def _file_of(self, module: str) -> ImportingFile | None:
        parts = module.split(".")
        if not all(part.isidentifier() for part in parts):
            return None
        for folder in self._search_path:
            base = folder.joinpath(*parts)
            if found := read_imports(base / "__init__.py", parts) or read_imports(base.with_suffix(".py"), parts[:-1]):
                return found
        return None


def _find_script(folders: list[Path], outermost: list[str], imported: set[str]) -> ImportingFile | None:
    """The one file that explains most of the outermost imports, and has no import that the report lacks."""
    paths = dict.fromkeys(path for folder in folders for path in islice(_python_files(folder), _MOST_SCRIPTS_TRIED))
    by_score = defaultdict(list)
    for path in paths:
        package = _package_of(path)
        is_imported = ".".join([*package, path.stem]).removesuffix(".__init__") in imported
        file = None if is_imported else read_imports(path, package)
        if file and all(_has_run(each.modules[0], imported) for each in file.certain):
            explained = [file.first_to_import(module) for module in outermost]
            lines = [each.line for each in explained if each and not each.is_in_function]
            if lines == sorted(lines):
                by_score[len(lines)].append(file)
    best = max(by_score, default=0)
    return by_score[best][0] if best and len(by_score[best]) == 1 else None


def _has_run(module: str, imported: set[str]) -> bool:
    """Whether the report allows that an import of the module ran."""
    return module in imported or module in _NEVER_REPORTED or module.startswith(_ALIASES)


def _python_files(folder: Path) -> Iterator[Path]:
    """Those nearer the top come first."""
    folders = [folder]
    for current in islice(folders, _MOST_SCRIPTS_TRIED):
        _, subfolders, files = next(os.walk(current), ("", [], []))
        names = {*subfolders, *files}
        if names.isdisjoint(ENVIRONMENT_MARKS):
            yield from (current / name for name in sorted(files) if name.endswith(".py"))
            folders += [current / name for name in sorted(subfolders) if not is_skipped_folder(name, names)]


def _package_of(path: Path) -> list[str]:
    names = []
    for folder in path.parents:
        if not (folder / "__init__.py").is_file():
            break
        names.append(folder.name)
    return names[::-1]
