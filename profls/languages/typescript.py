"""TypeScript. It runs as JavaScript, so that language declares how its names and libraries are recorded."""

from profls.languages.javascript import EcmaScriptLanguage

_JAVASCRIPT = EcmaScriptLanguage.syntax


class TypeScriptLanguage(EcmaScriptLanguage):
    suffixes: tuple[str, ...] = (".ts", ".mts", ".cts")
    syntax = _JAVASCRIPT._replace(
        package="tree_sitter_typescript",
        loader="language_typescript",
        query=_JAVASCRIPT.query + "(abstract_class_declaration name: (_) @name) @scope",
        assignments={**_JAVASCRIPT.assignments, "public_field_definition": "name"},
    )
    package_keywords = ("module", "namespace")
    is_compiled_in_memory = True


class TsxLanguage(TypeScriptLanguage):
    suffixes = (".tsx",)
    syntax = TypeScriptLanguage.syntax._replace(loader="language_tsx")
