"""Python's pstats, from cProfile, profile and yappi: functions with their totals, and who called them."""

import math
from functools import cache

import msgspec

from profls.errors import ProflsError
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.python_data import unmarshal
from profls.formats.common.stream import ProfileStream
from profls.formats.python import PSTATS
from profls.model import CALLS, TIME, Profile, Traits

_Key = tuple[str, int, str]  # file, first line, name
_Edge = tuple[int, int, float, float] | int  # calls, primitive calls, self, total; or only calls
_Entry = tuple[int, int, float, float, dict[_Key, _Edge]]  # primitive calls, calls, self, total, callers


def read(source: ProfileStream) -> Profile:
    data = unmarshal(source.read())
    if ("__sampled__",) in data:
        raise ProflsError(
            "Python's sampling profiler wrote it, and its calls and lines are not those of pstats; "
            "record with `--collapsed` or `--gecko`"
        )
    stats = msgspec.convert(data, dict[_Key, _Entry])
    builder = CostBuilder(PSTATS.name)
    builder.traits = Traits(functions_have_files=True)

    @cache
    def function(key: _Key) -> int:
        file, line, name = key
        is_built_in = line == 0 and file in ("~", "", "profile")
        return builder.function(name, None if is_built_in else file, line)

    @cache
    def frame(key: _Key) -> int:
        return builder.frame(function(key), type="cpython" if key[0] not in ("~", "") else "native")

    calls = [entry[1] for entry in stats.values()]
    own = [entry[2] * 1e9 for entry in stats.values()]
    total = [entry[3] * 1e9 for entry in stats.values()]
    edges = [
        (frame(caller), function(key), *_through(edge))
        for key, entry in stats.items()
        for caller, edge in entry[4].items()
    ]
    if not all(map(math.isfinite, total)) or any(math.isinf(edge[2]) for edge in edges):
        raise ProflsError("it holds a time that is not a finite number")
    callers, callees, times, counts = zip(*edges, strict=True) if edges else ((), (), (), ())
    builder.costs([frame(key) for key in stats], {TIME: own, CALLS: calls})
    builder.function_totals([function(key) for key in stats], {TIME: total, CALLS: calls})
    builder.calls(callers, callees, {TIME: times, CALLS: counts})
    return builder.finish(TIME)


def _through(edge: _Edge) -> tuple[float, int]:
    """Nanoseconds and calls. The `profile` module does not time its edges."""
    return (math.nan, edge) if isinstance(edge, int) else (edge[3] * 1e9, edge[0])
