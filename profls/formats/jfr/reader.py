"""Java Flight Recorder: the JSON of `jfr print`, and raw recordings by way of that command."""

from pathlib import Path
from tempfile import TemporaryDirectory

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.stream import ProfileStream
from profls.formats.jfr import JFR
from profls.formats.jfr.events import EVENTS, STACK_DEPTH, read_events
from profls.model import Profile
from profls.system import programs

_MAGIC = b"FLR\0"
_TIMEOUT_SECONDS = 300

# A recording is a series of chunks. These are the size of a chunk's header, and the places of its fields.
_CHUNK_HEADER = 68
_MAJOR_VERSION = slice(4, 6)
_CHUNK_SIZE = slice(8, 16)
_STATE = 64
"""From version 2, this byte is 0 once the JVM has finished the chunk."""


def read(source: ProfileStream) -> Profile:
    if source.head(asked=True).data.startswith(_MAGIC):
        return _read_raw(source)
    return read_events(StackBuilder(JFR.name), source)


def _read_raw(source: ProfileStream) -> Profile:
    builder = StackBuilder(JFR.name)
    command = ["jfr", "print", "--json", "--stack-depth", str(STACK_DEPTH), "--events", ",".join(EVENTS)]
    if not programs.find("jfr"):
        raise ProflsError(
            "this is a raw JFR recording, and the JDK's jfr is not on PATH; "
            f"where it is, run `{' '.join(command)} FILE > profile.json`"
        )
    with TemporaryDirectory(prefix="profls-") as folder:
        # A copy, because jfr wants this suffix, no compression and no unfinished chunk.
        copy = Path(folder, "recording.jfr")
        printed = Path(folder, "recording.json")
        copy.write_bytes(_whole_chunks(builder, source.read()))
        with printed.open("wb") as output:
            programs.run([*command, str(copy)], _TIMEOUT_SECONDS, stdout=output)
        return read_events(builder, ProfileStream(printed))


def _whole_chunks(builder: StackBuilder, data: bytes) -> memoryview:
    end = 0
    while len(header := data[end : end + _CHUNK_HEADER]) == _CHUNK_HEADER and header.startswith(_MAGIC):
        size = int.from_bytes(header[_CHUNK_SIZE])
        is_open = int.from_bytes(header[_MAJOR_VERSION]) > 1 and header[_STATE] != 0
        if is_open or not _CHUNK_HEADER < size <= len(data) - end:
            break
        end += size
    if not end:
        raise ProflsError("the recording is cut short, or the JVM is still writing it")
    if end < len(data):
        builder.cut_short()
    return memoryview(data)[:end]
