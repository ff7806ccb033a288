"""A program that prints the sums of one part of a capture as JSON: `summing.py allocated|held CAPTURE`.

It is a process of its own because memray's reader is compiled code that a damaged file can crash, and so that the two
parts can be read at once. Only Python's frames are asked for: naming native ones may reach the network.
"""

import importlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any

_RELEASES = ("FREE", "MUNMAP", "PYMALLOC_FREE")
_LOGGED_ERROR = b"Memray ERROR"
_HEADER_BYTES = 64
_NUMBER_BYTES = 8


def main(part: str, capture: str) -> None:
    memray = importlib.import_module("memray")
    releases = {int(getattr(memray.AllocatorType, name)) for name in _RELEASES}
    with TemporaryFile() as log, _errors_written_to(log.fileno()), memray.FileReader(capture) as reader:
        is_aggregated = reader.metadata.file_format != memray.FileFormat.ALL_ALLOCATIONS
        if part == "held":
            records = {
                "peak_bytes": reader.get_high_watermark_allocation_records(merge_threads=False),
                "retained_bytes": reader.get_leaked_allocation_records(merge_threads=False),
            }
        elif not is_aggregated:
            records = {"bytes": reader.get_allocation_records()}
        else:
            records = {}
        sums = {metric: _sums(each, releases) for metric, each in records.items()}
        # At a record that is cut, memray only logs an error and stops.
        log.seek(0)
        is_cut = _LOGGED_ERROR in log.read()
        # An aggregated capture is written only when it is closed.
        has_ended = not is_cut and (is_aggregated or not _was_left_open(capture, reader.metadata))
    json.dump({"sums": sums, "has_ended": has_ended}, sys.stdout)


def _was_left_open(capture: str, metadata: Any) -> bool:
    """The header has two counts and then the start time. The counts are zero until memray closes the capture.

    `metadata` cannot tell, because the reader counts for itself.
    """
    with open(capture, "rb") as file:
        header = file.read(_HEADER_BYTES)
    start_time = round(metadata.start_time.timestamp() * 1000).to_bytes(_NUMBER_BYTES, sys.byteorder)
    return bool(metadata.total_allocations) and bytes(2 * _NUMBER_BYTES) + start_time in header


@contextmanager
def _errors_written_to(descriptor: int) -> Iterator[None]:
    """Unlike `redirect_stderr`, this holds for compiled code too."""
    standard_error = sys.stderr.fileno()
    saved = os.dup(standard_error)
    os.dup2(descriptor, standard_error)
    try:
        yield
    finally:
        os.dup2(saved, standard_error)


def _sums(records: Iterable[Any], releases: set[int]) -> list[dict[str, Any]]:
    sums: dict[tuple[int, int], dict[str, Any]] = {}
    for record in records:
        if record.allocator in releases:
            continue
        key = record.tid, record.stack_id
        found = sums.get(key)
        if found is None:
            found = {"thread": record.thread_name, "thread_id": record.tid, "stack": record.stack_trace(), "size": 0}
            sums[key] = found
        found["size"] += record.size
    return list(sums.values())


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.exit(str(error))  # the user gets to read this, and has no use for a traceback
