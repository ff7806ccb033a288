"""Haskell."""

from profls.languages.language import Language, Syntax

_QUERY = """
(function name: (_) @name (match)) @function
(function . (infix operator: (_) @name) (match)) @function
(bind name: (_) @name) @function
[(lambda) (lambda_case)] @closure
"""


class HaskellLanguage(Language):
    suffixes = (".hs",)
    family = "haskell"
    syntax = Syntax(
        package="tree_sitter_haskell",
        query=_QUERY,
        name_quotes=dict.fromkeys(["operator", "prefix_id", "infix_id", "variable"], "()`"),
        equation="function",
    )
    comment_prefixes = ("--",)
    package_keywords = ("module",)
    is_exact = False

    top_level_names = (r"(.*\.)?CAF(:.*)?",)
    closure_names = (r"\\", r"\(\.\.\.\)")
