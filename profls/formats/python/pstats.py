"""Python's pstats, from cProfile, profile and yappi: functions with their totals, and who called them."""

import math
from functools import cache
from typing import NamedTuple

import msgspec

from profls.errors import ProflsError
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.python_data import unmarshal
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import SECOND
from profls.formats.python import PSTATS
from profls.model import CALLS, TIME, Profile, Traits

_MARK_OF_SAMPLING = ("__sampled__",)
_THREAD_STARTERS = ("<built-in method _thread.start_new_thread>", "<built-in method _thread.start_joinable_thread>")
_MIXED_THREADS = (
    "several threads ran, and from Python 3.12 cProfile takes their calls for one thread's, so callers and times "
    "may be wrong; py-spy keeps threads apart"
)


class _FunctionKey(NamedTuple):
    file: str
    line: int
    name: str


class _TimedCalls(NamedTuple):
    """From one function to another. Times are in seconds, and a primitive call is one that is not recursive."""

    calls: int
    primitive_calls: int
    own: float
    total: float


class _FunctionStats(NamedTuple):
    primitive_calls: int
    calls: int
    own: float
    total: float
    callers: dict[_FunctionKey, _TimedCalls | int]
    """The `profile` module does not time the calls from each caller, and gives only their number."""


def read(source: ProfileStream) -> Profile:
    data = unmarshal(source.read())
    if data.pop(_MARK_OF_SAMPLING, None):
        from profls.formats.tachyon.pstats import profile_of

        return profile_of(data)
    stats = msgspec.convert(data, dict[_FunctionKey, _FunctionStats])
    builder = CostBuilder(PSTATS.name)
    builder.traits = Traits(functions_have_files=True)
    if _has_mixed_threads(stats):
        builder.warn(_MIXED_THREADS)

    @cache
    def function(key: _FunctionKey) -> int:
        is_built_in = key.line == 0 and key.file in ("~", "", "profile")
        return builder.function(key.name, None if is_built_in else key.file, key.line)

    @cache
    def frame(key: _FunctionKey) -> int:
        return builder.frame(function(key), type="native" if key.file in ("~", "") else "cpython")

    callers = []
    callees = []
    times = []
    counts = []
    for key, entry in stats.items():
        for caller, edge in entry.callers.items():
            callers.append(frame(caller))
            callees.append(function(key))
            times.append(math.nan if isinstance(edge, int) else edge.total * SECOND)
            counts.append(edge if isinstance(edge, int) else edge.calls)
    calls = [entry.calls for entry in stats.values()]
    own = [entry.own * SECOND for entry in stats.values()]
    total = [entry.total * SECOND for entry in stats.values()]
    if not all(map(math.isfinite, total)) or any(map(math.isinf, times)):
        raise ProflsError("it holds a time that is not a finite number")
    builder.costs([frame(key) for key in stats], {TIME: own, CALLS: calls})
    builder.function_totals([function(key) for key in stats], {TIME: total, CALLS: calls})
    builder.calls(callers, callees, {TIME: times, CALLS: counts})
    return builder.finish(TIME)


def _has_mixed_threads(stats: dict[_FunctionKey, _FunctionStats]) -> bool:
    """Before Python 3.12, cProfile saw a thread being started, but none of the calls in it."""
    started_a_thread = any(key.name in _THREAD_STARTERS for key in stats)
    return started_a_thread and any(_ran_in_a_new_thread(key, entry) for key, entry in stats.items())


def _ran_in_a_new_thread(key: _FunctionKey, entry: _FunctionStats) -> bool:
    """Each new thread notes its id first, even one that never ends. The main thread's is noted by `__init__`."""
    if key.name != "_set_native_id" or not key.file.endswith("threading.py"):
        return False
    edges = [edge for caller, edge in entry.callers.items() if caller.name == "__init__"]
    return entry.calls > sum(edge if isinstance(edge, int) else edge.calls for edge in edges)
