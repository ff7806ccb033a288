"""Rust."""

from collections.abc import Sequence
from pathlib import PurePath

from profls.languages.language import Language, Syntax

_QUERY = """
(function_item name: (_) @name) @function
(impl_item type: (_) @name) @scope
(trait_item name: (_) @name) @scope
(mod_item name: (_) @name body: (_)) @scope
[(closure_expression) (async_block)] @closure
"""
_CRATE_ROOT_STEMS = ("main", "lib")


class RustLanguage(Language):
    suffixes = (".rs",)
    family = "rust"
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

    def is_module_named(self, qualifiers: Sequence[str], path: PurePath, text: str) -> bool:
        if path.stem in _CRATE_ROOT_STEMS:
            return len(qualifiers) == 1  # The one qualifier is the crate's name.
        return super().is_module_named(qualifiers, path, text)
