"""A text and the functions that it defines."""

import copy
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from profls.documents.definition import Definition, TreePoint
from profls.documents.r_functions import ScannedR
from profls.documents.unreadable import UNREADABLE, could_be
from profls.languages import Language
from profls.languages.names import split_name
from profls.system.libraries import is_installed

if TYPE_CHECKING:
    from profls.documents.parsing import ParsedText

_UTF16_UNIT_BYTES = 2
_OPENINGS_OF_LONG_QUOTES = ("/*", '"""', "'''", "{-", "=begin")


class Outline:
    """Lines count from 1. Any thread may use it."""

    def __init__(
        self, text: str, language: Language | None, earlier: "Outline | None" = None, parsed_as: str | None = None
    ) -> None:
        """`earlier` is the outline of a similar text. Only what differs from that is parsed again.

        `parsed_as` has the text's lines, with those replaced that the grammar does not know.
        """
        self.text = text
        self._parsed_as = parsed_as or text
        self.language = language if language and can_parse(language) else None
        self.lines = text.split("\n")
        self.has_unreadable = UNREADABLE in text
        """Whether some characters could not be decoded, as in a file that is not UTF-8."""
        self.definitions: list[Definition] = []
        """In order of their start, so a function comes before those in it."""
        self.scopes: set[str] = set()
        """The names of its classes, namespaces and the like."""
        # Another thread may drop this at any moment, so each method reads it once.
        self._parsed: ParsedText | ScannedR | None = None
        if self.language:
            parsed = _parse(self._parsed_as, self.language, earlier._parsed if earlier else None)
            self.definitions = parsed.definitions
            self.scopes = parsed.scopes
            self._parsed = parsed

    def definitions_named(self, name: str) -> list[int]:
        """Indices into `definitions`."""
        if self.has_unreadable and not name.isascii():
            return sorted(index for own, indices in self._by_name.items() if could_be(own, name) for index in indices)
        return self._by_name.get(name, [])

    def has_scope(self, name: str) -> bool:
        if self.has_unreadable and not name.isascii():
            return any(could_be(own, name) for own in self.scopes)
        return name in self.scopes

    def lines_and_names(self) -> list[str]:
        return [*self.lines, *self._by_name, *self.scopes]

    def respelled(self, spellings: Mapping[str, str]) -> "Outline":
        """A copy for comparing, in which some of the `lines_and_names` are replaced. Its columns are of no use."""
        respelled = copy.copy(self)
        respelled.lines = [spellings.get(line, line) for line in self.lines]
        respelled.definitions = [
            definition._replace(
                name=spellings.get(definition.name, definition.name),
                scope=tuple(spellings.get(name, name) for name in definition.scope),
            )
            for definition in self.definitions
        ]
        return respelled

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        constructor_name = self.language.constructor_name if self.language else None
        found = defaultdict(list)
        for index, definition in enumerate(self.definitions):
            found[definition.name].append(index)
            if definition.name == constructor_name and definition.scope:
                found[definition.scope[-1]].append(index)
        return dict(found)

    @cached_property
    def owners(self) -> list[int | None]:
        """The index of the definition that owns each line, or None. It has a spare entry at each end.

        The owner is the innermost function around the line. A closure owns lines only if it is in no function.
        """
        owners: list[int | None] = [None] * (len(self.lines) + 2)
        for index, definition in enumerate(self.definitions):
            if not definition.is_closure or owners[definition.start] is None:
                line_count = definition.end + 1 - definition.start
                owners[definition.start : definition.end + 1] = [index] * line_count
        return owners

    @cached_property
    def package(self) -> list[str]:
        return package_of(self.text, self.language) if self.language else []

    def is_code(self, line: int) -> bool:
        """Whether the line exists, and is neither blank nor a line comment."""
        text = self._line_or_nothing(line).strip()
        if not text:
            return False
        return self.language is None or not text.startswith(self.language.comment_prefixes)

    def is_quoted(self, line: int) -> bool:
        """Whether the line starts inside a string or a comment of several lines."""
        start = TreePoint(line - 1, indentation(self.lines[line - 1]))
        return self._is_quoted(start, start)

    def can_run(self, line: int) -> bool:
        """Whether the line is code, and not wholly inside a string or a comment of several lines."""
        if not self.is_code(line):
            return False
        if not self._has_long_quotes:
            return True
        text = self.lines[line - 1]
        start = TreePoint(line - 1, indentation(text))
        end = TreePoint(line - 1, len(text.rstrip().encode(errors="replace")))
        return not self._is_quoted(start, end)

    @cached_property
    def _has_long_quotes(self) -> bool:
        return any(opening in self.text for opening in _OPENINGS_OF_LONG_QUOTES)

    def _is_quoted(self, start: TreePoint, end: TreePoint) -> bool:
        if self.language is None:
            return False
        parsed = self._parsed
        if parsed is None:
            parsed = _parse(self._parsed_as, self.language, None)
            self._parsed = parsed
        return parsed.is_quoted(start, end)

    def shrink(self) -> None:
        """Free the index of names, and the syntax tree, which is many times the text's size. Both can be made again."""
        self._parsed = None
        vars(self).pop("_by_name", None)
        # The outline is kept for long, and many lines are alike.
        distinct: dict[str, str] = {}
        self.lines = [distinct.setdefault(line, line) for line in self.lines]

    def header(self, definition: Definition) -> str:
        """The line of its name."""
        return self.lines[definition.line - 1]

    def body(self, definition: Definition) -> list[str]:
        return self.lines[definition.start - 1 : definition.end]

    def byte_column(self, line: int, utf16_column: int) -> int:
        text = self._line_or_nothing(line)
        if text.isascii():
            return utf16_column
        before = text.encode("utf-16-le", "replace")[: _UTF16_UNIT_BYTES * utf16_column]
        return len(before.decode("utf-16-le", "ignore").encode())

    def character_column(self, line: int, byte_column: int) -> int:
        before = self.lines[line - 1].encode(errors="replace")[:byte_column]
        return len(before.decode(errors="ignore"))

    def _line_or_nothing(self, line: int) -> str:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else ""


def package_of(text: str, language: Language) -> list[str]:
    """The components of the first package or namespace that the text declares."""
    if not language.package_keywords:
        return []
    keywords = "|".join(language.package_keywords)
    declaration = re.search(rf"^(?:{keywords}) +([\w.\\]+)", text, re.MULTILINE)
    return split_name(declaration[1]) if declaration else []


def can_parse(language: Language) -> bool:
    """Without its parser, a file is treated like one in an unknown language."""
    if language.syntax is None:
        return True
    return is_installed("tree_sitter") and is_installed(language.syntax.package)


def _parse(text: str, language: Language, earlier: "ParsedText | ScannedR | None") -> "ParsedText | ScannedR":
    if language.syntax is None:
        return ScannedR(text)
    from profls.documents.parsing import ParsedText

    return ParsedText(text, language, language.syntax, earlier if isinstance(earlier, ParsedText) else None)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
