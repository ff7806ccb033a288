"""Finds the lines that V8 does not record, where the source leaves only one choice.

V8 says which function called which, and which function allocated, but not on which line.
"""

import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from profls.documents.definition import Definition
from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.documents.store import saved_text
from profls.languages import language_of
from profls.placement.files.paths import DEPENDENCY_FOLDERS, local_path

_NAME = re.compile(r"(?P<name>#?[\w$]+)(?P<call>\s*(?:\?\.|<[^()]*>)?\()?")
"""A name is called if it stands before `(`, `?.(` or TypeScript's `<T>(`."""
_IMPORT_OR_EXPORT = re.compile(r"\s*((import|export) \{|(const|let|var) \{.*\} = require\(|module\.exports = \{)")
_ENDS_AS_GENERATOR = re.compile(r"\*\s*#?[\w$]*\s*(<[^()]*>)?\s*$")
"""For the text before a function's parameters."""
_DEEPEST_INLINING = 5
_ONLY_BRACKETS = re.compile(r"[\s)\]};,]*")
_PLAIN_HEADER = re.compile(r"\([^=.{]*\)[^={]*(=>)?\s*\{\s*")
"""Parameters that allocate nothing, as defaults and `...rest` would, up to the `{` that ends the line."""


class _RecordedFunction(NamedTuple):
    """As in a V8 call frame, the position is that of the parameters, and counts from 0."""

    url: str
    line: int
    column: int


class _FunctionText(NamedTuple):
    outline: Outline
    definition: Definition | None
    """None for a script's top-level code."""


class SourceLines:
    """Reads the user's own files, unless they were saved after `started`."""

    def __init__(self, started: float) -> None:
        self._started = started
        self._outline = cache(self._read_outline)
        self._text = cache(self._find_text)
        self._calls = cache(self._find_calls)

    def add_call_lines(self, nodes: dict[int, Any], *, lacks_inlined_frames: bool = False) -> None:
        """Gives a node the key `callLine`, if its parent names that function on just one line, and calls it there."""
        for parent in nodes.values():
            calls = self._calls(_recorded(parent["callFrame"]))
            if not calls:
                continue
            for child in _children(parent, nodes):
                name = _name_of(child)
                # A generator runs where it is iterated, and not where it is called.
                if name not in calls or self._is_generator(_recorded(child["callFrame"])):
                    continue
                if not (lacks_inlined_frames and _is_also_called_indirectly(name, parent, nodes)):
                    child["callLine"] = calls[name]

    def only_line_of(self, call_frame: dict[str, Any]) -> int | None:
        """The line that holds all of a function's code, if one does."""
        text = self._text(_recorded(call_frame))
        if text is None or text.definition is None:
            return None
        outline = text.outline
        definition = text.definition
        lines = [
            line
            for line in range(definition.parameters, definition.end + 1)
            if outline.is_code(line) and not _ONLY_BRACKETS.fullmatch(outline.lines[line - 1])
        ]
        start = outline.character_column(definition.parameters, definition.parameters_column)
        if _PLAIN_HEADER.fullmatch(outline.lines[definition.parameters - 1], start):
            lines.remove(definition.parameters)
        return lines[0] if len(lines) == 1 else None

    def _is_generator(self, function: _RecordedFunction) -> bool:
        text = self._text(function)
        if text is None or text.definition is None:
            return False
        line = text.definition.parameters
        column = text.outline.character_column(line, text.definition.parameters_column)
        return bool(_ENDS_AS_GENERATOR.search(text.outline.lines[line - 1][:column]))

    def _read_outline(self, url: str) -> Outline | None:
        path = local_path(url) if url else None
        if path is None or any(part in DEPENDENCY_FOLDERS for part in path.parts):
            return None
        try:
            text = saved_text(DocumentId(path)) if path.stat().st_mtime <= self._started else None
        except OSError:
            return None
        outline = Outline(text, language_of(path)) if text else None
        return outline if outline and outline.language else None

    def _find_text(self, function: _RecordedFunction) -> _FunctionText | None:
        outline = self._outline(function.url)
        if outline is None:
            return None
        if function.line == 0 and function.column == 0:
            return _FunctionText(outline, None)
        line = function.line + 1
        column = outline.byte_column(line, function.column)
        # V8 puts an arrow function at its start, which may be the word `async`.
        found = [
            definition
            for definition in outline.definitions
            if (definition.parameters, definition.parameters_column) == (line, column)
            or (definition.start, definition.start_column) == (line, column)
        ]
        return _FunctionText(outline, found[0]) if len(found) == 1 else None

    def _find_calls(self, function: _RecordedFunction) -> dict[str, int]:
        """By name, the one line that calls it. Any other mention may be a call too, as in `items.map(name)`."""
        text = self._text(function)
        if text is None:
            return {}
        outline = text.outline
        declarations = {
            (each.line, outline.character_column(each.line, each.name_column)) for each in outline.definitions
        }
        calls: dict[str, int] = {}
        mentions: dict[str, set[int]] = defaultdict(set)
        for line in _own_lines(text):
            code = outline.lines[line - 1]
            for found in _NAME.finditer(code):
                if (line, found.start()) in declarations:
                    continue
                if found["call"]:
                    calls[found["name"]] = line
                if found["call"] or not _IMPORT_OR_EXPORT.match(code):
                    mentions[found["name"]].add(line)
        return {name: line for name, line in calls.items() if len(mentions[name]) == 1}


def _is_also_called_indirectly(name: str, caller: dict[str, Any], nodes: dict[int, Any]) -> bool:
    """Once V8 has inlined the functions in between, such a call looks like the caller's own."""
    between = [child for child in _children(caller, nodes) if _name_of(child) != name]
    for _ in range(_DEEPEST_INLINING):
        between = [child for node in between for child in _children(node, nodes)]
        if any(_name_of(node) == name for node in between):
            return True
    return False


def _children(node: dict[str, Any], nodes: dict[int, Any]) -> list[dict[str, Any]]:
    return [nodes[child] for child in node.get("children", [])]


def _name_of(node: dict[str, Any]) -> str:
    """V8 names a function after what it was assigned to, such as `exports.parse`."""
    name: str = node["callFrame"]["functionName"]
    return name.rpartition(".")[2]


def _own_lines(text: _FunctionText) -> list[int]:
    """A line on which an inner function starts or ends may hold the outer one's code too."""
    outline, definition = text
    first = definition.parameters if definition else 1
    last = definition.end if definition else len(outline.lines)
    lines = set(range(first, last + 1))
    for inner in outline.definitions:
        is_inside = definition is None or (inner.parameters, inner.parameters_column) > (
            definition.parameters,
            definition.parameters_column,
        )
        if is_inside and inner.end <= last:
            lines -= set(range(inner.start + 1, inner.end))
    return [line for line in lines if outline.can_run(line)]


def _recorded(call_frame: dict[str, Any]) -> _RecordedFunction:
    return _RecordedFunction(call_frame["url"], call_frame["lineNumber"], call_frame["columnNumber"])
