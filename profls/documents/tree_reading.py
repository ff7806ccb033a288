"""Reads the functions that one node of a syntax tree defines."""

from typing import Literal, NamedTuple

from tree_sitter import Node, Query, QueryCursor

from profls.documents.definition import Definition, TreePoint
from profls.documents.unreadable import UNREADABLE
from profls.languages.language import Syntax
from profls.languages.names import split_name

# No grammar allows U+FFFD in a name, so the parser gets this rare letter in its place. Both take three bytes.
_LETTER_FOR_UNREADABLE = "\ua66e"


class Defined(NamedTuple):
    """What a node defines. Its own first line is line 1, so this stays true when the node moves."""

    definitions: list[Definition]
    scopes: list[str]


class _Captured(NamedTuple):
    """One match of a language's query."""

    node: Node
    kind: Literal["function", "closure", "scope"]
    name: Node | None
    qualifiers: list[Node]


class _OpenScope(NamedTuple):
    end_byte: int
    path: tuple[str, ...]


class _LastEquation(NamedTuple):
    node: Node
    position: int
    """Of its function among the definitions."""


def read_definitions(top: Node, scope: tuple[str, ...], query: Query, syntax: Syntax) -> Defined:
    """`scope` holds the names of the scopes around `top`."""
    defined = Defined(definitions=[], scopes=[])
    first_row = TreePoint(*top.start_point).row
    open_scopes: list[_OpenScope] = []
    last_equations: dict[tuple[str, ...], _LastEquation] = {}
    for captured in _captures(top, query, syntax):
        node = captured.node
        while open_scopes and open_scopes[-1].end_byte <= node.start_byte:
            open_scopes.pop()
        name_nodes = [*captured.qualifiers, captured.name]
        names = [name for name_node in name_nodes if name_node for name in spelling(name_node, syntax)]
        if not names and captured.kind == "scope" and node.type in syntax.closure_names:
            names = [syntax.closure_names[node.type]]
        around = open_scopes[-1].path if open_scopes else scope
        path = (*around, *names)
        open_scopes.append(_OpenScope(node.end_byte, path))
        if captured.kind == "scope":
            defined.scopes.extend(names)
            continue

        if names:
            definition = _definition(captured, path[-1], path[:-1], syntax)
        else:
            definition = _definition(captured, syntax.closure_names.get(node.type, ""), path, syntax)
        definition = definition.moved(-first_row)

        last = last_equations.get(path)
        if node.type == syntax.equation and last and _previous_code(node) == last.node:
            position = last.position
            defined.definitions[position] = defined.definitions[position]._replace(end=definition.end)
        else:
            position = len(defined.definitions)
            defined.definitions.append(definition)
        last_equations[path] = _LastEquation(node, position)
    return defined


def bytes_to_parse(text: str) -> bytes:
    return text.replace(UNREADABLE, _LETTER_FOR_UNREADABLE).encode(errors="replace")


def spelling(name: Node, syntax: Syntax) -> list[str]:
    """The components of a name as it stands in the source."""
    return [part.replace(_LETTER_FOR_UNREADABLE, UNREADABLE) for part in _components(name, syntax)]


def _components(name: Node, syntax: Syntax) -> list[str]:
    text = (name.text or b"").decode(errors="replace")
    if text.isidentifier() or (name.type.endswith("identifier") and not name.named_children):
        return [text]
    if name.type in syntax.name_quotes:
        return [text.strip(syntax.name_quotes[name.type])]
    return [part for part in split_name(text) if part not in syntax.receivers]


def _captures(top: Node, query: Query, syntax: Syntax) -> list[_Captured]:
    """In order of their start, each before those within it."""
    found = []
    for _, captures in QueryCursor(query).matches(top):
        kind = _kind(captures)
        node = captures[kind][0]
        if not node.is_named:  # A keyword may have the same type as the node that it starts.
            continue
        name = _declared_name(captures["name"][0], syntax) if "name" in captures else _given_name(node, syntax)
        found.append(_Captured(node=node, kind=kind, name=name, qualifiers=captures.get("qualifier", [])))
    return sorted(found, key=lambda captured: (captured.node.start_byte, -captured.node.end_byte))


def _kind(captures: dict[str, list[Node]]) -> Literal["function", "closure", "scope"]:
    if "function" in captures:
        return "function"
    return "closure" if "closure" in captures else "scope"


def _definition(captured: _Captured, name: str, scope: tuple[str, ...], syntax: Syntax) -> Definition:
    node = captured.node
    parent = node.parent
    with_decorators = parent if parent and parent.type == syntax.decorated else node
    parameters = node.child_by_field_name("parameters") or node
    start = TreePoint(*node.start_point)
    end = TreePoint(*node.end_point)
    parameters_start = TreePoint(*parameters.start_point)
    if captured.name:
        name_node = _last_component(captured.name)
        name_point = TreePoint(*name_node.start_point)
        name_width = name_node.end_byte - name_node.start_byte
    else:
        name_point = start
        name_width = 1
    # A node that includes its last newline ends at the start of the next row.
    last_row = end.row if end.column > 0 else end.row - 1
    return Definition(
        name=name,
        scope=scope,
        is_closure=captured.kind == "closure",
        start=min(TreePoint(*with_decorators.start_point).row, name_point.row) + 1,
        line=name_point.row + 1,
        parameters=parameters_start.row + 1,
        end=max(last_row, name_point.row) + 1,
        start_column=start.column,
        parameters_column=parameters_start.column,
        name_column=name_point.column,
        name_end_column=name_point.column + name_width,
    )


def _last_component(name: Node) -> Node:
    while inner := name.child_by_field_name("name") or name.child_by_field_name("property"):
        name = inner
    return name


def _declared_name(node: Node, syntax: Syntax) -> Node:
    while syntax.declarator_suffix and node.type.endswith(syntax.declarator_suffix) and node.named_children:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return node


def _given_name(node: Node, syntax: Syntax) -> Node | None:
    """The name of a closure or a class expression: its own, or that of what it is assigned to."""
    if own := node.child_by_field_name("name"):
        return own
    parent = node.parent
    if parent is None or parent.type not in syntax.assignments:
        return None
    return parent.child_by_field_name(syntax.assignments[parent.type])


def _previous_code(node: Node) -> Node | None:
    """The sibling before it that is not a comment."""
    sibling = node.prev_named_sibling
    while sibling and sibling.is_extra:
        sibling = sibling.prev_named_sibling
    return sibling
