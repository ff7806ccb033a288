"""A text and the functions that it defines."""

import importlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree

from profls.languages import Language
from profls.languages.names import split_name


class Definition(NamedTuple):
    """Lines are 1-based, and columns count bytes of UTF-8."""

    name: str
    """Empty for a closure that nothing names."""
    scope: tuple[str, ...]
    is_closure: bool
    start: int
    """Its first line, decorators included."""
    line: int
    """The line of its name; without one, where it starts."""
    parameters: int
    end: int
    start_column: int
    parameters_column: int
    name_columns: tuple[int, int]

    def moved(self, by: int) -> "Definition":
        name, scope, is_closure, start, line, parameters, end, *columns = self
        return Definition(name, scope, is_closure, start + by, line + by, parameters + by, end + by, *columns)  # type: ignore[arg-type]


class _Part(NamedTuple):
    """What one piece of the tree defines, with lines counted from its own."""

    definitions: list[Definition]
    scopes: list[str]


class Outline:
    def __init__(self, text: str, language: Language | None, earlier: "Outline | None" = None) -> None:
        """`earlier` is a similar text: only what differs from it is parsed again."""
        self.text, self.language = text, language
        self.lines = text.split("\n")
        self.definitions: list[Definition] = []
        """In order of their start, so a function comes before those in it."""
        self.scopes: set[str] = set()
        self._source = text.encode(errors="replace")
        self._tree: Tree | None = None
        self._parts: dict[tuple[bytes, int, tuple[str, ...]], _Part] = {}
        if language:
            self._parse(language, earlier)

    @cached_property
    def named(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, definition in enumerate(self.definitions):
            found[definition.name].append(index)
            if definition.name == "constructor" and definition.scope:
                found[definition.scope[-1]].append(index)
        return dict(found)

    @cached_property
    def owners(self) -> list[int | None]:
        """For each line, from 1, the innermost function around it that is not a closure, or a closure in none."""
        owners: list[int | None] = [None] * (len(self.lines) + 2)
        for index, definition in enumerate(self.definitions):
            if not definition.is_closure or owners[definition.start] is None:
                owners[definition.start : definition.end + 1] = [index] * (definition.end + 1 - definition.start)
        return owners

    @cached_property
    def package(self) -> list[str]:
        found = re.search(r"^(?:package|module|namespace) +([\w.\\]+)", self.text, re.MULTILINE)
        return split_name(found[1]) if found else []

    def is_code(self, line: int) -> bool:
        text = self.lines[line - 1].strip() if 0 < line <= len(self.lines) else ""
        return bool(text) and not (self.language and text.startswith(self.language.comment))

    def is_quoted(self, line: int) -> bool:
        """Whether it starts inside a string or a comment of several lines."""
        text = self.lines[line - 1]
        start = line - 1, len(text) - len(text.lstrip())
        tree = self._tree
        if self.language and not tree:
            tree = self._tree = Parser(_grammar(self.language)[0]).parse(self._source)
        node = tree.copy().root_node.descendant_for_point_range(start, start) if tree else None
        return bool(node and node.type.endswith(("comment", "string_content", "string_fragment")))

    def forget_tree(self) -> None:
        """For a text that is kept long and not edited: the tree is many times its size."""
        self._tree, self._parts = None, {}

    def body(self, definition: Definition) -> list[str]:
        return self.lines[definition.start - 1 : definition.end]

    def byte_column(self, line: int, utf16_column: int) -> int:
        text = self.lines[line - 1] if 0 < line <= len(self.lines) else ""
        if text.isascii():
            return utf16_column
        before = text.encode("utf-16-le", "replace")[: 2 * utf16_column]
        return len(before.decode("utf-16-le", "ignore").encode())

    def name_columns(self, definition: Definition) -> tuple[int, int]:
        """In characters."""
        raw = self.lines[definition.line - 1].encode(errors="replace")
        start, end = (len(raw[:column].decode(errors="ignore")) for column in definition.name_columns)
        return start, end

    def _parse(self, language: Language, earlier: "Outline | None") -> None:
        loaded, query = _grammar(language)
        parser, known = Parser(loaded), {}
        if earlier and (tree := earlier._tree) and earlier.language is language:
            self._tree, known = parser.parse(self._source, earlier._edited(tree, self._source)), earlier._parts
        else:
            self._tree = parser.parse(self._source)
        for node, scope in _pieces(self._tree.root_node, (), query):
            row, column = node.start_point
            key = self._source[node.start_byte : node.end_byte], column, scope
            part = self._parts[key] = known.get(key) or _read_part(QueryCursor(query), node, scope)
            self.definitions += [definition.moved(row) for definition in part.definitions]
            self.scopes.update(part.scopes, scope)

    def _edited(self, tree: Tree, new: bytes) -> Tree:
        """This tree, told of the one stretch in which the new source differs."""
        old = self._source
        before, after = np.frombuffer(old, np.uint8), np.frombuffer(new, np.uint8)
        shared = min(len(old), len(new))
        start = int(np.argmax(np.append(before[:shared] != after[:shared], True)))
        tail = int(np.argmax(np.append(before[::-1][: shared - start] != after[::-1][: shared - start], True)))

        def point(source: bytes, offset: int) -> tuple[int, int]:
            return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1

        tree, old_end, new_end = tree.copy(), len(old) - tail, len(new) - tail
        tree.edit(start, old_end, new_end, point(old, start), point(old, old_end), point(new, new_end))
        return tree


@cache
def _grammar(language: Language) -> tuple[tree_sitter.Language, Query]:
    module = importlib.import_module(f"tree_sitter_{language.name}")
    loaded = tree_sitter.Language(getattr(module, language.loader)())
    return loaded, Query(loaded, language.query)


_LARGE_SCOPE = 4096
_PYTHON_CLOSURES = {
    "list_comprehension": "<listcomp>",
    "set_comprehension": "<setcomp>",
    "dictionary_comprehension": "<dictcomp>",
    "generator_expression": "<genexpr>",
}
# Where a closure takes a name from what it is assigned to: the parent's type, and its field with the name.
_ASSIGNMENTS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
    "init_declarator": "declarator",
    "let_declaration": "pattern",
}


