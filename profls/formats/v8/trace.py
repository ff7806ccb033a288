"""The Trace Event Format: DevTools, Hermes, VizTracer, py-spy, `clang -ftime-trace` and more.

A trace may hold V8 profiles, plain samples and spans. They cover the same time, so only one kind is read.
"""

from profls.errors import ProflsError
from profls.formats.common.stream import ProfileStream
from profls.formats.v8 import CHROME_TRACE, trace_events, trace_samples, trace_spans
from profls.formats.v8.builder import V8Builder
from profls.model import TIME, Profile


def read(source: ProfileStream) -> Profile:
    builder = V8Builder(CHROME_TRACE.name)
    trace = trace_events.decode(source.read(), builder)
    thread_of = trace_events.threads(trace.trace_events, builder)
    if trace_samples.add_v8_profiles(trace, builder, thread_of):
        return builder.finish_cpu()
    if trace_samples.add_samples(trace, builder, thread_of):
        return builder.finish_cpu()
    if trace_spans.add_spans(trace, builder, thread_of):
        return builder.finish(TIME)
    raise ProflsError("this trace holds no CPU samples and no duration events")
