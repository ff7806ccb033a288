"""Plain data from Ruby's Marshal format: numbers, strings, arrays and hashes. Any other object is read as None."""

from typing import Any

from profls.errors import ProflsError

_VERSION_SIZE = 2
_DEEPEST = 32
_MOST_INTEGER_BYTES = 4
"""A first byte from -4 to 4 is the number of bytes that follow. Any other is the integer itself, 5 further from 0."""
_BYTES_PER_WORD = 2


def load(data: bytes) -> Any:
    return _RubyMarshal(data).value(depth=0)


class _RubyMarshal:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = _VERSION_SIZE
        self._symbols: list[str] = []
        self._objects: list[Any] = []
        """What a later link may name. A container is None: shared ones let a tiny file unfold without bound."""

    def value(self, depth: int) -> Any:
        if depth > _DEEPEST:
            raise ProflsError("it is nested too deeply")
        kind = chr(self._take(1)[0])
        match kind:
            case "i":
                return self._integer()
            case "0":
                return None
            case "T" | "F":
                return kind == "T"
            case ":":
                self._symbols.append(self._text())
                return self._symbols[-1]
            case ";":
                return self._symbols[self._size()]
            case "@":
                return self._objects[self._size()]
            case '"':
                return self._linkable(self._text())
            case "f":
                return self._linkable(float(self._text().partition("\0")[0]))
            case "l":
                sign = -1 if self._take(1) == b"-" else 1
                return self._linkable(sign * int.from_bytes(self._take(self._size() * _BYTES_PER_WORD), "little"))
            case "[":
                self._linkable(None)
                return [self.value(depth + 1) for _ in range(self._size())]
            case "{":
                self._linkable(None)
                return self._pairs(depth)
            case "}":  # a hash with a default value
                self._linkable(None)
                pairs = self._pairs(depth)
                self.value(depth + 1)
                return pairs
            case "C" | "e":  # a plain value, after the name of its subclass or of a module that extends it
                self.value(depth + 1)
                return self.value(depth + 1)
            case "I":  # a value with attributes, such as the encoding of a string
                value = self.value(depth + 1)
                self._pairs(depth)
                return value
        self._skip_object(kind, depth)
        return None

    def _skip_object(self, kind: str, depth: int) -> None:
        """A dump's metadata can hold anything, such as a `Time`."""
        self._linkable(None)
        match kind:
            case "o" | "S":  # the class, and the variables of an object or a struct
                self.value(depth + 1)
                self._pairs(depth)
            case "u":  # the class, and bytes in a form of its own
                self.value(depth + 1)
                self._text()
            case "U":  # the class, and the value that stands for the object
                self.value(depth + 1)
                self.value(depth + 1)
            case "c" | "m":  # a class or a module
                self._text()
            case "/":  # a regular expression and its options
                self._text()
                self._take(1)
            case _:
                raise ProflsError(f"it is damaged near byte {self._position:,}")

    def _pairs(self, depth: int) -> dict[Any, Any]:
        return {self.value(depth + 1): self.value(depth + 1) for _ in range(self._size())}

    def _linkable(self, value: Any) -> Any:
        self._objects.append(value)
        return value

    def _text(self) -> str:
        return self._take(self._size()).decode(errors="replace")

    def _size(self) -> int:
        size = self._integer()
        if size < 0:
            raise ValueError("a size is negative")
        return size

    def _integer(self) -> int:
        first = int.from_bytes(self._take(1), signed=True)
        if first > _MOST_INTEGER_BYTES:
            return first - _MOST_INTEGER_BYTES - 1
        if first < -_MOST_INTEGER_BYTES:
            return first + _MOST_INTEGER_BYTES + 1
        low_bytes = int.from_bytes(self._take(abs(first)), "little")
        return low_bytes if first >= 0 else low_bytes - (1 << (8 * -first))

    def _take(self, size: int) -> bytes:
        start = self._position
        self._position += size
        if self._position > len(self._data):
            raise ProflsError("the file is cut short")
        return self._data[start : self._position]
