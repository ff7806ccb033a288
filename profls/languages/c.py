"""C and C++."""

from collections.abc import Sequence
from pathlib import PurePath

from profls.languages.language import Language, Syntax

_C_QUERY = "(function_definition declarator: (_) @name) @function"
_CPP_QUERY = f"""{_C_QUERY}
(namespace_definition name: (_) @name) @scope
(class_specifier name: (_) @name body: (_)) @scope
(struct_specifier name: (_) @name body: (_)) @scope
(lambda_expression) @closure
"""


class CLanguage(Language):
    suffixes = (".c",)
    family = "c"
    syntax = Syntax(package="tree_sitter_c", query=_C_QUERY, declarator_suffix="_declarator")
    is_exact = False
    has_bare_symbols = True

    # Bazel keeps the sources of dependencies in `external`, whatever their language.
    library_paths = ("usr/(?:local/)?include", "(?:execroot/[^/]+|_bazel_[^/]+/[0-9a-f]+)/external")

    def is_module_named(self, qualifiers: Sequence[str], path: PurePath, text: str) -> bool:
        """C has no modules, so a qualified name is never that of a C function."""
        return False


class CppLanguage(Language):
    suffixes = (".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".ipp", ".inl", ".cu")
    family = "c"
    syntax = Syntax(
        package="tree_sitter_cpp",
        query=_CPP_QUERY,
        assignments={"assignment_expression": "left", "init_declarator": "declarator"},
        receivers=("this",),
        declarator_suffix="_declarator",
    )
    package_keywords = ("module", "namespace")
    scope_separator = "::"
    included_suffixes = (".h", ".hh", ".hpp", ".hxx", ".ipp", ".inl", ".inc", ".def", ".tcc")
    is_exact = False
    has_bare_symbols = True

    closure_names = (r"\{lambda.*", r"operator\(\)", "_FUN")
    standard_namespaces = ("std", "__gnu_cxx")

    def is_module_named(self, qualifiers: Sequence[str], path: PurePath, text: str) -> bool:
        return f"using namespace {'::'.join(qualifiers)};" in text
