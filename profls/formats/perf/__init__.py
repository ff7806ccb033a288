"""Linux perf: raw perf.data, and the text of `perf script` and of simpleperf's report_sample.py."""

import re

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import HEAD_SIZE, Head
from profls.formats.perf import headers

BYTE_ORDERS = {b"PERFILE2": "<", b"2ELIFREP": ">"}
"""For each magic number of perf.data, the byte order as `struct` spells it."""
MAGIC_SIZE = 8

_COMMENT_HEADER = rb"# =+\s+# captured on"
_ADDRESS_COLUMN = rb"^(?:\t|  )[ 0-9a-f]{13}[0-9a-f]{3} \S"
_SAMPLES_EXAMINED = 100
_BYTES_EXAMINED = 2000
"""Of each sample."""


def _is_perf_data(head: Head) -> bool:
    # The size of the header follows. It is a small 64-bit number, so text that starts with the word has no NUL there.
    header_size = head.data[MAGIC_SIZE : MAGIC_SIZE + 8]
    return head.data[:MAGIC_SIZE] in BYTE_ORDERS and b"\0" in header_size


def _is_perf_script(head: Head) -> bool:
    data = head.data[:HEAD_SIZE]
    if head.is_json or b"\0" in data:
        return False
    if re.match(_COMMENT_HEADER, data) and all(line.startswith("#") for line in head.lines):
        return not head.is_whole  # the comments of `--header` fill the head
    text = b"\n" + data.replace(b"\r\n", b"\n")
    samples = headers.split_samples(headers.pattern_for(text), text, _SAMPLES_EXAMINED)
    if not samples.tasks:
        return False
    # A title, or perf's own warnings, may come first; but so does the prose of a page that quotes perf.
    starts_the_file = not re.search(rb"(?m)^[^#\s]", samples.before)
    first_event = (samples.events[0] or b"").decode(errors="replace")
    if not head.asked:
        return starts_the_file and (_has_frames(samples) or first_event.startswith(headers.NOT_A_SAMPLE))
    if _has_frames(samples):
        return True
    # A heading such as `v2.9: May 02 2022:` has the shape of a sample, but no event is named by a number.
    names_an_event = bool(first_event) and not first_event.isdecimal()
    return bool(starts_the_file and names_an_event and re.fullmatch(headers.TASK, headers.decode(samples.tasks[0])))


def _has_frames(samples: headers.SampleTexts) -> bool:
    frame = re.compile(headers.WHOLE_FRAME + b"|" + _ADDRESS_COLUMN, re.MULTILINE)
    texts = (body + tail for body, tail in zip(samples.bodies, samples.tails, strict=True))
    return any(frame.search(text[:_BYTES_EXAMINED]) for text in texts)


PERF_DATA = Format(
    name="perf-data",
    detect=_is_perf_data,
    reader="profls.formats.perf.data",
    signatures=(RoughSignature("bytes", "^(PERFILE2|2ELIFREP)"),),
)
PERF_SCRIPT = Format(
    name="perf-script",
    detect=_is_perf_script,
    reader="profls.formats.perf.script",
    signatures=(
        RoughSignature("text", r"(^|\n)# captured on"),
        RoughSignature("text", r"\s\d+(/\d+)?\s+(\[\d+\]\s+)?\d+\.\d{6,9}:\s"),  # a thread, a CPU and a time
        RoughSignature("text", r"(^|\n)[ \t]+[0-9a-f]{4,16} .{1,999} \([/\[]\S+\)\r?(\n|$)"),  # a frame
    ),
)
