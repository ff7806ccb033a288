"""The JSLB container: JSON whose large parts lie in slabs, referred to as `{"$s": N}`."""

import re
import struct

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.firefox import JSLB_MAGIC
from profls.system import limits

_HEADER = struct.Struct("<III")
"""It follows the magic: the version, the number of slabs, and the index of the slab that is the document."""
_HEADER_END = len(JSLB_MAGIC) + _HEADER.size
_SLAB = np.dtype([("type", "<u4"), ("offset", "<u4"), ("length", "<u4")])
"""An entry of the table that follows the header."""
_NUMBER_TYPES = ("i1", "u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8", "<i8", "<u8")
"""By a slab's type. The next type is that of JSON text."""
_JSON_TYPE = len(_NUMBER_TYPES)


def to_json(data: bytes) -> bytes:
    """The plain document, so that one typed decoder serves both forms."""
    if len(data) < _HEADER_END:
        raise ProflsError("its JSLB container is cut short")
    version, count, root = _HEADER.unpack_from(data, len(JSLB_MAGIC))
    if version != 1:
        raise ProflsError(f"it is a JSLB container of version {version}; only version 1 is known")
    if _HEADER_END + count * _SLAB.itemsize > len(data):
        raise ProflsError("its JSLB container is cut short")
    slabs = np.frombuffer(data, _SLAB, count, _HEADER_END)
    lengths = slabs["length"].astype(np.int64)
    if (slabs["offset"] + lengths > len(data)).any() or lengths.sum() > len(data):
        raise ProflsError("its JSLB container is cut short")
    texts: dict[int, bytes | None] = {}  # by slab; None while the slab is being expanded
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
        if index != root:  # many references can share a slab, so the text can far outgrow the file
            size += len(text)
            limits.SIZE.check(size)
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
