"""PHP."""

from profls.languages.language import Language, Syntax

_QUERY = """
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name body: (_)) @function
(class_declaration name: (_) @name) @scope
(trait_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
[(anonymous_function) (arrow_function)] @closure
"""


class PhpLanguage(Language):
    suffixes = (".php",)
    family = "php"
    syntax = Syntax(
        package="tree_sitter_php",
        loader="language_php",
        query=_QUERY,
        assignments={"assignment_expression": "left"},
    )
    package_keywords = ("namespace",)
    folder_module_stems = ("index",)

    top_level_names = (r"\{main\}", "(require|include)(_once)?::.*")
    closure_names = (r"\{closure.*",)
    closure_starts = (r"(.*(->|::))?\{closure:",)

    library_paths = ("vendor",)
    dependency_folders = ("vendor",)
    library_globs = ("vendor",)
