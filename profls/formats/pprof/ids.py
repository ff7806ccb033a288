"""Finds the rows of a table by their ids, which may have gaps, be in any order, or be huge."""

import numpy as np

from profls.errors import ProflsError
from profls.model import NONE, Ints

# An array with a slot for every id is far quicker than a search. It is made if it needs no more slots than this.
_SLOTS_PER_ROW = 16
_SPARE_SLOTS = 1 << 20


class IdIndex:
    def __init__(self, ids: Ints, what: str) -> None:
        positions = np.arange(1, len(ids) + 1)
        if not ids.any():  # old .NET agents wrote none, and meant the position
            ids = positions
        self._are_positions = bool((ids == positions).all())  # as Go's are
        self._order = np.argsort(ids)
        self._sorted = ids[self._order]
        if (self._sorted[1:] == self._sorted[:-1]).any():
            raise ProflsError(f"two of its {what}s have one id, as when files are joined end to end")
        self._slots = None
        if len(ids) and self._sorted[0] >= 0 and self._sorted[-1] < _SLOTS_PER_ROW * len(ids) + _SPARE_SLOTS:
            # Ids outside the array are clipped to its first and last slots, which hold NONE.
            self._slots = np.full(self._sorted[-1] + 2, NONE)
            self._slots[ids[ids > 0]] = np.flatnonzero(ids > 0)

    def rows(self, ids: Ints) -> Ints:
        """NONE for an id that no row has."""
        if self._are_positions and ids.min(initial=1) > 0 and ids.max(initial=0) <= len(self._order):
            return np.subtract(ids, 1, dtype=np.intp)
        if self._slots is not None:
            return self._slots.take(ids, mode="clip")
        ranks = np.searchsorted(self._sorted, ids)  # the rank of an id above all others is one past the end
        is_found = np.append(self._sorted, 0)[ranks] == ids
        return np.where(is_found, np.append(self._order, NONE)[ranks], NONE)
