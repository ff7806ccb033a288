"""The text of `perf script` and of simpleperf's report_sample.py: for each sample, a header and frames."""

import re
from array import array
from collections.abc import Iterator
from operator import add

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder, traced
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import HEAD_SIZE, Head, ProfileStream
from profls.formats.common.text_stacks import Memo, pack, unpack
from profls.model import NONE, SAMPLES, TRACED, Floats, Ints, Metric, Profile, Span
from profls.system import limits

NAME = "perf-script"

# The columns depend on perf's options. Each pattern splits the text into the same fields: the task, the time,
# the period and the event. The look-ahead turns source lines and frames away quickly.
_LINE = rb"\n(?![\t#])(?=[^\n]*:(?!\S))"
_EVENT = rb"[ \t]++(PERF_RECORD_\w+|\S+(?=:(?!\S))):?"
_TIMED = (
    _LINE + rb"((?:[ \t]*+\S++){0,20}?)[ \t]*+(\d{1,11}+\.\d{1,9}+):(?!\S)"
    rb"(?:[ \t]++(\d{1,20})(?=[ \t]++(?:\S+:(?!\S)|[0-9a-f]{4,}\s)|[ \t]*+(?![^\n])))?(?:" + _EVENT + rb")?"
)
_UNTIMED = (
    _LINE + rb"((?:[ \t]*+\S++){1,20}?[ \t]++-?\d++(?:/-?\d++)?(?:[ \t]++\[\d++\])?)()"
    rb"(?:[ \t]++(\d{1,20}))?" + _EVENT
)
_BARE = rb"\n(?![\t#]|  \S*[^\s\d/])([^\n]*?)()()(?:(?<!\S)(\S+): *+)?(?=\n\t[ 0-9a-f]{15}[0-9a-f]\s)"
# Passing over the frames here is far quicker than looking for a header in each.
_BODY = rb"(.*+(?:\n\t.*+)*+)"
_FIELDS = 6  # with the body, and the text from there to the next header

_TASK = r"(.*?)(?:^|\s+)(?:(-?\d+)/)?(-?\d+)(?:\s+\[(-?\d+)\])?(?:\s+[KUHGgMESp]+)?"
_WHOLE_FRAME = rb"(?:^|\s)[0-9a-f]+\s.*\((?:[/\[].*|inlined)\)\s*$"
_ADDRESS_COLUMN = rb"^(?:\t|  )[ 0-9a-f]{13}[0-9a-f]{3} \S"
_CLOCKS = ("cpu-clock", "task-clock", "offcpu-time")
_SWITCHES = ("sched:sched_switch", "context-switches", "cs")
_NOT_A_SAMPLE = "PERF_RECORD_"
_POWERS = 10 ** np.arange(10, dtype=np.int64)


def detect(head: Head) -> bool:
    data = head.data[:HEAD_SIZE]
    if head.is_json or b"\0" in data:
        return False
    if re.match(rb"# =+\s+# captured on", data) and all(line.startswith("#") for line in head.lines):
        return not head.is_whole
    text = b"\n" + data.replace(b"\r\n", b"\n")
    before, *fields = _header_pattern(text).split(text, 100)
    if not fields:
        return False
    # A title, or perf's own warnings, may come first; but so does the prose of a page that quotes perf.
    starts_it = not re.search(rb"(?m)^[^#\s]", before)
    frame = re.compile(_WHOLE_FRAME + b"|" + _ADDRESS_COLUMN, re.MULTILINE)
    has_frames = any(frame.search(text[:2000]) for text in map(add, fields[4::_FIELDS], fields[5::_FIELDS]))
    event = (fields[3] or b"").decode(errors="replace")
    if not head.asked:
        return starts_it and (has_frames or event.startswith(_NOT_A_SAMPLE))
    return has_frames or bool(starts_it and event and re.fullmatch(_TASK, _text(fields[0])))


def read(source: ProfileStream) -> Profile:
    return read_into(StackBuilder(NAME), source)


