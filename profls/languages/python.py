"""Python."""

from profls.languages.language import Language, Syntax

_QUERY = """
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @scope
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @closure
"""


class PythonLanguage(Language):
    suffixes = (".py", ".pyw")
    family = "python"
    syntax = Syntax(
        package="tree_sitter_python",
        query=_QUERY,
        closure_names={
            "lambda": "<lambda>",
            "list_comprehension": "<listcomp>",
            "set_comprehension": "<setcomp>",
            "dictionary_comprehension": "<dictcomp>",
            "generator_expression": "<genexpr>",
        },
        assignments={"pair": "key"},
        name_quotes={"string": "'\""},
        decorated="decorated_definition",
    )
    comment_prefixes = ("#",)
    folder_module_stems = ("__init__",)
    starts_at_decorators = True

    top_level_names = ("<module>",)

    library_paths = (
        "site-packages",
        "dist-packages",
        r"lib(?:64)?/(?:python|pypy)[\d.]+t?",
        r"(?:python|anaconda|miniconda|miniforge)\d*/lib",
        "envs/[^/]+/lib",
    )
    dependency_folders = ("site-packages", "dist-packages")
    library_globs = ("*/lib/python*/site-packages", "*/Lib/site-packages")
