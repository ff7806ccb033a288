import json
from unittest import mock

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profls.errors import ProflsError
from profls.formats.common import json_numbers
from profls.formats.common.json_numbers import parse_index_lists, parse_indices, parse_numbers

short = st.integers(0, 10**8 - 1)
layouts = st.sampled_from([{"separators": (",", ":")}, {}, {"indent": 1}])
chunks = st.sampled_from([1, 10, 1000])


def parsed(parse, value, layout, chunk, *more):
    with mock.patch.object(json_numbers, "_CHUNK", chunk):
        return parse(msgspec.Raw(json.dumps(value, **layout).encode()), *more)


@given(st.lists(st.lists(st.integers(0, 2**31 - 1) | short)), layouts, chunks)
def test_lists_of_indices(lists, layout, chunk):
    indices, lengths = parsed(parse_index_lists, lists, layout, chunk)
    assert (indices.tolist(), lengths.tolist()) == ([n for row in lists for n in row], list(map(len, lists)))


@given(st.lists(short | st.integers(-(2**62), 2**62) | st.none()), layouts, chunks)
def test_indices(values, layout, chunk):
    assert parsed(parse_indices, values, layout, chunk, "x").tolist() == [-1 if n is None else n for n in values]


@given(st.lists(short | st.floats(allow_nan=False, allow_infinity=False) | st.none()), layouts, chunks)
def test_numbers(values, layout, chunk):
    np.testing.assert_array_equal(parsed(parse_numbers, values, layout, chunk, "x"), np.array(values, float))


def test_a_fraction_far_into_whole_numbers():
    values = [7] * 100 + [1.5, 1e22, -3]
    assert parsed(parse_numbers, values, {"separators": (",", ":")}, 1000, "x").tolist() == values


def test_a_null_column_of_numbers_is_empty():
    assert len(parse_numbers(msgspec.Raw(b"null"), "x")) == 0


@pytest.mark.parametrize("value", [None, 123, "1,2", {"a": 1}, [[1, 2, 3]], ["1,2,3"], [True], [1.5]])
@pytest.mark.parametrize("chunk", [1, 1000])
def test_anything_else_is_refused(value, chunk):
    with pytest.raises(ProflsError, match="its samples are not a list of numbers"):
        parsed(parse_indices, value, {"separators": (",", ":")}, chunk, "samples")
