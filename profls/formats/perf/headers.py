"""Finds the samples in the text of `perf script`. Each starts with a header: `COMMAND TID TIME: PERIOD EVENT:`."""

import re
from typing import NamedTuple

NOT_A_SAMPLE = "PERF_RECORD_"
"""How the event starts in a header that reports something else, such as a new mapping."""
TASK = r"(?P<command>.*?)(?:^|\s+)(?:(?P<pid>-?\d+)/)?(?P<tid>-?\d+)(?:\s+\[(?P<cpu>-?\d+)\])?(?:\s+[KUHGgMESp]+)?"
WHOLE_FRAME = rb"(?:^|\s)[0-9a-f]+\s.*\((?:[/\[].*|inlined)\)\s*$"

# The columns depend on perf's options. Each of the three patterns for a header has the same four groups: the task,
# the time, the period and the event. The look-ahead in `_LINE` turns source lines and frames away quickly.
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
# Passing over the frames with this fifth group is far quicker than looking for a header in each of them.
_BODY = rb"(.*+(?:\n\t.*+)*+)"
_PIECES_PER_SAMPLE = 6
"""`re.split` gives the five groups, and then the text up to the next header."""
_LONGEST_FIELD = 500


class SampleTexts(NamedTuple):
    """Some samples, as a column for each part. A part that a header lacks is empty or None."""

    before: bytes
    """The text before the first header."""
    tasks: list[bytes]
    times: list[bytes]
    periods: list[bytes]
    events: list[bytes]
    bodies: list[bytes]
    """The rest of the header's line, and the lines after it that start with a tab."""
    tails: list[bytes]
    """Any text from the body to the next header."""


def pattern_for(text: bytes) -> re.Pattern[bytes]:
    """The pattern that fits the headers of this text, each of which must follow a line feed."""
    for header in (_TIMED, _UNTIMED, _BARE):
        pattern = re.compile(header + _BODY)
        if pattern.search(text):
            return pattern
    return re.compile(_TIMED + _BODY)


def split_samples(pattern: re.Pattern[bytes], text: bytes, most: int = 0) -> SampleTexts:
    """All samples of the text, or the first `most`."""
    pieces = pattern.split(text, most)
    return SampleTexts(
        before=pieces[0],
        tasks=pieces[1::_PIECES_PER_SAMPLE],
        times=pieces[2::_PIECES_PER_SAMPLE],
        periods=pieces[3::_PIECES_PER_SAMPLE],
        events=pieces[4::_PIECES_PER_SAMPLE],
        bodies=pieces[5::_PIECES_PER_SAMPLE],
        tails=pieces[6::_PIECES_PER_SAMPLE],
    )


def decode(field: bytes) -> str:
    return field.strip()[:_LONGEST_FIELD].decode(errors="replace")
