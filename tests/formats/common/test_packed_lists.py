"""NumPy's decoding of packed lists agrees with the protobuf library's."""

from hypothesis import example, given
from hypothesis import strategies as st

from profls.formats.common.messages import Messages
from tests.support.proto import message

SCHEMA = {"ids": 1, "values": 2, "labels": 3}
EDGES = [0, 1, 127, 128, 16383, 16384, (1 << 21) - 1, 1 << 21, (1 << 28) - 1]
ids = st.sampled_from(EDGES) | st.integers(0, (1 << 28) - 1)
fields = st.tuples(st.sampled_from([1, 1, 2]), st.lists(ids, max_size=70) | ids)


def parts(*rows):
    return Messages(SCHEMA, rows).lists_and_children(["ids", "values"], "labels")


@given(st.lists(st.lists(fields, max_size=3), min_size=1, max_size=5))
@example([[(1, [200] * 9000)], [(1, [5])]])  # its size takes three bytes
def test_lists_in_any_encoding(messages):
    rows = [message(*each) for each in messages]
    found = parts(*rows)
    whole = found.leading.decode().followed_by(found.lists["ids"])
    for field, lists in (("ids", whole), ("values", found.lists["values"])):
        expected = Messages(SCHEMA, rows).lists(field)
        assert lists.values.tolist() == expected.values.tolist()
        assert lists.lengths.tolist() == expected.lengths.tolist()


def test_a_large_number_or_an_unfinished_one_is_left_to_the_library():
    assert parts(message((1, [1, 1 << 28]))).leading.decode() is None
    assert parts(message((1, [-1]))).leading.decode() is None
    assert parts(message((1, b"\x01\x80"), (2, 1))).leading.decode() is None
