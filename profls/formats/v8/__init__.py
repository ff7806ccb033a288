"""V8's CPU and heap profiles, and Chrome's Trace Event Format, which may hold CPU profiles."""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import HEAD_SIZE, Head

_TRACE_PHASE = rb'"ph"\s*:\s*"[A-Za-z]"'
_DEVTOOLS_METADATA = rb'(?s)\{\s*"metadata"\s*:\s*\{.{0,400}"source"\s*:\s*"DevTools"'


def _is_trace(head: Head) -> bool:
    if not head.is_json:
        return False
    start = head.data[:HEAD_SIZE].lstrip()
    if start.startswith(b"["):
        has_phase = re.search(_TRACE_PHASE, start) is not None
        return has_phase and (head.has_keys("ts") or head.has_keys("pid"))
    if head.has_keys("traceEvents"):
        if not (head.has_keys("ph") or head.has_keys("sf") or head.asked):
            return False
        return head.has_top_key("traceEvents", "metadata", "deviceProperties", "stackFrames")
    # DevTools writes its metadata first, and that can hold whole source maps.
    return re.match(_DEVTOOLS_METADATA, start) is not None


def _is_heap_profile(head: Head) -> bool:
    return head.has_keys("head", "callFrame", "selfSize") and head.has_top_key("head", "profile", "samples")


def _is_cpu_profile(head: Head) -> bool:
    has_node_list = head.has_keys("nodes", "callFrame", "functionName")
    if not (has_node_list or head.has_keys("head", "functionName", "hitCount")):
        return False
    return head.has_top_key("nodes", "head", "profile", "samples", "timeDeltas")


CHROME_TRACE = Format(
    name="chrome-trace",
    detect=_is_trace,
    reader="profls.formats.v8.trace",
    signatures=(
        json_keys("traceEvents"),
        RoughSignature("json", _TRACE_PHASE.decode()),
        RoughSignature("json", r'"source"\s*:\s*"DevTools"'),
    ),
)
HEAP_PROFILE = Format(
    name="heapprofile",
    detect=_is_heap_profile,
    reader="profls.formats.v8.heapprofile",
    signatures=(json_keys("callFrame"),),
    suffixes=(".heapprofile",),
)
CPU_PROFILE = Format(
    name="cpuprofile",
    detect=_is_cpu_profile,
    reader="profls.formats.v8.cpuprofile",
    signatures=(json_keys("callFrame", "hitCount", "timeDeltas"),),
    suffixes=(".cpuprofile",),
)
