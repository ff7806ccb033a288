import pytest

from profls.errors import ProflsError
from tests.support.figures import read


def test_a_dated_heading_is_no_sample(tmp_path):
    with pytest.raises(ProflsError):
        read(tmp_path, "v1.2.0: March 03 2021:\n   - Mend the parser\n\nv1.1.0: January 09 2021:\n   - Add a parser\n")
