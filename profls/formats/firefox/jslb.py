"""The JSLB container: JSON whose large parts lie in slabs, referred to as `{"$s": N}`."""

import re

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.firefox import JSLB_MAGIC
from profls.system import limits

_HEADER_SIZE = 20
_NUMBER_TYPES = ("i1", "u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8", "<i8", "<u8")
_JSON_TYPE = len(_NUMBER_TYPES)


def to_json(data: bytes) -> bytes:
    """The plain document, so that one typed decoder serves both forms."""
    if len(data) < _HEADER_SIZE:
        raise ProflsError("its JSLB container is cut short")
    version, count, root = np.frombuffer(data, "<u4", 3, len(JSLB_MAGIC)).tolist()
    if version != 1:
        raise ProflsError(f"it is a JSLB container of version {version}; only version 1 is known")
    if _HEADER_SIZE + 12 * count > len(data):
        raise ProflsError("its JSLB container is cut short")
    slabs = np.frombuffer(data, "<u4", 3 * count, _HEADER_SIZE).reshape(-1, 3).astype(np.int64)
    if (slabs[:, 1] + slabs[:, 2] > len(data)).any() or slabs[:, 2].sum() > len(data):
        raise ProflsError("its JSLB container is cut short")
    texts: dict[int, bytes | None] = {}
    size = 0

    def expand(index: int) -> bytes:
        nonlocal size
        if index >= count:
            raise ProflsError("it refers to a slab that it does not define")
        if index not in texts:
            texts[index] = None
            texts[index] = convert(*slabs[index].tolist())
        if (text := texts[index]) is None:
            raise ProflsError("its slabs refer to each other in a cycle")
        if index != root:
            limits.SIZE.check(size := size + len(text))
        return text

    def convert(type: int, offset: int, length: int) -> bytes:
        content = data[offset : offset + length]
        if type == _JSON_TYPE:
            # Within a string the quotes would be escaped, so only a real reference matches.
            return re.sub(rb'\{\s*"\$s"\s*:\s*(\d+)\s*\}', lambda found: expand(int(found[1])), content)
        if type > _JSON_TYPE:
            raise ProflsError(f"it has a slab of unknown type {type}")
        return msgspec.json.encode(np.frombuffer(content, _NUMBER_TYPES[type]).tolist())

    return expand(root)
