"""The names in a callgrind file, which may be compressed: `(7) name` defines 7, and a later `(7)` stands for it."""

from collections import defaultdict
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.callgrind.lines import LineBlock, LineKind
from profls.formats.common.digits import decimals
from profls.model import NONE, Bools, Ints

NO_NAME = 0
_SPACES = ("object", "file", "function")
"""Each has its own ids. A *key* is an id and its space in one number."""
_SPACE_OF_KIND = np.full(len(LineKind), _SPACES.index("file"))
_SPACE_OF_KIND[[LineKind.BINARY, LineKind.CALLEE_BINARY]] = _SPACES.index("object")
_SPACE_OF_KIND[[LineKind.FUNCTION, LineKind.CALLEE, LineKind.JUMP_FUNCTION]] = _SPACES.index("function")
_LARGEST_PLAIN_ID = 1 << 50


class NameLines(NamedTuple):
    """The lines of a block that select a name."""

    lines: Ints
    spaces: Ints
    keys: Ints
    """Of a line whose first word ends in a plain `(7)`, or else NONE."""
    is_reference: Bools
    """Whether it has a key and nothing more."""
    texts: list[str]
    """Of each of the other lines: what follows the key, or the `=` if it has none."""


def name_lines(block: LineBlock) -> NameLines:
    fields = block.fields
    lines = np.flatnonzero(block.kinds >= LineKind.BINARY.value)
    spaces = _SPACE_OF_KIND.take(block.kinds.take(lines))
    starts = block.value_starts.take(lines)
    word_ends = fields.ends.take(fields.firsts.take(lines))
    ends = block.ends(lines)
    ids = decimals(fields.codes, starts + 1, word_ends - 1)
    has_brackets = (fields.codes.take(starts) == ord("(")) & (fields.codes.take(word_ends - 1) == ord(")"))
    has_key = has_brackets & ids.is_valid & (ids.values < _LARGEST_PLAIN_ID)
    keys = np.where(has_key, ids.values * len(_SPACES) + spaces, NONE)
    is_reference = has_key & (word_ends == ends)
    others = np.flatnonzero(~is_reference)
    texts = block.texts(np.where(has_key, word_ends, starts).take(others), ends.take(others))
    return NameLines(lines, spaces, keys, is_reference, texts)


class NameTable:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count(NO_NAME + 1).__next__, {"": NO_NAME})
        """A new name gets the next number."""
        self._defined: dict[int, int] = {}
        """The number of each key's name."""

    def numbers_of(self, found: NameLines) -> Ints:
        """For each of the lines, the number of its name."""
        others = np.flatnonzero(~found.is_reference)
        keys = found.keys[others].tolist()
        if NONE in keys or len(set(keys)) < len(keys) or not self._defined.keys().isdisjoint(keys):
            return self._one_by_one(found)

        # As is usual, all the other lines define new keys. So a reference is to an earlier block, or to one of them.
        numbers = np.empty(len(found.lines), np.int32)
        spelled = list(map(self.numbers.__getitem__, map(str.strip, found.texts)))
        numbers[others] = spelled
        numbers[found.is_reference] = _values_of(self._defined, found.keys[found.is_reference])
        references = np.flatnonzero(numbers == NONE)
        definitions = _values_of(dict(zip(keys, others.tolist(), strict=True)), found.keys[references])
        undefined = references[(definitions == NONE) | (definitions > references)]
        if len(undefined):
            raise _undefined(int(found.keys[undefined[0]]))
        numbers[references] = numbers[definitions]
        self._defined.update(zip(keys, spelled, strict=True))
        return numbers

    def _one_by_one(self, found: NameLines) -> Ints:
        texts = iter(found.texts)
        rows = zip(found.spaces.tolist(), found.keys.tolist(), found.is_reference.tolist(), strict=True)
        numbers = [self._number(space, key, "" if is_bare else next(texts).strip()) for space, key, is_bare in rows]
        return np.array(numbers, np.int32)

    def _number(self, space: int, key: int, text: str) -> int:
        """Of one line, however it is spelled."""
        if key == NONE:
            id, bracket, name = text[1:].partition(")")
            if not (text[:1] == "(" and bracket and id.isdecimal()):
                return self.numbers[text]
            key = int(id) * len(_SPACES) + space
            text = name.lstrip()
        if text:
            self._defined[key] = self.numbers[text]
        elif key not in self._defined:
            raise _undefined(key)
        return self._defined[key]


def _values_of(table: dict[int, int], keys: Ints) -> Ints:
    """NONE for a key that it lacks."""
    return np.fromiter(map(table.get, keys.tolist(), repeat(NONE)), np.int32, len(keys))


def _undefined(key: int) -> ProflsError:
    id, space = divmod(key, len(_SPACES))
    return ProflsError(f"it refers to a {_SPACES[space]} ({id}) that it does not define")
