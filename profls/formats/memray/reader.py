"""A memray capture: what was allocated, and what was held at the peak and at the end."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import ABOUT_MEMORY_METRICS, PEAK_BYTES, RETAINED_BYTES
from profls.formats.common.stream import ProfileStream
from profls.formats.memray import MEMRAY
from profls.model import BYTES, NONE, Profile, Traits
from profls.model.paths import components
from profls.system import libraries, programs

_SUMMING = Path(__file__).with_name("summing.py")
_ISOLATION = "-I" if sys.flags.isolated else "-P"
"""So that it finds the memray that this process found, and nothing in a folder of the user's."""
_PARTS = ("allocated", "held")
_TIMEOUT_SECONDS = 1800
_METRICS = (BYTES, PEAK_BYTES, RETAINED_BYTES)
_LAUNCHERS = (("memray", "commands", "run.py"), ("memray", "__main__.py"), ("memray", "commands", "__init__.py"))
_CAVEAT_OF_AGGREGATED = (
    "peak_bytes and retained_bytes are what was held at the peak, and at the end. "
    "A capture that was made with --aggregate does not say what was allocated and freed in between."
)


class _MemraySum(msgspec.Struct, gc=False):
    thread: str
    thread_id: int
    stack: list[tuple[str, str, int]]
    """Each frame is a name, a file and a line. The innermost is first."""
    size: int


class _MemrayPart(msgspec.Struct, gc=False):
    """What summing.py prints."""

    sums: dict[str, list[_MemraySum]]
    has_ended: bool


def read(source: ProfileStream) -> Profile:
    if not libraries.HAS_MEMRAY:
        raise ProflsError("it is a memray capture, which only memray can read, and memray does not run on this system")
    if not libraries.is_installed_now("memray"):
        install = libraries.command_to_install_beside_profls("memray")
        raise ProflsError(f"it is a memray capture, which only memray can read; install that with `{install}`")
    parts = _read_parts(source)
    sums = {name: found for part in parts for name, found in part.sums.items()}

    builder = StackBuilder(MEMRAY.name)
    builder.traits = Traits(functions_have_files=True)
    builder.caveat = ABOUT_MEMORY_METRICS if BYTES.name in sums else _CAVEAT_OF_AGGREGATED
    if not all(part.has_ended for part in parts):
        builder.cut_short()
        builder.warn("retained_bytes is what was held where the file ends")
    metrics = [metric for metric in _METRICS if metric.name in sums]
    for metric in metrics:
        found = sums[metric.name]
        builder.samples(
            [_add_stack(builder, each.stack) for each in found],
            {metric: [each.size for each in found]},
            thread=[builder.thread(each.thread or f"Thread {each.thread_id}", each.thread_id) for each in found],
        )
    return builder.finish(metrics[0])


def _read_parts(source: ProfileStream) -> list[_MemrayPart]:
    with TemporaryDirectory(prefix="profls-") as folder:
        # A copy, because memray knows neither gzip nor zstd, and maps a file that a running program may still change.
        copy = Path(folder, "capture.bin")
        with copy.open("wb") as file:
            file.writelines(source.blocks())

        def read_part(part: str) -> _MemrayPart:
            try:
                printed = programs.run([sys.executable, _ISOLATION, str(_SUMMING), part, str(copy)], _TIMEOUT_SECONDS)
            except ProflsError as error:
                cause = str(error).removeprefix(f"{sys.executable} ").replace(str(copy), source.path.name)
                raise ProflsError(f"it is damaged, cut short or of another version, as memray {cause}") from None
            return msgspec.convert(json.loads(printed), _MemrayPart)

        with ThreadPoolExecutor(len(_PARTS)) as pool:
            return list(pool.map(read_part, _PARTS))


def _add_stack(builder: StackBuilder, innermost_first: list[tuple[str, str, int]]) -> int:
    own = [(name, file, line) for name, file, line in innermost_first if not _is_launcher(file)]
    stack = NONE
    for name, file, line in reversed(own or innermost_first):
        stack = builder.child(stack, builder.frame(builder.function(name, file), line, type="cpython"))
    return stack


def _is_launcher(file: str) -> bool:
    if "memray" not in file:
        return False
    parts = tuple(components(file))
    return any(parts[-len(launcher) :] == launcher for launcher in _LAUNCHERS)
