"""Gives a fresh V8 profile the positions of the source, for scripts that a runner compiled in memory.

tsx, ts-node, vitest and jest hand V8 generated code under the source file's name. That code and its source map are
gone when the process ends, so the map is applied here, once, and the saved profile is true to the files that it names.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from profls.documents.definition import Definition
from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.documents.store import saved_text
from profls.documents.text import normalise
from profls.formats.v8.generated import ONE_OF_MANY_LINES
from profls.languages import language_of
from profls.languages.names import Name, parse_name
from profls.placement.files.paths import local_path
from profls.placement.lines.anchors import anchor
from profls.placement.lines.source_map import OriginalPosition, SourceMap, find_source_map
from profls.placement.visits import Visit

_UNKNOWN_LINE = 0


class ScriptText(msgspec.Struct, rename="camel"):
    """What hooks/scripts.cjs saves of a script that has a source map."""

    url: str
    text: str
    script_id: str | None = None
    """V8's id, which a script that was saved before it was compiled lacks."""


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


def read_scripts(file: Path) -> list[ScriptText]:
    *whole_lines, _cut_short = file.read_bytes().split(b"\n")
    # Only `json` reads the lone surrogates that a script may hold.
    return [msgspec.convert(json.loads(line), ScriptText) for line in whole_lines]


def apply_source_maps(nodes: list[dict[str, Any]], scripts: Sequence[ScriptText]) -> None:
    """Changes a profile's nodes in place."""
    urls = {str(node["callFrame"]["scriptId"]): node["callFrame"]["url"] for node in nodes}
    compiled = {script_id: _read(script) for script_id, script in _by_id(scripts, urls).items()}
    for node in nodes:
        if script := compiled.get(str(node["callFrame"]["scriptId"])):
            _move_to_source(node, script)


def _by_id(scripts: Sequence[ScriptText], urls: dict[str, str]) -> dict[str, ScriptText]:
    """For the ids in `urls`. A script without an id is known by its file, unless that was compiled in two ways."""
    found = {script.script_id: script for script in scripts if script.script_id and script.script_id in urls}
    by_file: dict[Path | None, dict[str, ScriptText]] = {}
    for script in scripts:
        if script.script_id is None:
            by_file.setdefault(local_path(script.url), {})[script.text] = script
    for script_id, url in urls.items():
        versions = list(by_file.get(local_path(url), {}).values())
        if len(versions) == 1:
            found[script_id] = versions[0]
    return found


def _read(script: ScriptText) -> _Compiled | None:
    """None if the script is its file as it stands, whose map is followed when the profile is shown."""
    path = local_path(script.url)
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
    line = call["lineNumber"] + 1
    column = call["columnNumber"] + 1
    start = _position_in_source(script.source_map.position(line, column), script)
    # A map may have nothing for the `(` at which V8 puts a function, so the first parameter is tried first.
    after_start = _position_in_source(script.source_map.position(line, column + 1), script)
    is_whole_script = line == 1 and column <= 1  # vitest gives its wrapper a negative column.
    definition = _definition_at(after_start, name, script.source) or _definition_at(start, name, script.source)
    if definition and not is_whole_script:
        before = script.source.lines[definition.parameters - 1].encode()[: definition.parameters_column]
        utf16_units = len(before.decode(errors="ignore").encode("utf-16-le")) // 2
        return _SourceFunction(definition.parameters - 1, utf16_units, definition)
    if name.kind == "closure":  # A runner wraps a module's top-level code in a function.
        return _SourceFunction(line=0, column=0)
    is_of_a_class = script.source.has_scope(name.simple) or not name.simple.isidentifier()
    return _SourceFunction(start.line - 1, start.column - 1) if start and is_of_a_class else None


def _definition_at(start: OriginalPosition | None, name: Name, source: Outline) -> Definition | None:
    if start is None:
        return None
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
