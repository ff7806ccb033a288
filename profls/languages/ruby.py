"""Ruby."""

from profls.languages.language import Language, Syntax

_QUERY = """
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @scope
(module name: (_) @name) @scope
[(do_block) (block)] @closure
"""


class RubyLanguage(Language):
    suffixes = (".rb", ".rake")
    family = "ruby"
    syntax = Syntax(package="tree_sitter_ruby", query=_QUERY, name_quotes={"operator": "()`", "setter": "()`"})
    comment_prefixes = ("#",)
    package_keywords = ("module",)
    is_exact = False

    top_level_names = (r"<(main|top \(required\))>", "<(class|module):.*")
    closure_starts = (r"block (\(\d+ levels\) )?in ",)

    library_paths = (r"gems/[^/]+-\d[^/]*", r"lib/ruby/[\d.]+")
