"""Gives each distinct key an index, in the order in which the keys first come."""

from collections import defaultdict
from itertools import count

import numpy as np

from profls.model.arrays import NONE, Ints, distinct_rows


class Numbering:
    """Most readers of large files bring nearly all keys in their first column, so that one needs no dictionary."""

    def __init__(self) -> None:
        self._first_keys: Ints = np.zeros(0, np.int64)
        self._first_sorted: Ints = self._first_keys
        self._first_order: Ints = self._first_keys
        """For each of `_first_sorted`, its index."""
        # Looking up a new key gives it the next index, without running any Python code.
        self._later: dict[int, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._first_keys) + len(self._later)

    def keys(self) -> Ints:
        """By index."""
        return np.append(self._first_keys, np.fromiter(self._later, np.int64, len(self._later)))

    def index_of(self, key: int) -> int:
        if len(self._first_keys):
            rank = self._first_sorted.searchsorted(key)
            if rank < len(self._first_keys) and self._first_sorted[rank] == key:
                return int(self._first_order[rank])
        return self._later[key]

    def indices_of(self, keys: Ints) -> Ints:
        if not len(self):
            return self._start_with(keys)
        indices = self._among_the_first(keys)
        is_later = indices == NONE
        later = keys[is_later].tolist()
        indices[is_later] = np.fromiter(map(self._later.__getitem__, later), np.int32, len(later))
        return indices

    def _start_with(self, keys: Ints) -> Ints:
        distinct = distinct_rows(keys)
        self._first_keys = keys[distinct.firsts]
        self._first_order = np.argsort(self._first_keys, kind="stable")  # this kind is quick if they are nearly sorted
        self._first_sorted = self._first_keys[self._first_order]
        self._later = defaultdict(count(len(self._first_keys)).__next__)
        return distinct.kinds.astype(np.int32)

    def _among_the_first(self, keys: Ints) -> Ints:
        """NONE for any other key."""
        if not len(self._first_keys):
            return np.full(len(keys), NONE, np.int32)
        ranks = np.searchsorted(self._first_sorted, keys).clip(max=len(self._first_keys) - 1)
        return np.where(self._first_sorted[ranks] == keys, self._first_order[ranks], NONE).astype(np.int32)
