"""Reads raw perf.data, by way of `perf script`."""

import os
import re
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.perf import BYTE_ORDERS, MAGIC_SIZE, PERF_DATA, script
from profls.model import Profile
from profls.system import programs
from profls.system.files import open_shared

_HEADER_LAYOUT = "8xQ24xQQ"
"""For `struct`: the size of the header, and the offset and the size of the samples."""
_PIPE_HEADER_SIZE = 16
# A tracepoint has no address by default, and perf then refuses to print source lines.
_WITH_LINES = ("-F", "+ip,+sym,+dso,+srcline", "--full-source-path")
_WITHOUT_LINES = ("--no-inline",)
_BY_HAND = f"`perf script -i FILE {' '.join(_WITH_LINES)} > profile.txt`"
_SECONDS_WITH_LINES = 30
_SECONDS_WITHOUT_LINES = 300
_OLDEST_SAFE_VERSION = (5, 16)
"""Older ones look up lines and inlined frames through a shell, with paths that the recording supplies."""
# A configuration file can name programs for perf to run. With this set, it reads no other.
_NO_CONFIGURATION = {"PERF_CONFIG": os.devnull}


def read(source: ProfileStream) -> Profile:
    head = source.head(asked=True)
    if b"simpleperf_version\0" in (head.tail or head.data):
        raise ProflsError("this is simpleperf's raw recording; convert it with its `report_sample.py -i FILE`")
    if not programs.find("perf"):
        raise ProflsError(f"this is raw perf.data, and perf is not on PATH; where it was recorded, run {_BY_HAND}")
    builder = StackBuilder(PERF_DATA.name)
    with TemporaryDirectory(prefix="profls-") as folder:
        recording = _uncompressed(source, Path(folder, "perf.data"))
        _check_finished(head.data, recording.stat().st_size)
        printed = Path(folder, "perf.txt")
        try:
            _check_version()
            _run_script(recording, printed, _WITH_LINES, _SECONDS_WITH_LINES)
        except ProflsError as error:
            _run_script(recording, printed, _WITHOUT_LINES, _SECONDS_WITHOUT_LINES)
            builder.warn(f"it was read without source lines ({error}); to get them, run {_BY_HAND}")
        return script.read_into(builder, ProfileStream(printed))


def _run_script(recording: Path, printed: Path, options: tuple[str, ...], timeout: float) -> None:
    # The file's name is only ever this option's value: as a bare word, it would name a script to run.
    command = ["perf", "script", f"--input={recording}", "--ns", *options]
    with printed.open("wb") as output:
        programs.run(command, timeout, stdout=output, environment=_NO_CONFIGURATION)


def _uncompressed(source: ProfileStream, spare: Path) -> Path:
    """The file itself if it is not compressed, and otherwise a copy at `spare`."""
    with open_shared(source.path) as file:
        if file.read(MAGIC_SIZE) in BYTE_ORDERS:
            return source.path.absolute()
    with spare.open("wb") as copy:
        copy.writelines(source.blocks())
    return spare


def _check_finished(header: bytes, file_size: int) -> None:
    """perf fills in the size of the samples when it ends. What it wrote to a pipe has no such field."""
    layout = struct.Struct(BYTE_ORDERS[header[:MAGIC_SIZE]] + _HEADER_LAYOUT)
    header_size, samples_start, samples_size = layout.unpack_from(header.ljust(layout.size, b"\0"))
    if header_size == _PIPE_HEADER_SIZE:
        return
    if not samples_size:
        raise ProflsError("perf is still writing it, or was killed before it had finished")
    if samples_start + samples_size > file_size:
        raise ProflsError("the recording is cut short")


def _check_version() -> None:
    printed = programs.run(["perf", "version"], _SECONDS_WITH_LINES, environment=_NO_CONFIGURATION)
    version = re.search(rb"(?P<major>\d+)\.(?P<minor>\d+)", printed)
    if not version or (int(version["major"]), int(version["minor"])) < _OLDEST_SAFE_VERSION:
        raise ProflsError("perf is older than 5.16")
