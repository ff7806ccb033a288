"""Rust."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath

import msgspec

from profls.languages.language import Language, Syntax

_QUERY = """
(function_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(impl_item type: (_) @name) @scope
(trait_item name: (_) @name) @scope
(mod_item name: (_) @name body: (_)) @scope
[(closure_expression) (async_block)] @closure
"""
_SOURCE_FOLDER = "src"
_CRATE_ROOT_STEMS = ("main", "lib")
_FOLDERS_OF_PROGRAMS = ("bin", "examples", "benches", "tests")
_ASYNC_FUNCTION = re.compile(r"\basync\s+(unsafe\s+)?fn\b")


class _CargoTarget(msgspec.Struct):
    name: str = ""


class _CargoManifest(msgspec.Struct):
    package: _CargoTarget | None = None
    lib: _CargoTarget | None = None
    bin: list[_CargoTarget] = []
    example: list[_CargoTarget] = []
    bench: list[_CargoTarget] = []
    test: list[_CargoTarget] = []


class RustLanguage(Language):
    suffixes = (".rs",)
    family = "rust"
    scope_separator = "::"
    syntax = Syntax(
        package="tree_sitter_rust",
        query=_QUERY,
        assignments={"assignment_expression": "left", "let_declaration": "pattern"},
    )
    folder_module_stems = ("mod",)
    is_exact = False

    closure_names = (r"\{\{closure\}\}", r"\{(closure|async_\w+).*")
    standard_namespaces = ("std", "core", "alloc")

    library_paths = ("rustc/[0-9a-f]+", "rustlib/src/rust", "registry/src/[^/]+", "checkouts/[^/]+")

    package_manifest = "Cargo.toml"

    def is_module_named(self, qualifiers: Sequence[str], path: PurePath, text: str) -> bool:
        """The first qualifier is the crate's name, and the others are the file's path in the crate."""
        modules = tuple(qualifiers[1:])
        if path.stem in _CRATE_ROOT_STEMS or (not modules and path.parent.name in _FOLDERS_OF_PROGRAMS):
            return not modules
        in_crate = path.parts[:-1] if path.stem in self.folder_module_stems else (*path.parts[:-1], path.stem)
        if _SOURCE_FOLDER in in_crate and set(_FOLDERS_OF_PROGRAMS).isdisjoint(in_crate):
            return in_crate[-len(modules) - 1 :] == (_SOURCE_FOLDER, *modules)
        return bool(modules) and in_crate[-len(modules) :] == modules

    def is_macro(self, header: str) -> bool:
        return "macro_rules!" in header

    def runs_as_closure(self, header: str) -> bool:
        return _ASYNC_FUNCTION.search(header) is not None

    def package_names(self, manifest: str) -> set[str]:
        try:
            declared = msgspec.toml.decode(manifest, type=_CargoManifest)
        except msgspec.DecodeError:
            return set()
        targets = [declared.package, declared.lib, *declared.bin, *declared.example, *declared.bench, *declared.test]
        return {_as_crate(target.name) for target in targets if target and target.name}

    def programs_of(self, path: PurePath) -> set[str]:
        """`examples/sort.rs` and `examples/sort/main.rs` are each the crate `sort`."""
        for folder, name in pairwise(path.with_suffix("").parts):
            if folder in _FOLDERS_OF_PROGRAMS:
                return {_as_crate(name)}
        return set()


def _as_crate(name: str) -> str:
    return name.replace("-", "_")
