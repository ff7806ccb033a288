"""JavaScript."""

from collections.abc import Callable, Sequence

from profls.languages.language import Language, Syntax

_QUERY = """
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(class) @scope
[(function_expression) (generator_function) (arrow_function)] @closure
"""

# A package's own name is near the top of its package.json. Names further down are those of its dependencies.
_MANIFEST_HEAD = 300


class EcmaScriptLanguage(Language):
    """What JavaScript and TypeScript have in common."""

    family = "javascript"
    syntax = Syntax(
        package="tree_sitter_javascript",
        query=_QUERY,
        assignments={
            "variable_declarator": "name",
            "assignment_expression": "left",
            "augmented_assignment_expression": "left",
            "pair": "key",
            "field_definition": "property",
        },
        name_quotes={"string": "'\"", "computed_property_name": "'\""},
        receivers=("this", "prototype"),
    )
    folder_module_stems = ("index",)
    has_source_maps = True
    constructor_name = "constructor"


class JavaScriptLanguage(EcmaScriptLanguage):
    suffixes = (".js", ".mjs", ".cjs", ".jsx")

    top_level_names = (r"\(root scope\).*",)
    closure_names = (r"\(?anonymous( function)?\)?", "<anonymous>", "<")

    library_paths = ("node_modules",)
    dependency_folders = ("node_modules", "bower_components")
    library_globs = ("node_modules",)

    def is_own_package(self, parts: Sequence[str], package: str, read_at_roots: Callable[[str], list[str]]) -> bool:
        if "node_modules" not in parts:
            return False
        return any(f'"{package}"' in manifest[:_MANIFEST_HEAD] for manifest in read_at_roots("package.json"))
