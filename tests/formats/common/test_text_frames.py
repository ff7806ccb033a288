from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from profls.formats.common import text_frames
from profls.formats.common.text_frames import TextFrames
from profls.formats.common.text_stacks import pack

# Texts that differ only in their length, in a last zero, or past the width that is compared at once.
texts = st.builds(
    lambda length, end: b"x" * length + end,
    st.sampled_from([0, 1, 14, 15, 16, 255, 300]),
    st.sampled_from([b"", b"\0", b"a", b"b"]),
)
blocks = st.lists(st.lists(st.lists(texts, min_size=1, max_size=6), max_size=5), max_size=4)


@given(blocks, st.sampled_from([b";", b"\n\t"]), st.booleans(), st.sampled_from([1, 20]), st.sampled_from([0, 1 << 20]))
def test_agrees_with_a_dictionary_however_hashes_collide(blocks, separator, leaf_first, slot_bits, most_bytes):
    ids = {}

    def parse(text):
        id = ids.setdefault(text, len(ids))
        return b"".join(pack(3 * id + n) for n in range(len(text) % 3))

    with mock.patch.multiple(text_frames, _SLOT_BITS=slot_bits, _MOST_BYTES=most_bytes, _BATCH=3):
        frames = TextFrames(parse, separator, leaf_first)
        for stacks in blocks:
            expected = [b"".join(map(parse, stack[::-1] if leaf_first else stack)) for stack in stacks]
            assert frames.packed([separator.join(stack) for stack in stacks]) == expected
