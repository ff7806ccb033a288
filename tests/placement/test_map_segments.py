"""Mappings that are decoded a piece at a time give the positions that were encoded."""

import json
from pathlib import Path
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from profls.placement.lines import map_segments
from profls.placement.lines.source_map import SourceMap

ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
numbers = st.integers(0, 40) | st.integers(0, (1 << 31) - 1)
origins = st.none() | st.tuples(st.integers(0, 2), numbers, numbers)


def vlq(number):
    rest = abs(number) << 1 | (number < 0)
    digits = ""
    while rest >= 32:
        digits += ALPHABET[rest & 31 | 32]
        rest >>= 5
    return digits + ALPHABET[rest]


def encoded(lines):
    last_origin = (0, 0, 0)
    texts = []
    for line in lines:
        last_column = 0
        segments = []
        for column, origin in line.items():
            steps = [new - old for new, old in zip(origin, last_origin, strict=True)] if origin else []
            segments.append("".join(map(vlq, [column - last_column, *steps])))
            last_column = column
            last_origin = origin or last_origin
        texts.append(",".join(segments))
    return ";".join(texts)


@given(st.lists(st.dictionaries(numbers, origins, max_size=5), max_size=5), st.sampled_from([1, 9, 1000]))
def test_every_segment_is_found(lines, piece_size):
    text = json.dumps({"sources": ["a://0", "a://1", "a://2"], "mappings": encoded(lines)})
    with mock.patch.object(map_segments, "_PIECE_SIZE", piece_size):
        source_map = SourceMap(text, Path())
    for number, line in enumerate(lines, 1):
        for column, origin in line.items():
            expected = origin and (f"a://{origin[0]}", origin[1] + 1, origin[2] + 1)
            assert source_map.position(number, column + 1) == expected
    assert source_map.position(len(lines) + 1, 1) is None
