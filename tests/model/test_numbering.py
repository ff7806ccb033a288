import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from profls.model.numbering import Numbering

KEYS = st.integers(0, 12).map(lambda key: key * 10**15)


@given(st.lists(KEYS | st.lists(KEYS)))
def test_keys_are_numbered_as_a_dictionary_would_however_they_come(steps):
    numbering = Numbering()
    expected = {}
    for step in steps:
        if isinstance(step, list):
            found = numbering.indices_of(np.array(step, np.int64)).tolist()
            assert found == [expected.setdefault(key, len(expected)) for key in step]
        else:
            assert numbering.index_of(step) == expected.setdefault(step, len(expected))
    assert numbering.keys().tolist() == list(expected)