def read_into(builder: StackBuilder, source: ProfileStream) -> Profile:
    from profls.formats.perf_frames import CallChains, count_unread

    chains, tasks = CallChains(builder), _Tasks(builder)
    events: dict[str, int] = {}
    task_row = Memo(lambda text: pack(tasks.parse(text)))
    event_id = Memo(lambda text: pack(events.setdefault(_event_name(_text(text)), len(events))))
    bodies, task_rows, event_ids, times, periods = bytearray(), bytearray(), bytearray(), array("q"), array("d")
    skipped = 0
    for before, *fields in _split(builder, source):
        skipped += count_unread(before)
        task, stamp, period, event, body, tail = (fields[start::_FIELDS] for start in range(_FIELDS))
        task_rows += b"".join(map(task_row.__getitem__, task))
        times.frombytes(_nanoseconds(stamp).tobytes())
        periods.frombytes(np.fromstring(b" ".join(_filled(period, b"nan")), sep=" ").tobytes())
        event_ids += b"".join(map(event_id.__getitem__, _filled(event, b"")))
        bodies += chains.parse(body, tail)
    numbers, unread = unpack(bodies).reshape(-1, 2).T
    builder.skipped(skipped + int(unread.sum()))
    if not builder.functions:
        raise ProflsError("it holds no sample with a stack; record with `perf record -g`")

    kept = np.array([name != _NOT_A_SAMPLE for name in events])[unpack(event_ids)]
    thread, labels, timeline = np.array(tasks.rows, np.int32)[unpack(task_rows)[kept]].T
    time = np.asarray(times)[kept]
    by_event = _event_weights(builder, list(events), unpack(event_ids)[kept], np.asarray(periods)[kept])
    weights = {SAMPLES: np.ones(len(time)), **by_event}
    default, since_start = next(iter(by_event), SAMPLES), None
    if len(known := time[time != NONE]):
        start, end = int(known.min()), int(known.max())
        builder.span = Span(start / 1e9, end / 1e9, "epoch" if start > 1e18 else "uptime")
        since_start = np.where(time == NONE, np.nan, time - start)
        weights[TRACED] = _traced(time, timeline)
        default = TRACED if any(name in events for name in _SWITCHES) else default
    stacks = chains.stacks.move_to(builder)[numbers[kept]]
    builder.samples(stacks, weights, thread=thread, time=since_start, labels=labels)
    # Where events are mixed, `samples` is the count of none of them.
    is_one_event = len(events.keys() - {_NOT_A_SAMPLE}) == 1
    return builder.finish(default, [SAMPLES, *by_event] if is_one_event else [SAMPLES])


def _header_pattern(text: bytes) -> re.Pattern[bytes]:
    patterns = (re.compile(header + _BODY) for header in (_TIMED, _UNTIMED, _BARE))
    return next((pattern for pattern in patterns if pattern.search(text)), re.compile(_TIMED + _BODY))


def _split(builder: StackBuilder, source: ProfileStream) -> Iterator[list[bytes]]:
    """Whole samples, a block at a time: the text before the first header, then the fields of each."""
    header, whole, rest = None, b"", b"\n"
    for block in source.text_blocks():
        start, text = len(rest) + len(block), rest + block
        header = header or _header_pattern(b"\n" + text)
        while (start := text.rfind(b"\n", len(rest) - 1, start)) > 0 and not header.match(text, start):
            pass
        if start > 0:
            whole, rest = text[:start], text[start:]
            yield header.split(whole)
        else:
            limits.LINE.check(len(rest := text))
    # A last line without its newline is whole only if it plainly ends a frame, or was seen before.
    last = rest.rpartition(b"\n")[2]
    if source.cut_short or (last and not re.search(_WHOLE_FRAME, last[-2000:]) and last + b"\n" not in whole):
        builder.cut_short()
        rest = rest.rpartition(b"\n\n")[0]
    if header:
        yield header.split(rest)


def _filled(column: list[bytes], absent: bytes) -> list[bytes]:
    return column if all(column) else [text or absent for text in column]


