"""The parts of the processed format that are read, in all versions at once.

Producers write old fields under new version numbers, so the fields that are there decide.
"""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import msgspec

from profls.errors import ProflsError
from profls.formats.common.json_numbers import ABSENT
from profls.formats.firefox.builder import Meta, ThreadNames

T = TypeVar("T")

# Any column that is not essential may be missing, null or short.
IndexColumn: TypeAlias = list[int | None] | None


def cell(column: Sequence[T | None] | None, row: int | None) -> T | None:
    """None where the column, the row or the value is missing."""
    return column[row] if column and row is not None and 0 <= row < len(column) else None


def referred(table: Sequence[T], index: int | None, what: str) -> T | None:
    """The row that an index refers to. Both null and -1 refer to none."""
    if index is None or index == -1:
        return None
    if not 0 <= index < len(table):
        raise ProflsError(f"it refers to a {what} that it does not define")
    return table[index]


class _Object(msgspec.Struct, gc=False, rename="camel"):
    pass


class Library(_Object):
    name: str | None = None
    path: str | None = None
    debug_name: str | None = None
    breakpad_id: str | None = None
    code_id: str | None = None


class StackTable(_Object):
    frame: list[int]
    prefix: IndexColumn = None
    prefix_offset: list[int] | None = None


class FrameTable(_Object):
    func: list[int]
    line: IndexColumn = None
    address: list[int | float | None] | None = None
    lib: IndexColumn = None
    original_location: IndexColumn = None


class FuncTable(_Object):
    name: list[int]
    is_script: list[bool | int | None] | None = msgspec.field(default=None, name="isJS")
    resource: IndexColumn = None
    file_name: IndexColumn = None
    source: IndexColumn = None
    line_number: IndexColumn = None
    column_number: IndexColumn = None
    original_location: IndexColumn = None


class ResourceTable(_Object):
    name: IndexColumn = None
    type: IndexColumn = None
    lib: IndexColumn = None


class Sources(_Object):
    filename: list[int | None] = []


class SourceLocations(_Object):
    source: list[int] = []
    line: IndexColumn = None
    column: IndexColumn = None


class Weighted(_Object):
    """Samples or allocations. Their long columns are left to `json_numbers`."""

    stack: msgspec.Raw
    length: int | None = None
    time: msgspec.Raw = ABSENT
    time_deltas: msgspec.Raw = ABSENT
    weight: msgspec.Raw = ABSENT
    duration: msgspec.Raw = ABSENT
    """The weight, before version 29."""
    weight_type: str | None = None
    cpu: msgspec.Raw = msgspec.field(default=ABSENT, name="threadCPUDelta")
    memory_address: list[int | float | None] | None = None


class OldStrings(_Object):
    array: list[str] = msgspec.field(name="_array")


class ProcessedTables(ThreadNames, rename="camel"):
    """A thread, or `shared`: the tables have moved from the one to the other, a few at a time."""

    string_array: list[str] | None = None
    string_table: OldStrings | None = None
    libs: list[Library] | None = None
    stack_table: StackTable | None = None
    frame_table: FrameTable | None = None
    func_table: FuncTable | None = None
    resource_table: ResourceTable | None = None
    sources: Sources | None = None
    source_location_table: SourceLocations | None = None


class ProcessedThread(ProcessedTables, kw_only=True, rename="camel"):
    samples: Weighted
    js_allocations: Weighted | None = None
    native_allocations: Weighted | None = None


class ProcessedHeader(_Object):
    meta: Meta


class ProcessedFile(ProcessedHeader):
    threads: list[ProcessedThread]
    libs: list[Library] = []
    shared: ProcessedTables = msgspec.field(default_factory=ProcessedTables)
