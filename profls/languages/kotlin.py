"""Kotlin. It runs on the JVM, so Java declares how its classes are recorded."""

import re
from pathlib import PurePath

from profls.languages.java import ANONYMOUS_CLASS
from profls.languages.language import Language, Syntax

_QUERY = """
(function_declaration name: (_) @name (function_body)) @function
(property_declaration (variable_declaration (identifier) @name) [(getter) (setter)]) @function
(class_declaration name: (_) @name) @scope
(object_declaration name: (_) @name) @scope
(companion_object) @scope
(object_literal) @scope
[(lambda_literal) (anonymous_function)] @closure
"""
_JVM_NAME = re.compile(r'^@file:\s*JvmName\(\s*"(\w+)"', re.MULTILINE)
_ACCESSOR = re.compile(r"[gs]et([A-Z])(\w*)")


class KotlinLanguage(Language):
    suffixes = (".kt", ".kts")
    family = "java"
    syntax = Syntax(
        package="tree_sitter_kotlin",
        query=_QUERY,
        closure_names={"companion_object": "Companion", "object_literal": ANONYMOUS_CLASS},
        name_quotes={"identifier": "`"},
    )
    package_keywords = ("package",)
    has_semicolons = False
    is_exact = False
    numbers_inlined_lines_past_end = True

    closure_names = (r".+\$lambda[$-]\d+",)

    def class_of_file(self, path: PurePath, text: str) -> str | None:
        chosen = _JVM_NAME.search(text)
        stem = re.sub(r"\W", "_", path.stem)
        return chosen[1] if chosen else f"{stem[:1].upper()}{stem[1:]}Kt"

    def undecorated(self, name: str) -> str:
        """An `internal` member ends in `$` and its module's name."""
        name = name.partition("$")[0]
        accessor = _ACCESSOR.fullmatch(name)
        return accessor[1].lower() + accessor[2] if accessor else name
