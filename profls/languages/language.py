"""What a language declares about itself. A subclass overrides only what differs from these defaults."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath
from types import MappingProxyType
from typing import NamedTuple


class Syntax(NamedTuple):
    """How to find functions with a tree-sitter grammar."""

    package: str
    """The Python package that holds the grammar."""
    query: str
    """Captures a `@function`, a `@closure` or a `@scope`, each with its `@name` if it has one.

    A closure is a function without a name of its own. A scope, such as a class, qualifies the names in it.
    `@qualifier` is a scope that stands beside the name, as Go's receiver does.
    """
    loader: str = "language"
    """The function of that package which returns the grammar."""
    closure_names: Mapping[str, str] = MappingProxyType({})
    """What the runtime calls a closure, or a scope without a name, by node type."""
    assignments: Mapping[str, str] = MappingProxyType({})
    """The node types that give their name to a closure in them, each with the field that holds the name."""
    name_quotes: Mapping[str, str] = MappingProxyType({})
    """The node types whose whole text is one name, each with the characters to strip from its ends."""
    receivers: tuple[str, ...] = ()
    """The words that are no part of a qualified name, such as `this` in `this.run = ...`."""
    decorated: str | None = None
    """The node type that wraps a function together with its decorators."""
    declarator_suffix: str | None = None
    """The ending of the node types that wrap a declared name in pointers and parameters."""
    equation: str | None = None
    """The node type of which several in a row, with one name, are one function."""


class ImportPaths(NamedTuple):
    """For a language whose profiles may record a file as a module's name followed by a path in that module."""

    manifest: str
    """The name of the file at the top of each module."""
    declaration: str
    """A pattern whose first group is the module's name in that file."""
    suffixes: tuple[str, ...]
    """The files that are recorded in this way."""
    prefix: str = ""
    """What stands before the module's name, if anything marks such a path."""


class Language:
    # The source text

    suffixes: tuple[str, ...]
    family: str
    """Languages that one profiler sees together share a family."""
    syntax: Syntax | None
    """None for R, which `documents/r_functions.py` scans."""
    comment_prefixes: tuple[str, ...] = ("//",)
    package_keywords: tuple[str, ...] = ()
    """The words that, at the start of a line, declare the package of a file's definitions."""
    folder_module_stems: tuple[str, ...] = ()
    """A file with one of these stems is the module that its folder names."""
    scope_separator = "."
    """What stands between the names of a class and of its method."""
    has_source_maps = False
    has_semicolons = True
    """A statement may go on over several lines, until a semicolon or a brace."""
    included_suffixes: tuple[str, ...] = ()
    """The files whose lines may run as part of a function that another file defines."""

    def opens_body(self, line: str) -> bool:
        """Whether this line of a function's signature is the last before its body."""
        return line.split("#")[0].rstrip().endswith((":", "{"))

    def is_module_named(self, qualifiers: Sequence[str], path: PurePath, text: str) -> bool:
        """Whether these outer qualifiers of a recorded name can mean this file, which declares no package.

        `path` counts from the workspace's folder. It and the qualifiers must agree as far as the shorter goes.
        """
        module = path.parts[:-1] if path.stem in self.folder_module_stems else (*path.parts[:-1], path.stem)
        count = min(len(module), len(qualifiers))
        return count > 0 and tuple(qualifiers[-count:]) == module[-count:]

    def class_of_file(self, path: PurePath, text: str) -> str | None:
        """The class into which the compiler puts the file's top-level functions."""
        return None

    def is_macro(self, header: str) -> bool:
        """Whether a definition, given by the line of its name, is of a macro whose lines run under other names."""
        return False

    def runs_as_closure(self, header: str) -> bool:
        """Whether the body of a function, given by the line of its name, is recorded as a closure in the function."""
        return False

    # How profiles record its functions

    is_exact = True
    """Frames name functions that stand in the source and execute only their own lines: no macros, no inlining."""
    starts_at_decorators = False
    """A function's recorded start is its first decorator, and not the line of its name."""
    has_bare_symbols = False
    """The symbol of a global function in a binary has no qualifiers."""
    constructor_name: str | None = None
    """The name in the source of a function that is recorded under the name of its class."""
    generated_functions: tuple[str, ...] = ()
    """The functions that the compiler makes up, and that stand in no text."""
    numbers_inlined_lines_past_end = False
    """The compiler gives the code that it inlined line numbers after the file's last."""
    records_names_of_calls = False
    """A frame has the name by which its function was called, which may be a parameter's."""
    is_compiled_in_memory = False
    """A runner may compile a file as it loads it, and V8 then records the generated positions under the file's name."""

    def undecorated(self, name: str) -> str:
        """What a function of this recorded name is called in the source, where the compiler adds to names."""
        return name

    def may_be_recorded_as(self, header: str, recorded_name: str) -> bool:
        """For a definition of the right name, given by the line of that name."""
        return True

    # A recorded name or path does not tell its language, so the facts below are asked of every language.
    # Each pattern is a regular expression without flags.

    top_level_names: tuple[str, ...] = ()
    """Patterns for the whole name of code that is in no function."""
    closure_names: tuple[str, ...] = ()
    """Patterns for the last component of a closure's name."""
    closure_starts: tuple[str, ...] = ()
    """Patterns for the start of a closure's name, where the rest of the name is of no use."""
    nameless_names: tuple[str, ...] = ()
    """Patterns for the whole name of a frame that has a line of some function, and does not say of which."""
    standard_namespaces: tuple[str, ...] = ()
    """The first qualifiers of the standard library's functions, if the compiler inlines those into the program."""

    def package_of(self, name: str, file: str | None) -> str | None:
        """The package that a recorded function's name spells, if the function is of this language."""
        return None

    # How profiles record its files

    import_paths: ImportPaths | None = None
    package_manifest: str | None = None
    """The file at the top of each package, if every recorded name starts with its package's."""
    built_in_paths: tuple[str, ...] = ()
    """Patterns for a whole recorded path that is part of the runtime, and no file."""
    library_paths: tuple[str, ...] = ()
    """Patterns for the folder that holds libraries on the machine that recorded. They ignore case."""
    dependency_folders: tuple[str, ...] = ()
    """The names of the folders in a workspace whose files are not the user's own."""
    library_globs: tuple[str, ...] = ()
    """Where libraries are installed below a workspace folder."""

    def package_names(self, manifest: str) -> set[str]:
        """What the text of a `package_manifest` says that recorded names start with."""
        return set()

    def programs_of(self, path: PurePath) -> set[str]:
        """The names of the programs that a file may be part of without the manifest's word, by its path below that."""
        return set()

    def is_library_path(self, parts: Sequence[str]) -> bool:
        """Whether a recorded path is a library's, although it has none of the `library_paths`."""
        return False

    def source_names(self, recorded_name: str) -> list[str]:
        """Other names that the source of a recorded file may have."""
        return []

    def downloaded_library(self, in_library: Sequence[str]) -> Path | None:
        """Where this machine's package manager would keep a library's file, outside the workspace."""
        return None

    def is_own_package(self, parts: Sequence[str], package: str, read_at_roots: Callable[[str], list[str]]) -> bool:
        """Whether the workspace is the source of `package`, from whose installed copy the recorded path ran.

        `read_at_roots` gives the texts of the files with a given name in the workspace's top folders.
        """
        return False
