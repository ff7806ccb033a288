"""A `Profile` as bytes that are quick to load, and that hold nothing but data.

They are the size of the *head*, the head, and then each array as it lies in memory. The head is the profile in
MessagePack, with an `_ArrayPlace` for each array. It follows the model's own types, so a new field needs no work here.
"""

import struct
from typing import Any

import msgspec
import numpy as np

from profls.model import CallGraph, LineCosts, Profile, Samples

_HEAD_SIZE = struct.Struct("<Q")
_ALIGNMENT = 16
"""NumPy is slow with an array that starts at an odd address."""
_SHAPES = {shape.__name__: shape for shape in (Samples, LineCosts, CallGraph)}


class _ArrayPlace(msgspec.Struct, array_like=True):
    dtype: str
    offset: int
    """In bytes from the first array."""
    length: int


class _FlatHead(msgspec.Struct):
    shape: str
    """The type of `Profile.data`, which MessagePack does not tell."""
    fields: dict[str, msgspec.Raw]


def flatten(profile: Profile) -> list[bytes | memoryview]:
    """Pieces to write end to end. No array is copied. Raises ValueError for a text or a number that does not fit."""
    arrays: list[bytes | memoryview] = []

    def place(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.ndim != 1:
            raise ValueError(f"cannot store a {type(value).__name__}")
        offset = sum(map(len, arrays))
        arrays.extend([np.ascontiguousarray(value).view(np.uint8).data, _padding(value.nbytes)])
        return _ArrayPlace(value.dtype.str, offset, len(value))

    encode = msgspec.msgpack.Encoder(enc_hook=place).encode
    try:
        fields = {name: msgspec.Raw(encode(value)) for name, value in msgspec.structs.asdict(profile).items()}
    except OverflowError as error:
        raise ValueError(str(error)) from None
    head = encode(_FlatHead(type(profile.data).__name__, fields))
    return [_HEAD_SIZE.pack(len(head)), head, _padding(_HEAD_SIZE.size + len(head)), *arrays]


def unflatten(content: memoryview) -> Profile:
    """The arrays are views of `content`. Raises ValueError or ProflsError if it is not what `flatten` gave."""
    try:
        [head_size] = _HEAD_SIZE.unpack_from(content)
        head_end = _HEAD_SIZE.size + head_size
        head = msgspec.msgpack.decode(content[_HEAD_SIZE.size : head_end], type=_FlatHead)
        return _profile_of(head, content[head_end + len(_padding(head_end)) :])
    except (struct.error, msgspec.DecodeError, LookupError, TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None


def _profile_of(head: _FlatHead, arrays: memoryview) -> Profile:
    def array_at(_type: object, stored: object) -> object:
        place = msgspec.convert(stored, _ArrayPlace)
        return np.frombuffer(arrays, place.dtype, place.length, place.offset)

    types: dict[str, Any] = {field.name: field.type for field in msgspec.structs.fields(Profile)}
    types["data"] = _SHAPES[head.shape]
    return Profile(
        **{name: msgspec.msgpack.decode(head.fields[name], type=types[name], dec_hook=array_at) for name in types}
    )


def _padding(size: int) -> bytes:
    return bytes(-size % _ALIGNMENT)
