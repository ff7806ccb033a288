"""Gives a fresh V8 profile the positions of the source, for scripts that a runner compiled in memory.

tsx, ts-node, vitest and jest hand V8 generated code under the source file's name. That code and its source map are
gone when the process ends, so the map is applied here, once, and the saved profile is true to the files that it names.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from profls.documents.definitions import Definition
from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.documents.store import saved_text
from profls.documents.text import normalise
from profls.formats.v8.one_line import ONE_OF_MANY_LINES
from profls.languages import language_of
from profls.languages.names import Name, parse_name
from profls.placement.files.paths import parse_path
from profls.placement.lines.anchors import anchor
from profls.placement.lines.source_map import OriginalPosition, SourceMap, find_source_map
from profls.placement.visits import Visit

_UNKNOWN_LINE = 0


class ScriptText(msgspec.Struct, rename="camel"):
    """What hooks/preload.cjs saves of a script that has a source map."""

    script_id: str
    url: str
    text: str


class _Compiled(NamedTuple):
    generated_lines: list[str]
    source_map: SourceMap
    source: Outline
    source_name: str
    """As the map spells it."""


class _SourceFunction(NamedTuple):
    """As in a V8 call frame, positions count from 0."""

    line: int
    column: int
    definition: Definition | None = None


def apply_source_maps(content: dict[str, Any], scripts: Iterable[ScriptText]) -> None:
    """Changes a .cpuprofile in place."""
    sampled = {str(node["callFrame"]["scriptId"]) for node in content["nodes"]}
    compiled = {script.script_id: _read(script) for script in scripts if script.script_id in sampled}
    for node in content["nodes"]:
        if script := compiled.get(str(node["callFrame"]["scriptId"])):
            _move_to_source(node, script)


def _read(script: ScriptText) -> _Compiled | None:
    """None if the script is its file as it stands, whose map is followed when the profile is shown."""
    recorded = parse_path(script.url)
    path = recorded.local() if recorded else None
    source = saved_text(DocumentId(path)) if path else None
    generated = normalise(script.text)
    if path is None or source is None or source == generated:
        return None
    source_map = find_source_map(path, generated, lambda file: saved_text(DocumentId(file)))
    if source_map is None:
        return None
    # A runner may also combine its map with the file's own, and then none leads to the file that the profile names.
    names = [name for name in source_map.sources if Path(name).name == path.name]
    source_name = names[0] if len(names) == 1 else ""
    return _Compiled(generated.split("\n"), source_map, Outline(source, language_of(path)), source_name)


def _move_to_source(node: dict[str, Any], script: _Compiled) -> None:
    call = node["callFrame"]
    function = _function_in_source(call, script)
    if function is None:  # The compiler added it, so it is in no file.
        node["callFrame"] = {**call, "url": "", "lineNumber": -1, "columnNumber": -1}
        node.pop("positionTicks", None)
        return
    node["callFrame"] = {**call, "lineNumber": function.line, "columnNumber": function.column}
    if function.definition is None and parse_name(call["functionName"]).kind == "closure":
        node["callFrame"]["functionName"] = ""
    for entry in node.get("positionTicks", []):
        entry["line"] = _line_in_source(entry["line"], function.definition, script)


def _function_in_source(call: dict[str, Any], script: _Compiled) -> _SourceFunction | None:
    name = parse_name(call["functionName"])
    start = _position_in_source(script.source_map.position(call["lineNumber"] + 1, call["columnNumber"] + 1), script)
    is_whole_script = call["lineNumber"] == 0 and call["columnNumber"] == 0
    if start and not is_whole_script and (definition := _definition_at(start, name, script.source)):
        before = script.source.lines[definition.parameters - 1].encode()[: definition.parameters_column]
        column = len(before.decode(errors="ignore").encode("utf-16-le")) // 2
        return _SourceFunction(definition.parameters - 1, column, definition)
    if name.kind == "closure":  # A runner wraps a module's top-level code in a function.
        return _SourceFunction(line=0, column=0)
    is_of_a_class = script.source.has_scope(name.simple) or not name.simple.isidentifier()
    return _SourceFunction(start.line - 1, start.column - 1) if start and is_of_a_class else None


def _definition_at(start: OriginalPosition, name: Name, source: Outline) -> Definition | None:
    visit = Visit(name.simple, Name(name.simple, kind="any"), start=start.line, column=start.column, lines={0: 0})
    index = anchor([visit], source).definitions.get(0)
    if index is None:
        return None
    definition = source.definitions[index]
    # A compiler may add a number to a name, to keep it apart from another.
    has_its_name = index in source.definitions_named(name.simple) or name.simple.startswith(definition.name)
    return definition if name.kind == "closure" or has_its_name else None


def _line_in_source(generated_line: int, definition: Definition | None, script: _Compiled) -> int:
    """V8 records no column for a tick. So on a line that was made of several, only a short function has its line."""
    if definition and definition.start == definition.end:
        return definition.start
    if not 0 < generated_line <= len(script.generated_lines):
        return _UNKNOWN_LINE
    is_indented = script.generated_lines[generated_line - 1][:1].isspace()
    position = script.source_map.position_of_line(generated_line, is_indented)
    if position is None and definition and script.source_map.position(generated_line, 1):
        return ONE_OF_MANY_LINES
    position = _position_in_source(position, script)
    if position is None or (definition and not definition.holds(position.line)):
        return _UNKNOWN_LINE
    if definition is None and script.source.owners[min(position.line, len(script.source.lines))] is not None:
        return _UNKNOWN_LINE
    return position.line


def _position_in_source(position: OriginalPosition | None, script: _Compiled) -> OriginalPosition | None:
    return position if position and position.source == script.source_name else None
