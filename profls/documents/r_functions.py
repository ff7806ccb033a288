"""Finds the functions of an R text by its brackets. No tree-sitter grammar for R is published as a wheel."""

import re
from bisect import bisect_right
from typing import NamedTuple

from profls.documents.definition import Definition, TreePoint

_TOKEN = re.compile(
    r"""
    (?P<comment>\#[^\n]*)
    | (?P<string>[rR](?P<quote>["'])(?P<dashes>-*)[(\[{].*?[)\]}](?P=dashes)(?P=quote)
        | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | `[^`\n]*+`)
    | (?P<word>[\w.]+)
    | (?P<operator><<?-|[=!<>]=|%[^%\n]*%|\|>|[-+*/^&|~<>=!:$@?])
    | (?P<other>\S|\n)
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENINGS = ("(", "[", "{")
_CLOSINGS = (")", "]", "}")
_ASSIGNMENTS = ("<-", "<<-", "=")
_WORDS_BEFORE_A_CONDITION = ("if", "for", "while", "function", "\\")
_WORDS_BEFORE_AN_EXPRESSION = ("else", "repeat")


class _RToken(NamedTuple):
    kind: str
    text: str
    start: int
    """In characters from the start of the text."""


class ScannedR:
    """It has the part of `ParsedText` that an outline uses."""

    def __init__(self, text: str) -> None:
        self.scopes: set[str] = set()
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        tokens = [_RToken(found.lastgroup or "", found[0], found.start()) for found in _TOKEN.finditer(text)]
        self._long_strings = [
            (self._point(token.start), self._point(token.start + len(token.text)))
            for token in tokens
            if token.kind == "string" and "\n" in token.text
        ]
        self._tokens = [token for token in tokens if token.kind != "comment"]
        self._closing = _matching_brackets(self._tokens)
        self.definitions = self._find_definitions()

    def is_quoted(self, start: TreePoint, end: TreePoint) -> bool:
        """Whether this stretch is within a string of several lines."""
        return any(first < start and end < last for first, last in self._long_strings)

    def _find_definitions(self) -> list[Definition]:
        tokens = self._tokens
        definitions = []
        open_brackets = []
        for index, token in enumerate(tokens[:-1]):
            if token.text in _OPENINGS:
                open_brackets.append(token.text)
            elif token.text in _CLOSINGS and open_brackets:
                open_brackets.pop()
            elif token.text in ("function", "\\") and tokens[index + 1].text == "(":
                definitions.append(self._definition(index, is_argument=open_brackets[-1:] in (["("], ["["])))
        return definitions

    def _definition(self, keyword: int, is_argument: bool) -> Definition:
        tokens = self._tokens
        name = self._assigned_name(keyword)
        parameters = self._point(tokens[keyword + 1].start)
        start = self._point((name or tokens[keyword]).start)
        last = tokens[self._end_of_expression(self._closing[keyword + 1] + 1, is_argument)]
        return Definition(
            name=name.text.strip("`\"'") if name else "",
            scope=(),
            is_closure=name is None or is_argument,
            start=start.row + 1,
            line=start.row + 1,
            parameters=parameters.row + 1,
            end=self._point(last.start + len(last.text) - 1).row + 1,
            start_column=start.column,
            parameters_column=parameters.column,
            name_column=start.column,
            name_end_column=start.column + (len(name.text.encode(errors="replace")) if name else 1),
        )

    def _assigned_name(self, keyword: int) -> _RToken | None:
        before = keyword - 1
        while before > 0 and self._tokens[before].text == "\n":
            before -= 1
        if before < 1 or self._tokens[before].text not in _ASSIGNMENTS:
            return None
        name = self._tokens[before - 1]
        return name if name.kind in ("word", "string") else None

    def _end_of_expression(self, start: int, is_argument: bool) -> int:
        """The index of its last token. The end of a line ends it, unless something more must follow."""
        tokens = self._tokens
        last = start - 1
        is_complete = False
        index = start
        while index < len(tokens) and tokens[index].text not in (*_CLOSINGS, ",", ";"):
            token = tokens[index]
            if token.text == "\n":
                if is_complete and not is_argument and not self._is_else_next(index):
                    break
            elif token.text in _OPENINGS:
                is_complete = token.text != "(" or tokens[index - 1].text not in _WORDS_BEFORE_A_CONDITION
                index = last = self._closing[index]
            else:
                is_complete = token.kind != "operator" and token.text not in _WORDS_BEFORE_AN_EXPRESSION
                last = index
            index += 1
        return last

    def _is_else_next(self, index: int) -> bool:
        while index < len(self._tokens) - 1 and self._tokens[index].text == "\n":
            index += 1
        return self._tokens[index].text == "else"

    def _point(self, offset: int) -> TreePoint:
        row = bisect_right(self._line_starts, offset) - 1
        return TreePoint(row, len(self._text[self._line_starts[row] : offset].encode(errors="replace")))


def _matching_brackets(tokens: list[_RToken]) -> dict[int, int]:
    """For each opening bracket, the index of the one that closes it, or of the last token if none does."""
    closing = {}
    unclosed = []
    for index, token in enumerate(tokens):
        if token.text in _OPENINGS:
            unclosed.append(index)
        elif token.text in _CLOSINGS and unclosed:
            closing[unclosed.pop()] = index
    return closing | dict.fromkeys(unclosed, len(tokens) - 1)
