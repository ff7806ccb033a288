"""The Trace Event Format: DevTools, Hermes, VizTracer, py-spy, `clang -ftime-trace` and more.

A trace may hold V8 profiles, plain samples and spans. They cover the same time, so only one kind is read.
"""

import re

from profls.errors import ProflsError
from profls.formats.common.json_tree import has_top_key
from profls.formats.common.stream import HEAD_SIZE, Head, ProfileStream
from profls.formats.v8 import V8Builder
from profls.model import TIME, Profile

NAME = "chrome-trace"


def detect(head: Head) -> bool:
    if not head.is_json:
        return False
    start = head.data[:HEAD_SIZE].lstrip()
    if start.startswith(b"["):
        has_phase = re.search(rb'"ph"\s*:\s*"[A-Za-z]"', start) is not None
        return has_phase and (head.has_keys("ts") or head.has_keys("pid"))
    if head.has_keys("traceEvents"):
        return (head.has_keys("ph") or head.has_keys("sf") or head.asked) and has_top_key(
            head, "traceEvents", "metadata", "deviceProperties", "stackFrames"
        )
    # DevTools writes its metadata first, and that can hold whole source maps.
    return re.match(rb'\{\s*"metadata"\s*:\s*\{.{0,400}"source"\s*:\s*"DevTools"', start, re.DOTALL) is not None


def read(source: ProfileStream) -> Profile:
    from profls.formats import trace_events, trace_samples, trace_spans

    builder = V8Builder(NAME)
    trace = trace_events.decode(source.read(), builder)
    thread_of = trace_events.threads(trace.trace_events, builder)
    if trace_samples.add_v8_profiles(trace, builder, thread_of) or trace_samples.add_samples(trace, builder, thread_of):
        return builder.finish_cpu()
    if trace_spans.add_spans(trace, builder, thread_of):
        return builder.finish(TIME)
    raise ProflsError("this trace holds no CPU samples and no duration events")
