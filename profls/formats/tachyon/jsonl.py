"""Tachyon's JSON Lines: how often each place was sampled, without stacks."""

from typing import Annotated

import msgspec

from profls.errors import ProflsError
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stated_totals import add_places_without_calls
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND
from profls.formats.tachyon import JSONL
from profls.formats.tachyon.frames import HOW_TO_GET_STACKS, TachyonFrame
from profls.model import SAMPLES, Profile, Traits

_VERSION = 0
_Count = Annotated[int, msgspec.Meta(ge=0)]


class _JsonlString(msgspec.Struct, gc=False):
    str_id: int
    value: str


class _JsonlFrame(msgspec.Struct, gc=False):
    frame_id: int
    path_str_id: int
    func_str_id: int
    line: int = 0


class _JsonlCounts(msgspec.Struct, gc=False):
    frame_id: int
    self: _Count
    cumulative: _Count


class _JsonlRecord(msgspec.Struct, gc=False):
    """The keys of all the types of record."""

    type: str
    run_id: str
    v: int = _VERSION
    sample_interval_usec: float = 0
    strings: list[_JsonlString] = []
    frames: list[_JsonlFrame] = []
    entries: list[_JsonlCounts] = []


def read(source: ProfileStream) -> Profile:
    builder = CostBuilder(JSONL.name)
    builder.traits = Traits(functions_have_files=True)
    records = _records(source, builder)
    if len({record.run_id for record in records}) > 1:
        raise ProflsError("it holds several runs; save each in a file of its own")
    if newer := next((record.v for record in records if record.v != _VERSION), None):
        raise ProflsError(f"it is of version {newer} of Tachyon's JSON Lines; only version {_VERSION} is known")
    if not any(record.type == "end" for record in records):
        # The counts that are missing could be the largest, and every share would then be wrong.
        raise ProflsError("the file is cut short")

    strings = {each.str_id: each.value for record in records for each in record.strings}
    frames = {
        each.frame_id: TachyonFrame(strings[each.path_str_id], each.line, strings[each.func_str_id])
        for record in records
        for each in record.frames
    }
    counts = [each for record in records if record.type == "agg" for each in record.entries]
    places = [frames[each.frame_id].counted(builder, each.self, each.cumulative) for each in counts]
    add_places_without_calls(builder, places, HOW_TO_GET_STACKS)
    builder.interval = records[0].sample_interval_usec * MICROSECOND
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _records(source: ProfileStream, builder: CostBuilder) -> list[_JsonlRecord]:
    decoder = msgspec.json.Decoder(_JsonlRecord)
    lines = [line for line in source.lines() if line.strip()]
    records = [decoder.decode(line) for line in lines if line.lstrip().startswith("{")]
    builder.skipped(len(lines) - len(records))
    return records
