"""A row's name and place for the terminal, a report or an agent: in the workspace's source where that is known."""

import re

from profls.present.labels import file_and_line
from profls.queries.replies import PlacedCall, Row

_MOST_PARTS_OF_A_FOREIGN_PATH = 3


def name_of(row: Row) -> str:
    """As recorded, since other commands take that. A minified or anonymous function has the source's name first."""
    recorded = row.name or "(anonymous)"
    if row.is_of_whole_file and row.own_path:
        return row.own_path
    if not row.own_path or row.source_name in recorded or not row.source_name.isidentifier():
        return recorded
    return f"{row.source_name} ({recorded})" if row.name else row.source_name


def own_place(row: Row) -> str | None:
    """In today's text, from the workspace's folder."""
    if row.own_path is None or row.location is None:
        return None
    return file_and_line(row.own_path, row.location.document.cell, row.location.line)


def place_of(row: Row) -> str:
    """Outside the workspace, it is the recorded place without the folders of the computer that recorded it."""
    if row.file == row.name:
        return ""
    if place := own_place(row):
        return place
    return file_and_line(row.library_path or short_path(row.file), None, row.line) if row.file else ""


def place_of_call(call: PlacedCall) -> str:
    return file_and_line(call.own_path or call.place.file, call.place.cell, call.place.line)


def short_path(recorded: str) -> str:
    parts = re.split(r"[/\\]", recorded)
    is_absolute = not parts[0] or parts[0].endswith(":")
    return "/".join(["…", *parts[1:][-_MOST_PARTS_OF_A_FOREIGN_PATH:]]) if is_absolute else recorded
