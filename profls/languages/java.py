"""Java, and what the other languages of the JVM share with it."""

import re

from profls.languages.language import Language, Syntax

_QUERY = """
(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(lambda_expression) @closure
"""
_PACKAGE = re.compile(r"L?([a-z_][\w]*(?:[./][a-z_]\w*)*)[./][A-Z][\w$]*;?(?:\.|::)[\w$<>]+")
_JVM_SUFFIXES = (".java", ".kt", ".scala")


class JavaLanguage(Language):
    suffixes = (".java",)
    family = "java"
    syntax = Syntax(
        package="tree_sitter_java",
        query=_QUERY,
        assignments={"variable_declarator": "name", "assignment_expression": "left"},
        receivers=("this",),
    )
    package_keywords = ("package",)
    is_exact = False

    top_level_names = (".*<clinit>.*",)
    closure_names = (r"lambda\$.*",)

    built_in_paths = (r"(java|javax|jdk|sun|com/sun)/[\w/$-]+", r".*\$\$Lambda.*")

    def package_of(self, name: str, file: str | None) -> str | None:
        if (not file or file.endswith((".java", ".kt"))) and (package := _PACKAGE.match(name)):
            return package[1].replace("/", ".")
        return None

    def source_names(self, recorded_name: str) -> list[str]:
        """The JVM records a class in the place of a file. A nested class is in the file of the outer one."""
        if "." in recorded_name and not recorded_name.endswith(".class"):
            return []
        outer_class = recorded_name.removesuffix(".class").split("$")[0]
        return [outer_class + suffix for suffix in _JVM_SUFFIXES]
