"""C#."""

import re

from profls.languages.language import Language, Syntax

_QUERY = """
(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(struct_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(namespace_declaration name: (_) @name) @scope
[(lambda_expression) (anonymous_method_expression)] @closure
"""
_STATIC_CONSTRUCTOR = re.compile(r"\bstatic\s+(?!(?:async|unsafe|extern)\b)\w+\s*\(\s*\)")


class CSharpLanguage(Language):
    suffixes = (".cs",)
    family = "c_sharp"
    syntax = Syntax(
        package="tree_sitter_c_sharp",
        query=_QUERY,
        assignments={"variable_declarator": "name", "assignment_expression": "left"},
        receivers=("this",),
    )
    package_keywords = ("namespace",)
    is_exact = False

    closure_starts = (r".*<[\w.]+>b__",)

    def undecorated(self, name: str) -> str:
        return name.removeprefix("get_").removeprefix("set_")

    def may_be_recorded_as(self, header: str, recorded_name: str) -> bool:
        """A class's static constructor has the same name in the source as its other constructors."""
        return (_STATIC_CONSTRUCTOR.search(header) is not None) == (".cctor" in recorded_name)
