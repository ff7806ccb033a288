"""Julia."""

from profls.languages.language import ImportPaths, Language, Syntax

_CALLED = """[
  (identifier) @name
  (operator) @name
  (parenthesized_expression) @name
  (field_expression (identifier) .) @name
  (field_expression (quote_expression (operator) @name))
  (field_expression (quote_expression (parenthesized_expression (operator) @name)))
  (parametrized_type_expression . (_) @name)
]"""
# A signature is a call, within a return type and within `where`. So is the left side of `f(x) = x + 1`.
_CALL = f"(call_expression . {_CALLED})"
_SIGNATURE = f"""[
  {_CALL}
  (typed_expression . {_CALL})
  (where_expression . {_CALL})
  (where_expression . (typed_expression . {_CALL}))
]"""
_QUERY = f"""
(function_definition (signature {_SIGNATURE})) @function
(macro_definition (signature {_SIGNATURE})) @function
(assignment . {_SIGNATURE}) @function
(module_definition name: (_) @name) @scope
(function_definition (signature (argument_list))) @closure
[(arrow_function_expression) (do_clause)] @closure
"""


class JuliaLanguage(Language):
    suffixes = (".jl",)
    family = "julia"
    syntax = Syntax(package="tree_sitter_julia", query=_QUERY, name_quotes={"operator": ""})
    comment_prefixes = ("#",)
    has_semicolons = False
    is_exact = False

    top_level_names = ("top-level scope",)
    closure_starts = (r"#\w*#*\d",)
    nameless_names = ("macro expansion",)

    import_paths = ImportPaths(
        manifest="Project.toml", declaration=r'\A[^\[]*?^name\s*=\s*"(\w+)"', suffixes=(".jl",), prefix="@"
    )
    built_in_paths = (r"@(Base|Core|Compiler|juliasrc|julialib)[/\\].*",)
    library_paths = (r"\.julia/packages", r"julia/stdlib/v[\d.]+")
