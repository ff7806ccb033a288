import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzzing import check, seeds

SEEDS = seeds()
TOKENS = [b"-1", b"0", b"null", b"1e308", b"2147483648", b"99999999999999999999", b"[]", b"{}", b'""', b"true", b"0.5"]
mutations = st.tuples(
    st.sampled_from(["cut", "drop", "overwrite", "number", "repeat"]),
    st.integers(0, 1 << 20),
    st.sampled_from(TOKENS) | st.binary(min_size=1, max_size=4),
)


def mutate(data, kind, where, token):
    at = where * 7919 % (len(data) + 1)
    if kind == "number":
        return data[:at] + re.sub(rb"\d+", lambda _: token, data[at:], count=1)
    rest = {
        "cut": b"",
        "drop": data[at + 10 * len(token) :],
        "overwrite": token + data[at + len(token) :],
        "repeat": data[at // 2 :],
    }
    return data[:at] + rest[kind]


damage = st.lists(mutations, min_size=1, max_size=3)
READ_BY_MEMRAY = [name for name in SEEDS if name.startswith("memray/")]


@pytest.mark.parametrize("name", [name for name in SEEDS if name not in READ_BY_MEMRAY])
@settings(max_examples=25)
@given(changes=damage)
def test_damage_gives_a_profile_or_our_error(tmp_path, name, changes):
    check_damaged(tmp_path, name, changes)


@pytest.mark.parametrize("name", READ_BY_MEMRAY)
@settings(max_examples=5)  # each starts two processes
@given(changes=damage)
def test_damage_to_a_capture_of_memray_gives_a_profile_or_our_error(tmp_path, name, changes):
    check_damaged(tmp_path, name, changes)


def check_damaged(tmp_path, name, changes):
    data = SEEDS[name]
    for change in changes:
        data = mutate(data, *change)
    check(tmp_path / "profile", data)
