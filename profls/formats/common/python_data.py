"""Plain data from Python's marshal and pickle formats.

The standard loaders trust their input: they build code objects, call functions and allocate what a count asks
for. These two know only numbers, strings and containers.
"""

import struct
from typing import Any

from profls.errors import ProflsError

_CUT_SHORT = "the file is cut short"
_LONGEST_FLAT_TUPLE = 5
"""An entry of pstats has five items."""

_REMEMBER = 0x80
"""In marshal, this bit of a type's code says that a later reference may name the value."""
_END = object()
"""Stands for marshal's null, which ends a dictionary."""
_DEEPEST = 8
_MOST_DIGITS = 8
_DIGIT_BITS = 15
"""marshal stores a long integer as digits of this size."""

# How many values each of pickle's operations takes from the stack. Those in `_TO_THE_MARK` take all since a mark.
_OPERANDS = {
    "TUPLE1": 1,
    "TUPLE2": 2,
    "TUPLE3": 3,
    "STACK_GLOBAL": 2,
    "NEWOBJ": 2,
    "APPEND": 1,
    "SETITEM": 2,
    "BUILD": 1,
}
_TO_THE_MARK = ("TUPLE", "APPENDS", "SETITEMS")


def _flat(value: Any) -> Any:
    """Only small values may be keys or recur: shared containers let a tiny file unfold without bound."""
    items = value if isinstance(value, tuple) and len(value) <= _LONGEST_FLAT_TUPLE else (value,)
    if not all(isinstance(item, str | int | float) for item in items):
        raise ProflsError("it has a container where a name or a number belongs")
    return value


def unmarshal(data: bytes) -> Any:
    reader = _Marshal(data)
    value = reader.value()
    if reader.position < len(data):
        raise ProflsError("it has other data after the profile")
    return value


class _Marshal:
    def __init__(self, data: bytes) -> None:
        self.position = 0
        self._data = data
        self._remembered: list[Any] = []
        self._interned: list[str] = []

    def value(self, depth: int = 0) -> Any:
        code = self._take(1)[0]
        if not code & _REMEMBER:
            return self._payload(chr(code), depth)
        slot = len(self._remembered)
        self._remembered.append(None)  # a container's slot comes before those of its items
        self._remembered[slot] = self._payload(chr(code - _REMEMBER), depth)
        return self._remembered[slot]

    def _payload(self, kind: str, depth: int) -> Any:
        if depth > _DEEPEST:
            raise ProflsError("it is nested too deeply")
        match kind:
            case "r":
                return _flat(self._remembered[self._size(4)])
            case "R":  # Python 2's reference to an interned string
                return self._interned[self._size(4)]
            case "g":
                return struct.unpack("<d", self._take(8))[0]
            case "i" | "I":
                return self._signed(4 if kind == "i" else 8)
            case ")" | "(" | "[":
                length = self._size(1 if kind == ")" else 4)
                return tuple([self.value(depth + 1) for _ in range(length)])
            case "z" | "Z" | "a" | "A" | "u" | "s" | "t":
                length = self._size(1 if kind in "zZ" else 4)
                text = self._take(length).decode(errors="replace")
                if kind == "t":
                    self._interned.append(text)
                return text
            case "{":
                items = {}
                while (key := self.value(depth + 1)) is not _END:
                    items[_flat(key)] = self.value(depth + 1)
                return items
            case "0":
                return _END
            case "l":
                return self._long()
            case "f":
                return float(self._take(self._size(1)))
            case "T" | "F":
                return kind == "T"
            case "c":
                raise ProflsError(
                    "it holds a code object, as `python -m profile` writes; record with `python -m cProfile -o FILE`"
                )
        raise self._damaged()

    def _long(self) -> int:
        signed_count = self._signed(4)
        if abs(signed_count) > _MOST_DIGITS:
            raise self._damaged()
        number = sum(self._size(2) << (_DIGIT_BITS * place) for place in range(abs(signed_count)))
        return -number if signed_count < 0 else number

    def _damaged(self) -> ProflsError:
        return ProflsError(f"it is damaged near byte {self.position:,}")

    def _size(self, width: int) -> int:
        return int.from_bytes(self._take(width), "little")

    def _signed(self, width: int) -> int:
        return int.from_bytes(self._take(width), "little", signed=True)

    def _take(self, size: int) -> bytes:
        start = self.position
        self.position += size
        if self.position > len(self._data):
            raise ProflsError(_CUT_SHORT)
        return self._data[start : self.position]


def unpickle(data: bytes, shares_tuples: bool = False) -> Any:
    """The data of a binary pickle. An object comes out as its state, and its class is never looked up.

    With `shares_tuples`, any tuple may recur, so the caller must not hash, print or walk a value without bound.
    """
    import pickletools  # pstats uses this module too, and should not wait for this import

    if not data.endswith(b"."):
        raise ProflsError(_CUT_SHORT)
    stack: list[Any] = []
    outer: list[list[Any]] = []  # what lies below each open mark
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(data):
        name = opcode.name
        items = []
        if name in _TO_THE_MARK:
            items = stack
            stack = outer.pop()
        elif name in _OPERANDS:
            items = [stack.pop() for _ in range(_OPERANDS[name])][::-1]
        match name:
            case "BININT" | "BININT1" | "BININT2" | "LONG1" | "INT" | "BINFLOAT" | "GLOBAL":
                stack.append(argument)
            case "SHORT_BINUNICODE" | "BINUNICODE" | "SHORT_BINSTRING" | "BINSTRING":
                stack.append(str(argument).encode(errors="replace").decode())  # no lone surrogates
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                value = memo[argument]
                stack.append(value if shares_tuples and isinstance(value, tuple) else _flat(value))
            case "TUPLE" | "EMPTY_TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3" | "STACK_GLOBAL" | "NEWOBJ":
                stack.append(tuple(items))
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "APPEND" | "APPENDS":
                # Called through their types, `extend` and `update` refuse a value of any other type.
                list.extend(stack[-1], items)
            case "SETITEM" | "SETITEMS":
                dict.update(stack[-1], zip(map(_flat, items[::2]), items[1::2], strict=True))
            case "BUILD":
                stack[-1] = items[0]
            case "MARK":
                outer.append(stack)
                stack = []
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise ProflsError(f"its pickle holds more than plain data ({name})")
    return stack.pop()
