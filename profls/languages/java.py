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
(object_creation_expression (class_body) @scope)
(enum_constant (class_body) @scope)
(lambda_expression) @closure
"""
_PACKAGE = re.compile(r"L?([a-z_][\w]*(?:[./][a-z_]\w*)*)[./][A-Z][\w$]*;?(?:\.|::)[\w$<>]+")
_PACKAGE_OF_CLASS = re.compile(r"([a-z_]\w*(?:/[a-z_]\w*)*)/[A-Z][\w$]*")
"""Where a class stands for the file, as in `shop/Cart$1`."""
_CLASS = re.compile(r"(?:L(?=[a-z]\w*/))?((?:[a-z_]\w*[./])*[A-Z]\w*)(?=$|[$.;])")
JVM_SUFFIXES = (".java", ".kt", ".scala")
ANONYMOUS_CLASS = "$"
"""What an outline calls a class without a name. The JVM gives it a number."""


def top_level_class(recorded: str) -> list[str] | None:
    """The package and the name of the outermost class, from `shop/Cart$1` or from `shop/Cart$1.run`."""
    found = _CLASS.match(recorded)
    return re.split("[./]", found[1]) if found else None


class JavaLanguage(Language):
    suffixes = (".java",)
    family = "java"
    syntax = Syntax(
        package="tree_sitter_java",
        query=_QUERY,
        closure_names={"class_body": ANONYMOUS_CLASS},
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
        if file and (package := _PACKAGE_OF_CLASS.fullmatch(file)):
            return package[1].replace("/", ".")
        return None

    def source_names(self, recorded_name: str) -> list[str]:
        """The JVM records a class in the place of a file. A nested class is in the file of the outer one."""
        if "." in recorded_name and not recorded_name.endswith(".class"):
            return []
        outer_class = recorded_name.removesuffix(".class").split("$")[0]
        return [outer_class + suffix for suffix in JVM_SUFFIXES]
