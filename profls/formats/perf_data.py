"""Raw perf.data, by way of `perf script`."""

import os
import re
import struct
from pathlib import Path

from profls.errors import ProflsError
from profls.formats import perf_script
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "perf-data"

_BYTE_ORDERS = {b"PERFILE2": "<", b"2ELIFREP": ">"}
_PIPE_HEADER = 16
# A tracepoint has no address by default, and perf then refuses to print source lines.
_WITH_LINES = ("-F", "+ip,+sym,+dso,+srcline", "--full-source-path")
_BY_HAND = f"`perf script -i FILE {' '.join(_WITH_LINES)} > profile.txt`"
_LINES_TIMEOUT, _TIMEOUT = 30, 300
# A configuration file can name programs for perf to run. With this set, it reads no other.
_NO_CONFIGURATION = {"PERF_CONFIG": os.devnull}


def detect(head: Head) -> bool:
    return head.data[:8] in _BYTE_ORDERS and b"\0" in head.data[8:16]


def read(source: ProfileStream) -> Profile:
    from tempfile import TemporaryDirectory

    from profls.system import programs

    head = source.head(asked=True)
    if b"simpleperf_version\0" in (head.tail or head.data):
        raise ProflsError("this is simpleperf's raw recording; convert it with its `report_sample.py -i FILE`")
    if not programs.find("perf"):
        raise ProflsError(f"this is raw perf.data, and perf is not on PATH; where it was recorded, run {_BY_HAND}")
    builder = StackBuilder(NAME)
    with TemporaryDirectory(prefix="profls-") as folder:
        recording, printed = _uncompressed(source, Path(folder, "perf.data")), Path(folder, "perf.txt")
        _check_finished(head.data, recording.stat().st_size)

        def script(options: tuple[str, ...], timeout: float) -> None:
            # The file's name is only ever this option's value: as a bare word, it would name a script to run.
            command = ["perf", "script", f"--input={recording}", "--ns", *options]
            with printed.open("wb") as output:
                programs.run(command, timeout, stdout=output, environment=_NO_CONFIGURATION)

        try:
            _check_version(programs.run(["perf", "version"], _LINES_TIMEOUT, environment=_NO_CONFIGURATION))
            script(_WITH_LINES, _LINES_TIMEOUT)
        except ProflsError as error:
            script(("--no-inline",), _TIMEOUT)
            builder.warn(f"it was read without source lines ({error}); to get them, run {_BY_HAND}")
        return perf_script.read_into(builder, ProfileStream(printed))


def _uncompressed(source: ProfileStream, spare: Path) -> Path:
    with source.path.open("rb") as file:
        if file.read(8) in _BYTE_ORDERS:
            return source.path.absolute()
    with spare.open("wb") as copy:
        copy.writelines(source.blocks())
    return spare


def _check_finished(header: bytes, file_size: int) -> None:
    """perf fills in the size of the samples when it ends. What it wrote to a pipe has no such field."""
    header_size, start, size = struct.unpack_from(f"{_BYTE_ORDERS[header[:8]]}8xQ24xQQ", header.ljust(56, b"\0"))
    if header_size == _PIPE_HEADER:
        return
    if not size:
        raise ProflsError("perf is still writing it, or was killed before it had finished")
    if start + size > file_size:
        raise ProflsError("the recording is cut short")


def _check_version(printed: bytes) -> None:
    """Older ones look up lines and inlined frames through a shell, with paths that the recording supplies."""
    version = re.search(rb"(\d+)\.(\d+)", printed)
    if not version or (int(version[1]), int(version[2])) < (5, 16):
        raise ProflsError("perf is older than 5.16")