def _pieces(parent: Node, scope: tuple[str, ...], query: Query) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """The top-level nodes, with a large class or namespace in its members, so that an edit spoils little."""
    for node in parent.named_children:
        if node.end_byte - node.start_byte > _LARGE_SCOPE and (body := node.child_by_field_name("body")):
            cursor = QueryCursor(query)
            cursor.set_max_start_depth(0)
            if {"scope", "name"} <= (captures := cursor.captures(node)).keys():
                yield from ((child, scope) for child in node.named_children if child != body)
                yield from _pieces(body, (*scope, *_spelling(captures["name"][0])), query)
                continue
        yield node, scope


def _read_part(cursor: QueryCursor, top: Node, scope: tuple[str, ...]) -> _Part:
    found = []
    for _, captures in cursor.matches(top):
        kind = next(kind for kind in ("function", "closure", "scope") if kind in captures)
        if captures[kind][0].is_named:
            found.append((captures[kind][0], kind, captures))
    found.sort(key=lambda each: (each[0].start_byte, -each[0].end_byte))
    part, first_row = _Part([], []), top.start_point[0]
    around: list[tuple[int, tuple[str, ...]]] = []
    previous: dict[tuple[str, ...], tuple[Node, int]] = {}
    for node, kind, captures in found:
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        name_node = _declared_name(captures["name"][0]) if "name" in captures else _given_name(node)
        names = [part for each in (*captures.get("qualifier", ()), name_node) if each for part in _spelling(each)]
        path = (*(around[-1][1] if around else scope), *names)
        around.append((node.end_byte, path))
        if kind == "scope":
            part.scopes.extend(names)
            continue
        definition = _definition(node, name_node, path, bool(names), kind == "closure").moved(-first_row)
        earlier, index = previous.get(path, (None, 0))
        if node.type == "function" and earlier and _previous_code(node) == earlier:  # Haskell's further equations
            part.definitions[index] = part.definitions[index]._replace(end=definition.end)
        else:
            index = len(part.definitions)
            part.definitions.append(definition)
        previous[path] = node, index
    return part


def _definition(node: Node, name: Node | None, path: tuple[str, ...], is_named: bool, is_closure: bool) -> Definition:
    outer = node.parent if node.parent and node.parent.type == "decorated_definition" else node
    while name and (inner := name.child_by_field_name("name") or name.child_by_field_name("property")):
        name = inner
    row, column = (name or node).start_point
    width = name.end_byte - name.start_byte if name else 1
    parameters = node.child_by_field_name("parameters") or node
    end_row, end_column = node.end_point
    unnamed = "<lambda>" if node.type == "lambda" and node.child_by_field_name("body") else ""
    return Definition(
        path[-1] if is_named else _PYTHON_CLOSURES.get(node.type, unnamed),
        path[:-1] if is_named else path,
        is_closure,
        min(outer.start_point[0], row) + 1,
        row + 1,
        parameters.start_point[0] + 1,
        max(end_row + (end_column > 0), row + 1),
        node.start_point[1],
        parameters.start_point[1],
        (column, column + width),
    )


def _declared_name(node: Node) -> Node:
    """Steps into C's declarators, which wrap the name in pointers and parameters."""
    while node.type.endswith("_declarator") and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _given_name(node: Node) -> Node | None:
    """Of a closure or a class expression."""
    parent = node.parent
    if own := node.child_by_field_name("name"):
        return own
    if parent is None or parent.type not in _ASSIGNMENTS:
        return None
    return parent.child_by_field_name(_ASSIGNMENTS[parent.type])


def _spelling(node: Node) -> list[str]:
    text = (node.text or b"").decode(errors="replace")
    if text.isidentifier() or (node.type.endswith("identifier") and not node.named_children):
        return [text]
    if node.type in ("string", "computed_property_name"):
        return [text.strip("'\"")]
    if node.type in ("operator", "prefix_id", "infix_id", "variable", "setter"):
        return [text.strip("()`")]
    return [part for part in split_name(text) if part not in ("this", "prototype")]


def _previous_code(node: Node) -> Node | None:
    sibling = node.prev_named_sibling
    while sibling and sibling.is_extra:
        sibling = sibling.prev_named_sibling
    return sibling
