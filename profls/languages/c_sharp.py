"""C#."""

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
    accessor_prefixes = ("get_", "set_")

    closure_starts = (r".*<[\w.]+>b__",)