def _nanoseconds(stamps: list[bytes]) -> Ints:
    """Of `SECONDS.FRACTION`. A file has all of its times or none."""
    if not any(stamps):
        return np.full(len(stamps), NONE, np.int64)
    # A 1 in front keeps a fraction's leading zeros.
    seconds, fraction = np.fromstring(b" ".join(stamps).replace(b".", b" 1"), np.int64, sep=" ").reshape(-1, 2).T
    one = _POWERS[np.searchsorted(_POWERS, fraction, "right") - 1]
    # perf dates the sums of --off-cpu at the end of time.
    return np.where(seconds < 9e9, seconds * 10**9 + (fraction - one) * (10**9 // one), NONE)


class _Tasks:
    """The start of a header, `COMMAND PID/TID [CPU]`, as a row of thread, labels and timeline."""

    def __init__(self, builder: StackBuilder) -> None:
        self.rows: list[tuple[int, int, int]] = []
        self._builder = builder
        self._timelines: dict[tuple[str, str | None], int] = {}

    def parse(self, spelled: bytes) -> int:
        text = _text(spelled)
        task = re.fullmatch(_TASK, text)
        command, pid, tid, cpu = task.groups() if task else (text, None, "", None)
        thread = self._builder.thread(command or tid, tid) if text else NONE
        labels = self._builder.labels((key, str(int(n))) for key, n in (("pid", pid), ("cpu", cpu)) if n)
        # A thread keeps its id when it is renamed. Each processor has an idle thread, all with id 0.
        key = (tid or command, cpu if tid in ("0", "-1") else None)
        self.rows.append((thread, labels, self._timelines.setdefault(key, len(self._timelines))))
        return len(self.rows) - 1


def _text(field: bytes) -> str:
    return field.strip()[:500].decode(errors="replace")


def _event_name(event: str) -> str:
    """Without the modifiers and terms that say how it was sampled."""
    if event.startswith(_NOT_A_SAMPLE):
        return _NOT_A_SAMPLE
    if not (parts := re.fullmatch(r"([^/]+)/(.*)/:?\w*", event)):
        return re.sub(r":[ukhIGHpPSDWeb]+$", "", event)
    if re.search(r"\b(event|config)=", parts[2]):  # a raw event, which only its terms tell from another
        return f"{parts[1]}/{parts[2]}/"
    names = (term for term in parts[2].split(",") if not re.search("=|inherit|overwrite|percore|^$", term))
    return next(names, parts[1])


def _event_weights(builder: StackBuilder, names: list[str], events: Ints, periods: Floats) -> dict[Metric, Floats]:
    """A metric for each event, in the order in which they appear."""
    sampled = {name: id for id, name in enumerate(names) if name != _NOT_A_SAMPLE}
    if len(sampled) * len(events) > limits.SIZE.value // 8:
        raise ProflsError(f"it mixes too many events ({len(sampled):,}); record fewer")
    weights = {}
    for name, id in sampled.items():
        rows = events == id
        own = periods[rows]
        if name and not np.isnan(own).any():
            weights[named_metric(name, "nanoseconds" if name in _CLOCKS else "count")] = np.where(rows, periods, 0)
            if name in _CLOCKS and len(sampled) == 1 and own.min() == own.max():
                builder.interval = float(own[0])
        elif ":" in name:  # a tracepoint has a sample for each occurrence
            weights[named_metric(name, "count")] = rows.astype(np.float64)
        elif name and len(sampled) > 1:
            weights[named_metric(name, "count")] = rows.astype(np.float64)
            builder.caveat = "The file has no periods, so an event's figures are counts of its samples."
    return weights


def _traced(times: Ints, timelines: Ints) -> Floats:
    order = np.lexsort((times, timelines))
    order = order[times[order] != NONE]
    lasts = np.zeros(len(times))
    for rows in np.split(order, np.flatnonzero(np.diff(timelines[order])) + 1):
        lasts[rows] = traced(times[rows])
    return lasts
