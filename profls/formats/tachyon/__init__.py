"""The formats of `profiling.sampling`, the sampler of Python 3.15, which is also called Tachyon.

Its Gecko and collapsed files are read as those formats. Its pstats file is told from cProfile's only by its last key.
"""

import re

from profls.formats.common.declaration import Format, RoughSignature, json_keys
from profls.formats.common.head import Head

LITTLE_ENDIAN_MAGIC = b"HCAT"
_BINARY_START = rb"HCAT.\0\0\0\x03|TACH\0\0\0.\x03"
"""The magic number and the format's version, in either byte order, and then the major version of Python."""


def _is_binary(head: Head) -> bool:
    return re.match(_BINARY_START, head.data, re.DOTALL) is not None


def _is_jsonl(head: Head) -> bool:
    if not head.is_json or b"sample_interval_usec" not in head.data:
        return False
    return all(re.search(key, head.lines[0]) for key in (r'"type"\s*:\s*"meta"', '"run_id"', '"sample_interval_usec"'))


BINARY = Format(
    name="tachyon",
    detect=_is_binary,
    reader="profls.formats.tachyon.binary",
    signatures=(RoughSignature("bytes", r"^(HCAT[\s\S]\x00|TACH\x00)"),),
)
JSONL = Format(
    name="tachyon-jsonl",
    detect=_is_jsonl,
    reader="profls.formats.tachyon.jsonl",
    signatures=(json_keys("sample_interval_usec"),),
)
