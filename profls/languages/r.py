"""R."""

from profls.languages.language import Language


class RLanguage(Language):
    suffixes = (".r",)
    family = "r"
    syntax = None
    comment_prefixes = ("#",)
    has_semicolons = False
    is_exact = False
    records_names_of_calls = True

    top_level_names = ("<top level>",)
