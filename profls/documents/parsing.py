"""Parses a text with tree-sitter. Given the parse of a similar text, it works only on what differs."""

import importlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree

from profls.documents.definition import Definition, TreePoint
from profls.documents.tree_reading import Defined, bytes_to_parse, read_definitions, spelling
from profls.languages import Language
from profls.languages.language import Syntax

# A class or namespace of more bytes than this is read member by member, so that an edit in it costs little.
_LARGE_SCOPE_BYTES = 4096
_QUOTED_NODE_TYPES = ("comment", "string_content", "string_fragment")


class _Grammar(NamedTuple):
    language: tree_sitter.Language
    query: Query


class _Piece(NamedTuple):
    """A node that is read as a whole."""

    node: Node
    scope: tuple[str, ...]


class _PieceKey(NamedTuple):
    """Pieces that agree in these define the same functions."""

    source: bytes
    column: int
    scope: tuple[str, ...]


class ParsedText:
    """It does not change once it is made. Any thread may use it, because each use works on a copy of the tree."""

    def __init__(self, text: str, language: Language, syntax: Syntax, earlier: "ParsedText | None" = None) -> None:
        self.definitions: list[Definition] = []
        self.scopes: set[str] = set()
        self._language: Language = language
        self._syntax = syntax
        self._source: bytes = bytes_to_parse(text)
        self._defined: dict[_PieceKey, Defined] = {}

        parser = Parser(_grammar(language).language)
        if earlier and earlier._language is language:
            self._tree: Tree = parser.parse(self._source, earlier._tree_edited_to(self._source))
            self._read_pieces(known=earlier._defined)
        else:
            self._tree = parser.parse(self._source)
            self._read_pieces(known={})

    def is_quoted(self, start: TreePoint, end: TreePoint) -> bool:
        """Whether this stretch is within one string or comment."""
        node = self._tree.copy().root_node.descendant_for_point_range(start, end)
        return node is not None and node.type.endswith(_QUOTED_NODE_TYPES)

    def _read_pieces(self, known: dict[_PieceKey, Defined]) -> None:
        query = _grammar(self._language).query
        for node, scope in self._pieces(self._tree.root_node, ()):
            start = TreePoint(*node.start_point)
            key = _PieceKey(self._source[node.start_byte : node.end_byte], start.column, scope)
            defined = known.get(key) or read_definitions(node, scope, query, self._syntax)
            self._defined[key] = defined
            self.definitions += [definition.moved(start.row) for definition in defined.definitions]
            self.scopes.update(defined.scopes, scope)

    def _pieces(self, parent: Node, scope: tuple[str, ...]) -> Iterator[_Piece]:
        """The children of a node, with each large scope replaced by its members."""
        for node in parent.named_children:
            is_large = node.end_byte - node.start_byte > _LARGE_SCOPE_BYTES
            body = node.child_by_field_name("body") if is_large else None
            if body and (name := self._scope_name(node)):
                yield from (_Piece(child, scope) for child in node.named_children if child != body)
                yield from self._pieces(body, (*scope, *spelling(name, self._syntax)))
            else:
                yield _Piece(node, scope)

    def _scope_name(self, node: Node) -> Node | None:
        """None unless the node itself is a scope with a name."""
        cursor = QueryCursor(_grammar(self._language).query)
        cursor.set_max_start_depth(0)
        captures = cursor.captures(node)
        return captures["name"][0] if "scope" in captures and "name" in captures else None

    def _tree_edited_to(self, new: bytes) -> Tree:
        """A copy of the tree that knows the one stretch in which the new source differs."""
        old = self._source
        start = _common_prefix_length(old, new)
        common_suffix = _common_prefix_length(old[start:][::-1], new[start:][::-1])
        old_end = len(old) - common_suffix
        new_end = len(new) - common_suffix
        tree = self._tree.copy()
        tree.edit(
            start_byte=start,
            old_end_byte=old_end,
            new_end_byte=new_end,
            start_point=_point_at(old, start),
            old_end_point=_point_at(old, old_end),
            new_end_point=_point_at(new, new_end),
        )
        return tree


@cache
def _grammar(language: Language) -> _Grammar:
    syntax = language.syntax
    assert syntax
    load = getattr(importlib.import_module(syntax.package), syntax.loader)
    loaded = tree_sitter.Language(load())
    return _Grammar(loaded, Query(loaded, syntax.query))


def _common_prefix_length(one: bytes, other: bytes) -> int:
    """This runs for each keystroke, so NumPy compares the bytes. `argmax` gives the first that differs."""
    shared = min(len(one), len(other))
    differs = np.frombuffer(one, np.uint8)[:shared] != np.frombuffer(other, np.uint8)[:shared]
    return int(differs.argmax()) if differs.any() else shared


def _point_at(source: bytes, offset: int) -> TreePoint:
    line_start = source.rfind(b"\n", 0, offset) + 1
    return TreePoint(source.count(b"\n", 0, offset), offset - line_start)
